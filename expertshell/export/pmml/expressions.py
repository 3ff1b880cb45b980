"""Expressions and predicates in PMML."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from xml.etree.ElementTree import Element

from expertshell.export.firsthit.steps import formula
from expertshell.export.markup import element
from expertshell.export.pmml.functions import FUNCTIONS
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
    names_in,
    quorum,
)
from expertshell.model.values import Value

OPERATORS = {
    "=": "equal",
    "≠": "notEqual",
    "<": "lessThan",
    "≤": "lessOrEqual",
    ">": "greaterThan",
    "≥": "greaterOrEqual",
}

_BUILT_IN = {"when": "if", "^": "pow", "days": "-", "later": "+", "earlier": "-"}
_MAY_FAIL = ("/", "pow")
_SAFE = {"^": "safe_pow"} | {name: f"safe_{name}" for name in ("abs", "sqrt", "floor", "ceil")}
_EXTREMES = {"min": "least", "max": "greatest"}  # PMML's own pass over a missing operand


def value_text(value: Value) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case date():
            return str(value.toordinal())
        case float():
            return repr(value + 0).removesuffix(".0")
    return str(value)


def optype(data_type: str) -> str:
    return "categorical" if data_type in ("string", "boolean") else "continuous"


class Expressions:
    """Writes expressions, and notes which of our functions they call."""

    def __init__(self) -> None:
        self._called: set[str] = set()

    def expression(self, node: Expression, field: Callable[[str], str]) -> Element:
        """`field` gives the name in PMML of each field that is read."""
        match node:
            case Reference(name):
                return element("FieldRef", field=field(name))
            case Constant(str(text)):
                return _string(text)
            case Constant(value):
                data_type = "boolean" if isinstance(value, bool) else "double"
                return element("Constant", value_text(value), dataType=data_type)
        assert isinstance(node, Operation)
        if node.operator == "neg":
            node = Operation("-", (Constant(0.0), *node.operands))
        function = _BUILT_IN.get(node.operator, node.operator)
        self._called.add(function)
        operands = [self.expression(operand, field) for operand in node.operands]
        details = {"invalidValueTreatment": "asMissing"} if function in _MAY_FAIL else {}
        return element("Apply", *operands, function=function, **details)

    def definitions(self) -> list[Element]:
        definitions = []
        for name, (parameters, gives, body) in reversed(FUNCTIONS.items()):
            if name in self._called:
                fields = (
                    element("ParameterField", name=x, optype=optype(kind), dataType=kind)
                    for x, kind in parameters.items()
                )
                parts = *fields, self.expression(formula(body), str)
                definitions.append(
                    element(
                        "DefineFunction", *parts, name=name, optype=optype(gives), dataType=gives
                    )
                )
        return definitions[::-1]


def _string(text: str) -> Element:
    """An XML reader hands on text in pieces, of which PyPMML keeps only a constant's last."""
    pieces = [piece for piece in re.split("([&<>\\]\r\U00010000-\U0010ffff])", text) if piece]
    constants = [element("Constant", piece, dataType="string") for piece in pieces or [""]]
    return element("Apply", *constants, function="concat") if constants[1:] else constants[0]


def _in_pairs(function: str, operands: Sequence[Expression]) -> Expression:
    if len(operands) == 1:
        return operands[0]
    halves = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    return Operation(function, tuple(_in_pairs(function, half) for half in halves))


def finite(node: Expression) -> Expression:
    """The same arithmetic, without a value if an operand has none or the result is not finite."""

    def checked(part: Expression, is_whole: bool = False) -> Expression:
        if not isinstance(part, Operation) or part.operator == "folded":
            return part
        operator, operands = part.operator, tuple(map(checked, part.operands))
        if operator in _EXTREMES:
            return _in_pairs(_EXTREMES[operator], operands)
        inner = Operation(_SAFE.get(operator, operator), operands)
        return Operation("finite", (inner,)) if is_whole or part.operator == "/" else inner

    return checked(node, is_whole=True)


def indicator(condition: Condition) -> Expression:
    """1 where the condition is true, and otherwise 0."""
    one, zero = Constant(1.0), Constant(0.0)
    match condition:
        case Known(name) | Not(Known(name)):
            function = "isMissing" if isinstance(condition, Not) else "isNotMissing"
            return Operation("when", (Operation(function, (Reference(name),)), one, zero))
        case And(parts) | Or(parts) | AtLeast(_, parts):
            count = Operation("sum", tuple(map(indicator, parts)))
            return formula(
                "threshold(count, fewer)", count=count, fewer=Constant(quorum(condition) - 0.5)
            )
        case Comparison(left, sign, right):
            test = Operation(OPERATORS[sign], (left, right))
        case Membership(subject, values) | Not(Membership(subject, values)):
            function = "isNotIn" if isinstance(condition, Not) else "isIn"
            test = Operation(function, (subject, *map(Constant, values)))
    result = Operation("when", (test, one, zero))
    for name in names_in(condition):
        result = Operation("when", (Operation("isMissing", (Reference(name),)), zero, result))
    return result


def predicate(
    condition: Condition, field: Callable[[str], str], computed: Callable[[Expression], str]
) -> Element:
    """`computed` gives a field for what no predicate can say."""

    def simple(name: str, operator: str, *value: Value) -> Element:
        details = {"value": value_text(*value)} if value else {}
        return element("SimplePredicate", field=name, operator=operator, **details)

    match condition:
        case Known(name) | Not(Known(name)):
            return simple(
                field(name), "isMissing" if isinstance(condition, Not) else "isNotMissing"
            )
        case Comparison(Reference(name), sign, Constant(value)):
            return simple(field(name), OPERATORS[sign], value)
        case Membership(Reference(name), values) | Not(Membership(Reference(name), values)):
            is_in = isinstance(condition, Membership)
            if values[1:] and all(map(_suits_array, values)):
                array = element("Array", " ".join(f'"{x}"' for x in values), type="string")
                operator = "isIn" if is_in else "isNotIn"
                return element(
                    "SimpleSetPredicate", array, field=field(name), booleanOperator=operator
                )
            tests = [simple(field(name), "equal" if is_in else "notEqual", x) for x in values]
            return _compound("or" if is_in else "and", tests)
        case And(parts) | Or(parts):
            tests = [predicate(part, field, computed) for part in parts]
            return _compound("and" if isinstance(condition, And) else "or", tests)
    return simple(computed(indicator(condition)), "equal", 1.0)


def _suits_array(value: Value) -> bool:
    """Engines differ on escapes and line breaks in an array."""
    return isinstance(value, str) and bool(re.fullmatch(r"[\w .,/+-]+", value))


def _compound(operator: str, tests: list[Element]) -> Element:
    if len(tests) > 1:
        return element("CompoundPredicate", *tests, booleanOperator=operator)
    return tests[0] if tests else element("True")
