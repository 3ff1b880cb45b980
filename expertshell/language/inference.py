"""The type of an attribute that was not given one, from the way the rules use it."""

from collections.abc import Callable

from expertshell.language import literals
from expertshell.language.survey import Survey, Usage
from expertshell.language.symbols import Symbol
from expertshell.language.syntax import Phrase
from expertshell.model.dependencies import components
from expertshell.model.domains import Anything, Boolean, Choice, Date, Domain, Number, Unlisted
from expertshell.model.names import fold
from expertshell.model.values import Value, show


def infer_types(survey: Survey, type_of: Callable[[Phrase], Domain]) -> None:
    """Give every attribute a type, each after those that it takes its own from."""
    symbols = survey.symbols
    untyped = {n: s for n, s in symbols.by_name.items() if not s.domain and not s.is_relation}

    def sources(usage: Usage) -> list[str]:
        leaves = (leaf for given in usage.given for leaf in given.phrase.leaves())
        named = [*filter(None, map(symbols.find, leaves)), *usage.peers]
        return [symbol.name for symbol in named if symbol.name in untyped]

    for names in components({name: sources(survey.usage[name]) for name in untyped}):
        group = [(untyped[name], survey.usage[name]) for name in names]
        for symbol, usage in group:
            symbol.domain = _evident(symbol, usage)
        for symbol, usage in group:
            for phrase, source, *_ in usage.given[:1] if not symbol.domain else ():
                with source.blamed():
                    symbol.domain = _unbounded(type_of(phrase))
        _share_among_peers(group)


def _evident(symbol: Symbol, usage: Usage) -> Domain | None:
    """The type that an attribute's own values show."""
    is_input = not symbol.concluded and not symbol.formula
    words = {fold(literals.spelling(value)) for value in usage.values}
    if usage.bare or (words and words <= set(literals.YES_NO if is_input else ("true", "false"))):
        return Boolean()
    if usage.computed is Date or any(value.kind == "DATE" for value in usage.values):
        return Date()
    if not words:
        return None
    if usage.computed or (all(map(literals.numeral, usage.values)) and not usage.counted):
        return Number()
    values: dict[str, Value] = {}
    for value in map(literals.label, usage.values):
        values.setdefault(fold(show(value)), value)
    if is_input or usage.given or usage.peers:
        # No list says which other values there are, so any other is welcome.
        return Choice(tuple(values.values()), unlisted=Unlisted.OTHER)
    return Choice(tuple(values.values()))


def _share_among_peers(group: list[tuple[Symbol, Usage]]) -> None:
    """Attributes that are compared with each other have one type."""
    typed = (peer.domain for _, usage in group for peer in usage.peers if peer.domain)
    fallback = Number() if any(usage.computed for _, usage in group) else Anything()
    shared = _unbounded(next(typed, fallback))
    for symbol, _ in group:
        symbol.domain = symbol.domain or shared


def _unbounded(domain: Domain) -> Domain:
    return type(domain)() if isinstance(domain, Number | Date) else domain
