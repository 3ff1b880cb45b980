"""One layout for a rule file. Only spaces and the spelling of keywords and operators change."""

import re
from collections.abc import Iterator

from expertshell.language.layout import lay_out
from expertshell.language.seal import sealed
from expertshell.language.spelling import operator, spelling
from expertshell.language.syntax import Phrase, Source, parse_phrases, terminal_pattern
from expertshell.language.tokens import read_tokens
from expertshell.model.collection import without_collection
from expertshell.model.errors import RuleError, Span

_CHECKSUM = re.compile(r"(?m)^# Checksum: .*\n")
_VALUES = ("NAME", "STRING", "NUMBER", "VARIABLE", "DATE")
_KEYWORD_PLACES = {"state": 2, "unlisted": 0, "aggregate": 0, "policy": 0}


@without_collection()
def format_rules(text: str, ascii: bool = False, name: str = "<text>") -> str:
    """The text of one rule file, laid out. It need only parse: what it includes is not read."""
    source = Source(name, text)
    with source.blamed():
        tokens = read_tokens(source.text)
        for previous, token in zip([None, *tokens], tokens, strict=False):
            token.text = spelling(token, previous, ascii)
        formatted = lay_out(tokens)
        if formatted != source.text:
            _compare(source.text, formatted)
    # A seal that held is made anew. One that was broken stays broken.
    if _CHECKSUM.search(source.text) and _resealed(source.text) == source.text:
        formatted = _resealed(formatted)
    return formatted.replace("\n", "\r\n") if "\r\n" in text else formatted


def _resealed(text: str) -> str:
    return sealed(_CHECKSUM.sub("", text, count=1))


def _compare(old: str, new: str) -> None:
    """The loader's own parser must find the same in both, or nothing is written."""
    before = parse_phrases(old)
    try:
        after = parse_phrases(new)
    except RuleError:
        after = ()
    for place, phrase in enumerate(before):
        if place >= len(after) or list(_gist(phrase)) != list(_gist(after[place])):
            hint = "Put any name or value here that looks like a keyword in quotes or backticks."
            raise phrase.error("formatting would change what this says", hint)
    if len(after) != len(before) or _comments(old) != _comments(new):
        raise RuleError("formatting would not keep all that this file says", span=Span(""))


def _gist(phrase: Phrase, is_keyword: bool = False) -> Iterator[tuple[str, str, int]]:
    is_literal = phrase.kind in _VALUES or (phrase.kind == "WORD" and not is_keyword)
    yield phrase.kind, phrase.text if is_literal else operator(phrase.text, True), len(phrase.parts)
    for place, part in enumerate(phrase.parts):
        yield from _gist(part, _KEYWORD_PLACES.get(phrase.kind) == place)


def _comments(text: str) -> list[str]:
    found = re.finditer(f"{terminal_pattern('STRING')}|{terminal_pattern('NAME')}|#.*", text)
    return [match[0].rstrip() for match in found if match[0].startswith("#")]
