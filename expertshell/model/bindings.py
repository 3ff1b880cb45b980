"""Which conditions bind which variables, and so in what order a rule can be matched.

A pattern binds its variables, and `?x = value` binds ?x. Every other test needs its variables
bound first. A variable that occurs only inside a negation or an aggregate is local to it.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from expertshell.model.conditions import (
    WILDCARD,
    Aggregate,
    And,
    AtLeast,
    Comparison,
    Condition,
    Expression,
    Node,
    Not,
    Or,
    Pattern,
    Variable,
    children,
    walk,
)

type Variables = frozenset[Variable]
NONE: Variables = frozenset()


class UnboundError(Exception):
    def __init__(self, variable: Variable) -> None:
        self.variable = variable


def variables_in(*nodes: Node) -> Variables:
    return frozenset(x for node in nodes for x in walk(node) if type(x) is Variable) - {WILDCARD}


def outer_variables(nodes: Iterable[Node]) -> Variables:
    """The variables that occur outside every negation, aggregate and `m OF`."""
    found: set[Variable] = set()
    for node in nodes:
        if isinstance(node, Variable):
            found.add(node)
        elif not isinstance(node, Not | Aggregate | AtLeast):
            found |= outer_variables(children(node))
    return frozenset(found - {WILDCARD})


def is_relational(node: Node) -> bool:
    return any(isinstance(part, Pattern | Variable) for part in walk(node))


def check_bindings(condition: Condition, terms: Sequence[Node]) -> None:
    """Raise `UnboundError` unless the condition binds all that it and the conclusion use."""
    bound = bind(condition, NONE, outer_variables(terms))
    for term in terms:
        if isinstance(term, Expression):
            _need(term, bound, bound)
        else:
            bind(term, bound, bound)


def assignment(test: Condition, bound: Variables) -> tuple[Variable, Expression] | None:
    """The variable that an equation gives a value to, and that value."""
    if isinstance(test, Comparison) and test.comparator == "=":
        for one, other in (test.left, test.right), (test.right, test.left):
            if isinstance(one, Variable) and one != WILDCARD and one not in bound:
                return one, other
    return None


@lru_cache(1024)  # to schedule a conjunction is to try its parts, and theirs, again and again
def bind(condition: Condition, bound: Variables, shared: Variables) -> Variables:
    """The variables bound after a match. `shared` are those that the rest of the rule uses."""
    if not is_relational(condition):
        return bound
    match condition:
        case And():
            for part, others in schedule(condition.parts, bound, shared):
                bound = bind(part, bound, others)
        case Or():
            bound = frozenset.intersection(*(bind(x, bound, shared) for x in condition.parts))
            _require(variables_in(condition) & shared, bound)
        case Pattern():
            for term in condition.terms:
                if not isinstance(term, Variable):
                    _need(term, bound, shared)
            bound |= outer_variables(condition.terms)
        case Not(Pattern() as pattern):
            # A name here that nothing binds is more often a slip than a wildcard.
            _require(outer_variables(pattern.terms), bound)
            bind(pattern, bound, shared)
        case Not() | AtLeast():
            _require(variables_in(condition) & shared, bound)
            for inner in (condition.part,) if isinstance(condition, Not) else condition.parts:
                bind(inner, bound, NONE)
        case _ if assigned := assignment(condition, bound):
            _need(assigned[1], bound, shared | {assigned[0]})
            bound |= {assigned[0]}
        case _:
            for operand in children(condition):
                _need(operand, bound, shared | outer_variables([condition]))
    return bound


def schedule(
    parts: Sequence[Condition], bound: Variables, shared: Variables
) -> Iterator[tuple[Condition, Variables]]:
    """The parts of a conjunction in an order that can be matched, each with what it shares.

    The written order is kept as far as it can be, so a test may rely on a guard before it; but a
    pattern that would multiply the matches waits for those that narrow them.
    """
    outer = [outer_variables([part]) for part in parts]
    waiting = dict(enumerate(parts))
    while waiting:
        ready: list[tuple[int, Variables, Variables]] = []
        errors = []
        for position, part in waiting.items():
            others = shared.union(*outer[:position], *outer[position + 1 :])
            try:
                after = bind(part, bound, others)
            except UnboundError as error:
                errors.append(error)
                continue
            multiplies = isinstance(part, Pattern) and bound and not outer[position] & bound
            if not multiplies and (not ready or isinstance(part, Pattern)):
                ready = [(position, others, after)]
                break
            ready.append((position, others, after))
        if not ready:
            raise errors[0]
        position, others, bound = ready[0]
        yield waiting.pop(position), others


def _need(expression: Node, bound: Variables, shared: Variables) -> None:
    match expression:
        case Variable():
            _require(frozenset([expression]), bound)
        case Aggregate(_, term, condition):
            _require(variables_in(expression) & shared, bound)
            inner = bind(condition, bound, outer_variables([term] if term else []))
            if term:
                _need(term, inner, inner)
        case _:
            for operand in children(expression):
                _need(operand, bound, shared)


def _require(variables: Variables, bound: Variables) -> None:
    if missing := variables - bound:
        raise UnboundError(min(missing, key=lambda variable: variable.name))
