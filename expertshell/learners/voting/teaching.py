"""Voting trees as a teacher for other learners: never written as rules, only asked."""

from dataclasses import dataclass

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.options import Settings
from expertshell.learners.trees.binning import Coded, Floats, Inputs, Ints
from expertshell.learners.trees.criteria import Gini
from expertshell.learners.trees.growing import Grower, descend
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import Classes
from expertshell.learners.trees.tree import Node, Sample


@dataclass(frozen=True)
class Teacher:
    splitter: Splitter
    trees: list[Node]

    def probabilities(self, codes: Ints) -> Floats:
        """Row by class, in the order of `Examples.labels`, whatever the class weights.

        `codes` is column by row, like `Inputs.codes`, and may have gaps.
        """
        sums = sum(_shares(tree, self.splitter, codes) for tree in self.trees)
        return _softened(np.asarray(sums))


def teacher(examples: Examples, settings: Settings) -> Teacher:
    """For a table of classes. Of the settings, only the seed matters."""
    inputs, rows = examples.inputs, np.arange(examples.inputs.rows)
    splitter = Splitter(inputs, Classes(examples.answers, len(examples.labels)), Gini(), 1)
    grower, rng = Grower(splitter, max_depth=6), np.random.default_rng(settings.seed)
    trees, sums = [], np.zeros((inputs.rows, len(examples.labels)))
    for _ in range(40):
        weights = 1 - _softened(sums)[rows, examples.answers] + 1e-3
        sample = Sample(rows, weights / weights.mean())
        trees.append(grower.grow(sample.pick(rng.random(len(rows)) < 0.7)))
        sums += _shares(trees[-1], splitter, inputs.codes)
    return Teacher(splitter, trees)


def _softened(sums: Floats) -> Floats:
    odds = np.exp(0.4 * (sums - sums.max(axis=1, keepdims=True)))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _shares(tree: Node, splitter: Splitter, codes: Ints) -> Floats:
    columns = [Coded(*pair) for pair in zip(splitter.inputs.features, codes, strict=True)]
    asked = Splitter(Inputs(columns, codes.shape[1]), splitter.target, splitter.criterion)
    shares = np.zeros((codes.shape[1], splitter.target.width))
    for node, part in descend(tree, Sample(np.arange(len(shares))), asked):
        if not node.children:
            shares[part.rows] += np.outer(part.amounts(), splitter.target.profile(node.sums))
    return shares
