"""How far an answer is moved, on a scale that lets different answers be compared."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

import z3

from expertshell.analysis.landmarks import Landmarks
from expertshell.analysis.logic import Amount, Symbolic, numeral, total
from expertshell.analysis.witnesses import Case, Confirm, confirms, multiples
from expertshell.model.domains import Date, Number
from expertshell.model.rules import Attribute

_YEAR = 365.0
_DIGITS = 15  # that a float holds


class Ruler:
    """A flip, or an answer supplied, is 1; so is the whole length of an ordered list or a range."""

    def __init__(self, attribute: Attribute, start: Any, landmarks: Landmarks) -> None:
        self._name, self._domain, self._start = attribute.name, attribute.domain, start
        self._is_amount = start is not None and isinstance(self._domain, Number | Date)
        self._marks: list[Any] = [start, *landmarks.constants[self._name]]
        self._is_computed_with = self._name in landmarks.entangled
        self._scale = self._amount_scale(self._domain) if self._is_amount else 1.0

    def measure(self, value: Any) -> float:
        if value == self._start:
            return 0.0
        if self._is_amount and value is not None:
            return abs(_number(value) - _number(self._start)) / self._scale
        ranks = self._domain.positions if getattr(self._domain, "ordered", False) else {}  # type: ignore[union-attr]
        if value in ranks and self._start in ranks:
            return abs(ranks[value] - ranks[self._start]) / (len(ranks) - 1)
        return 1.0

    def term(self, answer: Symbolic, context: z3.Context) -> Any:
        """`measure`, for the solver."""
        if not isinstance(answer, Amount):
            return total(((holds, self.measure(x)) for x, holds in answer.options.items()), context)
        if not self._is_amount:
            return total([(answer.known, 1)], context)
        moved = z3.Abs(answer.term - numeral(self._start, context))
        return (z3.ToReal(moved) if moved.is_int() else moved) / numeral(self._scale, context)

    def nearest(self, case: Case, confirm: Confirm) -> Case:
        """The case with this answer moved back as far as it will go."""
        if not self._is_amount:
            return case
        if isinstance(self._start, date):
            days = case[self._name].toordinal(), self._start.toordinal()
            return self._bisect(case, confirm, *days, date.fromordinal)
        return self._slide(case, confirm, self._finest(case))

    def natural(self, case: Case, confirm: Confirm) -> Case:
        """Just past a limit is one step past it, in the digits that the case and the rules use."""
        if not self._is_amount or isinstance(self._start, date):
            return case
        value = case[self._name]
        for exponent in range(self._step(value), self._finest(case) - 1, -1):
            for near in sorted(multiples(value, exponent, 1), key=self.measure):
                if confirms(confirm, moved := case | {self._name: near}):
                    return self._slide(moved, confirm, exponent)
        return case

    def _amount_scale(self, domain: Any) -> float:
        """Without a declared range: a year, or the largest of the answer and its thresholds."""
        whole = type(domain)()
        if domain.low != whole.low and domain.high != whole.high and domain.low < domain.high:
            return min(_number(domain.high) - _number(domain.low), Number().high)
        return _YEAR if isinstance(domain, Date) else max(map(abs, self._marks)) or 1.0

    def _step(self, value: float) -> int:
        """A power of ten. In arithmetic or a small range, a whole step could be a long one."""
        step = min(0, *(int(Decimal(repr(x)).normalize().as_tuple().exponent) for x in self._marks))
        is_small = isinstance(self._domain, Number) and self._domain.high - self._domain.low <= 1
        if self._is_computed_with or is_small:
            size = self._scale if is_small else max(abs(value), abs(self._start))
            return min(step, Decimal(repr(size)).adjusted() - 2) if size > 1e-9 else step
        return step

    def _finest(self, case: Case) -> int:
        size = max(abs(case[self._name]), abs(self._start))
        return Decimal(repr(size)).adjusted() - _DIGITS + 1

    def _slide(self, case: Case, confirm: Confirm, exponent: int) -> Case:
        ends = (int(Decimal(repr(x)).scaleb(-exponent)) for x in (case[self._name], self._start))
        good, bad = ends
        return self._bisect(case, confirm, good, bad, lambda x: float(Decimal(x).scaleb(exponent)))

    def _bisect(
        self, case: Case, confirm: Confirm, good: int, bad: int, value: Callable[[int], Any]
    ) -> Case:
        while abs(good - bad) > 1:
            middle = (good + bad) // 2
            if confirms(confirm, moved := case | {self._name: value(middle)}):
                case, good = moved, middle
            else:
                bad = middle
        return case


def _number(value: Any) -> float:
    return float(value.toordinal() if isinstance(value, date) else value)
