"""The functions that exports carry, kept in the .clp files here. Each takes only those it calls."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

_FILES = ("control", "arithmetic", "values", "relations", "policies", "certainty")
_DEFINED = re.compile(r"^\(def\w+ (\S+)", re.MULTILINE)
_SIGNATURE = re.compile(r"^\(deffunction \S+ \(.*?\)", re.MULTILINE)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|;.*|([^\s()&|~";]+)')


@cache
def library() -> dict[str, str]:
    """Each definition by its name, in an order in which they load."""
    texts = (files(__package__).joinpath(f"{name}.clp").read_text("utf-8") for name in _FILES)
    blocks = (block for text in texts for block in text.strip().split("\n\n"))
    return {_DEFINED.findall(block)[0]: block for block in blocks}


def named_in(code: str) -> set[str]:
    return set(_TOKEN.findall(code))


def forward_declaration(definition: str) -> str:
    """What lets rules stand before a function that they call."""
    return f"{_SIGNATURE.findall(definition)[0]})"


def needed(code: str, definitions: Mapping[str, str]) -> set[str]:
    """The names of the definitions that the code uses, however indirectly."""
    found: set[str] = set()
    unread = [code]
    while unread:
        fresh = (definitions.keys() & named_in(unread.pop())) - found
        found |= fresh
        unread += [definitions[name] for name in fresh]
    return found
