"""m-of-n tests, and the search for a good one."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from expertshell.learners.compact.clauses import Mask
from expertshell.learners.extraction.literals import Grid, Literal
from expertshell.learners.trees.binning import Floats, Ints
from expertshell.learners.trees.criteria import Criterion
from expertshell.learners.trees.significance import chi_squared_tail

BEAM = 2
SEED_CLASSES = 3  # the search starts from the best single test for each of the largest classes
REVISIONS = 3
SHORTLIST = 8  # candidates looked at, in case the best are already in the test


class MOfN(NamedTuple):
    m: int
    literals: tuple[Literal, ...]

    def held(self, grid: Grid, cells: Ints) -> Ints:
        total = np.zeros(cells.shape[1], np.int16)
        for literal in self.literals:
            total += grid.holds(literal, cells)
        return total

    def holds(self, grid: Grid, cells: Ints) -> Mask:
        return self.held(grid, cells) >= self.m

    def negated(self, grid: Grid) -> MOfN:
        """Fewer than m hold just when at least n − m + 1 fail."""
        return MOfN(len(self.literals) - self.m + 1, tuple(map(grid.negated, self.literals)))


def satisfy(path: Sequence[MOfN], grid: Grid, cells: Ints) -> Mask:
    passes = np.ones(cells.shape[1], bool)
    for test in path:
        passes &= test.holds(grid, cells)
    return passes


def significant_gain(significance: float, tried: int) -> float:
    """The bits, summed over rows, that the best of so many tests must gain to pass a G-test."""
    statistic = 0.25
    while chi_squared_tail(statistic, 1) * tried > significance:
        statistic += 0.25
    return statistic / (2 * math.log(2))


class Scored(NamedTuple):
    cost: float  # the impurity that the test leaves, and the price of its literals
    test: MOfN


class Search:
    """Looks for the test that best divides some rows. Each literal must gain `price`."""

    def __init__(
        self,
        grid: Grid,
        cells: Ints,
        labels: Ints,
        weights: Floats,
        criterion: Criterion,
        price: float,
        max_literals: int,
    ) -> None:
        self.grid, self.cells, self.weights = grid, cells, weights
        self.criterion, self.price, self.max_literals = criterion, price, max_literals
        self.labels = np.unique(labels, return_inverse=True)[1]
        self.totals = np.bincount(self.labels, weights).astype(float)
        self.doubled = 2 * self.labels
        # A slot is one bin of one column.
        self.firsts = np.cumsum([0, *grid.sizes])
        self.column_of = np.arange(len(grid.sizes)).repeat(grid.sizes)
        self.is_ordered = np.array(list(map(grid.is_ordered, self.column_of.tolist())))
        self.gap_slots = self.firsts[1:][grid.has_gaps] - 1
        slots = cells.T + self.firsts[:-1] + self.labels[:, None] * self.firsts[-1]
        self.slots = np.ascontiguousarray(slots, np.int32)

    def best(self) -> MOfN | None:
        """A beam search from the best single tests, by steps that pay; then a revision."""
        largest = np.argsort(-self.totals, kind="stable")[
            : SEED_CLASSES if len(self.totals) > 2 else 1
        ]
        none = np.zeros(len(self.labels), np.int16)
        leanings = np.eye(len(self.totals))[largest]
        beam = sorted({x for y in leanings for x in self._added(MOfN(1, ()), none, y)}, key=_rank)
        if not beam:
            return None
        best = beam[0]
        while beam:
            steps = {x for old in beam for x in self._steps(old.test) if x.cost < old.cost}
            beam = sorted(steps, key=_rank)[:BEAM]
            best = min([best, *beam], key=_rank)
        tallied = sorted((x for leaning in leanings for x in self._tallied(leaning)), key=_rank)
        best = min((self.revised(x.test) for x in (best, *tallied[:1])), key=_rank)
        return best.test if best.cost < float(self.criterion.impurity(self.totals)) else None

    def revised(self, test: MOfN) -> Scored:
        """Drop each literal that does not help, or swap it for a better one; then add more."""
        best = self.scored(test, test.held(self.grid, self.cells))
        for _ in range(REVISIONS):
            before = best
            for literal in before.test.literals:
                best = min([best, *self._without(best.test, literal)], key=_cost)
            while (step := min([best, *self._steps(best.test)], key=_cost)) is not best:
                best = step
            if best.cost > before.cost - self.price / 10:
                break
        return best

    def scored(self, test: MOfN, count: Ints) -> Scored:
        return Scored(float(self._costs(self._sums(count >= test.m), len(test.literals))), test)

    def _steps(self, test: MOfN, count: Ints | None = None) -> Iterator[Scored]:
        """The best m-of-(n+1) and (m+1)-of-(n+1)."""
        if len(test.literals) < self.max_literals:
            count = test.held(self.grid, self.cells) if count is None else count
            inside = self._sums(count >= test.m)
            leaning = np.log((inside + 1) / (self.totals - inside + 1))
            for m in (test.m, test.m + 1):
                if 1 <= m <= len(test.literals) + 1:
                    yield from self._added(test._replace(m=m), count, leaning)

    def _tallied(self, leaning: Floats) -> Iterator[Scored]:
        """The best m of the literals whose count best correlates with one class.

        Where many inputs each matter a little, steps from a single test stop short of this.
        """
        share = self.weights / self.weights.sum()
        wanted = leaning[self.labels] - share @ leaning[self.labels]
        width = len(self.column_of)
        slots = self.slots % width

        def histogram(values: Floats) -> Floats:
            rows = np.flatnonzero(values)
            amounts = (share * values)[rows].repeat(slots.shape[1])
            return np.bincount(slots[rows].ravel(), amounts, width).astype(float)

        sizes, sums = histogram(np.ones(len(share))), histogram(wanted)
        keys = np.where(self.is_ordered, np.arange(width), (sums / (sizes + 1e-9)).round(9))
        order = np.lexsort((keys, self.column_of))
        whole, counted = sizes, np.zeros(width)
        sizes, sums = sizes[order].cumsum() - self.column_of, sums[order].cumsum()
        test, found = MOfN(1, ()), []
        count = test.held(self.grid, self.cells)
        sides = np.array([[1], [-1]])
        while len(test.literals) < self.max_literals:
            centred = count - share @ count
            overlap = sides * (counted[order] - share @ count * whole[order]).cumsum()
            variance = share @ centred**2 + 2 * overlap + sizes * (1 - sizes)
            costs = -(share @ (centred * wanted) + sides * sums) / np.sqrt(np.abs(variance) + 1e-9)
            costs[:, sizes * (1 - sizes) < 1e-9] = np.inf
            if (step := next(self._cheapest(test, costs.round(9), order), None)) is None:
                break
            test, before = step.test, count
            count = test.held(self.grid, self.cells)
            counted += histogram((count - before).astype(float))
            found.append(self._best_m(test, count))
        yield from sorted(found, key=_rank)[:1]

    def _best_m(self, test: MOfN, count: Ints) -> Scored:
        n, classes = len(test.literals), len(self.totals)
        sums = np.bincount(self.labels * (n + 1) + count, self.weights, classes * (n + 1))
        costs = self._costs(sums.reshape(classes, -1)[:, :0:-1].cumsum(axis=1), n)
        return Scored(float(costs.min()), test._replace(m=n - int(costs.argmin())))

    def _without(self, test: MOfN, literal: Literal) -> Iterator[Scored]:
        rest = tuple(x for x in test.literals if x != literal)
        count = test.held(self.grid, self.cells)
        inside = self._sums(count >= test.m)
        count -= self.grid.holds(literal, self.cells)
        for m in (test.m - 1, test.m):
            if 1 <= m <= len(rest):
                yield self.scored(MOfN(m, rest), count)
        leaning = np.log((inside + 1) / (self.totals - inside + 1))
        yield from self._added(MOfN(test.m, rest), count, leaning)

    def _added(self, test: MOfN, count: Ints, leaning: Floats) -> Iterator[Scored]:
        """The test with the best further literal, which matters only to rows that are one short.

        Categories are put in order by how far their classes lean toward the true side.
        """
        sure, short = self._sums(count >= test.m), np.flatnonzero(count == test.m - 1)
        slots, width = self.slots[short], len(self.column_of)
        weights = self.weights[short].repeat(slots.shape[1])
        histogram = np.bincount(slots.ravel(), weights, width * len(sure)).reshape(-1, width)
        whole = histogram[:, : self.firsts[1]].sum(axis=1, keepdims=True)
        prior = whole / (whole.sum() or 1)
        lean = leaning @ (histogram + prior) / (histogram.sum(axis=0) + 1)
        keys = np.where(self.is_ordered, np.arange(width), lean.round(9))
        for order in self._orders(keys):
            below = histogram[:, order].cumsum(axis=1) - whole * self.column_of
            gained = np.maximum(np.hstack([below, whole - below]), 0)
            costs = self._costs(sure[:, None] + gained, len(test.literals) + 1).reshape(2, width)
            costs[:, self.firsts[1:] - 1] = np.inf
            yield from self._cheapest(test, costs.round(6), order)

    def _orders(self, keys: Floats) -> Iterator[Ints]:
        """The slots in the order in which they are cut. A gap is tried at both ends of a range."""
        yield np.lexsort((keys, self.column_of))
        if len(gaps := self.gap_slots[self.is_ordered[self.gap_slots]]):
            keys[gaps] = -1
            yield np.lexsort((keys, self.column_of))

    def _cheapest(self, test: MOfN, costs: Floats, order: Ints) -> Iterator[Scored]:
        for _ in range(SHORTLIST):
            is_above, cut = divmod(int(costs.argmin()), costs.shape[1])
            cost, column = float(costs[is_above, cut]), int(self.column_of[cut])
            if cost == np.inf:
                return
            first = self.firsts[column]
            below = Literal(column, frozenset((order[first : cut + 1] - first).tolist()))
            sides = (below, self.grid.negated(below))
            if not set(sides) & set(test.literals):
                literals = sorted([*test.literals, sides[is_above]], key=_place)
                yield Scored(cost, MOfN(test.m, tuple(literals)))
                return
            costs[:, cut] = np.inf

    def _sums(self, which: Mask) -> Floats:
        sums = np.bincount(self.doubled + which, self.weights, 2 * len(self.totals))
        return sums[1::2].astype(float)

    def _costs(self, inside: Floats, literals: int) -> Floats:
        outside = np.maximum((self.totals - inside.T).T, 0)
        return self.criterion.remainder(inside, outside) + self.price * literals


def _cost(scored: Scored) -> float:
    return round(scored.cost, 5)


def _place(literal: Literal) -> tuple[int, list[int]]:
    return literal.column, sorted(literal.bins)


def _rank(scored: Scored) -> tuple[float, int, list[tuple[int, list[int]]]]:
    return _cost(scored), scored.test.m, list(map(_place, scored.test.literals))
