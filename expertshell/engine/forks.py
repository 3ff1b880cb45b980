"""Finding the tree in a set of disjoint rules.

The index costs time for every attribute, and the sieve for every rule; a descent only for every
level. The tree is rebuilt from the rules alone: their order does not matter, nor who wrote them.
"""

from datetime import date
from itertools import accumulate
from math import inf
from typing import Any, NamedTuple

from expertshell.engine import estimates
from expertshell.engine.decision import Decision
from expertshell.engine.index import Interval, ValueSet, bits
from expertshell.model.collection import without_collection

MAX_DEPTH = 64
NO_RULE = -1

_MAX_VALUES = 256  # of a choice


class Fork(NamedTuple):
    """Rows go right if their number is at least `cut`, or their code is in `codes`."""

    name: str
    cut: float = inf
    codes: frozenset[int] = frozenset()


class Tree(NamedTuple):
    """Each node is a fork and its left child, whose sibling follows it; or None and its rule."""

    nodes: list[tuple[Fork | None, int]]
    widths: dict[str, int]  # how many codes each choice has, the last for any unlisted value


class _Parting(NamedTuple):
    """A fork, and the rules on each side of it."""

    fork: Fork
    left: list[int]
    right: list[int]


type _Box = dict[str, Any]  # where the rows at a node lie, on each axis that was tested


class _NumberAxis:
    """The interval that each rule allows. A date counts as its ordinal."""

    width = 0

    def __init__(self, name: str, regions: dict[int, Any]) -> None:
        self.name = name
        self.allowed = {x: _number(start, -inf) for x, (start, _) in regions.items()}
        self._stops = {x: _number(stop, inf) for x, (_, stop) in regions.items()}

    def part(self, rules: list[int]) -> _Parting | None:
        """At the most even cut that no rule lies on both sides of."""
        starts, stops = self.allowed, self._stops
        live = sorted((x for x in rules if starts[x] < stops[x]), key=starts.__getitem__)
        reach = list(accumulate(map(stops.__getitem__, live), max))
        gaps = [x for x in range(1, len(live)) if reach[x - 1] <= starts[live[x]]]
        if not gaps:  # any fork on this axis is rid of the rules that allow nothing on it
            return self.trim(live[0], {}) if len(live) == 1 else None
        gap = min(gaps, key=lambda x: abs(2 * x - len(live)))
        return _Parting(Fork(self.name, starts[live[gap]]), live[:gap], live[gap:])

    def trim(self, rule: int, box: _Box) -> _Parting | None:
        """Cut off rows which the one rule left does not cover."""
        start, stop = self.allowed[rule], self._stops[rule]
        low, high = box.get(self.name, (-inf, inf))
        if low < start:
            return _Parting(Fork(self.name, start), [], [rule])
        is_open = stop < high or self.name not in box
        return _Parting(Fork(self.name, stop), [rule], []) if is_open else None

    def divide(self, fork: Fork, box: _Box) -> tuple[Interval, Interval]:
        low, high = box.get(self.name, (-inf, inf))
        return Interval(low, min(high, fork.cut)), Interval(max(low, fork.cut), high)


class _ChoiceAxis:
    """The codes that each rule allows, as bits."""

    def __init__(self, name: str, regions: dict[int, Any], classes: tuple[Any, ...]) -> None:
        labels = [*classes, object()]  # the last: any other
        self.name, self.width = name, len(labels)
        codes = {x: _codes(x, labels) for x in set(regions.values())}
        self.allowed = {rule: codes[region] for rule, region in regions.items()}

    def part(self, rules: list[int]) -> _Parting | None:
        """Codes that share a rule must stay together. Half of such groups go right."""
        groups: list[int] = []
        for codes in sorted({self.allowed[rule] for rule in rules} - {0}):
            joined = sum(group for group in groups if group & codes) | codes
            groups = [*(group for group in groups if not group & codes), joined]
        if not (half := sum(groups[1::2])):
            return None
        left, right = ([x for x in rules if self.allowed[x] & side] for side in (~half, half))
        return _Parting(Fork(self.name, codes=frozenset(bits(half))), left, right)

    def trim(self, rule: int, box: _Box) -> _Parting | None:
        codes = frozenset(bits(self.allowed[rule]))
        is_inside = self.name in box and box[self.name] <= codes
        return None if is_inside else _Parting(Fork(self.name, codes=codes), [], [rule])

    def divide(self, fork: Fork, box: _Box) -> tuple[frozenset[int], frozenset[int]]:
        codes = box.get(self.name, frozenset(range(self.width)))
        return codes - fork.codes, codes & fork.codes


@without_collection()
def find_tree(decision: Decision) -> Tree | None:
    """None unless the rules, apart from a default, are the leaves of some tree."""
    if (axes := _axes(decision)) is None:
        return None
    tested: list[set[str]] = [set() for _ in decision.rules]
    for name, axis in axes.items():
        for rule in axis.allowed:
            tested[rule].add(name)
    has_default = decision.rules[0].is_default
    nodes: list[tuple[Fork | None, int]] = []
    queue: list[tuple[list[int], _Box, int]] = [(list(range(has_default, len(tested))), {}, 0)]
    for rules, box, depth in queue:
        shared = sorted(set.intersection(*map(tested.__getitem__, rules))) if rules else []
        if len(rules) > 1:
            partings = filter(None, (axes[name].part(rules) for name in shared))
            parting = max(partings, key=lambda x: len(x.left) * len(x.right), default=None)
        else:
            parting = next(filter(None, (axes[name].trim(rules[0], box) for name in shared)), None)
        if depth > MAX_DEPTH or (parting is None and len(rules) > 1):
            return None
        if parting is None:
            nodes.append((None, rules[0] if rules else 0 if has_default else NO_RULE))
            continue
        fork, *sides = parting
        nodes.append((fork, len(queue)))
        for side, reached in zip(sides, axes[fork.name].divide(fork, box), strict=True):
            queue.append((side, box | {fork.name: reached}, depth + 1))
    return Tree(nodes, {name: axis.width for name, axis in axes.items()})


def _axes(decision: Decision) -> dict[str, _NumberAxis | _ChoiceAxis] | None:
    if not decision.rules or (regions := decision.index.known_regions()) is None:
        return None
    classes = {x: estimates.classes(decision.base.attribute[x].domain) for x in regions}
    if max(map(len, classes.values()), default=0) > _MAX_VALUES:
        return None
    return {
        name: _ChoiceAxis(name, own, classes[name]) if classes[name] else _NumberAxis(name, own)
        for name, own in regions.items()
    }


def _codes(region: ValueSet, labels: list[Any]) -> int:
    return sum(1 << code for code, label in enumerate(labels) if region.admits(label))


def _number(bound: float | date | None, otherwise: float) -> float:
    return otherwise if bound is None else bound.toordinal() if isinstance(bound, date) else bound
