"""`expertshell examples`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from expertshell.cli.options import Force, Json, say_json
from expertshell.examples import CASES, bundled, description, form_of
from expertshell.files import read_bytes, replacing
from expertshell.model.errors import FileError, InputError
from expertshell.model.names import counted, misspelling_of
from expertshell.screen import say

_KINDS = {".rules": "rules", ".yaml": "tree", ".csv": "table", ".scenes": "scenes"}


def examples(
    folder: Annotated[
        str | None,
        typer.Argument(metavar="[FOLDER|NAME]", help="A folder to copy them to, or one to print."),
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """List the bundled examples, or copy them out. KB and TABLE accept their names."""
    if folder and as_json:
        raise InputError("--json goes with the list of examples", f"Leave out {folder} or --json.")
    if named := next((x for x in bundled() + bundled(CASES) if folder in (x.stem, x.name)), None):
        return say(named.read_text("utf-8").rstrip())
    if folder:
        _refuse_slip(folder)
        return _copy(Path(folder), force)
    rows = [(path.stem, _KINDS[form_of(path)], description(path)) for path in bundled()]
    if as_json:
        return say_json([dict(zip(("name", "kind", "about"), row, strict=True)) for row in rows])
    width = max(len(name) for name, _, _ in rows)
    return say("\n".join(f"{name:{width}}  {kind:6}  {about}" for name, kind, about in rows))


def _refuse_slip(folder: str) -> None:
    """A mistyped name should not become a folder full of copies."""
    if Path(folder).name != folder or os.path.isdir(folder):  # noqa: PTH112 (never raises)
        return
    if match := misspelling_of(Path(folder).stem, (path.stem for path in bundled())):
        hint = f"Did you mean {match}? To copy the examples to a new folder, write ./{folder}."
        raise InputError(f"there is no example called {folder}", hint)


def _copy(folder: Path, force: bool) -> None:
    copies = {folder / path.name: path.read_bytes() for path in bundled((*_KINDS, *CASES, ".md"))}
    for path, content in copies.items():
        if path.exists() and not force and read_bytes(path) != content:
            raise FileError(f"{path} exists, and differs", "Add --force to replace it.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot make the folder {folder}: {error.strerror}") from None
    for path, content in copies.items():
        with replacing(path) as stream:
            stream.write(content)
    say(f"Copied {counted(len(copies), 'file')} to {folder}.")
