"""A table as a network's yes/no inputs: numbers as thermometers, and categories one-hot."""

from collections.abc import Collection

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.extraction.literals import Grid, Literal, quantile_edges
from expertshell.learners.trees.binning import Floats, Ints, Kind
from expertshell.learners.trees.criteria import Entropy
from expertshell.learners.trees.growing import Grower
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import Classes
from expertshell.learners.trees.tree import Sample, Threshold
from expertshell.model.domains import Choice

LEAVES = 32
MOST_CUTS = 8
LEAST_SHARE = 0.04  # of the rows, between two cuts


def thermometer_grid(examples: Examples, rows: Ints, columns: Collection[int]) -> Grid:
    """A number is cut where a small tree cuts it, and at its quartiles if no such cut is near."""
    inputs = examples.inputs
    offered = np.isin(range(len(inputs.features)), list(columns))[:, None]
    target = Classes(examples.answers, len(examples.labels))
    splitter = Splitter(inputs, target, Entropy(), offer=lambda x: offered.repeat(len(x), axis=1))
    root = Grower(splitter, max_leaves=LEAVES).grow(Sample(rows))
    splits = sorted((x.split for x in root.walk() if x.split), key=lambda x: -x.gain)
    tests = [x.test for x in splits if isinstance(x.test, Threshold)]
    edges = []
    for column, feature in enumerate(inputs.features):
        if feature.kind is not Kind.NUMBER or feature.size <= MOST_CUTS:
            edges.append(np.arange(feature.size + 1))
            continue
        codes = inputs.codes[column]
        below = np.append(0, np.bincount(codes[codes >= 0]).cumsum()) / np.sum(codes >= 0)
        proposed = [test.code + 1 for test in tests if test.column == column]
        cuts: list[int] = []
        for cut in [*proposed, *quantile_edges(inputs, column, 4)[1:-1]]:
            if all(abs(below[cut] - below[other]) >= LEAST_SHARE for other in cuts):
                cuts.append(cut)
        edges.append(np.unique([0, *cuts[:MOST_CUTS], feature.size]))
    return Grid(inputs, edges)


def network_inputs(grid: Grid, columns: Collection[int]) -> list[Literal]:
    literals = []
    for column in sorted(columns):
        size = grid.sizes[column]
        known = size - grid.has_gaps[column]
        if grid.is_ordered(column) or size == 2:
            sets = [range(x, known) for x in range(1, known)] + [range(known, size)]
        else:
            sets = [range(x, x + 1) for x in range(size)]
        literals += [Literal(column, frozenset(bins)) for bins in sets if bins]
    return literals


def class_order(examples: Examples) -> Ints:
    """The default class first: the one that means no, or else the commonest."""
    order = np.argsort(-np.bincount(examples.answers), kind="stable")
    means_yes = Choice(examples.labels).truths.get(True)
    return order[::-1] if examples.labels[order[0]] == means_yes else order


def coded(grid: Grid, literals: list[Literal], rows: Ints) -> Floats:
    """Row by input: 1 where it holds, and −1 where it does not."""
    cells = grid.real(rows)
    return np.where([grid.holds(literal, cells) for literal in literals], 1.0, -1.0).T
