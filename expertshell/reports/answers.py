"""What a table records as its target, and what a rule base answers, coded alike."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from expertshell.engine.blocks import Array
from expertshell.engine.bulk import DECIDED
from expertshell.engine.predictions import Predictions, overlooked_note
from expertshell.engine.program import Program
from expertshell.engine.scoring import Scorer
from expertshell.learners.columns import read_column
from expertshell.learners.examples import MAX_CLASSES
from expertshell.model.base import RuleBase
from expertshell.model.domains import Choice, Number, Unlisted
from expertshell.model.errors import InputError, LimitError
from expertshell.model.names import counted, fold
from expertshell.model.values import Value, show
from expertshell.tables import MISSING, Table


class Cases(NamedTuple):
    """The rows of a table that have a target."""

    table: Table
    target: str
    labels: tuple[Value, ...]  # none for a number
    truth: Array  # each row's place in `labels`, or its number

    def take(self, rows: Array) -> Self:
        return self._replace(table=self.table.take(rows), truth=self.truth[rows])

    @property
    def usual(self) -> float:
        """The best answer that ignores the inputs: the commonest class, or the mean."""
        return float(np.bincount(self.truth).argmax() if self.labels else self.truth.mean())

    def spelt(self, answer: float) -> Value:
        return self.labels[int(answer)] if self.labels else float(answer)


class Answers(NamedTuple):
    """A row each."""

    truth: Array
    value: Array  # coded as the truth is. Without an answer: MISSING, or the baseline's number
    status: Array
    rule: Array  # the number of the rule that decides, or 0
    share: Array  # the score of the class that is answered
    score: Array  # what the rows are ranked by

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def read_cases(table: Table, target: str, labels: tuple[Value, ...]) -> tuple[Cases, list[str]]:
    """Classes that `labels` lacks are added after them: no answer will match those."""
    if not len(table):
        raise InputError(f"{table.origin} is empty: it has no rows to evaluate on")
    domain = Choice(labels, unlisted=Unlisted.OTHER) if labels else Number()
    column = read_column(table, target, domain)
    known = column.data != MISSING if labels else ~np.isnan(column.data)
    if not known.any():
        raise InputError(f"the target {target} is empty in every row", "Choose another column.")
    truth = column.data[known]
    if column.labels:
        labels, codes = _merged(column.labels, len(labels))
        truth = codes[truth]
    if len(labels) > MAX_CLASSES:
        message = f"the target {target} has {len(labels):,} classes; the limit is {MAX_CLASSES:,}"
        raise LimitError(message, "Choose the column that holds the right answers.")
    if known.all():
        return Cases(table, target, labels, truth), []
    note = f"Left out {counted(int((~known).sum()), 'row')} without {target}."
    return Cases(table.take(known.nonzero()[0]), target, labels, truth), [note]


def _merged(labels: tuple[Value, ...], listed: int) -> tuple[tuple[Value, ...], Array]:
    """One class for all the spellings of an unlisted one, and the new code of each label."""
    kept, codes = list(labels[:listed]), list(range(listed))
    places: dict[str, int] = {}
    for label in labels[listed:]:
        codes.append(places.setdefault(fold(show(label)), len(kept)))
        kept += [label] * (codes[-1] == len(kept))
    return tuple(kept), np.array(codes)


class Model:
    """A rule base, asked for one goal."""

    def __init__(self, base: RuleBase, goal: str, usual: float) -> None:
        """`usual` is the baseline's answer, which stands in for a number that is not given."""
        self.base, self.goal, self.usual = base, goal, usual
        self.scorer = Scorer(Program(base), (goal,))
        # In the last cases that were asked: for each input, the rows of each value not listed.
        self.unlisted: dict[str, dict[str, int]] = {}

    @property
    def overlooked(self) -> list[str]:
        return [overlooked_note(*item) for item in self.unlisted.items()]

    def answers(self, cases: Cases, positive: int | None = None) -> Answers:
        """Rows are ranked by the score of the class `positive`, or by their number."""
        found = Predictions(self.scorer, cases.table, with_scores=bool(cases.labels))
        if found.faults:
            raise found.faults[min(found.faults)]
        self.unlisted = found.overlooked
        verdicts, labels = found.scored[self.goal]
        if labels is None:
            value = np.where(np.isnan(verdicts.value), self.usual, verdicts.value)
            sure = np.ones(len(value))
            return Answers(cases.truth, value, verdicts.status, verdicts.rule, sure, value)
        classes = Choice(cases.labels)
        found_labels = (classes.find(label) for label in labels)
        codes = [MISSING if x is None else classes.positions[x] for x in found_labels]
        value = np.array([*codes, MISSING])[verdicts.value]
        scores = verdicts.scores
        if scores is None or scores.shape[1] != len(labels):  # a goal of text has no scores
            scores = 1.0 * (verdicts.value[:, None] == np.arange(len(labels)))
        share = scores[np.arange(len(value)), verdicts.value] * (value != MISSING)
        score = scores @ np.array([code == positive for code in codes], float)
        return Answers(cases.truth, value, verdicts.status, verdicts.rule, share, score)


def constant_answers(truth: Array, usual: float) -> Answers:
    """Those of the baseline."""
    value, nil = np.full(len(truth), usual).astype(truth.dtype), np.zeros(len(truth), int)
    return Answers(truth, value, nil + DECIDED, nil, nil, nil)
