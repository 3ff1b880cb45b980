"""Numbers fit to read."""

import math


def shortest_between(low: float, high: float) -> float:
    """The shortest decimal t with low ≤ t < high; of equally short ones, the most central."""
    if low <= 0 < high:
        return 0.0
    middle = low / 2 + high / 2
    # At most one multiple of a step wider than the gap lies in it, so coarser steps add nothing.
    first = -math.floor(math.log10(high - low)) - 1
    for places in range(max(first, -290), first + 3):  # coarser still could round to infinity
        value = round(middle, places)
        if value == high:  # then the decimal below it is as near the middle, at best
            value = round(low, places)
        if low <= value < high:
            return value
    return low


def rounded(value: float, resolution: float) -> float:
    """The value, without the digits that are finer than `resolution`."""
    return round(value, -math.floor(math.log10(resolution))) + 0.0 if resolution > 0 else value


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
