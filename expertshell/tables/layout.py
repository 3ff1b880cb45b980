"""Finds the table in a grid of text: its header, and which rows and columns are not data."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from expertshell.model.errors import InputError, Span
from expertshell.model.names import counted, listing
from expertshell.tables.cells import Rows
from expertshell.tables.grid import Grid, blank, grid_of, joined
from expertshell.tables.header import find_header, is_datum
from expertshell.tables.sources import check_names
from expertshell.tables.table import Style, Table
from expertshell.tables.totals import Totals

# What is decided for the whole file rests on so many rows, wherever its batches end.
HEAD_ROWS = 1000
_FOOT_ROWS = 10


@dataclass
class Layout:
    """Reads the grids of one file in turn. A column of row labels has the name ""."""

    origin: str
    header_line: int | None
    style: Style
    quoted: bool = False  # whether each line starts with a quote
    header: list[str] = field(init=False, default_factory=list)
    names: dict[int, str] = field(init=False, default_factory=dict)
    notes: list[str] = field(init=False, default_factory=list)
    totals: Totals = field(init=False, default_factory=Totals)

    def tables(self, grids: Iterator[Grid]) -> Iterator[Table]:
        """Each call starts afresh, so that one reading can overtake another."""
        return replace(self)._tables(map(Grid.without_empty_rows, grids))

    def _tables(self, grids: Iterator[Grid]) -> Iterator[Table]:
        grid, start = grid_of([], [], self.origin), self.header_line or 0
        for more in grids:
            grid = joined([grid, more], self.origin)
            if np.count_nonzero(grid.lines > start) > 2 * HEAD_ROWS:
                break
        grid = self._below_header(grid)
        held = 2 * _FOOT_ROWS + 1  # these may prove to be remarks and totals
        for more in grids:
            if len(grid) > held:
                yield self._table(grid[:-held], is_last=False)
            grid = joined([grid[-held:], more], self.origin)
        yield self._table(self._without_remarks(grid), is_last=True)

    def _below_header(self, grid: Grid) -> Grid:
        if not len(grid):
            raise InputError(f"{self.origin} is empty", "A table starts with its column names.")
        if self.header_line == 0:
            self.header = [f"x{position}" for position in range(grid.widths[0])]
            self.names = dict(enumerate(self.header))
            return grid
        if self.header_line is None:
            at = find_header(grid)
        elif self.header_line in grid.lines:
            at = int(np.searchsorted(grid.lines, self.header_line))
        else:
            raise InputError(f"line {self.header_line} of {self.origin} has no column names")
        if at:
            self.notes.append(f"left out {_lines(grid.lines[:at])} above the header")
        headings = [cell or "" for cell in grid.cells.row(at)[: grid.widths[at]]]
        self.header, body = grid.row(at)[: len(headings)], grid[at + 1 :]
        if self._has_row_names(body[:HEAD_ROWS]):
            self.header, headings = ["", *self.header], ["", *headings]
        self._name_columns(body[:HEAD_ROWS])
        self.style.headings = {name: headings[position] for position, name in self.names.items()}
        if not self.style.advice and (at or any(map(is_datum, self.header))):
            hint = "is taken for the header: name another with --header, or 0 for none."
            self.style.advice = f"Line {grid.lines[at]} {hint}"
        try:
            check_names(list(self.names.values()))
        except InputError as error:
            raise error.at(Span(self.origin, int(grid.lines[at]))) from None
        return body

    def _has_row_names(self, body: Grid) -> bool:
        """R writes them first, in quotes, and leaves the header one cell short."""
        if len(body) < 2 or (body.widths != len(self.header) + 1).any():
            return False
        first, last = body.cells[:, 0], body.cells[:, len(self.header)]
        counts = first.cast(pl.Int64, strict=False).to_list() == list(range(1, len(body) + 1))
        return (counts or (self.quoted and first.is_unique().all())) and not blank(last).all()

    def _name_columns(self, body: Grid) -> None:
        for position, name in enumerate(self.header):
            if name:
                self.names[position] = name
            elif blank(column := body.cells[:, position]).all():
                continue
            elif position == 0 and column.is_unique().all():
                self.names[position] = ""
                self.notes.append("the first column has no name, and is taken for row labels")
            else:
                self.names[position] = f"column {position + 1}"
                self.notes.append(f"column {position + 1} has no name")
        if not self.names:
            raise InputError(f"{self.origin} has no column names", "Start with a line of them.")

    def _table(self, grid: Grid, is_last: bool) -> Table:
        width = max(self.names) + 1
        grid = Grid(grid.padded(width), grid.lines, grid.widths)
        grid = self._without_repeated_headers(grid)
        self._refuse_extra_cells(grid)
        columns = grid.cells.get_columns()
        grid = replace(grid, cells=pl.DataFrame({str(at): columns[at] for at in self.names}))
        grid = self._without_totals(grid, is_last)
        if len(short := grid.lines[grid.widths < width]):
            self.notes.append(f"too few cells in {_lines(short)}: the last columns count as empty")
        frame = grid.cells.clone()
        frame.columns = list(self.names.values())
        notes, self.notes = self.notes, []
        names = [name for name in self.names.values() if name]
        return Table(names, frame.get_column, grid.lines, "line", notes=notes, whole=frame)

    def _without_totals(self, grid: Grid, is_last: bool) -> Grid:
        totals, suspects = self.totals.find(grid.cells, is_last)
        if len(totals):
            self.notes.append(f"left out the totals in {_lines(grid.lines[totals])}")
        if len(suspects):
            lines = _lines(grid.lines[suspects])
            self.notes.append(f"kept {lines}: named like totals, but no sums of the rows above")
        return grid.without(totals)

    def _without_repeated_headers(self, grid: Grid) -> Grid:
        if len(self.names) < 2:
            return grid
        rows = np.arange(len(grid))
        for at in reversed(self.names):
            cells = grid.cells[:, at] if len(rows) == len(grid) else grid.cells[:, at].gather(rows)
            name = rf"(?i)^[\s\x{{feff}}]*{pl.escape_regex(self.header[at][:200])}"
            ending = "" if len(self.header[at]) > 200 else r"\s*$"
            rows = rows[cells.str.contains(name + ending).fill_null(not self.header[at]).to_numpy()]
            if not len(rows):
                return grid
        self.notes.append(f"left out the repeated header in {_lines(grid.lines[rows])}")
        return grid.without(rows)

    def _refuse_extra_cells(self, grid: Grid) -> None:
        for position in sorted(set(range(grid.cells.width)) - self.names.keys()):
            for row in np.flatnonzero(~blank(grid.cells[:, position]))[:1].tolist():
                raise InputError(
                    f"{grid.cells[row, position]!r} is in column {position + 1}, which has no name",
                    "Put quotes round any cell that holds the separator, or name the column.",
                    Span(self.origin, int(grid.lines[row])),
                )

    def _without_remarks(self, grid: Grid) -> Grid:
        end = len(grid)
        while end > max(1, len(grid) - _FOOT_ROWS) and self._is_remark(grid.row(end - 1)):
            end -= 1
        for start in range(end, len(grid)):
            if grid.widths[start] == 1 or grid.lines[start] > grid.lines[start - 1] + 1:
                self.notes.append(f"left out {_lines(grid.lines[start:])} below the table")
                return grid[:start]
        return grid

    def _is_remark(self, row: list[str]) -> bool:
        first = min(self.names)
        return len(self.names) > 1 and not any(row[first + 1 :]) and not is_datum("".join(row))


def _lines(lines: Rows) -> str:
    if len(lines) > 5:
        return f"{counted(len(lines), 'line')}, from line {lines[0]}"
    return ("line " if len(lines) == 1 else "lines ") + listing(map(str, lines), "and")
