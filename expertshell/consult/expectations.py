"""What a test case expects of one attribute or relation, and how a result differs from that."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from expertshell.consult.result import Result
from expertshell.engine.facts import Row
from expertshell.engine.memory import Status
from expertshell.language.printer import fact_text
from expertshell.model.domains import Choice, Domain, as_symbol, same_symbol
from expertshell.model.errors import Span
from expertshell.model.names import fold, listing
from expertshell.model.values import Value, show

_DUST = 1e-11  # a number copied from a result, which shows twelve digits, must match it


class Roughly(NamedTuple):
    number: float
    within: float = 0.0

    def fits(self, other: object) -> bool:
        return isinstance(other, int | float) and math.isclose(
            self.number, other, rel_tol=_DUST, abs_tol=self.within * (1 + 1e-9) + 1e-14
        )


class Difference(NamedTuple):
    aspect: str  # value, status, rule, score or facts
    expected: str
    got: str


@dataclass(frozen=True)
class Expectation:
    """Whatever is left at its default is not checked."""

    name: str
    span: Span = field(compare=False)
    has_value: bool = False
    value: Value | Roughly | None = None
    status: Status | None = None
    rule: str | None = None
    scores: Mapping[Value, Roughly] = field(default_factory=dict)
    includes: tuple[Row, ...] = ()
    excludes: tuple[Row, ...] = ()
    is_whole: bool = False  # the relation has no fact but those that it includes

    def differences(self, result: Result) -> Iterator[Difference]:
        status, value, rule = result.outcome(self.name)
        if self.has_value and not self._accepts(
            value, result.program.base.attribute[self.name].domain
        ):
            yield Difference("value", _shown(self.value), show(value))
        if self.status not in (None, status):
            yield Difference("status", str(self.status), str(status))
        if self.rule not in (None, rule and rule.label):
            yield Difference("rule", f"rule {self.rule}", f"rule {rule.label}" if rule else "none")
        scores = result.scores(self.name) if self.scores else {}
        for label, wanted in self.scores.items():
            if not wanted.fits(score := scores.get(label, 0.0)):
                yield Difference("score", f"{show(label)} {show(wanted.number)}", f"{score:.6g}")
        if self.name in result.memory.relations:
            yield from self._fact_differences(result.facts(self.name))

    def _accepts(self, value: Value | None, domain: Domain) -> bool:
        if isinstance(self.value, Roughly):
            return self.value.fits(value)
        if self.value is None or value is None:
            return self.value is value
        # Two listed choices may differ in case alone; free text never does.
        return self.value == value if isinstance(domain, Choice) else same_symbol(self.value, value)

    def _fact_differences(self, facts: set[Row]) -> Iterator[Difference]:
        derived = {_key(row): row for row in facts}
        wanted = {_key(row): row for row in self.includes}
        unwanted = derived.keys() - wanted if self.is_whole else set(map(_key, self.excludes))
        if lacking := [row for key, row in wanted.items() if key not in derived]:
            yield Difference("facts", self._listed(lacking), "no such fact")
        if extra := [derived[key] for key in unwanted if key in derived]:
            expected = "no other fact" if self.is_whole else "no such fact"
            yield Difference("facts", expected, self._listed(extra))

    def _listed(self, rows: list[Row]) -> str:
        return listing(sorted(fact_text(self.name, row) for row in rows), "and")


def _key(row: Row) -> Row:
    """A fact in the form in which two spellings of it are equal."""
    return tuple(fold(x) if isinstance(x, str) else x for x in map(as_symbol, row))


def _shown(value: Value | Roughly | None) -> str:
    if not isinstance(value, Roughly):
        return show(value)
    return show(value.number) + (f" within {show(value.within)}" if value.within else "")
