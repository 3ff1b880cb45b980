"""The space of cases: a variable for each answer, and what is known of those variables."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple

import z3

from expertshell.analysis.arithmetic import Arithmetic
from expertshell.analysis.clock import Clock
from expertshell.analysis.landmarks import usual
from expertshell.analysis.logic import (
    Amount,
    Formula,
    Symbolic,
    Word,
    at_least,
    both,
    every,
    implies,
    negation,
    numeral,
    some,
)
from expertshell.analysis.witnesses import Case
from expertshell.engine.facts import Row
from expertshell.model.domains import Date, Number
from expertshell.model.rules import Attribute
from expertshell.model.values import Value


class Guess(NamedTuple):
    """Free variables that stand for something which has no formula."""

    what: str
    keys: list[str]  # the answers and relations that it depends on
    lesson: Callable[[Case], Formula]  # that the variables are as the engine finds in this case
    is_exhaustible: bool  # whether the space holds all the cases that could matter to it


class Space:
    """Cases in which every question is answered or, unless `complete`, perhaps not."""

    def __init__(self, clock: Clock, complete: bool) -> None:
        self.clock = clock
        self.complete = complete
        self.context = z3.Context()  # z3's own is shared, and not safe between threads
        self.answers: dict[str, Symbolic] = {}
        self.facts: dict[tuple[str, Row], Formula] = {}
        self.denied: set[tuple[str, Row]] = set()  # those that some rule wants to be absent
        self.guesses: list[Guess] = []
        self.arithmetic = Arithmetic(self.context, self.assume)
        self.axioms: Formula = True
        self.lessons: list[Formula] = []  # what the engine has said of the guesses
        self._usual: dict[str, Value] = {}

    def assume(self, formula: Formula) -> None:
        self.axioms = both(self.axioms, formula)

    def flag(self) -> Formula:
        return z3.FreshBool(ctx=self.context)

    def word(self, values: Iterable[Value], known: Formula) -> Word:
        options = {value: self.flag() for value in values}
        flags = list(options.values())
        self.assume(both(negation(at_least(2, flags)), implies(known, some(flags))))
        self.assume(implies(some(flags), known))
        return Word(options, known)

    def amount(self, domain: Number | Date, known: Formula) -> Amount:
        term = (z3.FreshInt if isinstance(domain, Date) else z3.FreshReal)(ctx=self.context)
        self.assume(inside(term, domain))
        if isinstance(domain, Date):
            self.assume(both(term >= 1, term <= date.max.toordinal()))
        return Amount(term, known)

    def ask(self, key: str, attribute: Attribute, words: Sequence[Value] | None) -> None:
        """Add an answer: one of the words, or without them any number or date of its type."""
        known, domain = self.complete or self.flag(), attribute.domain
        is_amount = words is None and isinstance(domain, Number | Date)
        self.answers[key] = (
            self.amount(domain, known) if is_amount else self.word(words or (), known)  # type: ignore[arg-type]
        )
        self._usual[key] = usual(attribute)

    def agrees(self, case: Case, keys: Iterable[str]) -> Formula:
        """That these answers and relations are as in the case."""
        keys = set(keys)
        answers = [x.equals(case.get(key)) for key, x in self.answers.items() if key in keys]
        facts = [
            flag if row in case.get(name, ()) else negation(flag)
            for (name, row), flag in self.facts.items()
            if name in keys
        ]
        return every(answers + facts)

    def case(self, model: Any) -> Case:
        case: Case = {}
        for key, answer in self.answers.items():
            if isinstance(answer, Word):
                chosen = (x for x, flag in answer.options.items() if holds(model, flag))
                if (word := next(chosen, None)) is not None:
                    case[key] = word
            elif holds(model, answer.known):
                value = model[answer.term]
                case[key] = self._usual[key] if value is None else concrete(value)
        for (name, row), flag in self.facts.items():
            if holds(model, flag):
                case.setdefault(name, []).append(row)
        return case


def inside(term: Any, domain: Number | Date) -> Formula:
    """That a term keeps to the bounds that were declared."""
    whole = type(domain)()
    return both(
        domain.low == whole.low or term >= numeral(domain.low, term.ctx),
        domain.high == whole.high or term <= numeral(domain.high, term.ctx),
    )


def holds(model: Any, formula: Formula) -> bool:
    if type(formula) is bool:
        return formula
    return bool(z3.is_true(model.eval(formula, model_completion=True)))


def concrete(value: Any) -> float | date:
    if z3.is_int_value(value):
        return date.fromordinal(max(1, value.as_long()))
    fraction = (value.approx(20) if z3.is_algebraic_value(value) else value).as_fraction()
    return float(min(max(fraction, Number().low), Number().high))
