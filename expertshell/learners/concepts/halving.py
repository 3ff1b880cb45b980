"""Choosing the next example: the case that half of the remaining concepts hold."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from itertools import product
from operator import and_
from typing import NamedTuple

import numpy as np

from expertshell.learners.columns import is_whole
from expertshell.learners.concepts.boundary import bits
from expertshell.learners.concepts.scales import Hierarchy, Scale
from expertshell.learners.concepts.space import Cases, VersionSpace

MAX_COUNTED = 50_000  # concepts above S; beyond that they are sampled
SAMPLE = 2_000
MAX_TRIED = 20_000  # cases; beyond that the best is climbed to
MAX_POINTS = 100  # on one numeric attribute
MAX_KNOWN = 1_000  # of the known cases

type Case = tuple[float, ...]


class Proposal(NamedTuple):
    case: Cases
    share: float | None  # of the concepts that hold it; None while any case is as good as another
    concepts: int | None  # if they were counted


def propose(space: VersionSpace, known: Cases) -> Proposal | None:
    """A case made from the known ones. Of equally good cases, a known one is taken."""
    if space.specific is None:
        case = next((case for case in known if space.verdict(case) is None), None)
        return None if case is None else Proposal(case, None, None)
    points = [_points(scale, known[:, x]) for x, scale in enumerate(space.scales)]
    lows, highs, is_counted = _concepts(space, points)

    @cache
    def holding(column: int, code: float) -> int:
        return bits((lows[:, column] <= code) & (code <= highs[:, column]))

    def votes(case: Case) -> int:
        return reduce(and_, map(holding, range(len(case)), case)).bit_count()

    def imbalance(case: Case) -> int:
        return abs(2 * votes(case) - len(lows))

    # Values that the same concepts hold are one choice. The first choice is one that all hold.
    choices = [
        sorted({holding(x, y): y for y in codes[::-1]}.values(), key=lambda y: -holding(x, y))
        for x, codes in enumerate(points)
    ]
    made: Iterable[Case] = product(*choices)
    if math.prod(map(len, choices)) > MAX_TRIED:
        made = [_climb(choices, imbalance)]
    best = min([*map(tuple, known[:MAX_KNOWN].tolist()), *made], key=imbalance)
    if space.verdict(np.array(best)) is not None:
        return None
    return Proposal(np.array(best), votes(best) / len(lows), len(lows) if is_counted else None)


def _points(scale: Scale, codes: Cases) -> list[float]:
    """The values to try. Those halfway between known numbers let the teacher bisect."""
    if isinstance(scale, Hierarchy):
        return list(range(len(scale.values)))
    points = np.unique(codes)
    if len(points) > MAX_POINTS:
        return list(points[np.linspace(0, len(points) - 1, MAX_POINTS, dtype=int)].tolist())
    middles = points[:-1] / 2 + points[1:] / 2
    return list(np.union1d(points, np.floor(middles) if is_whole(points) else middles).tolist())


def _concepts(space: VersionSpace, points: list[list[float]]) -> tuple[Cases, Cases, bool]:
    """The bounds of all consistent concepts, or of a sample. Intervals end at the points."""
    assert space.specific is not None
    chains = [
        (column, np.array(chain))
        for column, scale in enumerate(space.scales)
        for chain in scale.chains(space.specific[column], points[column])
    ]
    # For each step of each chain, the negatives that it keeps out.
    walls = [
        (space.negatives[:, column] < chain[:, :1]) | (space.negatives[:, column] > chain[:, 1:])
        for column, chain in chains
    ]
    if is_counted := math.prod(map(len, walls)) <= MAX_COUNTED:
        steps = np.array(list(product(*(range(len(wall)) for wall in walls)))).T
        kept_out = reduce(np.logical_or, (x[y] for x, y in zip(walls, steps, strict=True)))
        steps = steps[:, kept_out.all(axis=1)]
    else:
        steps = _sample(walls)
    lows = np.full((steps.shape[1], len(points)), -np.inf)
    highs = -lows
    for (column, chain), step in zip(chains, steps, strict=True):
        low, high = chain[step].T
        lows[:, column] = lows[:, column].clip(min=low)
        highs[:, column] = highs[:, column].clip(max=high)
    return lows, highs, is_counted


def _sample(walls: Sequence[np.ndarray], sweeps: int = 8) -> np.ndarray:
    """Gibbs sampling from S: each chain in turn takes any step that lets no negative in."""
    random = np.random.default_rng(0)
    steps = np.zeros((len(walls), SAMPLE), int)
    at_first = np.sum([wall[0] for wall in walls], axis=0)
    against = np.tile(at_first, (SAMPLE, 1))
    for _ in range(sweeps):
        for step, wall in zip(steps, walls, strict=True):
            against -= wall[step]
            allowed = np.where(against == 0, wall.sum(axis=0), len(wall))
            step[:] = random.integers(allowed.min(axis=1, initial=len(wall)))
            against += wall[step]
    return steps


def _climb(choices: list[list[float]], imbalance: Callable[[Case], int]) -> Case:
    """From a case that every concept holds, change one attribute at a time while that helps."""
    case = tuple(codes[0] for codes in choices)
    while True:
        near = ((*case[:x], y, *case[x + 1 :]) for x, codes in enumerate(choices) for y in codes)
        if imbalance(best := min(near, key=imbalance)) >= imbalance(case):
            return case
        case = best
