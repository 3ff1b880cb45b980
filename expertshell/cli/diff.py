"""`expertshell diff`"""

from typing import Annotated, Any

import typer

from expertshell import api
from expertshell.analysis import TIME_LIMIT, TOP
from expertshell.cli.options import (
    BASE_HELP,
    FactNames,
    Json,
    TimeLimit,
    given_facts,
    given_table,
    option,
    refuse_without_table,
    say_record,
    with_reading,
)
from expertshell.screen import tell_notes


@with_reading
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help=BASE_HELP)],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The base to compare it with.")],
    table: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="List the rows of this that change.")
    ] = None,
    facts: FactNames = None,
    time_limit: TimeLimit = TIME_LIMIT,
    top: Annotated[int, option("N", "The most cases listed for each goal.", min=1)] = TOP,
    as_json: Json = False,
    *,
    reading: Any,
) -> None:
    """Prove that two bases decide alike, or show cases in which they do not."""
    before, after, rows = api.load(old), api.load(new), None
    if table is None:
        refuse_without_table([*reading, *["facts"] * bool(facts)], "Name one after the two bases.")
    else:
        rows = given_table(table, reading, after.base)
        tell_notes(rows.notes)
    supplied = given_facts(after.base, facts)
    report = before.diff(after, rows, facts=supplied, time_limit=time_limit, top=top)
    say_record(report, as_json)
    raise typer.Exit(0 if report.is_alike else 1)
