"""A rule file as the tokens that were typed, each with its part in the grammar and its comments."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import lark

from expertshell.language.diagnosis import diagnose

_STATEMENTS = ("include", "declaration", "fact", "rule", "voter")


class Comment(NamedTuple):
    text: str
    is_apart: bool  # a blank line stands above it


@dataclass(slots=True)
class Token:
    kind: str
    text: str
    phrase: str  # the kind of phrase that it is a part of
    is_first: bool  # in that phrase
    opens: str  # the kind of statement that starts here, if one does
    is_apart: bool = False  # a blank line stands above it, below its comments
    above: list[Comment] = field(default_factory=list)
    beside: str = ""  # the comment after it on its line


def read_tokens(text: str) -> list[Token]:
    """The last token is the end of the file, which holds the closing comments."""
    try:
        tree = _parser().parse(text)
    except lark.UnexpectedInput as error:
        raise diagnose(error, text) from None
    tokens: list[Token] = []
    position, gap = 0, ""
    for leaf, token in _leaves(tree):
        if token.kind == "RBRACE" and tokens[-1].kind == "COMMA":
            # A closing comma says nothing. It goes, and the comments around it stay.
            tokens.pop()
            gap = gap.rstrip(" \t") + text[position : leaf.start_pos]
        else:
            gap = text[position : leaf.start_pos]
        _attach(gap, tokens[-1] if tokens else None, token)
        tokens.append(token)
        position = leaf.end_pos or 0
    end = Token("END_OF_FILE", "", "", True, "end")
    _attach(text[position:] + "\n", tokens[-1] if tokens else None, end)
    return [*tokens, end]


def _leaves(tree: lark.ParseTree) -> Iterator[tuple[lark.Token, Token]]:
    """In order, and without recursion: parentheses may nest to any depth."""
    stack = [(tree, enumerate(tree.children))]
    opens = ""
    while stack:
        parent, children = stack[-1]
        for place, child in children:
            if isinstance(child, lark.Tree):
                opens = child.data if child.data in _STATEMENTS else opens
                stack.append((child, enumerate(child.children)))
                break
            opens = "voter end" if child.type == "_END" else opens
            yield child, Token(child.type, str(child), str(parent.data), place == 0, opens)
            opens = ""
        else:
            stack.pop()


def _attach(gap: str, previous: Token | None, token: Token) -> None:
    """Share out what lies between two tokens."""
    if "\n" not in gap:
        return
    lines = [line.strip() for line in gap.split("\n")[:-1]]
    if previous:
        previous.beside = lines.pop(0)
    for line in lines:
        if line:
            token.above.append(Comment(line, token.is_apart))
        token.is_apart = not line


@cache
def _parser() -> lark.Lark:
    """Unlike the loader's, it keeps the keywords and the punctuation."""
    grammar = files("expertshell.grammars").joinpath("rules.lark").read_text("utf-8")
    return lark.Lark(grammar, parser="lalr", keep_all_tokens=True)
