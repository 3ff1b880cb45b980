"""Conditions and expressions as Python. What is known so far is in the dictionary `known`."""

from datetime import date

from expertshell.export.beliefs import Believed, Crisp, Premise, as_listed
from expertshell.export.outline import Outline
from expertshell.export.refusal import refusal
from expertshell.model.conditions import (
    And,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Not,
    Operation,
    Or,
    Reference,
    quorum,
)
from expertshell.model.domains import Anything, Boolean, Choice, Date, Number, Text, as_symbol
from expertshell.model.names import fold
from expertshell.model.rules import Attribute, Rule

_SIGNS = {"=": "==", "≠": "!=", "≤": "<=", "≥": ">="}
_BINDING = {"+": 1, "-": 1, "*": 2, "neg": 3}
_LINE = 96
_LONGEST_CHAIN = 50  # Python's compiler recurses along a chain of operators


def literal(value: object) -> str:
    if isinstance(value, date):
        return f"date({value.year}, {value.month}, {value.day})"
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    return repr(value)


class Terms:
    """Prints the parts of one rule or formula."""

    def __init__(self, outline: Outline, source: Rule | Attribute) -> None:
        self.outline, self.source = outline, source

    def condition(self, condition: Condition) -> str:
        match condition:
            case Known(name):
                return f"known[{literal(name)}] is not UNKNOWN"
            case Not(Known(name)):
                return f"known[{literal(name)}] is UNKNOWN"
            case Not(part):
                return f"not_({self.condition(part)})"
            case And(()):
                return "True"
            case And(parts) | Or(parts) if len(parts) <= _LONGEST_CHAIN:
                return (" & " if type(condition) is And else " | ").join(map(self._part, parts))
            case And(parts) | Or(parts) | AtLeast(_, parts):
                return f"at_least({quorum(condition)}, {', '.join(map(self.condition, parts))})"
        assert isinstance(condition, Comparison | Membership)
        if listed := as_listed(self.outline.base, condition):
            return self._listed(listed)
        if isinstance(condition, Comparison):
            return self._comparison(condition)
        key = {Text: "folded", Anything: "symbol"}.get(type(self.outline.domain(condition.subject)))
        values = [
            self._keyed(key, x) for x in (condition.subject, *map(Constant, condition.values))
        ]
        return f"one_of({', '.join(values)})"

    def assignment(self, name: str, condition: Condition) -> list[str]:
        """A long conjunction or disjunction takes a line for each part."""
        line = f"{name} = {self.condition(condition)}"
        parts = condition.parts if isinstance(condition, And | Or) else ()
        if len(line) <= _LINE or not 1 < len(parts) <= _LONGEST_CHAIN:
            return [line]
        first, *rest = map(self._part, parts)
        sign = "&" if isinstance(condition, And) else "|"
        return [f"{name} = (", f"    {first}", *(f"    {sign} {x}" for x in rest), ")"]

    def premise(self, premise: Premise) -> str:
        if isinstance(premise, Crisp):
            return f"crisp({self.condition(premise.condition)})"
        if not isinstance(premise, Believed):
            return f"nth_surest({premise.count}, {', '.join(map(self.premise, premise.parts))})"
        among = [f"beliefs[{literal(premise.name)}][{literal(x)}]" for x in premise.values]
        best = "".join(among) if len(among) < 2 else f"nth_surest(1, {', '.join(among)})"
        return ("against({})" if premise.negated else "{}").format(best or "crisp(False)")

    def expression(self, expression: Expression) -> str:
        if isinstance(expression, Constant):
            return literal(expression.value)
        if isinstance(expression, Reference):
            return f"known[{literal(expression.name)}]"
        assert isinstance(expression, Operation)
        if self._is_plain(expression):
            # Once it has overflowed, no sum or product is finite again: one check will do.
            return f"finite({self._plain(expression, 0)})"
        if Anything() in map(self.outline.domain, expression.operands):
            raise self._untyped("arithmetic on")
        operands = ", ".join(map(self.expression, expression.operands))
        if expression.operator == "/":
            return f"divide({operands})"
        return f"compute({literal(expression.operator)}, {operands})"

    def _is_plain(self, operation: Operation) -> bool:
        domains = map(self.outline.domain, operation.operands)
        return operation.operator in _BINDING and all(isinstance(x, Number) for x in domains)

    def _plain(self, expression: Expression, binding: int) -> str:
        if not isinstance(expression, Operation) or not self._is_plain(expression):
            return self.expression(expression)
        own, first = _BINDING[expression.operator], expression.operands[0]
        if expression.operator == "neg":
            return f"-{self._plain(first, own)}"
        second = self._plain(expression.operands[1], own + 1)
        text = f"{self._plain(first, own)} {expression.operator} {second}"
        return text if own >= binding else f"({text})"

    def _part(self, part: Condition) -> str:
        text = self.condition(part)
        is_call = isinstance(part, AtLeast | Not) and text.endswith(")")
        return text if is_call else f"({text})"

    def _listed(self, test: Believed) -> str:
        subject = self.expression(Reference(test.name))
        if len(test.values) != 1:
            among = f"one_of({', '.join([subject, *map(literal, test.values)])})"
            return f"not_({among})" if test.negated else among
        if isinstance(self.outline.base.attribute[test.name].domain, Boolean):
            return subject if test.values[0] != test.negated else f"not_({subject})"
        return f"{subject} {'!=' if test.negated else '=='} {literal(test.values[0])}"

    def _comparison(self, test: Comparison) -> str:
        sides, is_ordering = (test.left, test.right), test.comparator not in "=≠"
        left, _ = domains = [self.outline.domain(side) for side in sides]
        key = "folded" if any(isinstance(x, Text | Choice) for x in domains) else None
        if Anything() in domains:
            key = "symbol"
            if is_ordering:
                raise self._untyped("the order of")
        if is_ordering and not isinstance(left, Number | Date):
            scale = literal(getattr(left, "values", ()))
            texts = [f"place({self.expression(side)}, {scale})" for side in sides]
        else:
            texts = [self._keyed(key, side) for side in sides]
        return f" {_SIGNS.get(test.comparator, test.comparator)} ".join(texts)

    def _keyed(self, key: str | None, expression: Expression) -> str:
        """An expression in the form in which it is compared."""
        if not key:
            return self.expression(expression)
        if not isinstance(expression, Constant):
            return f"{key}({self.expression(expression)})"
        value = as_symbol(expression.value) if key == "symbol" else expression.value
        return literal(fold(value) if isinstance(value, str) else value)

    def _untyped(self, use: str) -> Exception:
        hint = "Give it a type: ASK name: number."
        return refusal(self.outline.target, f"{use} a value without a type", self.source, hint)
