"""A table: named columns of cells."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from expertshell.files import PathLike, read_bytes, replacing
from expertshell.model.domains import Boolean, Choice, Date, Domain, Number
from expertshell.model.errors import InputError, Span
from expertshell.model.names import Vocabulary
from expertshell.model.values import is_gap, number_readings, plain
from expertshell.tables.column import MISSING, Column

TableSource: TypeAlias = Any


@dataclass(frozen=True)
class Table:
    columns: dict[str, Any]
    origin: str = "the table"
    notes: list[str] = field(default_factory=list)
    reading: str = ""

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame({n: c.tolist() for n, c in self.columns.items()}, strict=False)

    def find(self, name: str) -> str | None:
        return Vocabulary(self.columns).find(name)

    def take(self, rows: Any) -> "Table":
        return replace(self, columns={n: c[rows] for n, c in self.columns.items()})

    def place(self, row: int, name: str | None = None) -> Span:
        return Span(self.origin, row + 2)


def read_table(
    source: TableSource, *, encoding: str | None = None, separator: str | None = None
) -> Table:
    if isinstance(source, Table):
        return source
    origin = "the table"
    if isinstance(source, str | os.PathLike):
        origin = str(source)
        data = sys.stdin.buffer.read() if source == "-" else read_bytes(source)
        source = pl.read_csv(data, infer_schema=False, separator=separator or ",")
    if isinstance(source, list):
        source = {name: [row.get(name) for row in source] for name in source[0]}
    names = source if isinstance(source, Mapping) else source.columns
    cells = {str(name): source[name] for name in names}
    return Table(
        {
            n: np.array(c, object) if isinstance(c, list) else np.asarray(c)
            for n, c in cells.items()
        },
        origin,
    )


def read_batches(
    source: TableSource, *, encoding: str | None = None, separator: str | None = None
) -> Iterator[Table]:
    yield read_table(source, encoding=encoding, separator=separator)


def write_table(
    frames: Iterable[pl.DataFrame], path: PathLike | None, like: Table | None = None
) -> None:
    text = pl.concat(frames).write_csv()
    if path is None:
        sys.stdout.write(text)
        return
    with replacing(path) as stream:
        stream.write(text.encode())


def infer_choice(table: Table, name: str) -> Choice:
    cells = dict.fromkeys(map(plain, table.columns[name]))
    kept: list[Any] = [c for c in cells if c == "unknown" or not is_gap(c)]
    return Choice(tuple(kept))


def infer_domain(table: Table, name: str) -> Domain:
    values = infer_choice(table, name).values
    if values and all(isinstance(v, bool) for v in values):
        return Boolean()
    if values and all(number_readings(str(v)) for v in values):
        return Number()
    return Choice(values)


def encode(table: Table, name: str, domain: Domain) -> Column:
    cells = table.columns[name]
    if cells.dtype.kind in "fiu" and domain == Number():
        return Column(np.asarray(cells, np.float64))
    values: list[Any] = []
    faults = {}
    for row, cell in enumerate(cells):
        try:
            values.append(domain.read(cell))
        except InputError as error:
            values.append(None)
            faults[row] = InputError(f"{name}: {error.message}", error.hint, table.place(row))
    if isinstance(domain, Number | Date):
        numbers = [v.toordinal() if isinstance(v, date) else v for v in values]
        return Column(np.array(numbers, np.float64), None, faults)
    known = [*getattr(domain, "values", ()), *(v for v in values if v is not None)]
    labels = {v: i for i, v in enumerate(dict.fromkeys(known))}
    return Column(np.array([labels.get(v, MISSING) for v in values], np.int32), (*labels,), faults)
