"""The values of each input that the rules can tell apart."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import count, islice, product
from typing import Any

from expertshell.engine import estimates
from expertshell.engine.decision import within
from expertshell.engine.facts import Row
from expertshell.model.base import RuleBase
from expertshell.model.bindings import is_relational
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
    Pattern,
    Reference,
    names_in,
    walk,
)
from expertshell.model.domains import Boolean, Choice, Date, Number, Unlisted
from expertshell.model.names import fold
from expertshell.model.rules import Attribute, Place, Role
from expertshell.model.values import Value, show

USUAL_DAY = date(2025, 1, 1)

_MOST_FACTS = 200  # of one relation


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
    def of(cls, *bases: RuleBase) -> "Landmarks":
        return cls(node for base in bases for name in base.reads for node in base.nodes_of(name))

    def around(self, attribute: Attribute) -> list[Value]:
        """Answers at each constant and on either side of it."""
        domain, constants = attribute.domain, list(self.constants[attribute.name])
        if not isinstance(domain, Number | Date):
            listed = list(estimates.classes(domain)) or constants
            return listed + strangers(listed, int(is_open(attribute)))
        near = (within(attribute, x) for constant in constants for x in _neighbours(constant))
        return [*dict.fromkeys([*(x for x in near if x is not None), usual(attribute)])]


def _neighbours(value: Any) -> list[Value]:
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


def candidate_facts(base: RuleBase) -> Iterator[tuple[str, Row]]:
    """Facts that a case could supply: all, if the types allow few, or else one for each pattern."""
    roots = (node for name in base.reads for node in base.nodes_of(name)) if base.relations else ()
    patterns = [
        x for root in roots if is_relational(root) for x in walk(root) if type(x) is Pattern
    ]
    stated = {fact.relation for fact in base.facts}
    for relation in base.relations:
        if relation.role is not Role.INPUT or (relation.name in stated and not relation.declared):
            continue
        listed = [estimates.classes(place.domain) for place in relation.places]
        rows: Iterable[Row] = product(*listed)
        if not 0 < math.prod(map(len, listed)) <= _MOST_FACTS:
            own = (x for x in patterns if x.relation == relation.name)
            rows = dict.fromkeys(tuple(map(_instance, x.terms, relation.places)) for x in own)
        yield from ((relation.name, row) for row in islice(rows, _MOST_FACTS))


def _instance(term: Node, place: Place) -> Any:
    """A variable stands for a thing of its own name, so that the patterns of one rule join."""
    if isinstance(term, Constant):
        return term.value
    is_typed = isinstance(place.domain, Number | Date | Choice | Boolean)
    return usual(place) if is_typed else getattr(term, "name", "other")
