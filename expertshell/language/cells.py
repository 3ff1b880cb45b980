"""The values that a subject can take, cut into cells, so that a test allows a set of bits."""

import re
from collections.abc import Iterator
from functools import reduce
from operator import and_, or_
from typing import Any

from expertshell.model.conditions import (
    And,
    Comparator,
    Comparison,
    Condition,
    Constant,
    Expression,
    Membership,
    Node,
    Not,
    Or,
    all_of,
    any_of,
    children,
)
from expertshell.model.domains import Boolean, Choice, Unlisted
from expertshell.model.names import fold
from expertshell.model.values import Value, show

type Bounds = list[tuple[Comparator, Value]]


class Values:
    """A cell for each listed value, and one more if there can be others."""

    def __init__(self, domain: Choice | Boolean) -> None:
        self.values: tuple[Value, ...] = domain.values
        self.places = {value: place for place, value in enumerate(self.values)}
        is_open = isinstance(domain, Choice) and domain.unlisted is Unlisted.OTHER
        self.other = is_open << len(self.values)
        self.whole = (1 << len(self.values)) - 1 | self.other
        # A tree's keys match whatever their case, and cannot be blank.
        self.has_keys = len({fold(show(x)) for x in self.values} - {""}) == len(self.values)

    def among(self, cells: int) -> tuple[Value, ...]:
        return tuple(self.values[x] for run in _runs(cells & ~self.other) for x in run)

    def condition(self, subject: Expression, cells: int, within: int) -> Condition:
        if cells & self.other:
            return Not(Membership(subject, self.among(self.whole ^ cells)))
        return Membership(subject, self.among(cells))


class Scale:
    """The number line: a cell for each threshold, and for each stretch beside one."""

    other = 0

    def __init__(self, thresholds: set[Any]) -> None:
        self.points = sorted(thresholds)
        self.places = {point: 2 * place + 1 for place, point in enumerate(self.points)}
        self.whole = (1 << 2 * len(self.points) + 1) - 1

    def condition(self, subject: Expression, cells: int, within: int) -> Condition:
        return any_of(
            all_of(Comparison(subject, sign, Constant(limit)) for sign, limit in bounds)
            for bounds in self.ranges(cells, within)
        )

    def ranges(self, cells: int, within: int) -> Iterator[Bounds]:
        """A bound that an earlier fork has set is left out, so that it is edited in one place."""
        for run in _runs(cells):
            first, last = run[0], run[-1]
            bounds: Bounds = []
            if first == last and first % 2:
                yield [("=", self.points[first // 2])]
                continue
            if within & (1 << first) - 1:
                bounds.append(("≥" if first % 2 else ">", self.points[(first - 1) // 2]))
            if within >> last + 1:
                bounds.append(("≤" if last % 2 else "<", self.points[last // 2]))
            yield bounds


def comparisons(test: Node) -> Iterator[tuple[Node, tuple[Value, ...]]]:
    """What a condition compares with which constants. Any other test is its own subject."""
    match test:
        case Comparison(subject, _, Constant(value)):
            yield subject, (value,)
        case Membership(subject, values):
            yield subject, values
        case Not() | And() | Or():
            for part in children(test):
                yield from comparisons(part)
        case _:
            yield test, ()


def cells_of(test: Node, axis: Values | Scale) -> int:
    match test:
        case Comparison(_, sign, Constant(value)):
            at = 1 << axis.places[value]
            cells = {"=": at, "≠": ~at, "<": at - 1, "≤": 2 * at - 1, ">": -2 * at, "≥": -at}
            return cells[sign] & axis.whole
        case Membership(_, values):
            return sum(1 << axis.places[value] for value in set(values))
        case Not(part):
            return axis.whole ^ cells_of(part, axis)
    return reduce(
        and_ if isinstance(test, And) else or_, (cells_of(x, axis) for x in children(test))
    )


def _runs(cells: int) -> list[range]:
    return [range(*run.span()) for run in re.finditer("1+", f"{cells:b}"[::-1])]
