"""A rule's condition and conclusion, in the plain tests and values that a table can hold."""

from collections.abc import Sequence

from expertshell.engine.decision import within
from expertshell.export.firsthit.arithmetic import Arithmetic
from expertshell.export.firsthit.logic import negation
from expertshell.export.firsthit.spelling import Spelling, capitals
from expertshell.export.firsthit.steps import carried, kind_of
from expertshell.export.types import closed_values
from expertshell.model.conditions import (
    ALWAYS,
    And,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Not,
    Or,
    Reference,
    all_of,
    any_of,
)
from expertshell.model.domains import Choice, Date, Domain, Number, Text
from expertshell.model.operations import COMPARATORS
from expertshell.model.rules import Attribute
from expertshell.model.values import Value


class Wording:
    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.spelling = Spelling(arithmetic)
        self._ranks: dict[str, Reference] = {}

    def condition(self, node: Condition) -> Condition:
        match node:
            case Not(part):
                return negation(self.condition(part))
            case And(parts):
                return all_of(map(self.condition, parts))
            case Or(parts):
                return any_of(map(self.condition, parts))
            case AtLeast(count, parts):
                return AtLeast(count, tuple(map(self.condition, parts)))
            case Known(name):
                is_text = self._domain(Reference(name)) == Text()
                return Known(
                    (
                        self.spelling.folded(name) if is_text else self.arithmetic.reference(name)
                    ).name
                )
            case Membership(subject, values):
                return self._membership(subject, values)
        assert isinstance(node, Comparison)
        return self._comparison(node)

    def conclusion(self, node: Expression, attribute: Attribute) -> tuple[Condition, Expression]:
        """The value, and the condition on which it lies within the attribute's type."""
        domain, source = attribute.domain, self._domain(node)
        if isinstance(node, Constant) and (value := within(attribute, node.value)) is not None:
            return ALWAYS, Constant(carried(value, kind_of(domain)))
        written = self.arithmetic.expression(node)
        if source == domain:
            return ALWAYS, written
        if values := closed_values(source):
            return ALWAYS, self._translation(node, values, attribute)
        if isinstance(domain, Number | Date) and self.arithmetic.kind(written) == kind_of(domain):
            whole = type(domain)()
            tests = [
                Comparison(self.arithmetic.side(node), sign, Constant(bound))  # type: ignore[arg-type]
                for sign, bound in (("≥", domain.low), ("≤", domain.high))
                if bound not in (whole.low, whole.high)
            ]
            return all_of(tests), written
        if (values := closed_values(domain)) and not isinstance(source, Choice):
            cases = [(self._membership(node, [x]), self._constant(x, domain)) for x in values]
            return ALWAYS, self.arithmetic.table("choice", kind_of(domain), attribute.name, *cases)
        raise self.arithmetic.refuse("a value that passes between lists with ELSE OTHER")

    def _translation(
        self, node: Expression, values: Sequence[Value], attribute: Attribute
    ) -> Reference:
        cases = [
            (self._membership(node, [value]), self._constant(meaning, attribute.domain))
            for value in values
            if (meaning := within(attribute, value)) is not None
        ]
        if not cases:
            raise self.arithmetic.refuse("a value that is never one of the attribute's own")
        return self.arithmetic.table("choice", kind_of(attribute.domain), attribute.name, *cases)

    def _constant(self, value: Value, domain: Domain) -> Constant:
        return Constant(carried(value, kind_of(domain)))

    def _domain(self, node: Expression) -> Domain | None:
        is_attribute = isinstance(node, Reference)
        return self.arithmetic.base.attribute[node.name].domain if is_attribute else None  # type: ignore[union-attr]

    def _membership(self, subject: Expression, values: Sequence[Value]) -> Condition:
        if isinstance(subject, Reference) and self._domain(subject) == Text():
            forms = (capitals(str(carried(value, "string"))) for value in values)
            return Membership(self.spelling.folded(subject.name), tuple(dict.fromkeys(forms)))
        field = self.arithmetic.side(subject)
        kind = self.arithmetic.kind(field)
        return Membership(field, tuple(carried(value, kind) for value in values))

    def _comparison(self, test: Comparison) -> Condition:
        left, sign, right = test.left, test.comparator, test.right
        domain = self._domain(left)
        if not isinstance(right, Constant):
            one, other = self._pair(test)
            return Comparison(one, sign, other)
        if sign in "=≠":
            equality = self._membership(left, [right.value])
            return equality if sign == "=" else negation(equality)
        if not isinstance(domain, Choice):
            return Comparison(self.arithmetic.side(left), sign, right)
        holds, rank = COMPARATORS[sign], domain.positions
        if passing := [x for x in domain.values if holds(rank[x], rank[right.value])]:
            return self._membership(left, passing)
        # No value passes, yet the test must be unknown where the value is.
        equality = self._membership(left, [right.value])
        return And((equality, negation(equality)))

    def _pair(self, test: Comparison) -> tuple[Reference, Reference]:
        """Two fields that compare as the sides of the test do."""
        left, right = self.arithmetic.side(test.left), self.arithmetic.side(test.right)
        kinds = {self.arithmetic.kind(left), self.arithmetic.kind(right)}
        if len(kinds) > 1:
            raise self.arithmetic.refuse("a comparison of text with a number or a date")
        if isinstance(test.left, Reference) and isinstance(test.right, Reference):
            if test.comparator not in "=≠" and isinstance(self._domain(test.left), Choice):
                return self._rank(test.left), self._rank(test.right)
            if kinds == {"string"}:
                return self.spelling.folded(test.left.name), self.spelling.folded(test.right.name)
        return left, right

    def _rank(self, node: Reference) -> Reference:
        if node.name not in self._ranks:
            if not (values := closed_values(self._domain(node))):
                raise self.arithmetic.refuse("the order of two lists with ELSE OTHER")
            cases = [(self._membership(node, [x]), Constant(1.0 + n)) for n, x in enumerate(values)]
            heading = f"{node.name} rank"
            self._ranks[node.name] = self.arithmetic.table(heading, "number", heading, *cases)
        return self._ranks[node.name]
