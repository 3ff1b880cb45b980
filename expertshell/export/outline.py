"""What the SQL and the Python export share: the steps to take, in a form that is ready to print."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

from expertshell.engine.certainty import Certainty
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.index import ValueSet, region
from expertshell.engine.program import Program
from expertshell.engine.recursion import Stratum
from expertshell.engine.voting import Election
from expertshell.export.refusal import refusal
from expertshell.language.printer import Printer, name_text
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    And,
    AtLeast,
    Condition,
    Constant,
    Expression,
    Not,
    Operation,
    Or,
    Pattern,
    Reference,
    Variable,
    names_in,
    quorum,
    walk,
)
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Anything, Boolean, Date, Domain, Number, Text
from expertshell.model.errors import ExportError
from expertshell.model.operations import OPERATIONS
from expertshell.model.rules import Attribute, Policy, Rule
from expertshell.model.values import Value

Step: TypeAlias = Decision | Formula | Certainty | Election


class Ranked(NamedTuple):
    rule: Rule
    rank: int  # 1 is the strongest


@dataclass(frozen=True)
class Crisp:
    """A part of a premise that is true, false or unknown."""

    condition: Condition


@dataclass(frozen=True)
class Believed:
    """The certainty that an attribute has one of these values, or that it has none of them."""

    name: str
    values: tuple[Value, ...]
    negated: bool


@dataclass(frozen=True)
class Quorum:
    """The certainty of the part that is so many places from the most certain."""

    count: int
    parts: tuple["Premise", ...]


Premise: TypeAlias = Crisp | Believed | Quorum


class Outline:
    """The inputs and steps that the goals need, each step after those that it reads."""

    def __init__(self, base: RuleBase, target: str) -> None:
        self.base, self.target = base, target
        self._printer = Printer(base)
        if not base.goals:
            raise ExportError("these rules have no goal to export", "Declare one with GOAL.")
        needed = ancestry(base, base.goals)
        self._refuse_relations(needed)
        self.inputs = [x for name, x in base.inputs.items() if name in needed]
        steps = Program(base).step_for.items()
        self.steps = [x for name, x in steps if name in needed and not isinstance(x, Stratum)]

    def keys(self, taken: Iterable[str] = ()) -> dict[str, tuple[str, str]]:
        """What each goal's value and status are called, as `predict` would name the columns."""
        used = {name.strip().casefold() for name in taken}

        def free(name: str) -> str:
            while name.strip().casefold() in used:
                name += "_predicted"
            used.add(name.strip().casefold())
            return name

        return {goal: (free(goal), free(f"{goal}_status")) for goal in self.base.goals}

    def caption(self, source: Rule | Attribute) -> str:
        """A rule or a formula as it was written, on one line."""
        if isinstance(source, Attribute):
            return f"{name_text(source.name)} = {self._printer.formula(source)}"
        label = name_text(source.name) if source.name else source.number
        return f"rule {label}: {self._printer.rule(source)}" if source.number else "no rule holds"

    def domain(self, expression: Expression) -> Domain:
        match expression:
            case Reference(name):
                return self.base.attribute[name].domain
            case Constant(value):
                kinds = {bool: Boolean, int: Number, float: Number, str: Text}
                return kinds.get(type(value), Date)()  # type: ignore[no-any-return]
            case Operation(operator, operands):
                takes = tuple(type(self.domain(operand)) for operand in operands[:2])
                for signature in OPERATIONS[operator].signatures:
                    if signature.takes == takes:
                        return signature.gives()  # type: ignore[call-arg]
        return Anything()

    def premise(self, condition: Condition, holds: bool = True) -> Premise:
        """How certain it is that a condition holds, or that it fails."""
        attributes = (self.base.attribute[name] for name in names_in(condition))
        if any(attribute.policy is Policy.CERTAINTY for attribute in attributes):
            if isinstance(condition, Not):
                return self.premise(condition.part, not holds)
            if isinstance(condition, And | Or | AtLeast):
                count = quorum(condition) if holds else len(condition.parts) - quorum(condition) + 1
                return Quorum(count, tuple(self.premise(x, holds) for x in condition.parts))
            if listed := self.listed(condition):
                return Believed(listed.name, listed.values, listed.negated == holds)
        return Crisp(condition if holds else Not(condition))

    def listed(self, test: Condition) -> Believed | None:
        """A test of a choice or a yes/no attribute, as the values that pass it or that fail it."""
        match region(self.base, test):
            case (name, ValueSet(values, excluded)):
                declared: tuple[Value, ...] = self.base.attribute[name].domain.values  # type: ignore[union-attr]
                return Believed(name, tuple(x for x in declared if x in values), excluded)
        return None

    def _refuse_relations(self, needed: set[str]) -> None:
        hint = "Export it to clips, or run it with `expertshell predict --facts`."
        sources: list[Rule | Attribute] = [*self.base.rules, *self.base.attributes]
        for source in sources:
            if isinstance(source, Rule):
                name, roots = source.target, [source.condition, *source.terms]
            else:
                name, roots = source.name, [source.formula] if source.formula else []
            kinds = {type(x) for root in roots for x in walk(root)} if name in needed else set()
            if Pattern in kinds or (name in needed and name in self.base.relation):
                raise refusal(self.target, "a relation", source, hint)
            if Variable in kinds:
                raise refusal(self.target, "a variable", source, "Name its value with DERIVE.")
        for relation in self.base.relations:
            if relation.name in needed:
                raise refusal(self.target, "a relation", relation, hint)


def ranked(decision: Decision) -> list[Ranked]:
    """The strongest rules first. Those of one rank must agree."""
    groups = groupby(reversed(decision.rules), decision.rank)
    return [Ranked(rule, rank) for rank, (_, peers) in enumerate(groups, 1) for rule in peers]


def evidence(rule: Rule) -> tuple[Value, float]:
    """The value that a rule speaks of, and its factor. Evidence for no is evidence against yes."""
    value: Value = rule.terms[0].value  # type: ignore[union-attr]
    factor = 1.0 if rule.certainty is None else rule.certainty
    return (True, -factor) if value is False else (value, factor)


def answer(base: RuleBase, cells: Sequence[Any]) -> dict[str, Any]:
    """An engine's answer, from each goal's value and status in turn."""
    statuses = {f"{goal}_status": x for goal, x in zip(base.goals, cells[1::2], strict=True)}
    return statuses | dict(zip(base.goals, cells[::2], strict=True))
