"""Putting a table in the terms of an expert's base: its names, types and spellings."""

from dataclasses import replace

import numpy as np

from expertshell.learners.columns import is_checkbox, read_column, varies
from expertshell.learners.examples import Examples
from expertshell.learners.trees.binning import (
    Coded,
    Feature,
    Inputs,
    Kind,
    code_categories,
    code_numbers,
)
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Constant
from expertshell.model.domains import Boolean, Choice, Date, Number, Unlisted, whole_if_possible
from expertshell.model.errors import InputError
from expertshell.model.names import listing, suggestion
from expertshell.model.rules import Attribute
from expertshell.model.values import Value, show
from expertshell.tables import Table

# The goal, the table's classes as it spells them, and notes for the user.
type Settled = tuple[Attribute, tuple[Value, ...], list[str]]


def reconcile(base: RuleBase, examples: Examples) -> tuple[RuleBase, Examples]:
    """The base with all its names declared, as learned rules need, and the examples recoded."""
    goal = replace(_concluded(base, examples.goal.name), declared=True)
    goal, labels, notes = (_classes if examples.labels else _quantity)(base, goal, examples)
    attributes = base.attribute | {goal.name: goal}
    columns = []
    for column in map(Coded, examples.inputs.features, examples.inputs.codes):
        name = base.vocabulary.find(column.feature.name)
        if name is None:
            columns.append(column)
        elif name in base.inputs:
            attributes[name], told = _completed(base.inputs[name], column.feature)
            notes += told
            if not is_checkbox(column):  # IS KNOWN would take the expert's other values for a tick
                columns += _recoded(column, attributes[name], examples.table)
        else:
            notes.append(f"Left out {column.feature.name}, which the expert's rules work out.")
    base = replace(
        base,
        attributes=tuple(replace(x, declared=True) for x in attributes.values()),
        relations=tuple(replace(x, declared=True) for x in base.relations),
    )
    inputs = Inputs([x for x in columns if varies(x)], examples.inputs.rows)
    goal = replace(goal, policy=examples.goal.policy)  # the learned rules have their own
    return base, replace(examples, inputs=inputs, goal=goal, labels=labels, notes=notes)


def _concluded(base: RuleBase, target: str) -> Attribute:
    concluded = [name for name in base.attribute if base.rules_for[name] or name in base.goals]
    name = base.vocabulary.find(target)
    if name not in concluded or base.attribute[name].formula:
        hint = suggestion(target, concluded)
        raise InputError(f"the expert's base has no rules for {target}", hint)
    return base.attribute[name]


def _quantity(base: RuleBase, goal: Attribute, examples: Examples) -> Settled:
    """The goal without limits, for a learned formula does not keep to any."""
    name, domain = goal.name, goal.domain
    if not isinstance(domain, Number):
        hint = f"Declare {name}: number in the base, or give the column the type category."
        message = f"the expert's {name} is {domain}, but the table has numbers"
        raise InputError(message, hint, goal.span)
    note = f"{name} was {domain}. It is now any number, for learned values may go beyond that."
    return replace(goal, domain=Number()), (), [note] * (domain != Number())


def _classes(base: RuleBase, goal: Attribute, examples: Examples) -> Settled:
    """The goal with room for all the table's classes, and those in the expert's spelling."""
    name, was_declared = goal.name, base.attribute[goal.name].declared
    domain, terms = goal.domain, [rule.terms[0] for rule in base.rules_for[name]]
    constants = [whole_if_possible(x.value) for x in terms if isinstance(x, Constant)]
    if isinstance(domain, Number) and not was_declared and len(constants) == len(terms):
        domain = Choice(tuple(dict.fromkeys(constants)))
    if not isinstance(domain, Choice | Boolean):
        hint = f"List its classes: GOAL {name}: {' | '.join(map(show, examples.labels))}"
        if not any(isinstance(x, str | bool) for x in examples.labels):
            hint += ". If it is a quantity, give the column the type number."
        raise InputError(
            f"the expert's {name} is {domain}, but classes are learned", hint, goal.span
        )

    listed = Choice(domain.values)
    found = [listed.find(label) for label in examples.labels]
    new = [x for x, match in zip(examples.labels, found, strict=True) if match is None]
    if len(new) == len(found) or (new and isinstance(domain, Boolean)):
        message = f"the expert's {name} is {domain}, but the table has {listing(map(show, new))}"
        raise InputError(message, "Spell the classes alike in both.", goal.span)
    labels = tuple(x if y is None else y for x, y in zip(examples.labels, found, strict=True))
    if not new or isinstance(domain, Boolean):
        return replace(goal, domain=domain), labels, []
    longer = replace(domain, values=(*domain.values, *new))
    return replace(goal, domain=longer), labels, [_added(new, name)]


def _completed(attribute: Attribute, feature: Feature) -> tuple[Attribute, list[str]]:
    """Rules, or a tree's branches, may name only some values of a choice. The table has more."""
    own, seen = attribute.domain, feature.domain
    if not (isinstance(own, Choice) and isinstance(seen, Choice)):
        return attribute, []
    new = [value for value in seen.values if own.find(value) is None]
    longer = replace(attribute, domain=replace(own, values=(*own.values, *new)))
    if not attribute.declared:
        return longer, []
    # If the table lacks one of the expert's values, a new one may be its other spelling.
    all_met = set(own.values) <= set(map(own.find, seen.values))
    if new and all_met and own.unlisted is Unlisted.ERROR and not own.ordered:
        return longer, [_added(new, attribute.name)]
    return attribute, []


def _added(values: list[Value], name: str) -> str:
    return f"Added {listing(map(show, values), 'and')} to the expert's values of {name}."


def _recoded(column: Coded, attribute: Attribute, table: Table) -> list[Coded]:
    """The column as the expert declared it; none if learned rules could not test it so."""
    feature, name, domain = column.feature, attribute.name, attribute.domain
    renamed = [Coded(replace(feature, name=name), column.codes)]
    if isinstance(domain, Number | Date):
        if type(feature.domain) is type(domain):
            return renamed
        return [code_numbers(name, domain, read_column(table, name, domain).data)]
    if not isinstance(domain, Choice | Boolean):
        values = feature.domain.values if isinstance(feature.domain, Choice) else [None]
        is_text = feature.kind is Kind.CATEGORY and all(isinstance(x, str) for x in values)
        return renamed if is_text else []
    codes, size = read_column(table, name, domain).data, len(domain.values)
    if isinstance(domain, Choice) and domain.unlisted is Unlisted.OTHER:
        # The values that are not listed share one more code.
        domain = replace(domain, ordered=False)
        return [code_categories(name, domain, size + 1, np.minimum(codes, size))]
    return [code_categories(name, domain, size, codes)]
