"""Rows of text as a file or a sheet has them, before anything is known to be a header."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expertshell.model.errors import LimitError, Span
from expertshell.tables.cells import Rows

MAX_COLUMNS = 100_000


@dataclass(frozen=True)
class Grid:
    """Rows of text cells, with the line that each starts on and the number of cells it had."""

    cells: pl.DataFrame
    lines: Rows
    widths: Rows

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | NDArray[np.bool_]) -> Grid:
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.filter(rows)
        return Grid(cells, self.lines[rows], self.widths[rows])

    def padded(self, width: int) -> pl.DataFrame:
        columns = self.cells.get_columns()
        if width > len(columns):
            columns += [columns[0].clear(len(self))] * (width - len(columns))
        return pl.DataFrame({str(position): column for position, column in enumerate(columns)})

    def row(self, row: int) -> list[str]:
        return [(cell or "").lstrip("\ufeff").strip() for cell in self.cells.row(row)]

    def without(self, rows: Rows) -> Grid:
        return self[~np.isin(np.arange(len(self)), rows)] if len(rows) else self

    def without_empty_rows(self) -> Grid:
        columns = self.cells.iter_columns()
        empty = np.flatnonzero(blank(next(columns)))
        for column in columns:
            if not len(empty):
                break
            empty = empty[blank(column.gather(empty))]
        return self.without(empty)


def joined(grids: Iterable[Grid], origin: str) -> Grid:
    parts = [grid for grid in grids if len(grid)] or [grid_of([], [], origin)]
    if len(parts) == 1:
        return parts[0]
    lines, widths = (
        np.concatenate([x.lines for x in parts]),
        np.concatenate([x.widths for x in parts]),
    )
    check_widths(widths, lines, origin)
    width = max(part.cells.width for part in parts)
    return Grid(pl.concat(part.padded(width) for part in parts), lines, widths)


def grid_of(records: Sequence[Sequence[str]], lines: Sequence[int], origin: str) -> Grid:
    widths = np.array([len(record) for record in records], np.intp)
    check_widths(widths, lines, origin)
    columns = list(zip_longest(*records)) or [(None,) * len(records)]
    cells = pl.DataFrame({str(i): pl.Series(x, dtype=pl.String) for i, x in enumerate(columns)})
    return Grid(cells.select(pl.all().replace("", None)), np.array(lines, np.intp), widths)


def check_widths(widths: Rows, lines: Sequence[int] | Rows, origin: str) -> None:
    limit = widest(int(widths.sum()), len(widths))
    for row in np.flatnonzero(widths > limit)[:1].tolist():
        message = f"this row has {widths[row]:,} cells; the limit here is {limit:,}"
        hint = "Check the separator and line ends."
        raise LimitError(message, hint, Span(origin, int(lines[row])))


def widest(cells: int, rows: int) -> int:
    """The limit on columns. Each row is padded to the widest, which could fill the memory."""
    return min(MAX_COLUMNS, 100 * (cells + MAX_COLUMNS) // max(1, rows))


def blank(column: pl.Series) -> NDArray[np.bool_]:
    return (column.str.strip_chars() == "").fill_null(True).to_numpy()
