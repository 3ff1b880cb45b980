"""What makes one test better than another.

An impurity here is summed over a set's rows, |T|·H(T) rather than H(T), so that the gain of a
test is the impurity of the rows that can answer it, less that of each branch.
"""

from abc import ABC, abstractmethod

import numpy as np

from expertshell.learners.trees.binning import Floats
from expertshell.learners.trees.targets import TINY


class Criterion(ABC):
    name: str

    @abstractmethod
    def impurity(self, sums: Floats) -> Floats:
        """It may leave out any term that simply adds up over rows, for gains cancel it."""

    def remainder(self, left: Floats, right: Floats) -> Floats:
        """The impurity that a binary test leaves."""
        return self.impurity(left) + self.impurity(right)


def x_log_x(x: Floats) -> Floats:
    return x * np.log2(np.maximum(x, TINY))


class Entropy(Criterion):
    """H = −Σ p log₂ p."""

    name = "entropy"

    def impurity(self, sums: Floats) -> Floats:
        return np.asarray(x_log_x(sums.sum(axis=0)) - x_log_x(sums).sum(axis=0))


class Gini(Criterion):
    """1 − Σ p²."""

    name = "Gini"

    def impurity(self, sums: Floats) -> Floats:
        weight = sums.sum(axis=0)
        return np.asarray(weight - np.einsum("i...,i...", sums, sums) / (weight + TINY))


class Misclassification(Criterion):
    """1 − max p. It is flat over many tests, so a trace of Gini breaks its ties."""

    name = "error"

    def impurity(self, sums: Floats) -> Floats:
        return np.asarray(sums.sum(axis=0) - sums.max(axis=0) + 1e-4 * Gini().impurity(sums))


class Variance(Criterion):
    """Σ (y − ȳ)² = Σ y² − (Σ y)²/n, without the first term."""

    name = "variance"

    def impurity(self, sums: Floats) -> Floats:
        return np.asarray(-(sums[1] ** 2) / (sums[0] + TINY))


class Ranking(Criterion):
    """A test gains |Y₁n₂ − Y₂n₁|, in proportion to the fall of the rank loss.

    That is the same for the sums (n, Y) of a number and the sums (n − Y, Y) of two classes.
    """

    name = "ranking"

    def impurity(self, sums: Floats) -> Floats:
        return np.zeros(sums.shape[1:])

    def remainder(self, left: Floats, right: Floats) -> Floats:
        return np.asarray(-np.abs(left[1] * right[0] - right[1] * left[0]))
