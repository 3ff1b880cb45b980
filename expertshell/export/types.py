"""What is known of a value before any case is run."""

from collections.abc import Sequence
from datetime import date

from expertshell.model.base import RuleBase
from expertshell.model.conditions import Aggregate, Constant, Expression, Operation, Reference
from expertshell.model.domains import (
    Anything,
    Boolean,
    Choice,
    Date,
    Domain,
    Number,
    Text,
    Unlisted,
)
from expertshell.model.operations import OPERATIONS
from expertshell.model.values import Value


def type_of(base: RuleBase, expression: Expression) -> Domain:
    match expression:
        case Reference(name):
            return base.attribute[name].domain
        case Constant(value):
            types: dict[type, Domain] = {bool: Boolean(), str: Text(), date: Date()}
            return types.get(type(value), Number())
        case Aggregate("count" | "sum"):
            return Number()
        case Operation(operator, operands):
            given = [type_of(base, operand) for operand in operands]
            gives = {
                result
                for takes, result in OPERATIONS[operator].signatures
                if all(isinstance(x, y | Anything) for x, y in zip(given, takes, strict=False))
            }
            return Anything() if len(gives) != 1 else Date() if Date in gives else Number()
    return Anything()


def closed_values(domain: Domain | None) -> Sequence[Value]:
    """All the values of a type, if they can be listed."""
    is_closed = isinstance(domain, Choice) and domain.unlisted is not Unlisted.OTHER
    return domain.values if is_closed or isinstance(domain, Boolean) else ()  # type: ignore[union-attr]
