"""Kleene's logic for engines that can only ask whether a condition is true.

The tests here compare a field with constants or with another field.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from expertshell.export.grid import row_of, subject_of
from expertshell.model.conditions import (
    NEGATED,
    And,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Known,
    Membership,
    Node,
    Not,
    Or,
    all_of,
    any_of,
    names_in,
    walk,
)
from expertshell.model.values import Value


def unknown(name: str) -> Condition:
    return Not(Known(name))


def constants(root: Node) -> Iterator[Value]:
    for node in walk(root):
        yield from [node.value] if isinstance(node, Constant) else getattr(node, "values", ())


def negation(condition: Condition) -> Condition:
    """By De Morgan's laws, so that what is unknown fails both the condition and this."""
    match condition:
        case Not(part):
            return part
        case And(parts):
            return any_of(map(negation, parts))
        case Or(parts):
            return all_of(map(negation, parts))
        case AtLeast(count, parts):
            return AtLeast(len(parts) - count + 1, tuple(map(negation, parts)))
        case Comparison(left, sign, right):
            return Comparison(left, NEGATED[sign], right)
        case Membership(subject, (bool(value),)):
            return Membership(subject, (not value,))
    return Not(condition)


def possible(condition: Condition) -> Condition:
    """What is true wherever the condition is true or unknown."""
    if name := subject_of(condition):
        is_open = truth_without_value(condition) is None
        return any_of([unknown(name), condition]) if is_open else condition
    match condition:
        case And():
            cells, rest = row_of(condition)
            return all_of(map(possible, [*cells.values(), *rest]))
        case Or(parts):
            return any_of(map(possible, parts))
        case AtLeast(count, parts):
            return AtLeast(count, tuple(map(possible, parts)))
    return any_of([*map(unknown, names_in(condition)), condition])


def truth_without_value(cell: Condition) -> bool | None:
    """The truth of tests of one field, if that field is unknown."""
    match cell:
        case Known() | Not(Known()):
            return isinstance(cell, Not)
        case And(parts) | Or(parts):
            truths, settling = set(map(truth_without_value, parts)), isinstance(cell, Or)
            return settling if settling in truths else None if None in truths else not settling
    return None


class _Extent(NamedTuple):
    """Where a cell is true. Bit 0 is for an unknown value, each other for a stretch of values."""

    bits: int
    is_open: bool = False  # whether an unknown value leaves the cell unknown


class _Scale:
    """The constants that a field is compared with, and the stretches that lie between them."""

    def __init__(self, cited: set[Value], listed: Sequence[Value]) -> None:
        self.bit = {x: 4 << 2 * place for place, x in enumerate(sorted({*cited, *listed}))}
        self.whole = sum(map(self.bit.__getitem__, listed)) or (4 << 2 * len(self.bit)) - 2

    def extent(self, cell: Condition) -> _Extent:
        truth = truth_without_value(cell)
        return _Extent(self._bits(cell) & self.whole | bool(truth), truth is None)

    def _bits(self, cell: Condition) -> int:
        match cell:
            case Comparison(_, sign, Constant(value)):
                at = self.bit[value]
                below = at - 1
                return {"<": below, "≤": below | at, ">": ~(below | at), "≥": ~below}[sign]
            case Membership(_, values):
                return reduce(or_, map(self.bit.__getitem__, values))
            case Not(part):
                return ~self._bits(part)
            case And(parts) | Or(parts):
                return reduce(and_ if isinstance(cell, And) else or_, map(self._bits, parts))
        return self.whole


def overlaps(
    conditions: Sequence[Condition], listed: dict[str, Sequence[Value]]
) -> list[list[int]]:
    """Groups of conditions such that, if one is true, all outside its group are false.

    They are split as a tree would split them, so a tree's rules have no groups. `listed` has all
    the values of the fields that have few.
    """
    extents = _extents(conditions, listed)
    groups, unsplit = [], [list(range(len(conditions)))]
    while unsplit:
        group = unsplit.pop()
        if len(group) > 1:
            splits = (_split(group, extents, name) for name in extents[group[0]])
            if parts := next((parts for parts in splits if len(parts) > 1), None):
                unsplit += parts
            else:
                groups.append(sorted(group))
    return groups


def _extents(
    conditions: Sequence[Condition], listed: dict[str, Sequence[Value]]
) -> list[dict[str, _Extent]]:
    rows = [row_of(condition).cells for condition in conditions]
    cited: dict[str, set[Value]] = {}
    for name, cell in (item for row in rows for item in row.items()):
        cited.setdefault(name, set()).update(constants(cell))
    scales = {name: _Scale(values, listed.get(name, ())) for name, values in cited.items()}
    return [{name: scales[name].extent(cell) for name, cell in row.items()} for row in rows]


def _split(group: list[int], extents: list[dict[str, _Extent]], name: str) -> list[list[int]]:
    """The parts of a group that no value of this field joins."""
    alike: dict[_Extent, list[int]] = {}
    for member in group:
        if name not in extents[member]:
            return [group]
        alike.setdefault(extents[member][name], []).append(member)
    if any(x.is_open for x in alike) and any(x.bits & 1 for x in alike):
        return [group]
    parts: list[tuple[int, list[int]]] = []
    covered = 0
    for (bits, _), members in alike.items():
        if bits & covered:
            joined = [part for part in parts if part[0] & bits]
            parts = [part for part in parts if not part[0] & bits]
            bits = reduce(or_, (part[0] for part in joined), bits)
            members = [*(member for part in joined for member in part[1]), *members]
        parts.append((bits, members))
        covered |= bits
    return [members for _, members in parts]
