"""What one grown tree says of many rows: what the engine will make of its rules."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from expertshell.learners.trees.binning import Floats, Inputs, Ints
from expertshell.learners.trees.targets import TINY, TOLERANCE, Numbers, Target
from expertshell.learners.trees.tree import (
    NO_ROWS,
    Node,
    Sample,
    Threshold,
    pool,
    weighted_sum,
)
from expertshell.tables.column import MISSING


class Placement(NamedTuple):
    """The leaves that rows reach. A row that cannot answer a test reaches several."""

    leaves: Ints  # for each row, one of them
    open_rows: Ints  # the rows that reach several
    reach: np.ndarray  # leaf by open row: whether it does

    def shares(self, sizes: Floats) -> Floats:
        """Leaf by open row: its part in each leaf, in proportion to their sizes."""
        parts = self.reach * (sizes[:, None] + TINY)
        return np.asarray(parts / parts.sum(axis=0))

    def spread(self, values: Floats, sizes: Floats) -> Floats:
        """Each row's values, from each leaf's: for an open row, those of the summed SUPPORT."""
        spread = values.take(self.leaves, axis=1)
        spread[:, self.open_rows] = values @ self.shares(sizes)
        return spread


def place(root: Node, inputs: Inputs) -> Placement:
    size = len(root.leaves())
    leaves, reached = np.zeros((2, inputs.rows), np.min_scalar_type(size))
    for index, here in enumerate(_reach(root, inputs)):
        np.maximum(leaves, here.view(np.uint8) * leaves.dtype.type(index), out=leaves)
        reached += here.view(np.uint8)
    open_rows = (reached > 1).nonzero()[0]
    reach = list(_reach(root, inputs.take(open_rows))) if len(open_rows) else np.empty((size, 0))
    return Placement(leaves.astype(np.intp), open_rows, np.array(reach, bool))


def _reach(root: Node, inputs: Inputs) -> Iterator[np.ndarray]:
    """Which rows reach each leaf. In a small tree, whole columns are tested faster than parts."""
    stack = [(root, np.ones(inputs.rows, bool))]
    while stack:
        node, here = stack.pop()
        if node.split is None:
            yield here
            continue
        test = node.split.test
        if isinstance(test, Threshold) and not inputs.has_gaps[test.column]:  # kept quick
            above = inputs.codes[test.column] > test.code
            below = ~above
        else:
            answers = test.answers(inputs, np.arange(inputs.rows))
            below, above = answers != 1, answers != 0
        stack += [(node.children[1], here & above), (node.children[0], here & below)]


def recount(root: Node, placement: Placement, weights: Floats | None, target: Target) -> None:
    """Let a tree count all the rows, whichever rows and figures its tests were chosen by."""
    nodes, (cells, open_rows, _) = root.leaves(), placement
    sample = Sample(np.arange(len(cells)), weights)
    if len(open_rows):
        shares = placement.shares(np.array([leaf.sample.amounts().sum() for leaf in nodes]))
        leaves, which = placement.reach.nonzero()
        rows, firm = open_rows[which], np.delete(sample.rows, open_rows)
        parts = Sample(rows, sample.amounts()[rows] * shares[leaves, which])
        sample = pool([Sample(firm, sample.amounts()[firm]), parts])
        cells = np.concatenate([cells[firm], leaves])
    for index, sums in enumerate(target.tally(sample, cells[None], len(nodes)).T):
        nodes[index].sums = sums
        nodes[index].sample = (
            sample.pick(cells == index) if isinstance(target, Numbers) else NO_ROWS
        )
    for node in root.bottom_up():
        node.histogram = None
        if node.children:
            node.sums = node.children[0].sums + node.children[1].sums


class Ballots:
    """A tree that has been recounted, ready to answer."""

    def __init__(self, root: Node, target: Target, by_vote: bool) -> None:
        self.root, self.target, self.by_vote = root, target, by_vote
        self.sums = np.array([leaf.sums for leaf in root.leaves()]).T
        self.formulas = [leaf.formula for leaf in root.leaves()]

    def cast(self, inputs: Inputs, placement: Placement) -> Floats:
        """Class by row, the tree's shares. For a number, one line of estimates."""
        target = self.target
        said = placement.spread(target.profile(self.sums), target.weight(self.sums))
        if isinstance(target, Numbers):
            said = said * target.scale + target.centre
            self._apply_formulas(said[0], inputs, placement)
        return np.eye(len(said)).take(winners(said), axis=1) if self.by_vote else said

    def _apply_formulas(self, estimates: Floats, inputs: Inputs, placement: Placement) -> None:
        leaves = placement.leaves.copy()
        leaves[placement.open_rows] = MISSING
        for index, formula in enumerate(self.formulas):
            if formula:
                rows = (leaves == index).nonzero()[0]
                values = formula.intercept + weighted_sum(formula.terms, inputs, rows)
                estimates[rows] = np.where(np.isnan(values), estimates[rows], values)


def winners(shares: Floats) -> Ints:
    """Each row's likeliest class; of equals, the first."""
    return np.asarray((shares >= shares.max(axis=0) - TOLERANCE).argmax(axis=0))
