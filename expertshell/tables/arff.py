"""Reads ARFF, Weka's format: declared attributes, then rows."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from expertshell.model.errors import InputError, LimitError, Span
from expertshell.model.names import counted, suggestion
from expertshell.tables.grid import widest
from expertshell.tables.sources import check_names
from expertshell.tables.table import Style, Table

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|([a-z]+))", re.I)
_VALUE = re.compile(rf"{_QUOTED}|%.*|[^\s,%][^\t,%]*")
_WORD = re.compile(rf"{_QUOTED}|%.*|[^\s,%]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

# By the position of the attribute.
type _Row = dict[int, str | None]


class _Attribute(NamedTuple):
    name: str
    listed: list[str] | None


def is_arff(text: str) -> bool:
    lines = (line.strip().lower() for line in text[: 1 << 18].splitlines())
    return next((x for x in lines if x and x[0] != "%"), "").startswith("@relation")


def read_arff(blocks: Iterable[str], origin: str, style: Style) -> Iterator[Table]:
    attributes: list[_Attribute] = []
    in_data, has_rows, number = False, False, 0
    for block in blocks:
        rows, lines = [], []
        for line in map(str.strip, io.StringIO(block, newline=None)):
            span = Span(origin, number := number + 1, text=line)
            if not line or line.startswith("%"):
                continue
            if in_data:
                rows.append(_row(line, len(attributes), span))
                lines.append(number)
            elif line.lower().startswith("@data"):
                in_data = True
            elif not line.lower().startswith("@relation"):
                attributes.append(_attribute(line, span, style))
        if rows:
            has_rows = True
            yield _table(attributes, rows, lines, origin)
    if not has_rows:
        yield _table(attributes, [], [], origin)


def _table(attributes: list[_Attribute], rows: list[_Row], lines: list[int], origin: str) -> Table:
    check_names(names := [attribute.name for attribute in attributes])
    if not names:
        raise InputError(f"{origin} declares no attributes", "Is the file complete?")
    if len(names) > (limit := widest(10 * sum(map(len, rows)), len(rows))):
        message = (
            f"{origin} has {len(names):,} attributes; the limit for so few values is {limit:,}"
        )
        raise LimitError(message, "Leave out the attributes that are nearly always 0.")
    columns = {}
    for at, (name, listed) in enumerate(attributes):
        omitted = listed[0] if listed else "0"
        cells = [row.get(at, omitted) for row in rows]
        columns[name] = _column(name, listed, cells, lines, origin)
    frame = pl.DataFrame(columns)
    return Table(names, frame.get_column, lines, "line", whole=frame)


def _attribute(line: str, span: Span, style: Style) -> _Attribute:
    match = _ATTRIBUTE.match(line)
    if not match or (match[3] or "").lower() == "relational":
        hint = "Write it like @attribute age numeric, or @attribute sex {male, female}."
        raise InputError("this is not an attribute that can be read", hint, span)
    name = _unquoted(match[1])
    if match[2] is not None:
        values = _tokens(match[2], _VALUE if "," in match[2] else _WORD)
        return _Attribute(name, list(dict.fromkeys(map(_unquoted, values))))
    # A date's format, such as dd/MM/yyyy, says what comes first.
    if order := re.match(r"\s+['\"]?([dM])", line[match.end() :]):
        style.proven[name] = {"day" if order[1] == "d" else "month"}
    return _Attribute(name, None)


def _row(line: str, width: int, span: Span) -> _Row:
    if line.startswith("{"):
        return _sparse_row(line, width, span)
    tokens = _tokens(line)
    if len(tokens) < width:  # blanks may part the values too
        tokens = _tokens(line, _WORD)
    if len(tokens) != width:
        message = f"this row has {counted(len(tokens), 'value')} for {counted(width, 'attribute')}"
        raise InputError(message, "Write ? for a missing value.", span)
    return dict(enumerate(map(_cell, tokens)))


def _sparse_row(line: str, width: int, span: Span) -> _Row:
    """What it omits is 0, or the first of the declared values."""
    tokens = _tokens(line[1:].rpartition("}")[0], _WORD)
    places = [int(x) if re.fullmatch("[0-9]{1,9}", x) else width for x in tokens[::2]]
    if "}" not in line or len(tokens) % 2 or max(places, default=0) >= width:
        hint = "Write it like {0 1.5, 3 yes}, counting the attributes from 0."
        raise InputError("this is not a sparse row that can be read", hint, span)
    return dict(zip(places, map(_cell, tokens[1::2]), strict=True))


def _cell(token: str) -> str | None:
    return None if token == "?" else _unquoted(token)


def _tokens(text: str, pattern: re.Pattern[str] = _VALUE) -> list[str]:
    return [token.strip() for token in pattern.findall(text) if not token.startswith("%")]


def _unquoted(token: str) -> str:
    if token[:1] not in "'\"" or not re.fullmatch(_QUOTED, token):
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _column(
    name: str, listed: list[str] | None, cells: list[str | None], lines: list[int], origin: str
) -> pl.Series:
    if listed is None:
        return pl.Series(name, cells, pl.String)
    allowed = {None, *listed}
    for cell, line in zip(cells, lines, strict=True):
        if cell not in allowed:
            message = f"{name}: {cell!r} is not among its declared values"
            raise InputError(message, suggestion(str(cell), listed), Span(origin, line))
    return pl.Series(name, cells, pl.Enum(listed))
