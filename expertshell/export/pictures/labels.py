"""The words on a picture or in a table. Only we break their lines, and never a user's text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import floor

from rich.cells import cell_len, chop_cells

from expertshell.export.grid import value_text
from expertshell.language.printer import Printer, literal
from expertshell.model.base import RuleBase
from expertshell.model.conditions import And, AtLeast, Condition, Constant, Pattern, conjuncts
from expertshell.model.domains import Boolean, Choice
from expertshell.model.names import counted, listing
from expertshell.model.rules import ClassSupport, MeanSupport, Policy, Rule, Support
from expertshell.model.values import Value
from expertshell.screen import printable

# What would break a line, and what XML or UTF-8 cannot hold.
_BREAKING = re.compile(r"[\t\n\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# The spaces at which a line may break, the best first.
_BREAKS = (
    r" (?= \(|→ )",
    r" (?=[∧∨] )(?![^(]{0,200}\))",  # outside parentheses
    " (?=[∧∨] )",
    "(?<=[,;]) ",
    " (?=[-+] )",
    " ",
)
_BULLET = "• "
_LONG = 60  # a condition that is longer is laid out as a list
_POLICIES = {
    Policy.ORDER: "the first true rule decides",
    Policy.VOTE: "the weighted majority of the voters decides",
    Policy.MEAN: "the weighted mean of the voters decides",
    Policy.CERTAINTY: "every true rule adds its certainty",
}


class Labels:
    def __init__(self, base: RuleBase) -> None:
        self.base, self.printer = base, Printer(base)

    def condition(self, condition: Condition) -> str:
        """A long `m OF` has a line for each of its parts."""
        text, parts = self.printer.condition(condition), conjuncts(condition)
        if len(text) <= _LONG or not any(type(part) is AtLeast for part in parts):
            return text
        others = [x for x in parts if type(x) is not AtLeast]
        blocks = [self.printer.condition(And(tuple(others)))] if others else []
        for part in (x for x in parts if type(x) is AtLeast):
            items = (_BULLET + self.printer.condition(x) for x in part.parts)
            blocks.append("\n".join([f"at least {part.count} of", *items]))
        return "\n∧ ".join(blocks)

    def premise(self, rule: Rule) -> str:
        return "otherwise" if rule.is_default else self.condition(rule.condition)

    def value(self, rule: Rule) -> str:
        """The conclusion, for a place where its attribute goes without saying."""
        if isinstance(rule.conclusion, Pattern):
            return self.printer.conclusion(rule)
        term = rule.conclusion.value
        text = value_text(term.value) if type(term) is Constant else self.printer.expression(term)
        return text if rule.certainty is None else f"{text} CF {literal(rule.certainty)}"

    def tone(self, rule: Rule) -> int | None:
        """The place of the conclusion among its attribute's values: like values look alike."""
        attribute, term = self.base.attribute.get(rule.target), rule.terms[:1]
        match attribute and attribute.domain, term:
            case Choice() as domain, (Constant(value),):
                return domain.positions.get(value)
            case Boolean(), (Constant(value),):
                return int(not value)
        return None

    def formula(self, name: str) -> str:
        attribute = self.base.attribute.get(name)
        return self.printer.formula(attribute) if attribute else ""

    def policy(self, name: str, rules: Sequence[Rule] | None = None) -> str:
        """How the rules for a name combine; or, given a voter's rules, how those do."""
        if name in self.base.relation:
            return "every match adds a fact"
        if rules is None:
            if (policy := self.base.attribute[name].policy) is Policy.CERTAINTY:
                return _POLICIES[policy]
            if self.base.is_yes_no_fact(name):
                return "yes if any rule is true, no if all are false"
            if policy in _POLICIES:
                return _POLICIES[policy]
            rules = self.base.rules_for[name]
        if len({rule.priority for rule in rules if not rule.is_default}) > 1:
            return "the true rules of highest priority decide, and must agree"
        return "the true rules decide, and must agree"

    def summary(self, rules: Sequence[Rule]) -> str:
        """What some rules that are not shown conclude: by their support, if all have one."""
        supports = [rule.support for rule in rules if rule.support]
        if len(supports) == len(rules) and (weight := weight_of(rules)):
            return f"{_typical(supports, weight)}, support {amount(weight)}"
        if any(
            x.certainty is not None
            or x.target in self.base.relation
            or type(x.terms[0]) is not Constant
            for x in rules
        ):
            return ""
        values = list(dict.fromkeys(map(self.value, rules)))
        return listing(values) if len(values) < 4 else counted(len(values), "value")


def _typical(supports: Sequence[Support], weight: float) -> str:
    totals: dict[Value, float] = defaultdict(float)
    for x in supports:
        for value, count in x.counts if isinstance(x, ClassSupport) else ():
            totals[value] += count
    if totals:
        commonest = max(totals, key=totals.__getitem__)
        # Rounded down, so that 100% means all.
        return f"{floor(100 * totals[commonest] / weight + 1e-9)}% {value_text(commonest)}"
    mean = sum(x.mean * (x.weight / weight) for x in supports if isinstance(x, MeanSupport))
    return f"mean {mean:.4g}"


def plain(text: str) -> str:
    escaped = _BREAKING.sub(lambda match: ascii(match[0])[1:-1], printable(text))
    return escaped if escaped.strip() else f'"{escaped}"'


def rule_name(rule: Rule) -> str:
    return f"rule {plain(rule.label)}"


def support(rule: Rule) -> str:
    """The training weight that the rule decided; for classes, after the part that it got right."""
    match rule.support, rule.terms:
        case None, _:
            return ""
        case ClassSupport(counts) as whole, (Constant(value),):
            return f"{amount(dict(counts).get(value, 0))}/{amount(whole.weight)}"
    return amount(weight_of([rule]))


def weight_of(rules: Iterable[Rule]) -> float:
    return sum(rule.support.weight for rule in rules if rule.support)


def amount(weight: float) -> str:
    return f"{weight:,.1f}".removesuffix(".0") if weight >= 1 else f"{weight:.2g}"


def wrapped(text: str, width: int) -> list[str]:
    """Lines that break where the sense does. Some characters are two cells wide."""
    lines = []
    for line in text.split("\n"):
        if line.startswith(_BULLET) and width > len(_BULLET):
            first, *rest = _broken(line.removeprefix(_BULLET), width - len(_BULLET), _BREAKS)
            lines += [_BULLET + first, *(" " * len(_BULLET) + x for x in rest)]
        else:
            lines += _broken(line, width, _BREAKS)
    return lines


def _broken(text: str, width: int, breaks: Sequence[str]) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    if not breaks:
        return chop_cells(text, width)
    lines: list[str] = []
    for phrase in re.split(breaks[0], text):
        first, *rest = _broken(phrase, width, breaks[1:])
        if lines and cell_len(lines[-1]) + 1 + cell_len(first) <= width:
            lines[-1] += f" {first}"
        else:
            lines.append(first.lstrip() if lines else first)
        lines += rest
    return lines
