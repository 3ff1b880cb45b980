"""The target's sums for every value of every column, at many nodes at once.

Large nodes are counted into histograms. Small ones are pooled and sorted together, since it is
the number of NumPy calls, and not of rows, that they cost.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from expertshell.learners.trees.binning import BINS, EXACT_ROWS, Floats, Inputs, Ints
from expertshell.learners.trees.targets import TOLERANCE, Classes, Target
from expertshell.learners.trees.tree import Node, Sample, pool
from expertshell.tables.column import MISSING

CHUNK = 1 << 16  # cells handled in one go: few enough to stay in the processor's cache


class Tally(NamedTuple):
    """One entry for each value that occurs, gaps aside, in order of column, node and value.

    The entries of one column at one node make a run.
    """

    sums: Floats
    codes: Ints  # of the values, or in a histogram of their bins
    starts: Ints  # where each run starts
    lengths: Ints
    runs: Ints  # each run's column × the number of nodes + its node
    is_whole: bool = False  # whether the sums are counts of whole rows

    @classmethod
    def of(cls, sums: Floats, codes: Ints, runs: Ints, is_whole: bool = False) -> Tally:
        """From the run of each entry."""
        edges = np.ones(len(runs) + 1, bool)
        np.not_equal(runs[1:], runs[:-1], out=edges[1:-1])
        bounds = edges.nonzero()[0]
        return cls(sums, codes, bounds[:-1], bounds[1:] - bounds[:-1], runs[bounds[:-1]], is_whole)

    def add_up(self, values: Floats) -> Floats:
        """Each run's total."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def running(self, totals: Floats) -> Floats:
        """The sums up to each entry from the start of its run, given each run's total."""
        kind = np.int64 if self.is_whole else np.float64  # NumPy accumulates integers far faster
        steps: np.ndarray = self.sums.astype(kind)
        steps[:, self.starts[1:]] -= totals[:, :-1].astype(kind)
        return np.asarray(steps.cumsum(axis=1), np.float64)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each run's value, once for each of its entries."""
        return values.repeat(self.lengths, axis=-1)


def is_large(sample: Sample, inputs: Inputs) -> bool:
    """Whether the rows are enough to fill a histogram, and too many to hide in one of its bins."""
    rows, columns, slots = len(sample.rows), len(inputs.features), inputs.first_slots.item(-1)
    if inputs.rows <= EXACT_ROWS and slots > BINS * columns:
        return False  # with a bin for each of so many values, a histogram would save nothing
    return rows * columns > max(4096, 2 * slots) and rows > 2 * inputs.rows / BINS


def histogram(sample: Sample, inputs: Inputs, target: Target) -> Floats:
    size = int(inputs.first_slots[-1])
    step = max(CHUNK, 8 * size) // len(inputs.features)
    sums = np.zeros((target.width, size))
    for start in range(0, len(sample.rows), step):
        part = sample.part(start, start + step)
        sums += target.tally(part, inputs.slots.take(part.rows, axis=1), size)
    return sums


def tally_histogram(sums: Floats, inputs: Inputs, target: Target) -> Tally:
    occupied = target.count(sums) > 100 * TOLERANCE  # a difference of histograms leaves dust
    occupied[inputs.first_slots[:-1]] = False
    slots = occupied.nonzero()[0]
    columns = inputs.first_slots.searchsorted(slots) - 1
    return Tally.of(sums.take(slots, axis=1), slots - inputs.first_slots[columns] - 1, columns)


def tally_sorted(
    nodes: Sequence[Node], inputs: Inputs, target: Target, columns: Ints | None = None
) -> Tally:
    """Of all the columns, or of those given in ascending order."""
    sample = pool([node.sample for node in nodes])
    owners = np.arange(len(nodes)).repeat([len(node.sample.rows) for node in nodes])
    if columns is None:
        columns, codes = np.arange(len(inputs.codes)), inputs.codes.take(sample.rows, axis=1)
    else:
        codes = inputs.codes[np.ix_(columns, sample.rows)]
    rows = len(sample.rows)

    # A key is the bits of a cell's node, code and row: sorting keys is far faster than argsort.
    row_bits = rows.bit_length()
    code_bits = max(feature.size for feature in inputs.features).bit_length()
    node_shift = code_bits + row_bits
    width = np.int32 if len(nodes) << node_shift <= 1 << 31 else np.int64  # twice as quick to sort
    keys: np.ndarray = np.left_shift(codes, row_bits, dtype=width)
    keys += ((owners << node_shift) + np.arange(rows) - (MISSING << row_bits)).astype(width)
    keys.sort(axis=1)

    first_runs: Ints = columns * len(nodes)
    values: np.ndarray = np.add(keys >> row_bits, first_runs[:, None] << code_bits).ravel()
    places = (keys & ((1 << row_bits) - 1)) + np.arange(0, codes.size, rows)[:, None]
    is_new = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_new[1:])
    entries = np.empty(len(values), np.int32)
    entries[places.ravel()] = is_new.cumsum(dtype=np.int32) - 1
    values = values.compress(is_new)
    sums = target.tally(sample, entries.reshape(codes.shape), len(values))

    found = (values & ((1 << code_bits) - 1)) + MISSING
    if any(inputs.has_gaps):
        known = found != MISSING
        sums, found, values = sums.compress(known, axis=1), found[known], values[known]
    is_whole = isinstance(target, Classes) and sample.weights is None
    return Tally.of(sums, found, values >> code_bits, is_whole)
