"""Reads a column's cells as values of a domain, once for each distinct cell."""

from collections import Counter
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from expertshell.model.domains import Boolean, Choice, Date, Domain, Number
from expertshell.model.errors import InputError
from expertshell.model.names import fold
from expertshell.model.values import SPREADSHEET_ERRORS, Value, show
from expertshell.tables.cells import Distinct, Rows, distinct
from expertshell.tables.column import MISSING, Column
from expertshell.tables.notation import DATES, NUMBERS, plain_numbers, serial_date, settle
from expertshell.tables.table import Table


def encode(table: Table, name: str, domain: Domain) -> Column:
    """A bad cell raises nothing: it is a gap, and is listed in the column's faults."""
    name = table.require(name)
    if isinstance(domain, Number):
        return _numbers(table, name, domain)
    if isinstance(domain, Date):
        return _dates(table, name, domain)
    return _labels(table, name, domain)


def _numbers(table: Table, name: str, domain: Number) -> Column:
    numbers, rows = plain_numbers(table, name)
    if len(rows) == len(table):
        cells = distinct(table.cells(name))
    else:
        if (outside := _outside(numbers, domain)).any():
            rows = np.union1d(rows, np.flatnonzero(outside))
        if not len(rows):
            return Column(numbers)
        cells = distinct(table.cells(name)[rows])
    values = [_read(domain, cell) for cell in settle(table, name, cells.values, NUMBERS)]
    numbers = numbers.copy()  # it may be the user's own array
    numbers[rows] = np.array([x if type(x) is float else np.nan for x in values])[cells.codes]
    return Column(numbers, None, _faults(table, name, values, cells, rows))


def _outside(numbers: NDArray[np.float64], domain: Number) -> NDArray[np.bool_]:
    if domain == Number():
        return np.isinf(numbers)
    return (numbers < domain.low) | (numbers > domain.high)


def _dates(table: Table, name: str, domain: Date) -> Column:
    cells = distinct(table.cells(name))
    spelt = settle(table, name, cells.values, DATES)
    if table.style.untyped and any(map(serial_date, spelt)):
        table.note(f"in {name}, a number counts days as spreadsheets do: 45292 is 2024-01-01")
        spelt = [serial_date(cell) or cell for cell in spelt]
    values = [_read(domain, cell) for cell in spelt]
    days = np.array([x.toordinal() if isinstance(x, date) else np.nan for x in values], np.float64)
    return Column(days[cells.codes], None, _faults(table, name, values, cells))


def _labels(table: Table, name: str, domain: Domain) -> Column:
    cells = distinct(table.cells(name))
    spelt = cells.values
    listed = domain.values if isinstance(domain, Choice | Boolean) else ()
    if listed and all(type(value) in (int, float) for value in listed):
        spelt = [
            number if type(number) is float and number in listed else cell
            for cell, number in zip(spelt, settle(table, name, spelt, NUMBERS), strict=True)
        ]
    if isinstance(domain, Choice) and table.style.untyped:
        spelt = [_undefused(cell, domain) for cell in spelt]
    values = [_read(domain, cell) for cell in spelt]
    counts = cells.counts()
    found = (x for x, count in zip(values, counts, strict=True) if count and isinstance(x, Value))
    positions = {label: code for code, label in enumerate(dict.fromkeys([*listed, *found]))}
    codes = np.array([positions.get(value, MISSING) for value in values], np.int32)
    overlooked = Counter[str]()
    for cell, value, count in zip(spelt, values, counts, strict=True):
        if value is None and count and isinstance(domain, Choice) and domain.overlooks(cell):
            overlooked[show(cell).strip()] += count
    faults = _faults(table, name, values, cells)
    return Column(codes.take(cells.codes), tuple(positions), faults, dict(overlooked))


def _undefused(cell: Any, domain: Choice) -> Any:
    """We write `+ve` with an apostrophe in front, lest a spreadsheet run it, and must read that."""
    is_defused = isinstance(cell, str) and cell.startswith(("'=", "'+", "'-", "'@"))
    return cell[1:] if is_defused and domain.find(cell) is None else cell


def _read(domain: Domain, cell: Any) -> Any:
    """The cell's value, None for a gap, or the error that it causes."""
    if isinstance(cell, InputError):
        return cell
    if isinstance(cell, str) and "#" in cell and fold(cell) in SPREADSHEET_ERRORS:
        return None
    try:
        return domain.read(cell)
    except InputError as error:
        return error


def _faults(
    table: Table, name: str, values: list[Any], cells: Distinct, rows: Rows | None = None
) -> dict[int, InputError]:
    """`values` are those read from `cells`, which stand in `rows` or else in all the rows."""
    bad = np.array([isinstance(value, InputError) for value in values], bool)
    if not bad.any():
        return {}
    at = np.flatnonzero(bad[cells.codes])
    faults = {}
    for row, code in zip((at if rows is None else rows[at]).tolist(), cells.codes[at], strict=True):
        error = values[code]
        faults[row] = InputError(f"{name}: {error.message}", error.hint, table.place(row, name))
    return faults
