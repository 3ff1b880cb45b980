"""A first reading of the rules: which names they conclude and test, and how they use each.

It finds the misspelt names, and gathers the clues from which undeclared types are inferred.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from expertshell.language import literals
from expertshell.language.literals import NAMES, YES_NO
from expertshell.language.symbols import Symbol, Symbols
from expertshell.language.syntax import Phrase, Source, Statement
from expertshell.model.domains import Boolean, Date, Domain, Number
from expertshell.model.errors import RuleError
from expertshell.model.names import fold, misspelling_of, nearest
from expertshell.model.operations import FUNCTIONS
from expertshell.model.rules import Place, Policy, Role

CONNECTIVES = ("all", "any", "negation", "at_least")
TESTS = ("comparison", "range", "membership", "state")
EQUALITIES = ("=", "==", "≠", "!=", "<>")


@dataclass
class Usage:
    """The clues to the type of one attribute."""

    bare: bool = False  # it stands alone as a condition or a conclusion
    computed: type[Domain] | None = None  # arithmetic takes it as a number or a date
    values: list[Phrase] = field(default_factory=list)  # the words and literals it is compared with
    counted: bool = False  # SUPPORT counts its classes
    peers: list[Symbol] = field(default_factory=list)  # the attributes it is compared with
    given: list[Statement] = field(default_factory=list)  # the expressions assigned to it


class _Word(NamedTuple):
    """A word that may be a value or a name, beside an attribute or else in a relation."""

    subject: Symbol | None
    phrase: Phrase
    reader: str
    source: Source


def is_condition(phrase: Phrase) -> bool:
    if phrase.kind == "call":
        return fold(phrase.parts[0].text) not in FUNCTIONS
    return phrase.kind in CONNECTIVES + TESTS


def operands(phrase: Phrase) -> list[Phrase]:
    """The parts of a connective, a call or an operation, without its signs and its name."""
    if phrase.kind == "operation":
        return list(phrase.parts[::2])
    return list(phrase.parts if phrase.kind in ("all", "any") else phrase.parts[1:])


class Survey:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.usage: dict[str, Usage] = defaultdict(Usage)
        self.strict = False
        self._source = Source("", "")
        self._reader = ""
        self._words: list[_Word] = []
        self._stated: set[str] = set()  # the words in facts, folded
        self._first_conclusion: dict[str, Statement] = {}

    def note_fact(self, statement: Statement) -> None:
        self._source = statement.source
        self._relation(statement.phrase.parts[1], may_add=True).stated = True
        self._stated.update(fold(x.text) for x in operands(statement.phrase.parts[1]))

    def note_conclusion(self, statement: Statement) -> Symbol:
        """What a rule concludes. Every conclusion must be noted before any condition."""
        self._source = statement.source
        clauses = statement.phrase.clauses()
        phrase = clauses["conclusion"].parts[0]
        symbol = self._target(phrase)
        if symbol.formula or (symbol.role is Role.INPUT and not symbol.is_relation):
            how, fix = (
                ("has a formula", "Remove it") if symbol.formula else ("is asked", "Use DERIVE")
            )
            message = f"{symbol.name} {how}, so no rule can conclude it"
            raise phrase.error(message, f"{fix} at {symbol.span}, or conclude something else.")
        symbol.concluded = True
        self._first_conclusion.setdefault(symbol.name, Statement(phrase, statement.source))
        if symbol.policy is None and not symbol.is_relation:
            if statement.voter:
                symbol.policy = Policy.VOTE
            elif "certainty" in clauses:
                symbol.policy = Policy.CERTAINTY
        return symbol

    def note_rule(self, statement: Statement, target: Symbol) -> None:
        self._source, self._reader = statement.source, target.name
        clauses = statement.phrase.clauses()
        if "premise" in clauses:
            self._condition(clauses["premise"].parts[0])
        conclusion = clauses["conclusion"].parts[0]
        if conclusion.kind == "call":
            self._arguments(conclusion)
        elif conclusion.kind == "comparison":
            self._assigned(target, conclusion.parts[2])
        if "support" in clauses and not target.domain:
            keys = [count.parts[0] for count in clauses["support"].parts]
            if {fold(key.text) for key in keys} != {"n", "mean"}:
                self.usage[target.name].counted = True
                self.usage[target.name].values += keys

    def note_formula(self, symbol: Symbol, formula: Statement) -> None:
        self._source, self._reader = formula.source, symbol.name
        if is_condition(formula.phrase):
            self.usage[symbol.name].bare = True
            self._condition(formula.phrase)
        elif formula.phrase.kind in NAMES and not symbol.domain:
            self.usage[symbol.name].peers.append(self._attribute(formula.phrase))
        else:
            self._assigned(symbol, formula.phrase)

    def finish(self) -> None:
        """Settle the words right of `=`, now that every name is known."""
        worded = {x.name for x, word, *_ in self._words if x and not self.symbols.find(word)}
        for subject, word, reader, source in self._words:
            named = self.symbols.find(word)
            if named and self._means_attribute(word, named, subject, worded):
                named.readers.add(reader)
                if subject:
                    self._link(subject, named)
            elif subject and not subject.domain:
                self.usage[subject.name].values.append(word)
            elif not subject and self.strict and fold(word.text) not in self._stated:
                with source.blamed():
                    self._refuse_slip(word)
        self._refuse_stray_names()

    def _refuse_slip(self, word: Phrase) -> None:
        names = [x.name for x in self.symbols.by_name.values() if x.role and not x.is_relation]
        if self.symbols.listing(word) or fold(word.text) in self.symbols.place_values:
            return
        if match := misspelling_of(word.text, [*names, *sorted(self.symbols.place_values)]):
            hint = f'Did you mean {match}? If it is a word, quote it: "{word.text}".'
            raise word.error(f"{word.text} is neither declared nor stated", hint)

    def _refuse_stray_names(self) -> None:
        """What is concluded or stated, and of no use to anything, is probably misspelt."""
        relations = [x for x in self.symbols.by_name.values() if x.is_relation]
        used = [x.name for x in relations if x.role or x.readers or x.concluded]
        for symbol in relations if self.strict else ():
            if symbol.name not in used and (match := misspelling_of(symbol.name, used)):
                message = f"{symbol.name} is not declared, and no rule tests it"
                raise RuleError(message, f"Did you mean {match}?", symbol.span)
        if any(symbol.role is Role.GOAL for symbol in self.symbols.by_name.values()):
            for name, (phrase, source, *_) in self._first_conclusion.items():
                symbol = self.symbols.by_name[name]
                if symbol.role is None and not symbol.readers:
                    with source.blamed():
                        raise self._stray_conclusion(phrase, name)

    def _means_attribute(
        self, word: Phrase, named: Symbol, subject: Symbol | None, worded: set[str]
    ) -> bool:
        if named.is_relation or named is subject:
            return False
        if subject is None or word.kind == "NAME":
            return True
        if subject.domain:
            return not literals.lists(subject.domain, word.text)
        # In `IF bird THEN kind = bird` the author means the word, not the fact's truth.
        if self.usage[named.name].bare or isinstance(named.domain, Boolean):
            return self.usage[subject.name].bare and fold(word.text) not in YES_NO
        return subject.name not in worded

    def _stray_conclusion(self, phrase: Phrase, name: str) -> RuleError:
        known = [x.name for x in self.symbols.by_name.values() if x.role or x.readers]
        match = nearest(name, known + self.symbols.declared_values())
        hint = f"Did you mean {match}?" if match else f"Declare it: GOAL {name}."
        return phrase.error(f"{name} is not declared, and no rule tests it", hint)

    def _target(self, phrase: Phrase) -> Symbol:
        if phrase.kind == "call":
            return self._relation(phrase, may_add=True)
        if phrase.kind == "comparison" and phrase.parts[1].text in ("=", "=="):
            name = phrase.parts[0]
        elif owner := self.value_owner(phrase):
            return owner
        else:
            name = phrase.parts[1] if phrase.kind == "negation" else phrase
        if name.kind not in NAMES:
            hint = "Write THEN name = value, or THEN fact."
            if phrase.kind == "all":
                hint = "A rule has one conclusion. Write a rule for each."
            raise phrase.error("this is not a conclusion", hint)
        symbol = self._not_relation(self.symbols.find(name) or self._new(name), name)
        self.usage[symbol.name].bare |= phrase.kind != "comparison"
        return symbol

    def value_owner(self, phrase: Phrase) -> Symbol | None:
        """The attribute whose value a lone word or literal is, unless it is a declared fact."""
        if phrase.kind not in NAMES and not literals.is_literal(phrase):
            return None
        named = self.symbols.find(phrase)
        if named and named.role is not Role.INPUT and isinstance(named.domain, Boolean):
            return None
        return self.symbols.owner(phrase)

    def _assigned(self, target: Symbol, value: Phrase) -> None:
        if value.kind in NAMES or literals.is_literal(value):
            self._equated(target, value)
        else:
            self.usage[target.name].given.append(Statement(value, self._source))
            self._expression(value)

    def _condition(self, phrase: Phrase) -> None:
        kind, parts = phrase.kind, phrase.parts
        if kind == "comparison":
            self._comparison(*parts)
        elif kind in CONNECTIVES:
            for part in operands(phrase):
                self._condition(part)
        elif kind == "range":
            self._comparison(*parts[2::-1])
            self._comparison(*parts[2:])
        elif kind == "membership":
            if (subject := self._expression(parts[0])) and not subject.domain:
                self.usage[subject.name].values += parts[2].parts
        elif kind == "state":
            self._expression(parts[0])
        elif kind == "call" and (is_condition(phrase) or self.symbols.find(parts[0])):
            self._relation(phrase, may_add=not self.strict).readers.add(self._reader)
            self._arguments(phrase)
        elif kind in NAMES:
            if not self.symbols.find(phrase) and (owner := self.symbols.owner(phrase)):
                owner.readers.add(self._reader)
            else:
                self.usage[self._attribute(phrase).name].bare = True
        else:
            self._expression(phrase)

    def _comparison(self, left: Phrase, comparator: Phrase, right: Phrase) -> None:
        other = self.symbols.find(right)
        if right.kind in NAMES and (
            literals.is_literal(left)
            or (other and left.kind == "WORD" and literals.lists(other.domain, left.text))
        ):
            left, right = right, left
        subject = self._expression(left)
        if subject is None:
            is_listed = self.symbols.listing(right) or fold(right.text) in self.symbols.place_values
            if (
                right.kind == "WORD"
                and left.kind == "VARIABLE"
                and (comparator.text in EQUALITIES or is_listed)
            ):
                self._words.append(_Word(None, right, self._reader, self._source))
            else:
                self._expression(right, Number)
        elif comparator.text in EQUALITIES or subject.domain:
            self._equated(subject, right)
        else:
            self.usage[subject.name].computed = self.usage[subject.name].computed or Number
            if literals.is_literal(right):
                self.usage[subject.name].values.append(right)
            elif peer := self._expression(right, Number):
                self._link(subject, peer)

    def _equated(self, subject: Symbol, other: Phrase) -> None:
        if literals.is_literal(other):
            if not subject.domain:
                self.usage[subject.name].values.append(other)
        elif other.kind in NAMES and not isinstance(subject.domain, Number | Date):
            self._words.append(_Word(subject, other, self._reader, self._source))
        elif peer := self._expression(other):
            self._link(subject, peer)
        elif other.kind != "VARIABLE":
            self.usage[subject.name].computed = self.usage[subject.name].computed or Number

    def _link(self, one: Symbol, other: Symbol) -> None:
        self.usage[one.name].peers.append(other)
        self.usage[other.name].peers.append(one)

    def _expression(self, phrase: Phrase, taken_as: type[Domain] | None = None) -> Symbol | None:
        """Note the names in an expression; if it is a lone attribute, return that."""
        if phrase.kind in NAMES:
            symbol = self._attribute(phrase)
            if taken_as and self.usage[symbol.name].computed is not Date:
                self.usage[symbol.name].computed = taken_as
            return symbol
        if phrase.kind == "aggregate":
            for term in phrase.parts[1:-1]:
                self._expression(term, Number)
            self._condition(phrase.parts[-1])
        elif phrase.kind in ("operation", "negative", "call"):
            function = FUNCTIONS.get(fold(phrase.parts[0].text)) if phrase.kind == "call" else None
            for operand in operands(phrase):
                self._expression(operand, function.signatures[0].takes[0] if function else Number)
        return None

    def _arguments(self, call: Phrase) -> None:
        for argument in operands(call):
            if argument.kind == "WORD":
                self._words.append(_Word(None, argument, self._reader, self._source))
            else:
                self._expression(argument)

    def _attribute(self, name: Phrase) -> Symbol:
        symbol = self.symbols.find(name)
        if symbol is None:
            if fold(name.text) in ("true", "false"):
                raise name.error(f"{name.text} tests nothing", "For a default, write OTHERWISE.")
            if self.strict:
                raise self._undeclared(name, f"Declare it: ASK {name.text}: …")
            symbol = self._new(name)
        symbol.readers.add(self._reader)
        return self._not_relation(symbol, name)

    def _relation(self, call: Phrase, may_add: bool) -> Symbol:
        name, arity = call.parts[0], len(call.parts) - 1
        symbol = self.symbols.find(name)
        if symbol is None and not may_add:
            raise self._undeclared(name, f"Declare it: RELATION {name.text}(…)")
        if symbol and not symbol.is_relation:
            unused = symbol.role not in (None, Role.INPUT) and not symbol.concluded
            if symbol.is_attribute or not unused:
                hint = f"See {symbol.span}. Compare it instead: {symbol.name} = …"
                raise name.error(f"{symbol.name} is an attribute, not a relation", hint)
        symbol = symbol or self._new(name)
        symbol.is_relation = True
        symbol.places = symbol.places or (Place(),) * arity
        if len(symbol.places) != arity:
            message = (
                f"{symbol.name} has {len(symbol.places)} arguments elsewhere, but {arity} here"
            )
            raise name.error(message, f"See {symbol.span}.")
        return symbol

    def _not_relation(self, symbol: Symbol, name: Phrase) -> Symbol:
        if symbol.is_relation:
            message = f"{symbol.name} is a relation, so it needs arguments"
            raise name.error(message, f"Write {symbol.name}(?x, …).")
        return symbol

    def _new(self, name: Phrase) -> Symbol:
        if self.symbols.vocabulary.is_ambiguous(name.text) or not name.text.strip():
            raise self._undeclared(name, "Write the name exactly.")
        return self.symbols.add(Symbol(name.text, self._source.span(name.line, name.column)))

    def _undeclared(self, name: Phrase, hint: str) -> RuleError:
        if owners := self.symbols.listing(name):
            hint = f"Did you mean {owners[0].name} = {name.text}?"
        elif match := nearest(name.text, self.symbols.vocabulary.words):
            hint = f"Did you mean {match}?"
        return name.error(f"{name.text} is neither declared nor concluded", hint)
