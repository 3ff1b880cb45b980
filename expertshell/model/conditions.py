"""Conditions, and the expressions that they compare.

These are the core forms. The language's other spellings reduce to them: a range is two
comparisons, a bare yes/no name is `name = true`, and `IS UNKNOWN` is the negation of `Known`.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, cast

from expertshell.model.values import Value

type Comparator = Literal["=", "≠", "<", "≤", ">", "≥"]

# `a < b` is `b > a`, and it is false where `a ≥ b`.
MIRRORED: dict[str, Comparator] = {"=": "=", "≠": "≠", "<": ">", "≤": "≥", ">": "<", "≥": "≤"}
NEGATED: dict[str, Comparator] = {"=": "≠", "≠": "=", "<": "≥", "≤": ">", ">": "≤", "≥": "<"}


@dataclass(frozen=True, slots=True)
class Constant:
    value: Value


@dataclass(frozen=True, slots=True)
class Reference:
    """The value of an attribute."""

    name: str


@dataclass(frozen=True, slots=True)
class Variable:
    """`?name`, without its question mark."""

    name: str


@dataclass(frozen=True, slots=True)
class Operation:
    """An operator (`+ - * / ^`, or `neg`) or a function, applied to its operands."""

    operator: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Aggregate:
    """The count of a condition's matches, or the sum, min or max of a term over them."""

    function: Literal["count", "sum", "min", "max"]
    term: Expression | None
    condition: Condition


@dataclass(frozen=True, slots=True)
class Comparison:
    """A constant always stands on the right."""

    left: Expression
    comparator: Comparator
    right: Expression


@dataclass(frozen=True, slots=True)
class Membership:
    subject: Expression
    values: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Known:
    name: str


@dataclass(frozen=True, slots=True)
class Pattern:
    """`relation(term, …)`: it matches facts in a condition, and makes one in a conclusion."""

    relation: str
    terms: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Not:
    part: Condition


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class AtLeast:
    """`m OF {…}`."""

    count: int
    parts: tuple[Condition, ...]


# Plain unions, since `isinstance` does not take a `type` alias.
Expression = Constant | Reference | Variable | Operation | Aggregate
Test = Comparison | Membership | Known | Pattern
Condition = Test | Not | And | Or | AtLeast
Node = Expression | Condition


ALWAYS = And(())
WILDCARD = Variable("_")


def compare(name: str, comparator: Comparator, value: Value) -> Comparison:
    return Comparison(Reference(name), comparator, Constant(value))


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.parts if isinstance(condition, And) else (condition,)


def distinct_tests(conditions: Iterable[Any]) -> Iterable[Condition]:
    """The conjuncts, and one that several rules share just once. Hashing them would cost more."""
    tests = list(chain.from_iterable(map(conjuncts, conditions)))
    return dict(zip(map(id, tests), tests, strict=True)).values()


def all_of(parts: Iterable[Condition]) -> Condition:
    flat = tuple(conjunct for part in parts for conjunct in conjuncts(part))
    return flat[0] if len(flat) == 1 else And(flat)


def any_of(parts: Iterable[Condition]) -> Condition:
    flat = tuple(x for part in parts for x in (part.parts if isinstance(part, Or) else (part,)))
    return flat[0] if len(flat) == 1 else Or(flat)


def quorum(condition: And | Or | AtLeast) -> int:
    """How many parts must hold: a conjunction is n of n, and a disjunction 1 of n."""
    if isinstance(condition, AtLeast):
        return condition.count
    return len(condition.parts) if isinstance(condition, And) else 1


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Comparison():
            return node.left, node.right
        case And() | Or() | AtLeast():
            return node.parts
        case Not():
            return (node.part,)
        case Membership():
            return (node.subject,)
        case Operation():
            return node.operands
        case Pattern():
            return node.terms
        case Aggregate():
            return (node.condition,) if node.term is None else (node.term, node.condition)
    return ()


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in reading order."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(children(node)))


def substitute[N: (Expression, Condition)](node: N, values: Mapping[Variable, Value]) -> N:
    """The node with constants in the place of these variables."""

    def replaced(part: Any) -> Any:
        if isinstance(part, Variable):
            return Constant(values[part]) if part in values else part
        if isinstance(part, tuple):
            return tuple(map(replaced, part))
        if isinstance(part, Node):
            return type(part)(*(replaced(getattr(part, name)) for name in part.__slots__))
        return part

    return cast(N, replaced(node))


def names_in(node: Node) -> list[str]:
    """The attributes and relations that a node reads, in reading order."""
    if type(node) is Comparison and type(node.left) is Reference and type(node.right) is Constant:
        return [node.left.name]  # nearly every test of a large base
    if isinstance(node, Reference | Known):
        return [node.name]
    own = [node.relation] if isinstance(node, Pattern) else []
    return list(dict.fromkeys(own + [name for child in children(node) for name in names_in(child)]))


def count_tests(condition: Condition) -> int:
    """A range counts as two, a set of values as one, and `m OF` n as n."""
    match condition:
        case And() | Or() | AtLeast():
            return sum(map(count_tests, condition.parts))
        case Not():
            return count_tests(condition.part)
    return 1
