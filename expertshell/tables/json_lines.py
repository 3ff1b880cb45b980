"""Reads JSON Lines: one object for each row, whose keys name the columns."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from expertshell.model.errors import InputError, LimitError, Span
from expertshell.tables.cells import series_of
from expertshell.tables.grid import widest
from expertshell.tables.table import Table

# By key, the types of its values.
Kinds: TypeAlias = dict[str, set[type]]


class _Batch(NamedTuple):
    rows: list[dict[str, Any]]
    records: list[str]
    lines: list[int]


def is_json_lines(text: str) -> bool:
    """A comment or a code fence may come first: then the error names that line."""
    return bool(re.match(r'\s*+((//|```)[^\n]*+\s*+)?\{\s*["}]', text))


def kinds_by_key(blocks: Iterable[str], origin: str) -> Kinds:
    """A key may first appear in the last row, and every batch must have its column."""
    return _kinds(_batches(blocks, origin), origin)


def read_json_lines(blocks: Iterable[str], origin: str, kinds: Kinds | None) -> Iterator[Table]:
    for batch in _batches(blocks, origin):
        yield _table(batch, _kinds([batch], origin) if kinds is None else kinds)


def _table(batch: _Batch, kinds: Kinds) -> Table:
    columns = {key: [row.get(key) for row in batch.rows] for key in kinds}
    frame = pl.DataFrame({key: series_of(columns[key], kinds[key]) for key in kinds})
    # Among values of other types, Polars holds a number as text, and 1.234 may then read two ways.
    plain = {key for key, found in kinds.items() if found - {type(None)} in ({str}, {float})}
    fetched: dict[str, Any] = {key: frame[key] if key in plain else columns[key] for key in kinds}
    return Table(
        list(kinds), fetched.__getitem__, batch.lines, "line", whole=frame, records=batch.records
    )


def _kinds(batches: Iterable[_Batch], origin: str) -> Kinds:
    kinds: Kinds = defaultdict(set)
    cells = rows = 0
    for batch in batches:
        for row in batch.rows:
            for key, value in row.items():
                kinds[key].add(type(value))
        cells, rows = cells + sum(map(len, batch.rows)), rows + len(batch.rows)
        if len(kinds) > (limit := widest(cells, rows)):
            message = f"{origin} has {len(kinds):,} different keys; the limit here is {limit:,}"
            raise LimitError(message, "The keys name the columns: use the same ones in each row.")
    if not kinds:
        raise InputError(f"{origin} has no keys", 'Write each row like {"age": 63}.')
    for key in kinds:
        if re.search("[\ud800-\udfff]", key):
            raise InputError(f"the key {key!a} has half a character", "Correct its \\u escape.")
    return dict(kinds)


def _batches(blocks: Iterable[str], origin: str) -> Iterator[_Batch]:
    line = 0
    for block in blocks:
        batch = _Batch([], [], [])
        for text in io.StringIO(block, newline=None):
            line += 1
            if text := text.strip():
                batch.rows.append(_row(text, origin, line))
                batch.records.append(text)
                batch.lines.append(line)
        if batch.rows:
            yield batch


def _row(text: str, origin: str, line: int) -> dict[str, Any]:
    column = 0
    try:
        if isinstance(row := json.loads(text), dict):
            return row
    except (ValueError, RecursionError) as error:
        column = getattr(error, "colno", 0)
    hint = 'Write one row a line, like {"age": 63, "sex": "male"}.'
    raise InputError("this line is not a JSON object", hint, Span(origin, line, column, text))
