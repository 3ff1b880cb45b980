"""Model trees: a short linear formula in each leaf, and the tests that suit such leaves."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from expertshell.learners.trees.binning import Floats, Inputs, Ints
from expertshell.learners.trees.criteria import Criterion
from expertshell.learners.trees.decimals import rounded
from expertshell.learners.trees.targets import TINY, Numbers
from expertshell.learners.trees.tree import Formula, Sample

PREDICTORS = 10  # the work grows with the cube of their number
SURVEYED_ROWS = 5000  # enough to choose them by
SMOOTHING = 30  # the rows that a parent's plane counts for in its child's
BORROWED = 15  # the rows that a child takes from its parent
TERM_PRICE = 0.3  # low, for the plane that a formula follows is already smoothed
RIDGE = 1e-10


class Planes(Numbers):
    """The sums are of the products of 1, y and the predictors: all that least squares needs."""

    def __init__(self, values: Floats, inputs: Inputs, max_terms: int, spares: bool) -> None:
        """`spares` is whether there will be room for a spare formula wherever a term has gaps."""
        super().__init__(values)
        self.inputs = inputs
        self.max_terms = max_terms
        self.spares = spares
        self.columns = self._choose_predictors(max(PREDICTORS, max_terms))
        standardised = _standardised(inputs, self.columns, np.arange(inputs.rows))
        self.predictors, self.medians, self.units, self.known = standardised
        self.gappy = [c for c, known in zip(self.columns, self.known, strict=True) if known < 1]
        self.parameters = len(self.columns) + 1
        # Variables are numbered 1, y, predictors…, and the first three sums are those of Numbers.
        pairs = combinations_with_replacement(range(self.parameters + 1), 2)
        self.pairs = sorted(pairs, key=lambda pair: pair[::-1])
        self.width = len(self.pairs)
        self.places = np.zeros((self.parameters + 1,) * 2, np.intp)
        for place, (i, j) in enumerate(self.pairs):
            self.places[i, j] = self.places[j, i] = place

    def _choose_predictors(self, most: int) -> list[int]:
        rows = np.arange(0, self.inputs.rows, 1 + self.inputs.rows // SURVEYED_ROWS)
        columns = [
            c
            for c in self.inputs.quantities()
            if np.isnan(self.inputs.numbers(c, rows)).mean() < 0.5
        ]
        if len(columns) <= most:
            return columns
        predictors, *_, known = _standardised(self.inputs, columns, rows)
        variables = np.array([np.ones(len(rows)), self.scaled[rows], *predictors])
        chosen = _select(variables @ variables.T, known, most, price=0)
        return [columns[index] for index in sorted(chosen)]

    def statistics(self, rows: Ints) -> Iterable[Floats]:
        variables = [
            np.ones(len(rows)),
            self.scaled.take(rows),
            *self.predictors.take(rows, axis=1),
        ]
        return (variables[i] * variables[j] for i, j in self.pairs[1:])

    def scatter(self, sums: Floats) -> Floats:
        """What is left of Σ y² once the constant and each predictor in turn is eliminated."""
        order = [0, *range(2, self.parameters + 1), 1]
        upper = [sums[self.places[i, order[k:]]] for k, i in enumerate(order)]
        for k in range(self.parameters):
            pivot = np.abs(upper[k][0]) + RIDGE * np.abs(sums[0]) + TINY
            factors = upper[k] / pivot
            for step in range(1, len(order) - k):
                upper[k + step] -= factors[step] * upper[k][step:]
        left: Floats = upper[-1][0]
        return left.clip(min=0)

    def is_mixed(self, sums: Floats) -> np.ndarray:
        return np.asarray(self.scatter(sums) > 1e-9 * self.variation(sums) + 1e-13 * sums[2])

    def inherit(self, sums: Floats, parent: Floats) -> Floats:
        """The sums as they would be if the node's plane lay a little nearer its parent's.

        A node also borrows a few of its parent's rows, for the directions in which its own hardly
        vary. The better it fits than its parent, the less it takes: an exact fit stays exact.
        """
        both = np.array([sums, parent]).T
        noise, parents_noise = self.scatter(both) / np.maximum(both[0] - self.parameters, 1)
        doubt = min(noise / (parents_noise + TINY), 1) if sums[0] > self.parameters + 1 else 1
        sums = sums + parent * (BORROWED * doubt / parent[0])
        products, every = sums[self.places], list(range(len(self.columns)))
        own, parents = self._residual(sums, every), self._residual(parent, every)
        pull = SMOOTHING * doubt / (sums[0] + SMOOTHING * doubt)
        # Moving the plane is adding to y a weighted sum of the other variables.
        change = np.eye(len(products))
        change[1] += pull * (own - parents)
        rows, columns = np.array(self.pairs).T
        return np.asarray((change @ products @ change.T)[rows, columns])

    def loss(self, fitted: Floats, met: Floats) -> Floats:
        if fitted.ndim > 1:
            return np.array([self.loss(*pair) for pair in zip(fitted.T, met.T, strict=True)])
        residual = self._residual(fitted, self._terms(fitted))
        return np.asarray(residual @ met[self.places] @ residual)

    def _terms(self, sums: Floats, usable: np.ndarray | bool = True) -> list[int]:
        served = np.ceil(self.known) if self.spares else self.known
        return sorted(_select(sums[self.places], served * usable, self.max_terms, TERM_PRICE))

    def _residual(self, sums: Floats, terms: list[int]) -> Floats:
        """y less its least-squares fit to these predictors, as a weighted sum of the variables."""
        used, products = [0, *(term + 2 for term in terms)], sums[self.places]
        residual = np.zeros(len(products))
        residual[1] = 1
        residual[used] = -np.linalg.lstsq(products[used][:, used], products[used, 1])[0]
        return residual

    def formula(
        self, sample: Sample, parent: Floats | None, barred: Sequence[int] = ()
    ) -> Formula | None:
        """A leaf's formula, fitted without its rows that lack a term, and rounded to be read."""

        def fitted(rows: Sample) -> Floats:
            return self.total(rows) if parent is None else self.inherit(self.total(rows), parent)

        varies = np.ptp(self.predictors.take(sample.rows, axis=1), axis=1) > 0
        terms = self._terms(fitted(sample), varies & ~np.isin(self.columns, barred))
        columns = [self.columns[term] for term in terms]
        x = np.array([self.inputs.numbers(column, sample.rows) for column in columns])
        if not terms or (lacking := np.isnan(x).any(axis=0)).all():
            return None
        sums = fitted(sample.pick(~lacking))
        residual = self._residual(sums, terms)
        slopes = -residual[2:][terms] * self.scale / self.units[terms]
        # Rounding moves no term by more than a fiftieth of the formula's own error.
        squares = max(residual @ sums[self.places] @ residual, 1e-14 * sums[2])
        step = math.sqrt(squares / sums[0]) * self.scale / 25
        x = x[:, ~lacking]
        steps = step / self.units[terms] / ((x.T / self.units[terms]).std(axis=0) + 0.1)
        short = [rounded(*pair) for pair in zip(slopes.tolist(), steps.tolist(), strict=True)]
        intercept = self.centre - residual[0] * self.scale - slopes @ self.medians[terms]
        intercept = rounded(
            float(intercept + (slopes - short) @ (x / x.shape[1]).sum(axis=1)), step
        )
        return Formula(intercept, tuple(t for t in zip(columns, short, strict=True) if t[1]))


class Residuals(Criterion):
    """E^¾ · S^¼, for the squared error E of the best plane and the scatter S about the mean.

    E alone is drawn to cutting off outliers, and S alone to cutting up a straight line. Their
    product is steadier than either, and is still 0 where a plane fits exactly.
    """

    name = "residual"

    def __init__(self, planes: Planes) -> None:
        self.planes = planes

    def impurity(self, sums: Floats) -> Floats:
        about_mean = np.abs(self.planes.variation(sums))
        return np.asarray(self.planes.scatter(sums) ** 0.75 * about_mean**0.25)


class Standardised(NamedTuple):
    """Columns about their medians, which also fill their gaps, in units of their mean deviation."""

    values: Floats
    medians: Floats
    units: Floats
    known: Floats  # the share of each that is not a gap


def _standardised(inputs: Inputs, columns: list[int], rows: Ints) -> Standardised:
    table = np.zeros((len(columns), len(rows)))
    medians, units, known = np.zeros((3, len(columns)))
    for index, column in enumerate(columns):
        values = inputs.numbers(column, rows)
        present = ~np.isnan(values)
        if present.any():
            medians[index], known[index] = np.median(values[present]), present.mean()
            offsets = values[present] - medians[index]
            units[index] = np.abs(offsets).mean() or 1
            table[index, present] = offsets / units[index]
    return Standardised(table, medians, units, known)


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
