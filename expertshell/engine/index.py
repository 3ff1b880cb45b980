"""From each attribute's value to the set of rules that it allows.

A set of rules is an integer with one bit for each, so a case is matched against all the rules
with one look-up and one AND for each attribute, however many rules there are.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property, reduce
from itertools import accumulate
from operator import or_
from typing import Any, NamedTuple

from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    NEGATED,
    Comparison,
    Condition,
    Constant,
    Known,
    Membership,
    Not,
    Or,
    Reference,
    conjuncts,
    distinct_tests,
)
from expertshell.model.domains import Boolean, Choice, Date, Number
from expertshell.model.operations import COMPARATORS
from expertshell.model.values import Value

_PAGE = 4096  # rules


class Interval(NamedTuple):
    """From `start` up to but not including `stop`. None is no bound."""

    start: Any = None
    stop: Any = None

    def admits(self, value: Any) -> bool:
        return (self.start is None or self.start <= value) and (
            self.stop is None or value < self.stop
        )

    def meet(self, other: Interval) -> Interval:
        (start, stop), (later, sooner) = self, other
        return Interval(
            later if start is None or (later is not None and later > start) else start,
            sooner if stop is None or (sooner is not None and sooner < stop) else stop,
        )


class ValueSet(NamedTuple):
    """These values, or with `excluded` all but these."""

    values: frozenset[Value]
    excluded: bool = False

    def admits(self, value: Any) -> bool:
        return (value in self.values) != self.excluded

    def meet(self, other: ValueSet) -> ValueSet:
        if self.excluded and other.excluded:
            return ValueSet(self.values | other.values, True)
        if self.excluded:
            return other.meet(self)
        return ValueSet(
            self.values - other.values if other.excluded else self.values & other.values
        )


type Region = tuple[str, Interval | ValueSet]
type Regions = dict[str, dict[int, Interval | ValueSet]]


def bit_set(positions: Iterable[int]) -> int:
    """A set of rules. Adding them to an integer one by one would copy it each time."""
    positions = list(positions)
    octets = bytearray(max(positions, default=0) // 8 + 1)
    for position in positions:
        octets[position >> 3] |= 1 << (position & 7)
    return int.from_bytes(octets, "little")


def bits(rules: int) -> Iterator[int]:
    """The positions in a set of rules, from the highest down."""
    while rules:
        floor = max(0, rules.bit_length() - _PAGE)  # so that each step copies a page at most
        page = rules >> floor
        rules ^= page << floor
        while page:
            position = page.bit_length() - 1
            page ^= 1 << position
            yield floor + position


def region(base: RuleBase, test: Condition) -> Region | None:
    """The attribute and the values for which a test holds, if it is that simple."""
    negated = type(test) is Not
    test = test.part if type(test) is Not else test
    if type(test) is Membership and type(test.subject) is Reference:
        is_listed = isinstance(base.attribute[name := test.subject.name].domain, Choice | Boolean)
        return (name, ValueSet(frozenset(test.values), negated)) if is_listed else None
    # A match statement would read better, and take a tenth of the time of loading a large base.
    if not (
        type(test) is Comparison and type(test.left) is Reference and type(test.right) is Constant
    ):
        return None
    name, comparator, value = test.left.name, test.comparator, test.right.value
    domain = base.attribute[name].domain
    if isinstance(domain, (Number, Date)):
        interval = _interval(NEGATED[comparator] if negated else comparator, value)
        return None if interval is None else (name, interval)
    if isinstance(domain, Choice | Boolean) and comparator in "=≠":
        return name, ValueSet(frozenset([value]), negated != (comparator == "≠"))
    if isinstance(domain, Choice):
        holds, rank = COMPARATORS[comparator], domain.positions
        passing = frozenset(x for x in domain.values if holds(rank[x], rank[value]))
        return name, ValueSet(passing, negated)
    return None


def _hint(base: RuleBase, test: Condition) -> Region | None:
    """The region of a test that says what to do with an unknown, for when the value is known."""
    match test:
        case Or((known, Not(Known(name)))):
            found: list[Any] = [region(base, part) for part in conjuncts(known)]
            if found and all(x and x[0] == name for x in found):
                return name, reduce(lambda one, other: one.meet(other), [x[1] for x in found])
        case Known(name) if isinstance(base.attribute[name].domain, Number):
            return name, Interval()
        case Known(name) if isinstance(base.attribute[name].domain, Choice | Boolean):
            return name, ValueSet(frozenset(), True)
    return None


def _interval(comparator: str, limit: Any) -> Interval | None:
    if comparator == "≠" or limit == date.max:
        return None
    if comparator in "<≥":
        return Interval(stop=limit) if comparator == "<" else Interval(start=limit)
    after = limit + timedelta(1) if isinstance(limit, date) else math.nextafter(limit, math.inf)
    return (
        Interval(after)
        if comparator == ">"
        else Interval(limit if comparator == "=" else None, after)
    )


class RuleIndex:
    """Indexes the simple tests of each condition. The others are left in `remainders`.

    `match` gives the rules whose simple tests are all true, and those of which none is false.
    """

    def __init__(self, base: RuleBase, conditions: Sequence[Condition]) -> None:
        self.everything = (1 << len(conditions)) - 1
        self._tests = list(map(conjuncts, conditions))
        tests = distinct_tests(conditions)
        self._simple = {id(test): region(base, test) for test in tests}
        self.remainders: dict[int, list[Condition]] = {}
        self._hints = {id(x): _hint(base, x) for x in tests if self._simple[id(x)] is None}
        for position, own in enumerate(self._tests if self._hints else ()):
            if others := [test for test in own if id(test) in self._hints]:
                self.remainders[position] = others
        starts = range(0, len(conditions), _PAGE)
        self._pages = [_Page(self._tests[x : x + _PAGE], self._simple, self._hints) for x in starts]
        self.match = self._pages[0].match if len(self._pages) == 1 else self._match_pages

    @cached_property
    def regions(self) -> Regions:
        """For each attribute, what the simple tests of each rule allow."""
        return self._merge(self._simple)

    def known_regions(self) -> Regions | None:
        """The same for cases with nothing unknown, if that is then all there is to the rules."""
        return None if None in self._hints.values() else self._merge(self._simple | self._hints)

    def tested_by(self, rules: int) -> Iterator[str]:
        """The attributes in the simple tests of these rules."""
        for number, page in enumerate(self._pages):
            own = rules >> number * _PAGE
            yield from (name for name, testing in page.testing.items() if testing & own)

    def _merge(self, simple: Mapping[int, Region | None]) -> Regions:
        regions: dict[str, dict[int, Any]] = {}
        for position, tests in enumerate(self._tests):
            for name, allowed in filter(None, map(simple.get, map(id, tests))):
                by_rule = regions.setdefault(name, {})
                earlier = by_rule.get(position)
                by_rule[position] = allowed if earlier is None else earlier.meet(allowed)
        return regions

    def _match_pages(self, values: Mapping[str, Any]) -> tuple[int, int]:
        true = possible = 0
        for page in reversed(self._pages):
            sure, allowed = page.match(values)
            true, possible = true << _PAGE | sure, possible << _PAGE | allowed
        return true, possible


class _Page:
    """The index of some rules. Its size is rules times thresholds, so a large base has several."""

    def __init__(
        self,
        rules: Sequence[Sequence[Condition]],
        simple: Mapping[int, Region | None],
        hints: Mapping[int, Region | None],
    ) -> None:
        self._everything = (1 << len(rules)) - 1
        users: dict[int, int] = defaultdict(int)
        for position, tests in enumerate(rules):
            rule = 1 << position
            for test in map(id, tests):
                users[test] |= rule
        uses: dict[str, list[tuple[Any, int]]] = defaultdict(list)
        self.testing: dict[str, int] = defaultdict(int)  # the rules that an unknown leaves open
        for test, using in users.items():
            if found := simple[test]:
                self.testing[found[0]] |= using
            if found := found or hints[test]:
                uses[found[0]].append((found[1], using))

        self._ranges, self._choices = [], []
        for name, pairs in uses.items():
            if isinstance(pairs[0][0], Interval):
                self._ranges.append((name, *self._sweep(pairs), self.testing[name]))
            else:
                self._choices.append((name, *self._tabulate(pairs), self.testing[name]))

    def match(self, values: Mapping[str, Any]) -> tuple[int, int]:
        possible, unsure = self._everything, 0
        for name, cuts, allowed, testing in self._ranges:
            try:  # costs nothing while the value is there
                possible &= allowed[bisect_right(cuts, values[name])]
            except KeyError, TypeError:
                unsure |= testing
        for name, by_value, by_default, testing in self._choices:
            if (value := values.get(name)) is None:
                unsure |= testing
            else:
                possible &= by_value.get(value, by_default)
        return possible & ~unsure if unsure else possible, possible

    def _sweep(self, uses: list[tuple[Interval, int]]) -> tuple[list[Any], list[int]]:
        """Between two cuts, a rule fails if it starts at a later cut or stops at an earlier one."""
        cuts = sorted({bound for interval, _ in uses for bound in interval} - {None})
        starting, stopping = dict.fromkeys(reversed(cuts), 0), dict.fromkeys(cuts, 0)
        for (start, stop), rules in uses:
            if start is not None:
                starting[start] |= rules
            if stop is not None:
                stopping[stop] |= rules
        early, late = (list(accumulate(x.values(), or_, initial=0)) for x in (starting, stopping))
        return cuts, [self._everything ^ rules for rules in map(or_, reversed(early), late)]

    def _tabulate(self, uses: list[tuple[ValueSet, int]]) -> tuple[dict[Value, int], int]:
        """The rules allowed by each value that a rule names, and by any other value."""
        sets: dict[int, ValueSet] = {}
        for allowed, rules in uses:
            for position in bits(rules):
                sets[position] = sets[position].meet(allowed) if position in sets else allowed
        toggles: dict[Value, int] = defaultdict(int)
        by_default = self._everything
        for position, (values, excluded) in sets.items():
            by_default ^= (not excluded) << position
            for value in values:
                toggles[value] ^= 1 << position
        return {value: by_default ^ rules for value, rules in toggles.items()}, by_default
