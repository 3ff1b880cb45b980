"""A tree as rules: one for each leaf, or for each group of sibling leaves that agree."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from expertshell.learners.trees.binning import Feature, Kind
from expertshell.learners.trees.decimals import rounded, significant
from expertshell.learners.trees.paths import Path, condition_of, extend, linear
from expertshell.learners.trees.targets import TOLERANCE, Classes, Numbers
from expertshell.learners.trees.tree import Grouping, Node, Oblique, Sample, pool
from expertshell.model.conditions import Constant, Expression
from expertshell.model.rules import Assignment, ClassSupport, MeanSupport, Rule, Support
from expertshell.model.values import Value


class Written(NamedTuple):
    rules: list[Rule]
    columns: set[int]  # that the rules use


class Writer:
    """Walks the tree. What a leaf concludes is left to the writers for classes and numbers."""

    def __init__(self, goal: str, features: Sequence[Feature]) -> None:
        self.goal = goal
        self.features = features
        self.columns: set[int] = set()
        # What a node's leaves all conclude, if they agree and so can be one rule.
        self.verdicts: dict[Node, Hashable] = {}

    def conclude(self, nodes: list[Node]) -> tuple[Assignment, Support]:
        raise NotImplementedError

    def write(self, root: Node) -> Written:
        rules: list[Rule] = []
        stack: list[tuple[list[Node], Path | None]] = [([root], {})]
        while stack:
            nodes, path = stack.pop()
            node = nodes[0]
            if path is None:
                continue
            if node.split is None or node in self.verdicts:
                conclusion, support = self.conclude(nodes)
                number = len(rules) + 1
                rules.append(Rule(condition_of(path), conclusion, support=support, number=number))
                continue
            test, groups = node.split.test, self._groups(node)
            self.columns.update(dict(test.terms) if isinstance(test, Oblique) else [test.column])
            paths = extend(path, test, groups, self.features)
            for group in reversed(groups):
                stack.append((list(map(node.children.__getitem__, group)), paths.pop()))
        return Written(rules, self.columns)

    def _groups(self, node: Node) -> list[list[int]]:
        """Branches that agree are joined: any categories, but only neighbouring intervals."""
        if len(node.children) == 2:
            return [[0], [1]]
        assert node.split
        assert isinstance(node.split.test, Grouping)
        is_ordered = self.features[node.split.test.column].kind is Kind.INTERVALS
        groups: list[list[int]] = []
        open_groups: dict[Hashable, list[int]] = {}
        for branch, child in enumerate(node.children):
            verdict = self.verdicts.get(child, child)
            if verdict not in open_groups:
                if is_ordered:
                    open_groups.clear()
                groups.append(open_groups.setdefault(verdict, []))
            open_groups[verdict].append(branch)
        return groups


class ClassWriter(Writer):
    def __init__(
        self,
        goal: str,
        features: Sequence[Feature],
        target: Classes,
        labels: Sequence[Value],
        keep_scores: bool,
    ) -> None:
        """With `keep_scores`, leaves of one class stay apart, for their shares rank the rows."""
        super().__init__(goal, features)
        self.target = target
        self.labels = labels
        self.keep_scores = keep_scores
        self.conclusions = [Assignment(goal, Constant(label)) for label in labels]
        self.majorities: dict[Node, int] = {}

    def write(self, root: Node) -> Written:
        nodes = list(root.walk())
        sums = np.array([node.sums for node in nodes]).T
        majorities = np.where(sums.any(axis=0), self.target.majority(sums), -1)
        self.majorities = dict(zip(nodes, majorities.tolist(), strict=True))
        for node in reversed(nodes):
            majority, agreed = self.majorities[node], not self.keep_scores
            for child in node.children:
                if self.majorities[child] < 0:  # an empty branch takes its parent's majority
                    self.majorities[child] = self.verdicts[child] = majority
                agreed = agreed and self.verdicts.get(child) == majority
            if agreed:
                self.verdicts[node] = majority
        return super().write(root)

    def conclude(self, nodes: list[Node]) -> tuple[Assignment, Support]:
        sums = nodes[0].sums if len(nodes) == 1 else np.sum([x.sums for x in nodes], axis=0)
        weights = zip(self.labels, self.target.weigh(sums).tolist(), strict=True)
        counts = [(label, support_count(weight)) for label, weight in weights if weight > TOLERANCE]
        return self.conclusions[self.majorities[nodes[0]]], ClassSupport(tuple(counts))


class NumberWriter(Writer):
    def __init__(self, goal: str, features: Sequence[Feature], target: Numbers) -> None:
        super().__init__(goal, features)
        self.target = target

    def conclude(self, nodes: list[Node]) -> tuple[Assignment, Support]:
        sample = pool([node.gather() for node in nodes])
        mean = self._mean(sample)
        value: Expression = Constant(mean)
        if formula := nodes[0].formula:
            self.columns.update(dict(formula.terms))
            value = linear(*formula, self.features)
        return Assignment(self.goal, value), MeanSupport(support_count(nodes[0].sums.item(0)), mean)

    def _mean(self, sample: Sample) -> float:
        """To a thousandth of the range of the leaf's values, or of the mean itself if finer."""
        values = self.target.values.take(sample.rows)
        low, high = float(values.min()), float(values.max())
        if low == high:
            return low
        mean = float(np.average(values, weights=sample.weights))
        return rounded(mean, min(high - low, abs(mean) + (high - low) / 1e6) / 1000)


def support_count(weight: float) -> float:
    if weight.is_integer():
        return weight
    return round(weight, 2) if weight >= 1 else significant(weight, 2)
