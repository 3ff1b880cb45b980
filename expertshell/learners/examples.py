"""A table made ready to learn from: typed and coded inputs, and the answer for each row."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from expertshell.learners.columns import (
    domain_of,
    find_column,
    is_checkbox,
    is_id_like,
    is_whole,
    looks_like_labels,
    open_ended,
    read_boundaries,
    read_column,
    varies,
)
from expertshell.learners.options import Settings
from expertshell.learners.trees.binning import (
    Coded,
    Floats,
    Inputs,
    Ints,
    code_categories,
    code_intervals,
    code_numbers,
)
from expertshell.model.domains import Boolean, Choice, Date, Domain, Number
from expertshell.model.errors import InputError, LimitError
from expertshell.model.names import counted, suggestion
from expertshell.model.rules import Attribute, Role
from expertshell.model.values import Value, show
from expertshell.tables import MISSING, Column, Table, infer_choice

MAX_CLASSES = 1000
MAX_ANSWER = 1e150  # its square must still be a float

type Task = Literal["classes", "numbers"]


class ColumnUse(NamedTuple):
    """What was made of a column."""

    name: str
    domain: Domain | None  # None if it was left unread
    use: Literal["target", "input", "ignored", "id-like", "constant"]
    gaps: int = 0


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    goal: Attribute
    labels: tuple[Value, ...]  # the classes in order of first appearance; none for a number
    answers: NDArray[Any]  # each row's class, as its place in `labels`, or its number
    columns: list[ColumnUse]
    notes: list[str]
    table: Table  # the rows that these were made from

    @property
    def task(self) -> Task:
        return "classes" if self.labels else "numbers"

    def part(self, rows: Ints) -> Examples:
        inputs, table = self.inputs.take(rows), self.table.take(rows)
        return replace(self, inputs=inputs, answers=self.answers[rows], table=table)

    def attributes(self, columns: Iterable[int]) -> tuple[Attribute, ...]:
        """The declarations of rules that use these inputs."""
        features = [self.inputs.features[column] for column in sorted(columns)]
        return (*(Attribute(f.name, Role.INPUT, f.domain) for f in features), self.goal)

    def class_weights(self, wanted: str | Mapping[Any, float] | None) -> Floats | None:
        if wanted is None:
            return None
        if isinstance(wanted, str):
            counts = np.bincount(self.answers)
            return np.asarray(counts.mean() / counts)
        weights = np.ones(len(self.labels))
        classes = Choice(self.labels)
        for label, weight in wanted.items():
            if (found := classes.find(label)) is None:
                hint = suggestion(str(label), map(show, self.labels))
                raise InputError(f"class_weight: {self.goal.name} has no class {label}", hint)
            weights[self.labels.index(found)] = weight
        return weights


def prepare(table: Table, target: str, settings: Settings, task: Task | None) -> Examples:
    """`task` is what the method must have, if it cannot take both."""
    target = find_column(table, target, "target")
    types = {find_column(table, k, "types"): v for k, v in settings.types.items()}
    cuts = {find_column(table, k, "intervals"): v for k, v in settings.intervals.items()}
    ignored = {find_column(table, name, "ignore") for name in settings.ignore}
    if target in ignored or target in cuts:
        option = "ignore" if target in ignored else "intervals"
        raise InputError(f"{option} names the target, {target}", "It is for the other columns.")
    if not len(table):
        raise InputError(f"{table.origin} is empty: it has no rows to learn from")
    if len(table.names) == 1:
        raise InputError(f"{table.origin} has no column but {target} to learn from")

    notes: list[str] = []
    domain, column = _read_target(table, target, types.get(target), task, notes)
    answered = ~np.isnan(column.data) if column.labels is None else column.data != MISSING
    if not answered.any():
        raise InputError(f"the target {target} is empty in every row", "Choose another column.")
    if not answered.all():
        notes.append(f"Left out {counted(int((~answered).sum()), 'row')} without {target}.")
        table = table.take(answered.nonzero()[0])
    goal, labels, answers = _goal(target, domain, column.labels, column.data[answered])

    coded, uses = [], []
    alone = len(table.names) - len(ignored) == 2
    for name in table.names:
        if name == target:
            uses.append(ColumnUse(name, goal.domain, "target"))
        elif name in ignored:
            uses.append(ColumnUse(name, None, "ignored"))
        elif (candidate := code_column(table, name, types.get(name), cuts.get(name))) is None:
            uses.append(ColumnUse(name, None, "id-like"))
        else:
            uses.append(use_of(candidate, name in types, alone))
            coded += [candidate] if uses[-1].use == "input" else []
    notes += [
        f"Left out {column.name}, which looks like an id. Give it a type to use it."
        for column in uses
        if column.use == "id-like"
    ]
    inputs = Inputs(coded, len(table))
    return Examples(inputs, goal, labels, answers, uses, table.notes + notes, table)


def _read_target(
    table: Table, name: str, wanted: Any, task: Task | None, notes: list[str]
) -> tuple[Domain, Column]:
    domain = domain_of(table, name, wanted)
    if isinstance(domain, Date):
        raise InputError(f"the target {name} holds dates", "Learn a number of days instead.")
    column = read_column(table, name, domain)
    if wanted is not None or column.labels is not None:
        return domain, column
    values = column.data[~np.isnan(column.data)]
    if not is_whole(values):
        return domain, column
    are_labels = looks_like_labels(values)
    if task == "numbers" or (task is None and not are_labels):
        if task is None:
            notes.append(
                f"Took {name} for a number. If it holds labels, give it the type category."
            )
        return domain, column
    domain = infer_choice(table, name)
    if len(domain.values) > 2 and (task is None or not are_labels):
        notes.append(
            f"Took the {len(domain.values):,} values of {name} for classes. "
            "If it is a quantity, use model-tree, or give it the type number."
        )
    return domain, read_column(table, name, domain)


def _goal(
    name: str, domain: Domain, labels: tuple[Value, ...] | None, data: NDArray[Any]
) -> tuple[Attribute, tuple[Value, ...], NDArray[Any]]:
    if data.min() == data.max():
        only = show(data.item(0) if labels is None else labels[data[0]])
        hint = "There is nothing to learn. Add rows with other values, or choose another target."
        raise InputError(f"the target {name} is constant: it is {only} in every row", hint)
    if labels is None:
        if np.abs(data).max() > MAX_ANSWER:
            raise LimitError(f"the target {name} goes beyond {MAX_ANSWER:g}", "Use a larger unit.")
        return Attribute(name, Role.GOAL, Number()), (), data
    first_rows = np.full(len(labels), len(data))
    np.minimum.at(first_rows, data, np.arange(len(data)))
    order = first_rows.argsort()
    classes = tuple(labels[code] for code in order if first_rows[code] < len(data))
    if len(classes) > MAX_CLASSES:
        message = f"the target {name} has {len(classes):,} classes; the limit is {MAX_CLASSES:,}"
        raise LimitError(message, "If it is a quantity, use model-tree or cart.")
    goal = Attribute(name, Role.GOAL, domain if isinstance(domain, Boolean) else Choice(classes))
    return goal, classes, order.argsort()[data]


def code_column(table: Table, name: str, wanted: Any, cuts: Any) -> Coded | None:
    """None for a column with too many different words even to be listed."""
    try:
        domain = domain_of(table, name, wanted)
    except LimitError:
        if wanted is not None:
            raise
        return None
    boundaries = () if cuts is None else read_boundaries(name, domain, cuts)
    column = read_column(table, name, domain)
    if not isinstance(domain, Number | Date):
        coded = code_categories(name, open_ended(domain), len(column.labels or ()), column.data)
    elif boundaries:
        return code_intervals(name, type(domain)(), column.data, boundaries)
    else:
        coded = code_numbers(name, type(domain)(), column.data)
    if wanted is None and isinstance(domain, Number | Boolean) and is_checkbox(coded):
        # As a category it takes 0 or no for a gap, and not for a tick.
        ticks = tuple(show(x) if type(x) is bool else x for x in infer_choice(table, name).values)
        return code_categories(name, open_ended(Choice(ticks)), 1, np.minimum(coded.codes, 0))
    return coded


def use_of(column: Coded, is_typed: bool, alone: bool) -> ColumnUse:
    feature, gaps = column.feature, int(np.count_nonzero(column.codes == MISSING))
    if not varies(column):
        return ColumnUse(feature.name, feature.domain, "constant", gaps)
    is_id = not is_typed and is_id_like(column, alone)
    return ColumnUse(feature.name, feature.domain, "id-like" if is_id else "input", gaps)
