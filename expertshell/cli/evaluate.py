"""`expertshell evaluate`"""

from typing import Annotated, Any

import typer

from expertshell import api, learners
from expertshell.cli.learn import Target, declare_option, learner_options, required_target
from expertshell.cli.options import Json, flag, say_json, with_options, with_reading
from expertshell.engine.predictions import words_of
from expertshell.examples import BASES, is_cases_file, locate_table
from expertshell.model.errors import InputError
from expertshell.reports.curves import picture_format
from expertshell.reports.evaluation import TOP, evaluate_base
from expertshell.reports.learner import WITHOUT_EFFECT
from expertshell.reports.validation import FOLDS, evaluate_methods
from expertshell.screen import progress_bar, say, tell
from expertshell.tables import read_table

_LEARNING = {
    name: declare_option(name, option)
    for name, option in learners.OPTIONS.items()
    if name not in (*WITHOUT_EFFECT, "positive")
}


def _option(name: str, summary: str, form: str | None = None) -> Any:
    return typer.Option(name, metavar=form, help=summary)


@with_reading
@with_options("options", _LEARNING)
def evaluate(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="[KB] TABLE", help="A base and a table; or a table to learn from."),
    ],
    target: Target = None,
    method: Annotated[
        list[str] | None, _option("--method", "How to learn, as for learn. Repeatable.", "METHOD")
    ] = None,
    folds: Annotated[
        int | None,
        _option("--folds", f"The folds of the cross-validation; by default {FOLDS}.", "N"),
    ] = None,
    holdout: Annotated[
        float | None, _option("--holdout", "Test on this share of the rows instead.", "SHARE")
    ] = None,
    goal: Annotated[str | None, _option("--goal", "Which of KB's goals to score.", "NAME")] = None,
    positive: Annotated[
        str | None,
        _option("--positive", "The class to find; by default the rarer of two.", "CLASS"),
    ] = None,
    per_rule: Annotated[
        bool, _option("--per-rule", "Add each rule's coverage and precision.")
    ] = False,
    suspects: Annotated[bool, _option("--suspects", "Add the rows that look wrong.")] = False,
    curve: Annotated[bool, _option("--curve", "Add the learning curve.")] = False,
    picture: Annotated[
        str | None, _option("--picture", "Draw the learning curve in a .png or .svg.", "FILE")
    ] = None,
    top: Annotated[
        int, typer.Option(min=0, metavar="N", help="The lines shown of each long list.")
    ] = TOP,
    as_json: Json = False,
    *,
    options: Any,
    reading: Any,
) -> None:
    """Measure rules on a table, or compare methods on rows that they did not learn from."""
    *bases, table = sources
    if len(bases) > 1 or (table.lower().endswith(BASES) and not is_cases_file(table)):
        raise InputError("evaluate takes a table, or rules and then a table", "Write KB TABLE.")
    if picture:
        picture_format(picture)
    parts: dict[str, Any] = {"positive": positive, "per_rule": per_rule, "suspects": suspects}
    plan: dict[str, Any] = {"method": method, "folds": folds, "holdout": holdout}
    if bases:
        _refuse_learning(plan | {"curve": curve or None, "picture": picture} | options)
        kb = api.load(bases[0])
        rows = read_table(locate_table(table), expected=words_of(kb.base), **reading)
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
    for note in evaluation.notes:
        tell(f"note: {note}")
    if as_json:
        say_json(evaluation.as_dict())
    else:
        say(evaluation.text(top))
    if picture:
        evaluation.save_picture(picture)
        tell(f"Drew the learning curve in {picture}.")


def _refuse_learning(given: dict[str, Any]) -> None:
    if name := next((name for name, value in given.items() if value is not None), None):
        message = f"{flag(name)} is for learning, but saved rules are scored as they stand"
        raise InputError(message, "Leave it out; or give the table alone, with --target.")
