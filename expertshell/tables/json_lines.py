"""Reads JSON Lines, or a JSON list: one object for each row, whose keys name the columns."""

import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import polars as pl

from expertshell.model.errors import InputError, LimitError, Span
from expertshell.model.names import fold
from expertshell.model.nesting import MAX_DEPTH, is_too_deep
from expertshell.tables.cells import series_of
from expertshell.tables.grid import widest
from expertshell.tables.table import Table

_GAP = re.compile(r"\s*,?\s*")
_HINT = 'Write one row a line, like {"age": 63, "sex": "male"}.'


class Keys(NamedTuple):
    kinds: dict[str, set[type]]  # by column, the types of its values
    respelt: dict[str, str]  # the column of each key that differs from it in case or padding


class _Batch(NamedTuple):
    rows: list[dict[str, Any]]
    records: list[str]
    lines: list[int]


def is_json_lines(text: str) -> bool:
    """A comment or a code fence may come first: then the error names that line."""
    return bool(re.match(r'\s*+((//|```)[^\n]*+\s*+)?\{\s*["}]', text))


def is_json_list(text: str) -> bool:
    return bool(re.match(r'\s*+\[\s*+\{\s*"', text))


def keys_of(blocks: Iterable[str], origin: str) -> Keys:
    """A key may first appear in the last row, and every batch must have its column."""
    return _keys(_batches(blocks, origin), origin)


def read_json_lines(blocks: Iterable[str], origin: str, keys: Keys | None) -> Iterator[Table]:
    for batch in _batches(blocks, origin):
        yield _table(batch, keys or _keys([batch], origin))


def read_json_list(text: str, origin: str) -> Iterator[Table]:
    try:
        batch = _listed(text)
    except (ValueError, RecursionError) as error:
        span = Span(origin, getattr(error, "lineno", 0), getattr(error, "colno", 0))
        raise InputError("this is not a JSON list of objects", _HINT, span) from None
    yield _table(batch, _keys([batch], origin))


def _listed(text: str) -> _Batch:
    """Object by object, to learn the line of each and keep it as it was written."""
    batch, decoder = _Batch([], [], []), json.JSONDecoder()
    start, counted, line = text.index("{"), 0, 1
    while text.startswith("{", start):
        row, end = decoder.raw_decode(text, start)
        line, counted = line + text.count("\n", counted, start), start
        batch.rows.append(row)
        batch.records.append(" ".join(map(str.strip, re.split(r"[\r\n]+", text[start:end]))))
        batch.lines.append(line)
        start = next(_GAP.finditer(text, end)).end()
    if text[start:].strip() != "]":
        raise json.JSONDecodeError("", text, start)
    return batch


def _table(batch: _Batch, keys: Keys) -> Table:
    (kinds, respelt), rows = keys, batch.rows
    if respelt:
        rows = [{respelt.get(key, key): value for key, value in row.items()} for row in rows]
    columns = {key: [row.get(key) for row in rows] for key in kinds}
    frame = pl.DataFrame({key: series_of(columns[key], kinds[key]) for key in kinds})
    # Among values of other types, Polars holds a number as text, and 1.234 may then read two ways.
    plain = {key for key, found in kinds.items() if found - {type(None)} in ({str}, {float})}
    fetched: dict[str, Any] = {key: frame[key] if key in plain else columns[key] for key in kinds}
    return Table(
        list(kinds), fetched.__getitem__, batch.lines, "line", whole=frame, records=batch.records
    )


def _keys(batches: Iterable[_Batch], origin: str) -> Keys:
    kinds: dict[str, set[type]] = defaultdict(set)
    twins: set[str] = set()  # a row that has both x and X means two things by them
    cells = rows = 0
    for batch in batches:
        for row in batch.rows:
            for key, value in row.items():
                kinds[key].add(type(value))
        if any({list, dict} & found for found in kinds.values()):
            _refuse_depth(batch, origin)
        for shape in set(map(tuple, batch.rows)):
            twins.update(x for x, count in Counter(map(fold, shape)).items() if count > 1)
        cells, rows = cells + sum(map(len, batch.rows)), rows + len(batch.rows)
        if len(kinds) > (limit := widest(cells, rows)):
            message = f"{origin} has {len(kinds):,} different keys; the limit here is {limit:,}"
            raise LimitError(message, "The keys name the columns: use the same ones in each row.")
    if not kinds:
        raise InputError(f"{origin} has no keys", 'Write each row like {"age": 63}.')
    for key in kinds:
        if re.search("[\ud800-\udfff]", key):
            raise InputError(f"the key {key!a} has half a character", "Correct its \\u escape.")
    keys, first = Keys({}, {}), dict[str, str]()
    for key, found in kinds.items():
        column = key if fold(key) in twins else first.setdefault(fold(key), key)
        keys.kinds.setdefault(column, set()).update(found)
        if column != key:
            keys.respelt[key] = column
    return keys


def _refuse_depth(batch: _Batch, origin: str) -> None:
    for row, line in zip(batch.rows, batch.lines, strict=True):
        if is_too_deep(row):
            message = f"this row is nested more than {MAX_DEPTH} deep"
            raise LimitError(message, _HINT, Span(origin, line))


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
    raise InputError("this line is not a JSON object", _HINT, Span(origin, line, column, text))
