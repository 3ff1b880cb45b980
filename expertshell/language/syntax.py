"""Text to phrases: the syntax tree, before any word has been given a meaning."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from importlib.util import cache_from_source
from typing import Any, NamedTuple, cast

from lark import Lark, Token, UnexpectedInput

from expertshell.language.diagnosis import diagnose
from expertshell.model.errors import Error, LimitError, RuleError, Span
from expertshell.model.names import INVISIBLE

MAX_NESTING = 150

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[nrt\\\"`])")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}

# What comes along, unseen, with text that is copied from a web page or a word processor.
_UNSEEN = {
    **dict.fromkeys("\xa0\u2002\u2003\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys([*map(chr, INVISIBLE), "\x1a"], ""),  # the last ends a file from DOS
}
_QUOTED_OR_COMMENT = r'"(?:[^"\\\n]|\\.)*+"|`(?:[^`\\\n]|\\.)*+`|[“„”][^“”\n]*+[”“]|«[^«»\n]*+»|#.*'


class Phrase(NamedTuple):
    """A token, whose kind is in capitals, or a rule of the grammar with its parts."""

    kind: str
    text: str
    line: int
    column: int
    parts: tuple[Phrase, ...] = ()
    depth: int = 0

    def error(self, message: str, hint: str = "") -> RuleError:
        """An error at this phrase. `Source.blamed` adds the file."""
        return RuleError(message, hint, Span("", self.line, self.column))

    def clauses(self) -> dict[str, Phrase]:
        """The parts by kind, for a phrase in which each may be given once."""
        found: dict[str, Phrase] = {}
        for part in self.parts:
            if found.setdefault(part.kind, part) is not part:
                raise part.error(f"the {part.kind} is given twice", "Remove one.")
        return found

    def leaves(self) -> Iterator[Phrase]:
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.leaves()


class Source:
    """A file's name, and its text as it looks on the screen."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = _as_seen(text.replace("\r\n", "\n").replace("\r", "\n"))
        self._lines = self.text.split("\n")

    def span(self, line: int, column: int) -> Span:
        text = self._lines[line - 1] if 0 < line <= len(self._lines) else ""
        return Span(self.name, line, column, text)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Place in this file each error that has only a line and a column."""
        try:
            yield
        except Error as error:
            if error.span is None or error.span.file:
                raise
            raise error.at(self.span(error.span.line, error.span.column)) from None

    def header(self) -> str:
        """The comment that the file opens with."""
        opening = re.match(r"(#.*\n)*", self.text)
        return re.sub(r"(?m)^# ?", "", opening[0]).rstrip("\n") if opening else ""


def _as_seen(text: str) -> str:
    """What stands in quotes or in a comment stays as it is."""
    if not any(character in text for character in _UNSEEN):
        return text
    pattern = f"{_QUOTED_OR_COMMENT}|[{''.join(_UNSEEN)}]"
    return re.sub(pattern, lambda match: _UNSEEN.get(match[0], match[0]), text)


class Statement(NamedTuple):
    phrase: Phrase
    source: Source
    voter: str = ""
    implied: bool = False  # a tree's declaration, which yields to what a rule file says
    run: Any = None  # the plain rules that this one is a stencil for

    @property
    def span(self) -> Span:
        return self.source.span(self.phrase.line, self.phrase.column)


def parse_statements(source: Source) -> list[Statement]:
    with source.blamed():
        return [Statement(phrase, source) for phrase in parse_phrases(source.text)]


def parse_phrases(text: str) -> tuple[Phrase, ...]:
    try:
        return cast(Phrase, _parser().parse(text)).parts
    except UnexpectedInput as error:
        raise diagnose(error, text) from None


def terminal_pattern(name: str) -> str:
    """The regular expression by which the grammar knows a kind of token."""
    return _parser().get_terminal(name).pattern.to_regexp()


def leaf(token: Token) -> Phrase:
    text = str(token)
    if token.type in ("STRING", "NAME", "DATE"):
        text = _unquote(text[4:].lstrip() if token.type == "DATE" else text)
    return Phrase(token.type, text, token.line or 0, token.column or 0)


def _unquote(text: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) == 1:
            return _CONTROLS.get(code, code)
        return match[0] if 0xD800 <= int(code[1:], 16) <= 0xDFFF else chr(int(code[1:], 16))

    return _ESCAPE.sub(unescape, text[1:-1])


class _PhraseBuilder:
    """Lark calls this as it reduces, so no tree of its own is ever built."""

    def __default__(self, kind: str, children: list[Any], _meta: object) -> Any:
        if kind.startswith("_"):
            return _Inlined(children)
        parts = tuple([leaf(x) if type(x) is Token else x for x in children])
        if not parts:
            return Phrase(str(kind), "", 0, 0)
        first, depth = parts[0], 1 + max([part.depth for part in parts])
        if depth > MAX_NESTING:
            message = f"this is nested more than {MAX_NESTING} deep"
            raise LimitError(
                message, "Name a part with DERIVE.", Span("", first.line, first.column)
            )
        return Phrase(str(kind), "", first.line, first.column, parts, depth)


class _Inlined(NamedTuple):
    """What a rule that starts with `_` gives: Lark splices its children into the parent's."""

    children: list[Any]


@cache
def _parser() -> Lark:
    grammar = files("expertshell.grammars").joinpath("rules.lark").read_text("utf-8")
    # Beside the bytecode, and not in Lark's shared temporary folder, for the cache is a pickle.
    tables = f"{cache_from_source(__file__)}.lark"
    return Lark(grammar, parser="lalr", transformer=_PhraseBuilder(), cache=tables)
