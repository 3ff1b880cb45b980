"""Improving one rule of a list: its thresholds, its sets of values, and which columns it tests."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from expertshell.learners.compact.clauses import VALUE_COST, Clause, Draft, Gap, Mask, is_ordered
from expertshell.learners.compact.evidence import Evidence
from expertshell.learners.compact.lists import RuleList
from expertshell.learners.trees.binning import Floats, Ints
from expertshell.learners.trees.targets import TOLERANCE
from expertshell.tables.column import MISSING

BINS = 32  # of an ordered column, while the column to test is being chosen
MOST_STEPS = 12
MOST_CLAUSES = 8
STEPS_TRIED = 4


class Stem(NamedTuple):
    """A rule that is to get one more clause."""

    rule: Draft
    dropped: int | None  # the column whose clause was taken out
    sure: float  # the gain of the rows that it will cover whatever the clause
    rows: Ints  # those that it will cover if they pass the clause
    gains: Floats
    histogram: Floats


class Refiner:
    """Hill climbing. A step refits a clause, drops it, swaps it for another, or adds one.

    Adding a clause with one more slack turns a conjunction into m OF n.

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
        cover, cost = self.evidence.cover(rule), self.evidence.cost
        present = float((gains * cover.true[rows]).sum()) - price * cost(rule)
        stems = list(self._stems(rule, rows, gains))
        promise = self._promise(np.array([stem.histogram for stem in stems]), price)
        promise[:, [clause.column for clause in rule.clauses]] = -np.inf
        profits = {
            step: gain - price * cost(step)
            for stem, hopes in zip(stems, promise, strict=True)
            for step, gain in self._shoots(stem, hopes, present, price)
        }
        better = [step for step, profit in profits.items() if profit > present + TOLERANCE]
        yield from sorted(better, key=lambda step: -profits[step])[:STEPS_TRIED]
        if cover.open is not None:
            for clause in rule.clauses:
                if clause.gap is Gap.OPEN and self.evidence.has_gaps[clause.column]:
                    yield rule.with_clause(clause._replace(gap=Gap.FAILS))

    def _stems(self, rule: Draft, rows: Ints, gains: Floats) -> Iterator[Stem]:
        """The rule itself, the rule with one more slack, and the rule less each clause."""
        fails = np.array([~self.evidence.holds(clause).take(rows) for clause in rule.clauses])
        misses = fails.sum(axis=0, dtype=np.int8)
        near = np.flatnonzero(misses <= rule.slack + 1)
        rows, gains, fails, misses = rows[near], gains[near], fails.take(near, 1), misses[near]

        def histogram(chosen: Mask) -> Floats:
            return self._histogram(rows[chosen], gains[chosen])

        def stem(draft: Draft, dropped: int | None, missed: Ints, counted: Floats) -> Stem:
            sure, pivotal = float(gains[missed < draft.slack].sum()), missed == draft.slack
            return Stem(draft, dropped, sure, rows[pivotal], gains[pivotal], counted)

        barely_in, barely_out = misses == rule.slack, misses > rule.slack
        inner, outer = histogram(barely_in), [histogram(barely_out & x) for x in fails]
        if len(rule.clauses) < MOST_CLAUSES:
            yield stem(rule, None, misses, inner)
            if len(rule.clauses) - rule.slack > 1:  # 1 OF n is better said by n rules
                looser = rule._replace(slack=rule.slack + 1)
                yield stem(looser, None, misses, np.sum(outer, axis=0) / looser.slack)
        for clause, failing, entering in zip(rule.clauses, fails, outer, strict=True):
            counted = inner + entering - (histogram(barely_in & failing) if rule.slack else 0)
            yield stem(rule.without(clause.column), clause.column, misses - failing, counted)

    def _shoots(
        self, stem: Stem, hopes: Floats, to_beat: float, price: float
    ) -> Iterator[tuple[Draft, float]]:
        """The stem alone, refitted, or with a clause on the most hopeful column; with gains."""
        rule, bare = stem.rule, stem.sure + float(stem.gains.sum())
        if len(rule.clauses) > rule.slack:
            yield rule, bare
        if stem.dropped is not None and rule.slack:
            yield rule._replace(slack=rule.slack - 1), stem.sure
        columns = [] if stem.dropped is None else [stem.dropped]
        # The bins hide the best threshold, so a column need promise only half its price.
        if bare + hopes.max() - price * (self.evidence.cost(rule) + 0.5) > to_beat:
            columns.append(int(hopes.argmax()))
        for column in columns:
            for clause, gain in self._clauses(column, stem.rows, stem.gains, price):
                yield rule.with_clause(clause), stem.sure + gain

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
            codes, places = np.unique(np.append(cells, [MISSING]), return_inverse=True)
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
