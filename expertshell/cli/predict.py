"""`expertshell predict`"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from expertshell import api
from expertshell.cli.options import (
    Base,
    FactNames,
    NoEstimate,
    TableName,
    given_facts,
    with_reading,
)
from expertshell.engine.predictions import overlooked_note
from expertshell.examples import locate_table
from expertshell.model.errors import Error, FileError
from expertshell.model.names import counted
from expertshell.screen import tell
from expertshell.tables import read_batches, write_table

if TYPE_CHECKING:
    import polars as pl

_FAULTS_SHOWN = 10


@with_reading
def predict(
    base: Base,
    table: TableName,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Else CSV is printed.")
    ] = None,
    facts: FactNames = None,
    scores: Annotated[bool, typer.Option("--scores", help="Add each class's score.")] = False,
    no_estimate: NoEstimate = False,
    *,
    reading: Any,
) -> None:
    """Add each goal's value, status and deciding rule to every row of a table."""
    kb, source = api.load(base), locate_table(table)
    if output and Path(output).resolve() == Path(source).resolve():
        raise FileError(f"{output} is the table being read", "Write to another file.")
    supplied, batches = given_facts(kb.base, facts), read_batches(source, **reading)
    first = next(batches)
    faults: list[Error] = []
    notes: dict[str, None] = {}
    overlooked: dict[str, Counter[str]] = defaultdict(Counter)
    invalid = 0

    def scored() -> Iterator["pl.DataFrame"]:
        nonlocal invalid
        for batch in chain([first], batches):
            found = kb.predictions(batch, (), supplied, not no_estimate, scores)
            invalid += len(found.faults)
            faults.extend(
                found.faults[x] for x in sorted(found.faults)[: _FAULTS_SHOWN - len(faults)]
            )
            for name, counts in found.overlooked.items():
                overlooked[name].update(counts)
            notes.update(dict.fromkeys(batch.notes))
            yield batch.frame.hstack(found.frame(batch.frame.columns))

    write_table(scored(), output, like=first)
    for note in [*notes, *map(overlooked_note, overlooked, overlooked.values())]:
        tell(f"note: {note}")
    for fault in faults:
        tell(f"error: {fault}")
    if invalid:
        tell(f"error: {counted(invalid, 'row')} marked invalid; the rest were scored")
        raise typer.Exit(2)
