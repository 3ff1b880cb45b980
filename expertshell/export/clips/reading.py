"""The first turn, which checks what was asserted, and the last, which prints the goals."""

from collections.abc import Iterator
from dataclasses import replace

from expertshell.export.clips.expressions import Scope
from expertshell.export.clips.forms import Form, construct
from expertshell.export.clips.script import Script, refusing
from expertshell.export.clips.types import typed
from expertshell.model.conditions import Constant
from expertshell.model.domains import Choice, Unlisted
from expertshell.model.rules import Attribute, Relation, Role


def inputs(script: Script) -> Iterator[str]:
    """A line for each fact that a case may assert, under the name that it has in CLIPS."""
    names = script.translator.names
    for attribute in script.base.inputs.values():
        yield f"  ({names.of(attribute.name)} <{attribute.domain}>)  {attribute.question}"
    for relation in script.base.relations:
        if relation.role is Role.INPUT:
            places = " ".join(f"<{place.name or place.domain}>" for place in relation.places)
            yield f"  ({names.of(relation.name)} {places})"


def stated(script: Script) -> str:
    names, term = script.translator.names, script.translator.term
    facts = []
    for fact in script.base.facts:
        with refusing(replace(script.base.relation[fact.relation], span=fact.span)):
            terms = (term(Constant(value), Scope()) for value in fact.values)
            facts.append((names.of(fact.relation), *terms))
    return construct("deffacts stated", facts) if facts else ""


def reading(script: Script) -> Iterator[str]:
    base = script.base
    heads = map(script.translator.names.of, [*base.inputs, *base.relation])
    yield script.defrule("check names", "inputs", [], [("expect", *heads)], 10)
    for attribute in base.inputs.values():
        with refusing(attribute):
            yield _input(script, attribute)
    for relation in base.relations:
        with refusing(relation):
            yield _relation(script, relation)


def reporting(script: Script) -> str:
    names, relations = script.translator.names, script.base.relation
    actions = [
        ("report-facts" if x in relations else "report", names.of(x)) for x in script.base.goals
    ]
    return script.defrule("report goals", "goals", [], actions)


def _input(script: Script, attribute: Attribute) -> str:
    name, domain = script.translator.names.of(attribute.name), attribute.domain
    may_stray = isinstance(domain, Choice) and domain.unlisted is not Unlisted.ERROR
    value = typed(script.translator.literals, "?given", domain)
    check = ("overlooked" if may_stray else "checked", name, "?given", value)
    actions: list[Form] = [("bind", "?given", ("given", name)), ("assert", (name, check))]
    return script.defrule(f"read {name}", "inputs", [], actions)


def _relation(script: Script, relation: Relation) -> str:
    name, values = script.translator.names.of(relation.name), list[Form]()
    for number, place in enumerate(relation.places, 1):
        given = ("field", "?fact", str(number))
        value = typed(script.translator.literals, given, place.domain)
        values.append(("stated", name, given, value))
    loop: Form = (
        *("foreach", "?fact", ("facts-of", name)),
        ("bind", "?values", ("create$", *values)),
        ("if", ("is-replaced", "?fact", "?values"), "then", ("assert", (name, "?values"))),
    )
    return script.defrule(f"read {name}", "inputs", [], [loop])
