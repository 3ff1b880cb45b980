"""Why not: the rules that came nearest to a conclusion, and where each fell short."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from expertshell.consult.explanation import Explanation, note, some
from expertshell.consult.matching import Bindings, head_bindings, nearest_match
from expertshell.consult.outlook import form
from expertshell.consult.proofs import Prover
from expertshell.engine.decision import Decision
from expertshell.engine.facts import Row
from expertshell.engine.memory import Status, Truth
from expertshell.language.printer import fact_text
from expertshell.model.conditions import (
    Comparison,
    Condition,
    Constant,
    Pattern,
    Reference,
    substitute,
)
from expertshell.model.rules import Rule
from expertshell.model.values import Value, show

_NEAREST = 3


class _Miss(NamedTuple):
    false: int
    unknown: int
    number: int
    rule: Rule
    tests: list[tuple[Condition, Truth]]


class Critic:
    def __init__(self, prover: Prover) -> None:
        self._prover = prover
        self._findings = prover.findings
        self._base, self._memory = prover.base, prover.memory

    def why_not(self, name: str, value: Value, is_cause: bool = False) -> Explanation:
        prover, outcome = self._prover, self._findings.outcome(name)
        if outcome.value == value:
            verb = "is only estimated to be" if outcome.status is Status.ESTIMATED else "is"
            text = f"{name} {verb} {show(value)}"
            return Explanation("conclusion", text, (prover.attribute(name),), name, value)
        claim = Explanation("conclusion", f"{name} is not {show(value)}", name=name, value=value)
        if name in self._base.inputs or self._base.attribute[name].formula:
            return replace(claim, children=(prover.attribute(name),))
        summary = self._findings.summary(name)
        claim = replace(claim, text=summary if is_cause else f"{claim.text}: {summary}")
        return prover.once(("not", name, value), claim, lambda: self._shortfalls(name, value))

    def why_not_fact(self, relation: str, row: Row) -> Explanation:
        text, extension = fact_text(relation, row), self._memory.relations[relation]
        if row in extension.certain.origins:
            proof = self._prover.fact(relation, row)
            return Explanation("fact", f"{text} does hold", (proof,), relation, row)
        is_possible = extension.is_open_ended or row in extension.possible.origins
        state = "is possible, but not known" if is_possible else "is neither stated nor derived"

        def grounds() -> Iterable[Explanation]:
            heads = ((rule, head_bindings(rule, row)) for rule in self._base.rules_for[relation])
            misses = sorted(self._miss(rule, known) for rule, known in heads if known is not None)
            return some(misses, self._explain, "rule", _NEAREST)

        claim = Explanation("fact", f"{text} {state}", name=relation, value=row)
        return self._prover.once(("not", relation, row), claim, grounds)

    def _shortfalls(self, name: str, value: Value) -> list[Explanation]:
        rules = [
            rule
            for rule in self._base.rules_for[name]
            if not isinstance(term := rule.terms[0], Constant) or term.value == value
        ]
        if not rules and self._base.is_yes_no_fact(name):
            return [self._prover.attribute(name)]
        against = [rule for rule in rules if (rule.certainty or 0) < 0]
        misses = sorted(self._miss(rule, {}) for rule in rules if rule not in against)
        if not misses:
            return [note(f"no rule concludes {name} = {show(value)}")]
        grounds = list(some(misses, self._explain, "rule", _NEAREST))
        for rule in against:
            if self._prover.truth(rule.condition, self._prover.weigher(rule)):
                grounds.append(self._prover.applied(rule, "counts against"))
        if not misses[0].false and not misses[0].unknown:
            grounds += self._victors(name, misses[0].rule)
        return grounds

    def _victors(self, name: str, loser: Rule) -> tuple[Explanation, ...]:
        """What a rule that holds was outranked or matched by."""
        step = self._findings.program.step_for[name]
        if not isinstance(step, Decision):
            return ()
        true, in_play = step.in_play(self._memory)
        is_settled = self._findings.outcome(name).status in (Status.DECIDED, Status.CONFLICT)
        others = [
            rule for rule in step.listed(true if is_settled else in_play) if rule is not loser
        ]
        remark = "holds" if is_settled else "in play"
        return some(others, lambda rule: self._prover.applied(rule, remark), "rule", _NEAREST)

    def _miss(self, rule: Rule, known: Bindings) -> _Miss:
        """With variables, the tests that held are kept too: they show what these stand for."""
        prover, tests = self._prover, []
        bindings, tried, failed = nearest_match(self._findings, rule.condition, known)
        for part in tried:
            test = substitute(part, bindings) if bindings else part
            truth = prover.truth(test, prover.weigher(rule))
            if not truth or bindings:
                tests.append((test, False if truth and part in failed else truth))
        truths = [truth for _, truth in tests]
        return _Miss(truths.count(False), truths.count(None), rule.number, rule, tests)

    def _explain(self, miss: _Miss) -> Explanation:
        prover, rule = self._prover, miss.rule
        remark = "does not apply" if miss.false else "open" if miss.unknown else self._fate(rule)
        grounds = (prover.test(x) if truth else self._fault(x, rule) for x, truth in miss.tests)
        return prover.rule(rule, grounds, remark)

    def _fate(self, rule: Rule) -> str:
        """What became of a rule whose condition holds."""
        step = self._findings.program.step_for[rule.target]
        if not isinstance(step, Decision):
            return "holds, but gives another fact" if type(rule.conclusion) is Pattern else "holds"
        if not any(rule is x for x in step.listed(step.in_play(self._memory)[0])):
            return "holds, but is outranked"
        status = self._findings.outcome(rule.target).status
        if status is Status.DECIDED:
            return "holds, but gives another value"
        return "holds, but " + ("so does a rival" if status is Status.CONFLICT else "is not final")

    def _fault(self, test: Condition, rule: Rule) -> Explanation:
        """A failed test of something derived leads on to why that was not concluded."""
        prover, rules_for = self._prover, self._base.rules_for
        match test:
            case Comparison(Reference(name), "=", Constant(value)) if rules_for[name]:
                cause = self.why_not(name, value, is_cause=True)
            case Pattern(relation) if rules_for[relation] and None not in form(test):
                cause = self.why_not_fact(relation, tuple(map(self._memory.symbol, form(test))))  # type: ignore[arg-type]
            case _:
                return prover.test(test, prover.weigher(rule))
        truth = prover.truth(test, prover.weigher(rule))
        return Explanation("test", prover.printer.condition(test), (cause,), holds=truth)
