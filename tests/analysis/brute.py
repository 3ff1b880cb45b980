"""Generated bases that are small enough to run on every case that they can tell apart."""

import os
from dataclasses import replace
from datetime import timedelta
from itertools import product

from expertshell import KnowledgeBase
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    ALWAYS,
    Constant,
    Known,
    Membership,
    Not,
    Reference,
    compare,
)
from expertshell.model.domains import Date, Number, Text, Unlisted
from expertshell.model.rules import Role
from tests.generated import DAYS, SIGNS, Generator

CONSTANTS = {Number: [0.0, 1.0, 2.5], Date: DAYS[1:3], Text: ["Ann", "bob"]}
ANSWERS = {
    Number: [-1.0, 0.0, 0.5, 1.0, 2.0, 2.5, 3.0],
    Date: [DAYS[1] - timedelta(1), *DAYS[1:4]],
    Text: ["ANN", "bob", "cy"],
}


def seeds(usual):
    """Set PROPERTY_SEEDS for a longer search."""
    return range(int(os.environ.get("PROPERTY_SEEDS", usual)))


class Finite(Generator):
    """Every policy, but no arithmetic: so ANSWERS has a value from each stretch that matters."""

    def base(self):
        for _ in range(3):
            self.add(Role.INPUT, self.domain())
        for _ in range(self.random.randint(0, 2)):
            self.derive(Role.DERIVED)
        self.derive(Role.GOAL)
        return RuleBase(tuple(self.attributes), tuple(self.rules), voters=tuple(self.voters))

    def arithmetic(self, depth):
        return Constant(self.random.choice(CONSTANTS[Number]))

    def test(self):
        pick = self.random.choice
        attribute = pick(self.attributes)
        name, domain = attribute.name, attribute.domain
        if self.chance(0.08):
            return pick([Known(name), Not(Known(name))])
        values = CONSTANTS.get(type(domain)) or domain.values
        if self.chance(0.2):
            return Membership(Reference(name), tuple(self.random.sample(values, 2)))
        has_order = isinstance(domain, Number | Date) or getattr(domain, "ordered", False)
        return compare(name, pick(SIGNS if has_order else "==≠"), pick(values))


def finite_base(seed):
    return KnowledgeBase(Finite(seed).base())


def answers_to(attribute):
    domain = attribute.domain
    other = ["something else"] if getattr(domain, "unlisted", None) is Unlisted.OTHER else []
    return [*(ANSWERS.get(type(domain)) or domain.values), *other]


def every_case(kb):
    """With None for "don't know"."""
    inputs = kb.base.inputs
    rows = product(*([*answers_to(attribute), None] for attribute in inputs.values()))
    return [dict(zip(inputs, row, strict=True)) for row in rows]


def is_complete(case):
    return None not in case.values()


def with_rules(kb, rules):
    return KnowledgeBase(replace(kb.base, rules=tuple(rules)))


def edited(kb, rng):
    """The base after one slip of an author's hand, which may or may not change what it decides."""
    if not (rules := list(kb.rules)):
        return kb
    position = rng.randrange(len(rules))
    rule = rules[position]
    peers = [x for x in rules if (x.target, x.voter) == (rule.target, rule.voter)]
    other = rng.choice(peers)
    edits = [
        [replace(rule, conclusion=other.conclusion)],
        [replace(rule, support=other.support)],
        [] if len(peers) > 1 else [rule],
    ]
    if ALWAYS not in (rule.condition, other.condition):
        edits += [
            [replace(rule, priority=rule.priority + 1)],
            [replace(rule, condition=Not(Not(rule.condition)))],
            [rule, replace(rule, name="", condition=other.condition)],
        ]
    rules[position : position + 1] = rng.choice(edits)
    return with_rules(kb, rules)
