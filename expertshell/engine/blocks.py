"""Kleene's logic and arithmetic for a block of rows at once.

A condition's truth is two bit arrays with one bit for each row. The common tests have a NumPy
form; any other is handed to the one-case evaluator, once for each distinct row.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from expertshell.engine.evaluation import Evaluator
from expertshell.engine.index import ValueSet, region
from expertshell.engine.memory import Memory
from expertshell.model.conditions import (
    And,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Known,
    Node,
    Not,
    Operation,
    Or,
    Reference,
    names_in,
    quorum,
)
from expertshell.model.domains import Date, Domain, Number
from expertshell.model.operations import COMPARATORS
from expertshell.model.values import Value
from expertshell.tables.column import MISSING, Column

type Array = NDArray[Any]
type Bits = NDArray[np.uint8]

# Only what IEEE 754 defines exactly, so that a row and a block cannot differ in the last bit.
_UFUNCS: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "min": np.minimum,
    "max": np.maximum,
    "neg": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "ceil": np.ceil,
}
_FEW = 6  # up to here, one comparison for each value beats a look-up


class Truths(NamedTuple):
    """Where nothing is unknown the two are one array, which halves the work on them."""

    true: Bits
    possible: Bits

    def __and__(self, other: Truths) -> Truths:
        true = self.true & other.true
        if self.true is self.possible and other.true is other.possible:
            return Truths(true, true)
        return Truths(true, self.possible & other.possible)

    def __or__(self, other: Truths) -> Truths:
        return ~(~self & ~other)

    def __invert__(self) -> Truths:
        true = ~self.possible
        return Truths(true, true if self.true is self.possible else ~self.true)


def as_number(value: Any) -> float:
    return np.nan if value is None else value.toordinal() if isinstance(value, date) else value


def decode(column: Column, domain: Domain) -> list[Value | None]:
    cells = column.data.tolist()
    if column.labels is not None:
        return list(map((*column.labels, None).__getitem__, cells))
    read: Callable[[Any], Value] = float
    if isinstance(domain, Date):
        read = lambda day: date.fromordinal(int(day))  # noqa: E731
    return [None if cell != cell else read(cell) for cell in cells]


class Block:
    """Some rows of the columns. Each is fetched, and each test computed, at most once."""

    def __init__(
        self, evaluator: Evaluator, columns: Mapping[str, Column], rows: slice | Array, size: int
    ) -> None:
        self.size = size
        self._evaluator = evaluator
        self._source, self._rows = columns, rows
        self._columns: dict[str, Column] = {}
        self._gaps: dict[str, Bits | None] = {}
        self._truths: dict[int, Truths] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            whole = self._source[name]
            self._columns[name] = Column(np.ascontiguousarray(whole.data[self._rows]), whole.labels)
        return self._columns[name]

    def take(self, rows: Array) -> Block:
        return Block(self._evaluator, self, rows, len(rows))  # type: ignore[arg-type]

    def constant(self, truth: bool) -> Truths:
        bits = np.full((self.size + 7) // 8, 255 * truth, np.uint8)
        return Truths(bits, bits)

    def unpack(self, bits: Bits) -> NDArray[np.bool_]:
        return np.unpackbits(bits, axis=-1, count=self.size).view(np.bool_)

    def truths(self, condition: Condition) -> Truths:
        if id(condition) not in self._truths:
            self._truths[id(condition)] = self._compute(condition)
        return self._truths[id(condition)]

    def numbers(self, expression: Expression) -> Array:
        """A number, or a date as its ordinal, for each row; NaN where there is none."""
        match expression:
            case Constant(value):
                return np.broadcast_to(np.float64(as_number(value)), self.size)
            case Reference(name) if self[name].labels is None:
                return self[name].data
            case Operation(operator, operands) if self._has_ufunc(expression):
                ufunc, values = _UFUNCS[operator], list(map(self.numbers, operands))
                with np.errstate(all="ignore"):
                    result = reduce(ufunc, values) if len(values) > 1 else ufunc(*values)
                return np.where(np.isfinite(result), result, np.nan)
        return self._row_by_row(expression)

    def distinct(self, names: Iterable[str]) -> tuple[Iterator[Memory], Array]:
        """A memory for each distinct row of these columns, and for each row which one it is."""
        names = list(names)
        first, which = np.zeros(min(1, self.size), np.intp), np.zeros(self.size, np.intp)
        for name in names:
            values, codes = np.unique(self[name].data, return_inverse=True)
            _, first, which = np.unique(which * len(values) + codes, True, True)
        examples, attribute = self.take(first), self._evaluator.base.attribute
        columns = [decode(examples[name], attribute[name].domain) for name in names]
        rows = zip(*columns, strict=True) if names else [()] * len(first)
        return (Memory(dict(zip(names, row, strict=True))) for row in rows), which

    def _compute(self, condition: Condition) -> Truths:
        match condition:
            case Comparison(Reference(name), sign, Constant(value)) if self[name].labels is None:
                holds = COMPARATORS[sign](self[name].data, as_number(value))
                return _kleene(np.packbits(holds), self._unknown(name))
            case Not(part):
                return ~self.truths(part)
            case And() | Or() | AtLeast():
                return self._at_least(quorum(condition), list(map(self.truths, condition.parts)))
            case Known(name):
                gaps = self._unknown(name)
                return self.constant(True) if gaps is None else ~Truths(gaps, gaps)
            case Comparison(left, sign, right) if self._is_numeric(left) and self._is_numeric(
                right
            ):
                one, other = self.numbers(left), self.numbers(right)
                holds = np.packbits(COMPARATORS[sign](one, other))
                return _kleene(holds, np.packbits(np.isnan(one) | np.isnan(other)))
        match region(self._evaluator.base, condition):
            case (name, ValueSet(values, excluded)):
                truths = _kleene(np.packbits(self._among(name, values)), self._unknown(name))
                return ~truths if excluded else truths
        results = self._row_by_row(condition)
        return _kleene(np.packbits(results == 1), np.packbits(np.isnan(results)))

    def _at_least(self, count: int, parts: Sequence[Truths]) -> Truths:
        if count == len(parts):
            return reduce(Truths.__and__, parts) if parts else self.constant(True)
        reached = [self.constant(True)] + [self.constant(False)] * count
        for part in parts:
            for level in range(count, 0, -1):
                reached[level] |= reached[level - 1] & part
        return reached[count]

    def _among(self, name: str, values: frozenset[Value]) -> Array:
        column = self[name]
        codes = [column.labels.index(value) for value in values] if column.labels else []
        if 0 < len(codes) <= _FEW:
            return reduce(np.logical_or, [column.data == code for code in codes])  # type: ignore[no-any-return]
        return np.isin(column.data, codes)

    def _unknown(self, name: str) -> Bits | None:
        if name not in self._gaps:
            column = self[name]
            gaps = np.isnan(column.data) if column.labels is None else column.data == MISSING
            self._gaps[name] = np.packbits(gaps) if gaps.any() else None
        return self._gaps[name]

    def _is_numeric(self, expression: Expression) -> bool:
        if isinstance(expression, Reference):
            return self[expression.name].labels is None
        return not (isinstance(expression, Constant) and isinstance(expression.value, str))

    def _has_ufunc(self, operation: Operation) -> bool:
        return operation.operator in _UFUNCS and not any(map(self._is_dated, operation.operands))

    def _is_dated(self, expression: Expression) -> bool:
        match expression:
            case Constant(value):
                return isinstance(value, date)
            case Operation(operator, operands):
                return operator in ("+", "-", "min", "max") and any(map(self._is_dated, operands))
        return not isinstance(self._evaluator.domain(expression), Number)

    def _row_by_row(self, node: Node) -> Array:
        memories, which = self.distinct(names_in(node))
        results = [as_number(self._evaluator.evaluate(node, memory)) for memory in memories]
        return np.array(results, np.float64)[which]


def _kleene(holds: Bits, unknown: Bits | None) -> Truths:
    return Truths(holds, holds) if unknown is None else Truths(holds & ~unknown, holds | unknown)
