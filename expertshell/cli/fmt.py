"""`expertshell fmt`"""

import difflib
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from expertshell.cli.options import Json, say_json
from expertshell.cli.paths import files_in
from expertshell.examples import cited, is_bundled, locate_base
from expertshell.files import read_text, write_text
from expertshell.language.formatter import format_rules
from expertshell.model.errors import Error, FileError, InputError
from expertshell.model.names import counted
from expertshell.screen import say, tell

STDIN = "-"
_NOT_RULES = (".yaml", ".yml", ".json")


def fmt(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="FILE|FOLDER...", help="Rule files; - for standard input."),
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing; exit 1 if a file would change.")
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="As --check, and show the change.")] = False,
    ascii: Annotated[
        bool, typer.Option("--ascii/--unicode", help="Write AND NOT <=, or ∧ ¬ ≤.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Give rule files one layout, in place. Their meaning and every comment are kept."""
    is_trial, names = check or diff, _rule_files(sources)
    if STDIN in names and not is_trial and (len(names) > 1 or as_json):
        raise InputError("standard input is formatted to standard output", "Give - alone.")
    records: list[dict[str, Any]] = []
    for name in names:
        try:
            old, new = _formatted(name, ascii, is_trial)
        except Error as error:
            tell(f"error: {error}")
            records.append({"file": name, "changed": False, "error": str(error)})
            continue
        records.append({"file": name, "changed": old != new})
        if old != new and not as_json and (is_trial or name != STDIN):
            done = f"{cited(name)} is not formatted." if is_trial else f"Formatted {name}."
            say(_difference(name, old, new) if diff else done)
    clean = sum(not record["changed"] and "error" not in record for record in records)
    if as_json:
        say_json({"files": records})
    elif clean and (is_trial or names != [STDIN]):
        say(f"{counted(clean, 'file')} already formatted.")
    if any("error" in record for record in records):
        raise typer.Exit(2)
    raise typer.Exit(int(is_trial and clean < len(records)))


def _rule_files(sources: list[str]) -> list[str]:
    names: list[str] = []
    for name in sources:
        if Path(name).is_dir():
            names += map(str, files_in(name, (".rules",)))
            continue
        path = name if name.lower().endswith(_NOT_RULES) else str(locate_base(name))
        if path.lower().endswith(_NOT_RULES):
            tell(f"note: {cited(path)} is not a rule file, and is left as it is")
        else:
            names.append(path)
    if not names:
        raise FileError("there is no rule file to format", "Name a .rules file, or its folder.")
    return list(dict.fromkeys(names))


def _formatted(name: str, ascii: bool, is_trial: bool) -> tuple[str, str]:
    """The text before and after. Unless this is a trial, it is also written."""
    old = _piped() if name == STDIN else read_text(name)
    new = format_rules(old, ascii, "<stdin>" if name == STDIN else cited(name))
    if is_trial:
        return old, new
    if name == STDIN and sys.stdout.isatty():
        say(new.replace("\r\n", "\n").rstrip("\n"))
    elif name == STDIN:
        sys.stdout.buffer.write(new.encode())  # an editor wants its text back to the byte
    elif new != old:
        if Path(name).is_absolute() and is_bundled(name):
            hint = "Copy it out first: expertshell examples FOLDER"
            raise FileError(f"{cited(name)} is an installed example", hint)
        write_text(name, new)
    return old, new


def _piped() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FileError("standard input is not UTF-8 text", "Save it as UTF-8.") from None


def _difference(name: str, old: str, new: str) -> str:
    before, after = (text.replace("\r\n", "\n").split("\n") for text in (old, new))
    return "\n".join(difflib.unified_diff(before, after, name, name, lineterm="")).rstrip()
