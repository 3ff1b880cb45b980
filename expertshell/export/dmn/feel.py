"""Names, values, expressions and cells in FEEL, the language of DMN."""

import re
import unicodedata
from datetime import date
from decimal import Decimal
from functools import reduce

from expertshell.export.firsthit.spelling import PLAIN_CHARACTER, SWAPS
from expertshell.export.firsthit.steps import Names, Plan
from expertshell.export.markup import FORBIDDEN
from expertshell.model.base import RuleBase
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
)
from expertshell.model.values import Value

# The keywords, the functions that we call, and the words that begin a longer name of FEEL's own.
_KEYWORDS = """
    and between else every external false for function if in instance not null of or return
    satisfies some then true abs ceiling count date duration floor matches max min replace sqrt
    string time days item upper years
"""
RESERVED = frozenset(_KEYWORDS.split())

_LETTERS = "A-Za-z\u00c0-\u02ff\u0370-\u1fff\u3041-\ud7ff"
_SIGNS = {"=": "=", "≠": "!=", "<": "<", "≤": "<=", ">": ">", "≥": ">="}
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Some engines read a \u escape on into any digits that follow it, so those are escaped too.
_AWKWARD = re.compile(rf'["\\\n\r\t]|(?:{FORBIDDEN.pattern}|[\x85\u2028\u2029])[0-9a-fA-F]*')
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}
_SPACE = r"[ \\t\\n\\r\u00A0\u3000]+"  # engines differ on what \s holds
_TEMPLATES = {
    "neg": "(-{0})",
    "^": "({0} ** {1})",
    "days": "({0} - {1}).days",
    "year": "{0}.year",
    "month": "{0}.month",
    "day": "{0}.day",
    "later": '({0} + duration("P" + string({1}) + "D"))',
    "earlier": '({0} - duration("P" + string({1}) + "D"))',
}
_SPACED = f'replace(replace({{0}}, "{_SPACE}", " "), "^ | $", "")'
_SWAPPED = reduce(lambda text, x: f'replace({text}, "{x}", "{SWAPS[x]}")', SWAPS, _SPACED)
_CALLS = {
    "ceil": "ceiling({})",
    "folded": (
        f'(if matches({_SPACED}, "^{PLAIN_CHARACTER}*$") then upper case({_SWAPPED}) else null)'
    ),
}


def identifiers(base: RuleBase) -> tuple[dict[str, str], Names]:
    """What each attribute is called in FEEL. Those that can keep their names choose first."""
    names = Names(RESERVED, gap="_")
    wishes = {name: word(name) for name in base.attribute}
    order = sorted(wishes, key=lambda name: wishes[name] != name)
    return {name: names.fresh(wishes[name]) for name in order}, names


def word(name: str) -> str:
    """A name that every engine reads as one word: not all allow the spaces that FEEL does."""
    letters = (x if unicodedata.category(x)[0] in "LMN" else "_" for x in name)
    text = re.sub(f"[^0-9{_LETTERS}]+", "_", "".join(letters)).strip("_") or "name"
    return f"_{text}" if text[0] in "0123456789" else f"{text}_" if text in RESERVED else text


def literal(value: Value) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case date():
            return f'date("{value}")'
        case str():
            return f'"{_AWKWARD.sub(_escaped, value)}"'
    # FEEL had no exponents before DMN 1.5.
    return f"{Decimal(repr(value + 0)):f}".removesuffix(".0")


def _escaped(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0]) or "".join(f"\\u{ord(x):04X}" for x in match[0])


def unary_tests(cell: Condition) -> str | None:
    """The tests of one field as a cell of a table, if they have that form."""
    match cell:
        case Known():
            return "not(null)"
        case Not(Membership(_, values)) | And((Known(), Not(Membership(_, values)))):
            return f"not(null, {', '.join(map(literal, values))})"
        case Or((Not(Known()), Not(Membership(_, values)))):
            return f"not({', '.join(map(literal, values))})"
    return _positive_tests(cell)


def _positive_tests(cell: Condition) -> str | None:
    match cell:
        case Not(Known()):
            return "null"
        case Membership(_, values):
            return ", ".join(map(literal, values))
        case Comparison(_, sign, Constant(value)):
            return f"{_SIGNS[sign]} {literal(value)}"
        case Or(parts):
            tests = list(map(_positive_tests, parts))
            return None if None in tests else ", ".join(map(str, tests))
        case And((Known(), Comparison() | Membership() as test)):
            return _positive_tests(test)
        case And(parts):
            return _interval([part for part in parts if not isinstance(part, Known)])
    return None


def _interval(parts: list[Condition]) -> str | None:
    match sorted(parts, key=lambda part: getattr(part, "comparator", "") in "<≤"):
        case [
            Comparison(_, ">" | "≥" as above, Constant(low)),
            Comparison(_, "<" | "≤" as below, Constant(high)),
        ] if low < high:  # type: ignore[operator]
            return f"{'(['[above == '≥']}{literal(low)}..{literal(high)}{')]'[below == '≤']}"
    return None


class Feel:
    """Writes expressions over a plan's fields, and notes which inputs and decisions they read."""

    def __init__(self, base: RuleBase, plan: Plan) -> None:
        self.variables, names = identifiers(base)
        self.terms = {x.name: x.rows[0].values[0] for x in plan.steps if x.is_term}
        self.components: dict[str, tuple[str, str]] = {}  # a field's step, and its name in that
        for step in plan.steps:
            if step.name not in self.variables and not step.is_term:
                self.variables[step.name] = names.fresh(word(step.name))
            if len(step.outputs) > 1:
                own = Names([], gap="_")
                for output in step.outputs:
                    self.components[output.name] = step.name, own.fresh(word(output.heading))
        self.owners = {output.name: step.name for step in plan.steps for output in step.outputs}
        self.read: dict[str, None] = {}

    def field(self, name: str) -> str:
        if term := self.terms.get(name):
            return self.expression(term)
        owner = self.owners.get(name, name)
        self.read[owner] = None
        component = f".{self.components[name][1]}" if name in self.components else ""
        return self.variables[owner] + component

    def expression(self, node: Expression | None) -> str:
        match node:
            case Constant(value):
                return literal(value)
            case Reference(name):
                return self.field(name)
            case Operation("later" | "earlier" as way, (day, Constant(days))):
                sign = "+" if way == "later" else "-"
                return f'({self._operand(day, 0)} {sign} duration("P{literal(days)}D"))'
            case Operation("/", (left, right)) if not getattr(right, "value", 0):
                divisor = self._operand(right, 3)  # to Drools, 0 / 0 is an error
                return f"if {divisor} != 0 then {self._operand(left, 2)} / {divisor} else null"
            case Operation(sign, (left, right)) if sign in _BINDING:
                binding = _BINDING[sign]
                return f"{self._operand(left, binding)} {sign} {self._operand(right, binding + 1)}"
            case Operation(operator, operands) if operator in _TEMPLATES:
                return _TEMPLATES[operator].format(*(self._operand(x, 3) for x in operands))
            case Operation(function, operands):
                return self._call(function, operands)
        return "null"

    def condition(self, node: Condition) -> str:
        """True where the condition is. To FEEL null is a value, which differs from all others."""
        match node:
            case Known(name) | Not(Known(name)):
                sign = "=" if isinstance(node, Not) else "!="
                return f"{self._operand(Reference(name), 0)} {sign} null"
            case Membership(subject, (value,)):
                return f"{self._operand(subject, 0)} = {literal(value)}"
            case Membership(subject, values):
                return f"{self._operand(subject, 0)} in ({', '.join(map(literal, values))})"
            case Not(Membership(subject) as part):
                return f"({self._operand(subject, 0)} != null and not({self.condition(part)}))"
            case Comparison(left, comparator, right):
                one, other = self._operand(left, 0), self._operand(right, 0)
                test = f"{one} {_SIGNS[comparator]} {other}"
                is_safe = isinstance(right, Constant)
                return test if is_safe else f"({one} != null and {other} != null and {test})"
            case AtLeast(count, parts):
                tests = ", ".join(map(self.condition, parts))
                return f"count([{tests}][item = true]) >= {count}"
        assert isinstance(node, And | Or)
        texts = (
            f"({self.condition(x)})" if isinstance(x, And | Or) else self.condition(x)
            for x in node.parts
        )
        return (" and " if isinstance(node, And) else " or ").join(texts)

    def _call(self, function: str, operands: tuple[Expression, ...]) -> str:
        """Drools gives up on a decision, and on all that read it, if a function is given null."""
        texts = [self._operand(operand, 0) for operand in operands]
        test = " != null" if function != "sqrt" else " >= 0"
        guards = (
            x + test
            for x, node in zip(texts, operands, strict=True)
            if function == "sqrt" or not isinstance(node, Constant)
        )
        call = _CALLS.get(function, function + "({})").format(", ".join(texts))
        return f"if {' and '.join(guards) or 'true'} then {call} else null"

    def _operand(self, node: Expression, binding: int) -> str:
        if isinstance(node, Reference) and (term := self.terms.get(node.name)):
            node = term
        text = self.expression(node)
        is_loose = isinstance(node, Operation) and _BINDING.get(node.operator, 3) < binding
        is_loose = is_loose or text.startswith("if ")
        return f"({text})" if is_loose or (isinstance(node, Constant) and text[0] == "-") else text
