"""`expertshell run`"""

from typing import Annotated, Any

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
    option,
    say_json,
)
from expertshell.consult.claims import read_claim
from expertshell.consult.typed import typed_names
from expertshell.model.errors import InputError
from expertshell.screen import say


def run(
    base: Base,
    settings: Settings = None,
    case: CaseName = None,
    facts: FactNames = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show how it was concluded.")] = False,
    why_not: Annotated[
        str | None, option("VALUE", "Show why not, and the smallest change that would do.")
    ] = None,
    fix: Annotated[
        list[str] | None, option("NAME,NAME…", "Answers that --why-not may not change.")
    ] = None,
    trace: Annotated[bool, typer.Option("--trace", help="Show what fired, in order.")] = False,
    no_estimate: NoEstimate = False,
    as_json: Json = False,
) -> None:
    """Decide one case. An input that is not given counts as "don't know"."""
    if fix and not why_not:
        raise InputError("--fix goes with --why-not", "To give an answer, write --set NAME=VALUE.")
    kb = api.load(base)
    answers, supplied, withdrawn = given_case(kb.base, case, settings, facts)
    talk = kb.consult(estimate=not no_estimate)
    talk.enter(dict.fromkeys(kb.inputs) | kb.program.read_case(answers), supplied, withdrawn)
    result = talk.result
    extras: dict[str, Any] = {}
    if why_not:
        claim = read_claim(kb.base, why_not)
        extras["why_not"] = result.why_not(*claim)
        if change := result.remedy(*claim, fixed=typed_names(kb.base, fix or ())):
            extras["smallest_change"] = change
    extras |= {"trace": result.trace()} if trace else {}
    if as_json:
        say_json({"goals": result.as_dict(explain)} | {x: y.as_dict() for x, y in extras.items()})
    else:
        found = [result.how(goal) for goal in result] if explain else [result]
        say("\n\n".join(map(str, [*found, *extras.values()])))
