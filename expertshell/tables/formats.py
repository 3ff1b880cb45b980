"""Tells a file's format by its content, and reads it."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import polars as pl

from expertshell.files import PathLike
from expertshell.model.errors import FileError, InputError, Span
from expertshell.tables.arff import is_arff, read_arff
from expertshell.tables.delimited import SEPARATORS, find_separator, grids
from expertshell.tables.excel import read_sheet
from expertshell.tables.layout import Grid, Layout
from expertshell.tables.sources import from_memory
from expertshell.tables.streams import opened, text_blocks
from expertshell.tables.table import ReadOptions, Style, Table

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BYTES_PER_CELL = 4


def read_file(
    path: PathLike, options: ReadOptions, style: Style, batch_bytes: int | None
) -> Iterator[Table]:
    """The file in batches of about `batch_bytes`, or else whole."""
    origin = "standard input" if path == "-" else str(path)
    with opened(path, origin) as stream:
        start = stream.peek(4)
        if start.startswith(_WORKBOOKS):
            grid, reading = read_sheet(stream.read(), options.get("sheet"), origin)
            tables = _laid_out(iter([grid]), options, style, origin, reading)
        elif start.startswith(b"PAR1\x15"):
            tables = _parquet(path, stream, batch_bytes, origin)
        else:
            blocks = text_blocks(stream, batch_bytes, style, origin)
            tables = _text(blocks, options, style, origin)
        for table in tables:
            yield replace(table, origin=origin, style=style)


def _text(
    blocks: Iterator[str], options: ReadOptions, style: Style, origin: str
) -> Iterator[Table]:
    first = next(blocks, "")
    blocks = chain([first], blocks)
    encoding = (style.encoding or "utf-8").removesuffix("-sig").upper()
    if re.match(r'\s*\{\s*["}]', first):
        return _json_lines(blocks, origin, f"JSON Lines, {encoding}")
    if (
        re.match(r"(?i)\s*(\[\s*[{\[]|<(\?xml|!doctype|html|table)|%PDF)", first)
        or "\0\0\0" in first[:1000]
    ):
        hint = "Save it as CSV, TSV, xlsx, Parquet, JSON Lines or ARFF."
        raise FileError(f"{origin} is not in a format for tables", hint)
    if is_arff(first):
        style.untyped = True
        return iter([replace(read_arff("".join(blocks), origin), reading=f"ARFF, {encoding}")])
    separator = style.separator = find_separator(first, style.separator)
    reading = f"{encoding}, separated by {SEPARATORS.get(separator, repr(separator))}"
    return _laid_out(grids(blocks, separator, origin), options, style, origin, reading)


def _laid_out(
    cells: Iterator[Grid], options: ReadOptions, style: Style, origin: str, reading: str
) -> Iterator[Table]:
    style.untyped = True
    for frame, lines, notes in Layout(origin, options.get("header")).parts(cells):
        names = [name for name in frame.columns if name]
        yield Table(names, frame.get_column, lines, "line", origin, reading, notes, whole=frame)


def _parquet(
    path: PathLike, stream: io.BufferedReader, batch_bytes: int | None, origin: str
) -> Iterator[Table]:
    on_disk = path != "-" and isinstance(stream.raw, io.FileIO) and stream.seekable()
    source = Path(path).resolve() if on_disk else io.BytesIO(stream.read())
    try:
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        height = max(1, scan.select(pl.len()).collect().item())
        step = batch_bytes // (_BYTES_PER_CELL * len(scan.collect_schema())) if batch_bytes else 0
        for start in range(0, height, step or height):
            table = from_memory(scan.slice(start, step or height))
            yield replace(table, lines=range(start + 1, start + len(table) + 1), reading="Parquet")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise FileError(f"{origin} is a damaged Parquet file", "Is the file complete?") from None


def _json_lines(blocks: Iterable[str], origin: str, reading: str) -> Iterator[Table]:
    names: list[str] = []
    line = 0
    for block in blocks:
        rows, lines = [], []
        for text in io.StringIO(block):
            line += 1
            if text.strip():
                rows.append(_json_row(text, Span(origin, line)))
                lines.append(line)
        names = list(dict.fromkeys(chain(names, *rows)))
        if rows:
            rows[0] = dict.fromkeys(names) | rows[0]  # a key may be in no row of this batch
            yield replace(from_memory(rows), lines=lines, numbered="line", reading=reading)


def _json_row(text: str, span: Span) -> dict[str, object]:
    try:
        row = json.loads(text)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        hint = 'Write one row a line, like {"age": 63, "sex": "male"}.'
        raise InputError("this line is not a JSON object", hint, span._replace(text=text))
    return row
