"""The functions that a PMML document defines for itself.

Engines differ on infinities, on missing operands and on dates. So these use only what they agree
on: a date is ISO text outside the model, and the number of its day within.
"""

from functools import reduce
from typing import NamedTuple

from expertshell.export.firsthit.spelling import PLAIN_CHARACTER, SWAPS


class Function(NamedTuple):
    parameters: dict[str, str]  # with their types
    gives: str
    body: str


_X = {"x": "double"}
_PAIR = {"a": "double", "b": "double"}
_TEXT = {"text": "string"}
_PARTS = {"y": "double", "m": "double", "d": "double"}
_KNOWN = "when(isNotMissing(x), {})"
_BOTH_KNOWN = "when(isNotMissing(a), when(isNotMissing(b), {}))"
_SWAPPED = reduce(lambda text, x: f"replace({text}, {x!r}, {SWAPS[x]!r})", SWAPS, "text")
_UNDISGUISED = f"^{PLAIN_CHARACTER}*$"
_ISO = r"^\\d{4}-(?!00)(0\\d|10|11|12)-(?!00)(0\\d|1\\d|2\\d|30|31)$"

# Each stands after those that it calls. The calendar's years start in March, so that a leap day
# comes last.
FUNCTIONS = {
    "finite": Function(
        _X, "double", _KNOWN.format("when(lessOrEqual(abs(x), 1.7976931348623157e308), x)")
    ),
    "safe_abs": Function(_X, "double", _KNOWN.format("abs(x)")),
    # JPMML's own floor and ceil stop at 32 bits.
    "safe_floor": Function(_X, "double", _KNOWN.format("rint(x) - threshold(rint(x), x)")),
    "safe_ceil": Function(_X, "double", _KNOWN.format("rint(x) + threshold(x, rint(x))")),
    "safe_sqrt": Function(_X, "double", _KNOWN.format("when(lessOrEqual(0, x), sqrt(x))")),
    "safe_pow": Function(_PAIR, "double", _BOTH_KNOWN.format("a ** b")),
    "least": Function(_PAIR, "double", _BOTH_KNOWN.format("min(a, b)")),
    "greatest": Function(_PAIR, "double", _BOTH_KNOWN.format("max(a, b)")),
    "spaced": Function(_TEXT, "string", r"replace(text, '(\\s|\\u00A0|\\u3000)+', ' ')"),
    "capitals": Function(_TEXT, "string", f"uppercase(trimBlanks({_SWAPPED}))"),
    "folded": Function(
        {"x": "string"},
        "string",
        _KNOWN.format(f"when(matches(spaced(x), {_UNDISGUISED!r}), capitals(spaced(x)))"),
    ),
    "march_day_number": Function(
        _PARTS,
        "double",
        "365 * y + floor(y / 4) - floor(y / 100) + floor(y / 400)"
        " + floor((153 * m + 2) / 5) + d - 306",
    ),
    "day_number": Function(
        _PARTS,
        "double",
        "when(lessThan(0, y), when(lessThan(m, 3),"
        " march_day_number(y - 1, m + 9, d), march_day_number(y, m - 3, d)))",
    ),
    "iso_or_zeros": Function(
        _TEXT,
        "string",
        f"when(isMissing(text), '0000-00-00', when(matches(text, '{_ISO}'), text, '0000-00-00'))",
    ),
    "read_date": Function(
        _TEXT,
        "double",
        "day_number(substring(text, 1, 4), substring(text, 6, 2), substring(text, 9, 2))",
    ),
    "centuries": Function(_X, "double", "floor((4 * x + 1223) / 146097)"),
    "julian_day": Function(_X, "double", "x + 305 + centuries(x) - floor(centuries(x) / 4)"),
    "march_year": Function(_X, "double", "floor((4 * julian_day(x) + 3) / 1461)"),
    "march_day": Function(_X, "double", "julian_day(x) - floor(1461 * march_year(x) / 4)"),
    "march_month": Function(_X, "double", "floor((5 * march_day(x) + 2) / 153)"),
    "year": Function(_X, "double", _KNOWN.format("march_year(x) + floor(march_month(x) / 10)")),
    "month": Function(
        _X, "double", _KNOWN.format("march_month(x) + 3 - 12 * floor(march_month(x) / 10)")
    ),
    "day": Function(
        _X, "double", _KNOWN.format("march_day(x) + 1 - floor((153 * march_month(x) + 2) / 5)")
    ),
    "date_digits": Function(_X, "integer", "100000000 + 10000 * year(x) + 100 * month(x) + day(x)"),
    "iso_text": Function(
        {"digits": "integer"},
        "string",
        # PyPMML writes a number with its thousands marked.
        r"replace(concat(digits, '.'), '^1\\D?(..)\\D?(..)(.)\\D?(.)(..).$', '$1$2-$3$4-$5')",
    ),
}
