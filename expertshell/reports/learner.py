"""Methods made ready to learn from any part of one table, and to read every part alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from expertshell.engine.estimates import classes
from expertshell.learners import METHODS, Method, learn
from expertshell.learners.columns import TYPES
from expertshell.learners.examples import Examples, Task, prepare
from expertshell.learners.methods import (
    default_method,
    find_method,
    read_options,
    settle,
    task_of,
)
from expertshell.learners.options import Settings
from expertshell.learners.progress import Progress
from expertshell.model.base import RuleBase
from expertshell.model.conditions import ALWAYS, Constant
from expertshell.model.domains import Choice
from expertshell.model.errors import InputError
from expertshell.model.names import listing
from expertshell.model.rules import Assignment, Attribute, Rule
from expertshell.model.values import Value
from expertshell.reports.answers import Cases, Model, read_cases
from expertshell.tables import Table

WITHOUT_EFFECT = ("explain", "sizes")  # on the rules: they only add to what a learner reports


@dataclass
class Learner:
    method: Method
    options: dict[str, Any]
    goal: Attribute
    notes: list[str] = field(default_factory=list)  # of its first lesson; the rest say the like

    def learn(self, cases: Cases, progress: Progress) -> Model:
        if cases.truth.min() == cases.truth.max():  # no table to learn from, but a fair sample
            only = Assignment(self.goal.name, Constant(cases.spelt(cases.truth[0])))
            return Model(RuleBase((self.goal,), (Rule(ALWAYS, only),)), self.goal.name, cases.usual)
        options = self.options | self._weights(cases)
        learned = learn(cases.table, cases.target, self.method.name, progress=progress, **options)
        self.notes = self.notes or learned.notes
        return Model(learned.base, learned.base.find(cases.target), cases.usual)

    def _weights(self, cases: Cases) -> dict[str, Any]:
        """A class that these rows lack cannot be given a weight."""
        weights = self.options.get("class_weight")
        if not isinstance(weights, Mapping):
            return {}
        present = Choice(tuple(map(cases.spelt, np.unique(cases.truth))))
        return {"class_weight": {k: v for k, v in weights.items() if present.find(k) is not None}}


class Entrants(NamedTuple):
    cases: Cases
    learners: list[Learner]
    seed: int
    notes: list[str]


def enlist(
    table: Table,
    target: str,
    names: str | Sequence[str] | None,
    options: Mapping[str, Any],
    positive: object,
) -> Entrants:
    """Whatever is wrong with the table or the options is found here, before any learning."""
    names = [names] if isinstance(names, str) else names or []
    methods = list({method.name: method for method in map(find_method, names)}.values())
    if unfit := next((method for method in methods if method.task == "scenes"), None):
        raise InputError(f"{unfit.name} learns from scenes, not from a table", "Choose another.")
    given = read_options(options)
    settings = Settings(**given)
    examples = prepare(table, target, settings, _common_task(methods, given))
    methods = methods or [default_method(examples.task, given)]
    for name in given:
        if name in WITHOUT_EFFECT:
            raise InputError(f"{name} has no effect on an evaluation", "Give it to learn.")
        if not any(name in method.options for method in methods):
            owners = listing((x.name for x in METHODS.values() if name in x.options), "and")
            message = f"{methods[0].name} has no option {name}"
            raise InputError(message, f"It belongs to {owners}.")
    if examples.labels:
        examples.class_weights(settings.class_weight)

    labels = examples.labels + _experts_classes(settings.start, examples)
    cases, _ = read_cases(table, table.require(examples.goal.name), labels)
    shared = given | _readings(examples, table, settings) | {"positive": positive}
    learners, notes = [], list(examples.notes)
    if "oracle" in given:
        notes.append("If the oracle was trained on these rows, none of them is truly held out.")
    for method in methods:
        if method.task != "concept":
            settle(method, _own(method, given), examples)
        elif len(examples.labels) > 2:
            message = f"{method.name} tells one class from the rest, but {cases.target} has more"
            raise InputError(message, "Evaluate it on a target with two values.")
        learners.append(Learner(method, _own(method, shared), examples.goal))
        notes += [
            f"{method.name} has no option {name}, and goes without."
            for name in given
            if name not in method.options
        ]
    return Entrants(cases, learners, settings.seed, notes)


def _experts_classes(start: RuleBase | None, examples: Examples) -> tuple[Value, ...]:
    """Those that an expert's rules can answer, though no row has them."""
    goal = start.vocabulary.find(examples.goal.name) if start else None
    if not start or not examples.labels or goal not in start.attribute:
        return ()
    known = Choice(examples.labels)
    return tuple(x for x in classes(start.attribute[goal].domain) if known.find(x) is None)


def _own(method: Method, options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in method.options}


def _common_task(methods: list[Method], given: Mapping[str, Any]) -> Task | None:
    tasks = {task: x.name for x in methods if (task := task_of(x, _own(x, given)))}
    if len(tasks) > 1:
        message = f"{tasks['classes']} learns classes, but {tasks['numbers']} learns numbers"
        raise InputError(message, "Evaluate them one at a time.")
    return next(iter(tasks), None) if methods else task_of(None, given)


def _readings(examples: Examples, table: Table, settings: Settings) -> dict[str, Any]:
    """The options by which no fold changes a column's type. Its values are not passed on."""
    names = {domain: name for name, domain in TYPES.items()}
    used = [x for x in examples.columns if x.use in ("input", "target")]
    types = {x.name: names.get(x.domain, "category") for x in used if x.domain}
    types |= {table.require(str(name)): wanted for name, wanted in settings.types.items()}
    unused = [x.name for x in examples.columns if x.use in ("ignored", "id-like")]
    return {"types": types, "ignore": unused}
