"""The lines of a rule file: its statements, with the comments and blank lines among them."""

from itertools import accumulate, pairwise

from expertshell.language.spelling import is_spaced
from expertshell.language.tokens import Token
from expertshell.language.wrapping import INDENT, Wrapper

_BRACKETS = {"LPAR": 1, "LBRACE": 1, "RPAR": -1, "RBRACE": -1}
_RULE_PARTS = ("IF", "_THEN", "OTHERWISE", "_BECAUSE")


def lay_out(tokens: list[Token]) -> str:
    """Each statement starts a line. Where blank lines stood between two, one stays."""
    lines: list[str] = []
    starts = [place for place, token in enumerate(tokens) if token.opens]
    in_voter = False
    for start, end in pairwise([*starts, len(tokens)]):
        first, margin = tokens[start], INDENT * in_voter
        for comment in first.above:
            lines += [""] * comment.is_apart + [margin + comment.text]
        is_rule = first.opens == "rule"
        in_voter = first.opens == "voter" or (in_voter and is_rule)
        wrapper = Wrapper(is_rule, INDENT * (in_voter and is_rule))
        lines += [""] * first.is_apart + _statement(tokens[start:end], wrapper)
    text = "\n".join(lines).strip("\n")
    return text and text + "\n"


def _statement(tokens: list[Token], wrapper: Wrapper) -> list[str]:
    """A comment inside it breaks the line there, and at each part of a rule."""
    parts = {0, len(tokens), *(x for x, token in enumerate(tokens) if token.kind in _RULE_PARTS)}
    comments = {x for x in range(1, len(tokens)) if tokens[x - 1].beside or tokens[x].above}
    runs = list(pairwise(sorted(parts | comments)))
    if not comments:
        return _commented(wrapper.lines([_joined(tokens[x:y]) for x, y in runs]), tokens[-1])
    depths = list(accumulate((_BRACKETS.get(token.kind, 0) for token in tokens), initial=0))
    lines: list[str] = []
    for start, end in runs:
        indent = wrapper.margin
        if start:
            depth = min(depths[start : start + 2])
            indent = indent + INDENT if start in parts else wrapper.hanging(depth)
            lines += [indent + comment.text for comment in tokens[start].above]
        filled = wrapper.fill(indent, _joined(tokens[start:end]), depths[start])
        lines += _commented(filled, tokens[end - 1])
    return lines


def _joined(tokens: list[Token]) -> str:
    return tokens[0].text + "".join([" " * is_spaced(x, y) + y.text for x, y in pairwise(tokens)])


def _commented(lines: list[str], last: Token) -> list[str]:
    return [*lines[:-1], f"{lines[-1]}  {last.beside}"] if last.beside else lines
