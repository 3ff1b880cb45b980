"""The one grower behind every tree method."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from expertshell.learners.progress import Meter
from expertshell.learners.trees.significance import p_value
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.tallies import histogram, is_large
from expertshell.learners.trees.tree import NO_ROWS, Node, Sample, Split, divide, pool

_AHEAD = 48
_FEW_ROWS = 2000


class _Offer(NamedTuple):
    """A leaf that waits to be split. The one that gains most sorts first."""

    loss: float
    arrival: int
    leaf: Node
    split: Split


type _Trial = tuple[Node, list[tuple[Node, Split]]]


@dataclass(frozen=True)
class Grower:
    splitter: Splitter
    max_depth: int | None = None
    max_leaves: int | None = None
    early_stop: float | None = None  # the significance that a split must reach
    meter: Meter = field(default_factory=Meter)  # each tree is one of its steps

    def grow(self, sample: Sample) -> Node:
        root = self.plant(sample)
        if self.max_leaves is not None:
            self.best_first(root)
            return root
        leaves = [root]
        while leaves:
            leaves = self._branch(list(self._best_splits(leaves)))
            self.meter.show(1 - sum([len(x.sample.rows) for x in leaves]) / len(sample.rows))
        self.meter.step()
        return root

    def plant(self, sample: Sample) -> Node:
        return Node(self.splitter.target.total(sample), sample)

    def best_first(self, root: Node) -> list[Node]:
        """Split the leaf that gains most, again and again. Returns them in that order."""
        order: list[Node] = []
        arrival = count()
        waiting = [_Offer(-x.gain, next(arrival), root, x) for _, x in self._best_splits([root])]
        ahead: dict[int, _Trial] = {}
        size, limit = 1, self.max_leaves or np.inf
        while size < limit and waiting:
            offer = heapq.heappop(waiting)
            if size + offer.split.test.branches - 1 > limit:
                continue
            if offer.arrival not in ahead:
                likely = [x for x in self._likely(waiting, limit - size) if x.arrival not in ahead]
                is_last = size + offer.split.test.branches - 1 == limit
                ahead |= self._try([offer, *likely], go_on=not is_last)
            twin, splits = ahead.pop(offer.arrival)
            leaf, leaf.histogram = offer.leaf, None
            if twin.children:
                leaf.split, leaf.children, leaf.sample = twin.split, twin.children, NO_ROWS
                for child, split in splits:
                    heapq.heappush(waiting, _Offer(-split.gain, next(arrival), child, split))
                order.append(leaf)
                size += len(leaf.children) - 1
                self.meter.show(size / limit)
        self.meter.step()
        return order

    def _likely(self, waiting: list[_Offer], room: float) -> list[_Offer]:
        """Small leaves that will probably be split soon: several cost little more than one."""
        if self.splitter.offer:  # it draws at random, and must not draw for what is not grown
            return []
        best = heapq.nsmallest(int(min(room // 2, _AHEAD)), waiting)
        return [x for x in best if len(x.leaf.sample.rows) <= _FEW_ROWS]

    def _try(self, offers: list[_Offer], go_on: bool) -> dict[int, _Trial]:
        """Split a copy of each leaf, and find its children's best splits."""
        twins = [Node(x.sums, x.sample, x.depth, histogram=x.histogram) for _, _, x, _ in offers]
        children = self._branch([(x, y.split) for x, y in zip(twins, offers, strict=True)])
        splits = {id(x): split for x, split in self._best_splits(children if go_on else [])}
        return {
            offer.arrival: (twin, [(x, splits[id(x)]) for x in twin.children if id(x) in splits])
            for offer, twin in zip(offers, twins, strict=True)
        }

    def _best_splits(self, leaves: Sequence[Node]) -> Iterator[tuple[Node, Split]]:
        leaves = [leaf for leaf in leaves if leaf.depth != self.max_depth]
        if not leaves or not self.splitter.inputs.features:
            return iter(())
        target, sums = self.splitter.target, np.array([leaf.sums for leaf in leaves]).T
        worth_it = target.is_mixed(sums) & (target.count(sums) > 1.999 * self.splitter.min_leaf)
        return self.splitter.best_splits([leaves[i] for i in worth_it.nonzero()[0].tolist()])

    def _branch(self, splits: Sequence[tuple[Node, Split]]) -> list[Node]:
        """Give each leaf its test, and return the new leaves."""
        if not splits:
            return []
        inputs, target = self.splitter.inputs, self.splitter.target
        samples = [s for leaf, split in splits for s in divide(split.test, inputs, leaf.sample)]
        owners = np.arange(len(samples)).repeat([len(sample.rows) for sample in samples])
        sums = target.tally(pool(samples), owners[None], len(samples)).T
        parts = zip(sums, samples, strict=True)
        leaves: list[Node] = []
        for leaf, split in splits:
            children = [Node(*part, leaf.depth + 1) for part in islice(parts, split.test.branches)]
            if self.early_stop is None or self._is_significant(split, children):
                self._hand_down_histogram(leaf, children)
                leaf.split, leaf.children, leaf.sample = split, children, NO_ROWS
                leaves += children
            leaf.histogram = None
        return leaves

    def _is_significant(self, split: Split, children: list[Node]) -> bool:
        return p_value(children, self.splitter.target) * split.tried < (self.early_stop or 1)

    def _hand_down_histogram(self, parent: Node, children: list[Node]) -> None:
        """The largest child's histogram is its parent's less its sibling's: no need to count."""
        if parent.histogram is None or parent.depth + 1 == self.max_depth:
            return
        inputs, target = self.splitter.inputs, self.splitter.target
        *others, largest = sorted(children, key=lambda child: len(child.sample.rows))
        if len(others) == 1 and is_large(largest.sample, inputs):
            others[0].histogram = histogram(others[0].sample, inputs, target)
            largest.histogram = parent.histogram - others[0].histogram


def descend(root: Node, sample: Sample, splitter: Splitter) -> Iterator[tuple[Node, Sample]]:
    """Send rows down a grown tree: each node that some reach, with those rows, parents first."""
    stack = [(root, sample)]
    while stack:
        node, sample = stack.pop()
        if len(sample.rows):
            yield node, sample
            if node.split:
                shares = None
                if any(splitter.inputs.has_gaps):
                    shares = splitter.target.count(np.array([c.sums for c in node.children]).T)
                parts = divide(node.split.test, splitter.inputs, sample, shares)
                stack += zip(node.children, parts, strict=True)


def add_rows(root: Node, sample: Sample, splitter: Splitter) -> None:
    """Let a grown tree count rows that it was not grown on."""
    for node, part in list(descend(root, sample, splitter)):
        node.sums = node.sums + splitter.target.total(part)
        if not node.children:
            node.sample = pool([node.sample, part])
