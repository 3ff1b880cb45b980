"""Where the lines of a rule file break, and how far each is indented."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from expertshell.language.printer import WIDTH
from expertshell.language.spelling import is_spaced
from expertshell.language.tokens import Token

_INDENT = "  "
_DEEPEST = 6  # the brackets that still indent
_BRACKETS = {"LPAR": 1, "LBRACE": 1, "RPAR": -1, "RBRACE": -1}
_RULE_PARTS = ("IF", "_THEN", "OTHERWISE", "_BECAUSE")
# The tokens that a line may break before, the likeliest first.
_BREAKS = {"_COST": 0, "_BY": 0, "_SUPPORT": 0, "_OR": 2, "_AND": 3, "VBAR": 3, "_ELSE": 3}
_AFTER_COMMA, _BEFORE_TERM = 1, 4


def lay_out(tokens: list[Token]) -> str:
    """Each statement starts a line. Where blank lines stood between two, one stays."""
    lines: list[str] = []
    starts = [place for place, token in enumerate(tokens) if token.opens]
    in_voter = False
    for start, end in pairwise([*starts, len(tokens)]):
        first, margin = tokens[start], _INDENT * in_voter
        for comment in first.above:
            lines += [""] * comment.is_apart + [margin + comment.text]
        in_voter = first.opens == "voter" or (in_voter and first.opens == "rule")
        margin = _INDENT * (in_voter and first.opens == "rule")
        lines += [""] * first.is_apart + [margin + x for x in _statement(tokens[start:end])]
    text = "\n".join(lines).strip("\n")
    return text and text + "\n"


def _statement(tokens: list[Token]) -> list[str]:
    """As the printer does: on one line if it fits, or else each part of a rule on its own."""
    whole = _joined(tokens)
    has_comments = any(x.beside or y.above for x, y in pairwise(tokens))
    if len(whole) <= WIDTH and not has_comments:
        return [_commented(whole, tokens[-1])]
    is_rule = tokens[0].opens == "rule"
    depths = list(accumulate((_BRACKETS.get(token.kind, 0) for token in tokens), initial=0))
    lines = _Lines(tokens, depths, hanging=1 + is_rule)
    for start, end in _runs(tokens):
        indent = _INDENT if tokens[start].kind in _RULE_PARTS else lines.indent(start)
        if start:
            lines.lines += [indent + comment.text for comment in tokens[start].above]
        lines.lines.append(indent if start else "")
        # The printer leaves a long line whole, and so do we, unless its author has broken it.
        is_broken = any(token.starts_line for token in tokens[start + 1 : end])
        (lines.fill if is_broken else lines.put)(start, end)
        lines.lines[-1] = _commented(lines.lines[-1], tokens[end - 1])
    return lines.lines


def _runs(tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """The stretches between the breaks that must be: at each part of a rule, and each comment."""
    starts = [
        place
        for place, token in enumerate(tokens)
        if not place or token.kind in _RULE_PARTS or token.above or tokens[place - 1].beside
    ]
    return pairwise([*starts, len(tokens)])


class _Lines:
    """The lines of one statement. Its tokens are known by their places."""

    def __init__(self, tokens: list[Token], depths: list[int], hanging: int) -> None:
        self.tokens = tokens
        self.depths = depths
        self.hanging = hanging
        self.lines: list[str] = []

    def indent(self, place: int) -> str:
        depth = min(self.depths[place], self.depths[place + 1], _DEEPEST)
        return _INDENT * (self.hanging + depth)

    def put(self, start: int, end: int) -> None:
        self.lines[-1] += " " * bool(self.lines[-1].strip()) + _joined(self.tokens[start:end])

    def fill(self, start: int, end: int) -> None:
        """Keep a stretch whole if any line can hold it; or else break it at its loosest joints."""
        length, line = len(_joined(self.tokens[start:end])), self.lines[-1]
        is_begun = bool(line.strip())
        if len(line) + is_begun + length <= WIDTH:
            return self.put(start, end)
        joints = {x: rank for x in range(start + 1, end) if (rank := self._rank(x))}
        if not joints or (is_begun and len(self.indent(start)) + length <= WIDTH):
            self.lines += [self.indent(start)] * is_begun
            return self.put(start, end)
        loosest = min(joints.values())
        for piece in pairwise([start, *(x for x in joints if joints[x] == loosest), end]):
            self.fill(*piece)
        return None

    def _rank(self, place: int) -> tuple[int, int] | None:
        previous, token = self.tokens[place - 1], self.tokens[place]
        rank = _BREAKS.get(token.kind)
        if previous.kind == "COMMA":
            rank = _AFTER_COMMA
        elif token.phrase == "question":
            rank = _BREAKS["_COST"]
        elif token.phrase == "ordering" and token.text == "<":
            rank = _BREAKS["VBAR"]
        elif token.phrase == "operation" and token.kind in ("PLUS", "MINUS"):
            rank = _BEFORE_TERM
        return None if rank is None else (self.depths[place], rank)


def _joined(tokens: list[Token]) -> str:
    return tokens[0].text + "".join([" " * is_spaced(x, y) + y.text for x, y in pairwise(tokens)])


def _commented(line: str, last: Token) -> str:
    return f"{line}  {last.beside}" if last.beside else line
