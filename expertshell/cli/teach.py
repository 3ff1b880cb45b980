"""`expertshell teach`"""

import sys
from dataclasses import replace
from typing import Annotated, Any

import typer

from expertshell.cli.learn import declare_option, learner_options
from expertshell.cli.options import option, refuse_without_table, with_options, with_reading
from expertshell.examples import locate_scenes, locate_table
from expertshell.learners import METHODS
from expertshell.learners.concepts.learning import read_scenes
from expertshell.learners.concepts.sample import read_sample
from expertshell.learners.methods import check_options, read_options
from expertshell.learners.options import Settings
from expertshell.model.errors import InputError
from expertshell.model.names import listing
from expertshell.repl.lessons import CaseLesson, Lesson, SceneLesson
from expertshell.repl.teaching import Classroom
from expertshell.screen import tell_notes
from expertshell.tables import Table, read_table

_OPTIONS = {
    x: declare_option(x, names_methods=False) for x in ("positive", "taxonomy", "ignore", "types")
}


@with_reading
@with_options("options", _OPTIONS)
def teach(
    source: Annotated[
        str | None,
        typer.Argument(metavar="[TABLE|SCENES]", help="Examples to start from, if any."),
    ] = None,
    target: Annotated[
        str | None, option("COLUMN", "The column that labels the table's rows.")
    ] = None,
    concept: Annotated[
        str | None, option("NAME", "The concept's name, if no file gives it.")
    ] = None,
    *,
    options: Any,
    reading: Any,
) -> None:
    """Teach a concept one example at a time, and watch the model change."""
    lesson: Lesson | None = None
    if source is None:
        hint = "Name one. It needs no labels if you give --concept."
        refuse_without_table(options | reading, hint)
    elif scenes := locate_scenes(source):
        check_options(METHODS["winston"], options)
        lesson = SceneLesson.on(read_scenes(scenes, target or concept))
    elif source == "-":
        raise InputError("standard input is for the dialogue", "Give the table as a file.")
    else:
        lesson = _on_table(read_table(locate_table(source), **reading), target, concept, options)
    room = Classroom(lesson, concept or target or "concept")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise typer.Exit(room.run_script(sys.stdin))
    from expertshell.repl.teaching_terminal import run_classroom

    run_classroom(room)


def _on_table(table: Table, target: str | None, concept: str | None, options: Any) -> CaseLesson:
    if target is None and concept is None:
        hint = f"Add --target and one of {listing(table.names[::-1])}; or, if none, --concept NAME."
        raise InputError("which column labels the examples?", hint)
    sample = read_sample(table, target, Settings(**read_options(learner_options(options, table))))
    if concept is not None:
        if table.find(concept) in [scale.name for scale in sample.scales]:
            raise InputError(f"{concept} is a column", "If it holds the labels, give --target.")
        sample = replace(sample, goal=replace(sample.goal, name=concept))
    tell_notes(sample.notes)
    return CaseLesson.on(sample, is_labelled=target is not None)
