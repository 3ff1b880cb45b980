"""`expertshell report`"""

from typing import Annotated, Any

import typer

from expertshell import api
from expertshell.analysis import TIME_LIMIT
from expertshell.cli.options import (
    Base,
    Force,
    Output,
    Positive,
    ScoredGoal,
    TimeLimit,
    given_table,
    option,
    refuse_without_table,
    with_reading,
)
from expertshell.export.pictures import TOP_IN_PAGE
from expertshell.export.products import save_product
from expertshell.screen import say, tell


@with_reading
def report(
    base: Base,
    table: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="Rows with the right answers, to score.")
    ] = None,
    output: Output = None,
    target: Annotated[
        str | None, option("COLUMN", "The column of right answers; by default the goal's.")
    ] = None,
    goal: ScoredGoal = None,
    positive: Positive = None,
    title: Annotated[str | None, option("TEXT", "The page's heading.")] = None,
    view: Annotated[
        str | None, option("VIEW", "tree, chain or net; by default what suits KB.")
    ] = None,
    top: Annotated[int, option("N", "The most rules in the picture.", min=1)] = TOP_IN_PAGE,
    time_limit: TimeLimit = TIME_LIMIT,
    force: Force = False,
    *,
    reading: Any,
) -> None:
    """Write one HTML page for a reviewer: the rules in words, their picture, findings, scores."""
    scoring = {"target": target, "goal": goal, "positive": positive}
    if table is None:
        refuse_without_table([*reading, *filter(scoring.get, scoring)], "Name one after KB.")
    kb = api.load(base)
    rows = None if table is None else given_table(table, reading, kb.base)
    view = view and view.lower()
    page = kb.page(rows, title=title, view=view, top=top, time_limit=time_limit, **scoring)
    if output is None:
        say(page.removesuffix("\n"))
    else:
        save_product(output, page, "html", force)
        tell(f"Wrote {output}.")
