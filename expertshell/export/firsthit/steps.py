"""The tables, and the values that pass between them."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from expertshell.model.conditions import (
    ALWAYS,
    Condition,
    Constant,
    Expression,
    Operation,
    Reference,
)
from expertshell.model.domains import Boolean, Choice, Date, Domain, Number
from expertshell.model.rules import Attribute
from expertshell.model.values import Value, show

type Kind = Literal["boolean", "number", "date", "string"]

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}


class Field(NamedTuple):
    name: str
    kind: Kind
    heading: str  # what a reader should see over its column


class Row(NamedTuple):
    """It matches only if its condition is true. Negation stands only before a single test."""

    condition: Condition
    values: tuple[Expression | None, ...]
    note: str = ""


class Step(NamedTuple):
    """Its outputs are those of the first row that matches. If none does, they are unknown."""

    name: str
    outputs: tuple[Field, ...]
    rows: tuple[Row, ...]
    purpose: str = ""
    adds: bool = False  # its output is instead the sum over all the rows that match
    is_term: bool = False  # arithmetic that has a name only so that it can be tested

    @property
    def is_formula(self) -> bool:
        return len(self.rows) == len(self.outputs) == 1 and self.rows[0].condition == ALWAYS


@dataclass
class Plan:
    """Each step reads only inputs and earlier steps."""

    inputs: list[Attribute]
    goals: tuple[str, ...]
    names: Names
    steps: list[Step] = field(default_factory=list)
    fields: dict[str, Field] = field(default_factory=dict)
    screened: set[str] = field(default_factory=set)  # the inputs whose list a step checks

    def add(self, step: Step) -> list[Reference]:
        self.steps.append(step)
        self.fields |= {output.name: output for output in step.outputs}
        return [Reference(output.name) for output in step.outputs]


class Names:
    """Gives out names that nothing else has."""

    def __init__(self, taken: Iterable[str], gap: str = " ") -> None:
        self._counts = dict.fromkeys(taken, 1)
        self._gap = gap

    def fresh(self, wish: str) -> str:
        name = wish
        while name in self._counts:
            self._counts[wish] += 1
            name = f"{wish}{self._gap}{self._counts[wish]}"
        self._counts[name] = 1
        return name


def kind_of(domain: Domain) -> Kind:
    """A list of choices is text, unless all are numbers that a double can hold."""
    if isinstance(domain, Choice):
        is_numeric = all(type(x) in (int, float) and float(x) == x for x in domain.values)  # type: ignore[arg-type]
        return "number" if is_numeric else "string"
    kinds: dict[type, Kind] = {Boolean: "boolean", Number: "number", Date: "date"}
    return kinds.get(type(domain), "string")


def carried(value: Value, kind: Kind) -> Value:
    """One of the shell's values, as a field of this kind holds it."""
    if kind == "string":
        return repr(value) if type(value) is float and not value.is_integer() else show(value)
    return float(value) if kind == "number" and isinstance(value, int) else value


def formula(template: str, **operands: Expression) -> Expression:
    """One of our own formulas, written as in Python, with these expressions for its names."""

    def read(node: ast.expr) -> Expression:
        match node:
            case ast.BinOp(left, sign, right):
                return Operation(_SIGNS[type(sign)], (read(left), read(right)))
            case ast.UnaryOp(ast.USub(), operand):
                return Operation("neg", (read(operand),))
            case ast.Call(ast.Name(function), arguments):
                return Operation(function, tuple(map(read, arguments)))
            case ast.Name(name):
                return operands.get(name, Reference(name))
        value = ast.literal_eval(node)
        return Constant(float(value) if isinstance(value, int) else value)

    return read(ast.parse(template, mode="eval").body)
