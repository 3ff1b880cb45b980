"""A version space as rules, which decide a case only where all its concepts agree."""

from collections.abc import Sequence

from expertshell.learners.concepts.sample import Sample
from expertshell.learners.concepts.space import Concept, VersionSpace, generalise
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Condition, Constant, all_of, compare, names_in
from expertshell.model.domains import Boolean
from expertshell.model.names import unused
from expertshell.model.rules import Assignment, Attribute, Role, Rule
from expertshell.model.values import Value


def space_base(sample: Sample, spaces: Sequence[VersionSpace]) -> RuleBase:
    """Several spaces are a disjunction: a case is positive by any, and negative by all."""
    goal = sample.goal
    rules = [
        _rule(_inside(space, space.specific), goal.name, goal.positive)
        for space in spaces
        if space.specific is not None
    ]
    helpers = []
    if len(spaces) == 1:
        rules += _exclusions(sample, spaces[0], goal.name, goal.negative)
    else:
        taken = [goal.name, *(scale.name for scale in sample.scales)]
        helpers = [unused(f"outside_{x + 1}", taken) for x in range(len(spaces))]
        excluded = all_of(compare(name, "=", True) for name in helpers)
        rules.append(_rule(excluded, goal.name, goal.negative))
        for name, space in zip(helpers, spaces, strict=True):
            rules += _exclusions(sample, space, name, True)
    tested = {name for rule in rules for name in names_in(rule.condition)}
    inputs = [Attribute(x.name, Role.INPUT, x.domain) for x in sample.scales if x.name in tested]
    derived = [Attribute(name, Role.DERIVED, Boolean()) for name in helpers]
    return RuleBase((*inputs, *derived, goal.attribute), tuple(rules))


def _inside(space: VersionSpace, concept: Concept | None) -> Condition:
    return all_of(x.inside(part) for x, part in zip(space.scales, concept or (), strict=True))


def _exclusions(sample: Sample, space: VersionSpace, name: str, value: Value) -> list[Rule]:
    """For each negative example: the case departs from S wherever that example does."""
    rules = []
    for place, row in enumerate(space.rows):
        if space.specific is None:
            condition = _inside(space, generalise(space.scales, None, space.negatives[[place]]))
        else:
            limits = space.barriers[place]
            condition = all_of(space.scales[x.column].outside(x.within) for x in limits)
        because = f"It differs as negative example {sample.numbers[row]} does"
        rules.append(_rule(condition, name, value, because))
    return rules


def _rule(condition: Condition, name: str, value: Value, because: str = "") -> Rule:
    return Rule(condition, Assignment(name, Constant(value)), because=because)
