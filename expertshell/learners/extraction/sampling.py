"""Drawing the rows that TREPAN asks about, so that they satisfy every test on a path.

A drawn row is made of real cells: for each column it names a donor, the real row that gives it.
"""

from collections.abc import Sequence

import numpy as np

from expertshell.learners.extraction.literals import Grid
from expertshell.learners.extraction.m_of_n import MOfN, satisfy
from expertshell.learners.neighbours import mix_neighbours
from expertshell.learners.trees.binning import Floats, Inputs, Ints, Kind
from expertshell.learners.trees.significance import chi_squared_tail

LOCAL_SIGNIFICANCE = 0.1
COMPARED_GROUPS = 8  # that a number is cut into, to compare two models
UNSEEN = 1e-6  # the chance left to a value that a model's rows lack
ATTEMPTS = 12
RESERVE_CELLS = 6_000_000
MOST_ANCHORS = 5000
STRAY_SHARE = 0.3  # of a mixed row's cells, which come from any row at all


class Marginals:
    """Independent columns: frequencies for categories, and a kernel density for numbers."""

    def __init__(self, inputs: Inputs, grid: Grid, rows: Ints) -> None:
        self.inputs, self.grid, self.cells = inputs, grid, grid.real(rows)
        self.counts = [
            np.bincount(x, minlength=y) for x, y in zip(self.cells, grid.sizes, strict=True)
        ]
        self.chances = [self._smoothed(column) for column in range(len(grid.sizes))]

    def localised(self, rows: Ints, path: Sequence[MOfN]) -> Marginals:
        """A model of these rows if they differ in a column that the path does not test."""
        tested = {literal.column for test in path for literal in test.literals}
        free = [column for column in range(len(self.counts)) if column not in tested]
        cells = self.grid.real(rows)
        if len(rows) and any(
            self._p_value(x, cells[x]) * len(free) < LOCAL_SIGNIFICANCE for x in free
        ):
            return Marginals(self.inputs, self.grid, rows)
        return self

    def draw(self, path: Sequence[MOfN], amount: int, rng: np.random.Generator) -> Ints:
        """Bins, column by row, from the model given the path; fewer if it is all but impossible.

        The least likely test is met by construction, and rows that fail another are rejected.
        """
        chances = [x.copy() for x in self.chances]
        for test in path:
            for literal in test.literals if test.m == len(test.literals) else ():
                chances[literal.column] *= self.grid.passing(literal)
        quorums = [Quorum(test, self.grid, chances) for test in path]
        hardest = min(quorums, key=lambda x: x.chance, default=Quorum(MOfN(0, ()), self.grid, []))
        tested = sorted({literal.column for test in path for literal in test.literals})
        kept = np.empty((len(chances), 0), self.cells.dtype)
        for _ in range(ATTEMPTS):
            if kept.shape[1] >= amount or not hardest.chance:
                break
            cells = np.zeros((len(chances), 2 * amount), self.cells.dtype)
            hardest.fill(cells, rng)
            for column in (x for x in tested if x not in hardest.hits):
                cells[column] = _pick(chances[column], 2 * amount, rng)
            kept = np.hstack([kept, cells[:, satisfy(path, self.grid, cells)]])
        kept = kept[:, :amount]
        for column in (x for x in range(len(chances)) if x not in tested):
            kept[column] = _pick(chances[column], kept.shape[1], rng)
        return kept

    def _smoothed(self, column: int) -> Floats:
        """A Gaussian kernel of width σ/√rows, whose mass goes to the values that the table has."""
        feature, edges = self.grid.features[column], self.grid.edges[column]
        counts, known = self.counts[column].astype(float), len(edges) - 1
        if feature.kind is Kind.NUMBER and np.count_nonzero(counts[:known]) > 1:
            places = feature.numbers[edges[:-1]] / np.abs(feature.numbers).max()
            shares = counts[:known] / counts[:known].sum()
            variance = shares @ (places - shares @ places) ** 2 / counts[:known].sum()
            kernel = np.exp(-((places[:, None] - places) ** 2) / (2 * variance + 1e-300))
            counts[:known] = counts[:known] @ (kernel / kernel.sum(axis=1, keepdims=True))
        exists = np.bincount(self.grid.bin_of[column][self.inputs.codes[column]], None, len(counts))
        chances = (counts / counts.sum() + UNSEEN) * (exists > 0)
        return np.asarray(chances / chances.sum())

    def _p_value(self, column: int, cells: Ints) -> float:
        """Of a χ² test that these cells come from the model."""
        expected = self.chances[column] * len(cells)
        groups = np.arange(len(expected))
        if self.grid.is_ordered(column):
            groups = groups * min(COMPARED_GROUPS, len(groups)) // len(groups)
        expected = np.bincount(groups, expected).astype(float)
        seen = np.bincount(groups[cells], minlength=len(expected))
        statistic = ((seen - expected) ** 2 / np.maximum(expected, 1)).sum()
        return chi_squared_tail(float(statistic), len(expected) - 1)


class Quorum:
    """Draws the columns of one m-of-n test from their exact distribution, given that it holds."""

    def __init__(self, test: MOfN, grid: Grid, chances: Sequence[Floats]) -> None:
        self.m, self.chances = test.m, chances
        self.hits: dict[int, Ints] = {}  # how many literals each bin of a column satisfies
        for literal in test.literals:
            self.hits[literal.column] = self.hits.get(literal.column, 0) + grid.passing(literal) * 1
        # For each column, the chance that those after it satisfy k or more literals, by k.
        self.after: dict[int, Floats] = {}
        tail = np.eye(test.m + 1)[0]
        for column, hits in reversed(self.hits.items()):
            self.after[column] = tail
            wanting = np.maximum(np.arange(test.m + 1)[:, None] - hits, 0)
            tail = tail[wanting] @ chances[column] / (chances[column].sum() or 1)
        self.chance = float(tail[-1])

    def fill(self, cells: Ints, rng: np.random.Generator) -> None:
        wanting = np.full(cells.shape[1], self.m)
        for column, hits in self.hits.items():
            for k in np.flatnonzero(np.bincount(wanting)):
                rows = np.flatnonzero(wanting == k)
                given = self.chances[column] * self.after[column][np.maximum(k - hits, 0)]
                cells[column, rows] = _pick(given, len(rows), rng)
            gained = hits[cells[column]]
            wanting = (wanting - gained).clip(min=0)


def _pick(chances: Floats, amount: int, rng: np.random.Generator) -> Ints:
    return rng.choice(len(chances), amount, p=chances / chances.sum()) if amount else np.arange(0)


class Sampler:
    """`mixing` is the share of the rows that mix two neighbours, as long as some fit the path.

    Those are made beforehand, `most` of them, and each node takes the ones that reach it.
    """

    def __init__(
        self,
        inputs: Inputs,
        grid: Grid,
        rows: Ints,
        mixing: float,
        most: int,
        rng: np.random.Generator,
    ) -> None:
        self.grid, self.mixing, self.rng = grid, mixing, rng
        rows = rng.permutation(rows)[:MOST_ANCHORS]
        amount = max(1, min(most, RESERVE_CELLS // len(grid.sizes)) if mixing else 0)
        anchors = rng.integers(len(rows), size=amount)
        mixed = mix_neighbours(inputs.features, inputs.codes[:, rows], anchors, rng)
        strays = rng.random(mixed.shape, np.float32) < STRAY_SHARE
        mixed[strays] = rng.integers(len(rows), size=np.count_nonzero(strays))
        self._reserve = rows.astype(np.int32)[mixed]
        self._reserve_cells = grid.cells(self._reserve)
        self._is_unused = np.ones(amount, bool)
        real = grid.real(np.arange(inputs.rows))
        self._by_bin = real.argsort(axis=1, kind="stable")
        self._counts = [np.bincount(column) for column in real]

    def draw(self, model: Marginals, path: Sequence[MOfN], amount: int) -> Ints:
        """Donors, column by row."""
        fitting = np.flatnonzero(self._is_unused & satisfy(path, self.grid, self._reserve_cells))
        taken = fitting[: round(amount * self.mixing)]
        self._is_unused[taken] = False
        drawn = self._donors(model.draw(path, amount - len(taken), self.rng))
        return np.hstack([self._reserve[:, taken], drawn])

    def _donors(self, cells: Ints) -> Ints:
        """For each cell, any real row in its bin."""
        donors = np.empty(cells.shape, np.int32)
        for column, (bins, counts) in enumerate(zip(cells, self._counts, strict=True)):
            within = (self.rng.random(len(bins)) * counts[bins]).astype(int)
            donors[column] = self._by_bin[column, (counts.cumsum() - counts)[bins] + within]
        return donors
