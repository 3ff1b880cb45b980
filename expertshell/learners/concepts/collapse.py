"""When no conjunction fits: the fewest examples to blame, or else several conjunctions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from expertshell.learners.concepts.scales import Scale
from expertshell.learners.concepts.space import (
    Cases,
    Concept,
    Flags,
    VersionSpace,
    barriers,
    beyond,
    covers,
    departures,
    generalise,
)
from expertshell.model.errors import LimitError

MAX_CONJUNCTIONS = 100
EFFORT = 30_000_000  # cells that the search for a smallest clash may look at
_CALL = 1000  # what one step costs besides, in cells


class Clash(NamedTuple):
    """Every conjunction that holds these positive examples holds the negative one too."""

    positives: list[int]
    negative: int
    is_smallest: bool  # or else the search was cut short, and only none of them can be spared


class _OutOfEffortError(Exception):
    pass


def contradiction(cases: Cases, positive: Flags) -> Clash | None:
    """One case with both labels."""
    first = {tuple(cases[row].tolist()): int(row) for row in np.flatnonzero(positive)[::-1]}
    for row in np.flatnonzero(~positive).tolist():
        if (twin := first.get(tuple(cases[row].tolist()))) is not None:
            return Clash([twin], row, True)
    return None


def smallest_clash(scales: Sequence[Scale], cases: Cases, positive: Flags) -> Clash:
    """A set cover, so a greedy answer is improved on by iterative deepening while effort lasts."""
    if clash := contradiction(cases, positive):
        return clash
    rows = np.flatnonzero(positive)
    search = _Search(scales, cases[rows])
    trapped = np.flatnonzero(~positive & covers(generalise(scales, None, cases[rows]), cases))
    greedy = search.greedy(cases[trapped[0]])
    with suppress(_OutOfEffortError):
        for size in range(2, len(greedy)):
            for negative in trapped.tolist():
                if found := search.exact(cases[negative], [], size):
                    return Clash(sorted(rows[found].tolist()), negative, True)
    return Clash(sorted(rows[greedy].tolist()), int(trapped[0]), search.effort >= 0)


class _Search:
    def __init__(self, scales: Sequence[Scale], positives: Cases) -> None:
        self._scales, self._positives = scales, positives
        self.effort = EFFORT

    def greedy(self, negative: Cases) -> list[int]:
        chosen = [int((self._positives == negative).sum(axis=1).argmax())]
        while len(crossings := self._crossings(negative, chosen)):
            chosen.append(int(crossings.sum(axis=0).argmax()))
        for row in list(chosen):
            others = [x for x in chosen if x != row]
            chosen = chosen if len(self._crossings(negative, others)) else others
        return chosen

    def exact(self, negative: Cases, chosen: list[int], size: int) -> list[int] | None:
        options = np.arange(len(self._positives))
        if chosen:
            crossings = self._crossings(negative, chosen)
            self.effort -= crossings.size + _CALL
            if self.effort < 0:
                raise _OutOfEffortError
            if len(chosen) + 1 == size:
                last = np.flatnonzero(crossings.all(axis=0))
                return [*chosen, int(last[0])] if len(last) else None
            options = np.flatnonzero(crossings[crossings.sum(axis=1).argmin()])
        found = (self.exact(negative, [*chosen, row], size) for row in options.tolist())
        return next(filter(None, found), None)

    def _crossings(self, negative: Cases, chosen: list[int]) -> Flags:
        """For each barrier between the chosen and the negative, which positives cross it."""
        concept = generalise(self._scales, None, self._positives[chosen])
        limits = barriers(self._scales, concept, negative)
        return np.array([barrier.excludes(self._positives) for barrier in limits])


def disjunction(scales: tuple[Scale, ...], cases: Cases, positive: Flags) -> list[VersionSpace]:
    """Spaces that share the positives out, and each have all the negatives."""
    negatives, left = cases[~positive], cases[positive]
    concepts: list[Concept] = []
    while len(left):
        if len(concepts) == MAX_CONJUNCTIONS:
            message = f"the examples need more than {MAX_CONJUNCTIONS} conjunctions"
            raise LimitError(message, "They are probably noisy: use compact or c45.")
        concepts.append(_grow(scales, left, negatives))
        left = left[~covers(concepts[-1], left)]
    rows = np.flatnonzero(~positive)
    return [VersionSpace(scales, concept, negatives, rows).pruned() for concept in concepts]


def _grow(scales: Sequence[Scale], positives: Cases, negatives: Cases) -> Concept:
    """From the first positive, take in the nearest others while no negative comes with them."""
    concept, waiting = generalise(scales, None, positives[:1]), positives
    assert concept is not None
    while len(waiting := waiting[~covers(concept, waiting)]):
        nearest = np.count_nonzero(departures(concept, waiting), axis=1).argmin()
        wider = generalise(scales, concept, waiting[[nearest]]) or concept
        if len(caught := negatives[covers(wider, negatives)]):
            miss = caught[np.count_nonzero(departures(concept, caught), axis=1).argmin()]
            waiting = waiting[~beyond(barriers(scales, concept, miss), waiting)]
        else:
            concept = wider
    return concept
