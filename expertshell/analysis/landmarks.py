"""The values of each input that the rules can tell apart."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from itertools import count, islice
from typing import Any

from expertshell.engine import estimates
from expertshell.engine.decision import within
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    And,
    AtLeast,
    Comparison,
    Constant,
    Known,
    Membership,
    Node,
    Not,
    Or,
    Reference,
    names_in,
)
from expertshell.model.domains import Boolean, Choice, Date, Number, Unlisted
from expertshell.model.names import fold
from expertshell.model.rules import Attribute, Place
from expertshell.model.values import Value, show

USUAL_DAY = date(2025, 1, 1)


class Landmarks:
    """The constants that the nodes compare each attribute with, and which have other uses too."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.constants: dict[str, dict[Value, None]] = defaultdict(dict)
        self.entangled: set[str] = set()
        self.other_nodes: list[Node] = []
        self.tests_knowledge = False
        stack = list(nodes)[::-1]
        while stack:
            match stack.pop():
                case Comparison(Reference(name), _, Constant(value)):
                    self.constants[name][value] = None
                case And(parts) | Or(parts) | AtLeast(_, parts):
                    stack += parts[::-1]
                case Not(part):
                    stack.append(part)
                case Membership(Reference(name), values):
                    self.constants[name] |= dict.fromkeys(values)
                case Known():
                    self.tests_knowledge = True
                case Constant():
                    pass
                case node:
                    self.entangled.update(names_in(node))
                    self.other_nodes.append(node)

    @classmethod
    def of(cls, *bases: RuleBase) -> Landmarks:
        return cls(node for base in bases for name in base.reads for node in base.nodes_of(name))

    def around(self, attribute: Attribute) -> list[Value]:
        """Answers at each constant and on either side of it."""
        domain, constants = attribute.domain, list(self.constants[attribute.name])
        if not isinstance(domain, Number | Date):
            listed = list(estimates.classes(domain)) or constants
            return listed + strangers(listed, int(is_open(attribute)))
        near = (within(attribute, x) for constant in constants for x in neighbours(constant))
        return [*dict.fromkeys([*(x for x in near if x is not None), usual(attribute)])]


def neighbours(value: Any) -> list[Value]:
    if isinstance(value, date):
        days = (value.toordinal() + step for step in (0, -1, 1))
        return [date.fromordinal(day) for day in days if 0 < day <= date.max.toordinal()]
    return [value, math.nextafter(value, -math.inf), math.nextafter(value, math.inf)]


def usual(attribute: Attribute | Place) -> Any:
    """An answer for where any will do."""
    domain = attribute.domain
    if isinstance(domain, Number | Date):
        plain: Any = 1.0 if isinstance(domain, Number) else USUAL_DAY
        return min(max(plain, domain.low), domain.high)
    return next(iter(estimates.classes(domain)), "other")


def is_open(attribute: Attribute) -> bool:
    """Whether a word that is on no list is a value."""
    domain = attribute.domain
    if isinstance(domain, Choice):
        return domain.unlisted is Unlisted.OTHER
    return not isinstance(domain, Boolean | Number | Date)


def strangers(taken: Iterable[Value], wanted: int) -> list[Value]:
    """Words that equal none of these."""
    used = {fold(show(value)) for value in taken}
    words = (f"other{number if number > 1 else ''}" for number in count(1))
    return list(islice((word for word in words if word not in used), wanted))
