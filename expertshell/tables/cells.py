"""A column's cells, in the few forms that NumPy, pandas, Polars and lists reduce to."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from expertshell.model.values import Value, plain

if TYPE_CHECKING:
    import polars as pl

type Rows = NDArray[np.intp]

_COUNTABLE = 1 << 16


@dataclass(frozen=True)
class Distinct:
    """Each value once, and for each row the position of its value. Some may be in no row."""

    values: list[Any]
    codes: NDArray[Any]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows | slice) -> Distinct:
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Distinct([self.values[code] for code in used.tolist()], codes)

    def counts(self) -> list[int]:
        return list(np.bincount(self.codes, minlength=len(self.values)).tolist())

    def first_rows(self) -> Rows:
        first = np.full(len(self.values), len(self))
        np.minimum.at(first, self.codes, np.arange(len(self)))
        return first


# An array holds numbers, truths or dates; a Polars series holds text.
type Cells = NDArray[Any] | pl.Series | Distinct


def library_of(thing: object) -> str:
    """Tells a pandas or Polars object, or one of a subclass, without importing either."""
    packages = (kind.__module__.partition(".")[0] for kind in type(thing).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "numpy")), "")


def cells_of(column: Any) -> Cells:
    match library_of(column):
        case "polars":
            return _from_polars(column)
        case "pandas":
            return _from_pandas(column)
        case "numpy":
            return _from_numpy(column)
    return _from_list(list(column))


def declared_values(column: Any) -> tuple[list[Any] | None, bool] | None:
    """For a categorical column: its list, if the order of that means something, and if it ranks."""
    kind = type(getattr(column, "dtype", None)).__name__
    if kind == "Enum":
        return column.dtype.categories.to_list(), False
    if kind == "CategoricalDtype" and column.dtype.ordered:
        return _categories(column), True
    return (None, False) if kind in ("Categorical", "CategoricalDtype") else None


def distinct(cells: Cells) -> Distinct:
    if isinstance(cells, Distinct):
        return cells
    if not isinstance(cells, np.ndarray):
        return _distinct_text(cells)
    if cells.dtype.kind == "b":
        return Distinct([False, True], cells.view(np.uint8))
    if cells.dtype.kind == "i" and len(cells):
        low, high = int(cells.min()), int(cells.max())
        if high - low < min(_COUNTABLE, len(cells)):  # spares a sort
            return Distinct(list(range(low, high + 1)), np.subtract(cells, low, dtype=np.intp))
    values, codes = np.unique(cells, return_inverse=True)
    return Distinct(values.tolist(), codes)


def to_series(column: Any) -> pl.Series:
    """The column as its owner had it. Values of mixed types become text."""
    import polars as pl

    if isinstance(column, pl.Series):
        return column
    if isinstance(dtype := getattr(column, "dtype", None), np.dtype) and dtype.kind in "fiub":
        return pl.Series(np.asarray(column))
    if isinstance(cells := cells_of(column), Distinct):
        return series_of(cells.values).gather(cells.codes)
    return series_of(list(column))


def series_of(values: list[Any], kinds: set[type] | None = None) -> pl.Series:
    """`kinds` are the types in the whole column, of which `values` may be a part."""
    import polars as pl

    values = [None if _is_null(value) else plain(value) for value in values]
    kinds = (kinds or set(map(type, values))) - {type(None)}
    with suppress(OverflowError, TypeError, ValueError):  # past what Polars can hold
        if kinds == {int, float} and all(x is None or float(x) == x for x in values):
            return pl.Series(values, dtype=pl.Float64)
        if len(kinds) == 1 and issubclass(kinds.pop(), Value):
            return pl.Series(values)
    return pl.Series([None if value is None else _text(value) for value in values], dtype=pl.String)


def _text(value: object) -> str:
    nested = isinstance(value, list | dict)
    text = json.dumps(value, default=str, ensure_ascii=False) if nested else str(value)
    return text.encode(errors="replace").decode()


def _is_null(value: object) -> bool:
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _from_numpy(array: NDArray[Any]) -> Cells:
    if isinstance(array, np.ma.MaskedArray):
        return _from_list(array.tolist())
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind == "M":
        return array.astype("datetime64[D]")
    return _from_list((array.astype(str) if array.dtype.kind == "S" else array).tolist())


def _from_pandas(column: Any) -> Cells:
    if isinstance(column.dtype, np.dtype):
        return _from_numpy(column.to_numpy())
    array = getattr(column, "array", column)
    if column.dtype.name == "category":
        return Distinct([None, *_categories(column)], array.codes.astype(np.int32) + 1)
    if column.dtype.kind == "f":
        return _from_numpy(array.to_numpy(np.float64, na_value=np.nan))
    if (
        hasattr(column.dtype, "numpy_dtype")
        and column.dtype.kind in "iub"
        and not array.isna().any()
    ):
        return _from_numpy(array.to_numpy(column.dtype.numpy_dtype))
    codes, values = array.factorize()
    return Distinct([None, *values.tolist()], codes + 1)


def _categories(column: Any) -> list[Any]:
    """The intervals of `pandas.cut` are known by their text."""
    return [x if isinstance(x, Value) else str(x) for x in column.dtype.categories.tolist()]


def _from_polars(column: pl.Series) -> Cells:
    import polars as pl

    if column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String)
    if column.dtype in (pl.Date, pl.Datetime):
        return column.dt.date().to_numpy()
    whole = column.dtype == pl.Boolean or column.dtype.is_integer()
    whole = whole and column.dtype not in (pl.Int128, pl.UInt128)  # NumPy has no such types
    if column.dtype.is_float() or (whole and not column.has_nulls()):
        return column.to_numpy()
    if whole:  # as floats with NaN they would lose their type
        known = distinct(column.fill_null(strategy="zero").to_numpy())
        codes = np.where(column.is_null().to_numpy(), len(known.values), known.codes)
        return Distinct([*known.values, None], codes)
    return _from_list(column.to_list())


def _from_list(cells: list[Any]) -> Cells:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {float}:
        return np.array(cells, np.float64)
    if len(kinds) == 1 and issubclass(kinds.pop(), Value):
        keys: list[Any] = cells
    else:  # True equals 1, and a list has no hash
        cells = list(map(plain, cells))
        keys = [(type(x), x) if isinstance(x, Value) else id(x) for x in cells]
    values = dict(zip(keys, cells, strict=True))
    positions = {key: position for position, key in enumerate(values)}
    codes = np.fromiter(map(positions.__getitem__, keys), np.intp, len(keys))
    return Distinct(list(map(plain, values.values())), codes)


def _distinct_text(text: pl.Series) -> Distinct:
    import polars as pl

    words = text.unique(maintain_order=True).drop_nulls()
    codes = text.cast(pl.Enum(words)).to_physical().cast(pl.Int32).fill_null(len(words))
    return Distinct([*words.to_list(), None], codes.to_numpy())
