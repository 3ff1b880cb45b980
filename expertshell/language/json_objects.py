"""JSON whose objects know their line, and whose numbers are still as they were written."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

from expertshell.language.syntax import MAX_NESTING, Phrase
from expertshell.model.errors import LimitError, RuleError, Span
from expertshell.model.names import listing, suggestion

# Each level of a condition is an object and a list.
_MAX_BRACKETS = 2 * MAX_NESTING
_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+"?)*+(.?)', re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")


class Numeral(str):
    """A number's text. `3` and `3.0` are different labels, and a long id is no float."""


_KINDS = {str: "text", Numeral: "a number", bool: "true or false", list: "a list"}


class Object(dict[str, Any]):
    place: Phrase

    def expect(self, keys: Iterable[str]) -> None:
        """A key that means nothing here is probably a slip."""
        allowed = list(keys)
        for key in self:
            if key not in allowed:
                raise self.place.error(f'"{key}" is not a key here', suggestion(key, allowed))

    def take(self, key: str, kind: type | None = None) -> Any:
        if key not in self:
            raise self.place.error(f'"{key}" is missing', "Add it to this object.")
        value = self[key]
        if kind and type(value) is not kind:
            message = f'"{key}" must be {_KINDS.get(kind, "an object")}'
            raise self.place.error(message, "Correct it in this object.")
        return value

    def word(self, key: str, words: Iterable[str]) -> str:
        word: str = self.take(key, str)
        if word not in (allowed := list(words)):
            raise self.place.error(
                f'"{key}" cannot be "{word}"', f"Write {listing(allowed, most=40)}."
            )
        return word

    def entries(self, key: str, kind: type) -> list[Any]:
        """The items of a list that may be left out."""
        items: list[Any] = self.take(key, list) if key in self else []
        if any(type(item) is not kind for item in items):
            message = f'each entry of "{key}" must be {_KINDS.get(kind, "an object")}'
            raise self.place.error(message, "Correct it in this object.")
        return items

    def phrase(self, kind: str, *parts: Phrase) -> Phrase:
        return Phrase(kind, "", self.place.line, self.place.column, parts)

    def token(self, kind: str, text: str = "") -> Phrase:
        return Phrase(kind, self.checked(text), self.place.line, self.place.column)

    def checked(self, text: str) -> str:
        if not text.isascii() and _SURROGATE.search(text):
            raise self.place.error(f"{text!a} holds half a character", "Correct the escape.")
        return str(text)


def read_objects(text: str) -> Any:
    """The parser makes each object as it closes, so their places are listed in that order."""
    starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def place(offset: int) -> Phrase:
        line = bisect_right(starts, offset)
        return Phrase("", "", line, offset - starts[line - 1] + 1)

    def make(pairs: list[tuple[str, Any]]) -> Object:
        made = Object(pairs)
        made.place = next(places)
        if len(made) < len(pairs):
            seen: dict[str, int] = {}
            key = next(x for n, (x, _) in enumerate(pairs) if seen.setdefault(x, n) != n)
            raise made.place.error(f'"{key}" is repeated', "Remove one.")
        return made

    opened, closed = [], []
    for match in _BRACKET.finditer(text):
        if match[1] in ("{", "["):
            opened.append(match.start(1))
        elif match[1] and opened and text[offset := opened.pop()] == "{":
            closed.append(offset)
        if len(opened) > _MAX_BRACKETS:
            message = f"this is nested more than {MAX_NESTING} deep"
            span = place(opened[-1]).error("").span
            raise LimitError(message, "Name a part as a derived attribute.", span)
    places = map(place, closed)
    try:
        return json.loads(text, object_pairs_hook=make, parse_int=Numeral, parse_float=Numeral)
    except json.JSONDecodeError as error:
        message = f"this is not JSON: {error.msg[0].lower()}{error.msg[1:].removesuffix(' at')}"
        hint = "Check the commas, quotes and brackets."
        raise RuleError(message, hint, Span("", error.lineno, error.colno)) from None
