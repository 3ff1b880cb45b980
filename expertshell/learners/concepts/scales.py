"""What a concept may say of one attribute.

Values are coded as numbers so that whatever it may say is a range: an interval is one already, and
the members of a class are numbered side by side.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import NamedTuple

from expertshell.learners.concepts.taxonomy import Taxonomy
from expertshell.model.conditions import (
    ALWAYS,
    Condition,
    Membership,
    Not,
    Reference,
    all_of,
    compare,
)
from expertshell.model.domains import Boolean, Choice, Date, Domain, Number, Unlisted
from expertshell.model.errors import InputError
from expertshell.model.names import fold, listing, misspelling_of
from expertshell.model.values import Value, read_truth, show


class Range(NamedTuple):
    """Both ends belong to it."""

    low: float
    high: float

    def holds(self, code: float) -> bool:
        return self.low <= code <= self.high


EVERYTHING = Range(-math.inf, math.inf)
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}


class Hierarchy:
    """A category: a concept names one value, or one class of its taxonomy, or says nothing."""

    whole = EVERYTHING  # wider than any class, for a value that no list has yet

    def __init__(self, name: str, domain: Choice | Boolean, taxonomy: Taxonomy) -> None:
        self.name, self.taxonomy = name, taxonomy
        known = Choice(domain.values)
        words = {x: word for word in taxonomy.parents if (x := known.find(word)) is not None}
        words |= {word: word for word in taxonomy.leaves if known.find(word) is None}
        rank = {word: place for place, word in enumerate(taxonomy.parents)}
        classed = sorted(words, key=lambda x: [rank[y] for y in taxonomy.lineage(words[x])][::-1])
        self.values = (*classed, *(x for x in domain.values if x not in words))
        self.domain = (
            domain if isinstance(domain, Boolean) else Choice(self.values, False, Unlisted.OTHER)
        )
        self._codes = {value: code for code, value in enumerate(self.values)}
        self._above = [
            [x for x in taxonomy.lineage(words[value]) if x in taxonomy.members]
            for value in classed
        ]
        self._classes: dict[str, Range] = {}
        for code, classes in enumerate(self._above):
            for word in classes:
                self._classes[word] = Range(self._classes.get(word, Range(code, code)).low, code)

    def code(self, value: Value) -> float:
        return self._codes[value]

    def value(self, code: float) -> Value:
        return self.values[int(code)]

    def including(self, value: Value) -> Hierarchy:
        """With room for a new value. The others keep their codes."""
        if value in self._codes or not isinstance(self.domain, Choice):
            return self
        if word := Choice(tuple(self.taxonomy.members)).find(value):
            members = listing(self.taxonomy.members[str(word)])
            raise InputError(f"{self.name}: {word} is a class", f"Give one of {members}.")
        return Hierarchy(
            self.name, replace(self.domain, values=(*self.values, value)), self.taxonomy
        )

    def hull(self, low: float, high: float) -> Range:
        """The least that a concept can say and hold both."""
        return next(part for part in self._ascent(low) if part.holds(high))

    def barriers(self, part: Range | None, code: float) -> list[Range]:
        """The widest ranges that hold `part` and leave the code out."""
        starts = range(len(self.values)) if part is None else [part.low]
        ascents = ([x for x in self._ascent(start) if not x.holds(code)] for start in starts)
        return list(dict.fromkeys(ascent[-1] for ascent in ascents if ascent))

    def chains(self, part: Range, _points: Sequence[float]) -> list[list[Range]]:
        """The ways to widen a range, each from the narrowest up."""
        ascent = [part] if part == EVERYTHING else self._ascent(part.low)
        return [ascent[ascent.index(part) :]]

    def inside(self, part: Range) -> Condition:
        if part == EVERYTHING:
            return ALWAYS
        if part.low == part.high:
            return compare(self.name, "=", self.value(part.low))
        return Membership(Reference(self.name), self.values[int(part.low) : int(part.high) + 1])

    def outside(self, barrier: Range) -> Condition:
        if barrier.low < barrier.high:
            return Not(self.inside(barrier))
        if isinstance(self.domain, Boolean):
            return Not(self.inside(barrier)) if barrier.low == 0 else self.inside(Range(0, 0))
        return compare(self.name, "≠", self.value(barrier.low))

    def text(self, part: Range) -> str:
        if part.low == part.high:
            return show(self.value(part.low))
        return "?" if part == EVERYTHING else self._names[part]

    @cached_property
    def _names(self) -> dict[Range, str]:
        return {part: word for word, part in reversed(self._classes.items())}

    def _ascent(self, code: float) -> list[Range]:
        above = self._above[int(code)] if code < len(self._above) else []
        classes = (self._classes[word] for word in above)
        return list(dict.fromkeys([Range(code, code), *classes, EVERYTHING]))


class Line:
    """A number, a date or an ordered choice: a concept names an interval."""

    def __init__(self, name: str, domain: Number | Date | Choice) -> None:
        self.name, self.domain = name, domain
        self.whole = Range(0, len(domain.values) - 1) if isinstance(domain, Choice) else EVERYTHING

    def code(self, value: Value) -> float:
        if isinstance(self.domain, Choice):
            return self.domain.positions[value]
        return value.toordinal() if isinstance(value, date) else float(value)

    def value(self, code: float) -> Value:
        if isinstance(self.domain, Choice):
            return self.domain.values[int(code)]
        return date.fromordinal(int(code)) if isinstance(self.domain, Date) else float(code)

    def including(self, _value: Value) -> Line:
        return self

    def hull(self, low: float, high: float) -> Range:
        return Range(low, high)

    def barriers(self, part: Range | None, code: float) -> list[Range]:
        below = Range(self.whole.low, self._next(code, -1))
        above = Range(self._next(code, 1), self.whole.high)
        return [x for x in (below, above) if (x.holds(part.low) if part else x.low <= x.high)]

    def chains(self, part: Range, points: Sequence[float]) -> list[list[Range]]:
        lows = [part.low, *(x for x in reversed(points) if x < part.low)]
        highs = [part.high, *(x for x in points if x > part.high)]
        return [[Range(x, math.inf) for x in lows], [Range(-math.inf, x) for x in highs]]

    def inside(self, part: Range) -> Condition:
        low, high = map(self.value, part)
        if low == high:
            return compare(self.name, "=", low)
        lower = [compare(self.name, "≥", low)] * (part.low > self.whole.low)
        return all_of(lower + [compare(self.name, "≤", high)] * (part.high < self.whole.high))

    def outside(self, barrier: Range) -> Condition:
        is_upper, edge = self._edge(barrier)
        return compare(self.name, "≥" if is_upper else "≤", edge)

    def text(self, part: Range) -> str:
        low, high = (show(self.value(code)) for code in part)
        return low if low == high else f"{low}..{high}"

    def barrier_text(self, barrier: Range) -> str:
        is_upper, edge = self._edge(barrier)
        return f"{self.name} {'<' if is_upper else '>'} {show(edge)}"

    def _edge(self, barrier: Range) -> tuple[bool, Value]:
        """Whether a barrier bounds from above, and the first value that it leaves out."""
        if barrier.low == self.whole.low:
            return True, self.value(self._next(barrier.high, 1))
        return False, self.value(self._next(barrier.low, -1))

    def _next(self, code: float, step: int) -> float:
        is_dense = isinstance(self.domain, Number)
        return math.nextafter(code, step * math.inf) if is_dense else code + step


type Scale = Hierarchy | Line


def scale_of(name: str, domain: Domain, taxonomy: Taxonomy | None = None) -> Scale:
    if isinstance(domain, Boolean) or (isinstance(domain, Choice) and not domain.ordered):
        if taxonomy:
            _refuse_slips(name, Choice(domain.values), taxonomy)
        return Hierarchy(name, _with_opposite(domain), taxonomy or Taxonomy())
    if taxonomy:
        raise InputError(f"taxonomy: {name} is not a category", "Give it the type category.")
    assert isinstance(domain, Number | Date | Choice)
    return Line(name, domain)


def _with_opposite(domain: Choice | Boolean) -> Choice | Boolean:
    """A column that has only said yes so far is a yes/no one, in which true is no new value."""
    if isinstance(domain, Choice) and len(domain.values) == 1:
        word = _OPPOSITES.get(fold(show(domain.values[0])))
        return replace(domain, values=(*domain.values, word)) if word else domain
    return domain


def _refuse_slips(name: str, known: Choice, taxonomy: Taxonomy) -> None:
    """A misspelt member would leave the value out of its class, and the concept too wide."""
    classed = {known.find(word) for word in taxonomy.parents}
    classless = [show(value) for value in known.values if value not in classed]
    for word in taxonomy.leaves:
        if known.find(word) is None and (meant := misspelling_of(word, classless)):
            hint = f"If both are meant, list {meant} too: in a class, or alone as {meant}: []"
            raise InputError(f"taxonomy: {name} has {word}, but the table has {meant}", hint)


def telling_words(scales: Sequence[Scale]) -> set[str]:
    """The values and classes that say by themselves which attribute they belong to."""
    words = Counter(
        word
        for scale in scales
        if isinstance(scale, Hierarchy)
        for word in {*map(show, scale.values), *scale.taxonomy.members}
    )
    return {word for word, count in words.items() if count == 1 and read_truth(word) is None}
