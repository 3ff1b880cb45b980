"""Finding the tree in a set of disjoint rules.

The index costs time for every attribute, and the sieve for every rule; a descent only for every
level. The tree is rebuilt from the rules alone: their order does not matter, nor who wrote them.
"""

from collections.abc import Iterator
from datetime import date
from itertools import accumulate
from math import inf
from operator import or_
from typing import NamedTuple

from expertshell.engine import estimates
from expertshell.engine.decision import Decision
from expertshell.engine.index import Interval, ValueSet, bits

MAX_DEPTH = 64
NO_RULE = -1

_MAX_VALUES = 256  # of a choice


class Fork(NamedTuple):
    """Rows go right if their number is at least `cut`, or their code is in `codes`."""

    name: str
    left: int  # the rules on each side
    right: int
    cut: float = inf
    codes: frozenset[int] = frozenset()


class Tree(NamedTuple):
    """Each node is a fork and its left child, whose sibling follows it; or None and its rule."""

    nodes: list[tuple[Fork | None, int]]
    widths: dict[str, int]  # how many codes each choice has, the last for any unlisted value


_Box = dict[str, Interval | frozenset[int]]  # where the rows at a node lie, by the names tested


class _Axis:
    """What the rules allow of one attribute, as numbers or as codes."""

    def __init__(
        self, decision: Decision, name: str, regions: dict[int, Interval | ValueSet]
    ) -> None:
        self.name = name
        self.testing = sum(1 << position for position in regions)
        any_other = object()
        labels = [*estimates.classes(decision.base.attribute[name].domain), any_other]
        self.width = len(labels) if len(labels) > 1 else 0
        self.intervals: dict[int, Interval] = {}
        self.by_code = [0] * self.width
        for position, region in regions.items():
            if isinstance(region, ValueSet):
                for code in (x for x, label in enumerate(labels) if region.admits(label)):
                    self.by_code[code] |= 1 << position
            else:
                start, stop = region
                low, high = -inf if start is None else start, inf if stop is None else stop
                self.intervals[position] = Interval(_number(low), _number(high))
        self._below, self._above = self._sides()

    def forks(self, rules: int, positions: list[int]) -> Iterator[Fork]:
        """The tests that no rule lies on both sides of."""
        if self.width:
            yield from self._grouped(rules)
            return
        for cut in {self.intervals[position].stop for position in positions}:
            left, right = rules & self._below[cut], rules & self._above[cut]
            if left and right and not left & right:
                yield Fork(self.name, left, right, cut)

    def trim(self, position: int, box: _Box) -> Fork | None:
        """A test that cuts off rows which the one rule left does not cover."""
        rule, reached = 1 << position, box.get(self.name)
        if self.width:
            codes = frozenset(x for x, rules in enumerate(self.by_code) if rules & rule)
            is_inside = isinstance(reached, frozenset) and reached <= codes
            return None if is_inside else Fork(self.name, 0, rule, codes=codes)
        start, stop = self.intervals[position]
        low, high = reached if isinstance(reached, Interval) else (-inf, inf)
        if low < start:
            return Fork(self.name, 0, rule, start)
        return Fork(self.name, rule, 0, stop) if stop < high or reached is None else None

    def divide(self, fork: Fork, box: _Box) -> tuple[_Box, _Box]:
        reached = box.get(self.name)
        sides: list[Interval] | list[frozenset[int]]
        if self.width:
            codes = reached if isinstance(reached, frozenset) else frozenset(range(self.width))
            sides = [codes - fork.codes, codes & fork.codes]
        else:
            low, high = reached if isinstance(reached, Interval) else (-inf, inf)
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

    def _grouped(self, rules: int) -> Iterator[Fork]:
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
            yield Fork(self.name, rules ^ sum(half), sum(half), codes=codes)


def find_tree(decision: Decision) -> Tree | None:
    """None unless the rules, apart from a default, are the leaves of some tree."""
    base, index = decision.base, decision.index
    regions = index.known_regions()
    classes = (estimates.classes(base.attribute[name].domain) for name in regions or ())
    if regions is None or max(map(len, classes), default=0) > _MAX_VALUES:
        return None
    axes = {name: _Axis(decision, name, by_rule) for name, by_rule in regions.items()}
    has_default = decision.rules[0].is_default
    nodes: list[tuple[Fork | None, int]] = []
    queue: list[tuple[int, _Box, int]] = [(index.everything ^ has_default, {}, 0)]
    for rules, box, depth in queue:
        positions = list(bits(rules))
        tested = [axis for axis in axes.values() if rules and not rules & ~axis.testing]
        if len(positions) > 1:
            forks = (fork for axis in tested for fork in axis.forks(rules, positions))
            fork = max(forks, key=lambda x: x.left.bit_count() * x.right.bit_count(), default=None)
        else:
            fork = next(filter(None, (axis.trim(positions[0], box) for axis in tested)), None)
        if depth > MAX_DEPTH or (fork is None and len(positions) > 1):
            return None
        if fork is None:
            nodes.append((None, positions[0] if rules else 0 if has_default else NO_RULE))
        else:
            nodes.append((fork, len(queue)))
            left, right = axes[fork.name].divide(fork, box)
            queue += [(fork.left, left, depth + 1), (fork.right, right, depth + 1)]
    return Tree(nodes, {name: axis.width for name, axis in axes.items()})


def _number(bound: float | date) -> float:
    return bound.toordinal() if isinstance(bound, date) else bound
