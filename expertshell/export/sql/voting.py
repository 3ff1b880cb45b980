"""Voters in SQL: the count, and whether the open voters could still turn it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from expertshell.engine.voting import Election
from expertshell.export.sql.decisions import Answer, Contest, Entry, Tally
from expertshell.export.sql.sheet import batches, case, grouped, joined
from expertshell.export.sql.terms import Terms
from expertshell.model.values import Value, show

# Past so many rules, testing them a second time takes fewer columns than carrying them along.
_CARRIED = 400
_COLUMNS = 1000  # about so many go to the voters that are counted together
_PAIRED = 4  # up to so many classes, each is weighed against each before the leader is known


class Ballot(NamedTuple):
    weight: str
    contest: Contest
    is_open: str
    open_down_to: str  # the weakest rank in play; null unless the voter is open

    @property
    def is_counted_tree(self) -> bool:
        """Such a voter has a value exactly where its classes have shares, and so whenever open."""
        contest = self.contest
        return contest.is_tree and bool(contest.shares) and "lacks support" not in contest.tally


class Count:
    def __init__(self, terms: Terms, election: Election) -> None:
        self.terms, self.election, self.sql = terms, election, terms.sql
        self.tally = Tally(terms, election.attribute.name, election.attribute.domain)
        self.ballots: list[Ballot] = []
        most_rules = max(len(decision.rules) for _, decision in election.voters)
        self.together = max(1, _COLUMNS // (2 * most_rules + 3 * len(election.classes) + 10))
        is_few = len(election.classes) <= _PAIRED or not election.by_shares
        self.is_paired = is_few and most_rules <= _CARRIED
        for voters in self._in_turn(election.voters):
            ballots = [self._ballot(x.weight, Contest(terms, rules, x.name)) for x, rules in voters]
            self.ballots += ballots
            self._add(ballots)

    def answer(self) -> Answer:
        tally, classes = self.tally, self.election.classes
        is_decided = f"NOT {tally['has open voter']}"
        if classes:
            totals = {x: tally[f"votes {show(x)}"] for x in classes}
            cast = f"NULLIF({tally.set('votes', joined('+', list(totals.values())))}, 0)"
            shares = {x: tally.set(f"share {show(x)}", f"{y} / {cast}") for x, y in totals.items()}
            leader = tally.set("leader", tally.likeliest("share", shares))
            is_decided += f" OR {self._is_safe(leader)}"
        else:
            leader = tally.set("mean", f"{tally['sum']} / NULLIF({tally['weight']}, 0)")
        arms = [(f"{leader} IS NULL", "'undecided'"), (is_decided, "'decided'")]
        arms += [(tally["has silent voter"], "'undecided'")] * ("has silent voter" in tally)
        status = tally.set("status", case(arms, "'estimated'"))
        value = tally.set("value", case([(f"{status} <> 'undecided'", leader)]))
        return Answer(
            value, status, tally.set("decided", case([(f"{status} = 'decided'", leader)]))
        )

    def _in_turn[Item](self, voters: Sequence[Item]) -> Iterator[Sequence[Item]]:
        """Each batch is done with before the next begins, so that its columns can be dropped."""
        for batch in batches(voters, self.together):
            yield batch
            self.terms.sheet.stage += len(voters) > self.together

    def _ballot(self, weight: float, contest: Contest) -> Ballot:
        own, status = contest.tally, contest.answer.status
        if contest.is_tree:
            is_open = f"{own['has leaf']} IS NULL"
            if not all(entry.is_stated for entry in contest.entries):
                is_open += f" OR {own['has leaf']} AND {contest.answer.firm} IS NULL"
            is_open = own.set("is open", is_open)
            return Ballot(self.sql.number(weight), contest, is_open, case([(is_open, "1")]))
        is_open = f"{status} IN ('estimated', 'undecided') AND {contest.best} IS NOT NULL"
        if self.election.by_shares and "has support" in own:
            # A voter that is decided may still divide its weight anew, as rules drop out.
            is_open += (
                f"\n  OR {status} = 'decided' AND {own['has open rule']} AND {own['has support']}"
            )
        is_open = own.set("is open", is_open)
        weakest = f"COALESCE({contest.top}, {contest.entries[-1].rank})"
        down_to = own.set("open down to", case([(is_open, weakest)]))
        return Ballot(self.sql.number(weight), contest, is_open, down_to)

    def _add(self, ballots: list[Ballot]) -> None:
        tally = self.tally
        values = [(x, x.contest.answer.value) for x in ballots]
        tally.add("has open voter", "OR", (x.is_open for x in ballots))
        silent = (f"{x.is_open} AND {y} IS NULL" for x, y in values if not x.is_counted_tree)
        tally.add("has silent voter", "OR", silent)
        if not self.election.classes:
            tally.add("weight", "+", (case([(f"{y} IS NULL", "0")], x.weight) for x, y in values))
            tally.add("sum", "+", (f"COALESCE({x.weight} * {y}, 0)" for x, y in values))
        for value in self.election.classes:
            votes = [(x, self._votes(x, value)) for x in ballots]
            tally.add(f"votes {show(value)}", "+", (y for _, y in votes))
            tally.add(f"firm {show(value)}", "+", (case([(x.is_open, "0")], y) for x, y in votes))
        for rival in self.election.classes if self.is_paired else ():
            for leader, name in self._pairings(rival).items():
                hopes = (self._hope(ballot, rival, leader) for ballot in ballots)
                tally.add(name, "+", filter(None, hopes))

    def _pairings(self, rival: Value) -> dict[Value | None, str]:
        """The name of a class's gain on each leader. In a plain vote the leader is no matter."""
        if not self.election.by_shares:
            return {None: f"gain {show(rival)}"}
        others = (x for x in enumerate(self.election.classes) if x[1] != rival)
        return {x: f"gain {show(rival)} on class {number + 1}" for number, x in others}

    def _hope(self, ballot: Ballot, rival: Value, leader: Value | None) -> str:
        """The most that one class could gain on another from a voter, or "" if nothing."""
        gains = []
        for entry in ballot.contest.entries:
            shares = self.election.prospect(entry.rule)
            gain = shares.get(rival, 0) - (0 if leader is None else shares.get(leader, 0))
            gains += [(gain, ballot.contest.in_play(entry))] * (gain > 0)
        arms = [(test, self.sql.number(gain)) for gain, test in sorted(gains, reverse=True)]
        best = case([(f"NOT {ballot.is_open}", "0"), *arms], "0")
        return f"{ballot.weight} * {best}" if arms else ""

    def _votes(self, ballot: Ballot, value: Value) -> str:
        """The part of its weight that a voter gives a class."""
        contest, chosen = ballot.contest, ballot.contest.answer.value
        if self.election.by_shares and ballot.is_counted_tree:
            return f"COALESCE({ballot.weight} * {contest.shares[value]}, 0)"
        arms = [(f"{chosen} = {self.terms.literal(value, self.tally.domain)}", ballot.weight)]
        if self.election.by_shares and contest.shares:
            divides = f"{chosen} IS NOT NULL"
            if "lacks support" in contest.tally:
                divides += f" AND NOT {contest.tally['lacks support']}"
            arms = arms * ("lacks support" in contest.tally)
            arms.insert(0, (divides, f"{ballot.weight} * {contest.shares[value]}"))
        return contest.tally.set(f"votes {show(value)}", case(arms, "0"))

    def _is_safe(self, leader: str) -> str:
        """Whether the leader wins even if each open voter does its worst, or abstains."""
        tally, classes = self.tally, self.election.classes
        labels = {x: self.terms.literal(x, tally.domain) for x in classes}
        if not self.is_paired:
            self._count_again(leader)
        elif self.election.by_shares:
            for rival in classes:
                arms = ((labels[x], tally[y]) for x, y in self._pairings(rival).items())  # type: ignore[index]
                tally.set(f"gain {show(rival)}", case(arms, self.sql.number(0), leader))
        firm = {x: tally[f"firm {show(x)}"] for x in classes}
        own = tally.set(
            "firm for leader", case(((labels[x], firm[x]) for x in classes), "", leader)
        )
        whole = self.sql.number(sum(voter.weight for voter, _ in self.election.voters))
        worst = {}
        for x in classes:
            lead = f"({firm[x]} - {own} + {tally[f'gain {show(x)}']}) / {whole}"
            worst[x] = tally.set(f"lead {show(x)}", case([(f"{leader} = {labels[x]}", "0")], lead))
        at_worst = tally.set("leader at worst", tally.likeliest("lead", worst))
        return f"{joined('+', list(firm.values()))} > 0 AND {at_worst} = {leader}"

    def _count_again(self, leader: str) -> None:
        """Now that the leader is known, what each class could gain on it."""
        is_carried = sum(len(x.contest.entries) for x in self.ballots) <= _CARRIED
        for ballots in self._in_turn(self.ballots):
            gains = [(x.weight, self._gains(x, leader, is_carried)) for x in ballots]
            for name in (f"gain {show(rival)}" for rival in self.election.classes):
                parts = (f"{weight} * {x[name]}" for weight, x in gains if name in x)
                self.tally.add(name, "+", parts)

    def _gains(self, ballot: Ballot, leader: str, is_carried: bool) -> Tally:
        """The most that each class could gain on the leader from one voter."""
        gains = Tally(self.terms, ballot.contest.tally.title, self.tally.domain)
        for entries in batches(ballot.contest.entries):
            hopes: dict[str, list[str]] = {}
            for entry in entries:
                prospect = {x: y for x, y in self.election.prospect(entry.rule).items() if y}
                kept = self._kept(ballot, entry, leader, prospect, is_carried)
                for value, share in prospect.items():
                    hope = f"{self.sql.number(share)} - {kept}"
                    hopes.setdefault(f"gain {show(value)}", []).append(hope)
            for name, parts in hopes.items():
                gains.set(name, self.sql.extreme("max", [gains[name], *parts]))
        return gains

    def _kept(
        self,
        ballot: Ballot,
        entry: Entry,
        leader: str,
        shares: dict[Value, float],
        is_carried: bool,
    ) -> str:
        """The leader's share if this rule decides for an open voter; all, if it cannot."""
        holds = entry.holds if is_carried else grouped(self.terms.condition(entry.rule.condition))
        in_play = f"{ballot.open_down_to} >= {entry.rank} AND {ballot.contest.is_possible(holds)}"
        literal, number = self.terms.literal, self.sql.number
        arms = [(literal(x, self.tally.domain), number(y)) for x, y in shares.items()]
        share = case(arms * self.election.by_shares, "0", leader)
        return self.terms.sheet.add(
            f"rule {entry.rule.label} for leader", case([(in_play, share)], "1")
        )
