"""New rows that are like the real ones: each mixes the cells of two neighbours."""

from collections.abc import Sequence

import numpy as np

from expertshell.learners.trees.binning import Feature, Ints, Kind
from expertshell.tables.column import MISSING

NEIGHBOURS = 20
MIXED_SHARE = 0.5
MOST_CANDIDATES = 1000  # in a larger table, neighbours are sought among this many rows

_FAR = 16  # the distance between two categories, or between the ends of an ordered column
_BLOCK = 256


def mix_neighbours(
    features: Sequence[Feature], codes: Ints, anchors: Ints, rng: np.random.Generator
) -> Ints:
    """For each column and each anchor, the row that gives the cell: itself, or one neighbour."""
    distinct, places = np.unique(anchors, return_inverse=True)
    candidates = rng.permutation(codes.shape[1])[:MOST_CANDIDATES]
    nearest = _nearest(features, codes, distinct, candidates)
    partners = nearest[places, rng.integers(nearest.shape[1], size=len(anchors))]
    return np.where(rng.random((len(codes), len(anchors))) < MIXED_SHARE, partners, anchors)


def _nearest(features: Sequence[Feature], codes: Ints, rows: Ints, candidates: Ints) -> Ints:
    """Distance is summed over the columns. That of numbers goes by rank, so units do not matter."""
    count = max(1, min(NEIGHBOURS, len(candidates) - 1))
    tables = [_distances(x, y[rows], y[candidates]) for x, y in zip(features, codes, strict=True)]
    found = []
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        distance = np.zeros((len(rows[block]), len(candidates)), np.int32)
        for places, table in tables:
            distance += table[places[block]]
        distance[rows[block, None] == candidates] = _FAR * len(features) + 1
        # With the place as a tie-break, the result does not depend on how NumPy partitions.
        keys = distance * len(candidates) + np.arange(len(candidates), dtype=np.int32)
        found.append(np.sort(np.partition(keys, count - 1)[:, :count]) % len(candidates))
    return candidates[np.vstack(found)]


def _distances(feature: Feature, cells: Ints, others: Ints) -> tuple[Ints, Ints]:
    """A table of distances to the others, and each cell's line in it."""
    if feature.kind is Kind.CATEGORY:
        values, places = np.unique(cells, return_inverse=True)
        return places, np.uint8(_FAR) * (values[:, None] != others)
    cells, others = (
        np.where(x == MISSING, -_FAR, x.astype(np.int64) * _FAR // max(feature.size - 1, 1))
        for x in (cells, others)
    )
    values, places = np.unique(cells, return_inverse=True)
    apart: Ints = np.abs(values[:, None] - others)
    return places, apart.clip(max=_FAR).astype(np.uint8)
