"""The meaning of a rule base, written as plainly as it is documented, to hold the engine to."""

import math
import operator
from collections import Counter
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

from expertshell.model.conditions import (
    And,
    AtLeast,
    Comparison,
    Constant,
    Known,
    Membership,
    Not,
    Operation,
    Or,
    Reference,
)
from expertshell.model.domains import Boolean, Choice, Number, Text
from expertshell.model.rules import Policy, Role

COMPARE = {
    "=": operator.eq,
    "≠": operator.ne,
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
}
COMPUTE = {
    "+": operator.add,
    "-": lambda a, b: (a - b).days if isinstance(a, date) else a - b,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "neg": operator.neg,
    "abs": abs,
    "sqrt": math.sqrt,
    "floor": lambda x: float(math.floor(x)),
    "round": lambda x: float(Decimal(x).to_integral_value(ROUND_HALF_UP)),
    "min": min,
    "mod": operator.mod,
    "years": lambda a, b: int((int(f"{b:%Y%m%d}") - int(f"{a:%Y%m%d}")) / 10000),
}


def evaluate(base, case):
    """name -> (status, value). The attributes must be listed after those that they read."""
    values, outcomes = dict(case), {}

    def value_of(node):
        match node:
            case Constant(value):
                return value
            case Reference(name):
                return values[name]
            case Operation(name, operands):
                operands = [value_of(operand) for operand in operands]
                try:
                    result = None if None in operands else COMPUTE[name](*operands)
                except ArithmeticError, ValueError:
                    return None
                return None if result is None or math.isinf(result) else result
        return truth(node)

    def holds(subject, sign, other):
        one = value_of(subject)
        domain = base.attribute[subject.name].domain if isinstance(subject, Reference) else None
        if one is None or other is None:
            return None
        if isinstance(domain, Text):
            return COMPARE[sign](one.lower(), other.lower())
        if isinstance(domain, Choice) and sign not in "=≠":
            order = domain.values
            return one in order and COMPARE[sign](order.index(one), order.index(other))
        return COMPARE[sign](one, other)

    def at_least(count, truths):
        if truths.count(True) >= count:
            return True
        return False if len(truths) - truths.count(False) < count else None

    def truth(node):
        match node:
            case Comparison(left, sign, right):
                return holds(left, sign, value_of(right))
            case Membership(subject, listed):
                return at_least(1, [holds(subject, "=", value) for value in listed])
            case Known(name):
                return values[name] is not None
            case Not(part):
                return {True: False, False: True, None: None}[truth(part)]
            case And(parts) | Or(parts) | AtLeast(_, parts):
                count = {And: len(parts), Or: 1}.get(type(node)) or getattr(node, "count", 0)
                return at_least(count, [truth(part) for part in parts])

    for attribute in base.attributes:
        if attribute.role is not Role.INPUT:
            status, value = outcomes[attribute.name] = _outcome(base, attribute, truth, value_of)
            values[attribute.name] = value if status == "decided" else None
    return outcomes


def _outcome(base, attribute, truth, value_of):
    domain = attribute.domain
    if attribute.formula:
        value = value_of(attribute.formula)
        if value is None or (isinstance(domain, Number) and not domain.low <= value <= domain.high):
            return "undecided", None
        return "decided", value

    def rank(rule):
        return (
            not rule.is_default,
            -rule.number if attribute.policy is Policy.ORDER else rule.priority,
        )

    rules = base.rules_for[attribute.name]
    true = [rule for rule in rules if truth(rule.condition)]
    is_fact = domain == Boolean() and all(x.conclusion.value == Constant(True) for x in rules)
    if is_fact and not true:
        is_false = all(truth(rule.condition) is False for rule in rules)
        return ("decided", False) if is_false else ("undecided", None)
    in_play = [
        rule
        for rule in rules
        if truth(rule.condition) is not False and not any(rank(x) > rank(rule) for x in true)
    ]
    true = [rule for rule in true if rule in in_play]
    concluded = {value_of(rule.conclusion.value) for rule in in_play}
    if true and len(concluded) == 1 and None not in concluded:
        return "decided", concluded.pop()
    disagree = len({value_of(rule.conclusion.value) for rule in true} - {None}) > 1
    if disagree and not any(rank(rule) > rank(true[0]) for rule in in_play):
        return "conflict", None
    if in_play and all(rule.support for rule in in_play):
        return "estimated", _estimate(in_play, domain)
    return "undecided", None


def _estimate(rules, domain):
    if isinstance(domain, Number):
        weights = [rule.support.weight for rule in rules]
        weights = weights if any(weights) else [1] * len(rules)
        return sum(x * rule.support.mean for x, rule in zip(weights, rules, strict=True)) / sum(
            weights
        )
    totals = sum((Counter(dict(rule.support.counts)) for rule in rules), Counter())
    totals = totals or Counter(rule.conclusion.value.value for rule in rules)
    return max(domain.values, key=lambda value: round(totals[value], 9))
