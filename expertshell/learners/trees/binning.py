"""The inputs as the grower sees them: each cell a whole-number code, and each code in a bin.

A number's code is its rank among the column's distinct values, so nothing is rounded. Bins group
neighbouring ranks, and only say where in a large node the exact threshold is to be looked for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from expertshell.model.conditions import Reference
from expertshell.model.domains import Choice, Date, Domain, Number
from expertshell.tables.column import MISSING

type Floats = NDArray[np.float64]
type Ints = NDArray[np.integer[Any]]

BINS = 512
EXACT_ROWS = 10_000  # in a table up to this size, every distinct value has a bin to itself


class Kind(Enum):
    NUMBER = auto()  # or a date
    CATEGORY = auto()
    ORDERED = auto()
    INTERVALS = auto()  # a number that the user has cut up


class Boundary(NamedTuple):
    """The upper end of an interval, which holds the value itself unless `strict`."""

    value: float
    strict: bool = False


@dataclass(frozen=True, eq=False)
class Feature:
    """A column. Its codes run from 0 up to `size`, and a gap is MISSING."""

    name: str
    domain: Domain
    kind: Kind
    size: int
    numbers: Floats  # for a number, the value of each code
    boundaries: tuple[Boundary, ...] = ()
    gap_is_value: bool = False  # then a gap has the last code instead, and tests send it one way

    @cached_property
    def reference(self) -> Reference:
        return Reference(self.name)


class Coded(NamedTuple):
    feature: Feature
    codes: Ints


def code_numbers(name: str, domain: Number | Date, values: Floats) -> Coded:
    gaps = np.isnan(values)
    if gaps.any():
        codes = np.full(len(values), MISSING, np.int32)
        numbers, codes[~gaps] = _rank(values[~gaps])
    else:
        numbers, codes = _rank(values)
    return Coded(Feature(name, domain, Kind.NUMBER, len(numbers), numbers), codes)


def code_intervals(
    name: str, domain: Number | Date, values: Floats, boundaries: tuple[Boundary, ...]
) -> Coded:
    last = [np.nextafter(value, -np.inf) if strict else value for value, strict in boundaries]
    codes = np.where(np.isnan(values), MISSING, np.searchsorted(last, values))
    feature = Feature(name, domain, Kind.INTERVALS, len(boundaries) + 1, np.empty(0), boundaries)
    return Coded(feature, codes.astype(np.int32))


def code_categories(name: str, domain: Domain, size: int, codes: Ints) -> Coded:
    kind = Kind.ORDERED if isinstance(domain, Choice) and domain.ordered else Kind.CATEGORY
    return Coded(Feature(name, domain, kind, size, np.empty(0)), codes)


def _rank(values: Floats) -> tuple[Floats, NDArray[np.int32]]:
    """The distinct values in order, and each value's place among them."""
    order = values.argsort()
    ascending = values[order]
    is_new = np.ones(len(values), bool)
    np.not_equal(ascending[1:], ascending[:-1], out=is_new[1:])
    ranks = np.empty(len(values), np.int32)
    ranks[order] = is_new.cumsum(dtype=np.int32) - 1
    return ascending[is_new], ranks


def _bin_edges(feature: Feature, codes: Ints) -> Ints:
    """The first code of each bin, and then the number of codes.

    Bins hold about equally many rows. A common value has one to itself, so that no bin of several
    values holds more than twice its share.
    """
    if feature.kind is not Kind.NUMBER or feature.size <= BINS or len(codes) <= EXACT_ROWS:
        return np.arange(feature.size + 1)
    counts = np.bincount(codes - MISSING)[1:]
    running = counts.cumsum()
    last = running.searchsorted(np.arange(1, BINS + 1) * running[-1] / BINS)
    common = last[counts[last] > running[-1] / BINS]
    return np.unique(np.concatenate([[0], last + 1, common]))


class Inputs:
    """Coded columns, made once for any number of trees. Arrays are column by row."""

    def __init__(self, columns: Sequence[Coded], rows: int) -> None:
        self.features = [column.feature for column in columns]
        self.rows = rows
        self.codes = np.array([c.codes for c in columns], np.int32).reshape(len(columns), rows)
        self.has_gaps = [bool(codes.min() == MISSING) for codes in self.codes]

    @cached_property
    def bins(self) -> list[Ints]:
        return list(map(_bin_edges, self.features, self.codes))

    @cached_property
    def first_slots(self) -> Ints:
        """In a histogram each column has a slot for its gaps, and then one for each bin."""
        return np.cumsum([0, *map(len, self.bins)])

    @cached_property
    def slots(self) -> Ints:
        """Each cell's place in a histogram."""
        slots = np.empty(self.codes.shape, np.min_scalar_type(self.first_slots[-1]))
        for column, edges in enumerate(self.bins):
            own = np.arange(*self.first_slots[column : column + 2], dtype=slots.dtype)
            by_code = np.append(own[1:].repeat(np.diff(edges)), own[0])
            slots[column] = by_code.take(self.codes[column])
        return slots

    def take(self, rows: Ints) -> Inputs:
        return Inputs(list(map(Coded, self.features, self.codes.take(rows, axis=1))), len(rows))

    def numbers(self, column: int, rows: Ints) -> Floats:
        """A numeric column's values, with NaN for a gap."""
        codes = self.codes[column].take(rows)
        return np.where(codes == MISSING, np.nan, self.features[column].numbers[codes])

    def quantities(self) -> list[int]:
        """The columns that can be terms of a weighted sum."""
        return [
            column
            for column, feature in enumerate(self.features)
            if feature.kind is Kind.NUMBER and isinstance(feature.domain, Number)
        ]
