"""Settles by the column, or else by the table, what a cell leaves open: 1,234 and 01/02/2024."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from expertshell.model.errors import InputError
from expertshell.model.values import dates_by_order, is_gap, numbers_by_mark, show
from expertshell.tables.cells import Distinct, Rows, distinct
from expertshell.tables.table import Table

if TYPE_CHECKING:
    import polars as pl

_SAMPLE_ROWS = 200
_TWO_WAYS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_DECIMAL_COMMA = r"^[+-]?[0-9]+,[0-9]+$"
_SURVEYED = ""  # stands for the table as a whole in `Style.proven`

# How a spreadsheet counts the days of 1970 to 2099. Lower numbers are today's dates in SAS or Unix.
SERIALS = range(25569, 73051)


class Notation(NamedTuple):
    """Two rival ways to write one kind of value."""

    ways: frozenset[str]
    readings: Callable[[str], Mapping[str, float | date]]
    option: str


NUMBERS = Notation(frozenset(".,"), numbers_by_mark, "name the decimal mark with --decimal")
DATES = Notation(frozenset(["day", "month"]), dates_by_order, "use --day-first or --month-first")


def settle(table: Table, name: str, cells: list[Any], notation: Notation) -> list[Any]:
    """The cells, with each text that spells a value replaced by it, or by the doubt about it."""
    readings = {cell: notation.readings(cell) for cell in cells if isinstance(cell, str)}
    table.style.proven.setdefault(name, set()).update(_proofs(readings.values()))
    way = _way(table, name, notation) if _any_doubt(readings.values()) else None

    def value(text: str) -> object:
        values = sorted(set(readings[text].values()))
        if len(values) < 2:
            return values[0] if values else text
        if way:
            return readings[text][way]
        # Semicolons come from places where 1.234 is a thousand and more.
        if "." in text and (table.style.separator != ";" or "." in table.style.proven[name]):
            return readings[text]["."]
        hint = f"Write {' or '.join(map(show, values))}, or {notation.option}."
        return InputError(f"{text!r} reads two ways", hint)

    return [value(cell) if isinstance(cell, str) else cell for cell in cells]


def _any_doubt(readings: Iterable[Mapping[str, object]]) -> bool:
    return any(len(set(ways.values())) > 1 for ways in readings)


def _proofs(readings: Iterable[Mapping[str, object]]) -> set[str]:
    """A cell that reads only one way proves that its column is written that way."""
    return {way for ways in readings if len(ways) == 1 for way in ways}


def _way(table: Table, name: str, notation: Notation) -> str | None:
    style = table.style
    ways = style.given & notation.ways or _column_proofs(table, name, notation)
    ways = ways or _survey(table) & notation.ways
    if not ways and notation is NUMBERS and _has_hundreds(sample := _samples(table)[name]):
        # 950 beside 1,169 is a column of whole numbers.
        return "," if style.separator == ";" and "." in "".join(sample) else "."
    return next(iter(ways)) if len(ways) == 1 else None


def _column_proofs(table: Table, name: str, notation: Notation) -> set[str]:
    """The cell that settles a doubt may be in a later batch, so the file is read ahead."""
    style = table.style
    if style.reread and name not in style.searched:
        # One pass serves all the columns that are likely to ask.
        samples = _samples(table).items()
        names = {name, *(x for x, cells in samples if _any_doubt(map(notation.readings, cells)))}
        for batch in style.reread():
            for other in names - style.searched:
                _prove(replace(batch, style=style), other, notation)
        style.searched |= names
    return style.proven[name] & notation.ways


def _prove(table: Table, name: str, notation: Notation) -> None:
    cells = table.cells(name)
    if notation is NUMBERS:
        cells = cells[plain_numbers(table, name)[1]]
    texts = (cell for cell in distinct(cells).values if isinstance(cell, str))
    table.style.proven.setdefault(name, set()).update(_proofs(map(notation.readings, texts)))


def _survey(table: Table) -> set[str]:
    """What the first rows of all the columns of numbers and of dates prove."""
    if _SURVEYED not in table.style.proven:
        proven = set()
        for sample in _samples(table).values():
            for notation in NUMBERS, DATES:
                if all(map(notation.readings, sample)):
                    proven |= _proofs(map(notation.readings, sample))
        table.style.proven[_SURVEYED] = proven
    return table.style.proven[_SURVEYED]


def conventions(table: Table) -> list[str]:
    """What was given or has been proved, in words, where it is not the plainest way."""
    ways = table.style.given.union(*table.style.proven.values())
    words = {",": "decimal commas", "day": "day first", "month": "month first"}
    return [text for way, text in words.items() if way in ways]


def decimal_mark(table: Table) -> str:
    """The mark for numbers that are written beside the table's own."""
    style = table.style
    marks = style.given & NUMBERS.ways
    if not marks and style.separator not in (None, ","):
        marks = _survey(table) & NUMBERS.ways
    return "," if marks == {","} or (not marks and style.separator == ";") else "."


def _has_hundreds(sample: list[str]) -> bool:
    return any(re.fullmatch(r"\W*[1-9]\d\d\W*", text) for text in sample)


def _samples(table: Table) -> dict[str, list[str]]:
    style, wanted = table.style, _SAMPLE_ROWS
    if not style.samples:
        for batch in style.reread() if style.reread else [table]:
            for name in batch.names:
                cells = distinct(batch.cells(name)[:wanted]).values
                texts = (cell for cell in cells if isinstance(cell, str) and not is_gap(cell))
                style.samples.setdefault(name, []).extend(texts)
            if (wanted := wanted - len(batch)) <= 0:
                break
    return style.samples


def serial_date(cell: object) -> date | None:
    """The day that a spreadsheet means by a number. The fraction is the time of day."""
    match = isinstance(cell, str) and re.fullmatch(r"\s*([0-9]{5})([.,][0-9]+)?\s*", cell)
    if match and int(match[1]) in SERIALS:
        return date(1899, 12, 30) + timedelta(int(match[1]))
    return None


def plain_numbers(table: Table, name: str) -> tuple[NDArray[np.float64], Rows]:
    """The numbers that need no thought, read all at once, and the rows that do need it."""
    cells = table.cells(name)
    if isinstance(cells, Distinct) and set(map(type, cells.values)) <= {int, float, type(None)}:
        with suppress(OverflowError):
            return np.array(cells.values, np.float64)[cells.codes], np.arange(0)
    if isinstance(cells, Distinct) or (isinstance(cells, np.ndarray) and cells.dtype.kind in "bM"):
        return np.full(len(cells), np.nan), np.arange(len(cells))
    if isinstance(cells, np.ndarray):
        return cells.astype(np.float64, copy=False), np.arange(0)
    return _plain_text(cells, table.style.proven.setdefault(name, set()), table.style.given)


def _plain_text(
    text: pl.Series, proven: set[str], given: set[str]
) -> tuple[NDArray[np.float64], Rows]:
    numbers = pointed = text.cast(float, strict=False)
    if numbers.null_count() > text.null_count():
        text = text.str.strip_chars(" ")
        numbers = pointed = text.cast(float, strict=False)
        commas = text.str.contains(_DECIMAL_COMMA) & ~text.str.contains(_TWO_WAYS)
        if commas.any():
            proven.add(",")
            with_points = text.str.replace(",", ".", literal=True).cast(float, strict=False)
            numbers = with_points.zip_with(commas, numbers)
    odd = text.is_not_null() & ~numbers.is_finite().fill_null(False)
    if "." not in proven or "," in given:
        points = text.str.contains(".", literal=True) & pointed.is_not_null()
        if points.any():
            two_ways = text.str.contains(_TWO_WAYS).fill_null(False)
            if (points & ~two_ways).any():
                proven.add(".")
            if "." not in proven or "," in given:
                odd |= two_ways
    return numbers.to_numpy(), np.flatnonzero(odd.to_numpy())
