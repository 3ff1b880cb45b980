"""Fragment trees (Mikheev, 1995): nested trees, of which a fitted penalty on size picks one."""

from collections.abc import Callable

import numpy as np

from expertshell.learners.losses import rank_loss
from expertshell.learners.trees.binning import Floats
from expertshell.learners.trees.growing import Grower, add_rows, descend
from expertshell.learners.trees.pruning import deal
from expertshell.learners.trees.targets import TINY, TOLERANCE, Target
from expertshell.learners.trees.tree import Node, Sample

# A tree's loss, from its leaves' sums over the rows that they were fitted to and have met.
Risk = Callable[[Target, Floats, Floats], float]


def mean_loss(target: Target, fitted: Floats, met: Floats) -> float:
    return float(target.loss(fitted, met).sum() / (target.weight(met).sum() + TINY))


def ranking_loss(target: Target, fitted: Floats, met: Floats) -> float:
    scores = target.response(fitted) / (target.count(fitted) + TINY)
    return rank_loss(target.response(met), scores, target.count(met))


def grow_to_fitted_size(
    grower: Grower, sample: Sample, risk: Risk, rng: np.random.Generator
) -> Node:
    """Grow on three quarters of the rows, and learn from the rest what each test costs."""
    splitter, target = grower.splitter, grower.splitter.target
    is_test = deal(sample, target, 4, rng) == 3
    root = grower.plant(sample.pick(~is_test))
    order = grower.best_first(root)
    met = {node: target.total(rows) for node, rows in descend(root, sample.pick(is_test), splitter)}
    leaves, nothing = [root], np.zeros(target.width)
    on_working, on_test = [], []
    for node in [None, *order]:
        if node:
            leaves.remove(node)
            leaves += node.children
        fitted = np.array([leaf.sums for leaf in leaves]).T
        on_working.append(risk(target, fitted, fitted))
        on_test.append(risk(target, fitted, np.array([met.get(x, nothing) for x in leaves]).T))
    for node in reversed(order[fitted_size(np.array(on_working), np.array(on_test)) :]):
        node.make_leaf()
    add_rows(root, sample.pick(is_test), splitter)
    return root


def fitted_size(on_working: Floats, on_test: Floats) -> int:
    """The number of tests that minimises R_work + a·|T| + b, the line fitted to R_test − R_work."""
    sizes = np.arange(len(on_working))
    slope = np.polyfit(sizes, on_test - on_working, 1)[0] if len(sizes) > 1 else 0
    estimate = on_working + max(slope, 0) * sizes
    return int((estimate <= estimate.min() + TOLERANCE * on_working[0]).argmax())
