"""A rule base as JSON that reads back as the same base, and that other programs can walk."""

import json
import re
from datetime import date
from typing import Any

from expertshell.language.seal import checksum
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    Aggregate,
    And,
    AtLeast,
    Comparison,
    Constant,
    Known,
    Membership,
    Node,
    Not,
    Operation,
    Or,
    Pattern,
    Reference,
    Variable,
    children,
)
from expertshell.model.domains import TYPE_NAMES, Choice, Date, Domain, Number
from expertshell.model.rules import Attribute, ClassSupport, Relation, Role, Rule, Support
from expertshell.model.values import Value
from expertshell.screen import printable

FORMAT = "expertshell"
VERSION = 1
SIGNS = {"=": "=", "≠": "!=", "<": "<", "≤": "<=", ">": ">", "≥": ">="}

_CONNECTIVES = {And: "and", Or: "or", Not: "not"}
_SEAL = re.compile(r'^  "checksum": .*\n', re.MULTILINE)


def print_json(base: RuleBase) -> str:
    """One entry a line, so that two versions can be compared line by line."""
    sections: dict[str, list[Any]] = {
        "comment": base.header.split("\n") if base.header else [],
        "attributes": list(map(_attribute, base.attributes)),
        "relations": list(map(_relation, base.relations)),
        "facts": [
            {"relation": x.relation, "args": list(map(_value, x.values))} for x in base.facts
        ],
        "voters": [{"name": voter.name, "weight": voter.weight} for voter in base.voters],
        "rules": list(map(_rule, base.rules)),
    }
    body = "".join(
        f',\n  "{key}": [\n' + ",\n".join(f"    {_line(x)}" for x in entries) + "\n  ]"
        for key, entries in sections.items()
        if entries
    )
    text = f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION}{body}\n}}\n'
    if not base.header.startswith("Learned by") or "\nChecksum: " in base.header:
        return text
    return f'{{\n  "checksum": "{checksum(text)}",{text[1:]}'


def is_unedited(text: str, seal: str) -> bool:
    return checksum(_SEAL.sub("", text, count=1)) == seal


def _line(entry: Any) -> str:
    """What could act on a terminal is escaped, and other scripts stay legible."""
    return printable(json.dumps(entry, ensure_ascii=False, allow_nan=False))


def _given(**fields: Any) -> dict[str, Any]:
    return {key.rstrip("_"): value for key, value in fields.items() if value not in (None, "")}


def _attribute(attribute: Attribute) -> dict[str, Any]:
    is_input, formula = attribute.role is Role.INPUT, attribute.formula
    return _given(
        name=attribute.name,
        role=attribute.role,
        **_type(attribute.domain),
        question=attribute.question,
        cost=attribute.cost if attribute.cost != 1 else None,
        policy=None if is_input or formula else attribute.policy,
        declared=None if attribute.declared else False,
    ) | ({"formula": _node(formula)} if formula else {})


def _relation(relation: Relation) -> dict[str, Any]:
    places = [_given(name=place.name, **_type(place.domain)) for place in relation.places]
    declared = None if relation.declared else False
    return _given(name=relation.name, role=relation.role, places=places, declared=declared)


def _type(domain: Domain) -> dict[str, Any]:
    if isinstance(domain, Choice):
        values, ordered = list(map(_value, domain.values)), domain.ordered or None
        return {"type": "choice", "values": values, "ordered": ordered, "unlisted": domain.unlisted}
    name, whole = next(x for x in TYPE_NAMES.items() if type(x[1]) is type(domain))
    fields: dict[str, Any] = {"type": name}
    if isinstance(domain, Number | Date) and isinstance(whole, Number | Date):
        fields |= {"from": _value(domain.low)} if domain.low != whole.low else {}
        fields |= {"to": _value(domain.high)} if domain.high != whole.high else {}
    return fields


def _rule(rule: Rule) -> dict[str, Any]:
    if isinstance(rule.conclusion, Pattern):
        conclusion = _node(rule.conclusion)
    else:
        conclusion = {"attribute": rule.target, "value": _node(rule.conclusion.value)}
    return _given(
        name=rule.name,
        voter=rule.voter,
        priority=rule.priority or None,
        if_=None if rule.is_default else _node(rule.condition),
        then=conclusion,
        certainty=rule.certainty,
        support=rule.support and _support(rule.support),
        because=rule.because,
    )


def _support(support: Support) -> Any:
    if isinstance(support, ClassSupport):
        return [{"value": _value(value), "count": count} for value, count in support.counts]
    return dict(support.counts)


def _value(value: Value) -> Any:
    return {"date": str(value)} if isinstance(value, date) else value


def _node(node: Node) -> Any:
    args = list(map(_node, children(node)))
    match node:
        case Constant(value):
            return _value(value)
        case Reference(name):
            return {"attribute": name}
        case Variable(name):
            return {"variable": name}
        case Comparison():
            return {"op": SIGNS[node.comparator], "args": args}
        case Operation():
            return {"op": node.operator, "args": args}
        case Membership():
            return {"op": "in", "args": args + list(map(_value, node.values))}
        case Known(name):
            return {"op": "known", "args": [{"attribute": name}]}
        case AtLeast():
            return {"op": "at least", "args": [node.count, *args]}
        case Pattern():
            return {"relation": node.relation, "args": args}
        case Aggregate():
            return {"aggregate": node.function, "args": args}
    return {"op": _CONNECTIVES[type(node)], "args": args}
