"""The facts that are tried in a case, out of the endless ones that it could supply."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product
from typing import Any

from expertshell.analysis.landmarks import neighbours, usual
from expertshell.engine import estimates
from expertshell.engine.facts import Row
from expertshell.model.base import RuleBase
from expertshell.model.bindings import is_relational
from expertshell.model.conditions import Comparison, Constant, Node, Not, Pattern, walk
from expertshell.model.domains import Boolean, Choice, Date, Number
from expertshell.model.operations import COMPARATORS
from expertshell.model.rules import Place, Role

_MOST_FACTS = 200  # of one relation


def candidate_facts(base: RuleBase) -> Iterator[tuple[str, Row]]:
    """All, if the types allow few, or else one for each pattern."""
    stated = {fact.relation for fact in base.facts}
    instances = [fact for root in _roots(base) for fact in _instances(base, root, root)]
    for relation in base.relations:
        if relation.role is not Role.INPUT or (relation.name in stated and not relation.declared):
            continue
        listed = [estimates.classes(place.domain) for place in relation.places]
        rows: Iterable[Row] = product(*listed)
        if not 0 < math.prod(map(len, listed)) <= _MOST_FACTS:
            rows = dict.fromkeys(row for name, row in instances if name == relation.name)
        yield from ((relation.name, row) for row in islice(rows, _MOST_FACTS))


def denied_facts(base: RuleBase) -> set[tuple[str, Row]]:
    """The candidates that some rule wants to be absent."""
    denials = ((root, x) for root in _roots(base) for x in walk(root) if type(x) is Not)
    return {fact for root, denial in denials for fact in _instances(base, root, denial)}


def _roots(base: RuleBase) -> Iterator[Node]:
    roots = (node for name in base.reads for node in base.nodes_of(name)) if base.relations else ()
    return filter(is_relational, roots)


def _instances(base: RuleBase, root: Node, part: Node) -> Iterator[tuple[str, Row]]:
    """A fact for each pattern and, if that is derived, those that its rules would need for it."""
    for name, row in _matches(base, root, part, {}):
        yield name, row
        for rule in base.rules_for[name]:
            bound = dict(zip(rule.terms, row, strict=True))
            yield from _matches(base, rule.condition, rule.condition, bound)


def _matches(
    base: RuleBase, root: Node, part: Node, bound: Mapping[Any, Any]
) -> Iterator[tuple[str, Row]]:
    for pattern in (x for x in walk(part) if type(x) is Pattern):
        places = zip(pattern.terms, base.relation[pattern.relation].places, strict=True)
        row = (bound[x] if x in bound else _instance(root, x, place) for x, place in places)
        yield pattern.relation, tuple(row)


def _instance(root: Node, term: Node, place: Place) -> Any:
    """A variable stands for a thing of its own name, so that the patterns of one rule join.

    If it is a number or a date, it is one that keeps to the rule's limits on it.
    """
    domain: Any = place.domain
    if isinstance(term, Constant):
        return term.value
    if not isinstance(domain, Number | Date):
        is_listed = isinstance(domain, Choice | Boolean)
        return usual(place) if is_listed else getattr(term, "name", "other")
    limits: list[tuple[Any, Any]] = [
        (COMPARATORS[x.comparator], x.right.value)
        for x in walk(root)
        if type(x) is Comparison and x.left == term and type(x.right) is Constant
    ]
    halves = [x + step for _, x in limits if isinstance(domain, Number) for step in (0, 0.5, -0.5)]
    near: list[Any] = [
        usual(place),
        *halves,
        *(x for _, limit in limits for x in neighbours(limit)),
    ]
    inside = (x for x in near if domain.low <= x <= domain.high)
    return max(inside, key=lambda x: sum(holds(x, limit) for holds, limit in limits))
