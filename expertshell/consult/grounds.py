"""What an attribute's outcome rests on, under each policy."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from expertshell.consult.explanation import Explanation, note, scores_text, some
from expertshell.consult.figures import value_of
from expertshell.engine.certainty import Certainty
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.memory import Status
from expertshell.engine.voting import Election
from expertshell.model.conditions import Expression
from expertshell.model.values import show

if TYPE_CHECKING:
    from expertshell.consult.proofs import Prover

_FEW_VOTERS = 10


def grounds_of(prover: Prover, name: str) -> Iterable[Explanation]:
    match prover.findings.program.step_for[name]:
        case Formula() as step:
            return [_formula(prover, step)]
        case Certainty() as step:
            return _evidence(prover, step)
        case Election() as step:
            return _ballots(prover, step)
        case Decision() as step:
            return _decision(prover, step)
    return prover.relation(name).children


def _formula(prover: Prover, step: Formula) -> Explanation:
    formula, attribute = step.formula, step.attribute
    if isinstance(formula, Expression):
        grounds = prover.sources(formula)
        if prover.memory.lacks(attribute.name) and (value := value_of(prover, formula)) is not None:
            grounds.append(note(f"this gives {show(value)}, which is not {attribute.domain}"))
    else:
        grounds = prover.tests(formula)
    text = f"computed as {prover.printer.formula(attribute)}"
    return Explanation("formula", text, tuple(grounds), source=attribute.span)


def _decision(prover: Prover, step: Decision) -> list[Explanation]:
    """The rules that count, then why the stronger ones that disagree do not."""
    true, in_play = step.in_play(prover.memory)
    status, value, _ = prover.memory.outcomes[step.name]
    is_settled = status in (Status.DECIDED, Status.CONFLICT)
    counting = [rule for rule in step.listed(true if is_settled else in_play) if rule.number]
    beaten = 0 if in_play else step.index.everything
    if status is Status.DECIDED and value is not None:
        # Rules of one rank are alternatives, and need no mention; stronger ones are exceptions.
        stronger = sum(1 << x for x, floor in enumerate(step.floors) if floor >= true.bit_length())
        beaten = stronger & ~step.concluding.get(value, 0)
    applied = some(counting, prover.applied, "rule", shown=8 if is_settled else 5)
    return [*applied, *some(step.listed(beaten), prover.refuted, "rule", shown=5)]


def _evidence(prover: Prover, step: Certainty) -> list[Explanation]:
    evidence = list(step.evidence(prover.memory))
    if not evidence:
        return [*some(step.rules, prover.refuted, "rule", shown=5)]
    fired = [
        prover.applied(rule, f"premise {premise.now:.4g}, gives {gives.now:.4g}")
        for rule, _, premise, gives in evidence
        if gives.now
    ]
    waiting = [item.rule for item in evidence if not item.gives.now]
    return [*fired, *some(waiting, lambda rule: prover.applied(rule, "open"), "open rule", shown=3)]


def _ballots(prover: Prover, step: Election) -> Iterator[Explanation]:
    """In a large vote each voter's rule is quoted, but its tests are not gone through."""
    explain = prover.applied if len(step.voters) <= _FEW_VOTERS else prover.rule
    for ballot in step.ballots(prover.memory):
        voter, (status, value, _) = ballot.voter, ballot.outcome
        says = scores_text(ballot.shares, 3) if step.by_shares else show(value)
        weight = f", weight {voter.weight:g}" if voter.weight != 1 else ""
        text = f"voter {voter.name}{weight}: {'no vote' if value is None else says} ({status})"
        true, in_play = ballot.decision.in_play(prover.memory)
        rules = ballot.decision.listed(in_play if ballot.is_open else true)
        grounds = some(rules, explain, "rule", shown=3)
        yield Explanation(
            "voter", text, grounds, voter.name, value, status, {**ballot.shares} or None
        )
