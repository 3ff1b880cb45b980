"""A table as the version space sees it: coded cases, each an example of the concept or not."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from expertshell.files import read_text
from expertshell.language.nodes import compose, pairs_of, scalar
from expertshell.language.syntax import Source
from expertshell.learners.columns import domain_of, find_column, read_column
from expertshell.learners.concepts.scales import Scale, scale_of
from expertshell.learners.concepts.space import Cases, Flags
from expertshell.learners.concepts.taxonomy import Entry, Taxonomy, read_taxonomy, taxonomy_of
from expertshell.learners.examples import ColumnUse, code_column, use_of
from expertshell.learners.options import Settings
from expertshell.model.domains import Boolean, Choice
from expertshell.model.errors import InputError
from expertshell.model.names import counted, fold, listing, suggestion
from expertshell.model.rules import Attribute, Role
from expertshell.model.values import Value, read_truth, show
from expertshell.tables import MISSING, Table, infer_choice

_SIGNS = {"+": True, "positive": True, "pos": True, "-": False, "negative": False, "neg": False}


@dataclass(frozen=True)
class Goal:
    name: str
    positive: Value = "yes"
    negative: Value = "no"

    @property
    def attribute(self) -> Attribute:
        values = (self.positive, self.negative)
        is_boolean = all(isinstance(value, bool) for value in values)
        return Attribute(self.name, Role.GOAL, Boolean() if is_boolean else Choice(values))


@dataclass(frozen=True, eq=False)
class Sample:
    goal: Goal
    scales: tuple[Scale, ...]
    cases: Cases
    positive: Flags
    numbers: list[int]  # by which the user knows the examples
    columns: list[ColumnUse] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def case_text(self, case: Cases) -> str:
        return " ".join(show(x.value(code)) for x, code in zip(self.scales, case, strict=True))

    def example_text(self, row: int) -> str:
        label = self.goal.positive if self.positive[row] else self.goal.negative
        return f"{self.numbers[row]}. {show(label)}: {self.case_text(self.cases[row])}"


def label_of(word: object) -> bool | None:
    """Whether a word marks a positive or a negative example."""
    return _SIGNS.get(fold(str(word)), read_truth(word))


def read_sample(table: Table, target: str | None, settings: Settings) -> Sample:
    """Without a target the rows are only cases, and their labels mean nothing."""
    if not len(table):
        raise InputError(f"{table.origin} is empty: it has no rows to learn from")
    target = None if target is None else find_column(table, target, "target")
    notes: list[str] = []
    goal, labels = Goal("concept"), np.zeros(len(table))
    if target is not None:
        goal, labels = _read_labels(table, target, settings.positive, notes)
    taxonomies = _taxonomies(table, settings.taxonomy)
    types = dict.fromkeys(taxonomies, "category") | dict(settings.types)
    columns = _survey(table, target, types, settings.ignore)
    if target is not None:
        columns = [_unless_shared(table, x, labels == 1) for x in columns]
    notes += [
        f"Left out {x.name}, which looks like an id. Give it a type to use it."
        for x in columns
        if x.use == "id-like"
    ]
    # A constant column stays: that every example is Japanese is no reason to accept a German car.
    used = [x for x in columns if x.use in ("input", "constant") and x.gaps < len(table)]
    scales = tuple(scale_of(x.name, x.domain, taxonomies.get(x.name)) for x in used if x.domain)
    if not scales:
        raise InputError(f"{table.origin} has no column to learn from", " ".join(notes))
    cases = np.column_stack([_codes(table, scale) for scale in scales])
    rows = np.flatnonzero(~np.isnan(cases).any(axis=1) & ~np.isnan(labels))
    if len(rows) < len(table):
        gappy = [x.name for x in used if x.gaps] + [goal.name] * bool(np.isnan(labels).any())
        lost = f"{counted(len(table) - len(rows), 'row')} with a gap in {listing(gappy)}"
        if not len(rows):
            raise InputError(f"there are only {lost}", "Fill the gaps in, or ignore a column.")
        notes.append(f"Left out {lost}.")
    columns = [x._replace(use="input") if x in used else x for x in columns]
    columns += [ColumnUse(target, goal.attribute.domain, "target")] if target else []
    numbers = (rows + 1).tolist()
    return Sample(
        goal, scales, cases[rows], labels[rows] == 1, numbers, columns, table.notes + notes
    )


def _survey(
    table: Table, target: str | None, types: dict[str, Any], ignore: Iterable[str]
) -> list[ColumnUse]:
    types = {find_column(table, name, "types"): kind for name, kind in types.items()}
    ignored = {find_column(table, name, "ignore") for name in ignore}
    names = [name for name in table.names if name != target]
    columns = []
    for name in names:
        if name in ignored:
            columns.append(ColumnUse(name, None, "ignored"))
        elif coded := code_column(table, name, types.get(name), None):
            columns.append(use_of(coded, name in types, len(names) - len(ignored) == 1))
        else:
            columns.append(ColumnUse(name, None, "id-like"))
    return columns


def _unless_shared(table: Table, column: ColumnUse, positive: Flags) -> ColumnUse:
    """Among few examples nearly every word is new. One that all positives share may be the key."""
    if column.use != "id-like" or not isinstance(column.domain, Choice):
        return column
    words = set(read_column(table, column.name, column.domain).data[positive].tolist()) - {MISSING}
    return column if len(words) > 1 else column._replace(use="input")


def _read_labels(table: Table, name: str, wanted: Any, notes: list[str]) -> tuple[Goal, Cases]:
    """1 for a positive example, 0 for a negative one, and NaN for a gap."""
    domain = domain_of(table, name)
    domain = domain if isinstance(domain, Boolean) else infer_choice(table, name)
    codes = read_column(table, name, domain).data
    positive = _positive(name, Choice(domain.values), wanted)
    others = [value for value in domain.values if value != positive]
    negative = others[0] if len(others) == 1 else f"not {show(positive)}"
    if not others and label_of(positive):
        negative = "no"
    if len(others) > 1:
        notes.append(f'The rules call {listing(map(show, others), "and")} "{negative}".')
    is_positive = np.isin(codes, [x for x, value in enumerate(domain.values) if value == positive])
    return Goal(name, positive, negative), np.where(codes == MISSING, np.nan, is_positive)


def _positive(name: str, classes: Choice, wanted: Any) -> Value:
    if wanted is not None and (found := classes.find(wanted)) is not None:
        return found
    meant = True if wanted is None else label_of(wanted)
    labels = list(map(label_of, classes.values))
    if meant is not None and labels.count(meant) == 1 and None not in labels:
        return classes.values[labels.index(meant)]
    if meant and labels == [False]:  # negative examples only, so far
        return "yes" if wanted is None else show(wanted)
    if wanted is None:
        hint = f"Give the option positive (--positive), with one of {classes}."
        raise InputError(f"which value of {name} marks the positive examples?", hint)
    hint = suggestion(show(wanted), map(show, classes.values))
    raise InputError(f"positive: {name} has no class {show(wanted)}", hint)


def _codes(table: Table, scale: Scale) -> Cases:
    column = read_column(table, scale.name, scale.domain)
    if column.labels is None:
        return column.data
    return np.where(column.data == MISSING, np.nan, column.data)


def _taxonomies(table: Table, given: Any) -> dict[str, Taxonomy]:
    """By column, from a mapping or from a YAML file that holds one."""
    if isinstance(given, str | os.PathLike):
        source = Source(str(given), read_text(given))
        with source.blamed():
            pairs = pairs_of(compose(source.text))
            named = {scalar(column).text: read_taxonomy(node) for column, node in pairs}
    else:
        named = {column: taxonomy_of(_entries(column, x)) for column, x in (given or {}).items()}
    return {find_column(table, column, "taxonomy"): x for column, x in named.items()}


def _entries(column: str, classes: Any) -> Iterable[Entry]:
    if not isinstance(classes, Mapping):
        hint = 'Give its classes for each column: {"origin": {"Asia": ["Japan", "Korea"]}}.'
        raise InputError(f"taxonomy: {column} has no classes", hint)
    for name, members in classes.items():
        is_list = isinstance(members, Iterable) and not isinstance(members, str)
        words = sorted(map(str, members if is_list else [members]))
        yield from ((str(name), word, None) for word in (None, *words))
