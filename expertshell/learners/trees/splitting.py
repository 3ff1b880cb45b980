"""Finding the best test at each node: every column's best, and then the best of those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from expertshell.learners.trees.binning import Floats, Inputs, Ints, Kind
from expertshell.learners.trees.criteria import Criterion, x_log_x
from expertshell.learners.trees.decimals import shortest_between
from expertshell.learners.trees.tallies import (
    CHUNK,
    Tally,
    histogram,
    is_large,
    tally_histogram,
    tally_sorted,
)
from expertshell.learners.trees.targets import TINY, TOLERANCE, Target
from expertshell.learners.trees.tree import (
    Candidate,
    Contest,
    Grouping,
    Node,
    Split,
    Test,
    Threshold,
)
from expertshell.model.domains import Date
from expertshell.tables.column import MISSING


class Scores(NamedTuple):
    """The best test in each run of a tally."""

    gain: Floats  # −∞ if the column cannot split the node
    cut: Ints  # for a binary test, the last entry of its first branch
    by_value: np.ndarray  # whether it has one branch for each value instead
    tried: Floats


@dataclass(frozen=True)
class Splitter:
    inputs: Inputs
    target: Target
    criterion: Criterion
    min_leaf: float = 1
    multiway: bool = False  # a branch for each category, rather than two sets of them
    gain_ratio: bool = False
    explain: bool = False

    def best_splits(self, nodes: Sequence[Node]) -> Iterator[tuple[Node, Split]]:
        """The nodes that can be split, each with its best split."""
        for batch, tally in self._tallies(nodes):
            if not len(tally.codes):
                continue
            sums = np.array([node.sums for node in batch]).T
            tally, scores = self._score(tally, sums)
            merit = self._ratios(scores, tally, sums) if self.gain_ratio else scores.gain
            for owner, run, tried in self._winners(merit, scores, tally, len(batch)):
                node = batch[owner]
                test = self._test(node, tally, scores, run, len(batch))
                contest = self._contest(batch, owner, tally, scores) if self.explain else None
                yield node, Split(test, scores.gain.item(run), tried, contest)

    def _tallies(self, nodes: Sequence[Node]) -> Iterator[tuple[list[Node], Tally]]:
        inputs, target = self.inputs, self.target
        batch: list[Node] = []
        cells = 0
        for node in nodes:
            if is_large(node.sample, inputs):
                if node.histogram is None:
                    node.histogram = histogram(node.sample, inputs, target)
                yield [node], tally_histogram(node.histogram, inputs, target)
                continue
            node.histogram = None
            batch.append(node)
            cells += len(node.sample.rows) * len(inputs.features)
            if cells * target.width > 2 * CHUNK:
                yield batch, tally_sorted(batch, inputs, target)
                batch, cells = [], 0
        if batch:
            yield batch, tally_sorted(batch, inputs, target)

    def _is_kind(self, tally: Tally, nodes: int, *kinds: Kind) -> np.ndarray:
        return np.array([f.kind in kinds for f in self.inputs.features])[tally.runs // nodes]

    def _score(self, tally: Tally, sums: Floats) -> tuple[Tally, Scores]:
        """Each run's best test. Under gain ratio, a branch per value competes with two sets."""
        nodes = sums.shape[1]
        by_value = self._is_kind(tally, nodes, Kind.CATEGORY, Kind.INTERVALS) & self.multiway
        tried = tally.lengths - 1.0
        as_sets = self._is_kind(tally, nodes, Kind.CATEGORY) & (tried > 1)
        if (self.gain_ratio or not self.multiway) and as_sets.any():
            tally = self._order_categories(tally, as_sets)
            tried = np.where(as_sets, 2 ** np.minimum(tried, 500) - 1, tried)
        known = tally.add_up(tally.sums)
        impurity = self.criterion.impurity(self.target.weigh(known))
        remainder, cut = self._best_cuts(tally, known)
        binary = Scores(_gain(impurity, remainder), cut, np.zeros_like(by_value), tried)
        if not by_value.any():
            return tally, binary
        gain = _gain(impurity, self._remainder_by_value(tally))
        multiway = Scores(gain, cut, by_value, np.minimum(tried, 1))
        if self.gain_ratio:
            sets_win = self._ratio(binary, tally, sums) > self._ratio(multiway, tally, sums)
            by_value = by_value & ~(as_sets & sets_win)
        return tally, Scores(*map(np.where, [by_value] * 4, multiway, binary))

    def remainders(self, left: Floats, right: Floats) -> Floats:
        """What each binary test leaves, or ∞ if one of its branches is too small."""
        target = self.target
        with np.errstate(all="ignore"):  # an empty branch's sums are dust
            remainders = self.criterion.remainder(target.weigh(left), target.weigh(right))
        smaller = np.minimum(target.count(left), target.count(right))
        remainders[smaller < self.min_leaf * (1 - 100 * TOLERANCE)] = np.inf
        return remainders

    def _best_cuts(self, tally: Tally, known: Floats) -> tuple[Floats, Ints]:
        left = tally.sums.copy()
        left[:, tally.starts[1:]] -= known[:, :-1]  # so that the running sum restarts with each run
        np.cumsum(left, axis=1, out=left)
        remainders = self.remainders(left, tally.spread(known) - left)
        remainders[tally.starts + tally.lengths - 1] = np.inf
        least = np.minimum.reduceat(remainders, tally.starts)
        best = (remainders <= tally.spread(least + 1e-13 * np.abs(least))).nonzero()[0]
        return least, best[best.searchsorted(tally.starts)]

    def _remainder_by_value(self, tally: Tally) -> Floats:
        remainder = tally.add_up(self.criterion.impurity(self.target.weigh(tally.sums)))
        big_enough = self.target.count(tally.sums) >= self.min_leaf * (1 - 100 * TOLERANCE)
        return np.where(tally.add_up(big_enough.astype(float)) >= 2, remainder, np.inf)

    def _order_categories(self, tally: Tally, as_sets: np.ndarray) -> Tally:
        """Line the categories up, so that the best pair of sets is a cut like any other.

        For a number or two classes that is exact. More classes are lined up along the direction
        in which the categories differ most, found by power iteration.
        """
        chosen = tally.spread(as_sets).nonzero()[0]
        runs = tally.spread(tally.runs)[chosen]
        sets = Tally.of(tally.sums.take(chosen, axis=1), tally.codes[chosen], runs)
        profiles = self.target.profile(sets.sums)
        position = profiles[-1]
        if len(profiles) > 2:
            offsets = profiles - sets.spread(self.target.profile(sets.add_up(sets.sums)))
            weights = self.target.weight(sets.sums)
            position = np.sqrt(np.arange(2, len(offsets) + 2)) @ offsets
            for _ in range(8):
                axis = sets.add_up(offsets * (weights * position))
                axis /= np.abs(axis).max(axis=0) + TINY
                position = (offsets * sets.spread(axis)).sum(axis=0)
        order = np.arange(len(tally.codes))
        order[chosen] = chosen[np.lexsort((position.round(12), runs))]
        return tally._replace(sums=tally.sums.take(order, axis=1), codes=tally.codes[order])

    def _prices(self, scores: Scores, tally: Tally, sums: Floats) -> Floats:
        """C4.5's price for a choice of many cuts: log₂(cuts tried) / rows."""
        row_weight = self.target.weight(sums) / self.target.count(sums)
        return np.log2(np.maximum(scores.tried, 1)) * row_weight[tally.runs % len(row_weight)]

    def _split_entropy(self, scores: Scores, tally: Tally, sums: Floats) -> Floats:
        """The entropy of the branches' own sizes. The rows that cannot answer count as a branch."""
        weights = self.target.weight(tally.sums)
        whole = self.target.weight(sums)[tally.runs % sums.shape[1]]
        known, running = tally.add_up(weights), weights.cumsum()
        left = running[scores.cut] - running[tally.starts] + weights[tally.starts]
        binary = x_log_x(left) + x_log_x(known - left)
        branches = np.where(scores.by_value, tally.add_up(x_log_x(weights)), binary)
        gaps = np.where(whole - known > TOLERANCE, whole - known, 0)
        return np.maximum(x_log_x(whole) - branches - x_log_x(gaps), TOLERANCE)

    def _ratio(self, scores: Scores, tally: Tally, sums: Floats) -> Floats:
        gain = scores.gain - self._prices(scores, tally, sums)
        return gain / self._split_entropy(scores, tally, sums)

    def _ratios(self, scores: Scores, tally: Tally, sums: Floats) -> Floats:
        """The gain ratio of the tests that gain at least the average, and −∞ for the others."""
        gain = np.maximum(scores.gain - self._prices(scores, tally, sums), 0)
        owners, useful = tally.runs % sums.shape[1], gain > TOLERANCE
        average = np.bincount(owners, gain) / np.maximum(np.bincount(owners, useful), 1)
        eligible = useful & (gain >= average[owners] * (1 - TOLERANCE))
        return np.where(eligible, gain / self._split_entropy(scores, tally, sums), -np.inf)

    def _winners(
        self, merit: Floats, scores: Scores, tally: Tally, nodes: int
    ) -> Iterator[tuple[int, int, float]]:
        """Each node that has a test, its best run (of equals, the first), and the tests tried."""
        by_column = np.full((len(self.inputs.features), nodes), -np.inf)
        by_column.ravel()[tally.runs] = merit
        best = by_column.max(axis=0)
        columns = (by_column >= best - TOLERANCE * np.abs(best)).argmax(axis=0)
        owners = (best > -np.inf).nonzero()[0]
        runs = tally.runs.searchsorted(columns[owners] * nodes + owners)
        tried = np.bincount(tally.runs % nodes, scores.tried)[owners]
        return zip(owners.tolist(), runs.tolist(), tried.tolist(), strict=True)

    def _test(self, node: Node, tally: Tally, scores: Scores, run: int, nodes: int) -> Test:
        column, cut = tally.runs.item(run) // nodes, scores.cut.item(run)
        feature = self.inputs.features[column]
        if feature.kind is Kind.NUMBER:
            below, above = tally.codes.item(cut), tally.codes.item(cut + 1)
            if node.histogram is not None and self.inputs.shifts[column]:
                below, above = self._look_inside_bins(node, column, tally, run, cut)
            return self._threshold(column, below, above)
        start = tally.starts[run]
        present = slice(start, start + tally.lengths[run])
        codes = tally.codes[present]
        if scores.by_value[run]:
            route = _branch_per_value(feature.size, codes, feature.kind)
        elif feature.kind is Kind.CATEGORY:
            route = _two_sets(
                feature.size, codes, self.target.count(tally.sums[:, present]), cut - start
            )
        else:
            route = np.arange(feature.size) > (tally.codes[cut] + tally.codes[cut + 1] - 1) // 2
        return Grouping(column, np.append(route, MISSING), int(route.max()) + 1)

    def _look_inside_bins(
        self, node: Node, column: int, tally: Tally, run: int, cut: int
    ) -> tuple[int, int]:
        """The codes either side of the best exact cut in the two bins that meet at `cut`."""
        shift = self.inputs.shifts[column]
        low, high = tally.codes.item(cut) << shift, (tally.codes.item(cut + 1) + 1) << shift
        codes = self.inputs.codes[column].take(node.sample.rows)
        near = (codes >= low) & (codes < high)
        present, entries = np.unique(codes.compress(near), return_inverse=True)
        sums = self.target.tally(node.sample.pick(near), entries[None], len(present))
        start = tally.starts[run]
        known = tally.sums[:, start : start + tally.lengths[run]].sum(axis=1, keepdims=True)
        left = tally.sums[:, start:cut].sum(axis=1, keepdims=True) + sums.cumsum(axis=1)[:, :-1]
        best = self.remainders(left, known - left).argmin()
        return present.item(best), present.item(best + 1)

    def _threshold(self, column: int, below: int, above: int) -> Threshold:
        feature = self.inputs.features[column]
        low, high = feature.numbers.item(below), feature.numbers.item(above)
        value = (low + high) // 2 if type(feature.domain) is Date else shortest_between(low, high)
        if above > below + 1:  # other nodes' rows lie in between
            below = int(feature.numbers.searchsorted(value, "right")) - 1
        return Threshold(column, below, value)

    def _contest(self, batch: list[Node], owner: int, tally: Tally, scores: Scores) -> Contest:
        node, sums = batch[owner], np.array([node.sums for node in batch]).T
        weight = self.target.weight(node.sums)
        prices = self._prices(scores, tally, sums) * self.gain_ratio
        ratios = (scores.gain - prices) / self._split_entropy(scores, tally, sums)
        figures = np.array([scores.gain / weight, prices / weight, ratios]).T
        runs = ((tally.runs % len(batch) == owner) & (scores.gain > -np.inf)).nonzero()[0]
        candidates = [
            Candidate(self._test(node, tally, scores, run, len(batch)), *figures[run].tolist())
            for run in runs
        ]
        return Contest(node.sums, candidates)


def _gain(impurity: Floats, remainder: Floats) -> Floats:
    """Without the dust of rounding, so that tests which gain nothing tie."""
    gain = impurity - remainder
    gain[np.abs(gain) < 1e-13 * np.abs(impurity)] = 0
    return gain


def _branch_per_value(size: int, present: Ints, kind: Kind) -> Ints:
    """The categories that no row has here share one last branch."""
    if kind is Kind.INTERVALS:
        return np.arange(size)
    route = np.full(size, len(present))
    route[np.sort(present)] = np.arange(len(present))
    return route


def _two_sets(size: int, present: Ints, counts: Floats, cut: int) -> Ints:
    """The categories that no row has here join the larger set. The first value's set is first."""
    route = np.full(size, counts[cut + 1 :].sum() > counts[: cut + 1].sum(), np.intp)
    route[present] = np.arange(len(present)) > cut
    return np.asarray(route ^ route[0])
