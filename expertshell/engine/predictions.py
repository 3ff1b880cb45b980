"""A table's predictions, as an array or as columns to set beside the user's own."""

import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from expertshell.engine import estimates
from expertshell.engine.blocks import Array
from expertshell.engine.bulk import ESTIMATED, STATUSES, withhold
from expertshell.engine.scoring import Scored, Scorer
from expertshell.engine.supply import Facts
from expertshell.model.base import RuleBase
from expertshell.model.domains import Choice, Date
from expertshell.model.errors import InputError, Notice
from expertshell.model.names import counted, listing, nearest, unused
from expertshell.model.values import Value, show
from expertshell.tables import MISSING, Column, Table, encode

if TYPE_CHECKING:
    import polars as pl

INVALID = "invalid"

_EPOCH = 719163  # the ordinal of 1970-01-01


class Predictions:
    """A row with a cell outside its type is in `faults`, and gets no value."""

    def __init__(
        self,
        scorer: Scorer,
        table: Table,
        facts: Facts = (),
        estimate: bool = True,
        with_scores: bool = False,
    ) -> None:
        self._base = scorer.program.base
        self._with_scores = with_scores
        inputs = _inputs(scorer, table)
        self.notes = table.notes
        self.faults = {row: x for column in inputs.values() for row, x in column.faults.items()}
        self.overlooked = {name: x.overlooked for name, x in inputs.items() if x.overlooked}
        self.scored = scorer.score(inputs, len(table), facts, with_scores)
        for verdicts, _ in self.scored.values():
            if self.faults:
                withhold(verdicts, np.array(list(self.faults)))
            if not estimate:
                withhold(verdicts, verdicts.status == ESTIMATED)

    def checked(self) -> Predictions:
        """Raise the first fault, and warn of what was left out or counted as unknown."""
        if self.faults:
            raise self.faults[min(self.faults)]
        for note in [*self.notes, *map(overlooked_note, self.overlooked, self.overlooked.values())]:
            warnings.warn(note, Notice, stacklevel=3)
        return self

    def values(self, goal: str) -> Array:
        """Where there is no value: None among classes, NaN among numbers, NaT among dates."""
        verdicts, labels = self.scored[goal]
        if labels is None:
            is_date = isinstance(self._base.attribute[goal].domain, Date)
            return (verdicts.value - _EPOCH).astype("datetime64[D]") if is_date else verdicts.value
        is_plain = _kind(labels) is not str and not (verdicts.value == MISSING).any()
        listed: Array = np.array(labels) if is_plain else np.array([*labels, None], object)
        return listed.take(verdicts.value)

    def frame(self, taken: Iterable[str] = ()) -> pl.DataFrame:
        """`goal`, `goal_status` and `goal_rule` for each goal, under names that are not taken."""
        import polars as pl

        columns: dict[str, pl.Series] = {}
        given = list(taken)
        for goal, scored in self.scored.items():
            for name, column in self._columns(goal, scored).items():
                columns[unused(name, [*given, *columns], "_predicted")] = column
        return pl.DataFrame(columns)

    def _columns(self, goal: str, scored: Scored) -> dict[str, pl.Series]:
        import polars as pl

        verdicts, labels = scored
        status = verdicts.status.copy()
        status[list(self.faults)] = len(STATUSES)
        if labels is None:
            value = pl.Series(self.values(goal), nan_to_null=True)
        else:
            spelt = list(map(show, labels)) if _kind(labels) is str else labels
            dtype = {str: pl.String, int: pl.Int64, bool: pl.Boolean}.get(_kind(labels), pl.Float64)
            value = pl.Series([*spelt, None], dtype=dtype).gather(verdicts.value)
        rules = pl.Series([None, *(rule.label for rule in self._base.rules)], dtype=pl.String)
        columns = {
            goal: value,
            f"{goal}_status": pl.Series([*map(str, STATUSES), INVALID]).gather(status),
            f"{goal}_rule": rules.gather(verdicts.rule),
        }
        if self._with_scores and verdicts.scores is not None:
            for code, label in enumerate(estimates.classes(self._base.attribute[goal].domain)):
                columns[f"{goal}_score_{show(label)}"] = pl.Series(verdicts.scores[:, code])
        return columns


def words_of(base: RuleBase) -> Iterator[str]:
    """The names and values that a table for these rules should hold."""
    for name, attribute in base.attribute.items():
        yield name
        if isinstance(attribute.domain, Choice):
            yield from map(show, attribute.domain.values)


def overlooked_note(name: str, counts: dict[str, int]) -> str:
    values, rows = listing(map(repr, counts), "and"), counted(sum(counts.values()), "row")
    return f"{name}: the rules do not list {values}, so it counts as unknown in {rows}"


def _kind(labels: tuple[Value, ...]) -> type[Any]:
    """The one type that holds all the labels."""
    kinds = set(map(type, labels))
    if kinds == {int} and max(map(abs, labels)) >= 1 << 63:  # type: ignore[arg-type]
        return str
    return (
        kinds.pop()
        if kinds in ({int}, {bool})
        else float
        if kinds in ({float}, {int, float})
        else str
    )


def _inputs(scorer: Scorer, table: Table) -> dict[str, Column]:
    found = {attribute.name: table.find(attribute.name) for attribute in scorer.inputs}
    if absent := [name for name, column in found.items() if column is None]:
        spare = [name for name in table.names if name not in found.values()]
        match = next(((x, y) for x in absent if (y := nearest(x, spare))), None)
        hint = f"If {match[1]} is {match[0]}, rename it." if match else "Add it, empty if unknown."
        message = f"{table.origin} lacks {listing(absent, 'and')}, which the rules test"
        raise InputError(message, f"{hint} {table.style.advice}".strip())
    return {x.name: encode(table, found[x.name] or x.name, x.domain) for x in scorer.inputs}
