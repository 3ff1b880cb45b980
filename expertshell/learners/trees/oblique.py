"""Tests on a short weighted sum of columns, found by coordinate descent."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from expertshell.learners.trees.binning import Floats
from expertshell.learners.trees.decimals import shortest_between, significant
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import TOLERANCE
from expertshell.learners.trees.tree import (
    Candidate,
    Node,
    Oblique,
    Sample,
    Split,
    Terms,
    weighted_sum,
)

SEARCHED_ROWS = 2000  # the coefficients are sought on at most so many; the threshold on all
STEPS = (1 / 64, 1 / 16, 1 / 4, 1 / 2, 1, 2)  # in units of the sum's own spread
MAX_SWEEPS = 10
TERM_PRICE = 1.05  # the factor by which a further term must raise the gain


class Trial(NamedTuple):
    gain: float
    test: Oblique

    @property
    def merit(self) -> float:
        return self.gain / TERM_PRICE ** len(self.test.terms)


@dataclass(frozen=True)
class ObliqueSplitter(Splitter):
    max_terms: int = 2

    def best_splits(self, nodes: Sequence[Node]) -> Iterator[tuple[Node, Split]]:
        for node, split in super().best_splits(nodes):
            terms = self._descend(node.sample)
            gain, test = self._try(terms, node.sample)
            if len(terms) > 1 and gain > split.gain * TERM_PRICE:
                if split.contest:
                    share = gain / float(self.target.weight(node.sums))
                    split.contest.candidates.append(Candidate(test, share, 0, math.nan))
                tried = math.exp(min(len(terms) * math.log(split.tried), 700))  # within a float
                split = Split(test, gain, tried, split.contest)
            yield node, split

    def _descend(self, sample: Sample) -> Terms:
        """From zero, add the term that helps most and tune each in turn, until nothing helps."""
        stride = 1 + len(sample.rows) // SEARCHED_ROWS
        sample = sample.pick(np.arange(len(sample.rows)) % stride == 0)
        best = Trial(0, Oblique((), 0))
        for _ in range(MAX_SWEEPS):
            start, used = best, dict(best.test.terms)
            if len(used) < self.max_terms:
                unused = [column for column in self.inputs.quantities() if column not in used]
                best = self._improve(best, unused, sample)
            for column, _ in best.test.terms:
                best = self._improve(best, [column], sample)
            if best is start:
                break
        return best.test.terms

    def _improve(self, best: Trial, columns: list[int], sample: Sample) -> Trial:
        """The best that a change in one of these columns' coefficients can do."""
        terms = best.test.terms
        spread = _spread(weighted_sum(terms, self.inputs, sample.rows))
        for column in columns:
            if own := _spread(self.inputs.numbers(column, sample.rows)):
                for moved in _moves(terms, column, spread / own):
                    trial = self._try(moved, sample)
                    if trial.merit > best.merit * (1 + TOLERANCE):
                        best = trial
        return best

    def _try(self, terms: Terms, sample: Sample) -> Trial:
        """A weighted sum with its best threshold."""
        totals = weighted_sum(terms, self.inputs, sample.rows)
        known = np.isfinite(totals)
        values, entries = np.unique(totals[known], return_inverse=True)
        if len(values) < 2:
            return Trial(0, Oblique(terms, 0))
        running = self.target.tally(sample.pick(known), entries[None], len(values)).cumsum(axis=1)
        left, whole = running[:, :-1], running[:, -1:]
        remainders = self.remainders(left, whole - left)
        # Sums that differ only by rounding must not be told apart.
        remainders[np.diff(values) < TOLERANCE * np.abs(values).max()] = np.inf
        cut = remainders.argmin()
        gain = self.impurity(whole).item() - remainders.item(cut)
        low, high = values[cut : cut + 2].tolist()
        margin = (high - low) / 100
        return Trial(gain, Oblique(terms, shortest_between(low + margin, high - margin)))


def _spread(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(np.abs(known - known.mean()).mean()) if len(known) else 0.0


def _moves(terms: Terms, column: int, unit: float) -> list[Terms]:
    """The sums that differ in one coefficient, scaled so that the first is 1."""
    if not terms:
        return [((column, 1.0),)]
    now = dict(terms).get(column, 0)
    moves = []
    for value in (0, *(now + sign * step * unit for step in STEPS for sign in (1, -1))):
        if moved := [term for term in (dict(terms) | {column: value}).items() if term[1]]:
            moves.append(tuple((c, significant(w / moved[0][1], 3)) for c, w in moved))
    return [move for move in dict.fromkeys(moves) if move != terms]
