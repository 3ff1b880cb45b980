"""Model trees: a short linear formula in each leaf, and the tests that suit such leaves."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from expertshell.learners.trees.binning import Floats, Inputs, Ints
from expertshell.learners.trees.criteria import Criterion
from expertshell.learners.trees.decimals import rounded
from expertshell.learners.trees.targets import TINY, Numbers
from expertshell.learners.trees.tree import Sample, Terms

PREDICTORS = 10  # the work grows with the cube of their number
SURVEYED_ROWS = 5000  # enough to choose them by
TERM_PRICE = 2.0
RIDGE = 1e-10


class Formula(NamedTuple):
    intercept: float
    terms: Terms


class Planes(Numbers):
    """The sums are of the products of 1, y and the predictors: all that least squares needs."""

    def __init__(self, values: Floats, inputs: Inputs, max_terms: int) -> None:
        super().__init__(values)
        self.inputs = inputs
        self.max_terms = max_terms
        self.columns = self._choose_predictors(max(PREDICTORS, max_terms))
        self.predictors, self.known = _standardised(inputs, self.columns, np.arange(inputs.rows))
        self.parameters = len(self.columns) + 1
        # Variables are numbered 1, y, predictors…, and the first three sums are those of Numbers.
        pairs = combinations_with_replacement(range(self.parameters + 1), 2)
        self.pairs = sorted(pairs, key=lambda pair: pair[::-1])
        self.width = len(self.pairs)
        self.places = np.zeros((self.parameters + 1,) * 2, np.intp)
        for place, (i, j) in enumerate(self.pairs):
            self.places[i, j] = self.places[j, i] = place

    def _choose_predictors(self, most: int) -> list[int]:
        columns = [c for c in self.inputs.quantities() if (self.inputs.codes[c] >= 0).mean() > 0.5]
        if len(columns) <= most:
            return columns
        rows = np.arange(0, self.inputs.rows, 1 + self.inputs.rows // SURVEYED_ROWS)
        predictors, known = _standardised(self.inputs, columns, rows)
        variables = np.array([np.ones(len(rows)), self.scaled[rows], *predictors])
        chosen = _select(variables @ variables.T, known, most, price=0)
        return [columns[index] for index in sorted(chosen)]

    def statistics(self, rows: Ints) -> list[Floats]:
        variables = [
            np.ones(len(rows)),
            self.scaled.take(rows),
            *self.predictors.take(rows, axis=1),
        ]
        return [variables[i] * variables[j] for i, j in self.pairs[1:]]

    def scatter(self, sums: Floats) -> Floats:
        """What is left of Σ y² once the constant and each predictor in turn is eliminated."""
        order = [0, *range(2, self.parameters + 1), 1]
        upper = [sums[self.places[i, order[k:]]] for k, i in enumerate(order)]
        for k in range(self.parameters):
            pivot = np.abs(upper[k][0]) + RIDGE * np.abs(sums[0]) + TINY
            factors = upper[k] / pivot
            for step in range(1, len(order) - k):
                upper[k + step] -= factors[step] * upper[k][step:]
        return np.asarray(np.maximum(upper[-1][0], 0))

    def is_mixed(self, sums: Floats) -> np.ndarray:
        return np.asarray(self.scatter(sums) > 1e-9 * super().scatter(sums) + 1e-13 * sums[2])

    def loss(self, fitted: Floats, met: Floats) -> Floats:
        if fitted.ndim > 1:
            return np.array([self.loss(*pair) for pair in zip(fitted.T, met.T, strict=True)])
        used = [0, *(index + 2 for index in self._terms(fitted))]
        products = fitted[self.places]
        residual = np.zeros(len(products))  # y − the formula, as a sum of the variables
        residual[1] = 1
        residual[used] = -np.linalg.solve(products[np.ix_(used, used)], products[used, 1])
        return np.asarray(residual @ met[self.places] @ residual)

    def _terms(self, sums: Floats) -> list[int]:
        return sorted(_select(sums[self.places], self.known, self.max_terms, TERM_PRICE))

    def formula(self, sums: Floats, sample: Sample) -> Formula | None:
        """A leaf's formula, fitted to its rows that have every term, and rounded to be read."""
        columns = [self.columns[index] for index in self._terms(sums)]
        if not columns:
            return None
        x = np.array([self.inputs.numbers(column, sample.rows) for column in columns])
        complete = ~np.isnan(x).any(axis=0)
        x, y = x[:, complete], self.values[sample.rows[complete]]
        if len(y) <= len(columns) + 1:
            return None
        shares = sample.amounts()[complete] / sample.amounts()[complete].sum()
        offsets, deviations = (
            (x - (x @ shares)[:, None]) * shares**0.5,
            (y - y @ shares) * shares**0.5,
        )
        spreads = np.linalg.norm(offsets, axis=1) + TINY
        slopes = np.linalg.lstsq(offsets.T / spreads, deviations)[0] / spreads
        error = np.linalg.norm(deviations - slopes @ offsets) + 1e-8 * np.linalg.norm(deviations)
        # Rounding moves no term by more than a fiftieth of the formula's own error.
        short = [rounded(*pair) for pair in zip(slopes.tolist(), error / 25 / spreads, strict=True)]
        intercept = rounded(float((y - short @ x) @ shares), float(error) / 25)
        return Formula(intercept, tuple(t for t in zip(columns, short, strict=True) if t[1]))


class Residuals(Criterion):
    """The squared error of the best linear formula over all the predictors."""

    name = "residual variance"

    def __init__(self, planes: Planes) -> None:
        self.planes = planes

    def impurity(self, sums: Floats) -> Floats:
        return self.planes.scatter(sums)


def _standardised(inputs: Inputs, columns: list[int], rows: Ints) -> tuple[Floats, Floats]:
    """The columns about their medians, which also fill their gaps; and the known share of each."""
    table, known = np.zeros((len(columns), len(rows))), np.zeros(len(columns))
    for index, column in enumerate(columns):
        values = inputs.numbers(column, rows)
        present = ~np.isnan(values)
        if present.any():
            offsets = values[present] - np.median(values[present])
            table[index, present] = offsets / (np.abs(offsets).mean() or 1)
            known[index] = present.mean()
    return table, known


def _select(products: Floats, known: Floats, most: int, price: float) -> list[int]:
    """Forward selection, while a term lowers n·ln(error) by more than its price.

    A row that lacks a term is given the mean, so a predictor with gaps must make up for them.
    """
    rows = products[0, 0]
    left = (products - np.outer(products[0], products[0]) / (rows + TINY))[1:, 1:]
    scatter, floors = left[0, 0], 1e-9 * products.diagonal()[2:] + TINY
    error, complete = scatter, 1.0
    chosen: list[int] = []
    while len(chosen) < min(most, len(known), rows / 2 - 1) and error > 1e-12 * scatter > 0:
        free = left.diagonal()[1:]
        remaining = left[0, 0] - left[0, 1:] ** 2 / np.maximum(free, floors)
        errors = np.where(free > floors, scatter + complete * known * (remaining - scatter), np.inf)
        best = int(errors.argmin())
        if errors[best] >= error * np.exp(-price / max(rows - len(chosen) - 3, 0.5)):
            break
        chosen.append(best)
        error, complete = errors[best], complete * known[best]
        left = left - np.outer(left[best + 1], left[best + 1]) / free[best]
    return chosen
