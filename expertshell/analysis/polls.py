"""How voters give an attribute its value: the policies `vote` and `mean`."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import z3

from expertshell.analysis.logic import (
    Amount,
    Formula,
    Symbolic,
    Word,
    at_least,
    both,
    choose,
    either,
    gathered,
    implies,
    negation,
    numeral,
    some,
    total,
)
from expertshell.analysis.rulings import Contest, beats
from expertshell.analysis.search import refutes
from expertshell.engine.voting import Election
from expertshell.model.values import Value

if TYPE_CHECKING:
    from expertshell.analysis.encoding import Encoding


class Poll:
    """A class is decided when it wins even if each open voter does its worst."""

    conflict: Formula = False  # a voter whose rules disagree abstains

    def __init__(self, encoding: Encoding, election: Election) -> None:
        self._space = encoding.space
        self._election = election
        self._overlapping: dict[Contest, bool] = {}
        self.voters = [
            (voter.weight, encoding.contest(decision)) for voter, decision in election.voters
        ]

    @cached_property
    def is_open(self) -> Formula:
        return some(self._open)

    @cached_property
    def gap(self) -> Formula:
        return negation(self._is_cast if self.is_open is False else self.value.known)

    @cached_property
    def may_estimate(self) -> Formula:
        return both(self.is_open, self.gap)

    @cached_property
    def value(self) -> Symbolic:
        classes = self._election.classes
        if not classes:
            return self._mean()
        firm = {value: self._firm_weight(value) for value in classes}
        wins = {
            x: beats(x, {y: firm[x] - firm[y] - self._threat(x, y) for y in classes})
            for x in classes
        }
        known = both(self._is_cast, implies(self.is_open, some(wins.values())))
        return Word({value: both(self._is_cast, x) for value, x in wins.items()}, known)

    @cached_property
    def _open(self) -> list[Formula]:
        """A voter that is decided may still divide its weight anew, as open rules drop out."""
        if not self._election.by_shares:
            return [contest.is_open for _, contest in self.voters]
        return [either(contest.is_open, _may_shift(contest)) for _, contest in self.voters]

    @cached_property
    def _firm(self) -> list[Formula]:
        pairs = zip(self.voters, self._open, strict=True)
        return [both(contest.value.known, negation(is_open)) for (_, contest), is_open in pairs]

    @cached_property
    def _is_cast(self) -> Formula:
        return some(self._firm)

    def _firm_weight(self, value: Value) -> Any:
        context, pairs = self._space.context, zip(self.voters, self._firm, strict=True)
        if not self._election.by_shares:
            return total(
                ((both(firm, x.value.equals(value)), w) for (w, x), firm in pairs), context
            )
        shares = (
            numeral(weight, context) * choose(firm, self._share(contest, value), 0)
            for (weight, contest), firm in pairs
        )
        return z3.Sum(numeral(0, context), *shares)

    def _share(self, contest: Contest, value: Value) -> Any:
        """The part of a firm voter's weight that goes to a class."""
        context, standings = self._space.context, contest.standings
        plain = total([(contest.value.equals(value), 1)], context)
        if not any(x.rule.support for x in standings):
            return plain
        shares = ((self._election.shares(x.rule).get(value), x.in_play) for x in standings)
        share = total(((holds, number) for number, holds in gathered(shares).items()), context)
        several = at_least(2, (x.in_play for x in standings))
        if not self._overlaps(contest, several):
            return share
        # Several rules pool their counts. Those that count nothing count once, if all do.
        counts = [(x.in_play, dict(x.rule.support.counts)) for x in standings if x.rule.support]
        whole = total(((holds, sum(x.values())) for holds, x in counts), context)
        pooled = total(((holds, x.get(value)) for holds, x in counts), context) / whole
        is_plain = either(whole == 0, *(x.in_play for x in standings if not x.rule.support))
        return choose(several, choose(is_plain, plain, pooled), share)

    def _overlaps(self, contest: Contest, several: Formula) -> bool:
        """The leaves of a tree never do, which keeps the sums linear."""
        if contest not in self._overlapping:
            crowded = both(several, negation(contest.is_unsettled))
            self._overlapping[contest] = not refutes(self._space, crowded)
        return self._overlapping[contest]

    def _threat(self, leader: Value, rival: Value) -> Any:
        """The most that the open voters could gain for the rival."""
        election, context = self._election, self._space.context
        threats = [numeral(0, context)]
        for (weight, contest), is_open in zip(self.voters, self._open, strict=True):
            if is_open is False or leader == rival:
                continue
            prospects = ((election.prospect(x.rule), x.in_play) for x in contest.standings)
            gains = gathered(
                (x.get(rival, 0) - election.by_shares * x.get(leader, 0), in_play)
                for x, in_play in prospects
            )
            most = numeral(0, context)
            for gain in sorted(x for x in gains if x > 0):
                most = choose(both(is_open, gains[gain]), numeral(weight * gain, context), most)
            threats.append(most)
        return z3.Sum(threats)

    def _mean(self) -> Amount:
        context = self._space.context
        zero, pairs = numeral(0, context), list(zip(self.voters, self._firm, strict=True))
        amounts = (
            choose(firm, numeral(weight, context) * contest.value.term, zero)  # type: ignore[union-attr]
            for (weight, contest), firm in pairs
        )
        whole = total(((firm, weight) for (weight, _), firm in pairs), context)
        return Amount(z3.Sum(zero, *amounts) / whole, both(self._is_cast, negation(self.is_open)))


def _may_shift(contest: Contest) -> Formula:
    if contest.is_unsettled is False:
        return False
    supported = some(x.in_play for x in contest.standings if x.rule.support)
    return both(contest.is_unsettled, supported, negation(contest.conflict))
