"""Comparing words whatever their case and spacing, and giving no answer where that cannot be done.

The operation `folded` gives text in capitals with single spaces, and nothing for disguised text.
"""

from collections.abc import Set

from expertshell.export.disguises import DISGUISES, is_disguised
from expertshell.export.firsthit.arithmetic import Arithmetic
from expertshell.export.firsthit.logic import constants
from expertshell.export.firsthit.steps import Row
from expertshell.export.refusal import parts_of
from expertshell.model.conditions import (
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Not,
    Operation,
    Reference,
    all_of,
    any_of,
)
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Choice, Text
from expertshell.model.names import fold
from expertshell.model.values import GAP_WORDS

# Capitals alone would part these from what they fold to, or make one letter of ı and i.
SWAPS = {"ẞ": "SS", "İ": "I\u0307", "ı": "I\u0323"}
PLAIN_CHARACTER = "[^{}]".format("".join(x if x == "-" else f"\\u{ord(x):04X}" for x in DISGUISES))


def capitals(text: str) -> str:
    """What `folded` gives for each undisguised spelling of this text."""
    return fold(text).translate(str.maketrans(SWAPS)).upper()


class Spelling:
    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic, self.base = arithmetic, arithmetic.base
        self._folded: dict[str, Reference] = {}
        self._doubts: list[tuple[str, Reference]] = []  # known where that attribute is unclear

    def folded(self, name: str) -> Reference:
        """Empty text and `?` are unknown, unless listed."""
        if name not in self._folded:
            text, spelt = self.arithmetic.reference(name), self._spelt(self._read_with(name))
            folded = self._fold(name, text, spelt, name)
            is_text = self.base.attribute[name].domain == Text()
            cases: list[tuple[Condition, Expression]] = [
                *((Membership(text, (x,)), Constant(capitals(x))) for x in spelt),
                (Not(Membership(folded, ("", "?"))) if is_text else Known(text.name), folded),
            ]
            self._folded[name] = self.arithmetic.table(f"{name} folded", "string", name, *cases)
        return self._folded[name]

    def other_spellings(
        self, name: str, listed: tuple[str, ...], is_open: bool
    ) -> list[tuple[Condition, Expression]]:
        """A listed word in another case is that word. An open list also keeps any other."""
        given = Reference(name)
        folded = self._fold(name, given, tuple(filter(is_disguised, listed)), f"{name} in capitals")
        gaps = Membership(folded, tuple(sorted(map(capitals, GAP_WORDS))))
        return [
            *((Membership(folded, (capitals(x),)), Constant(x)) for x in listed),
            *([(Not(gaps), given)] if is_open else []),
        ]

    def guard(self, goal: str) -> None:
        """An unclear word must not pass for an unknown, which may be tested or estimated."""
        plan, needed = self.arithmetic.plan, ancestry(self.base, [goal])
        if doubts := [Known(doubt.name) for name, doubt in self._doubts if name in needed]:
            place = next(n for n, x in enumerate(plan.steps) if plan.fields[goal] in x.outputs)
            step = plan.steps[place]
            row = Row(any_of(doubts), (None,) * len(step.outputs), "a word cannot be read surely")
            plan.steps[place] = step._replace(rows=(row, *step.rows))

    def _fold(self, name: str, text: Reference, spelt: tuple[str, ...], heading: str) -> Reference:
        """`spelt` are the disguised words that are taken as they stand."""
        folded = self.arithmetic.term(Operation("folded", (text,)), heading)
        tests: list[Condition] = [Known(text.name), Not(Known(folded.name))]
        tests += [Not(Membership(text, spelt))] if spelt else []
        title = f"{name} is unclear"
        doubt = self.arithmetic.table(title, "boolean", title, (all_of(tests), Constant(True)))
        self._doubts.append((name, doubt))
        return folded

    def _read_with(self, name: str) -> set[str]:
        """The attribute, those that it is derived from, and those whose rules read it."""
        readers = {other for other, read in self.base.reads.items() if name in read}
        return ancestry(self.base, [name]) | readers

    def _spelt(self, names: Set[str]) -> tuple[str, ...]:
        """The disguised words in the types, formulas and rules of these attributes."""
        attributes = [x for x in self.base.attributes if x.name in names]
        rules = (rule for x in attributes for rule in self.base.rules_for[x.name])
        words = [x for _, root in parts_of(attributes, rules) for x in constants(root)]
        words += [y for x in attributes if isinstance(x.domain, Choice) for y in x.domain.values]
        return tuple(dict.fromkeys(str(x) for x in words if is_disguised(x)))
