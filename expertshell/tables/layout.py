"""Finds the table in a grid of text: its header, and which rows and columns are not data."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expertshell.model.errors import InputError, LimitError, Span
from expertshell.model.names import counted, fold, listing
from expertshell.model.values import date_readings, is_gap, number_readings
from expertshell.tables.cells import Rows
from expertshell.tables.sources import check_names

MAX_COLUMNS = 100_000

_HEAD_ROWS = 50
_FOOT_ROWS = 10
_TOTAL = re.compile(r"(grand )?(totals?|totale|sum|summe|gesamt|suma|razem|итого|всего)\b.{0,20}")


@dataclass(frozen=True)
class Grid:
    """Rows of text cells, with the line that each starts on and the number of cells it had."""

    cells: pl.DataFrame
    lines: Rows
    widths: Rows

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | NDArray[np.bool_]) -> "Grid":
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.filter(rows)
        return Grid(cells, self.lines[rows], self.widths[rows])

    def __add__(self, other: "Grid") -> "Grid":
        width = max(self.cells.width, other.cells.width)
        cells = pl.concat([self.padded(width), other.padded(width)])
        return Grid(cells, np.r_[self.lines, other.lines], np.r_[self.widths, other.widths])

    def padded(self, width: int) -> pl.DataFrame:
        empty = [pl.Series([], dtype=pl.String).extend_constant(None, len(self))]
        columns = self.cells.get_columns() + empty * (width - self.cells.width)
        return pl.DataFrame({str(position): column for position, column in enumerate(columns)})

    def row(self, row: int) -> list[str]:
        return [(cell or "").lstrip("\ufeff").strip() for cell in self.cells.row(row)]


def grid_of(records: Sequence[Sequence[str]], lines: Sequence[int], origin: str) -> Grid:
    widths = np.array([len(record) for record in records], np.intp)
    # Every row is padded to the widest, so one far wider than the rest could fill the memory.
    limit = min(MAX_COLUMNS, 100 * (widths.sum() + MAX_COLUMNS) // max(1, len(records)))
    for row in np.flatnonzero(widths > limit)[:1].tolist():
        message = f"this row has {widths[row]:,} cells; the limit here is {limit:,}"
        raise LimitError(message, "Check the separator and line ends.", Span(origin, lines[row]))
    columns = list(zip_longest(*records)) or [(None,) * len(records)]
    cells = pl.DataFrame({str(i): pl.Series(x, dtype=pl.String) for i, x in enumerate(columns)})
    return Grid(cells.select(pl.all().replace("", None)), np.array(lines, np.intp), widths)


class Part(NamedTuple):
    """Rows of data under their column names."""

    cells: pl.DataFrame
    lines: Rows
    notes: list[str]


@dataclass
class Layout:
    """Reads the grids of one file in turn. A column of row labels has the name ""."""

    origin: str
    header_line: int | None
    header: list[str] = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def parts(self, grids: Iterator[Grid]) -> Iterator[Part]:
        grid = grid_of([], [], self.origin)
        for more in map(_without_empty_rows, grids):
            grid = grid + more if len(grid) else more
            if len(grid) > _HEAD_ROWS and grid.lines[-1] > (self.header_line or 0):
                break
        grid = self._below_header(grid)
        alone = True
        for more in map(_without_empty_rows, grids):
            if len(more) <= _FOOT_ROWS:
                grid += more
            else:
                yield self._part(grid)
                grid, alone = more, False
        yield self._part(self._without_footer(grid, alone))

    def _below_header(self, grid: Grid) -> Grid:
        if not len(grid):
            raise InputError(f"{self.origin} is empty", "A table starts with its column names.")
        if self.header_line is None:
            at = _find_header([grid.row(row) for row in range(min(len(grid), _HEAD_ROWS))])
        elif self.header_line in grid.lines:
            at = int(np.searchsorted(grid.lines, self.header_line))
        else:
            raise InputError(f"line {self.header_line} of {self.origin} has no column names")
        if at:
            self.notes.append(f"left out {_lines(grid.lines[:at])} above the header")
        self.header, body = grid.row(at), grid[at + 1 :]
        width = int(grid.widths[at])
        if len(body) and (body.widths == width + 1).all() and _counts_rows(body.cells[:, 0]):
            self.header, width = ["", *self.header[:width]], width + 1  # as R writes row names
        self._name_columns(self.header[:width], body)
        try:
            check_names(list(self.names.values()))
        except InputError as error:
            raise error.at(Span(self.origin, int(grid.lines[at]))) from None
        return body

    def _name_columns(self, header: list[str], body: Grid) -> None:
        for position, name in enumerate(header):
            column = body.cells[:, position]
            if name:
                self.names[position] = name
            elif _blank(column).all():
                continue
            elif position == 0 and column.is_unique().all():
                self.names[position] = ""
                self.notes.append("the first column has no name, and is taken for row labels")
            else:
                self.names[position] = f"column {position + 1}"
                self.notes.append(f"column {position + 1} has no name")

    def _part(self, grid: Grid) -> Part:
        width = max(self.names) + 1
        grid = Grid(grid.padded(width), grid.lines, grid.widths)
        grid = self._without_repeated_headers(grid)
        self._refuse_extra_cells(grid)
        if len(short := grid.lines[grid.widths < width]):
            self.notes.append(f"too few cells in {_lines(short)}: the last columns count as empty")
        cells = pl.DataFrame([grid.cells[:, at].alias(name) for at, name in self.names.items()])
        cells.columns = list(self.names.values())
        notes, self.notes = self.notes, []
        return Part(cells, grid.lines, notes)

    def _without_repeated_headers(self, grid: Grid) -> Grid:
        if len(self.names) < 2:
            return grid
        last = max(self.names)
        alike = grid.cells[:, last].str.contains(self.header[last], literal=True)
        rows = np.flatnonzero(alike.fill_null(False).to_numpy())
        for at in self.names:
            if len(rows):
                cells = grid.cells[:, at].gather(rows).fill_null("").str.strip_chars(" \t\ufeff")
                rows = rows[(cells == self.header[at]).to_numpy()]
        if not len(rows):
            return grid
        self.notes.append(f"left out the repeated header in {_lines(grid.lines[rows])}")
        return grid[~np.isin(np.arange(len(grid)), rows)]

    def _refuse_extra_cells(self, grid: Grid) -> None:
        for position in sorted(set(range(grid.cells.width)) - self.names.keys()):
            for row in np.flatnonzero(~_blank(grid.cells[:, position]))[:1].tolist():
                raise InputError(
                    f"{grid.cells[row, position]!r} is in column {position + 1}, which has no name",
                    "Put quotes round any cell that holds the separator, or name the column.",
                    Span(self.origin, int(grid.lines[row])),
                )

    def _without_footer(self, grid: Grid, alone: bool) -> Grid:
        """Leaves out remarks under the table, and then a row of totals."""
        end = len(grid)
        while end > max(1, len(grid) - _FOOT_ROWS) and self._is_remark(grid.row(end - 1)):
            end -= 1
        for start in range(end, len(grid)):
            if grid.widths[start] == 1 or grid.lines[start] > grid.lines[start - 1] + 1:
                self.notes.append(f"left out {_lines(grid.lines[start:])} below the table")
                grid = grid[:start]
                break
        if len(grid) > 2 and _ends_with_totals(grid, list(self.names), alone):
            self.notes.append(f"left out the totals in {_lines(grid.lines[-1:])}")
            return grid[:-1]
        return grid

    def _is_remark(self, row: list[str]) -> bool:
        first = min(self.names)
        return len(self.names) > 1 and not any(row[first + 1 :]) and not _is_datum("".join(row))


def _blank(column: pl.Series) -> NDArray[np.bool_]:
    return (column.str.strip_chars() == "").fill_null(True).to_numpy()


def _without_empty_rows(grid: Grid) -> Grid:
    columns = grid.cells.iter_columns()
    empty = np.flatnonzero(_blank(next(columns)))
    for column in columns:
        if not len(empty):
            break
        empty = empty[_blank(column.gather(empty))]
    return grid[~np.isin(np.arange(len(grid)), empty)] if len(empty) else grid


def _is_datum(cell: str) -> bool:
    return bool(number_readings(cell) or date_readings(cell))


def _counts_rows(column: pl.Series) -> bool:
    numbers = column.cast(pl.Int64, strict=False)
    return len(column) > 1 and numbers.to_list() == list(range(1, len(column) + 1))


def _find_header(rows: list[list[str]]) -> int:
    """The first row that names all the columns: titles and group names leave some out."""
    # The corner over a column of row labels is often left empty.
    names = [len(set(row[1:]) - {"", row[0]}) + 1 for row in rows]
    filled = sorted(sum(map(bool, row[1:])) + 1 for row in rows)
    width = filled[-2] if len(rows) > 3 else filled[-1]
    full = next((at for at, count in enumerate(names) if count >= width), None)
    if full == 0 or (full is not None and not _looks_like_data(rows[full], rows[full + 1 :])):
        return full
    # Then the header has gaps or twins, or else its names are numbers, such as years.
    above = range(len(rows) if full is None else full)
    header = next((at for at in above if sum(map(bool, rows[at])) > width / 2), None)
    return header if header is not None else full or 0


def _looks_like_data(row: list[str], below: list[list[str]]) -> bool:
    recurs = (cell and cell == x[at] for x in below if x != row for at, cell in enumerate(row))
    return any(map(_is_datum, row)) or any(recurs)


def _ends_with_totals(grid: Grid, positions: list[int], alone: bool) -> bool:
    """A last row of sums, and of nothing else but a word such as Total."""
    row = grid.row(len(grid) - 1)
    cells = {at: row[at] for at in positions if at < len(row) and not is_gap(row[at])}
    numbers = {at: number_readings(cell) for at, cell in cells.items() if number_readings(cell)}
    words = [at for at in cells if at not in numbers]
    above = grid.cells[:-1]
    if not words:
        sums = (_is_sum(above[:, at], totals, alone) for at, totals in numbers.items())
        return len(grid) > 3 and 1 < len(numbers) < len(positions) and all(sums)
    label = cells[words[0]]
    if len(words) > 1 or not _TOTAL.fullmatch(fold(label)) or label in above[:, words[0]]:
        return False
    return any(_is_sum(above[:, at], totals, alone) for at, totals in numbers.items()) or any(
        not _blank(above[:, at]).any() for at in positions if at < len(row) and not row[at]
    )


def _is_sum(column: pl.Series, totals: set[float], alone: bool) -> bool:
    """If earlier batches had rows too, the total can only be seen to be larger."""
    counts = column.drop_nulls().alias("cell").value_counts().rows()
    for pick in min, max:  # 1,234 may be either of two numbers
        found = sum(pick(number_readings(cell), default=0) * rows for cell, rows in counts)
        if found and any(math.isclose(x, found, rel_tol=1e-3) for x in totals):
            return True
    return not alone and max(totals) > found > 0


def _lines(lines: Rows) -> str:
    if len(lines) > 5:
        return f"{counted(len(lines), 'line')}, from line {lines[0]}"
    return ("line " if len(lines) == 1 else "lines ") + listing(map(str, lines), "and")
