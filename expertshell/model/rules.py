"""Rules, and the declarations of what they speak about."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from expertshell.model.conditions import And, Condition, Expression, Node, Pattern, names_in
from expertshell.model.domains import Anything, Domain
from expertshell.model.errors import InputError, Span
from expertshell.model.values import Value


class Role(StrEnum):
    INPUT = "input"
    DERIVED = "derived"
    GOAL = "goal"


class Policy(StrEnum):
    """How several rules for one attribute combine."""

    PRIORITY = "priority"
    ORDER = "order"
    VOTE = "vote"
    MEAN = "mean"
    CERTAINTY = "certainty"


@dataclass(frozen=True, slots=True)
class Attribute:
    name: str
    role: Role
    domain: Domain
    question: str = ""
    cost: float = 1.0
    policy: Policy = Policy.PRIORITY
    formula: Node | None = None
    declared: bool = True
    span: Span | None = field(default=None, compare=False)

    def read(self, raw: object) -> Value | None:
        try:
            return self.domain.read(raw)
        except InputError as error:
            raise InputError(f"{self.name}: {error.message}", error.hint) from None


class Place(NamedTuple):
    """One argument of a relation."""

    name: str = ""
    domain: Domain = Anything()


@dataclass(frozen=True, slots=True)
class Relation:
    name: str
    role: Role
    places: tuple[Place, ...]
    declared: bool = True
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Fact:
    relation: str
    values: tuple[Value, ...]
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Assignment:
    """The conclusion `attribute = value`."""

    attribute: str
    value: Expression


@dataclass(frozen=True, slots=True)
class ClassSupport:
    """The weight of the training rows of each class that a rule decided."""

    counts: tuple[tuple[Value, float], ...]

    @property
    def weight(self) -> float:
        return sum(count for _, count in self.counts)


@dataclass(frozen=True, slots=True)
class MeanSupport:
    """The weight of the training rows that a rule decided, and their mean."""

    weight: float
    mean: float

    @property
    def counts(self) -> tuple[tuple[Value, float], ...]:
        """As SUPPORT lists them."""
        return ("n", self.weight), ("mean", self.mean)


type Support = ClassSupport | MeanSupport


@dataclass(frozen=True, slots=True)
class Voter:
    name: str
    weight: float = 1.0
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Rule:
    """`OTHERWISE` is the rule whose condition is `ALWAYS`."""

    condition: Condition
    conclusion: Assignment | Pattern
    name: str = ""
    priority: float = 0.0
    because: str = ""
    support: Support | None = None
    certainty: float | None = None
    voter: str = ""
    span: Span | None = field(default=None, compare=False)
    number: int = field(default=0, compare=False)  # its place in the base, from 1

    @property
    def target(self) -> str:
        """The attribute or relation that the rule concludes."""
        conclusion = self.conclusion
        return conclusion.relation if isinstance(conclusion, Pattern) else conclusion.attribute

    @property
    def terms(self) -> tuple[Expression, ...]:
        """The expressions in the conclusion."""
        conclusion = self.conclusion
        return conclusion.terms if isinstance(conclusion, Pattern) else (conclusion.value,)

    @property
    def is_default(self) -> bool:
        return type(self.condition) is And and not self.condition.parts

    @property
    def label(self) -> str:
        return self.name or str(self.number)

    def reads(self) -> list[str]:
        return [name for node in (self.condition, *self.terms) for name in names_in(node)]
