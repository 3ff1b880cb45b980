"""`check`: what is wrong with a base, across its chains of rules."""

from expertshell.analysis import TIME_LIMIT, TOP
from expertshell.analysis.clock import Clock
from expertshell.analysis.conflicts import find_conflicts
from expertshell.analysis.findings import Check, Finding
from expertshell.analysis.gaps import find_gaps
from expertshell.analysis.idle_conditions import Pruner
from expertshell.analysis.idle_rules import Audit
from expertshell.analysis.inquiry import Inquiry, named
from expertshell.analysis.probes import Prober
from expertshell.engine.program import Program
from expertshell.model.dependencies import ancestry
from expertshell.model.errors import InputError
from expertshell.model.rules import Policy

__all__ = ["Check", "Finding", "check"]


def check(program: Program, *, time_limit: float = TIME_LIMIT, top: int = TOP) -> Check:
    """List at most `top` findings of each kind. The gravest questions are asked first."""
    if top < 1:
        raise InputError(f"top cannot be {top}", "Give a whole number from 1.")
    with Clock(time_limit).running() as clock:
        inquiry = Inquiry(program, clock, top)
        _examine(inquiry)
    return inquiry.result()


def _examine(inquiry: Inquiry) -> None:
    program, base = inquiry.program, inquiry.base
    derived = [name for name in program.step_for if name in base.attribute]
    goals = [name for name in base.goals if name in derived]
    for name in derived:
        find_conflicts(inquiry, name)
    for goal in goals:
        find_gaps(inquiry, goal)

    prober = Prober(inquiry.run, inquiry.study.answers.landmarks)
    audits = {name: Audit(inquiry, prober, name) for name in program.step_for}
    for audit in audits.values():
        audit.examine_firing()
    for goal in goals:
        audits[goal].examine_values()
    pruner = Pruner(inquiry, prober)
    for rule in (rule for audit in audits.values() for rule in audit.live):
        pruner.examine(rule)
    for audit in audits.values():
        audit.examine_need()

    _find_unused(inquiry)
    _find_ignored_priorities(inquiry)
    if inquiry.study.answers.has_variables or any(x in base.relation for x in program.step_for):
        inquiry.note("rules for relations, and tests with variables, may still be redundant")


def _find_unused(inquiry: Inquiry) -> None:
    base = inquiry.base
    used = ancestry(base, base.goals)
    for name in (*base.attribute, *base.relation) if base.goals else ():
        if name not in used:
            what = "the question " if name in base.inputs else ""
            inquiry.report("unused", f"no goal depends on {what}{name}", name)


def _find_ignored_priorities(inquiry: Inquiry) -> None:
    base = inquiry.base
    for name, rules in base.rules_for.items():
        policy = base.attribute[name].policy if name in base.attribute else None
        if policy in (None, Policy.ORDER, Policy.CERTAINTY) and (
            ranked := [rule for rule in rules if rule.priority]
        ):
            why = f"goes BY {policy}" if policy else "is a relation"
            message = f"the PRIORITY of {named(ranked)} has no effect, since {name} {why}"
            inquiry.report("ignored_priority", message, name, ranked)
