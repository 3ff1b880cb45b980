"""Values, as people type them and as we show them."""

import math
import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any, TypeAlias

from expertshell.model.errors import InputError
from expertshell.model.names import fold

Value: TypeAlias = bool | int | float | str | date

TRUTH_WORDS = {
    **dict.fromkeys(["yes", "y", "true", "t"], True),
    **dict.fromkeys(["no", "n", "false", "f"], False),
}
# What stands for a missing value, unless the attribute lists it as one of its own.
GAP_WORDS = frozenset(["", "?", "na", "n/a", "nan", "null", "unknown", "don't know"])

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED_NUMBER = {
    ".": re.compile(r"[+-]?([1-9]\d{0,2}([, '_]\d{3})+|\d+)(\.\d+)?"),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}([. '_]\d{3})+|\d+)(,\d+)?"),
}
_DATE_FORMATS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]


def show(value: Value | None) -> str:
    """A value in running text. Twelve digits hide the dust of binary fractions."""
    match value:
        case None:
            return "unknown"
        case bool():
            return "yes" if value else "no"
        case float():
            return str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{value:.12g}"
    return str(value)


def is_gap(raw: object) -> bool:
    """Whether a cell or an answer says that there is no value."""
    if isinstance(raw, str):
        return fold(raw) in GAP_WORDS
    # NaN and NaT differ from themselves; pandas' NA refuses to say.
    return raw is None or type(raw).__name__ == "NAType" or (raw != raw) is True


def read_truth(raw: object) -> bool | None:
    if isinstance(raw, str):
        return {"1": True, "0": False, **TRUTH_WORDS}.get(fold(raw))
    return bool(raw) if isinstance(raw, int | float) and raw in (0, 1) else None


def number_readings(text: str) -> set[float]:
    """Every finite number that the text can mean: `1,234` can mean two."""
    text = fold(text).replace("−", "-")
    if _PLAIN_NUMBER.fullmatch(text):
        readings = {float(text)}
    else:
        readings = {
            float(re.sub(rf"[^\d+\-{mark}]", "", text).replace(mark, "."))
            for mark, pattern in _GROUPED_NUMBER.items()
            if pattern.fullmatch(text)
        }
    return set(filter(math.isfinite, readings))


def date_readings(text: str) -> set[date]:
    """Every date that the text can mean: `01/02/2024` can mean two."""
    with suppress(ValueError):
        return {datetime.fromisoformat(text.strip()).date()}
    spaced = " ".join(re.split(r"[\s,./-]+", text.strip()))
    readings = set()
    for layout in _DATE_FORMATS:
        with suppress(ValueError):
            readings.add(datetime.strptime(spaced, layout).date())
    return readings


def read_number(text: str) -> float:
    readings = sorted(number_readings(text))
    if not readings:
        raise InputError(f"{text!r} is not a number", "Write it like 1250 or 0.4.")
    if len(readings) > 1:
        raise InputError(f"{text!r} reads two ways", f"Write {' or '.join(map(show, readings))}.")
    return readings[0]


def read_date(text: str) -> date:
    readings = sorted(date_readings(text))
    if not readings:
        raise InputError(f"{text!r} is not a date", "Write it like 2024-01-31.")
    if len(readings) > 1:
        raise InputError(f"{text!r} reads two ways", f"Write {' or '.join(map(show, readings))}.")
    return readings[0]


def plain(raw: Any) -> object:
    """A NumPy scalar as the Python value that it stands for; anything else as it is."""
    if type(raw).__module__ != "numpy" or getattr(raw, "ndim", None) != 0:
        return raw
    return (raw.astype("datetime64[D]") if raw.dtype.kind == "M" else raw).item()
