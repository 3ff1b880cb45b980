"""The frozen rule base, which every reader and learner makes and the engine runs."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from expertshell.model.conditions import (
    Constant,
    Known,
    Node,
    count_tests,
    distinct_tests,
    names_in,
    walk,
)
from expertshell.model.domains import Boolean
from expertshell.model.errors import InputError
from expertshell.model.names import Vocabulary, suggestion
from expertshell.model.rules import Attribute, Fact, Policy, Relation, Role, Rule, Voter


@dataclass(frozen=True)
class RuleBase:
    """Every name that the rules use has its entry in `attributes` or `relations`."""

    attributes: tuple[Attribute, ...] = ()
    rules: tuple[Rule, ...] = ()
    relations: tuple[Relation, ...] = ()
    facts: tuple[Fact, ...] = ()
    voters: tuple[Voter, ...] = ()
    header: str = field(default="", compare=False)  # the opening comment, without its `#` marks

    def __post_init__(self) -> None:
        numbered = tuple(
            rule if rule.number == number else replace(rule, number=number)
            for number, rule in enumerate(self.rules, 1)
        )
        object.__setattr__(self, "rules", numbered)

    @cached_property
    def attribute(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    @cached_property
    def relation(self) -> dict[str, Relation]:
        return {relation.name: relation for relation in self.relations}

    @cached_property
    def inputs(self) -> dict[str, Attribute]:
        return {a.name: a for a in self.attributes if a.role is Role.INPUT}

    @cached_property
    def goals(self) -> tuple[str, ...]:
        """The goal attributes, then the goal relations."""
        entries: tuple[Attribute | Relation, ...] = (*self.attributes, *self.relations)
        return tuple(entry.name for entry in entries if entry.role is Role.GOAL)

    @cached_property
    def rules_for(self) -> dict[str, list[Rule]]:
        rules: dict[str, list[Rule]] = {name: [] for name in (*self.attribute, *self.relation)}
        for rule in self.rules:
            rules[rule.target].append(rule)
        return rules

    @cached_property
    def reads(self) -> dict[str, list[str]]:
        """For each name, those that its rules or its formula read."""
        return {
            name: list(
                dict.fromkeys(
                    chain.from_iterable(map(names_in, distinct_tests(self.nodes_of(name))))
                )
            )
            for name in self.rules_for
        }

    @cached_property
    def tested_for_knowledge(self) -> frozenset[str]:
        """Includes every derived attribute that stands before IS KNOWN or IS UNKNOWN."""
        roots: list[Node] = [
            node
            for name, reads in self.reads.items()
            if not self.inputs.keys() >= set(reads)
            for node in self.nodes_of(name)
        ]
        return frozenset(x.name for root in roots for x in walk(root) if type(x) is Known)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary([*self.attribute, *self.relation])

    @property
    def condition_count(self) -> int:
        return sum(count_tests(rule.condition) for rule in self.rules)

    def nodes_of(self, name: str) -> list[Node]:
        """The conditions and expressions that a name is derived by."""
        if name in self.attribute and (formula := self.attribute[name].formula):
            return [formula]
        return [node for rule in self.rules_for[name] for node in (rule.condition, *rule.terms)]

    def find(self, text: str) -> str:
        """The attribute or relation that a user means by `text`."""
        name = self.vocabulary.find(str(text))
        if name is None:
            hint = suggestion(str(text), self.vocabulary.words)
            raise InputError(f"the rules know nothing called {text}", hint)
        return name

    def is_yes_no_fact(self, name: str) -> bool:
        """Whether rules can only affirm the attribute, so that it is false when they all fail."""
        attribute, rules = self.attribute[name], self.rules_for[name]
        return (
            isinstance(attribute.domain, Boolean)
            and attribute.policy in (Policy.PRIORITY, Policy.ORDER)
            and bool(rules)
            and all(rule.terms == (Constant(True),) for rule in rules)
        )
