"""Turns whatever the user calls a table into a Table."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from expertshell.model.errors import InputError
from expertshell.model.names import counted
from expertshell.tables.cells import library_of
from expertshell.tables.table import ReadOptions, Style, Table

# A path, "-", a pandas or Polars frame, a 2-D array, a dict of columns, a list of dicts, a Table.
type TableSource = Any


def read_table(source: TableSource, **options: Unpack[ReadOptions]) -> Table:
    (table,) = _read(source, options, in_batches=False)
    return table


def read_batches(source: TableSource, **options: Unpack[ReadOptions]) -> Iterator[Table]:
    """A file in one or more parts that each fit in memory. Each has its own notes.

    Encode each as it comes: while the file is open, a doubtful cell is settled by all of it.
    """
    return _read(source, options, in_batches=True)


def _read(source: TableSource, options: ReadOptions, in_batches: bool) -> Iterator[Table]:
    if isinstance(source, Table):
        yield source
        return
    style = _given_style(options)
    if isinstance(source, str | os.PathLike):
        from expertshell.tables.formats import read_file

        yield from read_file(source, options, style, in_batches)
    else:
        yield replace(from_memory(source), style=style)


def _given_style(options: ReadOptions) -> Style:
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected option {min(unknown)!r}")
    style = Style(options.get("separator"))
    if (decimal := options.get("decimal")) is not None:
        if decimal not in (".", ","):
            raise InputError(f"{decimal!r} is not a decimal mark", "Give . or ,")
        style.given.add(decimal)
    if (day_first := options.get("day_first")) is not None:
        style.given.add("day" if day_first else "month")
    return style


def from_memory(source: Any) -> Table:
    library = library_of(source)
    if library == "polars" and hasattr(source, "collect"):
        source = source.collect()
    if library == "polars" and hasattr(source, "columns"):
        return Table(source.columns, source.get_column, range(1, len(source) + 1), whole=source)
    if library == "pandas" and hasattr(source, "columns"):
        keys = _keys_by_name(source.columns.tolist())
        return Table(list(keys), lambda name: source[keys[name]], range(1, len(source) + 1))
    if isinstance(source, np.ndarray) and source.ndim == 2:
        cells = source if np.ma.isMaskedArray(source) else np.asarray(source)
        source = {f"x{place}": column for place, column in enumerate(cells.T)}
    if isinstance(source, Mapping):
        keys = _keys_by_name(list(source))
        return Table(list(keys), lambda name: source[keys[name]], range(1, _height(source) + 1))
    if isinstance(source, Sequence) and all(isinstance(row, Mapping) for row in source):
        keys = _keys_by_name(list({key: None for row in source for key in row}))
        lines = range(1, len(source) + 1)
        return Table(list(keys), lambda name: [row.get(keys[name]) for row in source], lines)
    raise InputError(
        f"this {type(source).__name__} is not a table",
        "Give a path, a pandas or Polars frame, a 2-D array, a dict of columns or a list of dicts.",
    )


def _keys_by_name(keys: list[Any]) -> dict[str, Any]:
    check_names([str(key) for key in keys])
    return {str(key): key for key in keys}


def check_names(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            hint = "Give each column a name of its own."
            raise InputError(f"{count} columns are named {name!r}", hint)


def _height(columns: Mapping[Any, Any]) -> int:
    for name, column in columns.items():
        listed = isinstance(column, Sized) and not isinstance(column, str | bytes | Mapping | set)
        if not listed or getattr(column, "ndim", 1) != 1:
            hint = "Give each column as a list or a flat array, with a cell for each row."
            raise InputError(f"the column {name!r} is not a list of cells", hint)
    heights = {len(column): name for name, column in columns.items()}
    if len(heights) > 1:
        sizes = " and ".join(f"{name} has {counted(n, 'cell')}" for n, name in heights.items())
        raise InputError(f"the columns differ in length: {sizes}", "Use None for a missing value.")
    return next(iter(heights), 0)
