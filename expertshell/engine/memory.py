"""Working memory: what is known about one case."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from expertshell.engine.facts import Extension
from expertshell.model.domains import whole_if_possible
from expertshell.model.names import fold
from expertshell.model.rules import Rule
from expertshell.model.values import Value, show

Truth: TypeAlias = bool | None  # Kleene's three values; None is unknown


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

    __slots__ = ("beliefs", "outcomes", "pending", "relations", "spellings", "values", "weights")

    def __init__(self, values: dict[str, Value | None]) -> None:
        self.values = values  # None, or no entry, is unknown; an estimate is not entered
        self.outcomes: dict[str, Outcome] = {}  # in the order of firing
        # What has no value yet, but may get one from a question that is still to be asked.
        self.pending: frozenset[str] = frozenset()
        self.weights: Mapping[str, Mapping[Value, float]] = {}  # weighted answers
        self.beliefs: dict[str, dict[Value, Belief]] = {}
        self.relations: dict[str, Extension] = {}
        self.spellings: Mapping[str, str] = {}  # of the words in facts, by their folded form

    def lacks(self, name: str) -> bool:
        """Whether an attribute has no value, or a relation has facts that are only possible."""
        if name in self.relations:
            return not self.relations[name].is_exact
        return self.values.get(name) is None

    def symbol(self, value: Value) -> Value:
        """A value in the one spelling that facts have it in."""
        if isinstance(value, str | bool):
            return self.spellings.get(fold(show(value)), show(value))
        return whole_if_possible(value)
