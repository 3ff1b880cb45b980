"""Trace: what fired, in the order that it did."""

from collections.abc import Iterator

from expertshell.consult.explanation import Explanation
from expertshell.consult.proofs import Prover
from expertshell.engine.certainty import Certainty
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.facts import Origin, Row
from expertshell.engine.index import bits
from expertshell.engine.memory import Status
from expertshell.engine.program import Step
from expertshell.engine.recursion import Stratum
from expertshell.engine.voting import Election
from expertshell.language.printer import fact_text
from expertshell.model.names import counted, listing
from expertshell.model.rules import Rule
from expertshell.model.values import show


def trace(prover: Prover) -> Explanation:
    firings = tuple(x for step in prover.findings.program.steps for x in _firings(prover, step))
    return Explanation("note", f"{counted(len(firings), 'firing')}, in order", firings)


def _firings(prover: Prover, step: Step) -> Iterator[Explanation]:
    memory = prover.memory
    match step:
        case Decision():
            yield from _decided(prover, step)
        case Election():
            for voter, decision in step.voters:
                yield from _decided(prover, decision, f"voter {voter.name} says ")
        case Formula(attribute=attribute) if (value := memory.values[attribute.name]) is not None:
            text = f"{attribute.name} = {show(value)}, computed"
            yield Explanation("formula", text, (), attribute.name, value, source=attribute.span)
        case Certainty():
            for rule, value, _, gives in step.evidence(memory):
                if gives.now:
                    yield _fired(rule, f"{rule.target} = {show(value)}, CF {gives.now:.4g}", value)
        case Stratum():
            for rule, rows in _derivations(prover, step):
                yield _fired(rule, listing((fact_text(rule.target, x) for x in rows), "and"), rows)


def _fired(rule: Rule, text: str, value: object) -> Explanation:
    return Explanation("rule", text, (), rule.target, value, rule=rule.label, source=rule.span)


def _decided(prover: Prover, decision: Decision, prefix: str = "") -> Iterator[Explanation]:
    """A true rule that waits on an open rival has not fired."""
    is_settled = decision.decide(prover.memory).status in (Status.DECIDED, Status.CONFLICT)
    for position in bits(decision.in_play(prover.memory)[0] * is_settled):
        if (rule := decision.rules[position]).number:
            for value in sorted(decision.values(1 << position, prover.memory), key=show):
                yield _fired(rule, f"{prefix}{rule.target} = {show(value)}", value)


def _derivations(prover: Prover, stratum: Stratum) -> list[tuple[Rule, list[Row]]]:
    firings: dict[tuple[int, int], tuple[Origin, list[Row]]] = {}
    for name in stratum.names:
        for row, origin in prover.memory.relations[name].certain.origins.items():
            firings.setdefault(origin.time, (origin, []))[1].append(row)
    return [(x.rule, rows) for x, rows in map(firings.__getitem__, sorted(firings)) if x.rule]
