"""A rule as a row of a decision table: a cell for each attribute that it tests, and the rest."""

from collections.abc import Iterable
from typing import NamedTuple

from expertshell.language.printer import literal
from expertshell.model.conditions import (
    And,
    Comparison,
    Condition,
    Constant,
    Known,
    Membership,
    Node,
    Not,
    Or,
    Reference,
    all_of,
    children,
    conjuncts,
)
from expertshell.model.values import Value, show


class Row(NamedTuple):
    """The condition is the conjunction of all the cells and of the rest."""

    cells: dict[str, Condition]  # by attribute: all that compares it alone with constants
    rest: tuple[Condition, ...]


def row_of(condition: Condition) -> Row:
    tests: dict[str, list[Condition]] = {}
    rest = []
    for part in conjuncts(condition):
        if (name := subject_of(part)) is None:
            rest.append(part)
        else:
            tests.setdefault(name, []).append(part)
    return Row({name: all_of(parts) for name, parts in tests.items()}, tuple(rest))


def columns_of(rows: Iterable[Row]) -> list[str]:
    """The attributes that have a cell, in the order in which they are first tested."""
    return list(dict.fromkeys(name for row in rows for name in row.cells))


def subject_of(test: Node) -> str | None:
    """The one attribute that a test compares with constants, if that is all it does."""
    match test:
        case Comparison(Reference(name), _, Constant()) | Membership(Reference(name)) | Known(name):
            return name
        case Not() | And() | Or():
            names = set(map(subject_of, children(test)))
            return names.pop() if len(names) == 1 else None
    return None


def cell_text(cell: Condition | None) -> str:
    """As in `red, green`, `not red` or `≥ 18 and < 65`. Where any value will do it is empty."""
    match cell:
        case Comparison(_, sign, Constant(value)):
            return {"=": "", "≠": "not "}.get(sign, f"{sign} ") + value_text(value)
        case Not(Comparison(_, "=", Constant(bool(value)))):
            return value_text(not value)
        case Membership(_, values):
            return ", ".join(map(value_text, values))
        case Known():
            return "is known"
        case Not(Known()):
            return "is unknown"
        case Not(part):
            return f"not {_enclosed(part)}"
        case And(parts):
            return " and ".join(map(_enclosed, parts))
        case Or(parts):
            return " or ".join(map(_enclosed, parts))
    return ""


def value_text(value: Value) -> str:
    """Numbers keep every digit, and text that could be misread is quoted, as in a rule file."""
    return literal(value) if isinstance(value, str | float) else show(value)


def _enclosed(part: Condition) -> str:
    is_list = isinstance(part, Membership) and len(part.values) > 1
    return f"({cell_text(part)})" if is_list or isinstance(part, And | Or) else cell_text(part)
