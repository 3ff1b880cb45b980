"""Writes a table, batch by batch, in the format that the file's name asks for."""

import gzip
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from expertshell.files import PathLike, replacing
from expertshell.model.errors import FileError, InputError
from expertshell.tables.table import Style, Table

if TYPE_CHECKING:
    import polars as pl

# A spreadsheet runs a cell that starts so, unless it is just a number or a sign.
_FORMULA = r"^\s*([=@]|[+-][0-9.]*[^0-9.])"
_HARMLESS = r"^\s*([+-]*|[+-][$€£]?[0-9.,][0-9.,' \xa0\u202f]*([eE][+-]?[0-9]+)?%?)\s*$"
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def write_table(
    frames: "Iterable[pl.DataFrame]", path: PathLike | None, like: Table | None = None
) -> None:
    """Writes CSV to standard output if there is no path. `like` lends its separator."""
    style = like.style if like is not None else Style()
    if path is None or path == "-":
        _print(_csv(frames, style.separator or ",", style, mark=False))
        return
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix == ".parquet":
        chunks = _parquet(frames)
    elif suffix in (".jsonl", ".ndjson"):
        chunks = (frame.write_ndjson().encode() for frame in frames)
    elif suffix in (".csv", ".tsv", ""):
        kept = style.separator if style.separator in (";", "|") else ","
        # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
        mark = style.encoding not in (None, "utf-8", "utf8")
        chunks = _csv(frames, "\t" if suffix == ".tsv" else kept, style, mark)
    else:
        hint = "End the name with .csv, .tsv, .csv.gz, .parquet or .jsonl."
        raise FileError(f"cannot write a table as {suffix}", hint)
    with replacing(path) as file, ExitStack() as stack:
        stream: Any = file
        if name.endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        stream.writelines(chunks)


def _print(chunks: Iterable[bytes]) -> None:
    try:
        sys.stdout.flush()
        for chunk in chunks:
            if sys.stdout.isatty():
                chunk = _CONTROLS.sub("\ufffd", chunk.decode()).encode()
            sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot write to standard output: {error.strerror}") from None


def _csv(
    frames: "Iterable[pl.DataFrame]", separator: str, style: Style, mark: bool
) -> Iterator[bytes]:
    import polars as pl

    names = None
    for frame in frames:
        buffer = io.BytesIO()
        if names is None:
            names = frame.columns
            # Settled once: later batches may prove more, but a column must not change midway.
            marks = style.given & {".", ","} or set().union(*style.proven.values()) & {".", ","}
            header = pl.DataFrame({str(at): [name] for at, name in enumerate(names)})
            _defused(header).write_csv(
                buffer, include_header=False, separator=separator, include_bom=mark
            )
        elif frame.columns != names:
            hint = "Write .jsonl or .parquet, or give the first row every key."
            raise InputError("later rows have columns that the first rows lack", hint)
        _defused(frame).write_csv(
            buffer, include_header=False, separator=separator, decimal_comma=marks == {","}
        )
        yield buffer.getvalue()


def _defused(frame: "pl.DataFrame") -> "pl.DataFrame":
    """An apostrophe before a cell tells a spreadsheet that it is text."""
    import polars as pl

    columns = {}
    for position, column in enumerate(map(_flat, frame)):
        if column.dtype == pl.String:
            rows = column.str.contains(_FORMULA).arg_true()
            rows = rows.filter(~column.gather(rows).str.contains(_HARMLESS))
            if len(rows):
                column = column.clone().scatter(rows, "'" + column.gather(rows))
        columns[str(position)] = column
    return pl.DataFrame(columns)


def _flat(column: "pl.Series") -> "pl.Series":
    """CSV has no lists, records, bytes or durations: they are written as JSON."""
    import polars as pl

    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
        cells = [None if x is None else json.dumps(x, default=str) for x in column.to_list()]
        return pl.Series(cells, dtype=pl.String)
    return column


def _parquet(frames: "Iterable[pl.DataFrame]") -> Iterator[bytes]:
    """Batches wait on disk, since a later one may widen the type of a column."""
    import tempfile

    import polars as pl

    with tempfile.TemporaryDirectory() as folder:
        parts = []
        for number, frame in enumerate(frames):
            frame.write_parquet(part := Path(folder, f"{number}.parquet"))
            parts.append(pl.scan_parquet(part, glob=False))
        pl.concat(parts, how="diagonal_relaxed").sink_parquet(whole := Path(folder, "all.parquet"))
        with whole.open("rb") as stream:
            yield from iter(lambda: stream.read(1 << 20), b"")
