"""Kleene's logic and arithmetic for one case, compiled into closures.

A closure takes the memory, and the row of values that the variables in its scope are bound to.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

from expertshell.engine.facts import Row
from expertshell.engine.joins import Join, Scope
from expertshell.engine.memory import Memory, Truth
from expertshell.engine.scales import Scales
from expertshell.model.base import RuleBase
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import (
    Aggregate,
    And,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Node,
    Not,
    Operation,
    Or,
    Pattern,
    Reference,
    Variable,
    names_in,
    quorum,
)
from expertshell.model.domains import Anything, Choice, Domain, Text, as_symbol
from expertshell.model.errors import InputError
from expertshell.model.names import fold, listing
from expertshell.model.operations import COMPARATORS, OPERATIONS
from expertshell.model.values import show

type Test = Callable[[Memory, Row], Truth]
type Term = Callable[[Memory, Row], Any]


class Evaluator:
    def __init__(self, base: RuleBase) -> None:
        self.base = base
        self._scales = Scales(base)
        self._compiled: dict[int, tuple[Node, Term]] = {}

    def evaluate(self, node: Node, memory: Memory) -> Any:
        """The truth or the value of a part of the base that needs no variable bound."""
        # By identity, since hashing a node costs more than evaluating it.
        if id(node) not in self._compiled:
            closure = self.term(node) if isinstance(node, Expression) else self.test(node)
            self._compiled[id(node)] = node, closure
        return self._compiled[id(node)][1](memory, ())

    def wanting(self, node: Node, memory: Memory) -> Iterator[str]:
        """The attributes and relations for want of which a node is unknown."""
        if self.evaluate(node, memory) is not None:
            return
        if isinstance(node, Not):
            yield from self.wanting(node.part, memory)
        elif isinstance(node, And | Or | AtLeast) and not outer_variables([node]):
            for part in node.parts:
                yield from self.wanting(part, memory)
        else:
            yield from filter(memory.lacks, names_in(node))

    def test(self, condition: Condition, scope: Scope = ()) -> Test:
        if isinstance(condition, Pattern) or outer_variables([condition]) - set(scope):
            return Join(self, condition, scope).truth
        match condition:
            case Comparison():
                return self._comparison(condition, scope)
            case Membership():
                return self._membership(condition, scope)
            case Known(name):
                return lambda memory, _: _is_known(memory, name)
            case Not(part):
                inner = self.test(part, scope)
                return lambda memory, row: None if (x := inner(memory, row)) is None else not x
        return _at_least(quorum(condition), [self.test(part, scope) for part in condition.parts])

    def term(self, expression: Expression, scope: Scope = ()) -> Term:
        match expression:
            case Constant(value):
                return lambda _memory, _row: value
            case Reference(name):
                return lambda memory, _: memory.values.get(name)
            case Variable():
                slot = scope.index(expression)
                return lambda _, row: row[slot]
            case Operation(operator, operands):
                return _operation(operator, [self.term(operand, scope) for operand in operands])
            case Aggregate():
                return self._aggregate(expression, scope)

    def domain(self, expression: Expression) -> Domain | None:
        is_attribute = isinstance(expression, Reference)
        return self.base.attribute[expression.name].domain if is_attribute else None  # type: ignore[union-attr]

    def _comparison(self, test: Comparison, scope: Scope) -> Test:
        left, right = self.term(test.left, scope), self.term(test.right, scope)
        holds = self._comparator(test)

        def comparison(memory: Memory, row: Row) -> Truth:
            one, other = left(memory, row), right(memory, row)
            try:
                return None if one is None or other is None else holds(one, other)
            except TypeError:
                raise _misfit(test.comparator, [one, other]) from None

        return comparison

    def _comparator(self, test: Comparison) -> Callable[[Any, Any], Any]:
        holds = COMPARATORS[test.comparator]
        left, right = self.domain(test.left), self.domain(test.right)
        is_ordering = test.comparator not in "=≠"
        if any(isinstance(side, Variable | Aggregate) for side in (test.left, test.right)):
            return self._symbol_comparator(test, is_ordering)
        if isinstance(left, Choice) and left.ordered and is_ordering:
            # An unlisted value has no rank: it is neither above nor below any other.
            rank = left.positions.get
            return lambda one, other: holds(rank(one, math.nan), rank(other, math.nan))
        if isinstance(left, Choice) and isinstance(test.right, Constant):
            return holds
        if isinstance(test.left, Constant) or Anything() in (left, right):
            return self._symbol_comparator(test, is_ordering)
        if any(isinstance(domain, Text | Choice) for domain in (left, right)):
            return lambda one, other: holds(_folded(one), _folded(other))
        return holds

    def _symbol_comparator(self, test: Comparison, is_ordering: bool) -> Callable[[Any, Any], Any]:
        """For values whose type shows only now. Two from facts are already in one form."""
        holds, scales = COMPARATORS[test.comparator], self._scales
        if is_ordering and scales:
            return lambda *pair: holds(*scales.ranks([_plainest(value) for value in pair]))
        sides = (test.left, test.right)
        if all(
            type(x) is Variable or isinstance(getattr(x, "value", ""), int | float) for x in sides
        ):
            return holds
        return lambda one, other: holds(_plainest(one), _plainest(other))

    def _membership(self, test: Membership, scope: Scope) -> Test:
        subject, domain = self.term(test.subject, scope), self.domain(test.subject)
        key = _folded if isinstance(domain, Text) else lambda value: value
        key = _plainest if domain in (None, Anything()) else key
        values = frozenset(map(key, test.values))
        return lambda memory, row: None if (x := subject(memory, row)) is None else key(x) in values

    def _reduce(self, function: str, values: list[Any]) -> Any:
        if function in ("count", "sum"):
            return math.fsum(values)
        ranks = self._scales.ranks(list(map(_plainest, values)))
        return values[ranks.index((min if function == "min" else max)(ranks))] if values else None

    def _aggregate(self, aggregate: Aggregate, scope: Scope) -> Term:
        counted = aggregate.term or Constant(1)
        join = Join(self, aggregate.condition, scope, outer_variables([counted]))
        term, function = self.term(counted, join.scope), aggregate.function

        def value(memory: Memory, row: Row) -> Any:
            matches, is_complete = join.matches(memory, row)
            values = [term(memory, match) for match in matches]
            try:
                return (
                    self._reduce(function, values) if is_complete and None not in values else None
                )
            except OverflowError:
                return None
            except TypeError:
                raise _misfit(aggregate.function.upper(), values) from None

        return value


def _is_known(memory: Memory, name: str) -> Truth:
    if memory.values.get(name) is not None or name in memory.weights:
        return True
    return None if name in memory.pending else False


def _at_least(count: int, parts: list[Test]) -> Test:
    """Conjunction, disjunction and `m OF`: each stops as soon as it is settled."""
    spare = len(parts) - count

    def test(memory: Memory, row: Row) -> Truth:
        true = false = 0
        for part in parts:
            truth = part(memory, row)
            if truth:
                true += 1
                if true == count:
                    return True
            elif truth is not None:
                false += 1
                if false > spare:
                    return False
        return None if parts else True

    return test


def _operation(operator: str, operands: list[Term]) -> Term:
    apply = OPERATIONS[operator].apply

    def value(memory: Memory, row: Row) -> Any:
        values = [operand(memory, row) for operand in operands]
        try:
            return None if None in values else apply(*values)
        except TypeError, AttributeError:
            raise _misfit(operator, values) from None

    return value


def _folded(value: Any) -> Any:
    return fold(value) if isinstance(value, str) else value


def _plainest(value: Any) -> Any:
    return _folded(as_symbol(value))


def _misfit(operator: str, values: list[Any]) -> InputError:
    """Types are checked when rules are read, so only a variable can bring the wrong one."""
    shown = (repr(x) if isinstance(x, str) else show(x) for x in dict.fromkeys(values))
    hint = "Correct the fact, or give the argument a type: RELATION age(who, years: number)."
    return InputError(f"{operator} does not apply to {listing(shown, 'and')}", hint)
