"""Columns cut into a few bins, and the yes/no questions that can be asked of them.

A model gives an answer for a gap, and the rules must give the same one. So a column with gaps has
one more bin, the last, and each literal says which way it goes.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from expertshell.learners.compact.clauses import Clause, Draft, Gap, Mask
from expertshell.learners.compact.writing import premise_of
from expertshell.learners.trees.binning import Inputs, Ints, Kind
from expertshell.model.conditions import Condition, Known, Not, all_of, any_of, compare
from expertshell.model.domains import Boolean


class Literal(NamedTuple):
    column: int
    bins: frozenset[int]  # in which it holds


class Grid:
    """`edges` has, for each column, the first code of each bin and then the number of codes."""

    def __init__(self, inputs: Inputs, edges: Sequence[Ints]) -> None:
        self.features, self.has_gaps, self.edges = inputs.features, inputs.has_gaps, edges
        self.sizes = [len(x) - 1 + gaps for x, gaps in zip(edges, inputs.has_gaps, strict=True)]
        # The last entry is the gap's, so that MISSING finds it.
        self.bin_of = [
            np.append(np.arange(len(x) - 1).repeat(np.diff(x)), len(x) - 1) for x in edges
        ]
        kind = np.min_scalar_type(max(self.sizes))
        self._real = np.array([x[y] for x, y in zip(self.bin_of, inputs.codes, strict=True)], kind)

    def cells(self, donors: Ints) -> Ints:
        """Column by row, the bin of the real cell that each donor gives."""
        return np.array([real.take(rows) for real, rows in zip(self._real, donors, strict=True)])

    def real(self, rows: Ints) -> Ints:
        return self._real.take(rows, axis=1)

    def is_ordered(self, column: int) -> bool:
        return self.features[column].kind is not Kind.CATEGORY

    def passing(self, literal: Literal) -> Mask:
        passes = np.zeros(self.sizes[literal.column], bool)
        passes[list(literal.bins)] = True
        return passes

    def holds(self, literal: Literal, cells: Ints) -> Mask:
        return np.asarray(self.passing(literal).take(cells[literal.column]))

    def negated(self, literal: Literal) -> Literal:
        return literal._replace(bins=frozenset(range(self.sizes[literal.column])) - literal.bins)

    def condition(self, literal: Literal) -> Condition:
        column, edges = literal.column, self.edges[literal.column].tolist()
        gap = len(edges) - 1
        bins = sorted(literal.bins - {gap})
        known = Known(self.features[column].name)
        if len(bins) in (0, gap):
            return known if bins else Not(known)
        codes: Sequence[range | frozenset[int]] = [frozenset(bins)]
        if self.is_ordered(column):
            firsts = [x for x in bins if x - 1 not in literal.bins]
            lasts = [x for x in bins if x + 1 not in literal.bins or x + 1 == gap]
            codes = [range(edges[x], edges[y + 1]) for x, y in zip(firsts, lasts, strict=True)]
        drafts = (Draft((Clause(column, x, Gap.OPEN),), 0) for x in codes)
        test = any_of(premise_of(draft, self.features) for draft in drafts)
        if isinstance(self.features[column].domain, Boolean):
            test = yes_no(known.name, Boolean.values[bins[0]])
        if not self.has_gaps[column]:
            return test
        return any_of([test, Not(known)]) if gap in literal.bins else all_of([known, test])


def yes_no(name: str, truth: bool) -> Condition:
    return compare(name, "=", True) if truth else Not(compare(name, "=", True))


def merged(literals: Iterable[Literal]) -> list[Literal]:
    """A conjunction, with one literal for each column."""
    allowed: dict[int, frozenset[int]] = {}
    for column, bins in literals:
        allowed[column] = allowed.get(column, bins) & bins
    return [Literal(*pair) for pair in allowed.items()]


def quantile_edges(inputs: Inputs, column: int, most: int) -> Ints:
    """A bin for each value, except for a number that has more than `most`."""
    feature, codes = inputs.features[column], inputs.codes[column]
    if feature.kind is not Kind.NUMBER or feature.size <= most:
        return np.arange(feature.size + 1)
    cuts = np.quantile(codes[codes >= 0], np.arange(1, most) / most, method="lower") + 1
    return np.unique([0, *cuts, feature.size])
