"""The language's operators and functions, in exact arithmetic: nothing rounds or overflows."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple

import z3

from expertshell.analysis.logic import Amount, Formula, both, choose, either, every, implies

_LINEAR: dict[str, Any] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "neg": operator.neg,
}
_MONTH_LENGTHS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_HIGHEST_POWER = 8
# The calendar repeats every 400 years, and no run of months strays 5 days from its mean length.
_CYCLE_MONTHS, _CYCLE_DAYS, _DRIFT = 4800, 146097, 5


class UnencodableError(Exception):
    """Something that has no formula. Its text names it for the user."""


class _Day(NamedTuple):
    year: Any
    month: Any
    day: Any


class Arithmetic:
    """Some results are new variables, which `assume` ties to their operands.

    The calendar is hard for the solver. It is assumed roughly, and its exact form is kept in
    `refinements` for when the engine does not confirm a case.
    """

    def __init__(self, context: z3.Context, assume: Callable[[Formula], None]) -> None:
        self.refinements: list[Formula] = []
        self.has_rough_power = False
        self._context = context
        self._assume = assume
        self._made: dict[tuple[object, ...], tuple[Any, Any]] = {}
        real = z3.RealSort(context)
        self._some_power = z3.Function("power", real, real, real)

    def apply(self, name: str, operands: Sequence[Amount]) -> Amount:
        term, is_defined = self._compute(name, *(operand.term for operand in operands))
        return Amount(term, both(every(operand.known for operand in operands), is_defined))

    def _compute(self, name: str, *terms: Any) -> tuple[Any, Formula]:
        x, y = terms[0], terms[-1]
        match name:
            case "+" | "-" if x.is_int() or y.is_int():
                return _shifted(name, x, y), True
            case "/":
                return x / y, _settled(y != 0)
            case "mod":
                return x - y * _floor(x / y), _settled(y != 0)
            case "sqrt":
                return self._once(self._root, x), x >= 0
            case "^":
                return self._power(x, z3.simplify(y))
            case "year" | "month":
                return z3.ToReal(getattr(self._once(self._calendar, x), name)), True
            case "months" | "years":
                count = self._once(self._months, x, y)
                units = count / 12 if name == "years" else count
                return z3.ToReal(z3.If(x <= y, units, -units)), True
        return _plain(name, *terms), True

    def _once(self, make: Callable[..., Any], *terms: Any) -> Any:
        key = make.__name__, *(term.get_id() for term in terms)
        if key not in self._made:
            self._made[key] = terms, make(*terms)  # the terms are kept, or their ids are reused
        return self._made[key][1]

    def _root(self, square: Any) -> Any:
        root = z3.FreshReal(ctx=self._context)
        self._assume(implies(square >= 0, both(root >= 0, root * root == square)))
        return root

    def _power(self, base: Any, exponent: Any) -> tuple[Any, Formula]:
        """Beyond small whole powers and roots, only its sign is known: the engine has the rest."""
        fixed = exponent.as_fraction() if z3.is_rational_value(exponent) else None
        if fixed == 0.5:
            return self._compute("sqrt", base)
        if fixed is not None and fixed.denominator == 1 and abs(fixed) <= _HIGHEST_POWER:
            product = reduce(operator.mul, [base] * abs(int(fixed)), z3.RealVal(1, self._context))
            return (product, True) if fixed >= 0 else (1 / product, base != 0)
        power, self.has_rough_power = self._some_power(base, exponent), True
        self._assume(both(implies(base > 0, power > 0), implies(base == 0, power >= 0)))
        is_real = either(base >= 0, z3.IsInt(exponent))
        return power, both(is_real, either(base != 0, exponent >= 0))

    def _calendar(self, ordinal: Any) -> _Day:
        year, month, day = (z3.FreshInt(ctx=self._context) for _ in range(3))
        is_leap = both(year % 4 == 0, either(year % 100 != 0, year % 400 == 0))
        leap_day, past = z3.If(is_leap, 1, 0), year - 1
        new_year = 365 * past + past / 4 - past / 100 + past / 400
        starts = accumulate(_MONTH_LENGTHS, initial=0)
        months = (
            both(
                month == number,
                day <= length + (leap_day if number == 2 else 0),
                ordinal == new_year + start + (leap_day if number > 2 else 0) + day,
            )
            for number, (start, length) in enumerate(zip(starts, _MONTH_LENGTHS, strict=False), 1)
        )
        self.refinements.append(both(day >= 1, day <= 31, either(*months)))
        self._assume(both(month >= 1, month <= 12))
        return _Day(year, month, day)

    def _months(self, start: Any, end: Any) -> Any:
        """The whole months between two dates, whichever is first."""

        def months(one: _Day, other: _Day) -> Any:
            whole = 12 * (other.year - one.year) + other.month - one.month
            return whole - z3.If(other.day < one.day, 1, 0)

        first, last = self._once(self._calendar, start), self._once(self._calendar, end)
        count, days = z3.FreshInt(ctx=self._context), z3.Abs(end - start)
        self.refinements.append(
            count == z3.If(start <= end, months(first, last), months(last, first))
        )
        spare = z3.ToReal(days) - z3.Q(_CYCLE_DAYS, _CYCLE_MONTHS, self._context) * count
        self._assume(both(count >= 0, 28 * count <= days, days < 31 * (count + 1)))
        self._assume(both(spare >= -_DRIFT, spare <= 31 + _DRIFT))
        return count


def _plain(name: str, *terms: Any) -> Any:
    x = terms[0]
    match name:
        case "abs":
            return z3.Abs(x)
        case "floor":
            return _floor(x)
        case "ceil":
            return -_floor(-x)
        case "round":
            return _round(*terms)
        case "min":
            return reduce(lambda a, b: choose(a <= b, a, b), terms)
        case "max":
            return reduce(lambda a, b: choose(a >= b, a, b), terms)
    return _LINEAR[name](*terms)


def _shifted(sign: str, x: Any, y: Any) -> Any:
    """The days between two dates, or a date moved by whole days."""
    if x.is_int() and y.is_int():
        return z3.ToReal(x - y)
    day, days = (x, y) if x.is_int() else (y, x)
    return day + z3.ToInt(days if sign == "+" else -days)


def _floor(x: Any) -> Any:
    return z3.ToReal(z3.ToInt(x))


def _round(x: Any, digits: Any = None) -> Any:
    places = 0
    if digits is not None:
        if not z3.is_rational_value(digits := z3.simplify(digits)):
            raise UnencodableError("rounding to a computed number of digits")
        if abs(places := int(digits.as_fraction())) > 300:
            raise UnencodableError("rounding to so many digits")
    scale = z3.Q(10 ** max(places, 0), 10 ** max(-places, 0), x.ctx)
    size = _floor(z3.Abs(x) * scale + 0.5) / scale
    return z3.If(x >= 0, size, -size)


def _settled(formula: Formula) -> Formula:
    """A division by a constant needs no guard."""
    simple = z3.simplify(formula)
    return z3.is_true(simple) or (not z3.is_false(simple) and formula)
