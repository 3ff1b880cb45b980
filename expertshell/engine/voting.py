"""Voters: the policies `vote` and `mean`."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from expertshell.engine import estimates
from expertshell.engine.decision import Decision
from expertshell.engine.evaluation import Evaluator
from expertshell.engine.memory import UNDECIDED, Memory, Outcome, Status
from expertshell.model.rules import Attribute, ClassSupport, Policy, Rule, Voter
from expertshell.model.values import Value


class Ballot(NamedTuple):
    """What one voter says. It abstains if none of its rules applies, or if they conflict."""

    voter: Voter
    decision: Decision
    outcome: Outcome
    shares: dict[Value, float]  # how it divides its weight now
    prospects: list[dict[Value, float]]  # how it could, while it is still open

    @property
    def is_open(self) -> bool:
        return bool(self.prospects)


class Election:
    def __init__(self, evaluator: Evaluator, attribute: Attribute) -> None:
        self.attribute = attribute
        self.classes = estimates.classes(attribute.domain)
        self.by_shares = attribute.policy is Policy.MEAN and bool(self.classes)
        rules: dict[str, list[Rule]] = {}
        for rule in evaluator.base.rules_for[attribute.name]:
            rules.setdefault(rule.voter, []).append(rule)
        self.voters = [
            (voter, Decision(evaluator, attribute, rules[voter.name]))
            for voter in evaluator.base.voters
            if voter.name in rules
        ]
        self._sure: dict[tuple[str, int], Ballot] = {}

    def fire(self, memory: Memory) -> None:
        outcome = memory.outcomes[self.attribute.name] = self._count(self.ballots(memory))
        if outcome.status is Status.DECIDED:
            memory.values[self.attribute.name] = outcome.value

    def ballots(self, memory: Memory) -> list[Ballot]:
        return [self._ballot(voter, decision, memory) for voter, decision in self.voters]

    def tally(self, ballots: list[Ballot]) -> dict[Value, float]:
        """Each value's share of the weight that was cast."""
        totals = dict.fromkeys(self.classes, 0.0)
        for ballot in ballots:
            for value, share in ballot.shares.items():
                totals[value] += ballot.voter.weight * share
        cast = sum(totals.values())
        return {value: total / cast for value, total in totals.items()} if cast else {}

    def scores(self, memory: Memory, outcome: Outcome) -> dict[Value, float]:
        return {} if outcome.value is None else self.tally(self.ballots(memory))

    def wanting(self, name: str, memory: Memory) -> Iterator[str]:
        if memory.outcomes[name].status is not Status.DECIDED:
            for ballot in self.ballots(memory):
                if ballot.is_open:
                    yield from ballot.decision.open_names(memory)

    def _ballot(self, voter: Voter, decision: Decision, memory: Memory) -> Ballot:
        true, in_play = decision.in_play(memory)
        if true != in_play or true.bit_count() != 1 or not self.classes:
            return self._cast(voter, decision, memory)
        # Where one rule decides alone, the ballot is the same in every case.
        key = voter.name, true.bit_length()
        return self._sure.get(key) or self._sure.setdefault(
            key, self._cast(voter, decision, memory)
        )

    def _cast(self, voter: Voter, decision: Decision, memory: Memory) -> Ballot:
        outcome = decision.decide(memory)
        shares: dict[Value, float] = {}
        if outcome.value is not None and self.classes:
            shares = decision.scores(memory, outcome) if self.by_shares else {outcome.value: 1.0}
        true, in_play = decision.in_play(memory)
        # A voter that is decided may still divide its weight anew, as rules with support drop out.
        may_shift = self.by_shares and true != in_play and in_play & ~decision.unsupported
        is_firm = outcome.status is Status.CONFLICT or (
            outcome.status is Status.DECIDED and not may_shift
        )
        prospects = [] if is_firm else list(map(self.prospect, decision.listed(in_play)))
        return Ballot(voter, decision, outcome, shares, prospects)

    def shares(self, rule: Rule) -> dict[Value, float]:
        """How a voter divides its weight when this rule alone decides for it."""
        if self.by_shares and rule.support:
            return estimates.shares([rule], self.attribute.domain)
        return {rule.terms[0].value: 1.0} if self.classes else {}  # type: ignore[union-attr]

    def prospect(self, rule: Rule) -> dict[Value, float]:
        """The most that an open rule can bring each class: an estimate may go to any it counts."""
        if self.by_shares or not isinstance(rule.support, ClassSupport):
            return self.shares(rule)
        return self.shares(rule) | {value: 1.0 for value, count in rule.support.counts if count}

    def _count(self, ballots: list[Ballot]) -> Outcome:
        open_ballots = [ballot for ballot in ballots if ballot.is_open]
        value = self._winner(ballots)
        if value is None:
            return UNDECIDED
        if not open_ballots or (self.classes and self._is_safe(value, ballots)):
            return Outcome(Status.DECIDED, value)
        if all(ballot.outcome.value is not None for ballot in open_ballots):
            return Outcome(Status.ESTIMATED, value)
        return UNDECIDED

    def _winner(self, ballots: list[Ballot]) -> Value | None:
        if self.classes:
            return estimates.likeliest(self.tally(ballots))
        # Added one by one, as in bulk and in scikit-learn: `sum` rounds otherwise.
        whole = total = 0.0
        for ballot in ballots:
            if isinstance(value := ballot.outcome.value, int | float):
                whole, total = whole + ballot.voter.weight, total + ballot.voter.weight * value
        return total / whole if whole else None

    def _is_safe(self, leader: Value, ballots: list[Ballot]) -> bool:
        """Whether the leader wins even if each open voter does its worst, or abstains."""
        firm = [ballot for ballot in ballots if not ballot.is_open]
        leads = dict.fromkeys(self.classes, 0.0)
        for ballot, rival in product(ballots, set(self.classes) - {leader}):
            gain = ballot.shares.get(rival, 0) - ballot.shares.get(leader, 0)
            if ballot.is_open:
                gains = (
                    x.get(rival, 0) - self.by_shares * x.get(leader, 0) for x in ballot.prospects
                )
                gain = max(0, *gains)
            leads[rival] += ballot.voter.weight * gain
        whole = sum(ballot.voter.weight for ballot in ballots)
        worst = {rival: lead / whole for rival, lead in leads.items()}
        return any(ballot.shares for ballot in firm) and estimates.likeliest(worst) == leader
