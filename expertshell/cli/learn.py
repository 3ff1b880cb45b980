"""`expertshell learn`"""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from expertshell import learners
from expertshell.api import KnowledgeBase, format_of
from expertshell.cli.options import Force, Json, TableName, say_json, with_options, with_reading
from expertshell.examples import locate_scenes, locate_table
from expertshell.language.printer import type_text
from expertshell.model.domains import Choice
from expertshell.model.errors import InputError
from expertshell.model.names import counted, listing
from expertshell.repl.options import LISTS, LOADED, SWITCHES, typed_option
from expertshell.screen import progress_bar, say, tell
from expertshell.tables import Table, read_table
from expertshell.tables.notation import conventions

Target = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column to predict.")]


def declare_option(name: str, option: learners.Option) -> Any:
    flag = "--from" if name == "start" else "--" + name.replace("_", "-")
    if name in SWITCHES:
        return Annotated[bool | None, typer.Option(flag, help=option.summary)]
    form = (LISTS | LOADED).get(name) or "|".join(option.choices) or "N"
    return Annotated[list[str] | None, typer.Option(flag, metavar=form, help=option.summary)]


with_learning = with_options(
    "options", {x: declare_option(x, y) for x, y in learners.OPTIONS.items()}
)


def learner_options(given: Mapping[str, Any], table: Table) -> dict[str, Any]:
    return {
        name: value if name in SWITCHES else typed_option(name, value, table.names)
        for name, value in given.items()
    }


def required_target(target: str | None, table: Table) -> str:
    if target is None:
        hint = f"Add --target and one of {listing(table.names[::-1])}."
        raise InputError("which column should the rules predict?", hint)
    return target


@with_reading
@with_learning
def learn(
    table: TableName,
    target: Target = None,
    method: Annotated[
        str | None, typer.Option(metavar="|".join(learners.METHODS), help="How to learn.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="KB",
            help="A .rules, .yaml or .json file; by default it is printed.",
        ),
    ] = None,
    force: Force = False,
    as_json: Json = False,
    *,
    options: Any,
    reading: Any,
) -> None:
    """Learn rules that give one column of a table from the others, or a concept from scenes."""
    if (scenes := locate_scenes(table)) or method == "winston":
        settings = {x: y if x in SWITCHES else typed_option(x, y) for x, y in options.items()}
        learned = learners.learn(scenes or table, target, method or "winston", **settings)
        read = [f"Read {counted(learned.rows, 'scene')} from {table}."]
    else:
        rows = read_table(locate_table(table), expected=[target or ""], **reading)
        # What an oracle prints must not land among the rules.
        with progress_bar("Learning") as progress, redirect_stdout(sys.stderr):
            settings = learner_options(options, rows)
            settings["as_tree"] = format_of(output or "") == "yaml"
            learned = learners.learn(
                rows, required_target(target, rows), method, progress=progress, **settings
            )
        read = _reading(rows, learned)
    kb = KnowledgeBase(learned.base)
    for line in [*read, *(f"note: {note}" for note in learned.notes)]:
        tell(line)
    if output:
        kb.save(output, force)
    size = f"{counted(len(kb.rules), 'rule')} with {counted(kb.condition_count, 'condition')}"
    tell(f"Learned {size} by {learned.method}" + (f", saved in {output}." if output else "."))
    if as_json:
        return say_json(_report(kb, learned))
    # As a comment, the working leaves what is printed a rule file.
    working = str(learned.working or "").splitlines()
    if not output:
        say(str(kb).rstrip() + "".join(f"\n# {line}".rstrip() for line in working))
    elif working:
        say("\n".join(working))
    if learned.report:
        (say if output else tell)(learned.report)
    return None


def _reading(table: Table, learned: learners.Learned) -> list[str]:
    """How the table was read, so that a wrong guess is seen at once."""
    how = f" ({', '.join([table.reading, *conventions(table)])})" if table.reading else ""
    kinds: dict[str, list[str]] = {}
    for name, domain, use, _ in learned.columns:
        if domain is not None and use in ("input", "target"):
            kind = "category" if isinstance(domain, Choice) else type_text(domain)
            kinds.setdefault(kind if use == "input" else f"target, {kind}", []).append(name)
        elif use == "constant":
            kinds.setdefault("unused, for they never vary", []).append(name)
    lines = [f"  {kind}: {listing(names, 'and')}" for kind, names in kinds.items()]
    return [f"Read {counted(len(table), 'row')} from {table.origin}{how}.", *lines]


def _report(kb: KnowledgeBase, learned: learners.Learned) -> dict[str, Any]:
    return {
        "method": learned.method,
        "rows": learned.rows,
        "rules": len(kb.rules),
        "conditions": kb.condition_count,
        "notes": learned.notes,
        "text": str(kb),
        **({"working": str(learned.working)} if learned.working else {}),
        **({"report": learned.report.as_dict()} if learned.report else {}),
    }
