"""Calls that bring a value into the form of its type, or give nil if it does not fit."""

from expertshell.export.clips.expressions import Scope, Translator
from expertshell.export.clips.forms import Form
from expertshell.export.clips.words import Literals
from expertshell.model.conditions import Constant, Expression
from expertshell.model.domains import Boolean, Choice, Date, Domain, Number, Text, Unlisted
from expertshell.model.names import fold
from expertshell.model.values import TRUTH_WORDS, Value, number_readings, show


def typed(literals: Literals, value: Form, domain: Domain, key: str = "lowcase") -> Form:
    """`key` names the function that makes two spellings of a choice alike."""
    match domain:
        case Choice(values, _, Unlisted.OTHER):
            value = _respelt(literals, value, domain)
            return "as-choice-or-other", value, *map(literals.of, values)
        case Choice(values):
            return "as-choice", value, key, *map(literals.of, values)
        case Number() | Date():
            ends: tuple[Value, ...] = () if domain == type(domain)() else (domain.low, domain.high)
            function = "as-number" if isinstance(domain, Number) else "as-date"
            return function, value, *map(literals.of, ends)
    return {Boolean: "as-boolean", Text: "as-text"}.get(type(domain), "as-any"), value


def assigned(translator: Translator, expression: Expression, domain: Domain, scope: Scope) -> Form:
    """What an attribute of this type gets from a formula or a conclusion."""
    value, literals = translator.value(expression, scope), translator.literals
    if isinstance(expression, Constant) or translator.type_of(expression) == domain:
        return value
    if isinstance(domain, Choice) and domain.unlisted is not Unlisted.OTHER:
        value = _respelt(literals, value, domain)
    return typed(literals, value, domain, key="fold")


def _respelt(literals: Literals, value: Form, domain: Choice) -> Form:
    """A list of yes and no also takes true, and one that holds `007` takes 7."""
    words = [x for x in domain.values if isinstance(x, str)]
    others: list[Value] = [*TRUTH_WORDS, 1, 0, *(y for x in words for y in number_readings(x))]
    pairs = [
        form
        for other in dict.fromkeys(others)
        if (meant := domain.find(other)) is not None and fold(show(meant)) != show(other)
        for form in (literals.folded(other), literals.of(meant))
    ]
    return ("respelt", value, *pairs) if pairs else value
