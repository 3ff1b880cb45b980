"""Arithmetic that gives null where the shell has no value, and never stops the query."""

import math
import sys
from datetime import date

from expertshell.export.outline import Outline
from expertshell.export.sql.cells import Reader
from expertshell.export.sql.sheet import UnfitError, case, grouped, joined
from expertshell.model.conditions import Constant, Expression, Operation, Reference, walk
from expertshell.model.domains import Date, Number

_LARGEST = sys.float_info.max
_BINDING = {"+": 1, "-": 1, "*": 2, "neg": 3}
_NESTING = 4  # SQLite's parser has a shallow stack
_EPOCH = date(1970, 1, 1)
# A result whose logarithm is below the first rounds to 0; above the second it overflows.
_LOG_RANGE = "-745.1332191", "709.7827128933"


class Arithmetic:
    def __init__(self, outline: Outline, reader: Reader, known: dict[str, str]) -> None:
        self.outline, self.reader, self.known = outline, reader, known
        self.sql, self.sheet = reader.sql, reader.sheet
        # PostgreSQL raises an error where the others give infinity or zero.
        self.is_strict = self.sql.name == "postgres"

    def expression(self, expression: Expression) -> str:
        if isinstance(expression, Constant):
            return self.reader.literal(expression.value, self.outline.domain(expression))
        if isinstance(expression, Reference):
            if not isinstance(self.outline.domain(expression), Number | Date):
                raise UnfitError("arithmetic on a value without a type", "Declare it: ASK x: date.")
            return self.known[expression.name]
        assert isinstance(expression, Operation)
        if self._is_polynomial(expression) and (formula := self._polynomial(expression)):
            return formula
        name, operands = expression.operator, expression.operands
        parts = [self._operand(operand) for operand in operands]
        if name in ("min", "max"):
            present = joined("AND", [f"{x} IS NOT NULL" for x in parts])
            return case([(present, self.sql.extreme(name, parts))])
        is_date = [isinstance(self.outline.domain(operand), Date) for operand in operands]
        if any(is_date):
            return self._calendar(name, parts if is_date[0] else parts[::-1], all(is_date))
        if name == "round":
            return self._round(parts[0], _digits(operands[1:]))
        return self._binary(name, *parts) if len(parts) == 2 else self._unary(name, parts[0])

    def _operand(self, expression: Expression) -> str:
        return self.sheet.shared(self.expression(expression))

    def _finite(self, formula: str) -> str:
        return self.reader.within(formula, Number())

    def _is_polynomial(self, expression: Expression) -> bool:
        if not isinstance(expression, Operation) or expression.operator not in _BINDING:
            return False
        return all(isinstance(self.outline.domain(x), Number) for x in expression.operands)

    def _polynomial(self, operation: Operation) -> str:
        """Once it has overflowed, no sum or product is finite again: one check will do."""
        if not self.is_strict:
            return self._finite(self._plain(operation, 0, 0))
        nodes = list(walk(operation))
        slope = _slope(operation)
        if not 0 < slope < 1e100 or sum(isinstance(x, Operation) for x in nodes) < 3:
            return ""
        names = dict.fromkeys(x for x in nodes if isinstance(x, Reference))
        largest = self.sql.extreme("max", [f"ABS({self.expression(x)})" for x in names] or ["0"])
        limit = f"1e{307 - math.ceil(math.log10(max(slope, 1)))}"
        return case([(f"{largest} < {limit}", self._plain(operation, 0, 0))])

    def _plain(self, expression: Expression, binding: int, depth: int) -> str:
        if not self._is_polynomial(expression):
            return self._operand(expression)
        assert isinstance(expression, Operation)
        own, first = _BINDING[expression.operator], expression.operands[0]
        depth += own < binding or expression.operator == "neg"
        if depth > _NESTING and not self.is_strict:
            return self.sheet.named(self._plain(expression, 0, 0))
        if expression.operator == "neg":
            return f"(-{grouped(self._plain(first, own, depth))})"
        second = self._plain(expression.operands[1], own + 1, depth)
        text = f"{self._plain(first, own, depth)} {expression.operator} {second}"
        return text if own >= binding else f"({text})"

    def _unary(self, name: str, x: str) -> str:
        if name == "sqrt":
            return f"SQRT({case([(f'{x} >= 0', x)])})"
        if name == "ceil":
            return f"-{grouped(self.sql('floor', f'(-{x})'))}"
        return {"neg": f"-{x}", "abs": f"ABS({x})", "floor": self.sql("floor", x)}[name]

    def _binary(self, name: str, x: str, y: str) -> str:
        if name == "mod":
            return self._mod(x, y)
        if name in "+-":  # only PostgreSQL comes here
            half = self.sql.number(_LARGEST / 2)
            is_safe = f"GREATEST(ABS({x}), ABS({y})) <= {half} OR LEAST(ABS({x}), ABS({y})) < 1"
            fits = f"ABS({x} / 2 {name} {y} / 2) <= {half}"
            return case([(is_safe, f"{x} {name} {y}"), (fits, f"{x} {name} {y}")])
        y = f"NULLIF({y}, 0)" if name == "/" else y
        result = f"POWER({x}, {y})" if name == "^" else f"{x} {name} {y}"
        void = f"({x} = 0 AND {y} < 0) OR ({x} < 0 AND {y} <> {self.sql('floor', y)})"
        arms = [(void, "NULL")] * (name == "^")
        if not self.is_strict:
            return self._finite(case(arms, result))
        size = f"LN(ABS({x})) {'+' if name == '*' else '-'} LN(ABS({y}))"
        if name == "^":
            size = f"LN(ABS({x})) * GREATEST(LEAST({y}, 1e300), -1e300)"
        arms.append((f"{x} = 0 OR {y} = 0 OR {y} IS NULL", result))
        return case(
            [*arms, (f"{size} < {_LOG_RANGE[0]}", "0"), (f"{size} < {_LOG_RANGE[1]}", result)]
        )

    def _mod(self, x: str, y: str) -> str:
        """The remainder has the divisor's sign."""
        exact = self._fmod(x, y) if self.is_strict else self.sql("fmod", x, f"NULLIF({y}, 0)")
        rest = self.sheet.shared(exact, "remainder")
        return case([(f"{rest} <> 0 AND ({rest} < 0) <> ({y} < 0)", f"{rest} + {y}")], rest)

    def _fmod(self, x: str, y: str) -> str:
        """PostgreSQL has no remainder of floats, so each is taken apart into digits and a scale."""
        bits = [self.sheet.named(self.sql("bits", operand), "bits") for operand in (x, y)]
        scales = [f"GREATEST({each} >> 52, 1)" for each in bits]
        top, bottom = (f"({b} - (({s} - 1) << 52))" for b, s in zip(bits, scales, strict=True))
        rest = f"MOD({top} * POWER(CAST(2 AS NUMERIC), {scales[0]} - {scales[1]}), {bottom})"
        rest = f"SIGN({x}) * CAST({rest} AS FLOAT8) * POWER(2::FLOAT8, {scales[1]} - 1075)"
        return case([(f"ABS({x}) < ABS({y})", x), (f"{y} <> 0", rest)])

    def _round(self, x: str, digits: int) -> str:
        """Halves go away from zero. A half is the float nearest to it, as the shell reads it."""
        unit, (up, down) = self.sql.number(10.0 ** abs(digits)), "*/" if digits >= 0 else "/*"
        is_small = f"ABS({x}) < {self.sql.number(2.0**52 / 10.0**digits)}"
        scaled = self.sheet.shared(case([(is_small, f"ABS({x}) {up} {unit}")]))
        whole = self.sheet.shared(self.sql("floor", scaled))
        half = f"({whole} + {self.sql.number(0.5)}) {down} {unit}"
        size = f"({whole} + {case([(f'ABS({x}) >= {half}', '1')], '0')}) {down} {unit}"
        return case([(is_small, f"SIGN({x}) * {size}")], x)

    def _calendar(self, name: str, parts: list[str], is_span: bool) -> str:
        if name in ("year", "month"):
            return self._part(parts[0], name)
        if name in ("months", "years"):
            start, end = parts
            year, month, day = (
                f"({self._part(end, x)} - {self._part(start, x)})" for x in ("year", "month", "day")
            )
            # In hundredths of a month, so that the days tip an incomplete month.
            span = self.sheet.shared(f"(12 * {year} + {month}) * 100 + {day}", "span")
            whole = self.sql("floor", f"(ABS({span}) / {1200 if name == 'years' else 100})")
            return f"SIGN({span}) * {whole}"
        if is_span:
            return f"{self.sql('days', parts[0])} - {self.sql('days', parts[1])}"
        shift = self.sql("floor", parts[1] if name == "+" else f"(-{parts[1]})")
        days = self.sheet.shared(f"{self.sql('days', parts[0])} + {shift}", "days")
        low, high = ((x - _EPOCH).days for x in (date.min, date.max))
        return case([(f"{days} BETWEEN {low} AND {high}", self.sql("day", days))])

    def _part(self, day: str, name: str) -> str:
        start, length = {"year": (1, 4), "month": (6, 2), "day": (9, 2)}[name]
        return self.sql("double", f"SUBSTR({day}, {start}, {length})")


def _digits(operands: tuple[Expression, ...]) -> int:
    match operands:
        case ():
            return 0
        case (Constant(float() | int() as digits),) if abs(digits) <= 15:
            return int(digits)
    raise UnfitError("rounding to a computed number of digits, or to over 15", "State the digits.")


def _slope(expression: Expression) -> float:
    """How many times its largest operand a linear formula can be; infinite for any other."""
    match expression:
        case Reference():
            return 1.0
        case Constant(float() | int() as number):
            return abs(number)
        case Operation("*", (Constant() as factor, other) | (other, Constant() as factor)):
            return max(1.0, _slope(factor)) * _slope(other)
        case Operation("+" | "-" | "neg", operands):
            return sum(map(_slope, operands))
    return math.inf
