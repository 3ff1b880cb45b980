"""What the data says of an expert's rules."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from expertshell.model.names import counted

CITED_ROWS = 5


class Objection(NamedTuple):
    """To a rule for a class."""

    rule: str
    text: str
    rows: int  # that the rule decides
    instead: dict[str, int]  # the classes of those that contradict it
    places: list[int]  # the first few of them

    @property
    def loss(self) -> float:
        return sum(self.instead.values())

    def verdict(self, numbered: str) -> str:
        rows, wrong = counted(self.rows, "row"), int(self.loss)
        if not wrong:
            return f"right in {rows}"
        classes = ", ".join(f"{label}: {count:,}" for label, count in self.instead.items())
        where = _cited(self.places, numbered) + ", …" * (wrong > len(self.places))
        return f"contradicted by {wrong:,} of {rows} ({classes}): {where}"

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"contradicted": int(self.loss)}


class Deviation(NamedTuple):
    """Of a rule for a number."""

    rule: str
    text: str
    rows: int  # that the rule decides
    mean_error: float  # whatever its sign
    bias: float  # by how much the rule is too high on average
    loss: float  # the sum of the squared errors, over the variance of the whole column
    places: list[int]  # the few where it errs most

    def verdict(self, numbered: str) -> str:
        rows = counted(self.rows, "row")
        if not self.places:
            return f"right in {rows}"
        bias = f"{_figure(abs(self.bias))} too {'high' if self.bias > 0 else 'low'} on average"
        where = _cited(self.places, numbered)
        return f"mean error {_figure(self.mean_error)} in {rows} ({bias}): worst in {where}"

    def as_dict(self) -> dict[str, Any]:
        return self._asdict()


@dataclass(frozen=True)
class Review:
    rows: int
    open_rows: int  # in which none of the expert's rules is true
    conflicts: int
    objections: list[Objection | Deviation]
    numbered: str  # whether places are lines or rows

    @property
    def error(self) -> float:
        """The share of wrong classes, or squared error over variance, where the rules speak."""
        rows = sum(x.rows for x in self.objections)
        return sum(x.loss for x in self.objections) / rows if rows else 1.0

    def __str__(self) -> str:
        clash = f", and conflict in {self.conflicts:,}" if self.conflicts else ""
        lines = [f"The expert's rules leave {self.open_rows:,} of {self.rows:,} rows open{clash}."]
        for x in self.objections:
            verdict = x.verdict(self.numbered) if x.rows else "decides no row"
            lines += [f"  rule {x.rule}: {x.text}", f"    {verdict}"]
        return "\n".join(lines)

    def as_dict(self) -> dict[str, Any]:
        counts = {"rows": self.rows, "open_rows": self.open_rows, "conflicts": self.conflicts}
        return counts | {"numbered": self.numbered, "rules": [x.as_dict() for x in self.objections]}


def _cited(places: list[int], numbered: str) -> str:
    return f"{numbered}{'s' * (len(places) > 1)} {', '.join(map(str, places))}"


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
