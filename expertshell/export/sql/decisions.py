"""How ranked rules give an attribute its value and status, in SQL."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from expertshell.engine import estimates
from expertshell.engine.decision import Decision
from expertshell.export.outline import Ranked, ranked
from expertshell.export.sql.leaves import are_leaves
from expertshell.export.sql.sheet import batches, case, joined
from expertshell.export.sql.terms import Terms
from expertshell.model.conditions import Constant
from expertshell.model.domains import Domain
from expertshell.model.rules import ClassSupport, MeanSupport, Rule
from expertshell.model.values import Value, show


class Answer(NamedTuple):
    value: str
    status: str
    firm: str  # the value as other rules see it: null unless it is decided


class Entry(NamedTuple):
    rule: Rule
    rank: int
    holds: str
    value: str

    @property
    def is_stated(self) -> bool:
        return isinstance(self.rule.terms[0], Constant)


class Tally:
    """Running totals. They take their terms in batches, so that no expression grows too deep."""

    def __init__(self, terms: Terms, title: str, domain: Domain) -> None:
        self.terms, self.title, self.domain = terms, title, domain
        self._columns: dict[str, str] = {}

    def add(self, name: str, operator: str, parts: Iterable[str]) -> None:
        if fresh := list(parts):
            earlier = [self._columns[name]] if name in self._columns else []
            self.set(name, joined(operator, earlier + fresh))

    def first(self, name: str, arms: Iterable[tuple[str, str]]) -> str:
        """The value of the first arm, in any batch, whose test is true."""
        earlier = [(f"{x} IS NOT NULL", x)] if (x := self._columns.get(name)) else []
        return self.set(name, self._case([*earlier, *arms]))

    def set(self, name: str, formula: str) -> str:
        self._columns[name] = self.terms.sheet.add(f"{self.title} {name}", formula)
        return self._columns[name]

    def likeliest(self, name: str, scores: Mapping[Value, str]) -> str:
        """Ties go to the value declared first."""
        sql, literal = self.terms.sql, self.terms.literal
        best = self.set(f"best {name}", sql.extreme("max", list(scores.values())))
        enough = f"{best} - {sql.number(estimates.TIE)}"
        return case(
            (f"{score} >= {enough}", literal(x, self.domain)) for x, score in scores.items()
        )

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def get(self, name: str, default: str) -> str:
        return self._columns.get(name, default)

    def __getitem__(self, name: str) -> str:
        return self.get(name, self.terms.sql.number(0))

    def _case(self, arms: list[tuple[str, str]]) -> str:
        for number, (test, value) in enumerate(arms):
            if test == self.terms.true:
                return case(arms[:number], value)
        return case(arms)


class Contest:
    """The columns that say which of a set of rules are in play, and what they come to."""

    def __init__(self, terms: Terms, decision: Decision, title: str) -> None:
        self.terms, self.attribute = terms, decision.attribute
        self.tally = Tally(terms, title, self.attribute.domain)
        self.entries: list[Entry] = []
        self.classes = estimates.classes(self.attribute.domain)
        self.is_tree = are_leaves(decision.base, decision.rules)
        rules = [Ranked(x, 1 if self.is_tree else rank) for x, rank in ranked(decision)]
        self._has_nil = any(x.support and not x.support.weight for x, _ in rules)
        conclusions: dict[int, set[object]] = {}
        for rule, rank in rules:
            conclusions.setdefault(rank, set()).add(rule.terms[0])
        self._contested = {rank for rank, values in conclusions.items() if len(values) > 1}
        for batch in batches(rules):
            entries = [self._entry(rule, rank) for rule, rank in batch]
            self.entries += entries
            self._descend(entries) if self.is_tree else self._weigh(entries)
            self._count(entries)
        self.shares = self._shares()
        self.answer = self._answer()

    def is_possible(self, holds: str) -> str:
        return holds if holds == self.terms.true else f"{holds} IS NOT {self.terms.false}"

    def in_play(self, entry: Entry) -> str:
        """Not false, and not outranked by a true rule."""
        if entry.rank == 1:
            return self.is_possible(entry.holds)
        tests = [self.is_possible(entry.holds)] * (not entry.rule.is_default)
        is_covered = self.entries[-1].rule.is_default  # so that some rule is always true
        top = self.top if is_covered else f"COALESCE({self.top}, {entry.rank})"
        tests.append(f"{top} >= {entry.rank}")
        if entry.rule.support and len(tests) > 1:  # each class will ask again
            return self.terms.sheet.named(" AND ".join(tests), f"rule {entry.rule.label} in play")
        return " AND ".join(tests)

    def _entry(self, rule: Rule, rank: int) -> Entry:
        holds = self.terms.premise(rule)
        with self.terms.blaming(rule):
            if isinstance(term := rule.terms[0], Constant):
                value = self.terms.literal(term.value, self.attribute.domain)
            else:
                formula = self.terms.value(term, self.attribute)
                value = self.terms.sheet.add(f"rule {rule.label} value", formula)
        return Entry(rule, rank, holds, value)

    def _descend(self, leaves: Sequence[Entry]) -> None:
        """A leaf that is true has no rival."""
        self.tally.first("decided", ((x.holds, x.value) for x in leaves))
        self.tally.add("has leaf", "OR", (x.holds for x in leaves))

    def _weigh(self, entries: Sequence[Entry]) -> None:
        """The rules come strongest first, so later ones never change what earlier ones found."""
        tally, possible = self.tally, self.is_possible
        self.top = tally.first("true rank", ((x.holds, str(x.rank)) for x in entries))
        self.best = tally.first("open rank", ((possible(x.holds), str(x.rank)) for x in entries))
        self.lead = tally.first("candidate", ((possible(x.holds), x.value) for x in entries))
        by_value: dict[str, list[str]] = {}
        for entry in entries:
            differs = f"{self.lead} <> {entry.value}"
            differs = differs if entry.is_stated else f"COALESCE({differs}, {self.terms.true})"
            by_value.setdefault(differs, []).append(self.in_play(entry))
        rivals = (
            f"{differs} AND ({joined('OR', tests)})" if tests[1:] else f"{differs} AND {tests[0]}"
            for differs, tests in by_value.items()
        )
        tally.add("has rival", "OR", rivals)
        if peers := [entry for entry in entries if entry.rank in self._contested]:
            valued = (
                x.holds if x.is_stated else f"{x.holds} AND {x.value} IS NOT NULL" for x in peers
            )
            first = tally.first("true value", zip(valued, (x.value for x in peers), strict=True))
            clashes = (
                f"{x.holds} AND {self.top} = {x.rank} AND {first} <> {x.value}" for x in peers
            )
            tally.add("has clash", "OR", clashes)
        tally.add(
            "has open rule", "OR", (f"{x.holds} IS NULL AND {self.in_play(x)}" for x in entries)
        )

    def _count(self, entries: Sequence[Entry]) -> None:
        """Sum the support of the rules in play, and what stands in for it if that is nil."""
        amounts: dict[str, list[str]] = {}
        supported = [entry for entry in entries if entry.rule.support]
        for entry in supported:
            for name, amount in self._amounts(entry.rule).items():
                if amount:
                    term = case([(self.in_play(entry), self.terms.sql.number(amount))], "0")
                    amounts.setdefault(name, []).append(term)
        for name, parts in amounts.items():
            self.tally.add(name, "+", parts)
        self.tally.add("has support", "OR", map(self.in_play, supported))
        lacking = (self.in_play(x) for x in entries if not x.rule.support)
        self.tally.add("lacks support", "OR", lacking)

    def _amounts(self, rule: Rule) -> dict[str, float]:
        support, conclusion = rule.support, rule.terms[0]
        if isinstance(support, MeanSupport):
            weighted = {"n": support.weight, "sum": support.weight * support.mean}
            return weighted | {"rules": 1, "means": support.mean}
        assert isinstance(support, ClassSupport)
        counts = {f"support {show(value)}": count for value, count in support.counts}
        is_stated = isinstance(conclusion, Constant)
        return counts | ({f"rules {show(conclusion.value)}": 1} if is_stated else {})  # type: ignore[union-attr]

    def _shares(self) -> dict[Value, str]:
        """Null where no rule in play has a class to count."""
        tally = self.tally
        if not self.classes or "has support" not in tally:
            return {}
        totals = {x: tally[f"support {show(x)}"] for x in self.classes}
        whole = tally.set("support", joined("+", list(totals.values())))
        if self._has_nil:
            counts = {x: tally[f"rules {show(x)}"] for x in self.classes}
            rules = tally.set("rules", joined("+", list(counts.values())))
        shares = {}
        for value, total in totals.items():
            share = f"{total} / NULLIF({whole}, 0)"
            if self._has_nil:
                share = f"COALESCE({share}, {counts[value]} / NULLIF({rules}, 0))"
            shares[value] = tally.set(f"share {show(value)}", share)
        return shares

    def _estimate(self) -> str:
        tally = self.tally
        if self.classes:
            value = tally.likeliest("share", self.shares)
        else:
            value = f"{tally['sum']} / NULLIF({tally['n']}, 0)"
            if self._has_nil:
                value = f"COALESCE({value}, {tally['means']} / NULLIF({tally['rules']}, 0))"
        if "lacks support" in tally:
            value = case([(f"NOT {tally['lacks support']}", value)])
        return tally.set("estimate", value)

    def _answer(self) -> Answer:
        tally = self.tally
        if not self.is_tree:
            is_decided = f"{self.top} IS NOT NULL AND NOT {tally['has rival']}"
            tally.set("decided", case([(is_decided, self.lead)]))
        value = firm = tally["decided"]
        arms = [(f"{firm} IS NOT NULL", "'decided'")]
        if "has clash" in tally:
            arms.append((f"{tally['has clash']} AND {self.best} = {self.top}", "'conflict'"))
        if "has support" in tally:
            arms.append((f"{(estimate := self._estimate())} IS NOT NULL", "'estimated'"))
        status = tally.set("status", case(arms, "'undecided'"))
        if "has support" in tally:
            value = tally.set("value", case([(f"{status} = 'estimated'", estimate)], firm))
        return Answer(value, status, firm)
