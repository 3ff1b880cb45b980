"""The figures behind a test: what its arithmetic and its counts came to."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from expertshell.consult.explanation import Explanation, note, some
from expertshell.engine.facts import Row
from expertshell.engine.joins import Join
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import (
    WILDCARD,
    Aggregate,
    Comparison,
    Constant,
    Expression,
    Membership,
    Node,
    Operation,
    children,
    substitute,
    walk,
)
from expertshell.model.names import counted
from expertshell.model.values import show

if TYPE_CHECKING:
    from expertshell.consult.proofs import Prover


def figures(prover: Prover, node: Node) -> Iterator[Explanation]:
    if isinstance(node, Comparison | Membership):
        sides = [x for x in children(node) if isinstance(x, Expression)]
        values = [value_of(prover, side) for side in sides]
        # Two sides that look alike but differ in the last bits must be shown in full.
        is_close = len(set(values)) > len(set(map(show, values)))
        for side, value in zip(sides, values, strict=True):
            is_worked_out = isinstance(side, Operation) or (is_close and type(side) is not Constant)
            if is_worked_out and value is not None:
                text = f"{prover.printer.expression(side)} = {value if is_close else show(value)}"
                yield Explanation("figure", text, value=value)
    yield from _inner(prover, node)


def value_of(prover: Prover, expression: Expression) -> Any:
    return prover.evaluator.term(expression)(prover.memory, ())


def _inner(prover: Prover, node: Node) -> Iterator[Explanation]:
    """The counts, and the step at which arithmetic lost its value."""
    if isinstance(node, Aggregate):
        yield _aggregate(prover, node)
        return
    if isinstance(node, Operation) and value_of(prover, node) is None:
        operands = [value_of(prover, operand) for operand in node.operands]
        if None not in operands:
            is_division = node.operator in ("/", "mod") and not operands[1]
            cause = (
                ": division by zero" if is_division else f" for {' and '.join(map(show, operands))}"
            )
            yield note(f"{prover.printer.expression(node)} has no value{cause}")
    for child in children(node):
        if not isinstance(child, Operation) or not outer_variables([child]):
            yield from _inner(prover, child)


def _aggregate(prover: Prover, aggregate: Aggregate) -> Explanation:
    join = Join(prover.evaluator, aggregate.condition)
    rows, _ = join.matches(prover.memory)

    def match(row: Row) -> Explanation:
        bindings = {x: value for x, value in zip(join.scope, row, strict=True) if x}
        return prover.test(substitute(aggregate.condition, bindings))

    value = value_of(prover, aggregate)
    text = f"{prover.printer.expression(aggregate)} = {show(value)}"
    if WILDCARD in walk(aggregate.condition):
        return Explanation("formula", f"{text}, over {counted(len(rows), 'fact')}", value=value)
    return Explanation("formula", text, some(rows, match, "fact"), value=value)
