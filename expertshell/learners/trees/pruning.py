"""Cutting a grown tree back to what the rows can support."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from expertshell.learners.trees.binning import Floats
from expertshell.learners.trees.growing import Grower, add_rows, descend
from expertshell.learners.trees.significance import p_value
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import TOLERANCE, Classes, Numbers, Target
from expertshell.learners.trees.tree import Node, Sample, pool

ENOUGH_HELD_OUT = 20_000  # rows; further folds would not change the choice of a size
PRICES = 100  # that cost-complexity pruning tries
PARAMETER_PRICE = 1.5  # 1 would be unbiased, had the leaves not been chosen to fit

type Losses = dict[Node, float]  # children before their parents


def prune_by_chi_squared(root: Node, target: Target, significance: float) -> None:
    """Remove, from the bottom up, each test over leaves that chance could explain.

    A node's test is the best of many, and the tree has many nodes. So the significance is shared
    out over the tests tried, and over the nodes in proportion to their rows.
    """
    for node in root.bottom_up():
        if node.split and not any(child.children for child in node.children):
            share = target.count(node.sums) / target.count(root.sums) / node.split.tried
            if p_value(node.children, target) >= significance * share:
                node.make_leaf()


class Pessimist:
    """C4.5's pruning: a leaf's error rate is taken at the top of its confidence interval."""

    def __init__(self, splitter: Splitter, confidence: float) -> None:
        self.splitter = splitter
        self.confidence = confidence
        self.deviate = NormalDist().inv_cdf(1 - confidence)
        self.errors: dict[Node, float] = {}  # of each subtree that has been pruned

    def prune(self, root: Node) -> None:
        pending = root.bottom_up()[::-1]
        while pending:
            node = pending.pop()
            as_leaf = self.leaf_errors(node.sums)
            if not node.children:
                self.errors[node] = as_leaf
                continue
            as_tree = sum(self.errors[child] for child in node.children)
            largest = max(node.children, key=lambda child: child.sums.sum())
            as_raised = self._raised_errors(node, largest) if largest.children else math.inf
            # A tenth of an error is C4.5's own bias towards the smaller tree.
            if as_leaf <= min(as_tree, as_raised) + 0.1:
                node.make_leaf()
                self.errors[node] = as_leaf
            elif as_raised <= as_tree + 0.1:
                add_rows(largest, _rows_beside(largest, node), self.splitter)
                node.split, node.children = largest.split, largest.children
                pending += node.walk()
            else:
                self.errors[node] = as_tree

    def _raised_errors(self, node: Node, child: Node) -> float:
        """The errors of a child's subtree, if it took the node's place and all its rows."""
        errors = self.errors[child]
        for reached, sample in descend(child, _rows_beside(child, node), self.splitter):
            if not reached.children:
                sums = reached.sums + self.splitter.target.total(sample)
                errors += self.leaf_errors(sums) - self.errors[reached]
        return errors

    def leaf_errors(self, sums: Floats) -> float:
        weights = self.splitter.target.weigh(sums).tolist()
        rows, weight = sum(sums.tolist()), sum(weights)
        if rows < TOLERANCE:
            return 0.0
        return weight * self.upper_rate(rows * (1 - max(weights) / weight), rows)

    def upper_rate(self, errors: float, rows: float) -> float:
        """Exact for no errors, the normal approximation from one, and a straight line between."""
        if errors < 1:
            none: float = 1 - self.confidence ** (1 / rows)
            return none + errors * (self.upper_rate(1, rows) - none)
        rate, z = (errors + 0.5) / rows, self.deviate
        if rate >= 1:
            return 1.0
        margin = z * math.sqrt(rate * (1 - rate) / rows + (z / rows / 2) ** 2)
        return (rate + z * z / rows / 2 + margin) / (1 + z * z / rows)


def prune_by_expected_error(root: Node, target: Numbers) -> None:
    """Pessimistic pruning for numbers: error is raised for each parameter and each test chosen."""
    nodes = root.bottom_up()
    sums = np.array([node.sums for node in nodes]).T
    noise = target.scatter(sums) / np.maximum(sums[0] - target.parameters, 1)
    as_leaves = noise * (sums[0] + PARAMETER_PRICE * target.parameters)
    errors: dict[Node, float] = {}
    for node, as_leaf, rows in zip(nodes, as_leaves.tolist(), sums[0].tolist(), strict=True):
        errors[node] = as_leaf
        if node.split:
            choice = 1 + 2 * math.log(node.split.tried) / rows
            errors[node] = min(as_leaf, choice * sum(errors[child] for child in node.children))
            if errors[node] == as_leaf:
                node.make_leaf()


def _rows_beside(child: Node, parent: Node) -> Sample:
    return pool([sibling.gather() for sibling in parent.children if sibling is not child])


def prune_by_cost_complexity(
    root: Node, sample: Sample, grower: Grower, folds: int, rng: np.random.Generator
) -> None:
    """Keep the subtree of least loss + price × leaves, at the price that cross-validates best."""
    splitter, target = grower.splitter, grower.splitter.target
    (losses,) = leaf_losses(root, target)
    if not root.children or losses[root] <= 0:
        root.make_leaf()
        return
    prices = _prices(root, losses)
    by_fold = []
    for training, held_out in _folds(sample, target, folds, rng):
        tree = grower.grow(training)
        met = {node: target.total(part) for node, part in descend(tree, held_out, splitter)}
        share = len(training.rows) / len(sample.rows)
        own, others = leaf_losses(tree, target, met)
        by_fold.append(_loss_when_pruned(tree, own, others, prices * share))
    best = _last_as_good_as_best(np.array(by_fold) / losses[root])
    for node, is_cut in cuts(losses, prices[best : best + 1]):
        if node.children and is_cut[0]:
            node.make_leaf()


def _last_as_good_as_best(by_fold: Floats) -> int:
    """The highest price that trails the best by no more than the standard error of its lag."""
    lag = by_fold - by_fold[:, [by_fold.sum(axis=0).argmin()]]
    standard_error = lag.std(axis=0) / math.sqrt(max(len(lag) - 1, 1))
    return int((lag.mean(axis=0) <= standard_error + TOLERANCE).nonzero()[0][-1])


def leaf_losses(root: Node, target: Target, *others: dict[Node, Floats]) -> list[Losses]:
    """What each node would lose as a leaf: on its own rows, and on any others that it has met."""
    nodes, fitted, nothing = root.bottom_up(), target.fitted(root), np.zeros(target.width)
    met = [[x.sums for x in nodes], *([sums.get(x, nothing) for x in nodes] for sums in others)]
    answers = np.array([fitted[node] for node in nodes]).T
    losses = [target.loss(answers, np.array(sums).T).tolist() for sums in met]
    return [dict(zip(nodes, each, strict=True)) for each in losses]


def _prices(root: Node, losses: Losses) -> Floats:
    """From below the least that any test saves, up to a price at which none pays."""
    savings = [loss - sum(losses[x] for x in n.children) for n, loss in losses.items() if n.split]
    least = min((saved for saved in savings if saved > 1e-12 * losses[root]), default=losses[root])
    return np.geomspace(least / 8, 2 * losses[root], PRICES)


def cuts(losses: Losses, prices: Floats) -> Iterator[tuple[Node, np.ndarray]]:
    """Each node from the bottom up, and at each price whether it costs least as a leaf."""
    costs: dict[Node, Floats] = {}
    for node, loss in losses.items():
        as_leaf = loss + prices
        as_tree = sum(costs.pop(child) for child in node.children) if node.children else as_leaf
        costs[node] = np.minimum(as_leaf, as_tree)
        yield node, as_leaf <= as_tree


def _loss_when_pruned(root: Node, own: Losses, held_out: Losses, prices: Floats) -> Floats:
    losses: dict[Node, Floats] = {}
    for node, is_cut in cuts(own, prices):
        losses[node] = np.where(is_cut, held_out[node], sum(losses.pop(x) for x in node.children))
    return losses[root]


def _folds(
    sample: Sample, target: Target, folds: int, rng: np.random.Generator
) -> Iterator[tuple[Sample, Sample]]:
    fold = deal(sample, target, folds, rng)
    for held_out in range(folds_needed(len(fold), folds)):
        yield sample.pick(fold != held_out), sample.pick(fold == held_out)


def folds_needed(rows: int, folds: int) -> int:
    return min(folds, rows, math.ceil(ENOUGH_HELD_OUT * folds / rows))


def deal(sample: Sample, target: Target, hands: int, rng: np.random.Generator) -> np.ndarray:
    """A random hand for each row, such that every hand has its share of each class."""
    order = rng.permutation(len(sample.rows))
    if isinstance(target, Classes):
        order = order[target.labels[sample.rows[order]].argsort(kind="stable")]
    hand = np.empty(len(order), np.intp)
    hand[order] = np.arange(len(order)) % hands
    return hand
