"""Reads ARFF, Weka's format: declared attributes, then rows."""

import io
import re

import polars as pl

from expertshell.model.errors import InputError, Span
from expertshell.model.names import counted, suggestion
from expertshell.tables.sources import check_names
from expertshell.tables.table import Table

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|([a-z]+))", re.I)
_VALUE = re.compile(rf"{_QUOTED}|%.*|[^\s,%][^\t,%]*")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def is_arff(text: str) -> bool:
    lines = (line.strip().lower() for line in text[: 1 << 18].splitlines())
    return next((x for x in lines if x and x[0] != "%"), "").startswith("@relation")


def read_arff(text: str, origin: str) -> Table:
    attributes: list[tuple[str, list[str] | None]] = []
    rows, lines = [], []
    in_data = False
    for number, line in enumerate(map(str.strip, io.StringIO(text, newline=None)), 1):
        span = Span(origin, number, text=line)
        if not line or line.startswith("%"):
            continue
        if in_data:
            rows.append(_row(line, len(attributes), span))
            lines.append(number)
        elif line.lower().startswith("@data"):
            in_data = True
        elif not line.lower().startswith("@relation"):
            attributes.append(_attribute(line, span))
    names = [name for name, _ in attributes]
    check_names(names)
    frame = pl.DataFrame(
        _column(name, listed, [row[at] for row in rows], lines, origin)
        for at, (name, listed) in enumerate(attributes)
    )
    return Table(frame.columns, frame.get_column, lines, "line", whole=frame)


def _attribute(line: str, span: Span) -> tuple[str, list[str] | None]:
    match = _ATTRIBUTE.match(line)
    if not match or (match[3] or "").lower() == "relational":
        hint = "Write it like @attribute age numeric, or @attribute sex {male, female}."
        raise InputError("this is not an attribute that can be read", hint, span)
    if match[2] is None:
        return _unquoted(match[1]), None
    return _unquoted(match[1]), list(dict.fromkeys(map(_unquoted, _tokens(match[2]))))


def _row(line: str, width: int, span: Span) -> list[str | None]:
    if line.startswith("{"):
        raise InputError("sparse ARFF rows cannot be read", "Save the data in full.", span)
    tokens = _tokens(line)
    if len(tokens) != width:
        message = f"this row has {counted(len(tokens), 'value')} for {counted(width, 'attribute')}"
        raise InputError(message, "Write ? for a missing value.", span)
    return [None if token == "?" else _unquoted(token) for token in tokens]


def _tokens(text: str) -> list[str]:
    return [token.strip() for token in _VALUE.findall(text) if not token.startswith("%")]


def _unquoted(token: str) -> str:
    if not re.fullmatch(_QUOTED, token):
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
