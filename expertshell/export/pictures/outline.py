"""Nested lines of text, with the strokes that show their nesting."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from expertshell.export.pictures.labels import wrapped

_LEAST_ROOM = 30  # for the text of a line, however deep it lies


class Item(NamedTuple):
    text: str
    below: Sequence[Item] = ()


def outline(item: Item, width: int, first: str = "", rest: str = "") -> Iterator[str]:
    """`first` stands before the item's first line, and `rest` before all that follow."""
    opening, *others = wrapped(item.text, max(width - len(first) - 3, _LEAST_ROOM))
    yield first + opening
    yield from (f"{rest}{'│' if item.below else ' '}  {line}" for line in others)
    for place, inner in enumerate(item.below, 1):
        fork, stem = ("└─ ", "   ") if place == len(item.below) else ("├─ ", "│  ")
        yield from outline(inner, width, rest + fork, rest + stem)


def implication(premise: str, conclusion: str) -> str:
    """After a premise of several lines, the conclusion has a line of its own."""
    return premise + ("\n" if "\n" in premise else " ") + f"→ {conclusion}"
