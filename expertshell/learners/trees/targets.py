"""What is to be predicted, reduced to sums that add up over rows.

Arrays of sums have the statistic first, so that every formula serves one node or a million cuts.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import chain

import numpy as np

from expertshell.learners.trees.binning import Floats, Ints
from expertshell.learners.trees.tree import Node, Sample

TINY = 1e-300  # keeps 0/0 at 0
TOLERANCE = 1e-9  # two figures this close are equal


class Target(ABC):
    width: int  # how many sums there are

    @abstractmethod
    def tally(self, sample: Sample, cells: Ints, size: int) -> Floats:
        """The sums in each of `size` cells. Each line of `cells` puts every row in one."""

    @abstractmethod
    def count(self, sums: Floats) -> Floats:
        """How many rows the sums are of."""

    @abstractmethod
    def is_mixed(self, sums: Floats) -> np.ndarray:
        """Whether the rows differ in their target."""

    @abstractmethod
    def profile(self, sums: Floats) -> Floats:
        """The average row: categories whose profiles are alike belong on one side of a test."""

    @abstractmethod
    def variation(self, sums: Floats) -> Floats:
        """The sum of the rows' squared distances from their average."""

    @abstractmethod
    def loss(self, fitted: Floats, met: Floats) -> Floats:
        """What a leaf that was fitted to some rows loses on the rows that it has met."""

    @abstractmethod
    def response(self, sums: Floats) -> Floats:
        """The total that a ranking wants early: of a number, or of the second of two classes."""

    def weigh(self, sums: Floats) -> Floats:
        """The sums as a criterion should see them."""
        return sums

    def inherit(self, sums: Floats, parent: Floats) -> Floats:
        """What a node's answer is fitted to: its own rows, or its parent's if it has none."""
        return sums if sums.any() else parent

    def weight(self, sums: Floats) -> Floats:
        return self.count(self.weigh(sums))

    def fitted(self, root: Node) -> dict[Node, Floats]:
        fitted = {root: root.sums}
        for node in root.walk():
            for child in node.children:
                fitted[child] = self.inherit(child.sums, fitted[node])
        return fitted

    def total(self, sample: Sample) -> Floats:
        return self.tally(sample, np.zeros((1, len(sample.rows)), np.intp), 1)[:, 0]


class Classes(Target):
    """The sums are the rows of each class. Class weights change choices, but not counts."""

    def __init__(self, labels: Ints, classes: int, class_weights: Floats | None = None) -> None:
        self.labels = labels.astype(np.min_scalar_type(classes))
        self.width = classes
        self.class_weights = class_weights

    def tally(self, sample: Sample, cells: Ints, size: int) -> Floats:
        slots = cells + np.multiply(self.labels.take(sample.rows), size, dtype=np.intp)
        weights = None if sample.weights is None else np.tile(sample.weights, len(cells))
        sums = np.bincount(slots.ravel(), weights, self.width * size)
        return sums.astype(np.float64, copy=False).reshape(self.width, size)

    def count(self, sums: Floats) -> Floats:
        return np.asarray(sums.sum(axis=0))

    def is_mixed(self, sums: Floats) -> np.ndarray:
        return np.asarray((sums > TOLERANCE).sum(axis=0) > 1)

    def profile(self, sums: Floats) -> Floats:
        return self.weigh(sums) / (self.weight(sums) + TINY)

    def variation(self, sums: Floats) -> Floats:
        rows = self.count(sums)
        return np.asarray(rows - (sums**2).sum(axis=0) / (rows + TINY))

    def weigh(self, sums: Floats) -> Floats:
        return sums if self.class_weights is None else (sums.T * self.class_weights).T

    def response(self, sums: Floats) -> Floats:
        return np.asarray(sums[1])

    def majority(self, sums: Floats) -> Ints:
        """The heaviest class; of equals, the first."""
        weighed = self.weigh(sums)
        return np.asarray((weighed >= weighed.max(axis=0) * (1 - TOLERANCE)).argmax(axis=0))

    def loss(self, fitted: Floats, met: Floats) -> Floats:
        right = np.take_along_axis(self.weigh(met), self.majority(fitted)[None], axis=0)
        return np.asarray(self.weight(met) - right[0])


class Numbers(Target):
    """The sums are of 1, y and y², with y measured from its median and scaled to keep precision."""

    width = 3
    parameters = 1  # that a leaf fits

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.centre = float(np.quantile(values, 0.5, method="lower"))
        self.scale = float(np.abs(values - self.centre).max()) or 1.0
        self.scaled = (values - self.centre) / self.scale

    def statistics(self, rows: Ints) -> Iterable[Floats]:
        """What each row adds to the sums after the first."""
        y = self.scaled.take(rows)
        return [y, y * y]

    def tally(self, sample: Sample, cells: Ints, size: int) -> Floats:
        slots, amounts = cells.astype(np.intp, copy=False).ravel(), sample.amounts()
        added = chain([amounts], (amounts * each for each in self.statistics(sample.rows)))
        sums = [np.bincount(slots, np.tile(values, len(cells)), size) for values in added]
        return np.array(sums, np.float64)

    def count(self, sums: Floats) -> Floats:
        return np.asarray(sums[0])

    def is_mixed(self, sums: Floats) -> np.ndarray:
        return np.asarray(self.scatter(sums) > 1e-13 * sums[2])

    def profile(self, sums: Floats) -> Floats:
        return np.asarray(sums[1:2] / (sums[0] + TINY))

    def response(self, sums: Floats) -> Floats:
        return np.asarray(sums[1] * self.scale + sums[0] * self.centre)

    def variation(self, sums: Floats) -> Floats:
        return np.asarray(sums[2] - sums[1] ** 2 / (sums[0] + TINY))

    def scatter(self, sums: Floats) -> Floats:
        """The squared error of the best answer that a leaf can give: here, the mean."""
        return self.variation(sums)

    def loss(self, fitted: Floats, met: Floats) -> Floats:
        mean = self.profile(fitted)[0]
        return np.asarray(met[2] - 2 * mean * met[1] + mean**2 * met[0])
