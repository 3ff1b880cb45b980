"""Phrases to conditions and expressions, with their types checked."""

from datetime import date
from itertools import pairwise
from typing import NamedTuple, cast

from expertshell.language import literals
from expertshell.language.literals import NAMES
from expertshell.language.survey import operands
from expertshell.language.symbols import Symbol, Symbols
from expertshell.language.syntax import Phrase
from expertshell.model.conditions import (
    MIRRORED,
    WILDCARD,
    Aggregate,
    AtLeast,
    Comparator,
    Comparison,
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Not,
    Operation,
    Pattern,
    Reference,
    Variable,
    all_of,
    any_of,
    compare,
)
from expertshell.model.domains import Anything, Boolean, Choice, Date, Domain, Number, Text
from expertshell.model.names import fold, suggestion
from expertshell.model.operations import FUNCTIONS, OPERATIONS
from expertshell.model.values import Value

_SIGNS = {"==": "=", "!=": "≠", "<>": "≠", "<=": "≤", ">=": "≥", "−": "-", "×": "*", "÷": "/"}
_AGGREGATES = ("count", "sum", "min", "max")


class Typed(NamedTuple):
    expression: Expression
    domain: Domain

    @property
    def name(self) -> str:
        """What errors call it."""
        return self.expression.name if isinstance(self.expression, Reference) else "this"


class Interpreter:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        # Large bases repeat their tests, so each is read once and its node is shared.
        self._tests: dict[tuple[str, ...], Condition] = {}

    def condition(self, phrase: Phrase) -> Condition:
        parts = phrase.parts
        match phrase.kind:
            case "comparison":
                return self._comparison(*parts)
            case "all":
                return all_of(map(self.condition, parts))
            case "any":
                return any_of(map(self.condition, parts))
            case "negation":
                return Not(self.condition(parts[1]))
            case "range":
                return self._range(*parts)
            case "membership":
                return self._membership(*parts)
            case "state":
                return self._state(*parts)
            case "at_least":
                return self._at_least(parts[0], parts[1:])
            case "call" if (symbol := self.symbols.find(parts[0])) and symbol.is_relation:
                return self.pattern(phrase)
            case "WORD" | "NAME":
                if symbol := self.symbols.find(phrase):
                    return compare(symbol.name, "=", self.truth(symbol, True, phrase))
                owner = cast(Symbol, self.symbols.owner(phrase))
                return compare(owner.name, "=", self.value(phrase, owner))
        raise phrase.error("this is a value, not a condition", "Compare it with something: x > 0.")

    def pattern(self, call: Phrase) -> Pattern:
        relation = cast(Symbol, self.symbols.find(call.parts[0]))
        arguments = zip(operands(call), relation.places or (), strict=True)
        terms = (self.matching(x, place.domain, place.name) for x, place in arguments)
        return Pattern(relation.name, tuple(terms))

    def value(self, phrase: Phrase, symbol: Symbol) -> Value:
        return literals.value_of(phrase, _domain(symbol), symbol.name)

    def truth(self, symbol: Symbol, truth: bool, phrase: Phrase) -> Value:
        """What a yes/no attribute calls yes, or no."""
        domain = _domain(symbol)
        if isinstance(domain, Boolean):
            return truth
        if isinstance(domain, Choice) and domain.truths:
            return domain.truths[truth]
        message = f"{symbol.name} is {domain}, not a yes/no fact"
        raise phrase.error(message, f"Give its value: {symbol.name} = …")

    def matching(self, phrase: Phrase, domain: Domain, owner: str) -> Expression:
        """An expression that must have this type. Here a word may be one of the type's values."""
        named = self.symbols.find(phrase)
        is_name = named and not named.is_relation
        if phrase.kind == "WORD" and literals.lists(domain, phrase.text):
            is_name = False
        if literals.is_literal(phrase) or (phrase.kind in NAMES and not is_name):
            return Constant(literals.value_of(phrase, domain, owner))
        other = self.expression(phrase)
        if not _comparable(domain, other.domain):
            message = f"{owner} is {domain}, but {other.name} is {other.domain}"
            hint = f'If you mean the word, quote it: "{other.name}".'
            if isinstance(domain, Date) and isinstance(other.domain, Number):
                raise phrase.error(message, 'Write a date like DATE "2024-01-31".')
            is_word = named and isinstance(domain, Choice | Text)
            raise phrase.error(message, hint if is_word else "Both sides must be of one type.")
        return other.expression

    def expression(self, phrase: Phrase) -> Typed:
        if literals.numeral(phrase):
            return Typed(Constant(literals.number(phrase)), Number())
        match phrase.kind:
            case "WORD" | "NAME" if symbol := self.symbols.find(phrase):
                return Typed(Reference(symbol.name), _domain(symbol))
            case "STRING":
                return Typed(Constant(phrase.text), Text())
            case "DATE":
                return Typed(Constant(literals.day(phrase)), Date())
            case "VARIABLE":
                name = fold(phrase.text[1:])
                return Typed(Variable(name) if name else WILDCARD, Anything())
            case "operation":
                left, sign, right = phrase.parts
                if sign.text == "-" and _are_glued(left, right):
                    hint = 'Write DATE "2024-01-31", a label in quotes, or a - b with spaces.'
                    raise left.error(f"{left.text}-{right.text} reads as a subtraction", hint)
                return self._operation(_SIGNS.get(sign.text, sign.text), operands(phrase), sign)
            case "negative":
                return self._operation("neg", operands(phrase), phrase)
            case "call":
                return self._call(phrase.parts[0], operands(phrase))
            case "aggregate":
                return self._aggregate(phrase.parts[0], phrase.parts[1:-1], phrase.parts[-1])
        raise phrase.error("this is a condition, not a value", "Check the parentheses.")

    def _comparison(self, left: Phrase, sign: Phrase, right: Phrase) -> Condition:
        if left.parts or right.parts:
            return self._read_comparison(left, sign, right)
        key = (left.kind, left.text, sign.text, right.kind, right.text)
        if key not in self._tests:
            self._tests[key] = self._read_comparison(left, sign, right)
        return self._tests[key]

    def _read_comparison(self, left: Phrase, sign: Phrase, right: Phrase) -> Comparison:
        comparator = cast(Comparator, _SIGNS.get(sign.text, sign.text))
        if self._is_constant(left, beside=right):
            if literals.is_literal(right):
                raise left.error("this compares two constants", "Test an attribute.")
            left, comparator, right = right, MIRRORED[comparator], left
        subject = self.expression(left)
        other = self.matching(right, subject.domain, subject.name)
        if comparator not in ("=", "≠"):
            self._check_order(subject, other, sign)
        return Comparison(subject.expression, comparator, other)

    def _is_constant(self, phrase: Phrase, beside: Phrase) -> bool:
        if phrase.kind != "WORD" or self.symbols.find(phrase):
            return literals.is_literal(phrase)
        other = self.symbols.find(beside)
        return other is not None and literals.lists(other.domain, phrase.text)

    def _check_order(self, subject: Typed, other: Expression, sign: Phrase) -> None:
        domain = subject.domain
        if isinstance(domain, Choice) and domain.ordered:
            peer = self.symbols.by_name[other.name].domain if isinstance(other, Reference) else None
            if (
                not isinstance(other, Constant | Variable)
                and getattr(peer, "values", ()) != domain.values
            ):
                raise sign.error("these are not on one scale", "Declare both with the same list.")
        elif not isinstance(domain, Number | Date | Anything):
            hint = "Test with = or IN {…}, or declare an order: low < medium < high."
            raise sign.error(f"the values of {subject.name} have no order", hint)

    def _range(self, *parts: Phrase) -> Condition:
        rising = {sign.text[0] in "<≤" for sign in parts[1::2]}
        if len(rising) > 1 or any(_SIGNS.get(x.text, x.text) in "=≠" for x in parts[1::2]):
            raise parts[3].error("this is not a range", "Write it like 18 ≤ age < 65.")
        return all_of([self._comparison(*parts[:3]), self._comparison(*parts[2:])])

    def _membership(self, phrase: Phrase, sign: Phrase, items: Phrase) -> Condition:
        subject = self.expression(phrase)
        values = (literals.value_of(item, subject.domain, subject.name) for item in items.parts)
        test = Membership(subject.expression, tuple(dict.fromkeys(values)))
        return test if fold(sign.text) in ("in", "∈") else Not(test)

    def _state(self, phrase: Phrase, sign: Phrase, state: Phrase) -> Condition:
        symbol = self.symbols.find(phrase)
        if symbol is None:
            raise phrase.error("only an attribute can be known or unknown", "Name it with DERIVE.")
        if fold(state.text) not in ("known", "unknown"):
            hint = f"Write IS KNOWN or IS UNKNOWN, or test a value: {symbol.name} = {state.text}."
            raise state.error(f"IS cannot be followed by {state.text}", hint)
        known = (fold(state.text) == "known") == (fold(sign.text) == "is")
        return Known(symbol.name) if known else Not(Known(symbol.name))

    def _at_least(self, count: Phrase, parts: tuple[Phrase, ...]) -> Condition:
        number = literals.number(count)
        if not number.is_integer() or not 1 <= number <= len(parts):
            hint = f"Write a whole number from 1 to {len(parts)}."
            raise count.error(f"{count.text} of {len(parts)} conditions makes no test", hint)
        return AtLeast(int(number), tuple(map(self.condition, parts)))

    def _call(self, name: Phrase, arguments: list[Phrase]) -> Typed:
        function = fold(name.text)
        if function not in FUNCTIONS:
            raise name.error(f"{name.text} is not a function", suggestion(name.text, FUNCTIONS))
        for one, other in pairwise(arguments if len(arguments) > 2 else ()):
            if _are_glued(one, other):
                hint = "Write one number without a comma, or put a space between two."
                raise one.error(f"{one.text},{other.text} reads two ways", hint)
        return self._operation(function, arguments, name)

    def _operation(self, operator: str, phrases: list[Phrase], place: Phrase) -> Typed:
        typed = [self.expression(phrase) for phrase in phrases]
        function = OPERATIONS[operator]
        gives = set()
        for takes, result in function.signatures:
            if operator in ("min", "max") and len(typed) > 2:
                takes = takes[:1] * len(typed)
            if len(takes) == len(typed) and all(
                isinstance(x.domain, kind | Anything) for x, kind in zip(typed, takes, strict=True)
            ):
                gives.add(result)
        if not gives:
            misfits = (x for x in typed if not isinstance(x.domain, Number | Anything))
            if misfit := next(misfits, None):
                message = f"{misfit.name} is {misfit.domain}, which does not fit this arithmetic"
            else:
                message = f"these operands do not fit {operator}"
            raise place.error(message, f"The form is {function.usage}.")
        domain: Domain = Anything() if len(gives) > 1 else Date() if Date in gives else Number()
        return Typed(Operation(operator, tuple(x.expression for x in typed)), domain)

    def _aggregate(self, name: Phrase, terms: tuple[Phrase, ...], condition: Phrase) -> Typed:
        function = fold(name.text)
        if function not in _AGGREGATES:
            hint = suggestion(name.text, map(str.upper, _AGGREGATES))
            raise name.error(f"{name.text} does not count or sum", hint)
        if bool(terms) == (function == "count"):
            hint = "Write COUNT {order(?id, ?amount)} or SUM {?amount: order(?id, ?amount)}."
            raise name.error(
                f"{name.text} takes {'no' if terms else 'a'} term before a colon", hint
            )
        term = self.expression(terms[0]) if terms else None
        if term and not isinstance(term.domain, Number | Anything):
            raise terms[0].error(f"{term.name} is not a number", "Give a number or a variable.")
        node = Aggregate(function, term and term.expression, self.condition(condition))  # type: ignore[arg-type]
        return Typed(node, Number() if function in ("count", "sum") else Anything())


def _are_glued(one: Phrase, other: Phrase) -> bool:
    """Whether two numbers have just one sign between them, and so may be meant as one value."""
    is_next = (one.line, one.column + len(one.text) + 1) == (other.line, other.column)
    return is_next and one.kind == other.kind == "NUMBER"


def _domain(symbol: Symbol) -> Domain:
    # Only an attribute in a circular definition, which is refused later, can still lack a type.
    return symbol.domain or Anything()


def _comparable(one: Domain, other: Domain) -> bool:
    if isinstance(one, Anything) or isinstance(other, Anything):
        return True
    if isinstance(one, Choice) and isinstance(other, Number | Date):
        kind = int | float if isinstance(other, Number) else date
        return all(isinstance(value, kind) for value in one.values)
    return type(one) is type(other) or {type(one), type(other)} == {Choice, Text}
