"""Scoring every test that a tally allows, to find each column's best at each node."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from expertshell.learners.trees.binning import Floats, Inputs, Ints, Kind
from expertshell.learners.trees.criteria import Criterion, x_log_x
from expertshell.learners.trees.tallies import Tally
from expertshell.learners.trees.targets import TINY, TOLERANCE, Target
from expertshell.learners.trees.tree import Node

DUST = 1e-13  # the share of an impurity that may be rounding
MANY_VALUES = 20  # a column with more categories than this can fit noise, and pays for that
LENIENCE = 4  # the power that spares a column which is well clear of chance
LEAST_TRUST = 1e-6  # so that such a column can still be the last resort


@dataclass(frozen=True)
class Judge:
    """What tests are allowed, and how they are scored."""

    inputs: Inputs
    target: Target
    criterion: Criterion
    min_leaf: float = 1
    multiway: bool = False  # a branch for each category, rather than two sets of them
    gain_ratio: bool = False

    @property
    def has_sets(self) -> bool:
        """Whether categories may be cut into two sets. Only the textbook's ID3 goes without."""
        return self.gain_ratio or not self.multiway

    @cached_property
    def many_valued(self) -> np.ndarray:
        """For each column, whether it pays for what chance would gain."""
        many = [x.kind is Kind.CATEGORY and x.size > MANY_VALUES for x in self.inputs.features]
        return np.array(many if self.has_sets else [False] * len(many), bool)

    def impurity(self, sums: Floats) -> Floats:
        return self.criterion.impurity(self.target.weigh(sums))

    def is_big_enough(self, sums: Floats) -> np.ndarray:
        return self.target.count(sums) >= self.min_leaf * (1 - 100 * TOLERANCE)

    def remainders(self, left: Floats, right: Floats) -> Floats:
        """What each binary test leaves, or ∞ if one of its branches is too small."""
        with np.errstate(all="ignore"):  # an empty branch's sums are dust
            remainders = self.criterion.remainder(self.target.weigh(left), self.target.weigh(right))
        remainders[~(self.is_big_enough(left) & self.is_big_enough(right))] = np.inf
        return remainders


class Scores(NamedTuple):
    """A test for each run of a tally."""

    gain: Floats  # −∞ if the column cannot split the node
    cut: Ints  # for a binary test, the last entry of its first branch
    by_value: np.ndarray  # whether it has one branch for each value instead
    tried: np.ndarray


class Survey:
    """The best test on each column at each of some nodes."""

    def __init__(self, judge: Judge, nodes: list[Node], tally: Tally) -> None:
        self.judge, self.nodes, self.tally = judge, nodes, tally
        self.columns, self.owners = np.divmod(tally.runs, len(nodes))
        as_sets = self._is_kind(Kind.CATEGORY) & (tally.lengths > 2)
        self.is_many_valued = judge.many_valued[self.columns]
        if judge.has_sets and as_sets.any():
            self.tally = _order_categories(tally, as_sets, judge.target)
        self.known = self.tally.add_up(self.tally.sums)
        self.best = self._binary_tests(as_sets)
        if judge.multiway and (by_value := self._is_kind(Kind.CATEGORY, Kind.INTERVALS)).any():
            multiway = self._multiway_tests()
            if judge.gain_ratio:  # it alone can weigh two sets against many branches
                by_value &= ~(as_sets & (self.ratios(self.best) > self.ratios(multiway)))
            self.best = Scores(*map(np.where, [by_value] * 4, multiway, self.best))

    def _is_kind(self, *kinds: Kind) -> np.ndarray:
        return np.array([x.kind in kinds for x in self.judge.inputs.features])[self.columns]

    def _binary_tests(self, as_sets: np.ndarray) -> Scores:
        tally = self.tally
        left = tally.running(self.known)
        remainders = self.judge.remainders(left, tally.spread(self.known) - left)
        remainders[tally.starts + tally.lengths - 1] = np.inf
        least = np.minimum.reduceat(remainders, tally.starts)
        best = (remainders <= tally.spread(least + DUST * np.abs(least))).nonzero()[0]
        cuts = tally.lengths - 1.0
        tried = np.where(as_sets, 2 ** np.minimum(cuts, 1000) - 1, cuts)
        first_best = best[best.searchsorted(tally.starts)]
        return Scores(self._gain(least), first_best, np.zeros(len(least), bool), tried)

    def _multiway_tests(self) -> Scores:
        tally = self.tally
        allowed = tally.add_up(self.judge.is_big_enough(tally.sums).astype(float)) >= 2
        remainder = np.where(allowed, tally.add_up(self.judge.impurity(tally.sums)), np.inf)
        return Scores(self._gain(remainder), tally.starts, np.ones_like(allowed), allowed * 1.0)

    def _gain(self, remainder: Floats) -> Floats:
        impurity = self.judge.impurity(self.known)
        gain = impurity - remainder
        gain[np.abs(gain) < DUST * np.abs(impurity)] = 0  # so that tests which gain nothing tie
        return gain

    @cached_property
    def _whole(self) -> Floats:
        """For each run, its node's sums: the rows with a gap are in them."""
        return np.array([node.sums for node in self.nodes]).T[:, self.owners]

    def prices(self, tests: Scores) -> Floats:
        """The gain that is put down to chance. Gain ratio charges log₂(cuts tried) / rows."""
        luck = np.maximum(tests.gain, 0) * self.luck
        if not self.judge.gain_ratio:
            return np.asarray(luck)
        row_weight = self.judge.target.weight(self._whole) / self.judge.target.count(self._whole)
        tried = np.maximum(tests.tried, 1)
        choice = np.log2(tried) * row_weight
        price: Floats = np.maximum(choice, luck)
        return price

    @cached_property
    def luck(self) -> Floats:
        """The share of its gain that a many-valued column forfeits, by how near chance it is.

        Dealt at random to m values, n rows give an R² of mean (m − 1)/(n − 1), beta distributed.
        """
        if not self.is_many_valued.any():
            return np.zeros(len(self.columns))
        tally, target = self.tally, self.judge.target
        rows, variation = target.count(self.known), target.variation(self.known)
        between = variation - tally.add_up(target.variation(tally.sums))
        freedom = tally.lengths - 1
        mean = freedom / np.maximum(rows - 1, freedom).clip(min=1)
        by_chance = variation * (mean + np.sqrt(2 * mean * (1 - mean) / (rows + 1)))
        share = by_chance / np.maximum(between, by_chance).clip(min=TINY)
        return np.asarray(np.clip(share, 0, 1 - LEAST_TRUST) ** LENIENCE * self.is_many_valued)

    def tests_tried(self) -> Floats:
        """For each run, the tests at its node that its own was the best of.

        The countless sets of a many-valued column count in full against that column alone.
        """
        tried = self.best.tried
        shared = np.where(self.is_many_valued, np.minimum(tried, self.tally.lengths), tried)
        return np.asarray(np.bincount(self.owners, shared)[self.owners] + (tried - shared))

    @cached_property
    def gains(self) -> Floats:
        """Those of the best tests, less what they owe to luck."""
        return self.best.gain * (1 - self.luck)

    def ratios(self, tests: Scores) -> Floats:
        """Gain over the entropy of the branches' sizes. The gaps count as one more branch."""
        tally, weight = self.tally, self.judge.target.weight
        weights, known, whole = weight(tally.sums), weight(self.known), weight(self._whole)
        running = weights.cumsum()
        left = running[tests.cut] - running[tally.starts] + weights[tally.starts]
        binary = x_log_x(left) + x_log_x(known - left)
        branches = np.where(tests.by_value, tally.add_up(x_log_x(weights)), binary)
        gaps = np.where(whole - known > TOLERANCE, whole - known, 0)
        entropy: Floats = np.maximum(x_log_x(whole) - branches - x_log_x(gaps), TOLERANCE)
        return (tests.gain - self.prices(tests)) / entropy

    def _merits(self) -> Floats:
        """The gains; or the gain ratios, of the tests that gain at least their node's average."""
        if not self.judge.gain_ratio:
            return self.gains
        gain = np.maximum(self.best.gain - self.prices(self.best), 0)
        useful = gain > TOLERANCE
        average = np.bincount(self.owners, gain) / np.maximum(np.bincount(self.owners, useful), 1)
        eligible = useful & (gain >= average[self.owners] * (1 - TOLERANCE))
        return np.where(eligible, self.ratios(self.best), -np.inf)

    def winners(self, offered: np.ndarray | None = None) -> list[int]:
        """The best run of each node that has a test; of equals, that of the earliest column.

        A node looks beyond the columns that it is offered only if none of them can split it.
        """
        merits = np.full((len(self.judge.inputs.features), len(self.nodes)), -np.inf)
        merits[self.columns, self.owners] = self._merits()
        if offered is not None:
            merits[~offered & (offered & (merits > -np.inf)).any(axis=0)] = -np.inf
        best = merits.max(axis=0)
        columns = (merits >= best - TOLERANCE * np.abs(best)).argmax(axis=0)
        owners = (best > -np.inf).nonzero()[0]
        return list(self.tally.runs.searchsorted(columns[owners] * len(best) + owners).tolist())


def _order_categories(tally: Tally, as_sets: np.ndarray, target: Target) -> Tally:
    """Line the categories up, so that the best pair of sets is a cut like any other.

    For a number or two classes that is exact. More classes are lined up along the direction
    in which the categories differ most, found by power iteration.
    """
    chosen = tally.spread(as_sets).nonzero()[0]
    runs = tally.spread(tally.runs)[chosen]
    sets = Tally.of(tally.sums.take(chosen, axis=1), tally.codes[chosen], runs)
    profiles = target.profile(sets.sums)
    position = profiles[-1]
    if len(profiles) > 2:
        offsets = profiles - sets.spread(target.profile(sets.add_up(sets.sums)))
        weights = target.weight(sets.sums)
        position = np.sqrt(np.arange(2, len(offsets) + 2)) @ offsets
        for _ in range(8):
            axis = sets.add_up(offsets * (weights * position))
            axis /= np.abs(axis).max(axis=0) + TINY
            position = (offsets * sets.spread(axis)).sum(axis=0)
    order = np.arange(len(tally.codes))
    order[chosen] = chosen[np.lexsort((position.round(12), runs))]
    return tally._replace(sums=tally.sums.take(order, axis=1), codes=tally.codes[order])
