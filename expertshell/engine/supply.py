"""Reading the facts that a case supplies, from tuples or from tables.

Facts join only if equal values look alike, so every value is brought to one form, whatever its
source: a word to its first spelling, and text that is exactly a number or a date to that.
"""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from expertshell.engine.facts import Row
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Constant, Membership, walk
from expertshell.model.domains import Anything, Choice, Number, as_symbol
from expertshell.model.errors import InputError, Notice
from expertshell.model.names import counted, fold, misspelling_of
from expertshell.model.rules import Place, Relation
from expertshell.model.values import Value

# Tuples that start with their relation's name, or bundles; or each relation's name and its rows.
type Facts = Iterable[Sequence[Any]] | Mapping[str, Any]
# For each folded word its one spelling; for a number or a date that came as text, that text.
type Spellings = dict[Value, str]


class Bundle(NamedTuple):
    """Many facts of one relation."""

    relation: str
    rows: Any  # or a table


def bundles(facts: Facts) -> list[Bundle]:
    if isinstance(facts, Mapping):
        return [Bundle(str(name), rows) for name, rows in facts.items()]
    whole, rows = [], defaultdict(list)
    for fact in facts if isinstance(facts, Iterable) else [facts]:
        if type(fact) is Bundle:
            whole.append(fact)
        elif isinstance(fact, tuple | list) and fact and isinstance(fact[0], str):
            rows[fact[0]].append(fact[1:])
        else:
            raise InputError(f"{fact!r} is not a fact", "Write it like ('parent', 'ann', 'bob').")
    return [*whole, *map(Bundle, rows, rows.values())]


def respelt(row: Row, spellings: Mapping[Value, str]) -> Row:
    """A fact as it was given: what came as the text `42` goes back as that."""
    return tuple(value if type(value) is str else spellings.get(value, value) for value in row)


class FactReader:
    def __init__(self, base: RuleBase) -> None:
        self.base = base
        values = [value for fact in base.facts for value in fact.values]
        for rule in base.rules if base.relations else ():
            for node in (x for root in (rule.condition, *rule.terms) for x in walk(root)):
                if isinstance(node, Constant | Membership):
                    values += [node.value] if isinstance(node, Constant) else node.values
        words = [value for value in values if isinstance(value, str)]
        self.spellings: Spellings = {fold(word): word for word in reversed(words)}

    def symbol(self, value: Value, spellings: Spellings) -> Value:
        symbol = as_symbol(value)
        return spellings.setdefault(fold(symbol), symbol) if isinstance(symbol, str) else symbol

    def read(
        self, facts: Facts, known: Mapping[Value, str] | None = None
    ) -> tuple[dict[str, list[Row]], Spellings]:
        """The rows of each relation. One that the rules lack is ignored, unless it is a slip."""
        spellings = dict(known or self.spellings)
        rows: dict[str, list[Row]] = defaultdict(list)
        for name, source in bundles(facts):
            if relation := self.base.relation.get(self.base.vocabulary.find(name) or ""):
                columns = zip(relation.places, _columns(relation, source, spellings), strict=True)
                read = [self._column(relation, *column, spellings) for column in columns]
                rows[relation.name] += zip(*read, strict=True)
            elif match := misspelling_of(name, self.base.relation):
                raise InputError(f"the rules know nothing called {name}", f"Did you mean {match}?")
        return rows, spellings

    def _column(
        self, relation: Relation, place: Place, cells: Sequence[Any], spellings: Spellings
    ) -> Sequence[Value]:
        def read(cell: Any) -> Value:
            try:
                value = place.domain.read(cell)
            except InputError as error:
                raise InputError(f"{relation.name}: {error.message}", error.hint) from None
            if value is None:
                raise InputError(f"a fact of {relation.name} lacks a value", "Fill it in.")
            symbol = self.symbol(value, spellings)
            is_untyped = isinstance(place.domain, Anything)
            if isinstance(text := cell if is_untyped else value, str) and type(symbol) is not str:
                spellings.setdefault(symbol, text.strip())
            return symbol

        kinds = set(map(type, cells))
        if kinds == {int} and isinstance(place.domain, Anything):
            return cells
        if kinds == {str}:
            return list(map({cell: read(cell) for cell in dict.fromkeys(cells)}.__getitem__, cells))
        return list(map(read, cells))


def _columns(relation: Relation, source: Any, spellings: Spellings) -> list[Sequence[Any]]:
    arity = len(relation.places)
    if isinstance(source, str | os.PathLike | Mapping) or hasattr(source, "columns"):
        return _table_columns(relation, source, spellings)
    if not isinstance(source, Iterable):
        raise InputError(f"{source!r} holds no facts of {relation.name}", "Give rows or a table.")
    rows = [row if isinstance(row, tuple | list) else (row,) for row in source]
    if wrong := set(map(len, rows)) - {arity}:
        row = tuple(next(row for row in rows if len(row) in wrong))
        message = f"{relation.name} has {counted(arity, 'argument')}, but {row} has {len(row)}"
        raise InputError(message, f"See {relation.span}." if relation.span else "")
    return list(zip(*rows, strict=True)) or [()] * arity


def _table_columns(relation: Relation, source: Any, spellings: Spellings) -> list[Sequence[Any]]:
    """The columns named as the relation's arguments are, or else all of them in order."""
    from expertshell.tables import read_table

    table, places = read_table(source), relation.places
    names = [name for place in places if (name := table.find(place.name))]
    is_named = len(set(names)) == len(places)
    names = names if is_named else table.names
    if len(names) != len(places):
        message = f"{relation.name} has {counted(len(places), 'argument')}"
        hint = "Name the columns as RELATION names the arguments, or drop the others."
        raise InputError(f"{message}, but {table.origin} has {counted(len(names), 'column')}", hint)
    columns = [_cells(table, name, place) for name, place in zip(names, places, strict=True)]
    if not is_named and table.reading:
        # A list of facts is often typed without a header, and its first fact must not be lost.
        heading = ", ".join(names)
        words = {fold(cell) for cells in columns for cell in cells if isinstance(cell, str)}
        is_declared = all(place.name for place in places)
        if is_declared or any(fold(name) in words or fold(name) in spellings for name in names):
            wanted = ",".join(place.name or f"column{x}" for x, place in enumerate(places, 1))
            message = f"the first line, {heading}, may be a header or a fact of {relation.name}"
            raise InputError(
                message, f"Start the file with the line {wanted}", table.place(0)._replace(line=0)
            )
        warnings.warn(f"{table.origin}: took {heading} for the header", Notice, stacklevel=6)
    return columns


def _cells(table: Any, name: str, place: Place) -> Sequence[Any]:
    from expertshell.engine.blocks import decode
    from expertshell.tables import encode, infer_domain

    domain = place.domain
    if isinstance(domain, Anything) and not isinstance(shown := infer_domain(table, name), Choice):
        domain = shown  # the column as a whole settles its decimal mark or its order of dates
    column = encode(table, name, domain)
    if domain == Number() != place.domain and (abs(column.data) >= 2**53).any():
        column = encode(table, name, domain := place.domain)  # a long id does not fit a float
    if column.faults:
        raise next(iter(column.faults.values()))
    cells = decode(column, domain)
    if None in cells:
        raise InputError(
            "this fact lacks a value", "Fill it in.", table.place(cells.index(None), name)
        )
    return cells
