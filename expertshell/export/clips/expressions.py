"""Expressions and conditions as calls of CLIPS functions.

No value is `nil`. Kleene's three values take two tests: whether a condition is true, and whether
it is false.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from expertshell.engine.supply import FactReader
from expertshell.export.clips.forms import Form, joined, negation
from expertshell.export.clips.joins import Joins
from expertshell.export.clips.words import Literals, Names, fact_names
from expertshell.export.types import type_of
from expertshell.model.base import RuleBase
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import (
    NEGATED,
    Aggregate,
    Comparison,
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Node,
    Not,
    Operation,
    Pattern,
    Reference,
    Variable,
    children,
    quorum,
    walk,
)
from expertshell.model.domains import (
    Anything,
    Boolean,
    Choice,
    Domain,
    Number,
    Text,
    as_symbol,
)
from expertshell.model.operations import COMPARATORS

SIGNS = {"=": "=", "≠": "<>", "<": "<", "≤": "<=", ">": ">", "≥": ">="}
_CALLS: dict[str, tuple[str, ...]] = {
    "+": ("plus",),
    "-": ("minus",),
    "/": ("quotient",),
    "^": ("power",),
    "sqrt": ("root",),
    "floor": ("round-down",),
    "ceil": ("round-up",),
    "round": ("rounded",),
    "mod": ("modulo",),
    "min": ("extreme", "<"),
    "max": ("extreme", ">"),
    "year": ("year-of",),
    "month": ("month-of",),
    "months": ("months-between",),
    "years": ("years-between",),
}
_BUILT_IN = {"+": ("+",), "-": ("-",), "*": ("*",), "neg": ("-", "0.0"), "abs": ("abs",)}
_REDUCTIONS = {
    "count": ("count-of",),
    "sum": ("total",),
    "min": ("extreme-term", "<"),
    "max": ("extreme-term", ">"),
}


class Scope(NamedTuple):
    variables: Mapping[Variable, Form] = {}
    known: frozenset[str] = frozenset()  # the attributes that are sure to have a value


class Translator:
    def __init__(self, base: RuleBase) -> None:
        self.base = base
        self.names = fact_names(base)
        self.literals = Literals()
        self.joins = Joins(self)
        self.facts = FactReader(base)
        self.compares_inputs = False  # whether text of a case meets other text of that case
        self._variables = Names()

    def variable(self, named: str | Variable) -> str:
        """What holds the value of an attribute, or of a rule's variable."""
        if isinstance(named, Variable):
            return "?" + self._variables.of(named.name, Variable)
        return "?" + self._variables.of(named)

    def can_be_unknown(self, node: Node, scope: Scope) -> bool:
        return any(
            isinstance(x, Operation)
            or (isinstance(x, Aggregate) and x.function != "count")
            or (isinstance(x, Reference) and x.name not in scope.known)
            or (isinstance(x, Pattern) and x.relation in self.joins.uncertain)
            for x in walk(node)
        )

    def type_of(self, expression: Expression) -> Domain:
        return type_of(self.base, expression)

    def value(self, expression: Expression, scope: Scope) -> Form:
        form = self._arithmetic(expression, scope)
        if not isinstance(expression, Operation | Aggregate):
            return form
        unsure = [x for x in dict.fromkeys(operands_in(expression)) if x not in scope.known]
        guard = ("known", *map(self.variable, unsure))
        return (
            ("if", guard, "then", ("finite", form), "else", "nil") if unsure else ("finite", form)
        )

    def term(self, expression: Expression, scope: Scope) -> Form:
        """The value in the one form that facts have it in."""
        if isinstance(expression, Constant):
            return self.literals.of(self.facts.symbol(expression.value, dict(self.facts.spellings)))
        form = self.value(expression, scope)
        return form if isinstance(expression, Variable) else ("term", form)

    def test(self, condition: Condition, scope: Scope, truth: bool = True) -> Form:
        """Whether the condition has this truth value."""
        if isinstance(condition, Pattern) or outer_variables([condition]) - set(scope.variables):
            absent = ("empty", self.joins.query(condition, None, scope, certain=truth))
            return negation(absent) if truth else absent
        match condition:
            case Comparison():
                return self._comparison(condition, scope, truth)
            case Membership():
                return self._membership(condition, scope, truth)
            case Known(name):
                return "neq" if truth else "eq", self.variable(name), "nil"
            case Not(part):
                return self.test(part, scope, not truth)
        parts = [self.test(part, scope, truth) for part in condition.parts]
        count = quorum(condition) if truth else len(parts) - quorum(condition) + 1
        if count in (1, len(parts)):
            return joined("and" if count == len(parts) else "or", parts)
        return "at-least", str(count), *parts

    def is_possible(self, condition: Condition, scope: Scope) -> Form:
        if self.can_be_unknown(condition, scope):
            return negation(self.test(condition, scope, truth=False))
        return self.test(condition, scope)

    def _arithmetic(self, expression: Expression, scope: Scope) -> Form:
        """Here every attribute has a value, and a result without one is not finite."""
        match expression:
            case Constant(value):
                return self.literals.of(value)
            case Reference(name):
                return self.variable(name)
            case Variable():
                return scope.variables[expression]
            case Aggregate(function, term, condition):
                return *_REDUCTIONS[function], self.joins.complete(condition, term, scope)
        operator, operands = expression.operator, expression.operands
        forms = [self._arithmetic(operand, scope) for operand in operands]
        are_numbers = [isinstance(self.type_of(operand), Number) for operand in operands]
        if operator in _CALLS and not (operator in _BUILT_IN and all(are_numbers)):
            places = ["0"] if operator == "round" and len(forms) == 1 else []
            return *_CALLS[operator], *forms, *places
        # Facts hold integers, whose products would wrap round.
        forms = [x if sure else ("float", x) for x, sure in zip(forms, are_numbers, strict=True)]
        if operator in "+-*" and isinstance(forms[0], tuple) and forms[0][0] == operator:
            return *forms[0], forms[1]
        return *_BUILT_IN[operator], *forms

    def _comparison(self, test: Comparison, scope: Scope, truth: bool) -> Form:
        sides = (test.left, test.right)
        types = list(map(self.type_of, sides))
        is_ordering = test.comparator not in "=≠"
        sign = SIGNS[test.comparator if truth else NEGATED[test.comparator]]
        if isinstance(types[0], Choice | Boolean) and isinstance(test.right, Constant):
            return self._listed(test, types[0], scope, truth)
        forms = [self.value(side, scope) for side in sides]
        if all(isinstance(x, Number) for x in types):
            return ("holds", sign, *forms) if self.can_be_unknown(test, scope) else (sign, *forms)
        is_free = not any(isinstance(side, Constant) for side in sides)
        self.compares_inputs |= is_free and all(map(_is_open_text, types))
        if Anything() in types:
            return self._symbols(test, sign, forms, scope)
        if is_ordering and isinstance(types[0], Choice):
            scale = map(self.literals.of, types[0].values)
            holds = ("on-scale", SIGNS[test.comparator], *forms, *scale)
            return holds if truth else ("and", ("known", *forms), ("not", holds))
        if any(isinstance(x, Text | Choice) for x in types):
            forms = [
                self.literals.folded(side.value) if isinstance(side, Constant) else ("fold", form)
                for side, form in zip(sides, forms, strict=True)
            ]
        return "holds", sign, *forms

    def _symbols(self, test: Comparison, sign: str, forms: list[Form], scope: Scope) -> Form:
        """For values whose type shows only when the rules run."""
        sides = (test.left, test.right)
        is_numeric = all(type(x) is Variable or isinstance(self.type_of(x), Number) for x in sides)
        if sign not in ("=", "<>"):
            has_number = any(isinstance(self.type_of(side), Number) for side in sides)
            return "holds" if is_numeric and has_number else "ranked", sign, *forms
        is_spelt = is_numeric or self.base.relations
        if is_spelt and all(isinstance(side, Variable | Constant) for side in sides):
            return "eq" if sign == "=" else "neq", *(self.term(side, scope) for side in sides)
        return "holds", sign, *(("plain", form) for form in forms)

    def _listed(
        self, test: Comparison, domain: Choice | Boolean, scope: Scope, truth: bool
    ) -> Form:
        assert isinstance(test.right, Constant)
        values = (test.right.value,)
        if test.comparator not in "=≠":
            holds, limit = COMPARATORS[test.comparator], domain.values.index(test.right.value)
            values = tuple(x for rank, x in enumerate(domain.values) if holds(rank, limit))  # type: ignore[assignment]
        is_among = truth != (test.comparator == "≠")
        return self._membership(Membership(test.left, values), scope, is_among)

    def _membership(self, test: Membership, scope: Scope, truth: bool) -> Form:
        subject, domain = self.value(test.subject, scope), self.type_of(test.subject)
        values = list(map(self.literals.of, test.values))
        if isinstance(domain, Choice | Boolean) and truth and len(values) == 1:
            return "eq", subject, values[0]
        if isinstance(domain, Text):
            subject, values = ("fold", subject), list(map(self.literals.folded, test.values))
        elif isinstance(domain, Anything):
            subject = ("plain", subject)
            values = [self.literals.folded(as_symbol(value)) for value in test.values]
        return "one-of" if truth else "none-of", subject, *values


def operands_in(node: Node) -> Iterator[str]:
    """The attributes without whose values a test or an expression has none."""
    if isinstance(node, Reference):
        yield node.name
    elif isinstance(node, Comparison | Membership | Operation | Pattern | Not):
        for child in children(node):
            yield from operands_in(child)


def _is_open_text(domain: Domain) -> bool:
    return isinstance(domain, Text | Anything) or getattr(domain, "unlisted", "") == "other"
