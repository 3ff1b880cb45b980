"""Boxes and arrows: what every view draws, and every format writes."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from expertshell.export.pictures.labels import wrapped

INK, MUTED, LINE, FORBIDDEN = "#1c2430", "#566172", "#8792a2", "#b3261e"
# A fill and a border for each value. The colour only helps: the value is always written too.
# Green and red come last, for they would pass judgement on whichever value got them.
TONES = (
    ("#dcebfa", "#4a86c5"),
    ("#fde7cf", "#cf8330"),
    ("#ebe2f7", "#8a68bd"),
    ("#d6f1f1", "#3c9a9a"),
    ("#f7f1c8", "#a8962a"),
    ("#ebe3db", "#93765a"),
    ("#fbe0e6", "#c75c78"),
    ("#dcf2e3", "#479a66"),
)

_MOST_LINES = 32


class Kind(StrEnum):
    TEST = "test"
    RESULT = "result"
    GOAL = "goal"
    DERIVED = "derived"
    INPUT = "input"
    FOLDED = "folded"


class Stroke(StrEnum):
    PLAIN = "plain"
    BRANCH = "branch"  # its label is an answer at a fork
    FORBIDDEN = "forbidden"
    ONWARD = "onward"  # to the next test of a list, which stands beneath


_COLOURS = {
    Kind.TEST: ("#ffffff", LINE),
    Kind.RESULT: ("#eef1f5", LINE),
    Kind.GOAL: ("#cfe0f5", "#2b5f9e"),
    Kind.DERIVED: ("#eaf1fa", "#7ba3d0"),
    Kind.INPUT: ("#f4f5f7", "#c3c9d2"),
    Kind.FOLDED: ("#ffffff", LINE),
}


class Box(NamedTuple):
    kind: Kind
    title: str
    details: tuple[str, ...] = ()
    tone: int | None = None

    @property
    def colours(self) -> tuple[str, str]:
        """The fill and the border."""
        return _COLOURS[self.kind] if self.tone is None else TONES[self.tone % len(TONES)]

    @property
    def title_lines(self) -> list[str]:
        return fitted(self.title, 32 if len(self.title) < 90 else 56)

    @property
    def detail_lines(self) -> list[str]:
        return [line for detail in self.details for line in fitted(detail, 34)]


class Arrow(NamedTuple):
    tail: int
    head: int
    label: str = ""
    stroke: Stroke = Stroke.PLAIN

    @property
    def lines(self) -> list[str]:
        return fitted(self.label, 22)


@dataclass
class Graph:
    caption: list[str] = field(default_factory=list)
    omission: str = ""  # what is left out, as a clause
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    is_tree: bool = False  # its arrows keep their order
    is_upright: bool = False  # it runs from the top down, and not from left to right

    def add(self, box: Box) -> int:
        self.boxes.append(box)
        return len(self.boxes) - 1

    def join(self, tail: int, head: int, label: str = "", stroke: Stroke = Stroke.PLAIN) -> None:
        self.arrows.append(Arrow(tail, head, label, stroke))

    @property
    def caption_lines(self) -> list[str]:
        return [x for text in self.caption + advice(self.omission) for x in fitted(text, 80)]


def advice(omission: str) -> list[str]:
    return [f"{omission}; raise --top to see more."] if omission else []


def fitted(text: str, width: int) -> list[str]:
    lines = [line for line in wrapped(text, width) if line.strip()]
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "… (cut short)"]
