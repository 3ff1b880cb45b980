"""How often a majority of independent trees errs, when each errs with probability p < ½."""

import math


def exponential_bound(p: float, trees: int) -> float:
    return float((4 * p * (1 - p)) ** (trees / 2))


def chebyshev_bound(p: float, trees: int) -> float:
    edge = (1 - 2 * p) ** 2
    return min((1 - edge) / (trees * edge), 1)


def trees_for_stability(p: float) -> int:
    """The least n with n(1 − 2p)³ > 4: then a poor choice of tree size does the vote no harm."""
    return math.floor(4 / (1 - 2 * p) ** 3) + 1
