"""How well extracted rules agree with their model, measured by running them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from expertshell.engine.predictions import Predictions
from expertshell.engine.program import Program
from expertshell.engine.scoring import Scorer
from expertshell.learners.examples import Examples
from expertshell.learners.options import Settings
from expertshell.learners.trees.binning import Coded, Inputs, Ints, Kind, code_numbers
from expertshell.model.base import RuleBase
from expertshell.model.domains import Date, Number
from expertshell.model.errors import InputError
from expertshell.model.names import counted
from expertshell.model.values import Value, show
from expertshell.tables import Table

HOLDOUT = 0.2
FEW_ROWS = 50  # a smaller table can spare none, unless the user says so


class ClassFidelity(NamedTuple):
    label: Value
    rows: int  # that the model gives this class
    fidelity: float | None


@dataclass(frozen=True)
class FidelityReport:
    rows: int
    held_out: bool
    repeats: int  # held-out rows with just the inputs of a row that the rules were fitted to
    fidelity: float
    classes: list[ClassFidelity]
    accuracy: float | None  # of the rules; None without a table
    oracle_accuracy: float | None
    rules: int
    conditions: int
    queries: int  # rows put to the model to find the rules
    details: dict[str, int]  # the size of the tree or of the network

    def __str__(self) -> str:
        rows = counted(self.rows, "held-out row" if self.held_out else "row")
        if self.accuracy is None:
            rows = counted(self.rows, "combination") + " of the inputs"
        elif not self.held_out:
            rows = f"the {rows} that the rules were fitted to; none were held out"
        lines = [f"Fidelity {self.fidelity:.3f} on {rows}."]
        if self.repeats:
            lines[0] += f" The inputs of {self.repeats:,} are also those of a training row."
        width = max(len(show(x.label)) for x in self.classes)
        for label, count, share in self.classes:
            figure = "    -" if share is None else f"{share:.3f}"
            lines.append(f"  {show(label):{width}}  {figure} of {counted(count, 'row')}")
        if self.accuracy is not None:
            lines.append(
                f"Accuracy: the rules {self.accuracy:.3f}, the model {self.oracle_accuracy:.3f}."
            )
        sizes = {"rules": self.rules, "conditions": self.conditions, **self.details}
        lines.append(
            f"Size: {', '.join(counted(y, x[:-1].replace('_', ' ')) for x, y in sizes.items())}."
        )
        return "\n".join([*lines, f"Queries: {self.queries:,}."])

    def as_dict(self) -> dict[str, Any]:
        classes = [x._asdict() | {"label": show(x.label)} for x in self.classes]
        figures = {name: x for name, x in vars(self).items() if name != "details"}
        return figures | {"classes": classes} | self.details


class Holdout(NamedTuple):
    """Rows to extract from, and rows to measure on: the same ones, if none can be spared."""

    working: Ints
    measured: Ints
    repeats: int = 0


def hold_out(examples: Examples, settings: Settings) -> Holdout:
    """The same share of each class is set aside, and never its last row."""
    if not examples.inputs.features:
        hint = "Each of the other columns is constant, ignored or an id."
        raise InputError(f"there is no column to give {examples.goal.name} from", hint)
    answers, share = examples.answers, settings.keep_back
    if share is None:
        share = HOLDOUT if len(answers) >= FEW_ROWS else 0
    order = np.random.default_rng(settings.seed).permutation(len(answers))
    is_held = np.zeros(len(answers), bool)
    for label in range(len(examples.labels)):
        rows = order[answers[order] == label]
        is_held[rows[: min(round(share * len(rows)), len(rows) - 1)]] = True
    working = np.flatnonzero(~is_held)
    if not is_held.any():
        return Holdout(working, working)
    cells = examples.inputs.codes.T
    seen = {row.tobytes() for row in cells[working]}
    repeats = sum(row.tobytes() in seen for row in cells[is_held])
    return Holdout(working, np.flatnonzero(is_held), repeats)


def inputs_of(inputs: Inputs, rows: Ints) -> Inputs:
    """These rows, with no trace of the others' numbers: a cut fitted to those would flatter."""
    columns = []
    for column, feature in enumerate(inputs.features):
        coded, domain = Coded(feature, inputs.codes[column, rows]), feature.domain
        if feature.kind is Kind.NUMBER and isinstance(domain, Number | Date):
            ranked = code_numbers(feature.name, domain, inputs.numbers(column, rows))
            coded = ranked if ranked.feature.size > 1 else coded  # a feature must be able to vary
        columns.append(coded)
    return Inputs(columns, len(rows))


def measure(
    base: RuleBase,
    table: Table,
    labels: tuple[Value, ...],
    said: Ints,
    truths: Ints | None = None,
    *,
    held_out: bool = False,
    repeats: int = 0,
    queries: int = 0,
    **details: int,
) -> FidelityReport:
    """`said` is the model's class for each row of the table, as a place in `labels`."""
    goal = base.goals[0]
    values = Predictions(Scorer(Program(base), (goal,)), table).values(goal).tolist()
    places = {label: place for place, label in enumerate(labels)}
    given = np.array([places.get(value, -1) for value in values])
    counts = np.bincount(said, minlength=len(labels)).tolist()
    agreed = np.bincount(said, given == said, len(labels)).tolist()
    return FidelityReport(
        rows=len(said),
        held_out=held_out,
        repeats=repeats,
        fidelity=sum(agreed) / len(said),
        classes=[
            ClassFidelity(label, rows, same / rows if rows else None)
            for label, rows, same in zip(labels, counts, agreed, strict=True)
        ],
        accuracy=None if truths is None else float(np.mean(given == truths)),
        oracle_accuracy=None if truths is None else float(np.mean(said == truths)),
        rules=len(base.rules),
        conditions=base.condition_count,
        queries=queries,
        details=details,
    )
