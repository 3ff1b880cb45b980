"""How good a set of answers is. A row without an answer is a wrong one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from expertshell.engine.blocks import Array
from expertshell.engine.bulk import CONFLICT, ESTIMATED, UNDECIDED
from expertshell.learners import rank_loss
from expertshell.model.domains import Choice
from expertshell.model.errors import InputError
from expertshell.model.names import suggestion
from expertshell.model.values import Value, show
from expertshell.reports.answers import Answers, Cases

TOP_SHARE = 0.1  # of the rows, in which lift is measured


@dataclass(frozen=True)
class Measures:
    """A figure is None where it does not apply."""

    rows: int
    estimated: int
    undecided: int
    conflicts: int
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    r2: float | None = None
    rmse: float | None = None
    mae: float | None = None
    rank_loss: float | None = None
    lift: float | None = None

    @property
    def score(self) -> float | None:
        """Accuracy for classes, R² for numbers."""
        return self.r2 if self.accuracy is None else self.accuracy


@dataclass(frozen=True)
class ClassFigures:
    label: Value
    rows: int
    precision: float | None  # None if it is never answered
    recall: float | None  # None if no row has it
    f1: float | None


def measure(parts: Sequence[Answers], cases: Cases, positive: int | None = None) -> Measures:
    """Of the answers of all the folds together. `cases` says what kind of target it is."""
    truth, value, status, *_ = Answers.pooled(parts)
    tally = np.bincount(status, minlength=CONFLICT + 1).tolist()
    counts = Measures(len(truth), tally[ESTIMATED], tally[UNDECIDED], tally[CONFLICT])
    if positive is not None or (not cases.labels and cases.truth.min() >= 0):
        counts = _with_ranking(counts, parts, positive)
    if cases.labels:
        rows, right = np.bincount(truth), np.bincount(truth, truth == value)
        balanced = float(np.mean(right[rows > 0] / rows[rows > 0]))
        return replace(counts, accuracy=float(right.sum() / len(truth)), balanced_accuracy=balanced)
    # In units of the largest number, no square overflows.
    unit = float(max(np.abs(truth).max(), np.abs(value).max())) or 1.0
    errors = np.abs(value / unit - truth / unit)
    squared, spread = float(np.mean(errors**2)), float(np.var(truth / unit))
    r2 = 1 - squared / spread if spread and truth.min() < truth.max() else None
    return replace(counts, r2=r2, rmse=unit * squared**0.5, mae=unit * float(errors.mean()))


def _with_ranking(counts: Measures, parts: Sequence[Answers], positive: int | None) -> Measures:
    """Each fold is ranked alone, for the scores of two models are not on one scale."""
    pairs = [(x.truth if positive is None else 1.0 * (x.truth == positive), x.score) for x in parts]
    pairs = [pair for pair in pairs if pair[0].any() and len(pair[0]) * TOP_SHARE >= 1]
    if not pairs:
        return counts
    figures = [(rank_loss(*pair), lift(*pair)) for pair in pairs]
    loss, gain = np.average(figures, axis=0, weights=[pair[0].sum() for pair in pairs]).tolist()
    return replace(counts, rank_loss=loss, lift=gain)


def lift(responses: Array, scores: Array) -> float:
    """The mean response of the best-scored tenth over that of all."""
    return float(gains(responses, scores, np.array([TOP_SHARE]))[0] / TOP_SHARE)


def gains(responses: Array, scores: Array, shares: Array) -> Array:
    """The part of all response in each best-scored share of the rows. Equal scores share alike."""
    _, groups = np.unique(-scores, return_inverse=True)
    rows = np.append(0, np.bincount(groups).cumsum())
    response = np.append(0, np.bincount(groups, responses).cumsum())
    return np.asarray(np.interp(shares * rows[-1], rows, response) / response[-1])


def positive_class(cases: Cases, wanted: object) -> int | None:
    """The class to rank by: the one that is named, or else the rarer of two."""
    if wanted is None:
        rows = np.bincount(cases.truth) if cases.labels else np.zeros(0)
        present = rows.nonzero()[0][::-1]
        return int(present[rows[present].argmin()]) if len(present) == 2 else None
    if not cases.labels:
        raise InputError(f"positive is for classes, but {cases.target} holds numbers")
    classes = Choice(cases.labels)
    if (label := classes.find(str(wanted))) is None:
        hint = suggestion(str(wanted), map(show, cases.labels))
        raise InputError(f"positive: {cases.target} has no class {wanted}", hint)
    return classes.positions[label]


def confusion(answers: Answers, classes: int) -> Array:
    """A row for each true class, a column for each answer, and a last one for no answer."""
    cells = answers.truth * (classes + 1) + answers.value % (classes + 1)
    return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)


def class_figures(matrix: Array, labels: Sequence[Value]) -> tuple[ClassFigures, ...]:
    def share(part: int, whole: int) -> float | None:
        return part / whole if whole else None

    counts = matrix.diagonal().tolist(), matrix.sum(1).tolist(), matrix.sum(0)[:-1].tolist()
    return tuple(
        ClassFigures(x, rows, share(hits, said), share(hits, rows), share(2 * hits, rows + said))
        for x, hits, rows, said in zip(labels, *counts, strict=True)
    )
