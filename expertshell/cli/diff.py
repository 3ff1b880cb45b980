"""`expertshell diff`"""

from typing import Annotated, Any

import typer

from expertshell import api
from expertshell.cli.check import TimeLimit
from expertshell.cli.options import BASE_HELP, FactNames, Json, given_facts, say_json, with_reading
from expertshell.examples import locate_table
from expertshell.model.errors import InputError
from expertshell.screen import say, tell


@with_reading
def diff(
    first: Annotated[str, typer.Argument(metavar="A", help=BASE_HELP)],
    second: Annotated[str, typer.Argument(metavar="B", help="The base to compare it with.")],
    table: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="List the rows of this that change.")
    ] = None,
    facts: FactNames = None,
    time_limit: TimeLimit = 60,
    most: Annotated[int, typer.Option(help="List at most this many cases for each goal.")] = 10,
    as_json: Json = False,
    *,
    reading: Any,
) -> None:
    """Prove that two bases decide alike, or show cases in which they do not."""
    old, new, rows = api.load(first), api.load(second), None
    if table is not None:
        from expertshell.tables import read_table

        rows = read_table(locate_table(table), **reading)
        for note in rows.notes:
            tell(f"note: {note}")
    elif facts or reading:
        raise InputError("those options are for a table", "Name one after the two bases.")
    supplied = given_facts(new.base, facts)
    report = old.diff(new, rows, time_limit=time_limit, most=most, facts=supplied)
    if as_json:
        say_json(report.as_dict())
    else:
        say(report)
    raise typer.Exit(0 if report.is_alike else 1)
