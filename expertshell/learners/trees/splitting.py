"""Finding the best split of each node, and stating its test in the column's own values."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from expertshell.learners.trees.binning import Floats, Ints, Kind
from expertshell.learners.trees.decimals import shortest_between
from expertshell.learners.trees.scoring import Judge, Survey
from expertshell.learners.trees.tallies import (
    CHUNK,
    Tally,
    histogram,
    is_large,
    tally_histogram,
    tally_sorted,
)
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

MOST_SUMS = 1 << 22  # in one tally; this bounds the memory for wide tables and many classes


@dataclass(frozen=True)
class Splitter(Judge):
    explain: bool = False
    # Given some nodes, which columns each may test: column by node. By default, all.
    offer: Callable[[list[Node]], np.ndarray] | None = field(default=None, kw_only=True)

    def best_splits(self, nodes: Sequence[Node]) -> Iterator[tuple[Node, Split]]:
        """The nodes that can be split, each with its best split."""
        for batch, tally in self._tallies(nodes):
            if not len(tally.codes):
                continue
            survey = Survey(self, batch, tally)
            # The columns that were left off a shortlist were tried too.
            listed = len(survey.columns) / len(self.inputs.features)
            scale = 1 / listed if self._is_crowded(batch[0]) else 1.0
            tried = survey.tests_tried() * scale
            for run in survey.winners(self.offer(batch) if self.offer else None):
                owner, gain = survey.owners.item(run), survey.gains.item(run)
                contest = self._contest(survey, owner) if self.explain else None
                yield batch[owner], Split(self._test(survey, run), gain, tried.item(run), contest)

    def _tallies(self, nodes: Sequence[Node]) -> Iterator[tuple[list[Node], Tally]]:
        inputs, target = self.inputs, self.target
        batch: list[Node] = []
        pending = 0
        for node in nodes:
            if is_large(node.sample, inputs):
                if node.histogram is None:
                    node.histogram = histogram(node.sample, inputs, target)
                yield [node], tally_histogram(node.histogram, inputs, target)
                continue
            node.histogram = None
            if self._is_crowded(node):
                yield [node], tally_sorted([node], inputs, target, self._shortlist(node))
                continue
            batch.append(node)
            pending += len(node.sample.rows)
            if pending * len(inputs.features) * target.width > 2 * CHUNK:
                yield batch, tally_sorted(batch, inputs, target)
                batch, pending = [], 0
        if batch:
            yield batch, tally_sorted(batch, inputs, target)

    def _is_crowded(self, node: Node) -> bool:
        sums = len(node.sample.rows) * len(self.inputs.features) * self.target.width
        return node.histogram is None and sums > MOST_SUMS

    def _shortlist(self, node: Node) -> Ints:
        """When a node's columns are too many to tally together, those that gain most."""
        gains = np.full(len(self.inputs.features), -np.inf)
        step = max(1, MOST_SUMS // (len(node.sample.rows) * self.target.width))
        for block in np.split(np.arange(len(gains)), range(step, len(gains), step)):
            tally = tally_sorted([node], self.inputs, self.target, block)
            if len(tally.codes):
                survey = Survey(self, [node], tally)
                gains[survey.columns] = survey.gains
        return np.sort(np.argsort(-gains, kind="stable")[:step])

    def _test(self, survey: Survey, run: int) -> Test:
        tally, column, cut = survey.tally, survey.columns.item(run), survey.best.cut.item(run)
        feature = self.inputs.features[column]
        if feature.kind is Kind.NUMBER:
            node = survey.nodes[survey.owners.item(run)]
            if node.histogram is None or len(self.inputs.bins[column]) > feature.size:
                return self._threshold(column, tally.codes.item(cut), tally.codes.item(cut + 1))
            return self._threshold(column, *self._look_inside_bins(survey, run))
        start = tally.starts[run]
        present = slice(start, start + tally.lengths[run])
        if survey.best.by_value[run]:
            route = _branch_per_value(feature.size, tally.codes[present], feature.kind)
        elif feature.kind is Kind.CATEGORY:
            counts = self.target.count(tally.sums[:, present])
            route = _two_sets(feature.size, tally.codes[present], counts, cut - start)
        else:
            route = np.arange(feature.size) > (tally.codes[cut] + tally.codes[cut + 1] - 1) // 2
        return Grouping(column, np.append(route, MISSING), int(route.max()) + 1)

    def _look_inside_bins(self, survey: Survey, run: int) -> tuple[int, int]:
        """The codes either side of the best exact cut in the two bins that meet at the run's."""
        tally, column, cut = survey.tally, survey.columns[run], survey.best.cut[run]
        sample, bins = survey.nodes[survey.owners[run]].sample, self.inputs.bins[column]
        codes = self.inputs.codes[column].take(sample.rows)
        low, high = bins.item(tally.codes[cut]), bins.item(tally.codes[cut + 1] + 1)
        near = (codes >= low) & (codes < high)
        present, entries = np.unique(codes.compress(near), return_inverse=True)
        sums = self.target.tally(sample.pick(near), entries[None], len(present))
        below = tally.sums[:, tally.starts[run] : cut].sum(axis=1, keepdims=True)
        left = below + sums.cumsum(axis=1)[:, :-1]
        best = self.remainders(left, survey.known[:, [run]] - left).argmin()
        return present.item(best), present.item(best + 1)

    def _threshold(self, column: int, below: int, above: int) -> Threshold:
        feature = self.inputs.features[column]
        low, high = feature.numbers.item(below), feature.numbers.item(above)
        if math.isnan(high):  # a gap, taken for a value: the test is whether the number is known
            return Threshold(column, feature.size - 2, math.inf)
        value = (low + high) // 2 if type(feature.domain) is Date else shortest_between(low, high)
        if above > below + 1:  # other nodes' rows lie in between
            below = int(feature.numbers.searchsorted(value, "right")) - 1
        return Threshold(column, below, value)

    def _contest(self, survey: Survey, owner: int) -> Contest:
        sums, best = survey.nodes[owner].sums, survey.best
        weight, prices = self.target.weight(sums), survey.prices(best)
        figures = np.array([best.gain / weight, prices / weight, survey.ratios(best)]).T
        runs = ((survey.owners == owner) & (best.gain > -np.inf)).nonzero()[0].tolist()
        return Contest(sums, [Candidate(self._test(survey, x), *figures[x].tolist()) for x in runs])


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
