"""Windowing: learn from a few rows, and then from those that the tree gets wrong."""

import numpy as np

from expertshell.learners.trees.growing import Grower, add_rows, descend
from expertshell.learners.trees.targets import Classes
from expertshell.learners.trees.tree import Node, Sample


def grow_by_windowing(
    grower: Grower, classes: Classes, sample: Sample, size: int, rng: np.random.Generator
) -> Node:
    """The tree of the final window, counting all the rows."""
    inside = rng.permutation(len(sample.rows)) < size
    while True:
        root = grower.grow(sample.pick(inside))
        rest = sample.pick(~inside)
        failed = (~inside).nonzero()[0][_mistakes(root, rest, grower, classes)]
        if not len(failed):
            add_rows(root, rest, grower.splitter)
            return root
        inside[rng.permutation(failed)[: inside.sum()]] = True  # at most, the window doubles


def _mistakes(root: Node, sample: Sample, grower: Grower, classes: Classes) -> np.ndarray:
    """Whether most of each row ends in leaves that do not give its class."""
    wrong = np.zeros(len(classes.labels))
    for node, part in descend(root, sample, grower.splitter):
        if not node.children:
            is_wrong = classes.labels[part.rows] != classes.majority(node.sums)
            wrong[part.rows] += part.amounts() * (is_wrong | (not node.sums.any()))
    return np.asarray(wrong[sample.rows] > sample.amounts() / 2)
