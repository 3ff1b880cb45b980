"""Why not: the rules that came nearest to a conclusion, and where each fell short."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from expertshell.consult.explanation import Explanation, note
from expertshell.consult.matching import Bindings, head_bindings, nearest_match
from expertshell.consult.proofs import Prover, some
from expertshell.engine.certainty import THRESHOLD, Certainty
from expertshell.engine.decision import Decision
from expertshell.engine.facts import Row
from expertshell.engine.memory import Status, Truth
from expertshell.language.printer import fact_text
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import (
    Comparison,
    Condition,
    Constant,
    Pattern,
    Reference,
    conjuncts,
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
    faults: list[Condition]


class Critic:
    def __init__(self, prover: Prover) -> None:
        self._prover = prover
        self._findings = prover.findings
        self._base, self._memory = prover.base, prover.memory

    def why_not(self, name: str, value: Value) -> Explanation:
        prover, outcome = self._prover, self._findings.outcome(name)
        if outcome.value == value:
            text = f"{name} is {show(value)}"
            return Explanation("conclusion", text, (prover.attribute(name),), name, value)
        claim = Explanation("conclusion", f"{name} is not {show(value)}", name=name, value=value)
        if name in self._base.inputs or self._base.attribute[name].formula:
            return replace(claim, children=(prover.attribute(name),))
        claim = replace(claim, text=f"{claim.text}: {self._findings.summary(name)}")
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
        if not rules:
            return [note(f"no rule concludes {name} = {show(value)}")]
        misses = sorted(self._miss(rule, {}) for rule in rules)
        grounds = list(some(misses, self._explain, "rule", _NEAREST))
        # A rule that holds was outranked, outvoted or outweighed: show by what.
        return grounds if misses[0].faults else [*grounds, self._prover.attribute(name)]

    def _miss(self, rule: Rule, known: Bindings) -> _Miss:
        if outer_variables([rule.condition]):
            bindings, failed = nearest_match(self._findings, rule.condition, known)
            parts = [substitute(part, bindings) for part in failed]
            truths = [None if self._prover.truth(part) is None else False for part in parts]
        else:
            parts = list(conjuncts(rule.condition))
            truths = [self._truth(rule, part) for part in parts]
        faults = [part for part, truth in zip(parts, truths, strict=True) if not truth]
        return _Miss(truths.count(False), truths.count(None), rule.number, rule, faults)

    def _truth(self, rule: Rule, part: Condition) -> Truth:
        step = self._findings.program.step_for[rule.target]
        if not isinstance(step, Certainty):
            return self._prover.evaluator.evaluate(part, self._memory)  # type: ignore[no-any-return]
        belief = step.belief(part, self._memory)
        return True if belief.now > THRESHOLD else None if belief.high > THRESHOLD else False

    def _explain(self, miss: _Miss) -> Explanation:
        if miss.faults:
            remark = "does not apply" if miss.false else "open"
            return self._prover.rule(miss.rule, map(self._fault, miss.faults), remark)
        return self._prover.rule(miss.rule, remark=self._fate(miss.rule))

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

    def _fault(self, test: Condition) -> Explanation:
        """A failed test of something derived leads on to why that was not concluded."""
        match test:
            case Comparison(Reference(name), "=", Constant(value)) if self._base.rules_for[name]:
                cause = self.why_not(name, value)
            case Pattern(relation, terms) if self._base.rules_for[relation] and all(
                type(term) is Constant for term in terms
            ):
                cause = self.why_not_fact(relation, tuple(term.value for term in terms))  # type: ignore[union-attr]
            case _:
                return self._prover.test(test)
        text = self._prover.printer.condition(test)
        return Explanation("test", text, (cause,), holds=self._prover.truth(test))
