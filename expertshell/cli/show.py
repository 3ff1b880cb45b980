"""`expertshell show`"""

from pathlib import Path
from typing import Annotated

from expertshell import api
from expertshell.cli.options import Base, Force, Output, option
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
        str | None, option("VIEW", "tree, table, chain or net; by default what suits KB.")
    ] = None,
    to: Annotated[
        str | None, option("FORMAT", "text, svg, dot or mermaid; by default FILE's suffix.")
    ] = None,
    output: Output = None,
    goal: Annotated[str | None, option("NAME", "Only this goal or derived name.")] = None,
    voter: Annotated[str | None, option("NAME", "Only this voter.")] = None,
    top: Annotated[int | None, option("N", _TOP, min=1)] = None,
    force: Force = False,
) -> None:
    """Show rules as a tree, a table, a chain or a net: in the terminal, or as a picture."""
    to = _format(to and to.lower(), output)
    text = api.load(base).show(to, view and view.lower(), goal=goal, voter=voter, top=top)
    if output is None:
        say(text.removesuffix("\n"))
    else:
        save_product(output, text, to, force)
        tell(f"Wrote {output}.")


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
