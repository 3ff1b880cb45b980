"""The estimate of a goal that its rules leave open: the summed SUPPORT of those in play."""

from collections.abc import Iterable, Sequence

from expertshell.engine.estimates import classes
from expertshell.export.firsthit.decisions import Claim, Decisions, in_play
from expertshell.export.firsthit.steps import Field, Row, Step, carried, kind_of
from expertshell.export.firsthit.voting import leader_rows
from expertshell.model.conditions import ALWAYS, Constant, Known, Operation, Reference, compare
from expertshell.model.rules import Attribute, ClassSupport, MeanSupport
from expertshell.model.values import show


class Estimate:
    def __init__(self, decisions: Decisions, goal: Attribute, claims: Sequence[Claim]) -> None:
        """Other rules see only what is decided, so that gets a field of its own."""
        self.decisions, self.goal, self.claims = decisions, goal, claims
        self.plan, self.arithmetic = decisions.plan, decisions.arithmetic
        self.decided = self.plan.names.fresh(f"{goal.name} decided")
        proposal = decisions.write(self.decided, goal, claims)
        self.proposal = proposal or decisions.propose(goal.name, goal, claims)
        self.arithmetic.stand_ins[goal.name] = Reference(self.decided)

    def write(self) -> None:
        name, claims = self.goal.name, self.claims
        rows = [Row(Known(self.decided), (Reference(self.decided),), "it is decided")]
        if self.decisions.may_conflict(claims):
            conflict = self.decisions.conflict(name, claims, self.proposal)
            rows.append(Row(conflict, (None,), "true rules disagree"))
        rows += [
            Row(in_play(x, self.proposal), (None,), f"{x.title} is open, and has no SUPPORT")
            for x in claims
            if not x.rule.support
        ]
        rows += self._likeliest() if classes(self.goal.domain) else self._mean()
        output = Field(name, kind_of(self.goal.domain), name)
        self.plan.add(Step(name, (output,), tuple(rows), "The decided value, or else an estimate."))

    def _likeliest(self) -> list[Row]:
        """If all the counts are nil, each rule counts once for its own value."""
        counts = [
            (claim, dict(claim.rule.support.counts))
            for claim in self.claims
            if isinstance(claim.rule.support, ClassSupport)
        ]
        tallies = [counts]
        if nil := [claim for claim, own in counts if not any(own.values())]:
            terms = ((claim, claim.rule.terms[0]) for claim in nil)
            tallies.append([(x, {term.value: 1.0}) for x, term in terms if type(term) is Constant])
        values, rows = classes(self.goal.domain), []
        labels = [Constant(carried(value, kind_of(self.goal.domain))) for value in values]
        for tally in tallies:
            totals = [
                self._total(f"support for {show(x)}", ((y, own.get(x, 0.0)) for y, own in tally))
                for x in values
            ]
            rows += leader_rows(self.arithmetic, labels, totals)
        return [Row(row.condition, row.values[:1], "an estimate") for row in rows]

    def _mean(self) -> list[Row]:
        """If all the counts are nil, each rule counts once."""
        means = [(x, x.rule.support) for x in self.claims if type(x.rule.support) is MeanSupport]
        nil = [(claim, MeanSupport(1.0, own.mean)) for claim, own in means if not own.weight]
        rows = []
        for tally in filter(None, (means, nil)):
            weight = self._total("support", ((claim, own.weight) for claim, own in tally))
            total = self._total("weighted means", ((x, own.weight * own.mean) for x, own in tally))
            mean = Operation("/", (total, weight))
            rows.append(Row(compare(weight.name, ">", 0.0), (mean,), "an estimate"))
        return rows

    def _total(self, heading: str, amounts: Iterable[tuple[Claim, float]]) -> Reference:
        rows = [Row(in_play(x, self.proposal), (Constant(n),), x.title) for x, n in amounts if n]
        rows.append(Row(ALWAYS, (Constant(0.0),)))
        name = self.plan.names.fresh(heading)
        step = Step(name, (Field(name, "number", heading),), tuple(rows), adds=True)
        return self.plan.add(step)[0]
