"""Matching names and words whatever their case or padding, and guessing what was meant."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

# NFKC would also do this, but it makes one word of m² and m2.
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# These come along, unseen, with text that is copied from a web page.
INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF])


def fold(text: str) -> str:
    """The form in which two spellings of one word are equal."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(INVISIBLE)).translate(_FULL_WIDTH)
    return " ".join(text.casefold().split())


class Vocabulary:
    """Finds a word by its exact spelling, or else by any spelling that fits no other word."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._exact: dict[str, None] = {}
        self._folded: dict[str, str | None] = {}
        for word in words:
            self.add(word)

    def add(self, word: str) -> None:
        if word not in self._exact:
            self._exact[word] = None
            key = fold(word)
            self._folded[key] = None if key in self._folded else word

    def find(self, text: str) -> str | None:
        return text if text in self._exact else self._folded.get(fold(text))

    def is_ambiguous(self, text: str) -> bool:
        return self.find(text) is None and fold(text) in self._folded

    @property
    def words(self) -> list[str]:
        return list(self._exact)


def unused(name: str, taken: Iterable[str], suffix: str = "_") -> str:
    """The name, with the suffix added until it is no spelling of one that is taken."""
    spellings = set(map(fold, taken))
    while fold(name) in spellings:
        name += suffix
    return name


def nearest(text: str, words: Iterable[str], cutoff: float = 0.6) -> str | None:
    folded = {fold(word): word for word in words}
    matches = get_close_matches(fold(text), folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def misspelling_of(text: str, words: Iterable[str]) -> str | None:
    """The word that `text` is very probably a slip for. `x10` is no slip for `x11`."""
    digits = re.findall(r"\d+", text)
    alike = [word for word in words if re.findall(r"\d+", word) == digits]
    letters = sorted(fold(text))
    shuffled = (word for word in alike if len(letters) > 2 and sorted(fold(word)) == letters)
    return nearest(text, alike, cutoff=0.8) or next(shuffled, None)


def listing(words: Iterable[str], last: str = "or", most: int = 12) -> str:
    """`a, b or c`, cut short if it is long."""
    items = list(words)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def suggestion(text: str, words: Iterable[str]) -> str:
    """A hint for a word that was not found: the nearest one, or else all of them."""
    choices = list(words)
    if match := nearest(text, choices):
        return f"Did you mean {match}?"
    return f"Choose from {listing(choices)}." if choices else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
