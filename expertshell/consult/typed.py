"""Answers and facts as people type them, on a command line or in the shell."""

import re
from collections.abc import Iterable

from expertshell.model.base import RuleBase
from expertshell.model.domains import Boolean, Choice, Domain
from expertshell.model.errors import InputError
from expertshell.model.names import fold
from expertshell.model.rules import Attribute, Policy

DONT_KNOW = ("?", "don't know", "don’t know", "dont know", "i don't know", "unknown", "dk", "skip")

_QUOTES = ('""', "''", "``", "“”", "„”", "„“", "””", "«»", "‘’")
_WEIGHTED = re.compile(r"\s*(.+?)(?:\s*:\s*|\s+)([01]?\.\d+|[01])\s*")
_FACT = re.compile(r"(\w+|`[^`]*`)\s*\(.*\)")


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] + text[-1] in _QUOTES else text


def is_listed(domain: Domain, text: str) -> bool:
    return isinstance(domain, Choice) and domain.find(text) is not None


def typed_answer(base: RuleBase, attribute: Attribute, text: str) -> object:
    """For the engine: the text, None for "don't know", or `neg 0.8, pos 0.2` as weights."""
    domain = attribute.domain
    for spelling in text, re.sub(r"[\s-]+", "_", text.strip()):
        if is_listed(domain, spelling):
            return spelling
    if fold(text) in DONT_KNOW:
        return None
    if isinstance(domain, Choice | Boolean) and any(
        other.policy is Policy.CERTAINTY for other in base.attributes
    ):
        pairs = [_WEIGHTED.fullmatch(piece) for piece in re.split("[,;]", text.strip("{} "))]
        if all(pairs):
            return {unquoted(pair[1]): float(pair[2]) for pair in pairs if pair}
    return unquoted(text)


def split_setting(base: RuleBase, text: str) -> tuple[str, str]:
    """The name and the value in `name = value`. Either may itself hold an equals sign."""
    signs = [match.start() for match in re.finditer("=", text)]
    if not signs:
        raise InputError(f"{text.strip()!r} has no = in it", "Write name=value.")
    sign = next((x for x in signs if base.vocabulary.find(unquoted(text[:x]))), signs[0])
    return unquoted(text[:sign]), text[sign + 1 :].strip()


def is_fact(text: str) -> bool:
    return bool(_FACT.fullmatch(text.strip()))


def typed_names(base: RuleBase, texts: Iterable[str]) -> list[str]:
    """Each text is a name, or several with commas between them."""
    lists = ([x] if base.vocabulary.find(unquoted(x)) else x.split(",") for x in texts)
    return [unquoted(name) for names in lists for name in names]
