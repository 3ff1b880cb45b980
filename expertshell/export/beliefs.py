"""A premise in the form that certainty factors weigh: each ¬ is moved in to a test."""

from dataclasses import dataclass

from expertshell.engine.estimates import classes
from expertshell.engine.index import ValueSet, region
from expertshell.model.base import RuleBase
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import And, AtLeast, Condition, Not, Or, names_in, quorum
from expertshell.model.rules import Policy, Rule
from expertshell.model.values import Value


@dataclass(frozen=True)
class Crisp:
    """A part of a premise that is true, false or unknown."""

    condition: Condition


@dataclass(frozen=True)
class Believed:
    """The certainty that an attribute has one of these values, or that it has none of them."""

    name: str
    values: tuple[Value, ...]
    negated: bool


@dataclass(frozen=True)
class Quorum:
    """The certainty of the part that is so many places from the most certain."""

    count: int
    parts: tuple[Premise, ...]


type Premise = Crisp | Believed | Quorum


def is_graded(base: RuleBase, condition: Condition) -> bool:
    """Whether it tests an attribute that has certainty factors."""
    read = map(base.attribute.get, names_in(condition))
    return any(attribute and attribute.policy is Policy.CERTAINTY for attribute in read)


def weighed(base: RuleBase, condition: Condition, holds: bool = True) -> Premise:
    """How certain it is that a condition holds, or that it fails."""
    if is_graded(base, condition):
        if isinstance(condition, Not):
            return weighed(base, condition.part, not holds)
        if isinstance(condition, And | Or | AtLeast) and not outer_variables([condition]):
            count = quorum(condition) if holds else len(condition.parts) - quorum(condition) + 1
            return Quorum(count, tuple(weighed(base, x, holds) for x in condition.parts))
        if test := as_listed(base, condition):
            return Believed(test.name, test.values, test.negated == holds)
    return Crisp(condition if holds else Not(condition))


def as_listed(base: RuleBase, test: Condition) -> Believed | None:
    """A test of a choice or a yes/no attribute, as the values that pass it or that fail it."""
    match region(base, test):
        case (name, ValueSet(values, excluded)):
            declared = classes(base.attribute[name].domain)
            return Believed(name, tuple(x for x in declared if x in values), excluded)
    return None


def evidence(rule: Rule) -> tuple[Value, float]:
    """The value that a rule speaks of, and its factor. Evidence for no is evidence against yes."""
    value: Value = rule.terms[0].value  # type: ignore[union-attr]
    factor = 1.0 if rule.certainty is None else rule.certainty
    return (True, -factor) if value is False else (value, factor)
