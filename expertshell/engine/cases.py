"""Reading what a user says about one case: answers, weighted answers and facts."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

from expertshell.engine.facts import Row
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Constant, Membership, walk
from expertshell.model.domains import Anything, Choice, Number, Text, whole_if_possible
from expertshell.model.errors import InputError
from expertshell.model.names import counted, fold, misspelling_of
from expertshell.model.rules import Attribute, Place, Relation
from expertshell.model.values import Value, show

Answer: TypeAlias = Value | dict[Value, float] | None
# Tuples that start with their relation's name; or each relation's name, and its rows or a table.
Facts: TypeAlias = Iterable[Sequence[Any]] | Mapping[str, Any]


def read_answer(attribute: Attribute, raw: object) -> Answer:
    """A value, None for "don't know", or several values with their weights."""
    if not isinstance(raw, Mapping):
        return attribute.read(raw)
    weights: dict[Value, float] = {}
    for word, weight in raw.items():
        value = attribute.read(word)
        if value is None or value in weights:
            raise InputError(
                f"{attribute.name}: {word!r} cannot be weighed", "List each value once."
            )
        if not isinstance(weight, Real) or not 0 <= float(weight) <= 1:
            message = f"{attribute.name}: the weight of {show(value)} is {weight!r}"
            raise InputError(message, "Give a number from 0 to 1.")
        weights[value] = float(weight)
    weights = {value: weight for value, weight in weights.items() if weight}
    return next(iter(weights)) if list(weights.values()) == [1] else weights or None


def plain_reader(base: RuleBase) -> Callable[[Any], dict[str, Any] | None]:
    """A quick reader of the usual case, which gives every input a value under its exact name.

    It returns None for any other: only that can hold a slip, a weighted answer or an error.
    """
    numbers, others = [], []
    for name, attribute in base.inputs.items():
        if isinstance(domain := attribute.domain, Number):
            numbers.append((name, domain.low, domain.high, domain.read))
        else:
            others.append((name, domain.read))
    names = base.inputs

    def read_plain(case: Any) -> dict[str, Any] | None:
        try:
            is_exact = type(case) is dict and len(case) == len(names)
            values = case.copy() if is_exact else {name: case.get(name) for name in names}
            for name, low, high, read in numbers:
                if type(raw := values[name]) is not float or not low <= raw <= high:
                    values[name] = raw = read(raw)
                    if raw is None:
                        return None
            for name, read_other in others:
                values[name] = raw = read_other(values[name])
                if raw is None:
                    return None
        except (InputError, KeyError, AttributeError):
            return None
        return values

    return read_plain


def overlooked(attribute: Attribute, raw: object) -> str | None:
    """What to tell the user if a real value is going to count as unknown."""
    domain = attribute.domain
    if isinstance(domain, Choice) and not isinstance(raw, Mapping) and domain.overlooks(raw):
        return f"{attribute.name}: {raw!r} is not one of {domain}, so it counts as unknown"
    return None


def match_names(base: RuleBase, given: Iterable[Any], wanted: Mapping[str, Any]) -> dict[str, Any]:
    """For each wanted name, the key that means it. A stray key is ignored, unless it is a slip."""
    keys: dict[str, Any] = {}
    strays = []
    for key in given:
        name = base.vocabulary.find(str(key))
        if name is None:
            strays.append(str(key))
        elif name in keys and name not in (key, keys[name]):
            raise InputError(f"{keys[name]!r} and {key!r} both mean {name}", "Give only one.")
        elif name in wanted and keys.get(name) != name:
            keys[name] = key
    absent = [name for name in wanted if name not in keys]
    for stray in strays if absent else ():
        if match := misspelling_of(stray, absent):
            raise InputError(f"the rules know nothing called {stray}", f"Did you mean {match}?")
    return keys


class FactReader:
    """Words that differ only in case or padding are one, unless the rules themselves have both."""

    def __init__(self, base: RuleBase) -> None:
        self.base = base
        values = [value for fact in base.facts for value in fact.values]
        for rule in base.rules if base.relations else ():
            for node in (x for root in (rule.condition, *rule.terms) for x in walk(root)):
                values += [node.value] if isinstance(node, Constant) else []
                values += node.values if isinstance(node, Membership) else []
        self._words = dict.fromkeys(value for value in values if isinstance(value, str))
        self.spellings = {fold(word): word for word in reversed(self._words)}

    def read(
        self, facts: Facts, known: Mapping[str, str] | None = None
    ) -> tuple[dict[str, list[Row]], dict[str, str]]:
        """The rows of each relation, and the one spelling of each word."""
        given = by_relation(facts)
        match_names(self.base, given.keys() - self.base.relation.keys(), self._absent(given))
        spellings = dict(known or self.spellings)
        rows: dict[str, list[Row]] = defaultdict(list)
        for key, source in given.items():
            if relation := self.base.relation.get(self.base.vocabulary.find(str(key)) or ""):
                columns = zip(relation.places, _columns(relation, source), strict=True)
                read = (self._column(relation, *column, spellings) for column in columns)
                rows[relation.name] += zip(*read, strict=True)
        return rows, spellings

    def _absent(self, given: Mapping[str, Any]) -> dict[str, Relation]:
        named = {self.base.vocabulary.find(str(key)) for key in given}
        return {name: x for name, x in self.base.relation.items() if name not in named}

    def _column(
        self, relation: Relation, place: Place, cells: Sequence[Any], spellings: dict[str, str]
    ) -> Sequence[Value]:
        def read(cell: Any) -> Value:
            try:
                is_text = isinstance(cell, str) and isinstance(place.domain, Anything)
                value = (Text() if is_text else place.domain).read(cell)
            except InputError as error:
                raise InputError(f"{relation.name}: {error.message}", error.hint) from None
            if value is None:
                raise InputError(
                    f"a fact of {relation.name} lacks a value", "Fill it in, or drop it."
                )
            if isinstance(value, str) and value not in self._words:
                return spellings.setdefault(fold(value), value)
            return whole_if_possible(value)

        kinds = set(map(type, cells))
        if kinds == {int} and isinstance(place.domain, Anything):
            return cells
        if kinds == {str}:
            return list(map({cell: read(cell) for cell in dict.fromkeys(cells)}.__getitem__, cells))
        return list(map(read, cells))


def by_relation(facts: Facts) -> dict[str, Any]:
    if isinstance(facts, Mapping):
        return dict(facts)
    rows: dict[str, list[Sequence[Any]]] = defaultdict(list)
    for fact in facts if isinstance(facts, Iterable) else [facts]:
        if not isinstance(fact, tuple | list) or not fact or not isinstance(fact[0], str):
            raise InputError(f"{fact!r} is not a fact", "Write it like ('parent', 'ann', 'bob').")
        rows[fact[0]].append(fact[1:])
    return rows


def _columns(relation: Relation, source: Any) -> list[Sequence[Any]]:
    arity = len(relation.places)
    if isinstance(source, str | os.PathLike | Mapping) or hasattr(source, "columns"):
        return _table_columns(relation, source)
    if not isinstance(source, Iterable):
        raise InputError(f"{source!r} holds no facts of {relation.name}", "Give rows or a table.")
    rows = [row if isinstance(row, tuple | list) else (row,) for row in source]
    if wrong := set(map(len, rows)) - {arity}:
        row = next(row for row in rows if len(row) in wrong)
        message = (
            f"{relation.name} has {counted(arity, 'argument')}, but {tuple(row)} has {len(row)}"
        )
        raise InputError(message, f"See {relation.span}." if relation.span else "")
    return list(zip(*rows, strict=True)) or [()] * arity


def _table_columns(relation: Relation, source: Any) -> list[Sequence[Any]]:
    """The columns named as the relation's arguments are, or else all of them in order."""
    from expertshell import tables
    from expertshell.engine.blocks import decode

    table = tables.read_table(source)
    names = [name for place in relation.places if (name := table.find(place.name))]
    if len(set(names)) != len(relation.places):
        names = table.names
    if len(names) != len(relation.places):
        message = f"{relation.name} has {counted(len(relation.places), 'argument')}"
        hint = "Name the columns as RELATION names the arguments, or drop the others."
        raise InputError(f"{message}, but {table.origin} has {counted(len(names), 'column')}", hint)
    columns: list[Sequence[Any]] = []
    for name, place in zip(names, relation.places, strict=True):
        domain = place.domain
        if isinstance(domain, Anything):
            domain = tables.infer_domain(table, name)
            domain = Text() if isinstance(domain, Choice) else domain
        column = tables.encode(table, name, domain)
        if column.faults:
            raise next(iter(column.faults.values()))
        columns.append(cells := decode(column, domain))
        if None in cells:
            span = table.place(cells.index(None), name)
            raise InputError(f"a fact of {relation.name} lacks a value", "Fill it in.", span)
    return columns
