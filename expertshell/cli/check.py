"""`expertshell check`"""

from typing import Annotated

import typer

from expertshell import api
from expertshell.cli.options import Base, Json, say_json
from expertshell.screen import say

TimeLimit = Annotated[
    float, typer.Option(metavar="SECONDS", help="After this long, name what was not analysed.")
]


def check(
    base: Base,
    time_limit: TimeLimit = 60,
    most: Annotated[int, typer.Option(help="List at most this many of each kind.")] = 10,
    as_json: Json = False,
) -> None:
    """Find conflicts, gaps, and rules, conditions and questions that do nothing."""
    report = api.load(base).check(time_limit=time_limit, most=most)
    if as_json:
        say_json(report.as_dict())
    else:
        say(report)
    raise typer.Exit(0 if report.is_clean else 1)
