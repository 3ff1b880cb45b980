"""Where a long statement breaks. The printer and `fmt` both come here, so their layouts agree."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from expertshell.language.syntax import terminal_pattern

WIDTH = 100
INDENT = "  "

_DEEPEST = 6  # the brackets that still indent
# The spaces at which a line may break, the loosest first.
_IN_RULES = (r" (?=SUPPORT \{)", r"(?<=,) ", r" (?=∨ |OR )", r" (?=∧ |AND )", r" (?=[+-] )")
_QUESTION = r"(?<![:|<>=≠≤≥,])(?<!\bDATE)(?<!^INCLUDE)(?<!^VOTER) (?=STRING)"
_IN_DECLARATIONS = (rf" (?=COST |BY )|{_QUESTION}", *_IN_RULES[1:], r" (?=[|<] |ELSE )")


class _Joint(NamedTuple):
    """What the space before a stretch of text lies in, and where the stretch starts."""

    depth: int  # in brackets
    tightness: int
    start: int


class Wrapper(NamedTuple):
    """For text that is spelt and spaced as `fmt` does it."""

    is_rule: bool
    margin: str = ""

    def lines(self, parts: Sequence[str]) -> list[str]:
        """A statement on one line if it fits, or else each of its parts from a new line."""
        whole = self.margin + " ".join(parts)
        if len(whole) <= WIDTH:
            return [whole]
        indents = [self.margin, *[self.margin + INDENT] * (len(parts) - 1)]
        return [line for pair in zip(indents, parts, strict=True) for line in self.fill(*pair)]

    def hanging(self, depth: int) -> str:
        """The indent of a line that goes on from the one above."""
        return self.margin + INDENT * (1 + self.is_rule + min(depth, _DEEPEST))

    def fill(self, indent: str, text: str, depth: int = 0) -> list[str]:
        """Keep a stretch whole if any line can hold it; or else break it at its loosest joints."""
        lines: list[str] = []

        def add(joints: list[_Joint], end: int) -> None:
            first, *inner = joints
            stretch = text[first.start : end]
            fresh = (self.hanging(first.depth) if lines else indent) + stretch
            if lines and len(lines[-1]) + 1 + len(stretch) <= WIDTH:
                lines[-1] += " " + stretch
            elif len(fresh) <= WIDTH or not inner:
                lines.append(fresh)
            else:
                loosest = min(inner)[:2]
                cuts = [x for x, joint in enumerate(inner, 1) if joint[:2] == loosest]
                for low, high in pairwise([0, *cuts]):
                    add(joints[low:high], joints[high].start - 1)
                add(joints[cuts[-1] :], end)

        is_long = len(indent) + len(text) > WIDTH
        add([_Joint(depth, 0, 0), *(self._joints(text, depth) if is_long else ())], len(text))
        return lines

    def _joints(self, text: str, depth: int) -> Iterator[_Joint]:
        for mark in _marks(self.is_rule).finditer(text):
            if mark.lastgroup:
                yield _Joint(min(depth, _DEEPEST), int(mark.lastgroup[1:]), mark.end())
            else:
                depth += (mark[0] in "({") - (mark[0] in ")}")


@cache
def _marks(is_rule: bool) -> re.Pattern[str]:
    """Quoted text, which is passed over; a bracket; or a joint, named by its tightness."""
    joints = enumerate(_IN_RULES if is_rule else _IN_DECLARATIONS)
    pattern = "|".join(["STRING", "NAME", "[({})]", *(f"(?P<_{n}>{x})" for n, x in joints)])
    return re.compile(re.sub("STRING|NAME", lambda word: terminal_pattern(word[0]), pattern))
