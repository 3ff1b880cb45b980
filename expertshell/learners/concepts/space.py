"""The version space in Hirsh's form: the specific boundary S, and the negative examples.

S is one conjunction. A negative example stands for its barriers: the widest limits on single
attributes that hold S and keep the example out. A concept is consistent if it holds S and stays
within one barrier of every negative example. That defines G without listing it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from expertshell.learners.concepts.scales import Range, Scale

type Cases = NDArray[np.float64]  # a row of codes for each
type Flags = NDArray[np.bool_]
type Concept = tuple[Range, ...]  # a range for each attribute


class Barrier(NamedTuple):
    column: int
    within: Range

    def excludes(self, cases: Cases) -> Flags:
        codes = cases[:, self.column]
        return (codes < self.within.low) | (codes > self.within.high)


def generalise(
    scales: Sequence[Scale], concept: Concept | None, positives: Cases
) -> Concept | None:
    """The most specific concept that holds this one and these cases. None holds no case."""
    if not len(positives):
        return concept
    corners = positives if concept is None else np.vstack([positives, np.transpose(concept)])
    ends = zip(scales, corners.min(axis=0).tolist(), corners.max(axis=0).tolist(), strict=True)
    return tuple(
        scale.whole if np.isinf(low) else scale.hull(low, high) for scale, low, high in ends
    )


def departures(concept: Concept, cases: Cases) -> Cases:
    """How far each case lies outside the concept, attribute by attribute."""
    low, high = np.transpose(concept)
    with np.errstate(over="ignore"):
        below, above = low - cases, cases - high
    beyond: Cases = np.maximum(below, above)
    return beyond.clip(min=0)


def covers(concept: Concept | None, cases: Cases) -> Flags:
    if concept is None:
        return np.zeros(len(cases), bool)
    low, high = np.transpose(concept)
    return np.asarray(((low <= cases) & (cases <= high)).all(axis=1))


def barriers(scales: Sequence[Scale], concept: Concept | None, negative: Cases) -> list[Barrier]:
    parts = concept or [None] * len(scales)
    return [
        Barrier(column, within)
        for column, (part, code) in enumerate(zip(parts, negative.tolist(), strict=True))
        if part is None or not part.holds(code)
        for within in scales[column].barriers(part, code)
    ]


def beyond(limits: Iterable[Barrier], cases: Cases) -> Flags:
    """Which cases cross all these barriers: no concept could take them in, but not the negative."""
    crossing = np.ones(len(cases), bool)
    for barrier in limits:
        crossing &= barrier.excludes(cases)
    return crossing


@dataclass(frozen=True, eq=False)
class VersionSpace:
    scales: tuple[Scale, ...]
    specific: Concept | None  # None until there is a positive example
    negatives: Cases  # only those that say something that the others do not
    rows: NDArray[np.intp]  # the place of each among the examples

    @classmethod
    def of(cls, scales: tuple[Scale, ...], cases: Cases, positive: Flags) -> VersionSpace:
        specific = generalise(scales, None, cases[positive])
        return cls(scales, specific, cases[~positive], np.flatnonzero(~positive)).pruned()

    def after(self, case: Cases, is_positive: bool, row: int) -> VersionSpace:
        """Candidate elimination. An example that teaches nothing leaves this very space."""
        if self.verdict(case) is is_positive:
            return self
        if is_positive:
            specific = generalise(self.scales, self.specific, case[None])
            return VersionSpace(self.scales, specific, self.negatives, self.rows).pruned()
        negatives, rows = np.vstack([self.negatives, case]), np.append(self.rows, row)
        return VersionSpace(self.scales, self.specific, negatives, rows).pruned()

    def verdict(self, case: Cases) -> bool | None:
        """What every remaining concept says of a case; None if they disagree."""
        if covers(self.specific, case[None])[0]:
            return True
        widened = generalise(self.scales, self.specific, case[None])
        return False if covers(widened, self.negatives).any() else None

    @property
    def has_collapsed(self) -> bool:
        return bool(covers(self.specific, self.negatives).any())

    @cached_property
    def barriers(self) -> list[list[Barrier]]:
        return [barriers(self.scales, self.specific, negative) for negative in self.negatives]

    def pruned(self) -> VersionSpace:
        """Without the negatives that a nearer miss rules out."""
        if self.specific is None:
            kept = np.unique(self.negatives, axis=0, return_index=True)[1].tolist()
        else:
            away = departures(self.specific, self.negatives)
            waiting, kept = np.lexsort([*away.T, np.count_nonzero(away, axis=1)]), []
            while len(waiting):
                limits = barriers(self.scales, self.specific, self.negatives[waiting[0]])
                outdone = beyond(limits, self.negatives[kept])
                kept = [*np.array(kept, int)[~outdone].tolist(), waiting[0]]
                waiting = waiting[~beyond(limits, self.negatives[waiting])]
        kept.sort()
        return VersionSpace(self.scales, self.specific, self.negatives[kept], self.rows[kept])
