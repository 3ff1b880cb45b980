"""One fact as people type it: on a command line, in a case file or in a scene."""

from typing import Any

from expertshell.language import literals
from expertshell.language.syntax import Source, parse_statements
from expertshell.model.errors import Error, InputError


def typed_fact(text: str) -> tuple[Any, ...]:
    """`parent(ann, bob)` as `("parent", "ann", "bob")`."""
    hint = 'Write it like parent(ann, "Bob Lee").'
    try:
        statements = parse_statements(Source("", f"FACT {text}"))
        name, *arguments = statements[0].phrase.parts[1].parts
        if len(statements) == 1 and all(
            x.kind in literals.NAMES or literals.is_literal(x) for x in arguments
        ):
            return (name.text, *map(literals.label, arguments))
    except Error:
        pass
    raise InputError(f"{text.strip()} is not a fact", hint)
