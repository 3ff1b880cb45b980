"""A voter's ballot: a share for each class or, for a number, the value and a count of 1.

The shares are zeros if the voter abstains. If it is open they are unknown, and so are the totals;
or else the ballot says what the voter may yet give each class.
"""

from dataclasses import replace
from typing import NamedTuple

from expertshell.engine import estimates
from expertshell.export.firsthit.decisions import Claim, Decisions, by_level, in_play
from expertshell.export.firsthit.logic import unknown
from expertshell.export.firsthit.steps import Field, Row, Step, carried, kind_of
from expertshell.export.refusal import refusal
from expertshell.model.conditions import (
    ALWAYS,
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Reference,
    names_in,
)
from expertshell.model.rules import Attribute, Policy, Voter
from expertshell.model.values import show

ZERO, ONE = Constant(0.0), Constant(1.0)


class Ballot(NamedTuple):
    weight: float
    shares: list[Reference]
    prospects: list[Reference]  # by class; none unless an open voter leaves the shares known


class Ballots:
    def __init__(self, decisions: Decisions, attribute: Attribute) -> None:
        self.decisions, self.attribute = decisions, attribute
        self.plan, self.arithmetic = decisions.plan, decisions.arithmetic
        self.kind = kind_of(attribute.domain)
        classes = estimates.classes(attribute.domain)
        self.classes = [Constant(carried(value, self.kind)) for value in classes]
        self.headings = [show(value) for value in classes] or [attribute.name, "votes"]
        self._by_shares = attribute.policy is Policy.MEAN and bool(classes)
        self._abstention = (ZERO,) * len(self.headings)
        self._open = (None,) * len(self.headings)

    def plain(self, voter: Voter, claims: list[Claim]) -> Ballot:
        """The rules as one table. The voter counts as open if a value that they test is unknown."""
        levels = by_level(claims)
        rows, known = [], set[str]()
        if self.decisions.may_conflict(claims):
            proposal = self.decisions.propose(voter.name, self.attribute, claims)
            conflict = self.decisions.conflict(voter.name, claims, proposal)
            rows = [*self._guards(claims, known), Row(conflict, self._abstention, "it abstains")]
        for peers in levels:
            # A true rule without SUPPORT puts all the weight on its value, whatever its peers have.
            peers.sort(key=lambda claim: claim.rule.support is not None)
            own = [Row(x.condition, self._shares(x), x.note) for x in peers]
            guards = self._guards(peers, known)
            rows += guards + own if self._may_overlap(peers) else own + guards
        return Ballot(voter.weight, self._write(voter, rows), [])

    def wary(self, voter: Voter, claims: list[Claim]) -> Ballot:
        """For rules without SUPPORT: exactly what they decide, or else what they still could."""
        name = self.plan.names.fresh(f"{voter.name} says")
        proposal = self.decisions.write(name, self.attribute, claims)
        conflicts: list[Condition] = []
        if proposal and self.decisions.may_conflict(claims):
            conflicts = [self.decisions.conflict(voter.name, claims, proposal)]
        if not self.classes:
            rows = [
                Row(Known(name), (Reference(name), ONE)),
                *(Row(conflict, self._abstention, "it abstains") for conflict in conflicts),
                *(Row(in_play(x, proposal), self._open, f"{x.title} is open") for x in claims),
            ]
            return Ballot(voter.weight, self._write(voter, rows), [])
        rows = [Row(Membership(Reference(name), (x.value,)), self._all_on(x)) for x in self.classes]
        firm = [(condition, ZERO) for condition in (Known(name), *conflicts)]
        prospects = []
        for value, heading in zip(self.classes, self.headings, strict=True):
            hopes = [(in_play(x, proposal), ONE) for x in claims if x.value == value]
            wish = f"{voter.name} may yet say {heading}"
            cases = *firm, *hopes, (ALWAYS, ZERO)
            prospects.append(self.arithmetic.table(wish, "number", wish, *cases))
        return Ballot(voter.weight, self._write(voter, rows), prospects)

    def _write(self, voter: Voter, rows: list[Row]) -> list[Reference]:
        fresh = self.plan.names.fresh
        outputs = tuple(Field(fresh(f"{voter.name} {x}"), "number", x) for x in self.headings)
        if not rows or rows[-1].condition != ALWAYS:
            rows = [*rows, Row(ALWAYS, self._abstention, "it abstains")]
        purpose = f"The ballot of the voter {voter.name}, whose weight is {show(voter.weight)}."
        return self.plan.add(Step(fresh(voter.name), outputs, tuple(rows), purpose))

    def _guards(self, claims: list[Claim], known: set[str]) -> list[Row]:
        """A row for each field that these are the first to read."""
        read = (name for x in claims for node in (x.condition, x.value) for name in names_in(node))
        fresh = [name for name in dict.fromkeys(read) if name not in known]
        known.update(fresh)
        return [Row(unknown(name), self._open, "it is open") for name in fresh]

    def _may_overlap(self, peers: list[Claim]) -> bool:
        groups = self.decisions.overlaps(peers)
        for group in groups if self._by_shares else ():
            for value in self.classes:
                allies = [claim for claim in group if claim.value == value and claim.rule.support]
                for one, other, *_ in self.decisions.overlaps(allies):
                    construct = "the summed SUPPORT of a voter's rules that may both apply"
                    hint = f"Give it another PRIORITY than {one.title}, or count BY vote."
                    raise refusal(self.arithmetic.target, construct, other.rule, hint)
        return bool(groups)

    def _shares(self, claim: Claim) -> tuple[Expression, ...]:
        if not self.classes:
            return claim.value, ONE
        rule = claim.rule if self._by_shares else replace(claim.rule, support=None)
        return tuple(map(Constant, estimates.shares([rule], self.attribute.domain).values()))

    def _all_on(self, value: Constant) -> tuple[Expression, ...]:
        return tuple(ONE if other == value else ZERO for other in self.classes)
