"""The rules of an export, as they are written."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from expertshell.export.clips.expressions import Translator
from expertshell.export.clips.forms import Form, comment, construct
from expertshell.export.clips.words import RESERVED, InexpressibleError, Names
from expertshell.export.refusal import refusal
from expertshell.language.printer import Printer
from expertshell.model.base import RuleBase
from expertshell.model.rules import Attribute, Relation, Rule


class Script:
    def __init__(self, base: RuleBase) -> None:
        self.base = base
        self.translator = Translator(base)
        self.printer = Printer(base)
        self.rules: list[str] = []
        self.open_rules: list[str] = []  # those that act only where a value is unknown
        self._labels = Names(RESERVED)
        self._names = Names(["next-turn"])

    def name(self, rule: Rule) -> str:
        return self._labels.of(rule.name or f"rule {rule.number}", rule.number)

    def quote(self, rule: Rule) -> str:
        return comment("\n".join(self.printer.rule_lines(rule)))

    def defrule(
        self,
        name: str,
        turn: str,
        conditions: Iterable[Form],
        actions: Iterable[Form],
        salience: int = 0,
    ) -> str:
        declaration = [f"(declare (salience {salience}))"] if salience else []
        parts = [*declaration, ("deciding", turn), *conditions, "=>", *actions]
        return construct(f"defrule {self._names.fresh(name)}", parts)


@contextmanager
def refusing(where: Rule | Attribute | Relation) -> Iterator[None]:
    try:
        yield
    except InexpressibleError as error:
        raise refusal("CLIPS", str(error), where) from None
