"""Conditions and conclusions in SQL, whose NULL is Kleene's unknown."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from expertshell.engine.decision import within
from expertshell.export.beliefs import as_listed
from expertshell.export.outline import Outline
from expertshell.export.refusal import refusal
from expertshell.export.sql.arithmetic import Arithmetic
from expertshell.export.sql.cells import Reader
from expertshell.export.sql.dialects import Dialect
from expertshell.export.sql.sheet import Sheet, UnfitError, case, grouped, joined
from expertshell.export.types import closed_values
from expertshell.model.conditions import (
    And,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Node,
    Not,
    Or,
    Reference,
)
from expertshell.model.domains import (
    Anything,
    Boolean,
    Choice,
    Date,
    Domain,
    Number,
    Text,
    Unlisted,
)
from expertshell.model.names import fold
from expertshell.model.rules import Attribute, Rule
from expertshell.model.values import Value, show

_SIGNS = {"≠": "<>", "≤": "<=", "≥": ">="}
_NESTING = 4  # SQLite's parser has a shallow stack


class Terms:
    def __init__(self, outline: Outline, sql: Dialect) -> None:
        self.outline, self.sql, self.sheet = outline, sql, Sheet()
        self.reader = Reader(self.sheet, sql)
        self.known: dict[str, str] = {}  # each attribute's value, as other rules see it
        self.faults: dict[str, str] = {}  # what makes a row invalid, and a title for it
        self.true, self.false = sql("true"), sql("false")
        self._arithmetic = Arithmetic(outline, self.reader, self.known)
        self._tests: dict[Condition, str] = {}

    @contextmanager
    def blaming(self, source: Rule | Attribute) -> Iterator[None]:
        try:
            yield
        except UnfitError as error:
            construct, hint = error.args
            raise refusal(self.outline.target, construct, source, hint) from None

    def premise(self, rule: Rule) -> str:
        """A column that says whether the rule is true, false or unknown."""
        if rule.is_default:
            return self.true
        with self.blaming(rule):
            condition = self.condition(rule.condition)
        return self.sheet.add(f"rule {rule.label}", condition, self.outline.comments(rule))

    def condition(self, condition: Condition, depth: int = 0) -> str:
        if isinstance(condition, Comparison | Membership):
            if condition not in self._tests:
                self._tests[condition] = self._test(condition)
            return self._tests[condition]
        if depth > _NESTING:
            return self.sheet.named(self.condition(condition))
        match condition:
            case Known(name):
                return f"{self.known[name]} IS NOT NULL"
            case Not(Known(name)):
                return f"{self.known[name]} IS NULL"
            case Not(part):
                return f"NOT {grouped(self.condition(part, depth + 1))}"
            case AtLeast(count, parts):
                return self._at_least(count, [self.condition(x, depth + 2) for x in parts])
        assert isinstance(condition, And | Or)
        texts = [
            f"({text})" if isinstance(part, And | Or) else text
            for part in condition.parts
            for text in [self.condition(part, depth + 1)]
        ]
        return joined("AND" if isinstance(condition, And) else "OR", texts) or self.true

    def value(self, node: Node, attribute: Attribute) -> str:
        """What a formula or a conclusion gives an attribute: null, if it lies outside the type."""
        target = attribute.domain
        if not isinstance(node, Expression):
            return self.condition(node)
        source = self.outline.domain(node)
        if Anything() in (source, target):
            raise _untyped()
        if isinstance(node, Constant):
            return self.literal(within(attribute, node.value), target)
        if isinstance(source, Number | Date) and type(source) is type(target):
            text = self._arithmetic.expression(node)
            return text if target == type(source)() else self.reader.within(text, target)
        if isinstance(source, Number | Date):
            if not isinstance(target, Choice) or target.unlisted is Unlisted.OTHER:
                raise UnfitError("a computed value for an open list", "List all its values.")
            pairs = (
                (self.reader.literal(x, source), self.literal(x, target)) for x in target.values
            )
            return case(pairs, subject=self.sheet.shared(self._arithmetic.expression(node)))
        subject = self.known[cast(Reference, node).name]
        if source == target:
            return subject
        if values := closed_values(source):
            pairs = (
                (self.literal(x, source), self.literal(within(attribute, x), target))
                for x in values
            )
            return case(pairs, subject=subject)
        reading = self.reader.read_text(attribute.name, subject, target)
        if isinstance(target, Choice):
            unlisted = self.sql.among(
                subject, (self.literal(x, target) for x in target.values), True
            )
            self._doubt(f"{unlisted} AND {self.reader.is_disguised(subject)}", attribute.name)
        return reading.value

    def literal(self, value: Value | None, domain: Domain) -> str:
        if domain == Anything():
            raise _untyped()
        if value is not None:
            return self.reader.literal(value, domain)
        kind = {Number: "double", Boolean: "boolean"}.get(type(domain), "text")
        return self.sql(kind, "NULL")

    def _at_least(self, count: int, parts: list[str]) -> str:
        parts = [self.sheet.shared(part) for part in parts]
        true = joined("+", [case([(x, "1")], "0") for x in parts])
        possible = joined("+", [case([(f"NOT {x}", "0")], "1") for x in parts])
        return case([(f"{true} >= {count}", self.true), (f"{possible} < {count}", self.false)])

    def _test(self, test: Comparison | Membership) -> str:
        subject = test.left if isinstance(test, Comparison) else test.subject
        domain = self.outline.domain(subject)
        if listed := as_listed(self.outline.base, test):
            value = self.known[listed.name]
            if isinstance(domain, Boolean) and len(listed.values) == 1:
                return value if listed.values[0] != listed.negated else f"NOT {value}"
            values = (self.literal(x, domain) for x in listed.values)
            return self.sql.among(value, values, listed.negated)
        if isinstance(test, Comparison) and not isinstance(test.right, Constant):
            return self._comparison(test)
        if isinstance(test, Membership):
            constants, sign = test.values, "="
        else:
            constants, sign = (cast(Constant, test.right).value,), test.comparator
        if isinstance(domain, Text):
            words = [str(x) for x in constants]
            left = self._word(subject, words)
            return self.sql.among(left, (self.sql.string(fold(x)) for x in words), sign == "≠")
        left = self._measure(subject)
        texts = [self._measure(Constant(x), is_threshold=True) for x in constants]
        return self.sql.among(left, texts) if sign == "=" else f"{left} {_sign(sign)} {texts[0]}"

    def _comparison(self, test: Comparison) -> str:
        """Of two things that both vary."""
        sides = test.left, test.right
        domains = [self.outline.domain(side) for side in sides]
        if Anything() in domains:
            raise _untyped()
        if isinstance(domains[0], Choice) and test.comparator not in "=≠":
            ranks = [(self.literal(x, domains[0]), str(i)) for i, x in enumerate(domains[0].values)]
            names = [self.known[cast(Reference, side).name] for side in sides]
            left, right = (case(ranks, subject=name) for name in names)
            # An unlisted value is neither above nor below any other.
            holds = f"COALESCE({left} {_sign(test.comparator)} {right}, {self.false})"
            return case([(" AND ".join(f"{x} IS NOT NULL" for x in names), holds)])
        if all(isinstance(domain, Choice | Text) for domain in domains):
            left, right = self._words(sides, domains)
        else:
            left, right = map(self._measure, sides)
        return f"{left} {_sign(test.comparator)} {right}"

    def _measure(self, expression: Expression, is_threshold: bool = False) -> str:
        domain = self.outline.domain(expression)
        if isinstance(domain, Number | Date):
            if is_threshold and isinstance(domain, Number):
                return self.sql.threshold(expression.value)  # type: ignore[union-attr, arg-type]
            return grouped(self._arithmetic.expression(expression))
        if not closed_values(domain):
            raise (
                _untyped()
                if domain == Anything()
                else UnfitError(
                    "an open list that is compared with a number or a date", "List all its values."
                )
            )
        value = self.known[cast(Reference, expression).name]
        if not isinstance(domain, Choice):
            return value
        pairs = ((self.literal(x, domain), self._measure(Constant(x))) for x in domain.values)
        return case(pairs, subject=value)

    def _words(self, sides: tuple[Expression, ...], domains: list[Domain]) -> list[str]:
        closed = next((cast(Choice, x) for x in domains if closed_values(x)), None)
        words = None if closed is None else [show(x) for x in closed.values]
        left, right = (self._word(side, words) for side in sides)
        if closed is None and not self.sql.has_unicode_case:
            foreign = (self.sql.has_any(x, "^ -~") for x in (left, right))
            self._doubt(" AND ".join([f"{left} <> {right}", *foreign]), "letters")
        return [left, right]

    def _word(self, expression: Expression, words: list[str] | None) -> str:
        """Text, or a choice, without its case and padding."""
        name, domain = cast(Reference, expression).name, self.outline.domain(expression)
        value = self.known[name]
        if closed_values(domain):
            shown = [show(x) for x in cast(Choice, domain).values]
            pairs = [(self.sql.string(x), self.sql.string(fold(x))) for x in shown if fold(x) != x]
            return case(pairs, value, subject=value)
        word = self.reader.folded(name, value, words)
        # Folding İ leaves a combining dot, which hides nothing.
        undotted = f"REPLACE({word}, {self.sql.string(fold('İ'))}, 'i')"
        self._doubt(self.reader.is_disguised(undotted), name)
        return word

    def _doubt(self, fault: str, title: str) -> None:
        self.faults.setdefault(fault, f"{title} is unclear")


def _sign(comparator: str) -> str:
    return _SIGNS.get(comparator, comparator)


def _untyped() -> UnfitError:
    return UnfitError("a value without a type", "Declare its type: ASK name: text.")
