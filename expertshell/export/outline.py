"""What the SQL and the Python export share: the steps to take, in a form that is ready to print."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from expertshell.engine.certainty import Certainty
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.program import Program
from expertshell.engine.recursion import Stratum
from expertshell.engine.voting import Election
from expertshell.export.refusal import refuse_relations
from expertshell.export.types import type_of
from expertshell.language.printer import Printer, literal, name_text
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    Expression,
)
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Domain
from expertshell.model.errors import ExportError
from expertshell.model.names import unused
from expertshell.model.rules import Attribute, Rule

type Step = Decision | Formula | Certainty | Election


class Ranked(NamedTuple):
    rule: Rule
    rank: int  # 1 is the strongest


class Outline:
    """The inputs and steps that the goals need, each step after those that it reads."""

    def __init__(self, base: RuleBase, target: str) -> None:
        self.base, self.target = base, target
        self._printer = Printer(base)
        if not base.goals:
            raise ExportError("these rules have no goal to export", "Declare one with GOAL.")
        needed = ancestry(base, base.goals)
        refuse_relations(base, needed, target)
        self.inputs = [x for name, x in base.inputs.items() if name in needed]
        steps = Program(base).step_for.items()
        self.steps = [x for name, x in steps if name in needed and not isinstance(x, Stratum)]

    def keys(self, taken: Iterable[str] = ()) -> dict[str, tuple[str, str]]:
        """What each goal's value and status are called, as `predict` would name the columns."""
        used = list(taken)

        def free(name: str) -> str:
            used.append(unused(name, used, "_predicted"))
            return used[-1]

        return {goal: (free(goal), free(f"{goal}_status")) for goal in self.base.goals}

    def caption(self, source: Rule | Attribute) -> str:
        """A rule or a formula as it was written, on one line."""
        if isinstance(source, Attribute):
            return f"{name_text(source.name)} = {self._printer.formula(source)}"
        label = name_text(source.name) if source.name else source.number
        return f"rule {label}: {self._printer.rule(source)}" if source.number else "no rule holds"

    def comments(self, rule: Rule) -> list[str]:
        because = [f"because {literal(rule.because)}"] if rule.because else []
        return [self.caption(rule), *because]

    def domain(self, expression: Expression) -> Domain:
        return type_of(self.base, expression)


def ranked(decision: Decision) -> list[Ranked]:
    """The strongest rules first. Those of one rank must agree."""
    groups = groupby(reversed(decision.rules), decision.rank)
    return [Ranked(rule, rank) for rank, (_, peers) in enumerate(groups, 1) for rule in peers]


def answer(base: RuleBase, cells: Sequence[Any]) -> dict[str, Any]:
    """An engine's answer, from each goal's value and status in turn."""
    statuses = {f"{goal}_status": x for goal, x in zip(base.goals, cells[1::2], strict=True)}
    return statuses | dict(zip(base.goals, cells[::2], strict=True))
