"""The names of a rule base while it is being read, and what its declarations say of them."""

from dataclasses import dataclass, field

from expertshell.language import literals
from expertshell.language.syntax import Phrase, Statement
from expertshell.model.domains import TYPE_NAMES, Anything, Choice, Date, Domain, Number, Unlisted
from expertshell.model.errors import Span
from expertshell.model.names import Vocabulary, fold, listing, nearest, suggestion
from expertshell.model.rules import Place, Policy, Role
from expertshell.model.values import show

_ROLES = {"ask": Role.INPUT, "relation": Role.INPUT, "derive": Role.DERIVED, "goal": Role.GOAL}
# What people who know other languages call our types.
_TYPE_ALIASES = {
    **dict.fromkeys(["int", "integer", "float", "real", "numeric"], "number"),
    **dict.fromkeys(["str", "string"], "text"),
    "bool": "boolean",
    **{name: name for name in TYPE_NAMES},
}


@dataclass
class Symbol:
    """An attribute or a relation. What is None has not been declared, and may be inferred."""

    name: str
    span: Span
    role: Role | None = None
    domain: Domain | None = None
    is_relation: bool = False
    places: tuple[Place, ...] | None = None
    question: str = ""
    cost: float = 1.0
    policy: Policy | None = None
    formula: Statement | None = None
    concluded: bool = False
    stated: bool = False
    readers: set[str] = field(default_factory=set)

    @property
    def is_attribute(self) -> bool:
        return bool(self.domain or self.formula or self.policy)


class Symbols:
    def __init__(self) -> None:
        self.by_name: dict[str, Symbol] = {}
        self.vocabulary = Vocabulary()
        self.place_values: set[str] = set()  # listed for some argument of a relation, and folded
        self._owners: dict[str, list[Symbol]] = {}

    def add(self, symbol: Symbol) -> Symbol:
        self.by_name[symbol.name] = symbol
        self.vocabulary.add(symbol.name)
        if isinstance(symbol.domain, Choice):
            for word in {fold(show(value)) for value in symbol.domain.values}:
                self._owners.setdefault(word, []).append(symbol)
        for place in symbol.places or ():
            if isinstance(place.domain, Choice):
                self.place_values.update(fold(show(value)) for value in place.domain.values)
        return symbol

    def find(self, phrase: Phrase) -> Symbol | None:
        if phrase.kind not in literals.NAMES:
            return None
        name = self.vocabulary.find(phrase.text)
        return None if name is None else self.by_name[name]

    def owner(self, phrase: Phrase) -> Symbol | None:
        """The derived attribute that declares this as a value: `THEN deny` sets that one."""
        owners = [x for x in self.listing(phrase) if x.role is not Role.INPUT]
        if len(owners) > 1:
            word = literals.spelling(phrase)
            raise phrase.error(
                f"{word} is a value of {listing((x.name for x in owners), 'and')}",
                f"Say which: {owners[0].name} = {word}.",
            )
        return owners[0] if owners else None

    def listing(self, phrase: Phrase) -> list[Symbol]:
        return self._owners.get(fold(literals.spelling(phrase)), [])

    def declared_values(self) -> list[str]:
        return [x for x, owners in self._owners.items() if owners[-1].role is not Role.INPUT]

    def declare(self, statement: Statement) -> None:
        keyword, name, *_ = statement.phrase.parts
        if not name.text.strip():
            raise name.error("this name is empty", "Write a name between the backticks.")
        if earlier := self.by_name.get(name.text):
            raise name.error(f"{name.text} is declared twice", f"See {earlier.span}.")
        clauses = statement.phrase.clauses()
        symbol = Symbol(name.text, statement.span, _ROLES[fold(keyword.text)], _domain(clauses))
        symbol.is_relation = fold(keyword.text) == "relation" or "places" in clauses
        if "places" in clauses:
            symbol.places = tuple(map(_place, clauses["places"].parts))
        if "question" in clauses:
            symbol.question = clauses["question"].parts[0].text
        if "cost" in clauses:
            symbol.cost = literals.number(clauses["cost"].parts[0])
        if "policy" in clauses:
            symbol.policy = _policy(clauses["policy"].parts[0])
        if "formula" in clauses:
            symbol.formula = Statement(clauses["formula"].parts[0], statement.source)
        _check_clauses(symbol, keyword, clauses)
        self.add(symbol)


def _check_clauses(symbol: Symbol, keyword: Phrase, clauses: dict[str, Phrase]) -> None:
    name = symbol.name
    if symbol.is_relation and (symbol.is_attribute or fold(keyword.text) == "ask"):
        hint = f"Declare it like this: RELATION {name}(who, amount: number)."
        raise keyword.error(f"{name} cannot be both a relation and an attribute", hint)
    if symbol.role is Role.INPUT and (clause := clauses.get("formula") or clauses.get("policy")):
        raise clause.error(
            f"{name} is asked, so it has no {clause.kind}", "Declare it with DERIVE."
        )
    if "cost" in clauses and symbol.role is not Role.INPUT:
        raise clauses["cost"].error(f"{name} is not asked, so it has no cost", "Remove the COST.")
    if symbol.cost < 0:
        raise clauses["cost"].error("a cost cannot be negative", "The usual cost is 1.")
    if symbol.formula and symbol.policy:
        raise clauses["policy"].error(f"{name} has a formula, so it has no policy", "Remove BY.")
    if (
        symbol.role is Role.INPUT
        and isinstance(symbol.domain, Choice)
        and [part.kind for part in clauses.get("choices", keyword).parts] == ["WORD"]
        and symbol.domain.unlisted is Unlisted.ERROR
    ):
        word = clauses["choices"].parts[0]
        hint = f"Write {listing(TYPE_NAMES)}, or list the choices: a | b | c."
        raise word.error(f"{word.text} is not a type", hint)


def _policy(word: Phrase) -> Policy:
    if fold(word.text) not in list(Policy):
        raise word.error(f"{word.text} is not a policy", suggestion(word.text, Policy))
    return Policy(fold(word.text))


def _place(phrase: Phrase) -> Place:
    return Place(phrase.parts[0].text.removeprefix("?"), _domain(phrase.clauses()) or Anything())


def _domain(clauses: dict[str, Phrase]) -> Domain | None:
    items = clauses.get("choices") or clauses.get("ordering")
    if items is None:
        return None
    named = _named_type(items.parts[0]) if len(items.parts) == 1 else None
    if named and "unlisted" in clauses:
        raise clauses["unlisted"].error("only a choice list takes ELSE", "Remove it.")
    bounds = {end: clauses[end].parts[0] for end in ("low", "high") if end in clauses}
    if not bounds:
        return named or _choice(items, clauses.get("unlisted"))
    first = next(iter(bounds.values()))
    ranged: Number | Date
    if isinstance(named, Number):
        ranged = Number(**{end: literals.number(x) for end, x in bounds.items()})
    elif isinstance(named, Date):
        ranged = Date(**{end: literals.day(x) for end, x in bounds.items()})
    else:
        raise first.error("only numbers and dates have a range", "Remove FROM and TO.")
    if ranged.low > ranged.high:  # type: ignore[operator]
        raise first.error("this range is empty", "Put the lower end after FROM.")
    return ranged


def _named_type(word: Phrase) -> Domain | None:
    if word.kind != "WORD":
        return None
    if fold(word.text) in TYPE_NAMES:
        return TYPE_NAMES[fold(word.text)]
    if alias := nearest(word.text, _TYPE_ALIASES, cutoff=0.75):
        raise word.error(f"{word.text} is not a type", f"Did you mean {_TYPE_ALIASES[alias]}?")
    return None


def _choice(items: Phrase, ending: Phrase | None) -> Choice:
    values = {}
    for item in items.parts:
        value = literals.label(item)
        if show(value) in values:
            raise item.error(f"{show(value)} is listed twice", "Remove one.")
        values[show(value)] = value
    unlisted = Unlisted.ERROR
    if ending:
        word = ending.parts[0]
        if fold(word.text) not in ("unknown", "other"):
            raise word.error(f"a list cannot end ELSE {word.text}", "Write UNKNOWN or OTHER.")
        unlisted = Unlisted(fold(word.text))
    return Choice(tuple(values.values()), items.kind == "ordering", unlisted)
