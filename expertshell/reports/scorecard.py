"""What a report says of a table: counts, means and shares, and never a cell."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from expertshell.engine.blocks import Array
from expertshell.export.pictures.graph import TONES
from expertshell.model.base import RuleBase
from expertshell.model.names import counted
from expertshell.model.rules import Policy
from expertshell.model.values import Value
from expertshell.reports.answers import Answers, Cases, Model, constant_answers
from expertshell.reports.coverage import RuleFigures, rule_figures
from expertshell.reports.evaluation import Tested, flattery, goal_classes, set_up, trial_of
from expertshell.reports.measures import ClassFigures, Measures, gains, measure, positive_class
from expertshell.tables import Table

SHARES = np.linspace(0, 1, 101)  # of the rows, at which a gains curve is measured
MOST_CURVES = 6
LEAST_ROWS = 5  # the mean of fewer would give a row away
MOST_BANDS = 10


class Curve(NamedTuple):
    label: Value | None  # the class that is looked for; None for a number's total
    found: tuple[float, ...]  # at each of SHARES
    tone: int


class Band(NamedTuple):
    """Rows that are given like numbers."""

    rows: int
    predicted: float
    recorded: float


@dataclass(frozen=True)
class Scorecard:
    goal: str
    target: str
    test: Measures
    baseline: Measures
    classes: tuple[ClassFigures, ...]  # the goal's own: others would be the table's cells
    # As in a Trial; and then one more row, for all the classes that the rules do not know.
    confusion: tuple[tuple[int, ...], ...]
    positive: Value | None
    curves: tuple[Curve, ...]
    bands: tuple[Band, ...]
    per_rule: dict[tuple[str, str], RuleFigures]  # by voter and rule
    cautions: tuple[str, ...]

    def mistakes(self, place: int) -> list[tuple[Value | None, int]]:
        """The three commonest wrong answers in a row of the matrix. None is no answer."""
        labels = [*(x.label for x in self.classes), None]
        wrong = [
            (labels[x], rows)
            for x, rows in enumerate(self.confusion[place])
            if rows and (x != place or labels[x] is None)
        ]
        return sorted(wrong, key=lambda pair: -pair[1])[:3]


def score(
    base: RuleBase, table: Table, target: str | None, goal: str | None, positive: object
) -> tuple[Scorecard, list[str]]:
    """With notes for the table's owner, which may quote it."""
    model, cases, notes = set_up(base, table, target, goal)
    known, ranked = len(goal_classes(base, model.goal)), positive_class(cases, positive)
    ranked = ranked if ranked is not None and ranked < known else None
    answers = model.answers(cases, ranked)
    trial = trial_of("rules", [Tested(model, answers)], cases, ranked)
    matrix = np.array(trial.confusion, int).reshape(len(cases.labels), len(cases.labels) + 1)
    matrix = np.vstack([matrix[:known], matrix[known:].sum(0)])[:, [*range(known), -1]]
    # Under certainty no one rule decides a row.
    is_shared = base.attribute[model.goal].policy is Policy.CERTAINTY
    card = Scorecard(
        model.goal,
        cases.target,
        trial.test,
        measure([constant_answers(cases.truth, cases.usual)], cases, ranked),
        trial.classes[:known],
        tuple(map(tuple, matrix.tolist())),
        None if ranked is None else cases.labels[ranked],
        _curves(model, cases, answers, ranked, known),
        () if cases.labels else _bands(answers),
        {} if is_shared else _per_rule(model, cases),
        _cautions(model, cases, len(table)),
    )
    return card, [*notes, *model.overlooked]


def _per_rule(model: Model, cases: Cases) -> dict[tuple[str, str], RuleFigures]:
    return {
        (x.voter, x.rule): x if x.rows >= LEAST_ROWS else replace(x, mae=None)
        for x in rule_figures(model, cases)
    }


def _curves(
    model: Model, cases: Cases, answers: Answers, ranked: int | None, known: int
) -> tuple[Curve, ...]:
    def curve(label: Value | None, responses: Array, scores: Array, tone: int) -> Curve:
        return Curve(label, tuple(gains(responses, scores, SHARES).tolist()), tone)

    if not cases.labels:
        has_total = cases.truth.min() >= 0 and cases.truth.any()
        return (curve(None, cases.truth, answers.score, 0),) if has_total else ()
    rows = np.bincount(cases.truth, minlength=known)[:known]
    wanted = sorted(np.argsort(-rows, kind="stable")[:MOST_CURVES].tolist())
    return tuple(
        curve(
            cases.labels[x],
            1.0 * (cases.truth == x),
            (answers if x == ranked else model.answers(cases, x)).score,
            x if known <= len(TONES) else place,  # the class's own colour, if each has one
        )
        for place, x in enumerate(wanted if ranked is None else [ranked])
        if rows[x]
    )


def _bands(answers: Answers) -> tuple[Band, ...]:
    """From the lowest numbers up. Equal ones stay together, so the order of rows does not show."""
    _, groups, sizes = np.unique(answers.value, return_inverse=True, return_counts=True)
    least = max(LEAST_ROWS, len(groups) // MOST_BANDS)
    places, band, held, left = [], 0, 0, len(groups)
    for size in sizes.tolist():
        if held >= least and left >= least:
            band, held = band + 1, 0
        places.append(band)
        held, left = held + size, left - size
    bands = np.array(places)[groups]
    rows = np.bincount(bands)
    means = (np.bincount(bands, x) / rows for x in (answers.value, answers.truth))
    return tuple(map(Band, rows.tolist(), *(x.tolist() for x in means))) if band else ()


def _cautions(model: Model, cases: Cases, rows: int) -> tuple[str, ...]:
    left_out = rows - len(cases.truth)
    return (
        *flattery(model.base, cases),
        *([f"Left out {counted(left_out, 'row')} without {cases.target}."] if left_out else []),
        *(
            f"In {counted(sum(counts.values()), 'row')}, {name} has a value that the rules do "
            "not list, which counts as unknown."
            for name, counts in model.unlisted.items()
        ),
    )
