"""Reads a sheet of a workbook as a grid of text."""

import io
import re
import zipfile
import zlib
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from expertshell.model.errors import FileError, InputError, LimitError
from expertshell.model.names import Vocabulary, listing, suggestion
from expertshell.tables.grid import Grid, grid_of, widest
from expertshell.tables.streams import Source
from expertshell.tables.table import Style

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^<>]*+(?<!/)>')


def read_sheet(source: Source, wanted: str | None, style: Style) -> tuple[Grid, str]:
    """The wanted sheet, or else the first that holds a table, and words that say which."""
    origin = source.origin
    try:
        import fastexcel
    except ImportError:
        hint = "Run: pip install 'expertshell[excel]', or save the sheet as CSV."
        raise FileError(f"reading {origin} needs the fastexcel package", hint) from None
    _check_size(data := source.whole(), source)
    try:
        book = fastexcel.read_excel(data)
        sheet = _first_table(book) if wanted is None else _named(book, str(wanted), origin)
        if sheet is None or not sheet.width:
            return grid_of([], [], origin), ""
        grid = _grid(sheet.to_polars(), _load(book, sheet.name, "float").to_polars())
    except fastexcel.FastExcelError, pl.exceptions.PolarsError:
        hint = "Unpack it if it is an archive; save it again if it is damaged or has a password."
        raise FileError(f"{origin} is not a workbook that can be read", hint) from None
    if others := listing(repr(x) for x in book.sheet_names if x != sheet.name):
        style.advice = f"This is the sheet {sheet.name!r}: choose {others} with --sheet."
    return grid, f"sheet {sheet.name!r}" + (f", not {others}" if others else "")


def _load(book: Any, name: str, dtypes: str = "string") -> Any:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtypes)


def _named(book: Any, wanted: str, origin: str) -> Any:
    if (name := Vocabulary(book.sheet_names).find(wanted)) is None:
        raise InputError(f"{origin} has no sheet {wanted!r}", suggestion(wanted, book.sheet_names))
    return _load(book, name)


def _first_table(book: Any) -> Any:
    """A cover or a page of notes has one column, and is taken only if there is nothing else."""
    narrow = None
    for sheet in (_load(book, name) for name in book.sheet_names):
        if sheet.width and sheet.visible == "visible":
            filled = sum(column.count() > 1 for column in sheet.to_polars())
            if filled > 1:
                return sheet
            narrow = narrow or sheet
    return narrow


def _check_size(data: bytes, source: Source) -> None:
    """Before the library sees it: it makes room for each cell up to the farthest."""
    damaged = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError
    with suppress(*damaged), zipfile.ZipFile(io.BytesIO(data)) as archive:  # it will say so
        source.check_unpacked(sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _check_extent(archive.read(name), source.origin)


def _check_extent(sheet: bytes, origin: str) -> None:
    cells, last_row, last_column = 0, b"0", b""
    for match in _FILLED_CELL.finditer(sheet):
        column, last_row = match.groups()
        cells += 1
        if (len(column), column) > (len(last_column), last_column):
            last_column = column
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last_column)))
    if width > widest(cells, int(last_row)):
        corner = (last_column + last_row).decode()
        message = f"a sheet of {origin} is nearly empty, but reaches to {corner}"
        raise LimitError(message, "Delete the stray cells far from the table.")


def _grid(text: pl.DataFrame, numbers: pl.DataFrame) -> Grid:
    columns = []
    for words, exact in zip(text, numbers, strict=True):
        # As text, numbers come rounded to nine places, and dates with a time.
        rounded = (words.cast(pl.Float64, strict=False) != exact).fill_null(False)
        column = exact.cast(pl.String).zip_with(rounded, words)
        columns.append(column.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))
    height = text.height
    return Grid(pl.DataFrame(columns), np.arange(1, height + 1), np.full(height, text.width))
