"""Rules while they are being learned: one clause for each column that they test."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from expertshell.learners.trees.binning import Feature, Ints, Kind
from expertshell.tables.column import MISSING

Mask: TypeAlias = NDArray[np.bool_]

# What a reader pays, in conditions.
RULE_COST = 1.0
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


class Draft(NamedTuple):
    """A rule. Its clauses are in the order of their columns; without any, it is the default."""

    clauses: tuple[Clause, ...]
    label: int

    def without(self, column: int) -> "Draft":
        return Draft(tuple(x for x in self.clauses if x.column != column), self.label)

    def with_clause(self, clause: Clause) -> "Draft":
        clauses = (*self.without(clause.column).clauses, clause)
        return Draft(tuple(sorted(clauses, key=lambda x: x.column)), self.label)

    def cost(self, features: Sequence[Feature]) -> float:
        return RULE_COST + sum(clause.cost(features[clause.column]) for clause in self.clauses)


def is_ordered(feature: Feature) -> bool:
    return feature.kind is not Kind.CATEGORY
