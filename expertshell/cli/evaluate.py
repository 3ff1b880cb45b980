"""`expertshell evaluate`"""

from typing import Annotated, Any

import typer

from expertshell import api, learners
from expertshell.cli.learn import Target, declare_option, learner_options, required_target
from expertshell.cli.options import (
    Json,
    Positive,
    ScoredGoal,
    flag,
    given_table,
    option,
    say_json,
    with_options,
    with_reading,
)
from expertshell.examples import BASES, is_cases_file, locate_table
from expertshell.model.errors import InputError
from expertshell.reports.curves import picture_format
from expertshell.reports.evaluation import TOP, evaluate_base
from expertshell.reports.learner import WITHOUT_EFFECT
from expertshell.reports.validation import FOLDS, evaluate_methods
from expertshell.screen import progress_bar, say, tell, tell_notes
from expertshell.tables import read_table

_LEARNING = {
    name: declare_option(name)
    for name in learners.OPTIONS
    if name not in (*WITHOUT_EFFECT, "positive")
}


@with_reading
@with_options("options", _LEARNING)
def evaluate(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="[KB] TABLE", help="A base and a table; or a table to learn from."),
    ],
    target: Target = None,
    method: Annotated[
        list[str] | None, option("METHOD", "How to learn, as for learn. Repeatable.")
    ] = None,
    folds: Annotated[
        int | None,
        option("N", f"The folds of the cross-validation; by default {FOLDS}."),
    ] = None,
    holdout: Annotated[
        float | None, option("SHARE", "Test on this share of the rows instead.")
    ] = None,
    goal: ScoredGoal = None,
    positive: Positive = None,
    per_rule: Annotated[
        bool, typer.Option("--per-rule", help="Add each rule's coverage and precision.")
    ] = False,
    suspects: Annotated[
        bool, typer.Option("--suspects", help="Add the rows that look wrong.")
    ] = False,
    curve: Annotated[bool, typer.Option("--curve", help="Add the learning curve.")] = False,
    picture: Annotated[
        str | None, option("FILE", "Draw the learning curve in a .png or .svg.")
    ] = None,
    top: Annotated[int, option("N", "The most lines shown of each long list.", min=0)] = TOP,
    as_json: Json = False,
    *,
    options: Any,
    reading: Any,
) -> None:
    """Measure rules on a table, or compare methods on rows that they did not learn from."""
    *bases, table = sources
    if len(bases) > 1 or (table.lower().endswith(BASES) and not is_cases_file(table)):
        raise InputError("evaluate takes a table, or rules and then a table", "Write KB TABLE.")
    if not bases and target is None and table.lower().endswith(".json"):
        hint = "If it is a base, name a table after it; if it is a table, add --target."
        raise InputError(f"what should be measured with {table}?", hint)
    if picture:
        picture_format(picture)
    parts: dict[str, Any] = {"positive": positive, "per_rule": per_rule, "suspects": suspects}
    plan: dict[str, Any] = {"method": method, "folds": folds, "holdout": holdout}
    if bases:
        _refuse_learning(plan | {"curve": curve or None, "picture": picture} | options)
        kb = api.load(bases[0])
        rows = given_table(table, reading, kb.base)
        evaluation = evaluate_base(kb.base, rows, target, goal=goal, **parts)
    else:
        if goal:
            raise InputError("--goal is for saved rules", "Name the column with --target.")
        rows = read_table(locate_table(table), **reading)
        plan |= {"curve": curve or bool(picture)} | learner_options(options, rows)
        with progress_bar("Evaluating") as progress:
            evaluation = evaluate_methods(
                rows, required_target(target, rows), top=top, progress=progress, **plan, **parts
            )
    tell_notes(evaluation.notes)
    if as_json:
        say_json(evaluation.as_dict())
    else:
        say(evaluation.text(top))
    if picture:
        evaluation.save_picture(picture)
        tell(f"Wrote {picture}.")


def _refuse_learning(given: dict[str, Any]) -> None:
    if name := next((name for name, value in given.items() if value is not None), None):
        message = f"{flag(name)} is for learning, but saved rules are scored as they stand"
        raise InputError(message, "Leave it out; or give the table alone, with --target.")
