"""Giving a model tree's leaves their formulas, and a spare one for a case that lacks a term."""

import math

from expertshell.learners.trees.binning import Floats
from expertshell.learners.trees.formulas import Planes
from expertshell.learners.trees.tree import NO_ROWS, Node, Presence, Split, Threshold, divide


def fit_leaves(root: Node, planes: Planes, max_leaves: int | None, max_depth: int | None) -> None:
    fitted = planes.fitted(root)
    room = (max_leaves or math.inf) - len(root.leaves())
    stack: list[tuple[Node, Floats | None, set[int]]] = [(root, None, set())]
    while stack:
        node, parent, tested = stack.pop()
        if node.split:
            test = node.split.test
            tested = tested | {test.column} if isinstance(test, Threshold) else tested
            stack += [(child, fitted[node], tested) for child in reversed(node.children)]
            continue
        node.formula = planes.formula(node.sample, parent)
        levels = math.inf if max_depth is None else max_depth - node.depth
        room -= _add_spares(node, parent, planes, tested, min(room, levels))


def _add_spares(
    leaf: Node, parent: Floats | None, planes: Planes, tested: set[int], most: float
) -> int:
    """Where the leaf's own rows lack a term, test for that. Returns how many leaves it adds.

    A case that lacks a `tested` column never gets this far, so it has no use for a spare.
    """
    inputs, sample, added = planes.inputs, leaf.sample, 0
    terms = dict(leaf.formula.terms if leaf.formula else ())
    parts = {column: divide(Presence(column), inputs, sample) for column in planes.gappy}
    barred = [column for column, (_, lacking) in parts.items() if len(lacking.rows)]
    for column in barred:
        if column in terms and column not in tested and added < most:
            samples = divide(Presence(column), inputs, leaf.sample)
            known, lacking = (Node(planes.total(x), x, leaf.depth + 1) for x in samples)
            if not len(lacking.sample.rows) or not (
                spare := planes.formula(sample, parent, barred)
            ):
                continue
            known.formula, lacking.formula, leaf.formula = leaf.formula, spare, None
            leaf.split, leaf.children = Split(Presence(column), 0, 1), [known, lacking]
            leaf.sample, leaf, added = NO_ROWS, known, added + 1
    return added
