"""`expertshell show`"""

from pathlib import Path
from typing import Annotated

import typer

from expertshell import api
from expertshell.cli.options import Base, Force
from expertshell.export.pictures import SUFFIXES, TOP_IN_PICTURE, TOP_IN_TEXT
from expertshell.export.products import save_product
from expertshell.model.errors import InputError
from expertshell.model.names import listing
from expertshell.screen import say, tell

_FORMATS = SUFFIXES | {".txt": "text"}
_TOP = f"The most rules shown: {TOP_IN_TEXT} in text, {TOP_IN_PICTURE} in a picture."


def show(
    base: Base,
    view: Annotated[
        str | None,
        typer.Option(metavar="VIEW", help="tree, table, chain or net; by default what suits KB."),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(metavar="FORMAT", help="text, svg, dot or mermaid; by default FILE's suffix."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Where to save it; by default it is printed."
        ),
    ] = None,
    goal: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this goal or derived name.")
    ] = None,
    voter: Annotated[str | None, typer.Option(metavar="NAME", help="Only this voter.")] = None,
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help=_TOP)] = None,
    force: Force = False,
) -> None:
    """Show rules as a tree, a table, a chain or a net: in the terminal, or as a picture."""
    path = None if output == "-" else output
    to = _format(to and to.lower(), path)
    text = api.load(base).show(to, view and view.lower(), goal=goal, voter=voter, top=top)
    if path is None:
        say(text.removesuffix("\n"))
    else:
        save_product(path, text, to, force)
        tell(f"Drew {base} in {path}.")


def _format(to: str | None, path: str | None) -> str:
    if path is None:
        return to or "text"
    named = _FORMATS.get(Path(path).suffix.lower())
    if to and named and to != named and named != "text":
        raise InputError(f"{path} names {named}, but --to asks for {to}", "Leave --to out.")
    if not (chosen := to or named):
        hint = f"End it with {listing(_FORMATS)}, or add --to."
        raise InputError(f"{path} does not name a format that show writes", hint)
    return chosen
