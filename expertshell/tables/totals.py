"""Tells rows of totals and subtotals from data: a label suggests it, and the sums prove it."""

import re
from dataclasses import dataclass, field
from itertools import compress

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
_WORD = f"({_SUM}|{_MEAN})"
_LABEL = re.compile(rf"{_WORD}\b.{{0,40}}|.{{1,40}} {_WORD}:?")
_PLAIN_LABEL = re.compile(f"(grand )?{_WORD}:?")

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
        is_total = np.append(self.were_totals, np.zeros(len(batch), bool))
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
                suspects += [row - start] if _PLAIN_LABEL.fullmatch(fold(label)) else []
        self.above, self.were_totals = cells[-WINDOW:], is_total[-WINDOW:]
        return np.flatnonzero(is_total[start:]), np.array(suspects, np.intp)


def _labels(cells: pl.DataFrame, is_last: bool) -> dict[int, str]:
    """A label stands in the first column, or else in a row with empty cells, or in the last."""
    if cells.width < 2:
        return {}
    gappy = np.zeros(len(cells), bool)
    gappy[-1:] = is_last
    for column in cells:
        if column.has_nulls():
            gappy |= column.is_null().to_numpy()
    labels: dict[int, str] = {}
    parts = (
        (cells[:, :1], np.arange(len(cells))),
        (cells[:, 1:].filter(gappy), np.flatnonzero(gappy)),
    )
    for part, rows in parts:
        likely = part.select(pl.all().str.contains("(?i)" + _WORD))
        for name in compress(part.columns, likely.select(pl.all().any()).row(0)):
            text = part[name].filter(likely[name])
            wanted = [x for x in text.unique() if _LABEL.fullmatch(fold(x))]
            found = part[name].is_in(wanted).arg_true()
            labels.update(
                zip(rows[found.to_numpy()].tolist(), part[name].gather(found), strict=True)
            )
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
        is_mean = bool(re.search(_MEAN, fold(label)))
        matches = self._matches(row, above, is_mean)
        if not label:
            return leaves_out and matches >= filled
        if at_foot and _PLAIN_LABEL.fullmatch(fold(label)) and len(data) > 1:
            if leaves_out or self._is_total[row - 1]:
                return True
            return matches >= (filled - 1 if is_mean else 1)  # data is often near its mean
        if leaves_out:
            return matches > 0
        return len(data) > 1 and not is_mean and matches > 1  # one may be chance

    def _matches(self, row: int, above: Rows, is_mean: bool) -> int:
        """The most columns in which the row sums up the rows since some earlier total, or all."""
        is_data = ~self._is_total[above]
        starts = np.flatnonzero(is_data & np.append(True, ~is_data[:-1]))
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
