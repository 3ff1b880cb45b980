"""An expert's base joins the trees as one more voter."""

from dataclasses import replace

from expertshell.learners.expert import Expert
from expertshell.model.base import RuleBase
from expertshell.model.conditions import ALWAYS, Constant, Known, Reference, compare
from expertshell.model.domains import Boolean, Choice, Number
from expertshell.model.names import unused
from expertshell.model.rules import Assignment, Attribute, Policy, Role, Rule, Voter


def join(expert: Expert, weight: float, trees: RuleBase) -> tuple[RuleBase, list[str]]:
    """The whole base, and what the user must be told of it."""
    base, goal = expert.base, expert.goal
    notes = [f"The expert has weight {weight:g} beside the trees. Edit WEIGHT to give it more say."]
    own = base.rules_for[goal.name]
    if base.is_yes_no_fact(goal.name) and not expert.defaults:
        own = [*own, Rule(ALWAYS, Assignment(goal.name, Constant(False)))]
    base = replace(base, rules=tuple(rule for rule in base.rules if rule.target != goal.name))
    can_vote = isinstance(goal.domain, Number) or all(type(x.terms[0]) is Constant for x in own)
    if goal.policy is not Policy.PRIORITY or not can_vote:
        # A voter goes by priority and names its classes. Other rules get their own attribute.
        base, name = expert.set_aside(replace(base, rules=(*base.rules, *own)))
        own = _passing_on(name, goal)
        notes.append(f"The expert's rules now give {name}, and its voter passes that on.")

    names = {voter.name for voter in base.voters}
    renamed = {voter.name: unused(voter.name, names) for voter in trees.voters}
    voters = [Voter(unused("expert", names), weight)] if own else []
    rules = [replace(rule, voter=voters[0].name) for rule in own]
    rules += [replace(rule, voter=renamed[rule.voter]) for rule in trees.rules]
    voters += [replace(voter, name=renamed[voter.name]) for voter in trees.voters]
    attributes = trees.attribute | base.attribute | {goal.name: trees.attribute[goal.name]}
    return replace(
        base,
        attributes=tuple(sorted(attributes.values(), key=lambda x: x.role is not Role.INPUT)),
        rules=(*base.rules, *rules),
        voters=(*base.voters, *voters),
    ), notes


def _passing_on(name: str, goal: Attribute) -> list[Rule]:
    if not isinstance(goal.domain, Choice | Boolean):
        return [Rule(Known(name), Assignment(goal.name, Reference(name)))]
    return [
        Rule(compare(name, "=", value), Assignment(goal.name, Constant(value)))
        for value in goal.domain.values
    ]
