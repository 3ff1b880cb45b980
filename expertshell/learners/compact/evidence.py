"""The rows that a list is fitted to: real ones, and many more that the teacher has labelled."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from expertshell.learners.compact.clauses import Clause, Draft, Gap, Mask
from expertshell.learners.examples import Examples
from expertshell.learners.neighbours import mix_neighbours
from expertshell.learners.trees.binning import Feature, Floats, Ints
from expertshell.tables.column import MISSING

SYNTHETIC_ROWS = 16_000
SYNTHETIC_CELLS = 100_000  # rows × classes; with many classes the search is long enough as it is
MOST_MIXTURES = 100  # synthetic rows for each real one
TEACHER_SHARE = 10  # the synthetic rows together weigh this many times the real ones,
TEACHER_ROWS = 10_000  # but no more than this many real rows
TRUST = 0.5  # the share of a real row's label that is its own class, not the teacher's opinion
TEACHING_ROWS = 50  # a teacher that has seen fewer has less say
MOST_ROWS = 40_000
MOST_CELLS = 4_000_000  # rows × classes, or rows × columns
CACHE_BYTES = 20_000_000

# For each column and each row to be made, the real row that gives the cell → row by class.
type Teach = Callable[[Ints], Floats]


class Cover(NamedTuple):
    true: Mask
    open: Mask | None  # among the rows with gaps; None if the rule is open for none


class Real(NamedTuple):
    """The real rows: the class of each, the row of the evidence that it equals, and its weight."""

    labels: Ints
    rows: Ints
    weights: Floats

    def counts(self, shape: tuple[int, ...]) -> Floats:
        """Class by row of the evidence."""
        counts = np.zeros(shape)
        np.add.at(counts, (self.labels, self.rows), self.weights)
        return counts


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

    @cached_property
    def doubt(self) -> float:
        """The share of all worth that lies on real rows, and against their likeliest class.

        It is high where a noisy table has so few columns that mixing gives the real rows again.
        """
        worth = self.worth[:, np.unique(self.real.rows)]
        return float((worth.sum() - worth.max(axis=0).sum()) / self.worth.sum())

    def untaught(self, label: int, factor: float) -> Evidence:
        """The real rows alone, with those of one class worth more by a factor."""
        rows, places = np.unique(self.real.rows, return_inverse=True)
        real = self.real._replace(rows=places)
        worth = real.counts((len(self.worth), len(rows)))
        worth[label] *= factor
        return Evidence(self.features, self.codes.take(rows, axis=1), worth, real)

    def _holds(self, clause: Clause) -> Mask:
        return clause.holds(self.codes[clause.column], self.features[clause.column])

    def _cost(self, rule: Draft) -> float:
        return rule.cost(self.features)

    def _cover(self, rule: Draft) -> Cover:
        """Kleene's logic: a rule is false only if more clauses are false than its slack allows."""
        misses = np.zeros(len(self.rows), np.uint8)
        for clause in rule.clauses:
            misses += (~self.holds(clause)).view(np.uint8)
        true = misses <= rule.slack
        unsure = [x.column for x in rule.clauses if x.gap is Gap.OPEN and self.has_gaps[x.column]]
        if not unsure:
            return Cover(true, None)
        false = misses[self.gapped] - self.gaps[unsure].sum(axis=0)
        is_open = (false <= rule.slack) & ~true[self.gapped]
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
    amount = max(SYNTHETIC_CELLS // len(class_weights), SYNTHETIC_ROWS // 4)
    amount = min(amount, SYNTHETIC_ROWS, limit, MOST_MIXTURES * len(rows))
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
    counts = real.counts(opinions.shape)
    totals = counts.sum(axis=0)
    truths = counts / np.where(totals, totals, 1)
    trust = 1 - (1 - TRUST) * min(1, len(real.rows) / TEACHING_ROWS)
    return np.asarray(opinions + trust * (totals > 0) * (truths - opinions))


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
    order = firsts.argsort()  # the real rows stay in their order, which is quicker to read
    return firsts[order], order.argsort()[places]
