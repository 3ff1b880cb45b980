"""Splits CSV and TSV text into cells: clean blocks by Polars, the others record by record."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import polars as pl

from expertshell.model.errors import InputError, Span
from expertshell.model.values import number_readings
from expertshell.tables.cells import Rows
from expertshell.tables.grid import Grid, check_widths, grid_of
from expertshell.tables.streams import MAX_LINE

# The whole records, the start of one that the text cuts short, and the next line's number.
type Split = tuple[Grid, str, int]

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}

_SAMPLE = 1 << 14
_HEAD_LINES = 50
_QUOTED = re.compile(r'(?<![^,;|\s])"[^"]*+(?:""[^"]*+)*+"')  # not the quote in 5" pipe


def find_separator(text: str, given: str | None) -> str:
    if given is not None:
        separator = "\t" if given in ("tab", r"\t") else given
        if len(separator.encode(errors="replace")) != 1 or separator in '"\r\n':
            raise InputError(f"{given!r} cannot be a separator", "Give one character, or tab.")
        return separator
    sample = text[:_SAMPLE]
    if told := re.match(r'"?sep=([,;\t|])', sample):  # how a file tells Excel
        return told[1]
    unquoted = _QUOTED.sub('""', sample).replace("\0", "")  # clevercsv stops at a NUL
    lines = [line for line in unquoted.splitlines()[:_HEAD_LINES] if line.strip()]
    counts = {mark: sum(mark in line for line in lines) for mark in ",;\t|"}
    usual = [mark for mark, count in counts.items() if count and count >= len(lines) / 2]
    if not usual:
        return " " if _by_blanks(lines) else ","
    if usual == [","] and len(lines) > 2 and _is_one_column(lines):
        return ";"
    everywhere = [mark for mark in usual if counts[mark] == max(counts.values())]
    if len(everywhere) == 1:
        return everywhere[0]

    from clevercsv import Detector

    dialect = Detector().detect("\n".join(lines), delimiters=everywhere)
    return str(dialect.delimiter) if dialect and dialect.delimiter else everywhere[-1]


def _by_blanks(lines: list[str]) -> bool:
    """As R's write.table and old archives do. One column of names or dates has blanks too."""
    if lines and lines[0].startswith('"" ""'):
        return True
    rows = [line.split(" ") for line in lines[:-1]]  # the sample may cut the last one short
    even = len(rows) > 1 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    return even and any(map(number_readings, rows[1]))


def _is_one_column(lines: list[str]) -> bool:
    """Whether the only commas are in the numbers under a single name."""
    return "," not in lines[0] and all(map(number_readings, lines[1:-1]))


def quotes_first_cells(text: str) -> bool:
    return all(line.startswith('"') for line in text[:_SAMPLE].splitlines()[:_HEAD_LINES])


def grids(blocks: Iterable[str], separator: str, origin: str) -> Iterator[Grid]:
    line, unfinished = 1, ""
    for block in blocks:
        text = _unpadded(unfinished + block, separator)
        split = _split_clean(text, separator, line, origin)
        grid, unfinished, line = split or _split_records(text, separator, line, origin)
        if len(unfinished) > MAX_LINE:
            break
        yield grid
    if unfinished:
        raise _bad_quote(origin, line)


def _unpadded(text: str, separator: str) -> str:
    """A quote opens a cell even after blanks, as in `1, "a, b"`."""
    if '"' not in text or (f'{separator} "' not in text and f"{separator}  " not in text):
        return text
    quoted = rf'(?<![^{re.escape(separator)}\r\n]) *+("[^"]*+(?:""[^"]*+)*+"?)'
    return "".join(re.split(quoted, text))


def _split_clean(text: str, separator: str, line: int, origin: str) -> Split | None:
    """None if a quote stands inside a cell, or a CR alone: Polars reads those differently."""
    data = text.encode(errors="replace")
    codes = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)

    def places(mark: str) -> Rows:
        return np.flatnonzero(codes == ord(mark)) if mark == "\n" or mark in text else np.arange(0)

    def unquoted(marks: Rows) -> Rows:
        return marks[np.searchsorted(quotes, marks) % 2 == 0] if len(quotes) else marks

    quotes, breaks, edges = places('"'), places("\n"), list(f'"\r\n{separator}'.encode())
    if (codes[places("\r") + 1] != ord("\n")).any() or not len(ends := unquoted(breaks)):
        return None
    if not np.isin(codes[np.append(quotes[::2] - 1, quotes[1::2] + 1)], edges).all():
        return None
    widths = np.diff(np.searchsorted(unquoted(places(separator)), ends), prepend=0) + 1
    lines = line + np.append(0, np.searchsorted(breaks, ends) + 1)
    check_widths(widths, lines, origin)
    # Polars takes the width from the first line, and may take its bytes for a sign of zlib.
    ruler = (f'"x"{separator}' * int(widths.max()))[:-1].encode() + b"\n"
    body = ruler + codes.data[: ends[-1] + 1]
    cells = pl.read_csv(body, has_header=False, separator=separator, infer_schema=False)[1:]
    if len(quotes):
        cells = cells.select(pl.all().replace("", None))
    return Grid(cells, lines[:-1], widths), data[ends[-1] + 1 :].decode(), int(lines[-1])


def _split_records(text: str, separator: str, line: int, origin: str) -> Split:
    lines = list(io.StringIO(text, newline=""))
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    # The extra line shows whether the last record had closed its quotes.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=separator)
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
        "a quote opens here and is not closed",
        'Close the quote. Inside quotes, write " twice.',
        Span(origin, line),
    )
