"""MYCIN's certainty factors in SQL. Each has three ends: the least it can be, now, and the most."""

from collections.abc import Sequence

from expertshell.engine.certainty import THRESHOLD, Certainty
from expertshell.engine.estimates import classes
from expertshell.export.beliefs import Believed, Crisp, Premise, evidence, weighed
from expertshell.export.sql.decisions import Answer, Tally
from expertshell.export.sql.sheet import batches, case, joined
from expertshell.export.sql.terms import Terms
from expertshell.model.domains import Boolean
from expertshell.model.rules import Rule
from expertshell.model.values import Value, show

type Belief = Sequence[str]

_ENDS = "least", "now", "most"
_RULES = 30  # weighed at a time


class Weigher:
    def __init__(self, terms: Terms) -> None:
        self.terms, self.sql, self.sheet = terms, terms.sql, terms.sheet
        self.beliefs: dict[str, dict[Value, Belief]] = {}

    def answer(self, step: Certainty) -> Answer:
        name, domain = step.attribute.name, step.attribute.domain
        tally = Tally(self.terms, name, domain)
        for rules in batches(step.rules, _RULES):
            doubts: dict[str, list[str]] = {}
            for rule in rules:
                for key, doubt in self._doubts(rule).items():
                    doubts.setdefault(key, []).append(doubt)
            for key, parts in doubts.items():
                tally.add(key, "*", parts)
        beliefs = self.beliefs[name] = {x: self._combined(tally, x) for x in classes(domain)}
        if isinstance(domain, Boolean):
            beliefs[False] = _negated(beliefs[True])
        leader = tally.set("leader", tally.likeliest("now", {x: y[1] for x, y in beliefs.items()}))
        worst = {}
        for value, (least, _, most) in beliefs.items():
            is_leader = f"{leader} = {self.terms.literal(value, domain)}"
            worst[value] = tally.set(f"worst {show(value)}", case([(is_leader, least)], most))
        at_worst = tally.set("leader at worst", tally.likeliest("worst", worst))
        arms = [(self.terms.literal(x, domain), y) for x, y in worst.items()]
        is_sure = f"{case(arms, subject=leader)} > {self.sql.number(THRESHOLD)}"
        verdicts = [
            (self._clash(tally, "least", "most"), "'conflict'"),
            (self._clash(tally, "most", "least"), "'undecided'"),
            (f"{is_sure} AND {at_worst} = {leader}", "'decided'"),
        ]
        status = tally.set("status", case(((x, y) for x, y in verdicts if x), "'undecided'"))
        value = tally.set("decided", case([(f"{status} = 'decided'", leader)]))
        return Answer(value, status, value)

    def _doubts(self, rule: Rule) -> dict[str, str]:
        """What a rule leaves in doubt. Rules of one sign combine by multiplying their doubts."""
        (value, factor), premise = evidence(rule), weighed(self.terms.outline.base, rule.condition)
        size, limit = self.sql.number(abs(factor)), self.sql.number(THRESHOLD)
        if isinstance(premise, Crisp):
            holds, doubt = self.terms.premise(rule), self.sql.number(1 - abs(factor))
            tests = [holds, holds, f"{holds} IS NOT {self.terms.false}"]
            doubts = [case([(test, doubt)], "1") for test in tests]
        else:
            with self.terms.blaming(rule):
                ends = self._belief(premise)
            comments = self.terms.outline.comments(rule)
            titles = (f"rule {rule.label} {end}" for end in _ENDS)
            ends = [
                self.sheet.add(x, y, comments * (y is ends[0]))
                for x, y in zip(titles, ends, strict=True)
            ]
            doubts = [case([(f"{x} > {limit}", f"1 - {x} * {size}")], "1") for x in ends]
        side, doubts = ("for", doubts) if factor > 0 else ("against", doubts[::-1])
        return {_key(side, value, end): x for end, x in zip(_ENDS, doubts, strict=True)}

    def _belief(self, premise: Premise) -> Belief:
        number = self.sql.number
        if isinstance(premise, Crisp):
            truth = self.sheet.shared(self.terms.condition(premise.condition))
            arms = [(truth, number(1)), (f"NOT {truth}", number(-1))]
            return [case(arms, number(unknown)) for unknown in (-1, 0, 1)]
        if isinstance(premise, Believed):
            among = [self.beliefs[premise.name][x] for x in premise.values] or [[number(-1)] * 3]
            best = [self.sql.extreme("max", ends) for ends in zip(*among, strict=True)]
            return _negated(best) if premise.negated else best
        parts = zip(*map(self._belief, premise.parts), strict=True)
        return [self._nth(premise.count, [self.sheet.shared(x) for x in ends]) for ends in parts]

    def _nth(self, count: int, factors: list[str]) -> str:
        """The largest factor that at least so many reach."""
        if count in (1, len(factors)):
            return self.sql.extreme("max" if count == 1 else "min", factors)
        reach = {
            x: joined("+", [case([(f"{y} >= {x}", "1")], "0") for y in factors]) for x in factors
        }
        return self.sql.extreme(
            "max", [case([(f"{y} >= {count}", x)], "-1") for x, y in reach.items()]
        )

    def _combined(self, tally: Tally, value: Value) -> Belief:
        ends, one = [], self.sql.number(1)
        for end, on_clash in zip(_ENDS, ("-1", "0", "1"), strict=True):
            keys = [_key(side, value, end) for side in ("for", "against")]
            pro, contra = (tally.get(key, one) for key in keys)
            doubt = f"NULLIF(1 - (1 - {self.sql.extreme('max', [pro, contra])}), 0)"
            factor = f"COALESCE(((1 - {pro}) - (1 - {contra})) / {doubt}, 0)"
            scaled = self.sheet.shared(f"{factor} * 1e12 + 0.5", f"{tally.title} scaled")
            rounded = f"{self.sql('floor', scaled)} / 1e12"
            clash = [(f"{pro} = 0 AND {contra} = 0", on_clash)] * all(x in tally for x in keys)
            ends.append(tally.set(f"{show(value)} {end}", case(clash, rounded)))
        return ends

    def _clash(self, tally: Tally, end_for: str, end_against: str) -> str:
        """Whether one rule is certain of a value and another certain against it."""
        values = classes(tally.domain)
        pairs = [(_key("for", x, end_for), _key("against", x, end_against)) for x in values]
        tests = [
            f"{tally[x]} = 0 AND {tally[y]} = 0" for x, y in pairs if x in tally and y in tally
        ]
        return joined("OR", tests)


def _key(side: str, value: Value, end: str) -> str:
    return f"doubt {side} {show(value)} {end}"


def _negated(belief: Belief) -> Belief:
    return [f"(-{end})" if end[0] != "-" else f"(-({end}))" for end in reversed(belief)]
