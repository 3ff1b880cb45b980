"""`expertshell predict`"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

import typer

from expertshell import api
from expertshell.cli.options import (
    Base,
    FactNames,
    NoEstimate,
    Output,
    TableName,
    given_facts,
    with_reading,
)
from expertshell.cli.paths import spare_sources
from expertshell.engine.predictions import Predictions, overlooked_note, words_of
from expertshell.examples import locate_base, locate_table
from expertshell.model.errors import Error
from expertshell.model.names import counted
from expertshell.screen import tell, tell_notes
from expertshell.tables import Table, read_batches, write_beside

if TYPE_CHECKING:
    import polars as pl

_FAULTS_SHOWN = 10
_VALUES_KEPT = 11


@with_reading
def predict(
    base: Base,
    table: TableName,
    output: Output = None,
    facts: FactNames = None,
    scores: Annotated[bool, typer.Option("--scores", help="Add each class's score.")] = False,
    no_estimate: NoEstimate = False,
    *,
    reading: Any,
) -> None:
    """Add each goal's value, status and deciding rule to every row of a table."""
    kb, source = api.load(base), locate_table(table)
    supplied = given_facts(kb.base, facts)
    spare_sources(output, [str(source), locate_base(base)], facts)
    account = _Account()

    def scored(batch: Table) -> tuple[Table, pl.DataFrame]:
        found = kb.predictions(batch, (), supplied, not no_estimate, scores)
        account.add(found)
        return batch, found.frame(batch.frame.columns)

    batches = read_batches(source, expected=words_of(kb.base), **reading)
    first = next(batches)
    write_beside(map(scored, chain([first], batches)), output, like=first)
    account.tell()
    if output:
        tell(f"Wrote {output}.")
    if account.invalid:
        raise typer.Exit(2)


@dataclass
class _Account:
    """What the user should hear about all the batches. It stays small however many they are."""

    notes: dict[str, None] = field(default_factory=dict)
    overlooked: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    faults: list[Error] = field(default_factory=list)
    invalid: int = 0

    def add(self, found: Predictions) -> None:
        self.notes.update(dict.fromkeys(found.notes))
        self.invalid += len(found.faults)
        first_rows = sorted(found.faults)[: _FAULTS_SHOWN - len(self.faults)]
        self.faults += [found.faults[row] for row in first_rows]
        for name, counts in found.overlooked.items():
            known = self.overlooked[name]
            for value, rows in counts.items():
                known[value if value in known or len(known) < _VALUES_KEPT else "…"] += rows

    def tell(self) -> None:
        tell_notes([*self.notes, *map(overlooked_note, self.overlooked, self.overlooked.values())])
        for fault in self.faults:
            tell(f"error: {fault}")
        if self.invalid:
            tell(f"error: {counted(self.invalid, 'row')} marked invalid; the rest were scored")
