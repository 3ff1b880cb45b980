"""The rows that a list is fitted to: real ones, and many more that the teacher has labelled."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from expertshell.learners.compact.clauses import Clause, Draft, Gap, Mask
from expertshell.learners.examples import Examples
from expertshell.learners.neighbours import mix_neighbours
from expertshell.learners.trees.binning import Feature, Floats, Ints
from expertshell.tables.column import MISSING

SYNTHETIC_ROWS = 8000
MOST_MIXTURES = 100  # synthetic rows for each real one
TEACHER_SHARE = 3  # the synthetic rows together weigh this many times the real ones,
TEACHER_ROWS = 3000  # but no more than this many real rows
TRUST = 0.5  # the share of a real row's label that is its own class, not the teacher's opinion
MOST_ROWS = 40_000
MOST_CELLS = 4_000_000  # rows × classes, or rows × columns
CACHE_BYTES = 20_000_000

# For each column and each row to be made, the real row that gives the cell → row by class.
Teach: TypeAlias = Callable[[Ints], Floats]


class Cover(NamedTuple):
    true: Mask
    open: Mask | None  # among the rows with gaps; None if the rule is open for none


class Real(NamedTuple):
    """The real rows: the class of each, the row of the evidence that it equals, and its weight."""

    labels: Ints
    rows: Ints
    weights: Floats


class Evidence:
    """`codes` is column by row. `worth` is class by row: what the class earns on the row."""

    def __init__(self, features: list[Feature], codes: Ints, worth: Floats, real: Real) -> None:
        self.features = features
        self.codes = codes
        self.worth = worth
        self.real = real
        self.rows = np.arange(codes.shape[1])
        self.gapped = np.flatnonzero((codes == MISSING).any(axis=0))
        self.gaps: Mask = codes[:, self.gapped] == MISSING
        self.has_gaps: list[bool] = self.gaps.any(axis=1).tolist()
        remembered = max(64, CACHE_BYTES // len(self.rows))
        self.holds = lru_cache(remembered)(self._holds)
        self.cover = lru_cache(remembered)(self._cover)
        self.cost = lru_cache(remembered)(self._cost)

    def possible(self, rule: Draft) -> Mask:
        """The rows for which a rule is not false."""
        true, is_open = self.cover(rule)
        possible = true.copy()
        if is_open is not None:
            possible[self.gapped[is_open]] = True
        return possible

    def _holds(self, clause: Clause) -> Mask:
        return clause.holds(self.codes[clause.column], self.features[clause.column])

    def _cost(self, rule: Draft) -> float:
        return rule.cost(self.features)

    def _cover(self, rule: Draft) -> Cover:
        true = np.ones(len(self.rows), bool)
        for clause in rule.clauses:
            true &= self.holds(clause)
        if not any(x.gap is Gap.OPEN and self.has_gaps[x.column] for x in rule.clauses):
            return Cover(true, None)
        is_open = ~true[self.gapped]
        for clause in rule.clauses:
            passes = self.holds(clause)[self.gapped]
            is_open &= passes | self.gaps[clause.column] if clause.gap is Gap.OPEN else passes
        return Cover(true, is_open if is_open.any() else None)


def real_rows(examples: Examples, rows: Ints, class_weights: Floats) -> Evidence:
    """Rows to count a list on. They have no worth, so none can be fitted to them."""
    inputs, labels = examples.inputs, examples.answers[rows]
    real = Real(labels, np.arange(len(rows)), class_weights[labels])
    worth = np.empty((len(class_weights), 0))
    return Evidence(inputs.features, inputs.codes.take(rows, axis=1), worth, real)


def gather(
    examples: Examples, rows: Ints, class_weights: Floats, teach: Teach, rng: np.random.Generator
) -> Evidence:
    """These rows of the table, and synthetic ones. In all they weigh as much as the rows."""
    inputs, answers = examples.inputs, examples.answers
    class_weights = class_weights / class_weights[answers[rows]].mean()
    importance = class_weights[answers[rows]]
    limit = min(MOST_ROWS, MOST_CELLS // max(len(class_weights), len(inputs.features)))
    real, real_weights = _draw_at_most(limit, rows, importance, rng)

    # A heavy class gets more synthetic rows, each of which then stands for less.
    amount = min(SYNTHETIC_ROWS, limit, MOST_MIXTURES * len(rows))
    anchors = rng.choice(len(rows), amount, p=importance / len(rows))
    synthetic = rows[mix_neighbours(inputs.features, inputs.codes[:, rows], anchors, rng)]
    synthetic_weights = min(TEACHER_ROWS, TEACHER_SHARE * len(rows)) / amount / importance[anchors]

    donors = np.hstack([np.tile(real, (len(inputs.features), 1)), synthetic])
    cells = np.take_along_axis(inputs.codes, donors, axis=1)
    firsts, places = _distinct(cells)
    weights = np.bincount(places, np.concatenate([real_weights, synthetic_weights]))
    found = Real(answers[real], places[: len(real)], real_weights)
    labels = _blended(teach(donors[:, firsts]).T, found)
    worth = labels * class_weights[:, None] * (weights * len(rows) / weights.sum())
    found = found._replace(weights=real_weights * class_weights[found.labels])
    return Evidence(inputs.features, cells.take(firsts, axis=1), np.ascontiguousarray(worth), found)


def _blended(opinions: Floats, real: Real) -> Floats:
    """The teacher's probabilities, moved toward the true classes where a row is real."""
    counts = np.zeros(opinions.shape)
    np.add.at(counts, (real.labels, real.rows), real.weights)
    totals = counts.sum(axis=0)
    truths = counts / np.where(totals, totals, 1)
    return np.asarray(opinions + TRUST * (totals > 0) * (truths - opinions))


def _draw_at_most(
    limit: int, rows: Ints, importance: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """About `limit` of a large table's rows, and how many each stands for."""
    if len(rows) <= limit:
        return rows, np.ones(len(rows))
    chance = np.minimum(1, importance * limit / len(rows))
    drawn = rng.random(len(rows)) < chance
    return rows[drawn], 1 / chance[drawn]


def _distinct(cells: Ints) -> tuple[Ints, Ints]:
    """The first row of each kind, and every row's kind."""
    rows = np.ascontiguousarray(cells.T).view(f"V{cells.itemsize * len(cells)}").ravel()
    _, firsts, places = np.unique(rows, return_index=True, return_inverse=True)
    return firsts, places
