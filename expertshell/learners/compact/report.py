"""What the user is told beside the rules: accuracy against size, and the review of an expert."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from expertshell.learners.review import Review
from expertshell.model.names import counted


class Size(NamedTuple):
    """The list that this `max_rules` gives."""

    rules: int
    conditions: int
    training: float
    held_out: float | None
    chosen: bool


@dataclass(frozen=True)
class CompactReport:
    sizes: Sequence[Size] = ()
    rows: int = 0  # that the accuracies are measured on
    folds: int = 0  # behind the held-out accuracies, if there are any
    weighted: bool = False
    by_oracle: bool = False
    expert: Review | None = None

    @property
    def measured_on(self) -> str:
        rows = counted(self.rows, "row") + (" that the expert leaves open" if self.expert else "")
        text = f"Accuracy{', weighted by class,' * self.weighted} on the {rows}."
        if not self.folds:
            advice = "For held-out rows, give the option sizes (--sizes)."
            return f"{text}\nThe rules were fitted to them. {advice}"
        text += f"\nHeld out: by {self.folds}-fold cross-validation."
        return text + " The oracle may have seen those rows." * self.by_oracle

    def __str__(self) -> str:
        lines = [str(self.expert)] if self.expert else []
        if self.sizes:
            heading = "  rules  conditions  training" + "  held out" * bool(self.folds)
            lines += [self.measured_on, heading]
        for rules, conditions, training, held_out, chosen in self.sizes:
            line = f"  {rules:5}  {conditions:10}  {training:8.3f}"
            line += "" if held_out is None else f"  {held_out:8.3f}"
            lines.append(line + "  ← chosen" * chosen)
        return "\n".join(lines)

    def as_dict(self) -> dict[str, Any]:
        return {
            "sizes": [size._asdict() for size in self.sizes],
            "measured_on": self.measured_on.replace("\n", " "),
            **({"expert": self.expert.as_dict()} if self.expert else {}),
        }
