"""The records of an evaluation, and the evaluation of a rule base as it stands."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from expertshell.engine.estimates import classes
from expertshell.files import PathLike
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Constant
from expertshell.model.domains import Date, Number
from expertshell.model.errors import InputError
from expertshell.model.names import counted, listing, suggestion
from expertshell.model.values import Value, show
from expertshell.reports.answers import Answers, Cases, Model, constant_answers, read_cases
from expertshell.reports.coverage import RuleFigures, rule_figures
from expertshell.reports.measures import (
    ClassFigures,
    Measures,
    class_figures,
    confusion,
    measure,
    positive_class,
)
from expertshell.reports.suspects import Suspect, find_suspects
from expertshell.tables import Table

TOP = 10  # the lines of a long list that are shown, and the suspects that are put to the test


@dataclass(frozen=True)
class CurvePoint:
    rows: int  # that were learned from
    train: float | None
    test: float | None
    rules: float


@dataclass(frozen=True)
class Trial:
    """How one method, or one saved base, fared. What was not asked for is None."""

    name: str
    test: Measures
    train: Measures | None  # None for a saved base
    folds: tuple[float | None, ...]  # the test score of each
    rules: float
    conditions: float
    classes: tuple[ClassFigures, ...]
    # A row for each true class, a column for each answer, and a last one for no answer.
    confusion: tuple[tuple[int, ...], ...]
    per_rule: tuple[RuleFigures, ...] | None = None
    suspects: tuple[Suspect, ...] | None = None
    curve: tuple[CurvePoint, ...] | None = None


@dataclass(frozen=True, repr=False)
class Evaluation:
    target: str
    rows: int
    design: str  # how the rows were divided, in words
    labels: tuple[Value, ...]  # none for a number
    positive: Value | None  # the class by which rows are ranked
    baseline: Measures  # of always answering the commonest class, or the mean
    trials: tuple[Trial, ...]
    notes: tuple[str, ...]

    @property
    def best(self) -> Trial:
        return max(self.trials, key=lambda x: x.test.accuracy or -(x.test.rmse or 0))

    @property
    def measure(self) -> str:
        """What a score is."""
        return "accuracy" if self.labels else "R²"

    def __getitem__(self, name: str) -> Trial:
        trials = {trial.name: trial for trial in self.trials}
        if name not in trials:
            raise InputError(f"{name} was not evaluated", suggestion(str(name), trials))
        return trials[name]

    def as_dict(self) -> dict[str, Any]:
        """Plain values only, as JSON takes them."""
        return dict(json.loads(json.dumps(asdict(self), default=str)))

    def text(self, top: int = TOP) -> str:
        """With at most `top` lines of each long list."""
        from expertshell.reports.evaluation_text import evaluation_text

        return evaluation_text(self, top)

    def save_picture(self, path: PathLike) -> None:
        """The learning curves, as a .png or an .svg file."""
        from expertshell.reports.curves import save_picture

        save_picture(self, path)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Evaluation of {listing((x.name for x in self.trials), 'and')} for {self.target}>"


class Tested(NamedTuple):
    """A model, and its answers for the rows that it is judged on."""

    model: Model
    answers: Answers


def trial_of(name: str, tests: Sequence[Tested], cases: Cases, positive: int | None) -> Trial:
    parts, bases = [x.answers for x in tests], [x.model.base for x in tests]
    labels = cases.labels
    matrix = confusion(Answers.pooled(parts), len(labels)) if labels else np.zeros((0, 1), int)
    return Trial(
        name,
        test=measure(parts, cases, positive),
        train=None,
        folds=tuple(measure([part], cases).score for part in parts),
        rules=float(np.mean([len(base.rules) for base in bases])),
        conditions=float(np.mean([base.condition_count for base in bases])),
        classes=class_figures(matrix, labels),
        confusion=tuple(map(tuple, matrix.tolist())),
    )


def evaluate_base(
    base: RuleBase,
    table: Table,
    target: str | None = None,
    *,
    goal: str | None = None,
    positive: object = None,
    per_rule: bool = False,
    suspects: bool = False,
) -> Evaluation:
    """`target` is the column of right answers, by default the one named as the goal is."""
    model, cases, notes = set_up(base, table, target, goal)
    ranked = positive_class(cases, positive)
    tests = [Tested(model, model.answers(cases, ranked))]
    trial = trial_of("rules", tests, cases, ranked)
    if per_rule:
        trial = replace(trial, per_rule=rule_figures(model, cases))
    if suspects:
        found = find_suspects(cases, np.arange(len(cases.truth)), tests)
        trial = replace(trial, suspects=tuple(found.suspects))

    notes += [*model.overlooked, *_strangers(model, cases), *flattery(base, cases)]
    return Evaluation(
        cases.target,
        len(cases.truth),
        "the rules as they stand",
        cases.labels,
        None if ranked is None else cases.labels[ranked],
        measure([constant_answers(cases.truth, cases.usual)], cases, ranked),
        (trial,),
        tuple(dict.fromkeys(notes)),
    )


def set_up(
    base: RuleBase, table: Table, target: str | None, goal: str | None
) -> tuple[Model, Cases, list[str]]:
    """The goal that is meant, the rows to judge it on, and notes on how they were read."""
    goal = _find_goal(base, goal, target)
    if target is None and table.find(goal) is None:
        hint = f"Name the column of right answers as the target: {listing(table.names[::-1])}."
        raise InputError(f"{table.origin} has no column {goal!r}", hint)
    labels = goal_classes(base, goal)
    cases, notes = read_cases(table, table.require(goal if target is None else target), labels)
    model = Model(base, goal, cases.usual)
    if cases.target in (table.find(x.name) for x in model.scorer.inputs):
        hint = "Name the column of right answers as the target."
        raise InputError(f"the target {cases.target} is an input of these rules", hint)
    return model, cases, [*table.notes, *notes]


def _find_goal(base: RuleBase, goal: str | None, target: str | None) -> str:
    concluded = [name for name in base.attribute if name not in base.inputs]
    goals = [name for name in base.goals if name in concluded]
    if not goals:
        raise InputError("these rules have no goal to evaluate", "Declare one with GOAL.")
    if goal is not None:
        if base.find(goal) not in concluded:
            raise InputError(f"{goal} cannot be predicted", f"Choose {listing(goals)}.")
        return base.find(goal)
    if target is not None and (named := base.vocabulary.find(str(target))) in concluded:
        return str(named)
    if target is not None and len(goals) > 1:
        raise InputError(f"which goal does {target} hold?", f"Name the goal: {listing(goals)}.")
    return goals[0]


def goal_classes(base: RuleBase, goal: str) -> tuple[Value, ...]:
    domain = base.attribute[goal].domain
    if isinstance(domain, Number) or classes(domain):
        return classes(domain)
    terms = [rule.terms[0] for rule in base.rules_for[goal]]
    values = [term.value for term in terms if isinstance(term, Constant)]
    if isinstance(domain, Date) or not values or len(values) < len(terms):
        hint = "Evaluate a goal that is a number, or that lists its values."
        raise InputError(f"{goal} is {domain}, which cannot be scored", hint)
    return tuple(dict.fromkeys(values))


def _strangers(model: Model, cases: Cases) -> list[str]:
    known = len(goal_classes(model.base, model.goal))
    if not (strangers := cases.labels[known:]):
        return []
    rows = counted(int(np.count_nonzero(cases.truth >= known)), "row")
    return [f"The rules never answer {listing(map(show, strangers))}: wrong in {rows}."]


def flattery(base: RuleBase, cases: Cases) -> list[str]:
    """A caution, if the rules may have been learned from these very rows."""
    if f" from {counted(len(cases.truth), 'row')}," not in base.header.partition("\n")[0]:
        return []
    return [
        "The rules were learned from as many rows as these. If they are the same rows, "
        "the figures flatter them: cross-validate the method instead."
    ]
