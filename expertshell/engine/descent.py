"""Finding the tree in a large set of disjoint rules, and sending a block of rows down it.

Bit arrays cost time for every rule. A descent costs time only for every level, so it wins from
some dozens of rules on. The tree is rebuilt from the rules alone: their order does not matter,
nor whether a learner or a person wrote them.
"""

from collections.abc import Iterator
from itertools import accumulate
from operator import or_
from typing import NamedTuple

import numpy as np

from expertshell.engine import estimates
from expertshell.engine.blocks import Array, Block, as_number
from expertshell.engine.decision import Decision
from expertshell.engine.index import Interval, ValueSet, bits
from expertshell.tables.column import MISSING

_MAX_DEPTH = 64
_MAX_VALUES = 256  # of a choice
_ROWS = 8192  # at a time: all their columns stay in the cache


class _Fork(NamedTuple):
    """Rows go right if their number is at least `cut`, or their code is in `codes`."""

    name: str
    left: int  # the rules on each side
    right: int
    cut: float = np.inf
    codes: frozenset[int] = frozenset()


_Box = dict[str, Interval | frozenset[int]]  # where the rows at a node lie, by the names tested


class _Axis:
    """What the rules allow of one attribute, as numbers or as codes."""

    def __init__(self, decision: Decision, name: str) -> None:
        self.name = name
        regions = decision.index.regions[name]
        self.testing = sum(1 << position for position in regions)
        labels = [
            *estimates.classes(decision.base.attribute[name].domain),
            object(),
        ]  # the last: any other
        self.width = len(labels) if len(labels) > 1 else 0
        self.intervals: dict[int, Interval] = {}
        self.by_code = [0] * self.width
        for position, region in regions.items():
            if isinstance(region, ValueSet):
                for code in (x for x, label in enumerate(labels) if region.admits(label)):
                    self.by_code[code] |= 1 << position
            else:
                start, stop = region
                low, high = -np.inf if start is None else start, np.inf if stop is None else stop
                self.intervals[position] = Interval(as_number(low), as_number(high))
        self._below, self._above = self._sides()

    def forks(self, rules: int, positions: list[int]) -> Iterator[_Fork]:
        """The tests that no rule lies on both sides of."""
        if self.width:
            yield from self._grouped(rules)
            return
        for cut in {self.intervals[position].stop for position in positions}:
            left, right = rules & self._below[cut], rules & self._above[cut]
            if left and right and not left & right:
                yield _Fork(self.name, left, right, cut)

    def trim(self, position: int, box: _Box) -> _Fork | None:
        """A test that cuts off rows which the one rule left does not cover."""
        rule, reached = 1 << position, box.get(self.name)
        if self.width:
            codes = frozenset(x for x, rules in enumerate(self.by_code) if rules & rule)
            is_inside = isinstance(reached, frozenset) and reached <= codes
            return None if is_inside else _Fork(self.name, 0, rule, codes=codes)
        start, stop = self.intervals[position]
        low, high = reached if isinstance(reached, Interval) else (-np.inf, np.inf)
        if low < start:
            return _Fork(self.name, 0, rule, start)
        return _Fork(self.name, rule, 0, stop) if stop < high or reached is None else None

    def divide(self, fork: _Fork, box: _Box) -> tuple[_Box, _Box]:
        reached = box.get(self.name)
        sides: list[Interval] | list[frozenset[int]]
        if self.width:
            codes = reached if isinstance(reached, frozenset) else frozenset(range(self.width))
            sides = [codes - fork.codes, codes & fork.codes]
        else:
            low, high = reached if isinstance(reached, Interval) else (-np.inf, np.inf)
            sides = [Interval(low, min(high, fork.cut)), Interval(max(low, fork.cut), high)]
        return box | {self.name: sides[0]}, box | {self.name: sides[1]}

    def _sides(self) -> tuple[dict[float, int], dict[float, int]]:
        """For each bound, the rules that allow something below it, and something from it up."""
        cuts = sorted({bound for interval in self.intervals.values() for bound in interval})
        starting, stopping = dict.fromkeys(cuts, 0), dict.fromkeys(reversed(cuts), 0)
        for position, (start, stop) in self.intervals.items():
            starting[start] |= 1 << position
            stopping[stop] |= 1 << position
        below, above = (
            dict(zip(x, accumulate(x.values(), or_, initial=0), strict=False))
            for x in (starting, stopping)
        )
        return below, above

    def _grouped(self, rules: int) -> Iterator[_Fork]:
        """Codes that share a rule must stay together. Half of such groups go right."""
        groups: dict[int, frozenset[int]] = {}
        for code, allowed in enumerate(self.by_code):
            if members := allowed & rules:
                codes = frozenset([code])
                for other in [other for other in groups if other & members]:
                    members, codes = members | other, codes | groups.pop(other)
                groups[members] = codes
        if half := list(groups)[1::2]:
            codes = frozenset().union(*(groups[members] for members in half))
            yield _Fork(self.name, rules ^ sum(half), sum(half), codes=codes)


class Descent:
    """Node i's children are `left[i]` and the node after it. A leaf leads to itself."""

    def __init__(self, axes: list[_Axis], nodes: list[tuple[_Fork | None, int]]) -> None:
        """Each node is a fork and its left child, or None and its rule."""
        used = {fork.name for fork, _ in nodes if fork}
        self._axes = [axis for axis in axes if axis.name in used]
        rows = {axis.name: row for row, axis in enumerate(self._axes, 1)}  # row 0 is all noughts
        widths = {axis.name: axis.width for axis in axes}
        self._is_fork = np.array([fork is not None for fork, _ in nodes])
        self._rule = np.array([rule for _, rule in nodes], np.intp)
        self._left = np.where(self._is_fork, self._rule, np.arange(len(nodes)))
        self._start = np.array([rows[fork.name] * _ROWS if fork else 0 for fork, _ in nodes])
        self._cut = np.array([fork.cut if fork else np.inf for fork, _ in nodes], np.float64)
        tables = [
            [code in fork.codes for code in range(widths[fork.name])] if fork else []
            for fork, _ in nodes
        ]
        self._is_coded = np.array([bool(table) for table in tables], np.float64)
        self._goes_right = np.array([False, *(x for table in tables for x in table)])
        self._table = np.cumsum([1, *map(len, tables[:-1])]) * (self._is_coded > 0)

    def first_possible(self, block: Block) -> tuple[Array, Array]:
        """For each row its rule, and whether it met an unknown on the way."""
        leaves, doubt = np.empty(block.size, np.intp), np.zeros(block.size, np.bool_)
        cells = np.zeros((len(self._axes) + 1, _ROWS))
        for start in range(0, block.size, _ROWS):
            part = slice(start, min(block.size, start + _ROWS))
            for row, axis in zip(cells[1:, : part.stop - start], self._axes, strict=True):
                row[:] = data = block[axis.name].data[part]
                if axis.width:
                    np.minimum(row, axis.width - 1, out=row)
                    row[data == MISSING] = np.nan
            self._descend(cells.ravel(), leaves[part], doubt[part])
        return self._rule.take(leaves), doubt

    def _descend(self, cells: Array, leaves: Array, doubt: Array) -> None:
        """All the rows go down one level at a time. `wrap` spares `take` its bounds check."""
        rows, node = np.arange(len(leaves)), np.zeros(len(leaves), np.intp)
        has_gaps = np.isnan(cells.min())
        for depth in range(1, _MAX_DEPTH + 1):
            values = cells.take(self._start.take(node, mode="wrap") + rows, mode="wrap")
            if has_gaps:
                gaps = np.flatnonzero(np.isnan(values))
                doubt[rows[gaps]], values[gaps] = True, 0
            right = values >= self._cut.take(node, mode="wrap")
            if len(self._goes_right) > 1:
                codes = (values * self._is_coded.take(node, mode="wrap")).astype(np.intp)
                right |= self._goes_right.take(codes + self._table.take(node, mode="wrap"))
            node = self._left.take(node, mode="wrap")
            node += right
            under_way = self._is_fork.take(node, mode="wrap") if depth % 2 == 0 else None
            if under_way is not None and np.count_nonzero(under_way) < 0.6 * len(rows):
                leaves[rows] = node
                keep = np.flatnonzero(under_way)
                rows, node = rows.take(keep), node.take(keep)
                if not len(keep):
                    return


def find_tree(decision: Decision) -> Descent | None:
    """None unless the rules, apart from a default, are the leaves of some tree."""
    base, index, size = decision.base, decision.index, len(decision.rules)
    classes = (estimates.classes(base.attribute[name].domain) for name in index.regions)
    if index.remainders or max(map(len, classes), default=0) > _MAX_VALUES:
        return None
    axes = {name: _Axis(decision, name) for name in index.regions}
    has_default = decision.rules[0].is_default
    nodes: list[tuple[_Fork | None, int]] = []
    queue: list[tuple[int, _Box, int]] = [(index.everything ^ has_default, {}, 0)]
    for rules, box, depth in queue:
        positions = list(bits(rules))
        tested = [axis for axis in axes.values() if rules and not rules & ~axis.testing]
        if len(positions) > 1:
            forks = (fork for axis in tested for fork in axis.forks(rules, positions))
            fork = max(forks, key=lambda x: x.left.bit_count() * x.right.bit_count(), default=None)
        else:
            fork = next(filter(None, (axis.trim(positions[0], box) for axis in tested)), None)
        if depth > _MAX_DEPTH or (fork is None and len(positions) > 1):
            return None
        if fork is None:  # in bulk the strongest rule comes first, and after the last comes none
            nodes.append((None, size - 1 - positions[0] if rules else size - has_default))
        else:
            nodes.append((fork, len(queue)))
            left, right = axes[fork.name].divide(fork, box)
            queue += [(fork.left, left, depth + 1), (fork.right, right, depth + 1)]
    return Descent(list(axes.values()), nodes)
