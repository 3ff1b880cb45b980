"""A rule base as text that reads back as the same base."""

import re
from datetime import date
from functools import cache
from itertools import groupby

from expertshell.language.literals import lists
from expertshell.language.syntax import terminal_pattern
from expertshell.language.wrapping import INDENT, Wrapper
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    MIRRORED,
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
    Variable,
)
from expertshell.model.domains import (
    TYPE_NAMES,
    Anything,
    Boolean,
    Choice,
    Date,
    Domain,
    Number,
    Unlisted,
)
from expertshell.model.names import fold, misspelling_of
from expertshell.model.rules import (
    Assignment,
    Attribute,
    Place,
    Policy,
    Relation,
    Role,
    Rule,
    Support,
)
from expertshell.model.values import Value, show

# Only NOT and PRIORITY can be misread as keywords; the rest would mislead a human reader.
_KEYWORDS = re.compile("not|priority|if|then|and|or|in|is|of|otherwise|true|false", re.IGNORECASE)
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "neg": 3, "^": 4}
_ATOM = 5
_DECLARES = {Role.INPUT: "ASK", Role.DERIVED: "DERIVE", Role.GOAL: "GOAL"}


def print_base(base: RuleBase) -> str:
    printer = Printer(base)
    voters = {voter.name: voter for voter in base.voters}
    declarations = [printer.declaration(x) for x in base.attributes if x.declared]
    declarations += [printer.relation(x) for x in base.relations if x.declared]
    facts = [f"FACT {fact_text(fact.relation, fact.values)}" for fact in base.facts]
    wrapper = Wrapper(is_rule=False)
    blocks = [
        [f"# {_escape(line, '')}".rstrip() for line in base.header.splitlines()],
        [line for text in declarations for line in wrapper.lines([text])],
        [line for text in facts for line in wrapper.lines([text])],
    ]
    for name, group in groupby(base.rules, lambda rule: rule.voter):
        lines = [line for rule in group for line in printer.rule_lines(rule, INDENT * bool(name))]
        if name:
            weight = f" WEIGHT {literal(voters[name].weight)}" if voters[name].weight != 1 else ""
            lines = [f"VOTER {_label(name)}{weight}", *lines, "END"]
        blocks.append(lines)
    return "\n".join("\n".join(block) + "\n" for block in blocks if block)


def name_text(name: str) -> str:
    return name if _is_word(name) else _quote(name, "`")


def literal(value: Value) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case float() if not value.is_integer() or abs(value) >= 1e16:
            return repr(value)
        case float() if not value:
            return f"{value:.0f}"  # with its sign
        case date():
            return f'DATE "{value}"'
        case str():
            return value if _is_word(value) else _quote(value, '"')
    return str(int(value))


def fact_text(relation: str, values: tuple[Value, ...]) -> str:
    return f"{name_text(relation)}({', '.join(map(literal, values))})"


def type_text(domain: Domain) -> str:
    if isinstance(domain, Choice):
        words = [repr(x) if isinstance(x, float) else literal(x) for x in domain.values]
        if len(words) == 1 and isinstance(domain.values[0], str):
            words = [_quote(domain.values[0], '"')]  # a lone word would name a type
        ending = "" if domain.unlisted is Unlisted.ERROR else f" ELSE {domain.unlisted.upper()}"
        return (" < " if domain.ordered else " | ").join(words) + ending
    name, whole = next(x for x in TYPE_NAMES.items() if type(x[1]) is type(domain))
    if isinstance(domain, Number | Date) and isinstance(whole, Number | Date):
        name += f" FROM {literal(domain.low)}" if domain.low != whole.low else ""
        name += f" TO {literal(domain.high)}" if domain.high != whole.high else ""
    return name


class Printer:
    """How a word is best written depends on the other names and values of its base."""

    def __init__(self, base: RuleBase) -> None:
        self.base = base
        self._choices = {
            fold(show(value))
            for attribute in base.attributes
            if attribute.declared and isinstance(attribute.domain, Choice)
            for value in attribute.domain.values
        }

    def declaration(self, attribute: Attribute) -> str:
        text = f"{_DECLARES[attribute.role]} {name_text(attribute.name)}"
        formula, domain = attribute.formula, attribute.domain
        is_evident = (domain == Number() and isinstance(formula, Operation | Aggregate)) or (
            isinstance(formula, Condition)
        )
        if not is_evident or self.base.relations:
            text += f": {type_text(domain)}"
        if attribute.question:
            text += " " + _quote(attribute.question, '"')
        if attribute.cost != 1:
            text += f" COST {literal(attribute.cost)}"
        if attribute.policy is not Policy.PRIORITY:
            text += f" BY {attribute.policy}"
        return f"{text} = {self.formula(attribute)}" if formula else text

    def formula(self, attribute: Attribute) -> str:
        formula = attribute.formula
        if isinstance(formula, Expression):
            return self._beside(formula, attribute.domain)
        if isinstance(formula, Comparison) and formula.right == Constant(True):
            return self._comparison(formula)  # a bare name would read as an expression
        return self.condition(formula) if formula else ""

    def relation(self, relation: Relation) -> str:
        keyword = "RELATION" if relation.role is Role.INPUT else _DECLARES[relation.role]
        places = ", ".join(map(_place, relation.places))
        return f"{keyword} {name_text(relation.name)}({places})"

    def rule_lines(self, rule: Rule, margin: str = "") -> list[str]:
        """A whole rule, as it stands in a file."""
        priority = f" PRIORITY {literal(rule.priority)}" if rule.priority else ""
        name = f" {_label(rule.name)}" if rule.name else ""
        head = [f"RULE{name}{priority}:"] if name or priority else []
        premise = [] if rule.is_default else [f"IF {self.condition(rule.condition)}"]
        ending = f"{'THEN' if premise else 'OTHERWISE'} {self.conclusion(rule)}"
        ending += f" {support_text(rule.support)}" if rule.support else ""
        because = ["BECAUSE " + _quote(rule.because, '"')] if rule.because else []
        return Wrapper(True, margin).lines([*head, *premise, ending, *because])

    def rule(self, rule: Rule) -> str:
        """The heart of a rule, as explanations quote it."""
        premise = "OTHERWISE" if rule.is_default else f"IF {self.condition(rule.condition)} THEN"
        return f"{premise} {self.conclusion(rule)}"

    def conclusion(self, rule: Rule) -> str:
        certainty = "" if rule.certainty is None else f" CF {literal(rule.certainty)}"
        if not isinstance(rule.conclusion, Assignment):
            return self.condition(rule.conclusion)
        name, value = rule.conclusion.attribute, rule.conclusion.value
        if self._is_affirmation(name, value) and fold(name) not in self._choices:
            return name_text(name) + certainty
        domain = self.base.attribute[name].domain
        return f"{name_text(name)} = {self._beside(value, domain)}{certainty}"

    def condition(self, condition: Condition) -> str:
        match condition:
            case Comparison(Reference(name), "=", value) if self._is_affirmation(name, value):
                return name_text(name)
            case Comparison():
                return self._comparison(condition)
            case And(parts):
                return " ∧ ".join(self._conjuncts(parts))
            case Or(parts):
                return " ∨ ".join(self._enclosed(x, And) for x in parts)
            case AtLeast(count, parts):
                return f"{count} OF {{{', '.join(map(self.condition, parts))}}}"
            case Membership(subject, values) | Not(Membership(subject, values)):
                sign = "∉" if isinstance(condition, Not) else "∈"
                return f"{self.expression(subject)} {sign} {{{', '.join(map(literal, values))}}}"
            case Known(name) | Not(Known(name)):
                return f"{name_text(name)} IS {'UN' if isinstance(condition, Not) else ''}KNOWN"
            case Not(part):
                text = self.condition(part)
                is_name = isinstance(part, Comparison) and text == self.expression(part.left)
                is_plain = is_name or isinstance(part, Pattern)
                return f"¬{text}" if is_plain else f"¬({text})"
            case Pattern(relation, terms):
                places = self.base.relation[relation].places
                arguments = map(self._beside, terms, (place.domain for place in places))
                return f"{name_text(relation)}({', '.join(arguments)})"

    def expression(self, expression: Expression, binding: int = 0) -> str:
        """In parentheses if its operator binds less tightly than `binding`."""
        match expression:
            case Reference(name):
                return name_text(name)
            case Variable(name):
                return f"?{name}"
            case Constant(value):
                text = _quote(value, '"') if isinstance(value, str) else literal(value)
                own = _BINDING["neg"] if text.startswith("-") else _ATOM
            case Aggregate(function, term, condition):
                opening = f"{self.expression(term)}: " if term else ""
                return f"{function.upper()} {{{opening}{self.condition(condition)}}}"
            case Operation(operator, operands):
                own = _BINDING.get(operator, _ATOM)
                text = self._operation(operator, operands, own)
        return text if own >= binding else f"({text})"

    def node(self, node: Node) -> str:
        return self.expression(node) if isinstance(node, Expression) else self.condition(node)

    def _operation(self, operator: str, operands: tuple[Expression, ...], binding: int) -> str:
        if binding == _ATOM:
            return f"{operator}({', '.join(map(self.expression, operands))})"
        if operator == "neg":
            return f"-{self.expression(operands[0], binding + 1)}"
        left = self.expression(operands[0], binding + (operator == "^"))
        return f"{left} {operator} {self.expression(operands[1], binding + 1)}"

    def _comparison(self, test: Comparison) -> str:
        subject = test.left
        domain = self.base.attribute[subject.name].domain if type(subject) is Reference else None
        return f"{self._beside(subject, None)} {test.comparator} {self._beside(test.right, domain)}"

    def _beside(self, expression: Expression, domain: Domain | None) -> str:
        """An expression in a place where a bare word could be either a value or a name."""
        match expression:
            case Constant(str(word)) if self.base.vocabulary.find(word) is not None:
                return _quote(word, '"')
            case Constant(str(word)) if self._looks_misspelt(word):
                return _quote(word, '"')
            case Constant(value):
                return literal(value)
            case Reference(name) if lists(domain, name):
                return _quote(name, "`")
        return self.expression(expression)

    def _conjuncts(self, parts: tuple[Condition, ...]) -> list[str]:
        """A lower bound followed by an upper bound on the same subject is written as a range."""
        texts: list[str] = []
        for previous, part in zip((None, *parts), parts, strict=False):
            match previous, part:
                case (
                    Comparison(subject, ">" | "≥" as sign, Constant() as low),
                    Comparison(same, "<" | "≤", Constant()),
                ) if subject == same:
                    lower = f"{self._beside(low, None)} {MIRRORED[sign]}"
                    texts[-1] = f"{lower} {self.condition(part)}"
                case _:
                    texts.append(self._enclosed(part, Or))
        return texts

    def _enclosed(self, condition: Condition, kind: type[And | Or]) -> str:
        text = self.condition(condition)
        return f"({text})" if isinstance(condition, kind) else text

    def _looks_misspelt(self, word: str) -> bool:
        """Beside a variable, a bare word that nearly matches a declared one is refused."""
        places = (place for relation in self.base.relations for place in relation.places)
        listed = [show(x) for place in places for x in getattr(place.domain, "values", ())]
        is_free = (
            bool(self.base.relations) and word not in listed and fold(word) not in self._choices
        )
        return is_free and bool(misspelling_of(word, [*self.base.attribute, *listed]))

    def _is_affirmation(self, name: str, value: Expression) -> bool:
        return isinstance(self.base.attribute[name].domain, Boolean) and value == Constant(True)


def _place(place: Place) -> str:
    name = name_text(place.name) if place.name else "?"
    return name if isinstance(place.domain, Anything) else f"{name}: {type_text(place.domain)}"


def support_text(support: Support) -> str:
    pairs = (f"{literal(key)}: {literal(count)}" for key, count in support.counts)
    return f"SUPPORT {{{', '.join(pairs)}}}"


def _label(name: str) -> str:
    return name if name.isascii() and name.isdigit() else name_text(name)


def _is_word(text: str) -> bool:
    return bool(_word().fullmatch(text)) and text.isprintable() and not _KEYWORDS.fullmatch(text)


@cache
def _word() -> re.Pattern[str]:
    return re.compile(terminal_pattern("WORD"))


def _quote(text: str, mark: str) -> str:
    return mark + _escape(text, mark + "\\") + mark


def _escape(text: str, marks: str) -> str:
    """Characters that would end the text, or act on a terminal, as escapes."""

    def escaped(char: str) -> str:
        if char in marks:
            return "\\" + char
        if char.isprintable() or ord(char) > 0xFFFF:
            return char
        return _ESCAPES.get(char, f"\\u{ord(char):04x}")

    return "".join(map(escaped, text))
