"""An expert's base as the start: what it leaves open, and where the data contradicts it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from expertshell.engine.bulk import CONFLICT, DECIDED
from expertshell.engine.certainty import THRESHOLD
from expertshell.engine.predictions import Predictions
from expertshell.engine.program import Program
from expertshell.engine.scoring import Scored, Scorer
from expertshell.language.printer import Printer
from expertshell.learners.examples import Examples
from expertshell.learners.review import CITED_ROWS, Deviation, Objection, Review
from expertshell.learners.trees.binning import Ints
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Constant, Expression, Known, Reference, any_of
from expertshell.model.domains import Domain, Number
from expertshell.model.names import listing, unused
from expertshell.model.rules import Assignment, Attribute, Policy, Role, Rule
from expertshell.model.values import show

NOTHING_OPEN = "The expert's rules leave no row open, so none were added."

_RANKED = (Policy.PRIORITY, Policy.ORDER)


class Expert:
    """`examples` are in the base's own terms."""

    def __init__(self, base: RuleBase, examples: Examples) -> None:
        self.base = base
        self.goal = base.attribute[examples.goal.name]
        self._examples, self._table = examples, examples.table
        own = base.rules_for[self.goal.name]
        self.defaults = [rule for rule in own if rule.is_default and not rule.voter]
        self.rules = [rule for rule in own if rule not in self.defaults and _can_decide(rule)]
        self.open_rows = np.flatnonzero(~self._holds(self.rules))

    def review(self) -> Review:
        """Ranked rules answer for the rows they decide; weighed ones, wherever they are true."""
        whole, printer = self._run(self.base, self.goal.name), Printer(self.base)
        judge = self._objection if self._examples.labels else self._deviation
        objections: list[Objection | Deviation] = []
        for rule in self.base.rules_for[self.goal.name]:
            if self.goal.policy in _RANKED:
                verdicts, labels = whole
                decided = (verdicts.status == DECIDED) & (verdicts.rule == rule.number)
            else:
                verdicts, labels = self._alone([rule], self.goal.domain, rule.terms[0])
                decided = verdicts.status == DECIDED
            rows = np.flatnonzero(decided)
            said = verdicts.value[rows]
            said = said if labels is None else np.array(labels, object)[said]
            objections.append(judge(rule, printer.rule(rule), rows, said))
        conflicts, table = int((whole[0].status == CONFLICT).sum()), self._table
        return Review(len(table), len(self.open_rows), conflicts, objections, table.numbered)

    def _objection(self, rule: Rule, text: str, rows: Ints, said: NDArray[Any]) -> Objection:
        truth = np.array(self._examples.labels, object)[self._examples.answers[rows]]
        wrong = (truth == said) == ((rule.certainty or 0) < 0)
        instead = dict(Counter(map(show, truth[wrong])).most_common())
        return Objection(rule.label, text, len(rows), instead, self._places(rows[wrong]))

    def _deviation(self, rule: Rule, text: str, rows: Ints, said: NDArray[Any]) -> Deviation:
        answers = self._examples.answers
        truth = answers[rows]
        is_right = np.isclose(said, truth, 1e-12, 0)
        errors = np.where(is_right, 0, said - truth)
        mean, bias = (float(x.sum()) / max(len(rows), 1) for x in (abs(errors), errors))
        loss = float((errors**2).sum() / answers.var())
        worst = rows[np.argsort(-abs(errors), kind="stable")[: np.count_nonzero(errors)]]
        return Deviation(rule.label, text, len(rows), mean, bias, loss, self._places(worst))

    def _places(self, rows: Ints) -> list[int]:
        return [int(self._table.lines[row]) for row in rows[:CITED_ROWS]]

    def followed_by(self, learned: RuleBase) -> tuple[RuleBase, list[str]]:
        """The base with the learned rules in the place of its OTHERWISE, and notes on that."""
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
            is_list = learned.attribute[self.goal.name].policy is Policy.ORDER
            places = range(1, len(rules) + 1) if is_list else [1] * len(rules)  # a tree's leaves
            rules = [
                rule if rule.is_default else replace(rule, priority=lowest - place * step)
                for place, rule in zip(places, rules, strict=True)
            ]
        elif self.goal.policy not in _RANKED:
            base, name = self._behind_one_rule(base)
            notes.append(f"The expert's rules go BY {self.goal.policy}, so they now give {name}.")
        added = [x for x in learned.attributes if x.name not in base.attribute]
        inputs = [x for x in base.attributes if x.role is Role.INPUT]
        others = [x for x in base.attributes if x.role is not Role.INPUT]
        attributes = (*inputs, *added, *others)
        return replace(base, attributes=attributes, rules=(*base.rules, *rules)), notes

    def set_aside(self, base: RuleBase) -> tuple[RuleBase, str]:
        """The base with the goal's rules concluding a new attribute instead, and its name."""
        goal, name = self.goal, self._unused(f"{self.goal.name}_by_expert")
        verdict = replace(goal, name=name, role=Role.DERIVED)
        attributes = [verdict if x.name == goal.name else x for x in base.attributes]
        rules = [
            replace(x, conclusion=Assignment(name, x.terms[0])) if x.target == goal.name else x
            for x in base.rules
        ]
        return replace(base, attributes=(*attributes, goal), rules=tuple(rules)), name

    def _behind_one_rule(self, base: RuleBase) -> tuple[RuleBase, str]:
        """Votes and certainties have no rank, so their result is handed on by a rule that has."""
        base, name = self.set_aside(base)
        *others, goal = base.attributes
        speaks = any_of([Known(name), *(x.condition for x in self.rules)])
        rules = (*base.rules, Rule(speaks, Assignment(goal.name, Reference(name))))
        attributes = (*others, replace(goal, policy=Policy.ORDER))
        return replace(base, attributes=attributes, rules=rules), name

    def _holds(self, rules: Sequence[Rule]) -> NDArray[np.bool_]:
        """The rows in which one of these rules is true, as the engine finds."""
        if not rules:
            return np.zeros(len(self._table), bool)
        return np.asarray(self._alone(rules, Number(), Constant(1.0))[0].status == DECIDED)

    def _alone(self, rules: Sequence[Rule], domain: Domain, value: Expression) -> Scored:
        """What these rules give if they conclude this value, and no other rule is in their way."""
        name = self._unused("applies")
        probes = [Rule(rule.condition, Assignment(name, value)) for rule in rules]
        attributes = (*self.base.attributes, Attribute(name, Role.GOAL, domain))
        base = replace(self.base, attributes=attributes, rules=(*self.base.rules, *probes))
        return self._run(base, name)

    def _run(self, base: RuleBase, goal: str) -> Scored:
        predictions = Predictions(Scorer(Program(base), (goal,)), self._table)
        if predictions.faults:
            raise predictions.faults[min(predictions.faults)]
        return predictions.scored[goal]

    def _unused(self, name: str) -> str:
        return unused(name, [*self.base.vocabulary.words, *self._table.names])


def _can_decide(rule: Rule) -> bool:
    """Evidence that is weak, or against a class, gives no value: it leaves the case open."""
    return rule.certainty is None or rule.certainty > THRESHOLD
