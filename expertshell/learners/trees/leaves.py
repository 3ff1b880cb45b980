"""Giving a model tree's leaves their formulas, and a spare one for a case that lacks a term."""

import math

import numpy as np

from expertshell.learners.trees.binning import Floats, Inputs
from expertshell.learners.trees.formulas import Planes
from expertshell.learners.trees.targets import TINY
from expertshell.learners.trees.tree import (
    NO_ROWS,
    Node,
    Presence,
    Sample,
    Split,
    Threshold,
    divide,
)
from expertshell.tables.column import MISSING

OVERLAP = 0.15  # the largest share of the rows, either side of a threshold, that goes both ways
LEAST_PART = 0.05  # of a row, for it to count; this bounds the work


def fit_leaves(root: Node, planes: Planes, max_leaves: int | None, max_depth: int | None) -> None:
    fitted, unexplained = planes.fitted(root), _unexplained(root, planes)
    room = (max_leaves or math.inf) - len(root.leaves())
    stack: list[tuple[Node, Sample, Floats | None, set[int]]] = [(root, root.gather(), None, set())]
    while stack:
        node, sample, parent, tested = stack.pop()
        if node.split is None:
            node.formula = planes.formula(sample, parent) if len(sample.rows) else None
            levels = math.inf if max_depth is None else max_depth - node.depth
            room -= _add_spares(node, sample, parent, planes, tested, min(room, levels))
            continue
        test = node.split.test
        shares = np.array([child.sums[0] for child in node.children])
        tested = tested | {test.column} if isinstance(test, Threshold) else tested
        if isinstance(test, Threshold) and test.value < math.inf:
            parts = _divide_softly(test, planes.inputs, sample, shares, OVERLAP * unexplained[node])
        else:
            parts = divide(test, planes.inputs, sample, shares)
        for child, part in zip(node.children[::-1], parts[::-1], strict=True):
            stack.append((child, part, fitted[node], tested))


def _unexplained(root: Node, planes: Planes) -> dict[Node, float]:
    """The squared error of each node's leaves, over that of the node's own plane."""
    nodes = root.bottom_up()
    own = dict(
        zip(nodes, planes.scatter(np.array([x.sums for x in nodes]).T).tolist(), strict=True)
    )
    below: dict[Node, float] = {}
    for node in nodes:
        below[node] = sum(below[child] for child in node.children) if node.children else own[node]
    return {node: min(below[node] / (own[node] + TINY), 1) for node in nodes}


def _divide_softly(
    test: Threshold, inputs: Inputs, sample: Sample, shares: Floats, overlap: float
) -> list[Sample]:
    """A threshold that explains little might as well lie elsewhere: rows near it go both ways."""
    codes, amounts = inputs.codes[test.column].take(sample.rows), sample.amounts()
    present, places = np.unique(codes, return_inverse=True)
    mass = np.bincount(places, amounts) * (present != MISSING)
    mass /= mass.sum() + TINY
    beyond = mass.cumsum() - mass / 2 - mass[present <= test.code].sum()
    above = np.clip(0.5 + beyond / (2 * overlap + TINY), 0, 1)
    above[present == MISSING] = shares[1] / shares.sum()
    parts = (amounts * (1 - above)[places], amounts * above[places])
    return [Sample(sample.rows, part).pick(part >= LEAST_PART) for part in parts]


def _add_spares(
    leaf: Node, sample: Sample, parent: Floats | None, planes: Planes, tested: set[int], most: float
) -> int:
    """Where the leaf's own rows lack a term, test for that. Returns how many leaves it adds.

    The tests on the way have dealt with a case that lacks a `tested` column.
    """
    inputs, added = planes.inputs, 0
    terms = dict(leaf.formula.terms if leaf.formula else ())
    barred = [x for x in planes.gappy if Presence(x).answers(inputs, leaf.sample.rows).any()]
    needed = [column for column in barred if column in terms and column not in tested]
    spare = planes.formula(sample, parent, barred) if needed and most > 0 else None
    for column in needed if spare else ():
        parts = divide(Presence(column), inputs, leaf.sample)
        if added < most and all(len(part.rows) for part in parts):
            known, lacking = (Node(planes.total(part), part, leaf.depth + 1) for part in parts)
            known.formula, lacking.formula, leaf.formula = leaf.formula, spare, None
            leaf.split, leaf.children = Split(Presence(column), 0, 1), [known, lacking]
            leaf.sample, leaf, added = NO_ROWS, known, added + 1
    return added
