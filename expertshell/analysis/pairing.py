"""What corresponds to what in two bases, and what is the same in them to the letter."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from expertshell.engine.decision import within
from expertshell.model.base import RuleBase
from expertshell.model.conditions import conjuncts
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Text
from expertshell.model.names import Vocabulary, fold
from expertshell.model.rules import Attribute, Policy, Rule


class Goals(NamedTuple):
    """One goal, as each base declares it."""

    first: Attribute
    second: Attribute

    def meaning(self, value: Any) -> Any:
        """A value of either in one spelling."""
        read = within(self.first, value)
        value = value if read is None else read
        return fold(value) if isinstance(value, str) and self.first.domain == Text() else value


def paired(first: Iterable[str], second: Iterable[str]) -> dict[str, str]:
    """The names of the second that are names of the first, whatever their case."""
    ours, theirs = Vocabulary(first), Vocabulary(second)
    matches = ((name, ours.find(name)) for name in theirs.words)
    return {name: match for name, match in matches if match and theirs.find(match) == name}


def frame(rule: Rule) -> object:
    """What a rule does when it holds."""
    return rule.conclusion, rule.priority, rule.support, rule.certainty, rule.voter


def gist(rule: Rule) -> object:
    """A rule without its name, its reason and the order of its tests."""
    return frozenset(conjuncts(rule.condition)), frame(rule)


def definition(base: RuleBase, goal: str) -> object:
    """All that a goal's outcome depends on. Equal definitions need no solver."""
    names = ancestry(base, [goal])
    parts: dict[str, object] = {}
    for name in names:
        rules = list(map(gist, base.rules_for[name]))
        if attribute := base.attribute.get(name):
            core = replace(attribute, question="", cost=1.0, declared=True)
            parts[name] = core, rules if attribute.policy is Policy.ORDER else Counter(rules)
        else:
            parts[name] = base.relation[name].places, Counter(rules)
    voters = {rule.voter for name in names for rule in base.rules_for[name]}
    facts = {fact for fact in base.facts if fact.relation in names}
    # Words in facts are ordered by any list of the base that has them.
    types = [x.domain for x in base.attributes] + [
        y.domain for x in base.relations for y in x.places
    ]
    scales = {x for x in types if getattr(x, "ordered", False) and names & base.relation.keys()}
    return parts, [voter for voter in base.voters if voter.name in voters], facts, scales
