"""Reading what a user says about one case: its answers, sure or weighted."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, cast

from expertshell.model.base import RuleBase
from expertshell.model.domains import Choice, Number
from expertshell.model.errors import InputError
from expertshell.model.names import misspelling_of
from expertshell.model.rules import Attribute
from expertshell.model.values import Value, show

type Answer = Value | dict[Value, float] | None


def read_answer(attribute: Attribute, raw: object) -> Answer:
    """A value, None for "don't know", or several values with their weights."""
    if not isinstance(raw, Mapping):
        return attribute.read(raw)
    weights: dict[Value, float] = {}
    for word, weight in raw.items():
        value = attribute.read(word)
        if value is None or value in weights:
            raise InputError(
                f"{attribute.name}: {word!r} cannot be weighed", "List each value once."
            )
        if not isinstance(weight, Real) or not 0 <= cast(float, weight) <= 1:
            message = f"{attribute.name}: the weight of {show(value)} is {weight!r}"
            raise InputError(message, "Give a number from 0 to 1.")
        weights[value] = float(weight)
    weights = {value: weight for value, weight in weights.items() if weight}
    return next(iter(weights)) if list(weights.values()) == [1] else weights or None


def plain_reader(base: RuleBase, keys: Mapping[str, str]) -> Callable[[Any], dict[str, Any] | None]:
    """A quick reader of the usual case, which gives every input a value under its exact name.

    It returns None for any other: only that can hold a slip, a weighted answer or an error.
    """
    names = {keys.get(name, name): attribute for name, attribute in base.inputs.items()}
    free, others = [], []
    for name, attribute in names.items():
        if attribute.domain == Number():
            free.append(name)
        else:
            others.append((name, attribute.domain.read))
    read_number = Number().read

    def read_plain(case: Any) -> dict[str, Any] | None:
        try:
            is_exact = type(case) is dict and len(case) == len(names)
            values = case.copy() if is_exact else {name: case.get(name) for name in names}
            total = 0.0  # a finite float needs no reading, and one sum shows that all are finite
            for name in free:
                if type(raw := values[name]) is not float:
                    values[name] = raw = read_number(raw)
                total += raw
            for name, read in others:
                values[name] = raw = read(values[name])
                if raw is None:
                    return None
        except InputError, KeyError, AttributeError, TypeError:
            return None
        return values if total - total == 0.0 else None

    return read_plain


def overlooked(attribute: Attribute, raw: object) -> str | None:
    """What to tell the user if a real value is going to count as unknown."""
    domain = attribute.domain
    if isinstance(domain, Choice) and not isinstance(raw, Mapping) and domain.overlooks(raw):
        return f"{attribute.name}: {raw!r} is not one of {domain}, so it counts as unknown"
    return None


def match_names(base: RuleBase, given: Iterable[Any], wanted: Mapping[str, Any]) -> dict[str, Any]:
    """For each wanted name, the key that means it. A stray key is ignored, unless it is a slip."""
    keys: dict[str, Any] = {}
    strays = []
    for key in given:
        name = base.vocabulary.find(str(key))
        if name is None:
            strays.append(str(key))
        elif name in keys and name not in (key, keys[name]):
            raise InputError(f"{keys[name]!r} and {key!r} both mean {name}", "Give only one.")
        elif name in wanted and keys.get(name) != name:
            keys[name] = key
    absent = [name for name in wanted if name not in keys]
    for stray in strays if absent else ():
        if match := misspelling_of(stray, absent):
            raise InputError(f"the rules know nothing called {stray}", f"Did you mean {match}?")
    return keys
