"""The policies `vote` and `mean`: the count of the voters' ballots."""

from collections.abc import Sequence

from expertshell.engine.estimates import TIE
from expertshell.export.firsthit.arithmetic import Arithmetic
from expertshell.export.firsthit.ballots import Ballot, Ballots
from expertshell.export.firsthit.steps import Field, Row, Step, formula
from expertshell.model.conditions import (
    ALWAYS,
    Constant,
    Expression,
    Operation,
    Reference,
    all_of,
    compare,
)

_LONGEST_SUM = 25  # terms in one formula: engines read a sum by recursion


class Count:
    def __init__(self, form: Ballots, ballots: Sequence[Ballot]) -> None:
        self.form, self.ballots = form, ballots
        self.plan, self.arithmetic = form.plan, form.arithmetic

    def write(self) -> None:
        totals = [
            _sum(
                self.arithmetic,
                f"total {heading}",
                [_times(x.weight, x.shares[n]) for x in self.ballots],
            )
            for n, heading in enumerate(self.form.headings)
        ]
        if not self.form.classes:
            rows = [Row(ALWAYS, (Operation("/", tuple(totals)),))]
            purpose = "The voters' weighted mean."
        elif any(ballot.prospects for ballot in self.ballots):
            rows = self._safe_leader(totals)
            purpose = "The leading class, unless the open voters could turn the vote."
        else:
            rows = [
                row._replace(values=row.values[:1])
                for row in leader_rows(self.arithmetic, self.form.classes, totals)
            ]
            purpose = "The leading class. A tie goes to the first."
        name = self.form.attribute.name
        self.plan.add(Step(name, (Field(name, self.form.kind, name),), tuple(rows), purpose))

    def _safe_leader(self, totals: list[Reference]) -> list[Row]:
        fresh = self.plan.names.fresh
        outputs = (
            Field(fresh("leader value"), self.form.kind, "value"),
            Field(fresh("leader place"), "number", "place"),
            Field(fresh("leader total"), "number", "total"),
        )
        rows = leader_rows(self.arithmetic, self.form.classes, totals)
        leader, place, lead = self.plan.add(Step(fresh("leader"), outputs, tuple(rows)))
        tie = TIE * sum(ballot.weight for ballot in self.ballots)
        rows = []
        for n, (heading, total) in enumerate(zip(self.form.headings, totals, strict=True)):
            hopes = [_times(x.weight, x.prospects[n]) for x in self.ballots if x.prospects]
            gain = _sum(
                self.arithmetic,
                f"best margin of {heading}",
                [Operation("-", (total, lead)), *hopes],
            )
            draws = compare(place.name, ">", n + 1.0), compare(gain.name, "≥", -tie)
            wins = compare(place.name, "<", n + 1.0), compare(gain.name, ">", tie)
            rows += [Row(all_of(x), (None,), f"{heading} may yet win") for x in (draws, wins)]
        return [*rows, Row(ALWAYS, (leader,))]


def leader_rows(
    arithmetic: Arithmetic, classes: Sequence[Constant], totals: list[Reference]
) -> list[Row]:
    """Rows that give the leading class, its place in the list, and its total."""
    cast = _sum(arithmetic, "votes cast", totals)
    most = Operation("max", tuple(totals)) if totals[1:] else totals[0]
    least = formula("most - tie * cast", most=most, tie=Constant(TIE), cast=cast)
    bar, has_votes = _sum(arithmetic, "enough to lead", [least]), compare(cast.name, ">", 0.0)
    return [
        Row(
            all_of([has_votes, arithmetic.test(total, "≥", bar)]),
            (value, Constant(float(place)), total),
        )
        for place, (value, total) in enumerate(zip(classes, totals, strict=True), 1)
    ]


def _sum(arithmetic: Arithmetic, heading: str, terms: Sequence[Expression]) -> Reference:
    """From left to right, as the shell adds."""
    total = terms[0]
    for count, term in enumerate(terms[1:], 1):
        if count % _LONGEST_SUM == 0:
            total = _sum(arithmetic, heading, [total])
        total = Operation("+", (total, term))
    return arithmetic.table(heading, "number", heading, (ALWAYS, total))


def _times(weight: float, share: Expression) -> Expression:
    return share if weight == 1 else Operation("*", (Constant(weight), share))
