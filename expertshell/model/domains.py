"""The types of attributes. Each reads what a user supplies into one of its own values.

`read` gives None for "don't know", and raises `InputError` for what lies outside the type.
"""

import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from functools import cached_property
from numbers import Number as Numeric
from typing import Any

from expertshell.model.errors import InputError
from expertshell.model.names import Vocabulary, fold, listing, suggestion
from expertshell.model.values import (
    Value,
    is_gap,
    number_readings,
    plain,
    read_date,
    read_number,
    read_truth,
    show,
)

_LARGEST = sys.float_info.max


@dataclass(frozen=True)
class Boolean:
    values = (True, False)

    def read(self, raw: object) -> bool | None:
        if raw is True or raw is False:
            return raw
        raw = plain(raw)
        truth = read_truth(raw)
        if truth is None and not is_gap(raw):
            raise InputError(f"{raw!r} is neither yes nor no", "Answer yes or no.")
        return truth

    def __str__(self) -> str:
        return "yes or no"


@dataclass(frozen=True)
class Number:
    """A finite float, between two bounds that belong to the range."""

    low: float = -_LARGEST
    high: float = _LARGEST

    def read(self, raw: Any) -> float | None:
        if (type(raw) is float or type(raw) is int) and self.low <= raw <= self.high:
            return float(raw)
        raw = plain(raw)
        if is_gap(raw):
            return None
        if isinstance(raw, bool | complex) or not isinstance(raw, str | Numeric):
            raise InputError(f"{raw!r} is not a number", f"Give {self}.")
        number: Any = read_number(raw) if isinstance(raw, str) else raw
        if not self.low <= number <= self.high:
            raise InputError(f"{show(number)} is out of range", f"Give {self}.")
        return float(number)

    def __str__(self) -> str:
        return "a number" + _range_text(self)


@dataclass(frozen=True)
class Date:
    low: date = date.min
    high: date = date.max

    def read(self, raw: object) -> date | None:
        raw = plain(raw)
        if is_gap(raw):
            return None
        day = read_date(raw) if isinstance(raw, str) else raw
        if not isinstance(day, date):
            raise InputError(f"{raw!r} is not a date", "Write it like 2024-01-31.")
        if isinstance(day, datetime):
            day = day.date()
        if not self.low <= day <= self.high:
            raise InputError(f"{day} is out of range", f"Give {self}.")
        return day

    def __str__(self) -> str:
        return "a date" + _range_text(self)


@dataclass(frozen=True)
class Text:
    def read(self, raw: object) -> str | None:
        raw = plain(raw)
        if isinstance(raw, str):
            # NA and Null are also a country and a surname.
            return None if raw.strip() in ("", "?") else raw.strip()
        return None if is_gap(raw) else show(_scalar(raw))

    def __str__(self) -> str:
        return "text"


@dataclass(frozen=True)
class Anything:
    """What a variable or an untyped argument of a relation holds."""

    def read(self, raw: object) -> Value | None:
        raw = plain(raw)
        if isinstance(raw, str):
            text = Text().read(raw)
            if text and re.fullmatch(r"-?(0|[1-9][0-9]{0,14})\.[0-9]+", text):
                return whole_if_possible(float(text))
            return text and as_symbol(text)
        if isinstance(raw, bool):
            return show(raw)  # in a set of facts, True would be the number 1
        if isinstance(raw, date):
            return Date().read(raw)
        if isinstance(raw, int):
            return raw  # a long id does not fit a float
        number = Number().read(raw)
        return None if number is None else whole_if_possible(number)

    def __str__(self) -> str:
        return "any value"


class Unlisted(StrEnum):
    """What a choice makes of a value that it does not list."""

    ERROR = "error"
    UNKNOWN = "unknown"
    OTHER = "other"


@dataclass(frozen=True)
class Choice:
    values: tuple[Value, ...]
    ordered: bool = False
    unlisted: Unlisted = Unlisted.ERROR

    def read(self, raw: object) -> Value | None:
        if type(raw) is str and raw in self.positions:
            return raw
        raw = plain(raw)
        value = self.find(raw)
        if value is not None or is_gap(raw):
            return value
        text = show(_scalar(raw)).strip()
        if self.unlisted is Unlisted.ERROR or self._words.is_ambiguous(text):
            hint = suggestion(text, map(show, self.values))
            raise InputError(f"{raw!r} is not one of {self}", hint)
        return text if self.unlisted is Unlisted.OTHER else None

    def find(self, raw: object) -> Value | None:
        """The listed value that `raw` is a spelling of."""
        if not isinstance(raw, Value):
            return None
        if raw in self.positions and not isinstance(raw, bool):
            return self.values[self.positions[raw]]
        if (word := self._words.find(show(raw))) is not None:
            return self._spellings[word]
        if self.truths and (truth := read_truth(raw)) is not None:
            return self.truths[truth]
        if len(self.values) == 1 and read_truth(raw) and read_truth(self.values[0]):
            return self.values[0]  # a ticked box, however the tick is spelt
        numbers = number_readings(show(raw))
        return self._numbers.get(numbers.pop()) if len(numbers) == 1 else None

    def overlooks(self, raw: object) -> bool:
        """Whether `raw` is a real value that counts as unknown: the user should be told."""
        raw = plain(raw)
        return self.unlisted is Unlisted.UNKNOWN and not is_gap(raw) and self.find(raw) is None

    @cached_property
    def positions(self) -> dict[Value, int]:
        return {value: position for position, value in enumerate(self.values)}

    @cached_property
    def truths(self) -> dict[bool, Value]:
        """The values that mean yes and no, if those are all there is."""
        meanings = {read_truth(value): value for value in self.values}
        if len(meanings) != len(self.values) or None in meanings:
            return {}
        words = {fold(show(value)) for value in self.values}
        if len(meanings) < 2 or words in ({"t", "n"}, {"y", "f"}):
            return {}
        return {truth: value for truth, value in meanings.items() if truth is not None}

    @cached_property
    def _spellings(self) -> dict[str, Value]:
        return {show(value): value for value in self.values}

    @cached_property
    def _words(self) -> Vocabulary:
        return Vocabulary(self._spellings)

    @cached_property
    def _numbers(self) -> dict[float, Value | None]:
        numbers: dict[float, Value | None] = {}
        for word, value in self._spellings.items():
            for number in number_readings(word):
                numbers[number] = None if number in numbers else value
        return numbers

    def __str__(self) -> str:
        return listing(map(show, self.values))


type Domain = Boolean | Number | Date | Text | Anything | Choice

TYPE_NAMES: dict[str, Domain] = {
    "boolean": Boolean(),
    "number": Number(),
    "date": Date(),
    "text": Text(),
    "any": Anything(),
}


def whole_if_possible(value: Value) -> Value:
    return (
        int(value) if type(value) is float and value.is_integer() and abs(value) < 1e16 else value
    )


def as_symbol(value: Value) -> Value:
    """A value as facts hold it: text that is just how a number or a date is written is that."""
    if not isinstance(value, str):
        return show(value) if isinstance(value, bool) else whole_if_possible(value)
    if value[:1] in "-0123456789" and len(value) < 100:
        for read in int, float, date.fromisoformat:
            with suppress(ValueError):
                if str(meaning := read(value)) == value:
                    return whole_if_possible(meaning)
    return value


def same_symbol(one: Value, other: Value) -> bool:
    one, other = as_symbol(one), as_symbol(other)
    return fold(one) == fold(other) if type(one) is str and type(other) is str else one == other


def _scalar(raw: object) -> Value:
    if not isinstance(raw, Value):
        raise InputError(f"a {type(raw).__name__} is not a value", "Give a word or a number.")
    return raw


def _range_text(domain: Number | Date) -> str:
    whole = type(domain)()
    low = f" from {show(domain.low)}" if domain.low != whole.low else ""
    return low + (f" up to {show(domain.high)}" if domain.high != whole.high else "")
