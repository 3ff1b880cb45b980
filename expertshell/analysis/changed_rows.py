"""The rows of a table that two bases decide differently."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from expertshell.analysis.comparison import ChangedRow, Verdict
from expertshell.analysis.pairing import Goals
from expertshell.engine.bulk import STATUSES
from expertshell.engine.predictions import INVALID, Predictions, overlooked_note
from expertshell.engine.program import Program
from expertshell.engine.scoring import Scorer
from expertshell.engine.supply import Facts
from expertshell.model.names import counted
from expertshell.tables import Table


def changed_rows(
    programs: Sequence[Program], goals: list[Goals], table: Table, facts: Facts
) -> tuple[list[ChangedRow], list[str]]:
    """The rows, in order, and what the user should know of the table."""
    sides = [
        Predictions(Scorer(program, tuple(pair[side].name for pair in goals)), table, facts)
        for side, program in enumerate(programs)
    ]
    rows = sorted(row for pair in goals for row in _changes(programs, sides, pair))
    notes = [overlooked_note(*item) for side in sides for item in side.overlooked.items()]
    if invalid := sides[0].faults.keys() & sides[1].faults.keys():
        fault = sides[0].faults[min(invalid)].message
        notes.append(f"neither base accepts {counted(len(invalid), 'row')}; first, {fault}")
    return rows, list(dict.fromkeys(notes))


def _changes(
    programs: Sequence[Program], sides: list[Predictions], pair: Goals
) -> Iterator[ChangedRow]:
    before, after = (
        _Column(program, side, goal.name)
        for program, side, goal in zip(programs, sides, pair, strict=True)
    )
    suspects = (before.statuses != after.statuses) | (before.values != after.values)
    for row in np.flatnonzero(suspects).tolist():
        one, other = before.verdict(row), after.verdict(row)
        if one.status != other.status or pair.meaning(one.value) != pair.meaning(other.value):
            yield ChangedRow(row + 1, pair.first.name, one, other)


class _Column:
    def __init__(self, program: Program, predictions: Predictions, goal: str) -> None:
        verdicts = predictions.scored[goal].verdicts
        self.values: Any = predictions.values(goal).astype(object)
        self.statuses = verdicts.status.copy()
        self.statuses[list(predictions.faults)] = len(STATUSES)
        self._numbers = verdicts.rule
        self._labels = [None, *(rule.label for rule in program.base.rules)]
        self._words = [*map(str, STATUSES), INVALID]

    def verdict(self, row: int) -> Verdict:
        value, rule = self.values[row], self._labels[self._numbers[row]]
        return Verdict(self._words[self.statuses[row]], value if value == value else None, rule)
