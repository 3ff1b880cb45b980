"""`expertshell export`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from expertshell import api
from expertshell.cli.options import (
    Base,
    FactNames,
    Force,
    Json,
    flag,
    given_facts,
    say_json,
    with_reading,
)
from expertshell.examples import locate_base, locate_table
from expertshell.export.formats import FORMATS
from expertshell.export.products import save_product
from expertshell.files import PathLike, write_text
from expertshell.language.seal import guard
from expertshell.model.errors import FileError, InputError
from expertshell.model.names import listing
from expertshell.screen import say, tell

_NO_TABLE = "none"
_LOADABLE = ("rules", "yaml", "json")  # these have a checksum of their own, if they were learned


def _option(form: str, summary: str) -> Any:
    return typer.Option(metavar=form, help=summary)


@with_reading
def export(
    base: Base,
    to: Annotated[
        str | None, _option("FORMAT", f"{listing(FORMATS)}; by default FILE's suffix.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Where to save it; by default it is printed."
        ),
    ] = None,
    dialect: Annotated[
        str | None, _option("NAME", "For sql: sqlite (the default), duckdb, postgres or spark.")
    ] = None,
    table: Annotated[
        str | None, _option("SQL_NAME", "For sql: the table to read; by default cases.")
    ] = None,
    like: Annotated[
        str | None, _option("TABLE", "For sql: a file with that table's column names.")
    ] = None,
    verify: Annotated[
        str | None,
        _option("TABLE", f"Run it on these rows (or on {_NO_TABLE}) and at each threshold."),
    ] = None,
    facts: FactNames = None,
    force: Force = False,
    json: Json = False,
    *,
    reading: Any,
) -> None:
    """Write rules for another engine, or for review. It gives the same answers, or is refused."""
    path = None if output == "-" else output
    to = _format(to and to.lower(), path)
    if not verify and (json or facts or (reading and not like)):
        name = "json" if json else "facts" if facts else next(iter(reading))
        hint = "For the rules in JSON, write --to json." if json else "Name a table with it."
        raise InputError(f"{flag(name)} goes with --verify", hint)
    kb = api.load(base)
    tables: dict[str, Any] = {x: locate_table(x) for x in (like, verify) if x and x != _NO_TABLE}
    _spare(path, [locate_base(base), *tables.values(), *(x.partition("=")[2] for x in facts or ())])
    options: dict[str, Any] = {"dialect": dialect, "table": table}
    options = {name: value for name, value in options.items() if value is not None}
    if like:
        if to != "sql":
            raise InputError(f"the format {to} has no option like", "Leave it out.")
        options["columns"] = _first_rows(tables.get(like, like), reading).names
    text = kb.export(to, **options)
    if verify:
        rows = _rows(tables[verify], reading) if verify in tables else None
        found = kb.verify(to, rows, facts=given_facts(kb.base, facts), **options)
        say_json(found.as_dict()) if json else say(found)
        if not found.agrees:
            raise typer.Exit(1)
    if path:
        _save(path, text, to, force)
        tell(f"Wrote {path}.")
    elif sys.stdout.isatty() and not verify:
        say(text.removesuffix("\n"))
    elif not verify:
        sys.stdout.write(text)  # an escape would change a name or a value


def _format(to: str | None, path: str | None) -> str:
    suffix = Path(path).suffix.lower() if path else ""
    named = next((name for name, format_ in FORMATS.items() if suffix in format_.suffixes), None)
    if to in FORMATS and named and to != named:
        hint = f"End its name with {FORMATS[to].suffixes[0]}, or leave --to out."
        raise InputError(f"{path} names {named}, but --to asks for {to}", hint)
    if not (chosen := to or named):
        raise InputError("no format is named", f"Add --to with {listing(FORMATS)}.")
    return chosen


def _spare(path: str | None, sources: list[PathLike]) -> None:
    for source in sources if path and Path(path).is_file() else ():
        if Path(source).exists() and Path(str(path)).samefile(source):
            raise FileError(f"{path} is being read", "Write to another file.")


def _save(path: str, text: str, to: str, force: bool) -> None:
    if to not in _LOADABLE:
        return save_product(path, text, to, force)
    if not force:
        guard(path, text)
    return write_text(path, text)


def _rows(source: PathLike, reading: Any) -> Any:
    from expertshell.tables import read_table

    return read_table(source, **reading)


def _first_rows(source: PathLike, reading: Any) -> Any:
    from expertshell.tables import read_batches

    return next(read_batches(source, **reading))
