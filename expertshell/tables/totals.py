"""Tells rows of totals and subtotals from data: a label suggests it, and the sums prove it."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expertshell.model.names import fold
from expertshell.model.values import is_gap, number_readings
from expertshell.tables.cells import Rows
from expertshell.tables.grid import blank

# A row is judged by so many rows above it, wherever the batches end.
WINDOW = 1000
_FOOT_ROWS = 10

_SUM = (
    "(sub|sous)?[- ]?total[es]?|sum|(gesamt|zwischen)?summe|gesamt|(gesamt|teil)?ergebnis"
    "|suma|razem|ogółem|итого?|всего"
)
_MEAN = "average|mean|mittelwert|moyenne|promedio|średnia|среднее"
_LABEL = rf"(?i)^\s*(({_SUM}|{_MEAN})\b.{{0,40}}|.{{1,40}} ({_SUM}|{_MEAN}):?)\s*$"

Floats = NDArray[np.float64]


@dataclass
class Totals:
    """Reads the batches of one file in turn."""

    # The last rows so far, and which of them were totals.
    above: pl.DataFrame | None = None
    were_totals: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))
    # Labels that proved to be data, as `total` does in a column of losses.
    categories: set[str] = field(default_factory=set)

    def find(self, batch: pl.DataFrame, is_last: bool) -> tuple[Rows, Rows]:
        """The rows that are totals, and those that only look so."""
        start = len(self.were_totals)
        cells = batch if self.above is None else pl.concat([self.above, batch])
        is_total = np.r_[self.were_totals, np.zeros(len(batch), bool)]
        labels = {start + row: label for row, label in _labels(batch, is_last).items()}
        if is_last and len(batch) and len(cells) > 3:
            labels.setdefault(len(cells) - 1, "")
        sums, suspects = None, []
        for row, label in sorted(labels.items()):
            if fold(label) in self.categories or not _fits(cells.row(row), label):
                continue
            sums = sums or _Sums(cells, max(0, row - WINDOW), is_total)
            below = range(row + 1, len(cells))
            at_foot = is_last and len(below) < _FOOT_ROWS and all(map(labels.get, below))
            is_total[row] = sums.proves(row, label, at_foot)
            if label and not is_total[row]:
                self.categories.add(fold(label))
                suspects += (
                    [row - start] if re.fullmatch(f"(grand )?({_SUM}):?", fold(label)) else []
                )
        self.above, self.were_totals = cells[-WINDOW:], is_total[-WINDOW:]
        return np.flatnonzero(is_total[start:]), np.array(suspects, np.intp)


def _labels(cells: pl.DataFrame, is_last: bool) -> dict[int, str]:
    """A label stands in the first column, or else in a row with empty cells, or in the last."""
    gappy = np.zeros(len(cells), bool)
    gappy[-1:] = is_last
    for column in cells:
        if column.has_nulls():
            gappy |= column.is_null().to_numpy()
    labels: dict[int, str] = {}
    for position, column in enumerate(cells if cells.width > 1 else []):
        rows = np.flatnonzero(gappy) if position else np.arange(len(cells))
        text = column.gather(rows) if position else column
        found = text.str.contains(_LABEL).arg_true()
        labels.update(zip(rows[found.to_numpy()].tolist(), text.gather(found), strict=True))
    return labels


def _fits(row: tuple[str | None, ...], label: str) -> bool:
    """Whether a row has numbers, and no word but its label. One with no label has a gap too."""
    cells = [cell for cell in row if cell != label and not is_gap(cell) and cell != "-"]
    enough = len(cells) > 0 if label else 1 < len(cells) < len(row)
    return enough and all(number_readings(str(cell)) for cell in cells)


class _Sums:
    """The numbers in the rows from `first` on."""

    def __init__(self, cells: pl.DataFrame, first: int, is_total: NDArray[np.bool_]) -> None:
        self._first, self._is_total = first, is_total[first:]
        self._blank = np.column_stack([blank(column) for column in cells[first:]])
        # 1,234 may be either of two numbers.
        self._readings = [_numbers(cells[first:], mark) for mark in ".,"]

    def proves(self, row: int, label: str, at_foot: bool) -> bool:
        row -= self._first
        above = np.arange(max(0, row - WINDOW), row)
        data = above[~self._is_total[above]]
        if not len(data):
            return False
        filled = int(np.count_nonzero(~self._blank[row]))
        # Data seldom leaves empty a column that all the rows above have filled.
        leaves_out = bool((self._blank[row] & ~self._blank[data].any(axis=0)).any())
        matches = self._matches(row, above, bool(re.search(_MEAN, fold(label))))
        if not label:
            return leaves_out and matches >= filled
        is_plain = bool(re.fullmatch(f"(grand )?({_SUM}|{_MEAN}):?", fold(label)))
        if at_foot and is_plain and len(data) > 1:
            return leaves_out or matches > 0 or bool(self._is_total[row - 1])
        return matches > (0 if leaves_out or (len(data) > 2 and matches >= filled - 1) else 1)

    def _matches(self, row: int, above: Rows, is_mean: bool) -> int:
        """The most columns in which the row sums up the rows since some earlier total, or all."""
        is_data = ~self._is_total[above]
        starts = np.flatnonzero(is_data & np.r_[True, ~is_data[:-1]])
        found = np.zeros((len(starts), self._blank.shape[1]), bool)
        for numbers in self._readings:
            known = ~np.isnan(numbers[above]) & is_data[:, None]
            sums = np.where(known, numbers[above], 0)[::-1].cumsum(axis=0)[::-1][starts]
            counts = known[::-1].cumsum(axis=0)[::-1][starts]
            wanted = sums / np.maximum(counts, 1) if is_mean else sums
            found |= np.isclose(numbers[row], wanted, rtol=1e-3, atol=0) & (sums != 0)
            if len(above) == WINDOW and not is_mean:  # the sum may have begun further up
                many = (np.nan_to_num(numbers[above[is_data]]) > 0).sum(axis=0) > WINDOW / 10
                found[0] |= many & (numbers[row] > sums[0]) & (sums[0] > 0)
        return int(found.sum(axis=1).max())


def _numbers(cells: pl.DataFrame, mark: str) -> Floats:
    """Roughly, but all at once: whatever is no letter, digit, sign or mark is dropped."""
    text = pl.all().str.replace(r"^\s*[(−]", "-").str.replace_all(rf"[^\w{mark}-]", "")
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return cells.select(numbers.clip(-1e300, 1e300)).to_numpy()
