"""A table: named columns, each fetched only when someone asks for it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from expertshell.model.errors import InputError, Span
from expertshell.model.names import Vocabulary, suggestion
from expertshell.tables.cells import Cells, Rows, cells_of, library_of, to_series

if TYPE_CHECKING:
    import polars as pl


class ReadOptions(TypedDict, total=False):
    """What the user may say to overrule the reader. None leaves it to the reader."""

    encoding: str | None
    separator: str | None
    decimal: str | None
    day_first: bool | None
    sheet: str | None
    header: int | None  # the line that holds the column names, or 0 if none does
    expected: Iterable[str] | None  # names and values that it should hold: they tell its encoding


@dataclass
class Style:
    """How a table is written. All the batches of a file share one, and add to it."""

    separator: str | None = None
    # Whether it bears the marks of a spreadsheet, in which its scored copy will be opened too.
    for_excel: bool = False
    # The decimal mark or the order of dates, where the user named it.
    given: set[str] = field(default_factory=set)
    # By column, the marks and orders that some cell allows no doubt about.
    proven: dict[str, set[str]] = field(default_factory=dict)
    # Whether cells are text only because the format has no types.
    untyped: bool = False
    # The header's own spelling of the names that it pads or leaves out.
    headings: dict[str, str] = field(default_factory=dict)
    # What to try if a column is not found.
    advice: str = ""
    # By column, the text in its first rows.
    samples: dict[str, list[str]] = field(default_factory=dict)
    # While a file is being read in batches: all of them, from the first.
    reread: Callable[[], Iterator[Table]] | None = None
    # The columns whose proofs were gathered from all the batches.
    searched: set[str] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class Table:
    names: list[str]
    fetch: Callable[[str], Any] = field(repr=False)
    # For each row its line in the file, or where `numbered` is "row", its count from 1.
    lines: Sequence[int] | Rows = field(repr=False)
    numbered: str = "row"
    origin: str = "the table"
    reading: str = ""
    notes: list[str] = field(default_factory=list)
    style: Style = field(default_factory=Style, repr=False)
    # The table as a Polars frame, if it came as one. It may have row labels beside `names`.
    whole: pl.DataFrame | None = field(default=None, repr=False)
    # Each row as it was written, if it is a JSON object.
    records: Sequence[str] | None = field(default=None, repr=False)
    _cells: dict[str, Cells] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The user's own columns as they were."""
        import polars as pl

        if self.whole is not None:
            return self.whole
        return pl.DataFrame({name: to_series(self.fetch(name)) for name in self.names})

    def find(self, name: str) -> str | None:
        """The column of that name, whatever its case or padding."""
        return self._vocabulary.find(name)

    def require(self, name: str) -> str:
        if (found := self.find(name)) is None:
            hint = f"{suggestion(name, self.names)} {self.style.advice}".strip()
            raise InputError(f"{self.origin} has no column {name!r}", hint)
        return found

    def cells(self, name: str) -> Cells:
        if name not in self._cells:
            self._cells[name] = cells_of(self.fetch(name))
        return self._cells[name]

    def take(self, row_indices: ArrayLike) -> Table:
        """Some of the rows, which keep their places in the file."""
        rows = np.arange(len(self))[np.asarray(row_indices) if np.size(row_indices) else []]
        return replace(
            self,
            fetch=lambda name: _take(self.fetch(name), rows),
            lines=np.asarray(self.lines)[rows],
            whole=None if self.whole is None else self.whole[rows],
            records=None,
        )

    def place(self, row: int, name: str | None = None) -> Span:
        """Where a row is, counting from 0. The span's column counts cells, as spreadsheets do."""
        line = int(self.lines[row])
        if self.numbered == "row":
            return Span(f"{self.origin}, row {line}")
        return Span(self.origin, line, self._positions.get(name, 0))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.names)

    @cached_property
    def _positions(self) -> dict[str | None, int]:
        names = [] if self.whole is None else self.whole.columns
        return {name: position for position, name in enumerate(names, 1)}


def _take(column: Any, rows: Rows) -> Any:
    match library_of(column):
        case "polars":
            return column.gather(rows)
        case "pandas" | "numpy":
            return column.take(rows)
    return [column[row] for row in rows.tolist()]
