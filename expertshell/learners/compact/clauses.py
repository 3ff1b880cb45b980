"""Rules while they are being learned: one clause for each column that they test."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from expertshell.learners.trees.binning import Feature, Ints, Kind
from expertshell.tables.column import MISSING

type Mask = NDArray[np.bool_]

# What a reader pays, in conditions.
RULE_COST = 1.0
QUORUM_COST = 1.0  # for m OF n in the place of a plain conjunction
VALUE_COST = 0.15  # for each value of a set after the first


class Gap(Enum):
    """What a clause makes of an unknown value."""

    OPEN = auto()  # x > 3
    FAILS = auto()  # x IS KNOWN ∧ x > 3
    PASSES = auto()  # x IS UNKNOWN ∨ x > 3


class Clause(NamedTuple):
    """The codes that pass: a set of categories, or a range of anything ordered."""

    column: int
    codes: frozenset[int] | range
    gap: Gap = Gap.OPEN

    def holds(self, cells: Ints, feature: Feature) -> Mask:
        if isinstance(self.codes, range):
            inside = (cells >= self.codes.start) & (cells < self.codes.stop)
        else:
            listed = np.zeros(feature.size + 1, bool)
            listed[list(self.codes)] = True
            inside = listed.take(cells)
        return inside | (cells == MISSING) if self.gap is Gap.PASSES else inside

    def cost(self, feature: Feature) -> float:
        listed = min(len(self.codes), feature.size - len(self.codes))
        if not listed:  # only IS KNOWN or IS UNKNOWN is left
            return 1.0
        if isinstance(self.codes, range):
            bounds: float = (self.codes.start > 0) + (self.codes.stop < feature.size)
        else:
            bounds = 1 + VALUE_COST * (listed - 1)
        return bounds + (self.gap is not Gap.OPEN)


type Premise = tuple[Clause, ...]


class Draft(NamedTuple):
    """A rule. Its clauses are in the order of their columns; without any, it is the default."""

    clauses: Premise
    label: int
    slack: int = 0  # how many clauses may fail: m OF n has a slack of n − m

    def without(self, column: int) -> Draft:
        return self._replace(clauses=tuple(x for x in self.clauses if x.column != column))

    def with_clause(self, clause: Clause) -> Draft:
        clauses = (*self.without(clause.column).clauses, clause)
        return self._replace(clauses=tuple(sorted(clauses, key=lambda x: x.column)))

    def cost(self, features: Sequence[Feature]) -> float:
        clauses = sum(clause.cost(features[clause.column]) for clause in self.clauses)
        return RULE_COST + QUORUM_COST * bool(self.slack) + clauses


def is_ordered(feature: Feature) -> bool:
    return feature.kind is not Kind.CATEGORY
