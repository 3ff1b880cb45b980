"""Forks that send an unknown input down a branch, as in `x > 3 ∨ x IS UNKNOWN`.

They are found as any others are, once "unknown" stands as one more value, above all the rest.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from math import inf

from expertshell.language.cells import comparisons
from expertshell.model.conditions import (
    Condition,
    Known,
    Not,
    Or,
    Reference,
    all_of,
    any_of,
    compare,
    conjuncts,
)
from expertshell.model.domains import Boolean, Choice, Date, Number
from expertshell.model.rules import Attribute, Rule
from expertshell.model.values import Value

_WORD = "(unknown)"
GAPS: dict[type, Value] = {Number: inf, Date: date.max, Choice: _WORD, Boolean: _WORD}


def with_gaps_as_values(
    attributes: list[Attribute], rules: list[Rule]
) -> tuple[list[Attribute], list[Rule]]:
    tests = {test for rule in rules for test in conjuncts(rule.condition)}
    routed = {x for test in tests if type(test) is Or and (x := _sole(test)) and _passes(test, x)}
    gaps = {
        x.name: gap for x in attributes if x.name in routed and (gap := GAPS.get(type(x.domain)))
    }
    if not gaps:
        return attributes, rules
    valued = {x: _valued(x, name, gaps[name]) for x in tests if (name := _sole(x)) in gaps}
    return [_widened(x) if x.name in gaps else x for x in attributes], [
        replace(rule, condition=all_of(valued.get(x, x) for x in conjuncts(rule.condition)))
        for rule in rules
    ]


def takes_gap(rules: Iterable[Rule], name: str) -> bool:
    """Whether one of the rules is meant for cases in which this input is unknown."""
    for rule in rules:
        tests = [x for x in conjuncts(rule.condition) if _sole(x) == name]
        if tests and all(_passes(test, name) for test in tests):
            return True
    return False


def _passes(test: Condition, name: str) -> bool:
    return Not(Known(name)) in (test.parts if isinstance(test, Or) else [test])


def _sole(test: Condition) -> str:
    """The one attribute that a test is about, if it is compared only with constants."""
    names = {x.name if isinstance(x, Reference | Known) else "" for x, _ in comparisons(test)}
    return names.pop() if len(names) == 1 else ""


def _valued(test: Condition, name: str, gap: Value) -> Condition:
    known = compare(name, "≠" if gap == _WORD else "<", gap)
    match test:
        case Known():
            return known
        case Not(Known()):
            return Not(known)
        case Or(parts):
            return any_of(_valued(part, name, gap) for part in parts)
    return all_of([test, known])


def _widened(attribute: Attribute) -> Attribute:
    if isinstance(domain := attribute.domain, Choice):
        return replace(attribute, domain=replace(domain, values=(*domain.values, _WORD)))
    if isinstance(domain, Boolean):
        return replace(attribute, domain=Choice((*domain.values, _WORD)))
    return attribute
