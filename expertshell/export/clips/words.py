"""A base's names and values, as CLIPS reads them."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from datetime import date
from functools import cache

from expertshell.model.base import RuleBase
from expertshell.model.names import INVISIBLE, fold
from expertshell.model.values import Value, show

# What CLIPS reserves at the head of a fact, and the facts by which an export runs.
RESERVED = (
    *("and", "or", "not", "test", "exists", "forall", "logical", "declare", "object", "nil"),
    *("deciding", "turns", "inputs", "goals", "gaps", "doubtful", "open-ended", "outcome"),
    *("proposal", "ballot", "belief", "letters", "scale", "initial-fact", "TRUE", "FALSE"),
)
_SYMBOL = re.compile(r"(?!(nil|TRUE|FALSE|then|else)$)[^\W\d][\w-]*")
_CASED = 0x1E944  # no later character has another case


class InexpressibleError(Exception):
    """Names a construct. Whoever is writing the rule or declaration turns it into a refusal."""


class Names:
    """A distinct symbol for each thing, as near to its own name as CLIPS allows."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._symbols: dict[Hashable, str] = {}

    def of(self, name: str, kind: Hashable = None) -> str:
        if (name, kind) not in self._symbols:
            self._symbols[name, kind] = self.fresh(name)
        return self._symbols[name, kind]

    def fresh(self, name: str) -> str:
        stem = "-".join("".join(x if _is_letter(x) else " " for x in name).split())
        symbol = stem = stem if stem[:1].isalpha() else f"x-{stem}"
        copies = 1
        while symbol in self._taken:
            copies += 1
            symbol = f"{stem}-{copies}"
        self._taken.add(symbol)
        return symbol


def fact_names(base: RuleBase) -> Names:
    """A name that is already a symbol comes first, so that no altered one can take its place."""
    names = Names(RESERVED)
    for name in sorted([*base.attribute, *base.relation], key=lambda x: not _SYMBOL.fullmatch(x)):
        names.of(name)
    return names


class Literals:
    def __init__(self) -> None:
        self.words: set[str] = set()
        self.globals: dict[str, str] = {}  # by text: CLIPS has no escape for a control character

    def of(self, value: Value) -> str:
        """Yes, no, a date and a plain word are symbols, and other text is a string."""
        if isinstance(value, bool | date):
            return show(value)
        if isinstance(value, str):
            self.words.add(value)
            return value if _SYMBOL.fullmatch(value) else self.string(value)
        if isinstance(value, int) and abs(value) >= 2**63:
            raise InexpressibleError(f"the number {value}, which needs more than 64 bits")
        return repr(value)

    def folded(self, value: Value) -> str:
        """As the function `fold` gives it."""
        if isinstance(value, int | float) and not isinstance(value, bool):
            return self.of(value)
        self.words.add(show(value))
        return self.string(fold(show(value)))

    def string(self, text: str) -> str:
        if text.isprintable():
            return quoted(text)
        if re.search("[\0\ud800-\udfff]", text):
            raise InexpressibleError(f"the text {text!r}")
        return self.globals.setdefault(text, f"?*text-{len(self.globals) + 1}*")

    def definitions(self) -> list[str]:
        return [f"(defglobal {name} = {spelt_out(text)})" for text, name in self.globals.items()]

    def letters(self, every: bool) -> list[str]:
        """Pairs of a letter beyond ASCII and what it folds to: all, or those in our words."""
        used = set("".join(map(fold, self.words))) | {" "}
        pairs = [pair for pair in _foldings() if every or used.issuperset(pair[1])]
        accented = sorted({x for letter in used for x in (letter, letter.upper()) if len(x) == 1})
        apart = [(y, x) for x in accented if len(y := unicodedata.normalize("NFD", x)) > 1]
        apart.sort(key=lambda pair: -len(pair[0]))
        return [x if x.isalpha() else spelt_out(x) for pair in apart + pairs for x in pair]


def quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def spelt_out(text: str) -> str:
    if text.isprintable():
        return quoted(text)
    template = "".join(
        x.replace("%", "%%") if x.isprintable() else "%c" * len(x.encode()) for x in text
    )
    codes = (str(byte) for x in text if not x.isprintable() for byte in x.encode())
    return f"(format nil {quoted(template)} {' '.join(codes)})"


@cache
def _foldings() -> list[tuple[str, str]]:
    letters = [x for x in map(chr, range(0x80, _CASED)) if x.casefold() != x or x.isspace()]
    full_width = map(chr, range(0xFF01, 0xFF5F))
    pairs = [(x, fold(x) or " ") for x in dict.fromkeys([*letters, *full_width])]
    return pairs + [(chr(code), "") for code in INVISIBLE]


def _is_letter(char: str) -> bool:
    return char == "_" or unicodedata.category(char)[0] in "LMN"
