"""What a user asks `how` or `why not` about."""

from typing import Any

from expertshell.consult.typed import is_fact, is_listed, split_setting, unquoted
from expertshell.engine import estimates
from expertshell.language.facts import typed_fact
from expertshell.model.base import RuleBase
from expertshell.model.domains import Boolean, Text
from expertshell.model.errors import InputError
from expertshell.model.names import nearest, suggestion
from expertshell.model.rules import Attribute
from expertshell.model.values import show


def read_claim(base: RuleBase, text: str) -> tuple[Any, ...]:
    """The name and any values in `credit`, `credit = deny`, `deny` or `parent(ann, bob)`."""
    if name := base.vocabulary.find(word := unquoted(text)):
        return (name,)
    if is_fact(text):
        return typed_fact(text)
    derived = [x for x in base.attributes if x.name not in base.inputs]
    owners = [x.name for x in derived if word in _values(base, x) or is_listed(x.domain, word)]
    if len(preferred := [name for name in owners if name in base.goals] or owners) == 1:
        return preferred[0], word
    if owners:
        raise InputError(f"several things can be {word}", f"Say which: {owners[0]} = {word}.")
    first, _, rest = text.strip().partition(" ")
    if "=" in text or base.vocabulary.find(unquoted(first)):
        name, value = split_setting(base, text) if "=" in text else (unquoted(first), rest)
        return name, unquoted(value)
    if len(base.goals) == 1 and base.goals[0] in base.attribute and not nearest(word, claims(base)):
        return base.goals[0], word
    raise InputError(f"the rules know nothing called {word}", suggestion(word, claims(base)))


def claims(base: RuleBase) -> list[str]:
    """What can be asked about: the derived names and their values."""
    derived = [x for x in base.attributes if x.name not in base.inputs]
    values = [
        word for x in derived if not isinstance(x.domain, Boolean) for word in _values(base, x)
    ]
    return list(dict.fromkeys([*(x.name for x in derived), *base.relation, *values]))


def _values(base: RuleBase, attribute: Attribute) -> list[str]:
    if isinstance(attribute.domain, Text):
        return [
            show(getattr(rule.terms[0], "value", "")) for rule in base.rules_for[attribute.name]
        ]
    return [show(value) for value in estimates.classes(attribute.domain)]
