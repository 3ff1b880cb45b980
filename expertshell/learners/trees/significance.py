"""Whether a split's branches differ by more than chance would make them."""

import math
from collections.abc import Sequence

import numpy as np

from expertshell.learners.trees.binning import Floats
from expertshell.learners.trees.targets import TINY, TOLERANCE, Numbers, Target
from expertshell.learners.trees.tree import Node


def p_value(branches: Sequence[Node], target: Target) -> float:
    """The chance of so large a difference from one test, if it were unrelated to the target."""
    sums = np.array([branch.sums for branch in branches]).T
    sums = sums[:, target.count(sums) > TOLERANCE]
    if isinstance(target, Numbers):
        whole = sums.sum(axis=1)
        explained = 1 - target.scatter(sums).sum() / (target.scatter(whole) + TINY)
        freedom = (sums.shape[1] - 1) * target.parameters
        return chi_squared_tail(float(whole[0] * explained), freedom)
    counts = sums[sums.sum(axis=1) > TOLERANCE]
    return chi_squared_tail(_deviation(counts), (counts.shape[0] - 1) * (counts.shape[1] - 1))


def _deviation(counts: Floats) -> float:
    """The lesser of two χ² statistics: Pearson's overrates rare classes, and G small branches."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    pearson = ((counts - expected) ** 2 / expected).sum()
    likelihood_ratio = 2 * (counts * np.log(counts / expected + TINY)).sum()
    return float(min(pearson, likelihood_ratio))


def chi_squared_tail(statistic: float, freedom: int) -> float:
    """P(χ² ≥ statistic), which for whole degrees of freedom is a finite sum."""
    if statistic <= 0 or freedom < 1:
        return 1.0
    half = statistic / 2
    powers = (freedom / 2 - step for step in range(1, freedom // 2 + 1))
    tail = sum(math.exp(k * math.log(half) - half - math.lgamma(k + 1)) for k in powers)
    return min(1.0, tail + (math.erfc(math.sqrt(half)) if freedom % 2 else 0))
