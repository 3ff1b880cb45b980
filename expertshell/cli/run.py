"""`expertshell run`"""

from typing import Annotated

import typer

from expertshell import api
from expertshell.cli.options import (
    Base,
    CaseName,
    FactNames,
    Json,
    NoEstimate,
    Settings,
    given_case,
    say_json,
)
from expertshell.consult.claims import read_claim
from expertshell.screen import say


def run(
    base: Base,
    settings: Settings = None,
    case: CaseName = None,
    facts: FactNames = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show how it was concluded.")] = False,
    why_not: Annotated[
        str | None, typer.Option(metavar="VALUE", help="Show why this was not concluded.")
    ] = None,
    trace: Annotated[bool, typer.Option("--trace", help="Show what fired, in order.")] = False,
    no_estimate: NoEstimate = False,
    as_json: Json = False,
) -> None:
    """Decide one case. An input that is not given counts as "don't know"."""
    kb = api.load(base)
    answers, supplied, withdrawn = given_case(kb.base, case, settings, facts)
    talk = kb.consult(estimate=not no_estimate)
    talk.enter(dict.fromkeys(kb.inputs) | kb.program.read_case(answers), supplied, withdrawn)
    result = talk.result
    extras = {"why_not": result.why_not(*read_claim(kb.base, why_not))} if why_not else {}
    extras |= {"trace": result.trace()} if trace else {}
    if as_json:
        say_json({"goals": result.as_dict(explain)} | {x: y.as_dict() for x, y in extras.items()})
    else:
        found = [result.how(goal) for goal in result] if explain else [result]
        say("\n\n".join(map(str, [*found, *extras.values()])))
