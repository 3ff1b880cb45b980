"""The policies `priority` and `order`, as one table or two.

The first true rule need not decide: a peer may disagree, or a stronger rule may be unknown. Where
that can happen, one table proposes a value, and a second withdraws it if it has such a rival.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from expertshell.export.firsthit.logic import negation, overlaps, possible, unknown
from expertshell.export.firsthit.steps import Field, Row, Step, carried, kind_of
from expertshell.export.firsthit.wording import Wording
from expertshell.export.types import closed_values
from expertshell.model.conditions import (
    ALWAYS,
    Comparison,
    Condition,
    Constant,
    Expression,
    Membership,
    Reference,
    all_of,
    any_of,
    compare,
)
from expertshell.model.rules import Assignment, Attribute, Policy, Rule
from expertshell.model.values import Value


class Claim(NamedTuple):
    """A rule in the words of a table. Level 1 is the strongest."""

    rule: Rule
    level: int
    condition: Condition
    value: Expression

    @property
    def title(self) -> str:
        return f"rule {self.rule.label}" if self.rule.number else "no rule applies"

    @property
    def note(self) -> str:
        return f"{self.title}: {self.rule.because}" if self.rule.because else self.title


class Proposal(NamedTuple):
    """What the strongest true rule concludes, and its level."""

    value: Reference
    level: Reference


class Decisions:
    def __init__(self, wording: Wording) -> None:
        self.wording, self.arithmetic = wording, wording.arithmetic
        self.base, self.plan = self.arithmetic.base, self.arithmetic.plan
        self._listed: dict[str, Sequence[Value]] = {
            self.arithmetic.reference(x.name).name: [
                carried(value, kind_of(x.domain)) for value in closed_values(x.domain)
            ]
            for x in self.base.attributes
        }

    def claims(self, attribute: Attribute, rules: Sequence[Rule]) -> list[Claim]:
        """Strongest first."""

        def weakness(rule: Rule) -> tuple[bool, float]:
            by_order = attribute.policy is Policy.ORDER
            return rule.is_default, rule.number if by_order else -rule.priority

        if self.base.is_yes_no_fact(attribute.name) and not any(x.is_default for x in rules):
            rules = [*rules, Rule(ALWAYS, Assignment(attribute.name, Constant(False)))]
        levels = enumerate(groupby(sorted(rules, key=weakness), weakness), 1)
        return [self._claim(attribute, x, level) for level, (_, peers) in levels for x in peers]

    def overlaps(self, claims: Sequence[Claim]) -> list[list[Claim]]:
        groups = overlaps([claim.condition for claim in claims], self._listed)
        return [[claims[position] for position in group] for group in groups]

    def may_disagree(self, claims: Sequence[Claim]) -> bool:
        return any(len({claim.value for claim in group}) > 1 for group in self.overlaps(claims))

    def may_conflict(self, claims: Sequence[Claim]) -> bool:
        return any(self.may_disagree(peers) for peers in by_level(claims))

    def write(self, name: str, attribute: Attribute, claims: Sequence[Claim]) -> Proposal | None:
        """Make `name` the value that the claims decide. Gives the proposal, if that takes one."""
        output = Field(name, kind_of(attribute.domain), name)
        defaults = [claim for claim in claims if claim.rule.is_default]
        others = [claim for claim in claims if not claim.rule.is_default]
        is_plain = not defaults or all(isinstance(x.value, Constant) for x in claims)
        if is_plain and len(defaults) < 2 and not self.may_disagree(others):
            rows = [Row(x.condition, (x.value,), x.note) for x in others]
            for default in defaults:
                rivals = [x for x in others if x.value != default.value]
                rows += [Row(possible(x.condition), (None,), f"{x.title} is open") for x in rivals]
                rows.append(Row(ALWAYS, (default.value,), default.note))
            self.plan.add(Step(name, (output,), tuple(rows)))
            return None
        proposal = self.propose(name, attribute, claims)
        rows = [
            Row(
                all_of([self._differs(x, proposal), in_play(x, proposal)]),
                (None,),
                f"{x.title} may say otherwise",
            )
            for x in (claims if defaults[1:] else others)
        ]
        rows.append(Row(ALWAYS, (proposal.value,), "no rule may say otherwise"))
        purpose = "The proposed value, unless a rule as strong or stronger may say otherwise."
        self.plan.add(Step(name, (output,), tuple(rows), purpose))
        return proposal

    def propose(self, name: str, attribute: Attribute, claims: Sequence[Claim]) -> Proposal:
        fresh = self.plan.names.fresh
        outputs = (
            Field(fresh(f"{name} proposed"), kind_of(attribute.domain), "proposed"),
            Field(fresh(f"{name} level"), "number", "level"),
        )
        rows = [Row(x.condition, (x.value, Constant(float(x.level))), x.note) for x in claims]
        purpose = "What the strongest true rule concludes, and its level. Level 1 is the strongest."
        return Proposal(*self.plan.add(Step(fresh(f"{name} rules"), outputs, tuple(rows), purpose)))

    def conflict(self, name: str, claims: Sequence[Claim], proposal: Proposal) -> Condition:
        """That true rules of one level disagree, and that no stronger rule is open."""
        level = proposal.level.name
        stronger = [
            (all_of([compare(level, ">", float(x.level)), possible(x.condition)]), Constant(False))
            for x in claims
            if x.level < claims[-1].level
        ]
        peers = [
            (
                all_of([self._differs(x, proposal), _at_level(x, proposal), x.condition]),
                Constant(True),
            )
            for x in claims
        ]
        heading = f"{name} in conflict"
        field = self.arithmetic.table(heading, "boolean", heading, *stronger, *peers)
        return Membership(field, (True,))

    def _differs(self, claim: Claim, proposal: Proposal) -> Condition:
        if isinstance(claim.value, Constant):
            return negation(Membership(proposal.value, (claim.value.value,)))
        own = self.arithmetic.term(claim.value, f"the value of {claim.title}")
        return any_of([unknown(own.name), Comparison(proposal.value, "≠", own)])

    def _claim(self, attribute: Attribute, rule: Rule, level: int) -> Claim:
        self.arithmetic.where = rule
        condition = self.wording.condition(rule.condition)
        is_within, value = self.wording.conclusion(rule.terms[0], attribute)
        if is_within != ALWAYS:
            wish, kind = f"{attribute.name} in range", kind_of(attribute.domain)
            value = self.arithmetic.table(wish, kind, wish, (is_within, value))
        return Claim(rule, level, condition, value)


def by_level(claims: Sequence[Claim]) -> list[list[Claim]]:
    return [list(peers) for _, peers in groupby(claims, lambda claim: claim.level)]


def in_play(claim: Claim, proposal: Proposal | None) -> Condition:
    """That the claim is not false, and that no true rule outranks it."""
    if proposal is None or claim.level == 1:
        return possible(claim.condition)
    stands = possible(compare(proposal.level.name, "≥", float(claim.level)))
    return all_of([stands, possible(claim.condition)])


def _at_level(claim: Claim, proposal: Proposal) -> Condition:
    return Membership(proposal.level, (float(claim.level),))
