"""The policies `vote` and `mean`: a table for each voter's ballot, then the count.

A ballot is a row of numbers. They are zeros if the voter abstains, and unknown if an unknown input
leaves it open, which makes the totals unknown too.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from expertshell.engine import estimates
from expertshell.export.firsthit.decisions import Claim, Decisions, by_level
from expertshell.export.firsthit.logic import unknown
from expertshell.export.firsthit.steps import Field, Row, Step, carried, formula, kind_of, nothing
from expertshell.export.refusal import refusal
from expertshell.model.conditions import (
    ALWAYS,
    Constant,
    Expression,
    Operation,
    Reference,
    all_of,
    compare,
    names_in,
)
from expertshell.model.rules import Attribute, Policy, Voter
from expertshell.model.values import show

_ZERO, _ONE = Constant(0.0), Constant(1.0)
_LONGEST_SUM = 25  # terms in one formula: engines read a sum by recursion


class Election:
    def __init__(self, decisions: Decisions, attribute: Attribute) -> None:
        self.decisions, self.attribute = decisions, attribute
        self.plan, self.arithmetic = decisions.plan, decisions.arithmetic
        self.classes = estimates.classes(attribute.domain)
        self.by_shares = attribute.policy is Policy.MEAN and bool(self.classes)
        self.headings = [show(x) for x in self.classes] or [attribute.name, "votes"]
        rules = sorted(decisions.base.rules_for[attribute.name], key=lambda rule: rule.voter)
        own = {name: list(group) for name, group in groupby(rules, lambda rule: rule.voter)}
        self.voters = [
            (voter, decisions.claims(attribute, own[voter.name]))
            for voter in decisions.base.voters
            if voter.name in own
        ]

    def write(self) -> None:
        ballots = [self._ballot(voter, claims) for voter, claims in self.voters]
        self.arithmetic.where = self.attribute
        weights = [Constant(voter.weight) for voter, _ in self.voters]
        totals = [
            self._sum(f"{heading} total", list(map(_times, weights, column)))
            for heading, column in zip(self.headings, zip(*ballots, strict=True), strict=True)
        ]
        if self.classes:
            rows, purpose = self._majority(totals), "The first class that no other leads."
        else:
            mean = Operation("/", tuple(totals))
            rows, purpose = [Row(ALWAYS, (mean,))], "The voters' weighted mean."
        name = self.attribute.name
        output = Field(name, kind_of(self.attribute.domain), name)
        self.plan.add(Step(name, (output,), tuple(rows), self.attribute, purpose))

    def _majority(self, totals: list[Reference]) -> list[Row]:
        cast = self._sum("votes cast", totals)
        most = Operation("max", tuple(totals)) if totals[1:] else totals[0]
        least = formula("most - tie * cast", most=most, tie=Constant(estimates.TIE), cast=cast)
        bar = self.arithmetic.table("enough to win", "number", "enough to win", (ALWAYS, least))
        kind, has_votes = kind_of(self.attribute.domain), compare(cast.name, ">", 0.0)
        return [
            Row(
                all_of([has_votes, self.arithmetic.test(x, "≥", bar)]),
                (Constant(carried(value, kind)),),
            )
            for value, x in zip(self.classes, totals, strict=True)
        ]

    def _sum(self, heading: str, terms: Sequence[Expression]) -> Reference:
        """From left to right, as the shell adds."""
        total = terms[0]
        for count, term in enumerate(terms[1:], 1):
            if count % _LONGEST_SUM == 0:
                total = self.arithmetic.table(heading, "number", heading, (ALWAYS, total))
            total = Operation("+", (total, term))
        return self.arithmetic.table(heading, "number", heading, (ALWAYS, total))

    def _ballot(self, voter: Voter, claims: list[Claim]) -> list[Reference]:
        fresh = self.plan.names.fresh
        shares = [Field(fresh(f"{voter.name} {x}"), "number", x) for x in self.headings]
        purpose = f"The ballot of the voter {voter.name}, whose weight is {show(voter.weight)}."
        abstention = (_ZERO,) * len(shares)
        if not self.decisions.may_conflict(claims):
            rows = [*self._rows(claims, shares), Row(ALWAYS, abstention, "it abstains")]
            return self._add(voter.name, shares, rows, purpose)
        outputs = [
            *(share._replace(name=fresh(f"{share.name} proposed")) for share in shares),
            Field(fresh(f"{voter.name} value"), kind_of(self.attribute.domain), "value"),
            Field(fresh(f"{voter.name} level"), "number", "level"),
        ]
        rows = [*self._rows(claims, outputs), Row(ALWAYS, (*abstention, None, None), "it abstains")]
        *proposed, value, level = self._add(f"{voter.name} rules", outputs, rows, purpose)
        rows = [
            Row(
                self.decisions.rivalry(x, value, level, lambda c: c),
                abstention,
                f"{x.title} disagrees",
            )
            for x in claims
        ]
        is_open = Row(unknown(proposed[0].name), nothing(shares), "it is open")
        rows = [is_open, *rows, Row(ALWAYS, tuple(proposed), "no rule disagrees")]
        return self._add(voter.name, shares, rows, "The ballot, unless the voter's rules conflict.")

    def _add(
        self, wish: str, outputs: list[Field], rows: list[Row], purpose: str
    ) -> list[Reference]:
        name = self.plan.names.fresh(wish)
        return self.plan.add(Step(name, tuple(outputs), tuple(rows), self.attribute, purpose))

    def _rows(self, claims: list[Claim], outputs: list[Field]) -> list[Row]:
        """A row for each rule. Before any that an unknown input could overrule is one for that."""
        rows: list[Row] = []
        known: set[str] = set()
        for peers in by_level(claims):
            read = (
                name for x in peers for node in (x.condition, x.value) for name in names_in(node)
            )
            fresh = [name for name in dict.fromkeys(read) if name not in known]
            known.update(fresh)
            guards = [Row(unknown(name), nothing(outputs), "it is open") for name in fresh]
            # A true rule without SUPPORT puts all the weight on its value, whatever its peers have.
            peers.sort(key=lambda claim: claim.rule.support is not None)
            ballots = [
                Row(
                    x.condition,
                    (*self._shares(x), x.value, Constant(float(x.level)))[: len(outputs)],
                    x.note,
                )
                for x in peers
            ]
            rows += guards + ballots if self._overlap(peers) else ballots + guards
        return rows

    def _overlap(self, peers: list[Claim]) -> bool:
        groups = self.decisions.overlaps(peers)
        for group in groups if self.by_shares else ():
            supported: dict[Expression, list[Claim]] = {}
            for claim in group:
                if claim.rule.support:
                    supported.setdefault(claim.value, []).append(claim)
            for one, other, *_ in (
                x for y in supported.values() for x in self.decisions.overlaps(y)
            ):
                construct = "the summed SUPPORT of a voter's rules that may both apply"
                hint = f"Give it another PRIORITY than {one.title}, or count BY vote."
                raise refusal(self.arithmetic.target, construct, other.rule, hint)
        return bool(groups)

    def _shares(self, claim: Claim) -> list[Expression]:
        if not self.classes:
            return [claim.value, _ONE]
        rule = claim.rule if self.by_shares else replace(claim.rule, support=None)
        return list(map(Constant, estimates.shares([rule], self.attribute.domain).values()))


def _times(weight: Constant, share: Expression) -> Expression:
    return share if weight == _ONE else Operation("*", (weight, share))
