"""Working memory: what is known about one case."""

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple, cast

from expertshell.engine.facts import Extension
from expertshell.model.domains import as_symbol
from expertshell.model.names import fold
from expertshell.model.rules import Rule
from expertshell.model.values import Value

type Truth = bool | None  # Kleene's three values; None is unknown


class Status(StrEnum):
    DECIDED = "decided"
    ESTIMATED = "estimated"
    UNDECIDED = "undecided"
    CONFLICT = "conflict"

    def __repr__(self) -> str:
        return repr(self.value)


class Outcome(NamedTuple):
    """How a derived attribute ended. `rule` is the deciding one, where there is just one."""

    status: Status
    value: Value | None = None
    rule: Rule | None = None


UNDECIDED = Outcome(Status.UNDECIDED)
CONFLICT = Outcome(Status.CONFLICT)


class Belief(NamedTuple):
    """A certainty factor, between the bounds that the unknown inputs leave it."""

    low: float
    now: float
    high: float


class Memory:
    """The inputs are set by whoever makes it; the engine adds all that follows from them."""

    # Most cases have none of these, so each is shared and empty until it is replaced.
    pending: frozenset[str] = frozenset()  # without a value, but a question may yet give it one
    weights: Mapping[str, Mapping[Value, float]] = MappingProxyType({})  # weighted answers
    beliefs: Mapping[str, dict[Value, Belief]] = MappingProxyType({})
    relations: dict[str, Extension] = cast(Any, MappingProxyType({}))
    spellings: Mapping[Value, str] = MappingProxyType({})  # of the values in facts

    def __init__(self, values: dict[str, Value | None]) -> None:
        self.values = values  # None, or no entry, is unknown; an estimate is not entered
        self.outcomes: dict[str, Outcome] = {}  # in the order of firing

    def lacks(self, name: str) -> bool:
        """Whether an attribute has no value, or a relation has facts that are only possible."""
        if name in self.relations:
            return not self.relations[name].is_exact
        return self.values.get(name) is None

    def symbol(self, value: Value) -> Value:
        """A value in the one spelling that facts have it in."""
        symbol = as_symbol(value)
        return self.spellings.get(fold(symbol), symbol) if isinstance(symbol, str) else symbol
