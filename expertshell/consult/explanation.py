"""Explanations are records first. Text and JSON are two views of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import Any, Literal

from expertshell.model.domains import whole_if_possible
from expertshell.model.errors import Span
from expertshell.model.names import counted
from expertshell.model.values import Value, show

type Kind = Literal[
    "conclusion", "answer", "fact", "rule", "formula", "figure", "test", "voter", "question", "note"
]

_SHORT = ("answer", "figure")
_MARKS = {True: "✓", False: "✗", None: "?"}


@dataclass(frozen=True, repr=False)
class Explanation:
    """One claim, over the claims that it rests on."""

    kind: Kind
    text: str
    children: tuple[Explanation, ...] = ()
    name: str | None = None  # the attribute, relation or voter
    value: Any = None
    status: str | None = None
    scores: Mapping[Value, float] | None = None
    holds: bool | None = None  # of a test; None is unknown
    rule: str | None = None  # its name or number
    source: Span | None = None
    because: str | None = None
    # Parts that lay too deep to be nested here. Each is marked "see below" where it belongs.
    continued: tuple[Explanation, ...] = ()

    def walk(self) -> Iterator[Explanation]:
        yield self
        for part in (*self.children, *self.continued):
            yield from part.walk()

    def as_dict(self) -> dict[str, Any]:
        """The record in JSON's types. Fields that do not apply are left out."""
        record = {
            field.name: jsonable(value)
            for field in fields(self)
            if (value := getattr(self, field.name)) not in (None, ())
            or (field.name == "holds" and self.kind == "test")
        }
        if self.source:
            record["source"] = {"file": self.source.file, "line": self.source.line}
        return record

    def __str__(self) -> str:
        return "\n\n".join("\n".join(part._lines()) for part in (self, *self.continued))

    __repr__ = __str__

    def _lines(self) -> Iterator[str]:
        children = list(self.children)
        if self.kind == "test":
            # Answers and figures are short, so they stand on the line of their test.
            short = [x.text.removesuffix(", answered") for x in children if x.kind in _SHORT]
            children = [child for child in children if child.kind not in _SHORT]
            notes = "; ".join("answered" if text == self.text else text for text in short)
            yield f"{_MARKS[self.holds]} {self.text}" + (f"  ({notes})" if notes else "")
        elif self.rule:
            yield (
                f"rule {self.rule}"
                + (f" ({self.source})" if self.source else "")
                + f": {self.text}"
            )
        else:
            yield self.text + (f" ({self.source})" if self.source else "")
        if self.because:
            yield f"{'│' if children else ' '}  because: {self.because}"
        for child in children:
            first, rest = ("└─ ", "   ") if child is children[-1] else ("├─ ", "│  ")
            for number, line in enumerate(child._lines()):
                yield (rest if number else first) + line


def note(text: str) -> Explanation:
    return Explanation("note", text)


def some(
    items: Sequence[Any], explain: Callable[[Any], Explanation], noun: str, shown: int = 8
) -> tuple[Explanation, ...]:
    """The first few explained, and the rest counted."""
    shown = shown if len(items) > shown + 1 else len(items)
    rest = [note(f"and {counted(len(items) - shown, f'more {noun}')}")] if items[shown:] else []
    return (*map(explain, items[:shown]), *rest)


def jsonable(value: Any) -> Any:
    match value:
        case Explanation():
            return value.as_dict()
        case Mapping():
            return {show(key): jsonable(item) for key, item in value.items()}
        case tuple() | list():
            return [jsonable(item) for item in value]
        case date():
            return value.isoformat()
    return whole_if_possible(value)


def scores_text(scores: Mapping[Value, float], digits: int = 4) -> str:
    ranked = sorted(scores.items(), key=lambda item: -item[1])
    return ", ".join(f"{show(value)} {score:.{digits}g}" for value, score in ranked if score)
