"""The operators and functions of arithmetic: what each takes, and what it computes."""

import math
import operator
from collections.abc import Callable
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any, NamedTuple

from expertshell.model.domains import Date, Domain, Number
from expertshell.model.values import Value


class Signature(NamedTuple):
    takes: tuple[type[Domain], ...]
    gives: type[Domain]


class Function(NamedTuple):
    compute: Callable[..., Any]
    signatures: tuple[Signature, ...]
    usage: str

    def apply(self, *operands: Any) -> Value | None:
        """None where there is no value: a division by zero, an overflow, the root of -1."""
        try:
            result: Value = self.compute(*operands)
            return result if isinstance(result, date) or math.isfinite(result) else None  # type: ignore[arg-type]
        except ArithmeticError, ValueError:
            return None


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, date):
        return left + timedelta(math.floor(right))
    return _add(right, left) if isinstance(right, date) else _number(left) + right


def _subtract(left: Any, right: Any) -> Any:
    return float((left - right).days) if isinstance(right, date) else _add(left, -right)


def _number(value: Any) -> float:
    """Unlike `float`, this refuses text, which Python's own `+` and `*` would take."""
    return math.ldexp(value, 0)


def _round(number: float, digits: float = 0) -> float:
    """Halves go away from zero, as on paper and in spreadsheets."""
    unit = Decimal(1).scaleb(-int(_number(digits)))
    return float(Decimal(repr(_number(number))).quantize(unit, ROUND_HALF_UP, Context(prec=700)))


def _months(start: date, end: date) -> float:
    if end < start:
        return -_months(end, start)
    return 12.0 * (end.year - start.year) + end.month - start.month - (end.day < start.day)


_UNARY = (Signature((Number,), Number),)
_BINARY = (Signature((Number, Number), Number),)
_PART = (Signature((Date,), Number),)
_SPAN = Signature((Date, Date), Number)
_SHIFT = Signature((Date, Number), Date)
_EXTREME = (*_BINARY, Signature((Date, Date), Date))

OPERATORS = {
    "+": Function(_add, (*_BINARY, _SHIFT, Signature((Number, Date), Date)), "number + number"),
    "-": Function(_subtract, (*_BINARY, _SHIFT, _SPAN), "number - number, or date - date"),
    "*": Function(lambda a, b: _number(a) * b, _BINARY, "number * number"),
    "/": Function(operator.truediv, _BINARY, "number / number"),
    "^": Function(math.pow, _BINARY, "number ^ number"),
    "neg": Function(operator.neg, _UNARY, "-number"),
}
FUNCTIONS = {
    "abs": Function(abs, _UNARY, "abs(number)"),
    "sqrt": Function(math.sqrt, _UNARY, "sqrt(number)"),
    "floor": Function(lambda x: float(math.floor(x)), _UNARY, "floor(number)"),
    "ceil": Function(lambda x: float(math.ceil(x)), _UNARY, "ceil(number)"),
    "round": Function(_round, _UNARY + _BINARY, "round(number) or round(number, digits)"),
    "mod": Function(lambda a, b: _number(a) % b, _BINARY, "mod(number, divisor)"),
    "min": Function(min, _EXTREME, "min(number, number, …)"),
    "max": Function(max, _EXTREME, "max(number, number, …)"),
    "year": Function(lambda day: float(day.year), _PART, "year(date)"),
    "month": Function(lambda day: float(day.month), _PART, "month(date)"),
    "months": Function(_months, (_SPAN,), "months(start date, end date)"),
    "years": Function(
        lambda start, end: float(int(_months(start, end) / 12)),
        (_SPAN,),
        "years(start date, end date)",
    ),
}
OPERATIONS = OPERATORS | FUNCTIONS

COMPARATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "≠": operator.ne,
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
}
