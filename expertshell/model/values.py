"""Values, as people type them and as we show them."""

import math
import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from expertshell.model.errors import InputError
from expertshell.model.names import fold

Value = bool | int | float | str | date  # no `type` alias, which `isinstance` refuses

TRUTH_WORDS = {
    **dict.fromkeys(["yes", "y", "true", "t"], True),
    **dict.fromkeys(["no", "n", "false", "f"], False),
}
# What stands for a missing value, unless the attribute lists it as one of its own.
GAP_WORDS = frozenset(
    ["", "?", "na", "n/a", "nan", "-nan", "<na>", "null", "unknown", "don't know"]
)
# As Excel writes them in English, German, French, Spanish, Portuguese, Italian, Polish and Russian.
SPREADSHEET_ERRORS = frozenset(
    """#n/a #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #nv #wert! #bezug! #zahl!
    #valeur! #nombre! #nom? #n/d #n/d! #¡valor! #¡div/0! #¡ref! #valor! #valore! #arg! #dziel/0!
    #adr! #н/д #знач! #дел/0! #ссылка!""".split()  # noqa: SIM905
)
CURRENCY_SIGNS = "$€£¥₹₽"

_TYPOGRAPHY = str.maketrans("−–－＋．，’", "---+.,'")
_CURRENCY = re.compile(rf"^([(+-]?)[{CURRENCY_SIGNS}] ?| ?[{CURRENCY_SIGNS}]$")
_ACCOUNTANTS_MINUS = re.compile(r"\((\d.*)\)|(\d.*)-")
_PLAIN_NUMBER = r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?"
_LAKHS = r"[1-9]\d?(,\d\d)+,\d{3}"  # 12,34,567, as in India
_NUMBER_BY_MARK = {
    ".": re.compile(rf"{_PLAIN_NUMBER}|[+-]?([1-9]\d{{0,2}}([, '_]\d{{3}})+|{_LAKHS})(\.\d+)?"),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}([. '_]\d{3})+|\d+)(,\d+)?(e[+-]?\d+)?"),
}

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)
}
_DATE_PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:[a-z]{{3,9}},? )??{_DATE_PART}([ ,./-]{{1,2}}){_DATE_PART}[ ,./-]{{1,2}}(\d{{1,4}})"
    r"(?:,?[ t]\d\d?:\d\d[\d:.]* ?(?:[ap]m|z|utc|gmt)? ?(?:[+-][\d:]+)?)?"
)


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
        word = fold(raw)
        return word in GAP_WORDS or word in SPREADSHEET_ERRORS
    # NaN and NaT differ from themselves; pandas' NA refuses to say.
    return raw is None or type(raw).__name__ == "NAType" or (raw != raw) is True


def read_truth(raw: object) -> bool | None:
    if isinstance(raw, str):
        return {"1": True, "0": False, **TRUTH_WORDS}.get(fold(raw))
    return bool(raw) if isinstance(raw, int | float) and raw in (0, 1) else None


def numbers_by_mark(text: str) -> dict[str, float]:
    """The finite number that the text means with each decimal mark that fits it: "." or ","."""
    text = _CURRENCY.sub(r"\1", fold(text).translate(_TYPOGRAPHY), count=1)
    if negative := _ACCOUNTANTS_MINUS.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    readings = {}
    for mark, pattern in _NUMBER_BY_MARK.items():
        if pattern.fullmatch(text):
            number = float(re.sub(rf"[^\de+\-{mark}]", "", text).replace(mark, "."))
            if math.isfinite(number):
                readings[mark] = number
    return readings


def number_readings(text: str) -> set[float]:
    """Every finite number that the text can mean: `1,234` can mean two, but `1.234` is plain."""
    readings = numbers_by_mark(text)
    return {readings["."]} if "." in text and "." in readings else set(readings.values())


def dates_by_order(text: str) -> dict[str, date]:
    """The date that the text means with the "day" first and with the "month" first, if any."""
    with suppress(ValueError):
        return dict.fromkeys(["day", "month"], datetime.fromisoformat(text.strip()).date())
    if not (match := _DATE.fullmatch(fold(text))):
        return {}
    first, mark, second, third = match.groups()
    if first.isalpha():
        one_way = _date(third, first, second)
    elif len(first) == 4:
        one_way = _date(first, second, third)
    elif second.isalpha() or mark == ".":  # those who write dots put the day first
        one_way = _date(third, second, first) or _date(third, first, second)
    else:
        readings = {"day": _date(third, second, first), "month": _date(third, first, second)}
        return {order: day for order, day in readings.items() if day}
    return dict.fromkeys(["day", "month"], one_way) if one_way else {}


def _date(year: str, month: str, day: str) -> date | None:
    """A year of two digits leaves the century open, so it makes no date."""
    with suppress(ValueError):
        if len(year) == 4:
            return date(int(year), _MONTH_NUMBERS.get(month) or int(month), int(day))
    return None


def date_readings(text: str) -> set[date]:
    """Every date that the text can mean: `01/02/2024` can mean two."""
    return set(dates_by_order(text).values())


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
