"""The left side of a rule: a pattern for each attribute that it reads, then its other tests."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from expertshell.engine.estimates import classes
from expertshell.engine.index import ValueSet, region
from expertshell.export.clips.expressions import SIGNS, Scope, Translator, operands_in
from expertshell.export.clips.forms import Form
from expertshell.export.clips.joins import Path
from expertshell.model.conditions import (
    Comparison,
    Condition,
    Constant,
    Node,
    Reference,
    all_of,
    conjuncts,
    names_in,
)
from expertshell.model.domains import Boolean, Number


class Premise(NamedTuple):
    patterns: list[Form]  # on the attributes
    start: Path
    rest: Condition  # what those leave untested


def premise(
    translator: Translator, condition: Condition, terms: Iterable[Node], certain: bool
) -> Premise:
    """Unless the condition must be certain, the patterns let an unknown value through."""
    limits: dict[str, list[str]] = defaultdict(list)
    allowed: dict[str, ValueSet] = {}
    rest = []
    for part in conjuncts(condition):
        if limit := _limit(translator, part):
            limits[limit[0]].append(limit[1])
        elif narrowed := _narrowed(translator, part, allowed):
            allowed |= narrowed
        else:
            rest.append(part)
    read = _attributes(translator, [*rest, *terms])
    needed = (name for part in rest for name in operands_in(part))
    known = frozenset([*limits, *allowed, *needed] if certain else ())
    patterns: list[Form] = []
    for name in _attributes(translator, [condition, *terms]):
        if name in allowed:
            constraints = [_listed(translator, name, allowed[name], certain)]
        elif name in limits:
            measured = "&".join([f":(numberp {translator.variable(name)})", *limits[name]])
            constraints = [measured if certain else f"nil|{measured}"]
        else:
            constraints = ["~nil"] if name in known else []
        named = [translator.variable(name)] if name in read or name not in allowed else []
        patterns.append((translator.names.of(name), "&".join(named + constraints)))
    return Premise(patterns, Path((), Scope({}, known)), all_of(rest))


def bindings(translator: Translator, nodes: Iterable[Node]) -> list[Form]:
    """Patterns that test nothing, and only fetch the attributes that the nodes read."""
    return [
        (translator.names.of(x), translator.variable(x)) for x in _attributes(translator, nodes)
    ]


def _attributes(translator: Translator, nodes: Iterable[Node]) -> list[str]:
    names = dict.fromkeys(name for node in nodes for name in names_in(node))
    return [name for name in names if name in translator.base.attribute]


def _limit(translator: Translator, test: Condition) -> tuple[str, str] | None:
    """The number that a test compares with a constant, and the test as a constraint on it."""
    match test:
        case Comparison(Reference(name), sign, Constant(value)):
            if isinstance(translator.base.attribute[name].domain, Number):
                return name, f":({SIGNS[sign]} {translator.variable(name)} {value!r})"
    return None


def _narrowed(
    translator: Translator, test: Condition, allowed: dict[str, ValueSet]
) -> dict[str, ValueSet]:
    """The listed values that are left after a test, if a pattern can name them."""
    match region(translator.base, test):
        case (name, ValueSet() as values) if all(str(x).isprintable() for x in values.values):
            left = values.meet(allowed[name]) if name in allowed else values
            return {name: left} if left.values else {}
    return {}


def _listed(translator: Translator, name: str, allowed: ValueSet, certain: bool) -> str:
    domain = translator.base.attribute[name].domain
    declared = classes(domain)
    if allowed.excluded and isinstance(domain, Boolean) and len(allowed.values) == 1:
        allowed = ValueSet(frozenset(declared) - allowed.values)  # `no` reads better than `~yes`
    values = [translator.literals.of(x) for x in declared if x in allowed.values]
    if allowed.excluded:
        return "&".join(f"~{x}" for x in (["nil"] if certain else []) + values)
    return "|".join(values + ([] if certain else ["nil"]))
