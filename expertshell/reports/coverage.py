"""How many rows each rule decides, and how well."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from expertshell.language.printer import Printer
from expertshell.model.base import RuleBase
from expertshell.model.rules import Policy, Rule
from expertshell.reports.answers import Cases, Model


@dataclass(frozen=True)
class RuleFigures:
    rule: str  # its name or number
    voter: str
    text: str
    rows: int
    coverage: float
    precision: float | None  # for classes
    mae: float | None  # for numbers


def rule_figures(model: Model, cases: Cases) -> tuple[RuleFigures, ...]:
    """For the rules that conclude the goal. A voter's rules are measured as if it stood alone."""
    printer, figures = Printer(model.base), []
    for base, rules in _deciders(model.base, model.goal):
        answers = Model(base, model.goal, model.usual).answers(cases)
        losses = answers.value != cases.truth if cases.labels else abs(answers.value - cases.truth)
        size = len(base.rules) + 1
        decided, lost = (np.bincount(answers.rule, x, size).tolist() for x in (None, losses))
        for number, rule in rules.items():
            rows = int(decided[number])
            loss = lost[number] / rows if rows else None
            quality = (None if loss is None else 1 - loss, None) if cases.labels else (None, loss)
            text, coverage = printer.rule(rule), rows / len(cases.truth)
            figures.append(RuleFigures(rule.label, rule.voter, text, rows, coverage, *quality))
    return tuple(figures)


def _deciders(base: RuleBase, goal: str) -> Iterator[tuple[RuleBase, dict[int, Rule]]]:
    """Bases in which one rule decides a row, and for their rules' numbers the original rules."""
    voters: dict[str, list[Rule]] = {}
    for rule in base.rules_for[goal]:
        voters.setdefault(rule.voter, []).append(rule)
    for voter, rules in voters.items():
        if not voter:
            yield base, {rule.number: rule for rule in rules}
            continue
        unvoted = replace(base.attribute[goal], policy=Policy.PRIORITY)
        attributes = tuple(unvoted if x.name == goal else x for x in base.attributes)
        own = [replace(rule, voter="") for rule in rules]
        others = [rule for rule in base.rules if rule.target != goal]
        yield replace(base, attributes=attributes, rules=(*own, *others)), dict(enumerate(rules, 1))
