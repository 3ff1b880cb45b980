"""`expertshell export`"""

import sys
from typing import Annotated, Any

import typer

from expertshell import api
from expertshell.cli.options import (
    Base,
    FactNames,
    Force,
    Json,
    Output,
    flag,
    given_facts,
    given_table,
    option,
    say_record,
    with_reading,
)
from expertshell.cli.paths import spare_sources
from expertshell.examples import locate_base, locate_table
from expertshell.export.formats import FORMATS, LOADABLE, format_named
from expertshell.export.products import save_product
from expertshell.files import write_text
from expertshell.language.seal import guard
from expertshell.model.errors import InputError
from expertshell.model.names import listing
from expertshell.screen import say, tell

_NO_TABLE = "none"


@with_reading
def export(
    base: Base,
    to: Annotated[
        str | None, option("FORMAT", f"{listing(FORMATS)}; by default FILE's suffix.")
    ] = None,
    output: Output = None,
    dialect: Annotated[
        str | None, option("NAME", "For sql: sqlite (the default), duckdb, postgres or spark.")
    ] = None,
    table: Annotated[
        str | None, option("SQL_NAME", "For sql: the table to read; by default cases.")
    ] = None,
    like: Annotated[
        str | None, option("TABLE", "For sql: a file with that table's column names.")
    ] = None,
    verify: Annotated[
        str | None,
        option("TABLE", f"Run it on these rows (or on {_NO_TABLE}) and at each threshold."),
    ] = None,
    facts: FactNames = None,
    force: Force = False,
    as_json: Json = False,
    *,
    reading: Any,
) -> None:
    """Write rules for another engine, or for review. It gives the same answers, or is refused."""
    to = _format(to and to.lower(), output)
    if not verify and (as_json or facts or (reading and not like)):
        name = "json" if as_json else "facts" if facts else next(iter(reading))
        hint = "For the rules in JSON, write --to json." if as_json else "Name a table with it."
        raise InputError(f"{flag(name)} goes with --verify", hint)
    kb = api.load(base)
    tables: list[Any] = [locate_table(x) for x in (like, verify) if x and x != _NO_TABLE]
    spare_sources(output, [locate_base(base), *map(str, tables)], facts)
    options: dict[str, Any] = {"dialect": dialect, "table": table}
    options = {name: value for name, value in options.items() if value is not None}
    if like:
        if to != "sql":
            raise InputError(f"the format {to} has no option like", "Leave it out.")
        options["columns"] = _column_names(like, reading)
    text = kb.export(to, **options)
    if verify:
        rows = None if verify == _NO_TABLE else given_table(verify, reading, kb.base)
        found = kb.verify(to, rows, facts=given_facts(kb.base, facts), **options)
        say_record(found, as_json)
        if not found.agrees:
            raise typer.Exit(1)
    if output:
        _save(output, text, to, force)
        tell(f"Wrote {output}.")
    elif sys.stdout.isatty() and not verify:
        say(text.removesuffix("\n"))
    elif not verify:
        sys.stdout.write(text)  # an escape would change a name or a value


def _format(to: str | None, path: str | None) -> str:
    named = format_named(path or "")
    if to in FORMATS and named and to != named:
        hint = f"End its name with {FORMATS[to].suffixes[0]}, or leave --to out."
        raise InputError(f"{path} names {named}, but --to asks for {to}", hint)
    if not (chosen := to or named):
        raise InputError("no format is named", f"Add --to with {listing(FORMATS)}.")
    return chosen


def _save(path: str, text: str, to: str, force: bool) -> None:
    if to not in LOADABLE:  # those have a checksum of their own, if they were learned
        return save_product(path, text, to, force)
    if not force:
        guard(path, text)
    return write_text(path, text)


def _column_names(table: str, reading: Any) -> list[str]:
    from expertshell.tables import read_batches

    return next(read_batches(locate_table(table), **reading)).names
