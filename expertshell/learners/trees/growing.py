"""The one grower behind every tree method."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice

import numpy as np

from expertshell.learners.progress import Meter
from expertshell.learners.trees.significance import p_value
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.tallies import histogram, is_large
from expertshell.learners.trees.tree import NO_ROWS, Node, Sample, Split, divide, pool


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
        waiting: list[tuple[float, int, Node, Split]] = []
        arrival = count()
        size, limit = 1, self.max_leaves or np.inf
        leaves = [root]
        while size < limit:
            for leaf, split in self._best_splits(leaves):
                heapq.heappush(waiting, (-split.gain, next(arrival), leaf, split))
            if not waiting:
                break
            *_, leaf, split = heapq.heappop(waiting)
            fits = size + split.test.branches - 1 <= limit
            leaves = self._branch([(leaf, split)]) if fits else []
            if leaves:
                order.append(leaf)
                size += len(leaves) - 1
                self.meter.show(size / limit)
        self.meter.step()
        return order

    def _best_splits(self, leaves: Sequence[Node]) -> Iterator[tuple[Node, Split]]:
        if not leaves or leaves[0].depth == self.max_depth or not self.splitter.inputs.features:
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
        depth = splits[0][0].depth + 1
        nodes = (Node(total, sample, depth) for total, sample in zip(sums, samples, strict=True))
        leaves: list[Node] = []
        for leaf, split in splits:
            children = list(islice(nodes, split.test.branches))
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
