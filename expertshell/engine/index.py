"""From each attribute's value to the set of rules that it allows.

A set of rules is an integer with one bit for each, so a case is matched against all the rules
with one look-up and one AND for each attribute, however many rules there are.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import accumulate
from operator import xor
from typing import Any, NamedTuple

from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    NEGATED,
    Comparison,
    Condition,
    Constant,
    Membership,
    Not,
    Reference,
    conjuncts,
)
from expertshell.model.domains import Boolean, Choice, Date, Number
from expertshell.model.operations import COMPARATORS
from expertshell.model.values import Value


class Interval(NamedTuple):
    """From `start` up to but not including `stop`. None is no bound."""

    start: Any = None
    stop: Any = None

    def admits(self, value: Any) -> bool:
        return (self.start is None or self.start <= value) and (
            self.stop is None or value < self.stop
        )

    def meet(self, other: "Interval") -> "Interval":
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

    def meet(self, other: "ValueSet") -> "ValueSet":
        if self.excluded and other.excluded:
            return ValueSet(self.values | other.values, True)
        if self.excluded:
            return other.meet(self)
        return ValueSet(
            self.values - other.values if other.excluded else self.values & other.values
        )


def bits(rules: int) -> Iterator[int]:
    """The positions in a set of rules, from the highest down."""
    while rules:
        position = rules.bit_length() - 1
        rules ^= 1 << position
        yield position


def region(base: RuleBase, test: Condition) -> tuple[str, Interval | ValueSet] | None:
    """The attribute and the values for which a test holds, if it is that simple."""
    negated = type(test) is Not
    match test.part if type(test) is Not else test:
        case Membership(Reference(name), values):
            is_listed = isinstance(base.attribute[name].domain, Choice | Boolean)
            return (name, ValueSet(frozenset(values), negated)) if is_listed else None
        case Comparison(Reference(name), comparator, Constant(value)):
            domain = base.attribute[name].domain
            if isinstance(domain, Number | Date):
                interval = _interval(NEGATED[comparator] if negated else comparator, value)
                return None if interval is None else (name, interval)
            if isinstance(domain, Choice | Boolean) and comparator in "=≠":
                return name, ValueSet(frozenset([value]), negated != (comparator == "≠"))
            if isinstance(domain, Choice):
                holds, rank = COMPARATORS[comparator], domain.positions
                passing = frozenset(x for x in domain.values if holds(rank[x], rank[value]))
                return name, ValueSet(passing, negated)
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
    """Indexes the simple tests of each condition. The others are left in `remainders`."""

    def __init__(self, base: RuleBase, conditions: Sequence[Condition]) -> None:
        self.everything = (1 << len(conditions)) - 1
        self.remainders: dict[int, list[Condition]] = {}
        regions: dict[str, dict[int, Any]] = defaultdict(dict)
        seen: dict[int, tuple[str, Interval | ValueSet] | None] = {}
        for position, condition in enumerate(conditions):
            for test in conjuncts(condition):
                simple = seen.get(id(test)) or seen.setdefault(id(test), region(base, test))
                if simple is None:
                    self.remainders.setdefault(position, []).append(test)
                    continue
                by_rule, allowed = regions[simple[0]], simple[1]
                by_rule[position] = (
                    by_rule[position].meet(allowed) if position in by_rule else allowed
                )

        self.regions: dict[str, dict[int, Interval | ValueSet]] = regions
        self._ranges, self._choices = [], []
        for name, by_rule in regions.items():
            testing = sum(1 << position for position in by_rule)
            if isinstance(base.attribute[name].domain, Number | Date):
                self._ranges.append((name, *self._sweep(by_rule, testing), testing))
            else:
                self._choices.append((name, *self._tabulate(by_rule, testing), testing))

    def match(self, values: Mapping[str, Any]) -> tuple[int, int]:
        """The rules whose simple tests are all true, and those of which none is false."""
        possible, unsure = self.everything, 0
        for name, cuts, allowed, testing in self._ranges:
            try:  # costs nothing while the value is there
                possible &= allowed[bisect_right(cuts, values[name])]
            except (KeyError, TypeError):
                unsure |= testing
        for name, by_value, by_default, testing in self._choices:
            if (value := values.get(name)) is None:
                unsure |= testing
            else:
                possible &= by_value.get(value, by_default)
        return possible & ~unsure if unsure else possible, possible

    def _sweep(self, intervals: dict[int, Interval], testing: int) -> tuple[list[Any], list[int]]:
        """Along the line, a rule's bit turns on where its interval starts, off where it stops."""
        toggles: dict[Any, int] = defaultdict(int)
        lowest = self.everything ^ testing
        for position, (start, stop) in intervals.items():
            if start is None:
                lowest |= 1 << position
            elif stop is None or start < stop:
                toggles[start] ^= 1 << position
            else:
                toggles[start] ^= 0  # without a cut to compare it with, None would pass for a value
                continue
            if stop is not None:
                toggles[stop] ^= 1 << position
        cuts = sorted(toggles)
        return cuts, list(accumulate(map(toggles.__getitem__, cuts), xor, initial=lowest))

    def _tabulate(self, sets: dict[int, ValueSet], testing: int) -> tuple[dict[Value, int], int]:
        """The rules allowed by each value that a rule names, and by any other value."""
        toggles: dict[Value, int] = defaultdict(int)
        by_default = self.everything ^ testing
        for position, (values, excluded) in sets.items():
            by_default |= excluded << position
            for value in values:
                toggles[value] ^= 1 << position
        return {value: by_default ^ rules for value, rules in toggles.items()}, by_default
