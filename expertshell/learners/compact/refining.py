"""Improving one rule of a list: its thresholds, its sets of values, and which columns it tests."""

from collections.abc import Iterator

import numpy as np

from expertshell.learners.compact.clauses import VALUE_COST, Clause, Draft, Gap, is_ordered
from expertshell.learners.compact.evidence import Evidence
from expertshell.learners.compact.lists import RuleList
from expertshell.learners.trees.binning import Floats, Ints
from expertshell.learners.trees.targets import TOLERANCE
from expertshell.tables.column import MISSING

BINS = 32  # of an ordered column, while the column to test is being chosen
MOST_STEPS = 12


class Refiner:
    """Hill climbing. A step refits a clause, drops it, swaps it for another, or adds one.

    A row's gain is what it earns by the rule's class, less what it earns without the rule.
    So the best clause on a column is the one that lets through the greatest sum of gains.
    """

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.features = evidence.features
        self.ordered = np.array([is_ordered(feature) for feature in self.features])
        bins = [
            _coarse(codes) if is_ordered(feature) and feature.size > BINS else codes
            for feature, codes in zip(self.features, evidence.codes, strict=True)
        ]
        # In a histogram each column has a slot for its gaps, and then one for each bin.
        self.widths = np.array([int(x.max()) + 2 for x in bins])
        self.starts = self.widths.cumsum() - self.widths
        slots = np.array(bins).T + (self.starts + 1)
        self.slots = slots.astype(np.min_scalar_type(self.widths.sum()), order="C")

    def refine(self, others: RuleList, position: int, rule: Draft, price: float) -> RuleList:
        """The list with the rule at this position, after as many steps as raise its profit."""
        gains = others.gains(rule.label) * (others.first >= position)
        rows = np.flatnonzero(gains)
        best = others.inserted(position, rule)
        for _ in range(MOST_STEPS):
            for step in self._steps(rule, rows, gains[rows], price):
                trial = others.inserted(position, step)
                if trial.profit(price) > best.profit(price) + TOLERANCE:
                    best, rule = trial, step
                    break
            else:
                break
        return best

    def _steps(self, rule: Draft, rows: Ints, gains: Floats, price: float) -> Iterator[Draft]:
        """The promising changes, best first. Only the list itself can tell what open rules do."""
        fails = np.array([~self.evidence.holds(clause)[rows] for clause in rule.clauses])
        misses = fails.sum(axis=0)
        covered = np.flatnonzero(misses == 0)
        present = gains[covered].sum() - price * self.evidence.cost(rule)
        histogram = self._histogram(rows[covered], gains[covered])

        # Each stem is the rule less one clause, with the rows that it then covers.
        stems, histograms = [(rule, covered)], [histogram]
        for clause, failing in zip(rule.clauses, fails, strict=True):
            near = np.flatnonzero(failing & (misses == 1))
            stems.append((rule.without(clause.column), np.concatenate([covered, near])))
            histograms.append(histogram + self._histogram(rows[near], gains[near]))
        promise = self._promise(np.array(histograms), price)
        tested = [clause.column for clause in rule.clauses]
        promise[:, tested] = -np.inf

        profits: dict[Draft, float] = {}
        for (stem, places), own, hopes in zip(stems, [None, *tested], promise, strict=True):
            bare = gains[places].sum() - price * self.evidence.cost(stem)
            if stem.clauses:
                profits[stem] = bare
            columns = [] if own is None else [own]
            if bare + hopes.max() - price / 2 > present:
                columns.append(int(hopes.argmax()))
            for column in columns:
                for clause, gain in self._clauses(column, rows[places], gains[places], price):
                    step = stem.with_clause(clause)
                    profits[step] = gain - price * self.evidence.cost(step)
        better = [step for step, profit in profits.items() if profit > present + TOLERANCE]
        yield from sorted(better, key=lambda step: -profits[step])[:4]
        if self.evidence.cover(rule).open is not None:
            for clause in rule.clauses:
                if clause.gap is Gap.OPEN and self.evidence.has_gaps[clause.column]:
                    yield rule.with_clause(clause._replace(gap=Gap.FAILS))

    def _histogram(self, rows: Ints, gains: Floats) -> Floats:
        slots = self.slots.take(rows, axis=0).ravel()
        return np.bincount(slots, gains.repeat(len(self.features)), self.widths.sum()).astype(float)

    def _promise(self, histograms: Floats, price: float) -> Floats:
        """Stem by column: about how much loss one more condition could shut out."""
        gaps = histograms[:, self.starts]
        histograms[:, self.starts] = 0
        totals = np.add.reduceat(histograms, self.starts, axis=1)
        below = histograms.cumsum(axis=1)
        below -= below[:, self.starts].repeat(self.widths, axis=1)
        by_cut = np.maximum(
            -np.minimum.reduceat(below, self.starts, axis=1),
            np.maximum.reduceat(below, self.starts, axis=1) - totals,
        )
        toll = VALUE_COST * price
        by_set = toll + np.maximum(
            np.add.reduceat(np.maximum(-histograms - toll, 0), self.starts, axis=1),
            np.add.reduceat(np.maximum(histograms - toll, 0), self.starts, axis=1) - totals,
        )
        return np.asarray(np.maximum(np.where(self.ordered, by_cut, by_set) - gaps, -totals))

    def _clauses(
        self, column: int, rows: Ints, gains: Floats, price: float
    ) -> Iterator[tuple[Clause, float]]:
        """The best clauses of each form on a column, and the gain that they let through."""
        size, cells = self.features[column].size, self.evidence.codes[column].take(rows)
        if self.ordered[column] and size > 8 * len(rows):
            codes, places = np.unique(np.append(cells, MISSING), return_inverse=True)
            totals = np.bincount(places[:-1], gains, len(codes))
        else:
            codes, totals = np.arange(MISSING, size), np.bincount(cells + 1, gains, size + 1)
        gap, codes, sums = float(totals[0]), codes[1:], totals[1:].astype(float)
        forms = _ranges(codes, sums, size) if self.ordered[column] else _sets(sums, price)
        for passing, gain in forms:
            if 0 < len(passing) < size:
                yield Clause(column, passing), gain
                if gap > price:
                    yield Clause(column, passing, Gap.PASSES), gain + gap
        if gap > 0:
            yield Clause(column, range(0), Gap.PASSES), gap
        elif gap < 0:
            yield Clause(column, range(size), Gap.FAILS), float(sums.sum())


def _sets(sums: Floats, price: float) -> Iterator[tuple[frozenset[int], float]]:
    """The values worth naming, and all but those worth naming as exceptions."""
    toll = VALUE_COST * price
    for chosen in (sums > min(toll, sums.max() / 2), sums >= max(-toll, sums.min() / 2)):
        yield frozenset(np.flatnonzero(chosen).tolist()), float(sums[chosen].sum())


def _ranges(codes: Ints, sums: Floats, size: int) -> Iterator[tuple[range, float]]:
    """The best upper bound, the best lower bound, and the best pair of them."""
    below = np.concatenate([[0], sums.cumsum()])
    edges = np.concatenate([[0], codes[1:], [size]])
    rise = below - np.minimum.accumulate(below)
    stop = int(rise.argmax())
    pair = (int(below[: stop + 1].argmin()), stop)
    for low, high in ((0, int(below.argmax())), (int(below.argmin()), len(sums)), pair):
        yield range(edges[low], edges[high]), float(below[high] - below[low])


def _coarse(codes: Ints) -> Ints:
    """Bins that hold equally many rows, and bins that hold equally many values, cut together."""
    known = np.sort(codes[codes != MISSING])
    if not len(known):
        return codes
    by_rows = known[np.arange(BINS // 2) * len(known) // (BINS // 2)] + 1
    by_values = np.arange(BINS // 2) * int(known[-1]) // (BINS // 2)
    return np.unique(np.concatenate([by_rows, by_values])).searchsorted(codes, "right") - 1
