"""Tells a file's format by its content, and reads it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice

from expertshell.files import PathLike
from expertshell.model.errors import FileError
from expertshell.tables.arff import is_arff, read_arff
from expertshell.tables.delimited import SEPARATORS, find_separator, grids, quotes_first_cells
from expertshell.tables.encoding import find_encoding
from expertshell.tables.excel import read_sheet
from expertshell.tables.grid import joined
from expertshell.tables.json_lines import (
    is_json_lines,
    is_json_list,
    keys_of,
    read_json_lines,
    read_json_list,
)
from expertshell.tables.layout import Layout
from expertshell.tables.parquet import read_parquet
from expertshell.tables.streams import Source, opened, text_blocks
from expertshell.tables.table import ReadOptions, Style, Table

# Each call goes through the file from its start.
type Reader = Callable[[], Iterator[Table]]

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARCHIVES = re.compile(rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a")
_DOCUMENTS = re.compile(r"(?i)\s*(\[\s*[{\[]|<(\?xml|!doctype|html|table)|%PDF)")


def read_file(
    path: PathLike, options: ReadOptions, style: Style, in_batches: bool
) -> Iterator[Table]:
    with opened(path, in_batches) as source:
        read, reading, notes = _reader(source, options, style)
        tables = read()
        ahead = list(islice(tables, 2))
        style.reread = read if len(ahead) > 1 else None
        ahead[0].notes[:0] = notes
        try:
            for table in chain(_emptying(ahead), tables):
                yield replace(table, origin=source.origin, reading=reading, style=style)
        finally:
            style.reread = None


def _emptying(tables: list[Table]) -> Iterator[Table]:
    while tables:
        yield tables.pop(0)


def _reader(source: Source, options: ReadOptions, style: Style) -> tuple[Reader, str, list[str]]:
    """Also gives words that say how the file is read, and notes."""
    start = source.start()
    if start.startswith(_WORKBOOKS):
        grid, reading = read_sheet(source, options.get("sheet"), style)
        style.untyped = style.for_excel = True
        layout = Layout(source.origin, options.get("header"), style)
        return lambda: layout.tables(iter([grid])), reading, []
    if start.startswith(b"PAR1\x15"):
        return lambda: read_parquet(source), "Parquet", []
    if _ARCHIVES.match(start):
        raise FileError(f"{source.origin} is an archive", "Unpack it, or pack it with gzip.")
    encoding, notes = options.get("encoding"), list[str]()
    if encoding is None:
        encoding, notes = find_encoding(source, options.get("expected") or ())
    style.for_excel = encoding.lower() not in ("utf-8", "utf8")
    read, form = _text_reader(source, encoding, options, style)
    return read, f"{encoding.removesuffix('-sig').upper()}, {form}", notes


def _text_reader(
    source: Source, encoding: str, options: ReadOptions, style: Style
) -> tuple[Reader, str]:
    def blocks() -> Iterator[str]:
        texts = text_blocks(source, encoding)
        return texts if source.in_batches else iter(["".join(texts)])

    origin = source.origin
    first = next(text_blocks(source, encoding, 1 << 18), "")
    if is_json_list(first):
        return lambda: read_json_list("".join(blocks()), origin), "a JSON list"
    if _DOCUMENTS.match(first) or "\0\0\0" in first[:1000]:
        hint = "Save it as CSV, TSV, xlsx, Parquet, JSON Lines or ARFF."
        raise FileError(f"{origin} is not in a format for tables", hint)
    if is_json_lines(first):
        keys = keys_of(blocks(), origin) if source.in_batches else None
        return lambda: read_json_lines(blocks(), origin, keys), "JSON Lines"
    style.untyped = True
    if is_arff(first):
        return lambda: read_arff(blocks(), origin, style), "ARFF"
    separator = style.separator = find_separator(first, options.get("separator"))
    layout = Layout(origin, options.get("header"), style, quotes_first_cells(first))
    form = f"separated by {SEPARATORS.get(separator, repr(separator))}"

    def read() -> Iterator[Table]:
        parts = grids(text_blocks(source, encoding), separator, origin)
        return layout.tables(parts if source.in_batches else iter([joined(parts, origin)]))

    return read, form
