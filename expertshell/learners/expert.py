"""An expert's base as the start: what it leaves open, and where the data contradicts it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from expertshell.engine.bulk import CONFLICT, DECIDED
from expertshell.engine.predictions import Predictions
from expertshell.engine.program import Program
from expertshell.engine.scoring import Scored, Scorer
from expertshell.language.printer import Printer
from expertshell.learners.examples import Examples
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Constant, Known, Reference, any_of
from expertshell.model.domains import Boolean
from expertshell.model.names import counted, listing
from expertshell.model.rules import Assignment, Attribute, Policy, Role, Rule
from expertshell.model.values import Value, show
from expertshell.tables import Table

CITED_ROWS = 5

_RANKED = (Policy.PRIORITY, Policy.ORDER)


class Objection(NamedTuple):
    """What the data says of one of the expert's rules."""

    rule: str
    text: str
    rows: int  # that the rule decides
    instead: dict[str, int]  # the classes of those that contradict it
    places: list[int]  # the first few of them


@dataclass(frozen=True)
class Review:
    rows: int
    open_rows: int  # in which none of the expert's rules is true
    conflicts: int
    objections: list[Objection]
    numbered: str  # whether places are lines or rows

    def __str__(self) -> str:
        clash = f", and conflict in {self.conflicts:,}" if self.conflicts else ""
        lines = [f"The expert's rules leave {self.open_rows:,} of {self.rows:,} rows open{clash}."]
        for rule, text, rows, instead, places in self.objections:
            verdict = f"right in {counted(rows, 'row')}" if rows else "decides no row"
            if wrong := sum(instead.values()):
                classes = ", ".join(f"{label}: {count:,}" for label, count in instead.items())
                cited = ", ".join([*map(str, places), *["…"] * (wrong > len(places))])
                where = f"{self.numbered}{'s' * (wrong > 1)} {cited}"
                verdict = (
                    f"contradicted by {wrong:,} of {counted(rows, 'row')} ({classes}): {where}"
                )
            lines += [f"  rule {rule}: {text}", f"    {verdict}"]
        return "\n".join(lines)

    def as_dict(self) -> dict[str, Any]:
        rules = [x._asdict() | {"contradicted": sum(x.instead.values())} for x in self.objections]
        counts = {"rows": self.rows, "open_rows": self.open_rows, "conflicts": self.conflicts}
        return counts | {"numbered": self.numbered, "rules": rules}


class Expert:
    """`examples` are in the base's own terms, and `table` holds their rows."""

    def __init__(self, base: RuleBase, examples: Examples, table: Table) -> None:
        self.base = base
        self.goal = base.attribute[examples.goal.name]
        self._examples, self._table = examples, table
        own = base.rules_for[self.goal.name]
        self.defaults = [rule for rule in own if rule.is_default and not rule.voter]
        self.rules = [rule for rule in own if rule not in self.defaults]
        self.open_rows = np.flatnonzero(~self._holds(self.rules))

    def review(self) -> Review:
        """Ranked rules answer for the rows they decide; weighed ones, wherever they are true."""
        verdicts, labels = self._run(self.base, self.goal.name)
        truth = np.array(self._examples.labels, object)[self._examples.answers]
        said = np.array([*(labels or ()), None], object)[verdicts.value]
        printer, objections = Printer(self.base), []
        for rule in self.base.rules_for[self.goal.name]:
            if self.goal.policy in _RANKED:
                rows = np.flatnonzero((verdicts.rule == rule.number) & (verdicts.status == DECIDED))
                wrong = rows[said[rows] != truth[rows]]
            else:
                rows, claim = np.flatnonzero(self._holds([rule])), rule.terms[0]
                assert isinstance(claim, Constant)
                wrong = rows[(truth[rows] == claim.value) == ((rule.certainty or 0) < 0)]
            instead = dict(Counter(map(show, truth[wrong])).most_common())
            places = [int(self._table.lines[row]) for row in wrong[:CITED_ROWS]]
            objections.append(Objection(rule.label, printer.rule(rule), len(rows), instead, places))
        conflicts = int((verdicts.status == CONFLICT).sum())
        numbered = self._table.numbered
        return Review(len(truth), len(self.open_rows), conflicts, objections, numbered)

    def followed_by(self, learned: RuleBase) -> tuple[RuleBase, list[str]]:
        """The base with the learned list in the place of its OTHERWISE, and notes on that."""
        base, notes = self.base, []
        if self.defaults:
            replaced = listing(map(Printer(base).rule, self.defaults), "and")
            notes.append(f"The learned rules take the place of the expert's {replaced}.")
        elif base.is_yes_no_fact(self.goal.name):
            notes.append(f"Where the expert's rules fail, {self.goal.name} is now learned, not no.")
        base = replace(base, rules=tuple(x for x in base.rules if x not in self.defaults))
        rules: Sequence[Rule] = learned.rules
        if self.goal.policy is Policy.PRIORITY:
            lowest = float(math.floor(min((rule.priority for rule in self.rules), default=0)))
            step = max(1, 2 * math.ulp(lowest))
            rules = [
                rule if rule.is_default else replace(rule, priority=lowest - place * step)
                for place, rule in enumerate(rules, 1)
            ]
        elif self.goal.policy not in _RANKED:
            name = self._unused(f"{self.goal.name}_by_expert")
            base = self._behind_one_rule(base, name)
            notes.append(f"The expert's rules go BY {self.goal.policy}, so they now give {name}.")
        added = [x for x in learned.attributes if x.name not in base.attribute]
        inputs = [x for x in base.attributes if x.role is Role.INPUT]
        others = [x for x in base.attributes if x.role is not Role.INPUT]
        attributes = (*inputs, *added, *others)
        return replace(base, attributes=attributes, rules=(*base.rules, *rules)), notes

    def _behind_one_rule(self, base: RuleBase, name: str) -> RuleBase:
        """Votes and certainties have no rank, so their result is handed on by a rule that has."""
        goal = self.goal
        verdict = replace(goal, name=name, role=Role.DERIVED)
        attributes = [verdict if x.name == goal.name else x for x in base.attributes]
        rules = [
            replace(x, conclusion=Assignment(name, x.terms[0])) if x.target == goal.name else x
            for x in base.rules
        ]
        speaks = any_of([Known(name), *(x.condition for x in self.rules)])
        return replace(
            base,
            attributes=(*attributes, replace(goal, policy=Policy.ORDER)),
            rules=(*rules, Rule(speaks, Assignment(goal.name, Reference(name)))),
        )

    def _holds(self, rules: Sequence[Rule]) -> NDArray[np.bool_]:
        """The rows in which one of these rules is true, as the engine finds."""
        if not rules:
            return np.zeros(len(self._table), bool)
        name = self._unused("applies")
        probes = [Rule(rule.condition, Assignment(name, Constant(True))) for rule in rules]
        attributes = (*self.base.attributes, Attribute(name, Role.GOAL, Boolean()))
        base = replace(self.base, attributes=attributes, rules=(*self.base.rules, *probes))
        verdicts, labels = self._run(base, name)
        truths: tuple[Value, ...] = labels or ()
        return np.asarray((verdicts.status == DECIDED) & (verdicts.value == truths.index(True)))

    def _run(self, base: RuleBase, goal: str) -> Scored:
        predictions = Predictions(Scorer(Program(base), (goal,)), self._table)
        if predictions.faults:
            raise predictions.faults[min(predictions.faults)]
        return predictions.scored[goal]

    def _unused(self, name: str) -> str:
        while self.base.vocabulary.find(name) or self._table.find(name):
            name += "_"
        return name
