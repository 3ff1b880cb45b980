"""`expertshell report`"""

from typing import Annotated, Any

import typer

from expertshell import api
from expertshell.cli.check import TimeLimit
from expertshell.cli.options import Base, Force, flag, with_reading
from expertshell.examples import locate_table
from expertshell.export.pictures import TOP_IN_PAGE
from expertshell.export.products import save_product
from expertshell.model.errors import InputError
from expertshell.screen import say, tell


def _option(form: str, summary: str) -> Any:
    return typer.Option(metavar=form, help=summary)


@with_reading
def report(
    base: Base,
    table: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="Rows with the right answers, to score.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Where to save it; by default it is printed."
        ),
    ] = None,
    target: Annotated[
        str | None, _option("COLUMN", "The column of right answers; by default the goal's.")
    ] = None,
    goal: Annotated[str | None, _option("NAME", "Which of KB's goals to score.")] = None,
    positive: Annotated[
        str | None, _option("CLASS", "The class to find; by default the rarer of two.")
    ] = None,
    title: Annotated[str | None, _option("TEXT", "The page's heading.")] = None,
    view: Annotated[
        str | None, _option("VIEW", "tree, chain or net; by default what suits KB.")
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most rules in the picture.")
    ] = TOP_IN_PAGE,
    time_limit: TimeLimit = 60,
    force: Force = False,
    *,
    reading: Any,
) -> None:
    """Write one HTML page for a reviewer: the rules in words, their picture, findings, scores."""
    kb, rows = api.load(base), None
    if table is not None:
        from expertshell.tables import read_table

        rows = read_table(locate_table(table), **reading)
    elif reading:
        raise InputError(f"{flag(next(iter(reading)))} is for a table", "Name one after KB.")
    options = {"goal": goal, "positive": positive, "title": title, "top": top}
    page = kb.page(rows, target, view=view and view.lower(), time_limit=time_limit, **options)
    if output in (None, "-"):
        say(page.removesuffix("\n"))
    else:
        save_product(str(output), page, "html", force)
        tell(f"Wrote the report in {output}.")
