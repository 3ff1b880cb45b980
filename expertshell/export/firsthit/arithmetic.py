"""Arithmetic in the few operations that both standards compute as the shell does.

Those are `+ - * / ^ neg abs sqrt floor ceil min max` on numbers, and `days year month day later
earlier` on dates. What needs a choice between cases becomes a small table.
"""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from functools import reduce

from expertshell.export.firsthit.steps import Field, Kind, Plan, Row, Step, formula
from expertshell.export.refusal import refusal
from expertshell.language.printer import Printer
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    ALWAYS,
    Comparator,
    Comparison,
    Condition,
    Constant,
    Expression,
    Node,
    Operation,
    Reference,
    all_of,
    any_of,
    walk,
)
from expertshell.model.domains import Number
from expertshell.model.errors import ExportError
from expertshell.model.rules import Attribute, Rule

_ZERO = Constant(0.0)
_WHOLE = 2.0**53  # up to here a double holds every whole number
_MOST_DIGITS = 12
_STRICT = ("abs", "sqrt", "floor", "ceil", "min", "max")


class Arithmetic:
    def __init__(self, base: RuleBase, plan: Plan, target: str) -> None:
        self.base, self.plan, self.target = base, plan, target
        self.where: Rule | Attribute = base.attributes[0]  # what is being written
        self.stand_ins: dict[str, Reference] = {}  # for inputs, once they have been screened
        self._printer = Printer(base)
        self._named: dict[tuple[Expression, bool], Reference] = {}
        self._written: dict[Expression, Expression] = {}

    def refuse(self, construct: str, hint: str = "") -> ExportError:
        return refusal(self.target, construct, self.where, hint)

    def reference(self, name: str) -> Reference:
        return self.stand_ins.get(name, Reference(name))

    def kind(self, expression: Expression) -> Kind:
        """Of an expression that has been written."""
        match expression:
            case Reference(name):
                return self.plan.fields[name].kind
            case Constant(date()) | Operation("later" | "earlier"):
                return "date"
            case Constant(str()) | Operation("folded"):
                return "string"
        return "number"

    def expression(self, node: Expression) -> Expression:
        if isinstance(node, Reference):
            return self.reference(node.name)
        if not isinstance(node, Operation):
            return node
        if node not in self._written:
            operands = [self.expression(operand) for operand in node.operands]
            self._written[node] = self._operation(node, operands)
        return self._written[node]

    def term(self, written: Expression, heading: str = "", is_shared: bool = False) -> Reference:
        """A field with this value. One that other arithmetic shares must be computed only once."""
        if isinstance(written, Reference):
            return written
        if (written, is_shared) not in self._named:
            name = self.plan.names.fresh("term")
            output = Field(name, self.kind(written), heading or name)
            step = Step(name, (output,), (Row(ALWAYS, (written,)),), heading)
            [self._named[written, is_shared]] = self.plan.add(step._replace(is_term=not is_shared))
        return self._named[written, is_shared]

    def side(self, node: Expression) -> Reference:
        """A field for one side of a comparison."""
        return self.term(self.expression(node), self._printer.expression(node))

    def table(
        self, wish: str, kind: Kind, heading: str, *cases: tuple[Condition, Expression]
    ) -> Reference:
        name = self.plan.names.fresh(wish)
        rows = tuple(Row(condition, (value,)) for condition, value in cases)
        step = Step(name, (Field(name, kind, heading),), rows, heading)
        return self.plan.add(step)[0]

    def test(self, left: Expression, sign: Comparator, right: Expression) -> Condition:
        """An ordering of two expressions that have been written."""
        return Comparison(
            self.term(left), sign, right if isinstance(right, Constant) else self.term(right)
        )

    def _shared(self, written: Expression) -> Expression:
        return written if isinstance(written, Constant) else self.term(written, is_shared=True)

    def _operation(self, node: Operation, operands: Sequence[Expression]) -> Expression:
        operator, kinds = node.operator, [self.kind(operand) for operand in operands]
        if not {"number", "date"} >= set(kinds):
            raise self.refuse("arithmetic on text")
        if operator in ("min", "max") and "date" in kinds:
            return reduce(lambda a, b: self._extreme(node, a, b), operands)
        if operator == "-" and kinds == ["date", "date"]:
            return Operation("days", tuple(operands))
        if operator in ("+", "-") and "date" in kinds:
            return self._shift(node, *(operands if kinds[0] == "date" else operands[::-1]))
        special = {
            "^": self._power,
            "mod": self._remainder,
            "round": self._round,
            "months": self._whole_periods,
            "years": self._whole_periods,
        }
        if operator in special:
            return special[operator](node, operands)
        if _is_strict(node):  # an operand may be written twice, so these must not nest
            operands = [self._shared(x) if any(map(_is_strict, walk(x))) else x for x in operands]
        return Operation(operator, tuple(operands))

    def _cases(
        self, node: Operation, kind: Kind, *cases: tuple[Condition, Expression]
    ) -> Reference:
        wish = {"+": "later", "-": "earlier", "^": "power"}.get(node.operator, node.operator)
        return self.table(wish, kind, self._printer.expression(node), *cases)

    def _extreme(self, node: Operation, one: Expression, other: Expression) -> Expression:
        first, second = (one, other) if node.operator == "min" else (other, one)
        cases = (self.test(one, "≤", other), first), (self.test(one, ">", other), second)
        return self._cases(node, "date", *cases)

    def _shift(self, node: Operation, day: Expression, days: Expression) -> Expression:
        """Past either end of the calendar there is no date."""
        if isinstance(days, Constant) and isinstance(days.value, float) and abs(days.value) < 1e6:
            count = math.floor(-days.value if node.operator == "-" else days.value)
            sign: Comparator = "≥" if count < 0 else "≤"
            last = Constant((date.min if count < 0 else date.max) - timedelta(count))
            moved = Operation(
                "earlier" if count < 0 else "later", (day, Constant(abs(1.0 * count)))
            )
            return self._cases(node, "date", (self.test(day, sign, last), moved))
        n = self._shared(formula("floor(-n)" if node.operator == "-" else "floor(n)", n=days))
        least, most = (Operation("days", (Constant(end), day)) for end in (date.min, date.max))
        ahead = all_of([self.test(n, "≥", _ZERO), self.test(n, "≤", most)])
        back = all_of([self.test(n, "<", _ZERO), self.test(n, "≥", least)])
        later, earlier = (formula(x, d=day, n=n) for x in ("later(d, n)", "earlier(d, -n)"))
        return self._cases(node, "date", (ahead, later), (back, earlier))

    def _power(self, node: Operation, operands: Sequence[Expression]) -> Expression:
        x, n = map(self._shared, operands)
        raised = Operation("^", (x, n))
        if isinstance(n, Constant) and n.value in range(1, 10):
            power = self._shared(raised)
        else:
            is_whole = self.test(formula("floor(n)", n=n), "≥", n)
            is_real = any_of(
                [
                    self.test(x, ">", _ZERO),
                    all_of([self.test(x, "≥", _ZERO), self.test(n, "≥", _ZERO)]),
                    all_of([self.test(x, "<", _ZERO), is_whole]),
                ]
            )
            power = self._cases(node, "number", (is_real, raised))
        is_finite = self.test(formula("abs(x) / 2", x=power), "<", formula("2 ** 1023"))
        return self._cases(node, "number", (is_finite, power))

    def _remainder(self, node: Operation, operands: Sequence[Expression]) -> Expression:
        """The standards define it by a division, which is exact only within these limits."""
        divisor = getattr(operands[1], "value", 0.0)
        if not divisor or not divisor.is_integer():
            raise self.refuse("mod by other than a whole constant")
        if abs(math.frexp(divisor)[0]) != 0.5 and not self._is_modest(node.operands[0]):
            hint = "Give it an attribute of its own, with a range: number FROM 0 TO 1e15."
            raise self.refuse("mod of a number without bounds", hint)
        return formula("x - floor(x / d) * d", x=self._shared(operands[0]), d=operands[1])

    def _is_modest(self, node: Expression) -> bool:
        if isinstance(node, Operation):
            return self.kind(self.expression(node.operands[-1])) == "date"
        domain = self.base.attribute[node.name].domain if isinstance(node, Reference) else None
        return isinstance(domain, Number) and -_WHOLE < domain.low <= domain.high < _WHOLE

    def _round(self, node: Operation, operands: Sequence[Expression]) -> Expression:
        """The half is made by a division, so that 1.005 is at it, as it is on paper."""
        digits = getattr(operands[-1], "value", math.inf) if operands[1:] else 0
        if abs(digits) > _MOST_DIGITS:
            raise self.refuse(f"rounding to other than a constant of at most {_MOST_DIGITS} digits")
        x, unit = self._shared(operands[0]), Constant(10.0 ** abs(int(digits)))
        grow, shrink = (" * u", " / u") if digits > 0 else (" / u", " * u") if digits else ("", "")
        below = self._shared(formula(f"floor(abs(x){grow})", x=x, u=unit))
        size, half, down, up = (
            formula(template, x=x, n=below, u=unit)
            for template in ("abs(x)", f"(n + 0.5){shrink}", f"n{shrink}", f"(n + 1){shrink}")
        )
        is_up, is_negative = self.test(size, "≥", half), self.test(x, "<", _ZERO)
        return self._cases(
            node,
            "number",
            (self.test(below, "≥", Constant(_WHOLE / 2)), x),
            (all_of([is_negative, is_up]), Operation("neg", (up,))),
            (is_negative, Operation("neg", (down,))),
            (is_up, up),
            (ALWAYS, down),
        )

    def _whole_periods(self, node: Operation, operands: Sequence[Expression]) -> Expression:
        """On a calendar whose every month has 32 days, they are a plain division."""
        template = "384 * (year(b) - year(a)) + 32 * (month(b) - month(a)) + (day(b) - day(a))"
        days = self._shared(formula(template, a=operands[0], b=operands[1]))
        length = Constant(32.0 if node.operator == "months" else 384.0)
        down, up = (formula(f"{way}(d / n)", d=days, n=length) for way in ("floor", "ceil"))
        return self._cases(node, "number", (self.test(days, "≥", _ZERO), down), (ALWAYS, up))


def _is_strict(node: Node) -> bool:
    """Whether it needs a guard, because some engine would fail on it rather than give no value."""
    match node:
        case Operation("/", (_, divisor)):
            return not isinstance(divisor, Constant)
    return isinstance(node, Operation) and node.operator in _STRICT
