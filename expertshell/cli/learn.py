"""`expertshell learn`"""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from expertshell import learners
from expertshell.api import KnowledgeBase
from expertshell.cli.options import (
    Force,
    Json,
    TableName,
    flag,
    option,
    output_option,
    say_json,
    with_options,
    with_reading,
)
from expertshell.examples import locate_scenes, locate_table
from expertshell.export.formats import saving_format
from expertshell.language.printer import type_text
from expertshell.model.domains import Choice
from expertshell.model.errors import InputError
from expertshell.model.names import counted, listing
from expertshell.repl.options import LISTS, LOADED, SWITCHES, typed_option
from expertshell.screen import progress_bar, say, tell, tell_notes
from expertshell.tables import Table, read_table
from expertshell.tables.notation import conventions

Target = Annotated[str | None, option("COLUMN", "The column to predict.")]


_SHARES = ("significance", "confidence", "mixing", "fidelity", "keep_back", "max_error")


def declare_option(name: str, names_methods: bool = True) -> Any:
    """Its help names the methods that have it, unless nearly all do."""
    summary, _, _, choices = learners.OPTIONS[name]
    owners = [method.name for method in learners.METHODS.values() if name in method.options]
    if names_methods and len(owners) < len(learners.METHODS) - 2:
        summary += f" For {listing(owners, 'and')}."
    if name in SWITCHES:
        return Annotated[bool | None, typer.Option(flag(name), help=summary)]
    number = "SHARE" if name in _SHARES else "N"
    form = (LISTS | LOADED).get(name) or "|".join(choices) or number
    return Annotated[list[str] | None, typer.Option(flag(name), metavar=form, help=summary)]


with_learning = with_options("options", {x: declare_option(x) for x in learners.OPTIONS})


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
    method: Annotated[str | None, option("|".join(learners.METHODS), "How to learn.")] = None,
    output: Annotated[
        str | None, output_option("A .rules, .yaml or .json file; by default it is printed.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
    *,
    options: Any,
    reading: Any,
) -> None:
    """Learn rules that give one column of a table from the others, or a concept from scenes."""
    to = saving_format(output or "")
    if (scenes := locate_scenes(table)) or method == "winston":
        settings = {x: y if x in SWITCHES else typed_option(x, y) for x, y in options.items()}
        learned = learners.learn(scenes or table, target, method or "winston", **settings)
        read = [f"Read {counted(learned.rows, 'scene')} from {table}."]
    else:
        rows = read_table(locate_table(table), expected=[target or ""], **reading)
        # What an oracle prints must not land among the rules.
        with progress_bar("Learning") as progress, redirect_stdout(sys.stderr):
            settings = learner_options(options, rows)
            settings["as_tree"] = to == "yaml"
            learned = learners.learn(
                rows, required_target(target, rows), method, progress=progress, **settings
            )
        read = _reading(rows, learned)
    kb = KnowledgeBase(learned.base)
    for line in read:
        tell(line)
    tell_notes(learned.notes)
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
