"""Tells the row of column names from the titles, remarks and group names above it."""

from expertshell.model.values import date_readings, is_gap, number_readings
from expertshell.tables.grid import Grid

_HEAD_ROWS = 50


def find_header(grid: Grid) -> int:
    rows = [grid.row(row) for row in range(min(len(grid), _HEAD_ROWS))]
    at = _first_full_row(rows)
    # In a narrow table a title fills its row too, but it stands apart or starts with #.
    for below in range(at + 1, (len(rows) + 1) // 2):
        apart = grid.lines[below] > grid.lines[below - 1] + 1 or rows[below - 1][0].startswith("#")
        if apart and rows[below] != rows[at] and _heads_data(rows[below], rows[below + 1 :]):
            return below
    return at


def is_datum(cell: str) -> bool:
    return bool(number_readings(cell) or date_readings(cell))


def _heads_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has only words, one over each column in use, and some over numbers."""
    columns = [[x for x in column if not is_gap(x)] for column in zip(*below, strict=True)]
    heads = [(cell, column) for cell, column in zip(row, columns, strict=True) if column]
    if any(is_gap(cell) or cell in column or is_datum(cell) for cell, column in heads):
        return False
    return not row[0].startswith("#") and any(all(map(is_datum, column)) for _, column in heads)


def _first_full_row(rows: list[list[str]]) -> int:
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
    return any(map(is_datum, row)) or any(recurs)
