"""Reads a sheet of a workbook as a grid of text."""

import numpy as np
import polars as pl

from expertshell.model.errors import FileError, InputError
from expertshell.model.names import Vocabulary, listing, suggestion
from expertshell.tables.layout import Grid, grid_of


def read_sheet(data: bytes, wanted: str | None, origin: str) -> tuple[Grid, str]:
    """The wanted sheet, or else the first visible one with cells, and words that say which."""
    try:
        import fastexcel
    except ImportError:
        hint = "Run: pip install 'expertshell[excel]', or save the sheet as CSV."
        raise FileError(f"reading {origin} needs the fastexcel package", hint) from None
    try:
        book = fastexcel.read_excel(data)
        for name in _candidates(book.sheet_names, wanted, origin):
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.width and (wanted or sheet.visible == "visible"):
                numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float")
                grid = _grid(sheet.to_polars(), numbers.to_polars())
                others = listing((repr(x) for x in book.sheet_names if x != name), "and")
                return grid, f"sheet {name!r}" + (f", not {others}" if others else "")
    except fastexcel.FastExcelError:
        hint = "Unpack it if it is an archive; save it again if it is damaged or has a password."
        raise FileError(f"{origin} is not a workbook that can be read", hint) from None
    return grid_of([], [], origin), ""


def _candidates(names: list[str], wanted: str | None, origin: str) -> list[str]:
    if wanted is None:
        return names
    if (name := Vocabulary(names).find(str(wanted))) is None:
        raise InputError(f"{origin} has no sheet {wanted!r}", suggestion(str(wanted), names))
    return [name]


def _grid(text: pl.DataFrame, numbers: pl.DataFrame) -> Grid:
    columns = []
    for words, exact in zip(text, numbers, strict=True):
        # As text, numbers come rounded to nine places, and dates with a time.
        rounded = (words.cast(pl.Float64, strict=False) != exact).fill_null(False)
        column = exact.cast(pl.String).zip_with(rounded, words)
        columns.append(column.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))
    height = text.height
    return Grid(pl.DataFrame(columns), np.arange(1, height + 1), np.full(height, text.width))
