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
from expertshell.model.errors import FileError
from expertshell.tables.notation import decimal_mark
from expertshell.tables.table import Style, Table

if TYPE_CHECKING:
    import polars as pl

# A spreadsheet runs a cell that starts so, unless it is just a number or a sign.
_FORMULA = r"^\s*([=@＝＠]|[-+－＋][0-9.]*[^0-9.])"
_HARMLESS = r"^\s*([+-]*|[+-][$€£¥₹₽]?[0-9.,][0-9.,' \xa0\u202f]*([eE][+-]?[0-9]+)?[%$€£¥₹₽]?)\s*$"
# Where lists are parted by another mark, a spreadsheet starts a cell after that one too.
_INNER_FORMULA = r"""([{marks}]"?)(=|[@+-][^,;\t]*[(|])"""
_JSON_LINES = (".jsonl", ".ndjson")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def write_table(
    frames: Iterable[pl.DataFrame], path: PathLike | None, like: Table | None = None
) -> None:
    """Writes CSV to standard output if there is no path. `like` lends its style."""
    style = like.style if like is not None else Style()
    comma = like is not None and decimal_mark(like) == ","
    if path is None or path == "-":
        _print(_csv(frames, style.separator or ",", style.headings, comma, mark=False))
        return
    suffix = _suffix(path)
    if suffix == ".parquet":
        chunks = _parquet(frames)
    elif suffix in _JSON_LINES:
        chunks = (_plain(frame).write_ndjson().encode() for frame in frames)
    elif suffix in (".csv", ".tsv", ""):
        kept = style.separator if style.separator in (";", "|") else ","
        separator = "\t" if suffix == ".tsv" else kept
        chunks = _csv(frames, separator, style.headings, comma, mark=style.for_excel)
    else:
        hint = "End the name with .csv, .tsv, .csv.gz, .parquet or .jsonl."
        raise FileError(f"cannot write a table as {suffix}", hint)
    _save(chunks, path)


def write_beside(
    batches: Iterable[tuple[Table, pl.DataFrame]], path: PathLike | None, like: Table
) -> None:
    """Writes each batch as it was, with new columns after its own."""
    if path and _suffix(path) in _JSON_LINES and like.records is not None:
        _save((_extended(table.records or (), added) for table, added in batches), path)
    else:
        write_table((table.frame.hstack(added) for table, added in batches), path, like)


def _extended(records: Iterable[str], added: pl.DataFrame) -> bytes:
    """The objects keep their nesting, their digits and the keys that they omit."""
    starts = (record[:-1].rstrip() for record in records)
    ends = added.write_ndjson().split("\n")
    lines = (
        x + ("" if x == "{" else ",") + y[1:] + "\n" for x, y in zip(starts, ends, strict=False)
    )
    return "".join(lines).encode()


def _suffix(path: PathLike) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _save(chunks: Iterable[bytes], path: PathLike) -> None:
    with replacing(path) as file, ExitStack() as stack:
        stream: Any = file
        if str(path).lower().endswith(".gz"):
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
    frames: Iterable[pl.DataFrame],
    separator: str,
    headings: dict[str, str],
    comma: bool,
    mark: bool,
) -> Iterator[bytes]:
    """Excel takes a file for UTF-8 only if it starts with a byte-order `mark`."""
    import polars as pl

    names = None
    for frame in frames:
        buffer = io.BytesIO()
        if names is None:
            names = frame.columns
            header = pl.DataFrame({str(at): [headings.get(x, x)] for at, x in enumerate(names)})
            defused(header, separator).write_csv(
                buffer, include_header=False, separator=separator, include_bom=mark
            )
        defused(frame, separator).write_csv(
            buffer, include_header=False, separator=separator, decimal_comma=comma
        )
        yield buffer.getvalue()


def defused(frame: pl.DataFrame, separator: str) -> pl.DataFrame:
    """An apostrophe before a cell tells a spreadsheet that it is text."""
    import polars as pl

    inner = _INNER_FORMULA.format(marks=",;\t\r\n".replace(separator, ""))
    flat = pl.DataFrame({str(position): _flat(column) for position, column in enumerate(frame)})
    # Most columns have nothing to fear, and one look at all of them shows which.
    risks = flat.select(pl.col(pl.String).str.contains(f"{_FORMULA}|{inner}").any())
    text = pl.col([risk.name for risk in risks if risk.item()])
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    safe = text.str.replace_all(inner, "${1}'${2}")
    return flat.with_columns(pl.when(runs).then(safe.str.replace("^", "'")).otherwise(safe))


def _plain(frame: pl.DataFrame) -> pl.DataFrame:
    """JSON has no bytes, alone or nested."""
    return frame.with_columns(_flat(x).alias(x.name) for x in frame if "Binary" in str(x.dtype))


def _flat(column: pl.Series) -> pl.Series:
    """CSV has no lists, records, bytes or durations: they are written as JSON."""
    import polars as pl

    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
        cells = [None if x is None else json.dumps(x, default=str) for x in column.to_list()]
        return pl.Series(cells, dtype=pl.String)
    return column


def _parquet(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """Batches wait on disk, since a later one may widen the type of a column."""
    import tempfile

    import polars as pl

    with tempfile.TemporaryDirectory() as folder:
        parts = []
        for number, frame in enumerate(frames):
            frame.write_parquet(buffer := io.BytesIO(), compression="lz4")
            (part := Path(folder, f"{number}.parquet")).write_bytes(buffer.getvalue())
            parts.append(pl.scan_parquet(part, glob=False))
        try:
            pl.concat(parts, how="diagonal_relaxed").sink_parquet(whole := Path(folder, "all"))
        except pl.exceptions.PolarsError as error:  # which is also how it reports a full disk
            raise OSError(f"is there room in {tempfile.gettempdir()}? {error}") from None
        with whole.open("rb") as stream:
            yield from iter(lambda: stream.read(1 << 20), b"")
