"""How deep the lists and mappings of a case or a row may be."""

from typing import Any

MAX_DEPTH = 50


def is_too_deep(document: Any) -> bool:
    """`json` reads what is nearly deep enough to overflow the stack, and printing it then would."""
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_DEPTH):
        inner = (x.values() if isinstance(x, dict) else x for x in level)
        if not (level := [y for x in inner for y in x if isinstance(y, dict | list)]):
            return False
    return True
