"""Rules in plain words, as HTML, for a reader who does not know the language."""

import re
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from expertshell.export.grid import value_text
from expertshell.export.pictures.labels import Labels, plain
from expertshell.model.conditions import (
    Aggregate,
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
    Operation,
    Or,
    Pattern,
    Reference,
    conjuncts,
)
from expertshell.model.domains import Boolean, Choice, Date, Domain, Unlisted
from expertshell.model.rules import Rule
from expertshell.model.values import Value

_LONG_SUM = 40  # characters
_SIGNS = {"=": "", "≠": "not ", "<": "below ", "≤": "at most ", ">": "above ", "≥": "at least "}
_DAYS = _SIGNS | {"<": "before ", "≤": "on or before ", ">": "after ", "≥": "on or after "}
_REDUCTIONS = {"sum": "sum of", "min": "least", "max": "greatest"}
_UNLISTED = {
    Unlisted.ERROR: "",
    Unlisted.UNKNOWN: "; any other value counts as unknown",
    Unlisted.OTHER: "; or any other value",
}


class Wording:
    """All that comes from the base goes through `Markup.format` or `join`, which escape it."""

    def __init__(self, labels: Labels) -> None:
        self.labels, self.base = labels, labels.base

    def premise(self, rule: Rule) -> list[Markup]:
        """The clauses that must all hold."""
        return self._clauses(conjuncts(rule.condition))

    def conclusion(self, rule: Rule) -> Markup:
        """For an attribute, only its value."""
        if isinstance(rule.conclusion, Pattern):
            return self._code(rule.conclusion)
        if isinstance(term := rule.conclusion.value, Constant):
            return Markup("<bdi>{}</bdi>").format(value_text(term.value))
        if not isinstance(term, Operation):
            return self.expression(term)
        # A long sum reads best with a line for each term.
        text = self.labels.printer.expression(term)
        lines = re.split(" (?=[-+] )", text) if len(text) > _LONG_SUM else [text]
        return Markup("<code>{}</code>").format(Markup("<br>").join(lines))

    def formula(self, node: Node) -> Markup:
        if isinstance(node, Expression):
            return Markup("It is {}").format(self.expression(node))
        return Markup("It is yes if {}").format(self.condition(node))

    def condition(self, condition: Condition) -> Markup:
        match condition:
            case Comparison(left):
                return Markup("{} is {}").format(self.expression(left), self._bound(condition))
            case Not(Comparison(Reference(name) as left, "=", Constant(bool(value)))) if isinstance(
                self.base.attribute[name].domain, Boolean
            ):
                return Markup("{} is {}").format(self.expression(left), _value(not value))
            case Membership(subject, values):
                return Markup("{} is {}").format(self.expression(subject), _either(values))
            case Not(Membership(subject, values)):
                verb = "is none of" if len(values) > 1 else "is not"
                listed = Markup(", ").join(map(_value, values))
                return Markup("{} {} {}").format(self.expression(subject), verb, listed)
            case Known(name) | Not(Known(name)):
                state = "unknown" if isinstance(condition, Not) else "known"
                return Markup("{} is {}").format(_name(name), state)
            case Pattern():
                return Markup("{} holds").format(self._code(condition))
            case Not(Pattern() as pattern):
                return Markup("{} does not hold").format(self._code(pattern))
            case Not(part):
                return _list("it is not so that", [self.condition(part)])
            case And(parts):
                clauses = self._clauses(parts)
                return (
                    clauses[0] if len(clauses) == 1 else _group("all of these hold", "and", clauses)
                )
            case Or(parts):
                return _group("any of these holds", "or", list(map(self.condition, parts)))
            case AtLeast(count, parts):
                opening = f"at least {count} of these {'holds' if count == 1 else 'hold'}"
                return _list(opening, map(self.condition, parts))

    def expression(self, expression: Expression) -> Markup:
        match expression:
            case Reference(name):
                return _name(name)
            case Constant(value):
                return _value(value)
            case Aggregate(function, term, condition):
                where = self._code(condition)
                if term is None:
                    return Markup("the number of matches of {}").format(where)
                words = _REDUCTIONS[function], self._code(term), where
                return Markup("the {} {} over the matches of {}").format(*words)
        return self._code(expression)

    def _clauses(self, parts: Sequence[Condition]) -> list[Markup]:
        """A lower and an upper bound on one subject make one clause."""
        clauses: list[Markup] = []
        for previous, part in zip((None, *parts), parts, strict=False):
            match previous, part:
                case Comparison(subject, ">" | "≥"), Comparison(same, "<" | "≤") as upper if (
                    subject == same
                ):
                    clauses[-1] += Markup(" but {}").format(self._bound(upper))
                case _:
                    clause = self.condition(part)
                    is_loose = isinstance(part, Or) and len(parts) > 1 and "<ul>" not in clause
                    clauses.append("either " + clause if is_loose else clause)
        return clauses

    def _bound(self, test: Comparison) -> Markup:
        is_day = isinstance(test.left, Reference) and isinstance(
            self.base.attribute[test.left.name].domain, Date
        )
        return (_DAYS if is_day else _SIGNS)[test.comparator] + self.expression(test.right)

    def _code(self, node: Node) -> Markup:
        return Markup("<code>{}</code>").format(self.labels.printer.node(node))


def type_words(domain: Domain) -> Markup:
    if not isinstance(domain, Choice):
        return Markup("{}").format(domain)
    if domain.ordered:
        words = Markup(", ").join(map(_value, domain.values)) + ", in rising order"
    else:
        words = _either(domain.values)
    return words + _UNLISTED[domain.unlisted]


def _name(name: str) -> Markup:
    return Markup('<bdi class="name">{}</bdi>').format(plain(name))


def _value(value: Value) -> Markup:
    return Markup('<bdi class="value">{}</bdi>').format(value_text(value))


def _either(values: Sequence[Value]) -> Markup:
    *others, last = map(_value, values)
    return Markup(", ").join(others) + " or " + last if others else last


def _group(opening: str, joint: str, clauses: list[Markup]) -> Markup:
    """Two simple clauses make a sentence. More, or nested ones, could be misread in one."""
    words = ("<ul>", " and ", " or ", " but ")
    if len(clauses) == 2 and not any(word in clause for clause in clauses for word in words):
        return Markup(f" {joint} ").join(clauses)
    return _list(opening, clauses)


def _list(opening: str, clauses: Iterable[Markup]) -> Markup:
    items = Markup().join(Markup("<li>{}</li>").format(clause) for clause in clauses)
    return Markup("{}:<ul>{}</ul>").format(opening, items)
