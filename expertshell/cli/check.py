"""`expertshell check`"""

from typing import Annotated

import typer

from expertshell import api
from expertshell.analysis import TIME_LIMIT, TOP
from expertshell.cli.options import Base, Json, TimeLimit, option, say_record


def check(
    base: Base,
    time_limit: TimeLimit = TIME_LIMIT,
    top: Annotated[int, option("N", "The most findings listed of each kind.", min=1)] = TOP,
    as_json: Json = False,
) -> None:
    """Find conflicts, gaps, and rules, conditions and questions that do nothing."""
    report = api.load(base).check(time_limit=time_limit, top=top)
    say_record(report, as_json)
    raise typer.Exit(0 if report.is_clean else 1)
