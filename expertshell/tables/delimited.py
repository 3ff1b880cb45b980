"""Splits CSV and TSV text into cells: clean blocks by Polars, the others record by record."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import polars as pl

from expertshell.model.errors import InputError, Span
from expertshell.tables.layout import MAX_COLUMNS, Grid, grid_of

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}

_SAMPLE = 1 << 14
_HEAD_LINES = 50


def find_separator(text: str, given: str | None) -> str:
    if given is not None:
        separator = "\t" if given in ("tab", r"\t") else given
        if len(separator.encode(errors="replace")) != 1 or separator in '"\r\n':
            raise InputError(f"{given!r} cannot be a separator", "Give one character, or tab.")
        return separator
    sample = text[:_SAMPLE]
    if told := re.match(r'"?sep=([,;\t|])', sample):  # how a file tells Excel
        return told[1]
    unquoted = re.sub(r'"[^"]*"|\0', '""', sample)  # clevercsv stops at a NUL
    lines = [line for line in unquoted.splitlines()[:_HEAD_LINES] if line.strip()]
    counts = {mark: sum(mark in line for line in lines) for mark in ",;\t|"}
    usual = [mark for mark, count in counts.items() if count and count >= len(lines) / 2]
    if not usual:
        return " " if unquoted.startswith('"" ""') else ","  # as R's write.table does
    everywhere = [mark for mark in usual if counts[mark] == max(counts.values())]
    if len(everywhere) == 1:
        return everywhere[0]

    from clevercsv import Detector

    dialect = Detector().detect("\n".join(lines), delimiters=everywhere)
    return str(dialect.delimiter) if dialect and dialect.delimiter else everywhere[-1]


def grids(blocks: Iterable[str], separator: str, origin: str) -> Iterator[Grid]:
    line, unfinished = 1, ""
    for block in blocks:
        text, unfinished = unfinished + block, ""
        grid = _split_clean(text, separator, line)
        if grid is None:
            grid, unfinished, line = _split_records(text, separator, line, origin)
        else:
            line += len(grid.lines)
        yield grid
    if unfinished:
        raise _bad_quote(origin, line)


def _split_clean(text: str, separator: str, line: int) -> Grid | None:
    """None unless each line is one record, and all have the same number of cells."""
    data = text.encode(errors="replace")
    if not data.endswith(b"\n"):
        data += b"\n"
    codes = np.frombuffer(data, np.uint8)

    def count(mark: str) -> int:
        return int(np.count_nonzero(codes == ord(mark))) if mark in text else 0

    lone_returns = "\r" in text and (codes[np.flatnonzero(codes == 13) + 1] != 10).any()
    if lone_returns or count('"') % 2 or ('"' in text and f'{separator} "' in text):
        return None
    if data.count(separator.encode(), 0, data.index(b"\n")) >= MAX_COLUMNS:
        return None
    try:
        cells = pl.read_csv(data, has_header=False, separator=separator, infer_schema=False)
    except (pl.exceptions.PolarsError, OSError):  # it takes text that starts x^ for zlib data
        return None
    if cells.height != np.count_nonzero(codes == 10):
        return None
    if cells[:, -1].has_nulls():  # Polars pads short rows without a word
        quoted = cells.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0)
        if count(separator) - sum(quoted) != cells.height * (cells.width - 1):
            return None
    return Grid(cells, np.arange(line, line + cells.height), np.full(cells.height, cells.width))


def _split_records(text: str, separator: str, line: int, origin: str) -> tuple[Grid, str, int]:
    """Also gives the start of a record that the text cuts short, and the next line's number."""
    lines = list(io.StringIO(text, newline=""))
    padded = f'{separator} "' in text
    # The extra line shows whether the last record had closed its quotes.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=padded)
    records, starts, done = [], [], 0
    try:
        for record in reader:
            if reader.line_num > len(lines):
                break
            if reader.line_num > done + 1:  # a stray quote must not swallow the rows after it
                spanned = lines[done : reader.line_num]
                next(csv.reader(spanned, reader.dialect, strict=True))
            records.append(record)
            starts.append(line + done)
            done = reader.line_num
    except csv.Error:
        raise _bad_quote(origin, line + done) from None
    return grid_of(records, starts, origin), "".join(lines[done:]), line + done


def _bad_quote(origin: str, line: int) -> InputError:
    return InputError(
        f"a quote opens here and is not closed, or a cell is over {csv.field_size_limit():,} long",
        'Close the quote. Inside quotes, write " twice.',
        Span(origin, line),
    )
