"""CLIPS code as nested tuples, and its layout as text."""

from collections.abc import Iterable
from itertools import pairwise

from expertshell.screen import printable

type Form = str | tuple[Form, ...]

WIDTH = 100
INDENT = "   "


def flat(form: Form) -> str:
    return form if isinstance(form, str) else f"({' '.join(map(flat, form))})"


def laid_out(form: Form, indent: str = "") -> str:
    """On one line if it fits. Otherwise the line breaks after each inner form."""
    text = flat(form)
    if isinstance(form, str) or len(indent + text) <= WIDTH:
        return indent + text
    lines = [f"{indent}({flat(form[0])}"]
    for previous, part in pairwise(form):
        text = flat(part)
        if isinstance(previous, str) and len(lines[-1] + text) < WIDTH and part != "else":
            lines[-1] += f" {text}"
        elif previous in ("test", "assert", "not", "finite") and len(form) == 2:
            lines[-1] += f" {laid_out(part, indent).lstrip()}"
        else:
            lines.append(laid_out(part, indent + INDENT))
    return "\n".join(lines) + ")"


def construct(opening: str, parts: Iterable[Form]) -> str:
    """A definition, with each of its parts on a line of its own."""
    return "\n".join([f"({opening}", *(laid_out(part, INDENT) for part in parts)]) + ")"


def comment(text: str) -> str:
    return "\n".join(f"; {printable(line)}".rstrip() for line in text.splitlines())


def joined(connective: str, parts: Iterable[Form]) -> Form:
    """The functions `and` and `or` take no fewer than two arguments."""
    forms = tuple(parts)
    if len(forms) > 1:
        return connective, *forms
    return forms[0] if forms else "TRUE" if connective == "and" else "FALSE"


def negation(test: Form) -> Form:
    return test[1] if isinstance(test, tuple) and test[0] == "not" else ("not", test)
