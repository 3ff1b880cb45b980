"""Formulas for the solver. Python's True and False stand among them, and are folded away."""

from collections.abc import Iterable
from datetime import date
from fractions import Fraction
from typing import Any, NamedTuple

import z3

from expertshell.model.values import Value

type Formula = Any  # a bool, or a Boolean term of z3


def every(parts: Iterable[Formula]) -> Formula:
    return _joined(parts, z3.Z3_mk_and, neutral=True)


def some(parts: Iterable[Formula]) -> Formula:
    return _joined(parts, z3.Z3_mk_or, neutral=False)


def both(*parts: Formula) -> Formula:
    return every(parts)


def either(*parts: Formula) -> Formula:
    return some(parts)


def _joined(parts: Iterable[Formula], connective: Any, neutral: bool) -> Formula:
    """Through z3's C interface: `z3.And` spends twenty times as long on checking sorts."""
    terms = [part for part in parts if part is not neutral]
    if any(type(term) is bool for term in terms):
        return not neutral
    if len(terms) < 2:
        return terms[0] if terms else neutral
    context, array = terms[0].ctx, (z3.Ast * len(terms))(*(term.ast for term in terms))
    return z3.BoolRef(connective(context.ref(), len(terms), array), context)


def negation(part: Formula) -> Formula:
    if type(part) is bool:
        return not part
    return z3.BoolRef(z3.Z3_mk_not(part.ctx.ref(), part.ast), part.ctx)


def implies(premise: Formula, conclusion: Formula) -> Formula:
    return either(negation(premise), conclusion)


def differ(one: Formula, other: Formula) -> Formula:
    return either(both(one, negation(other)), both(negation(one), other))


def at_least(count: int, parts: Iterable[Formula]) -> Formula:
    parts = list(parts)
    terms = [part for part in parts if type(part) is not bool]
    count -= sum(part is True for part in parts)
    if count <= 0 or count > len(terms):
        return count <= 0
    if count in (1, len(terms)):
        return some(terms) if count == 1 else every(terms)
    return z3.AtLeast(*terms, count)


def choose(condition: Formula, then: Any, otherwise: Any) -> Any:
    if type(condition) is bool:
        return then if condition else otherwise
    return z3.If(condition, then, otherwise)


def numeral(value: Any, context: z3.Context) -> Any:
    """A date is a whole count of days. A float is the decimal that was written, so 0.1 is 1/10."""
    if isinstance(value, date):
        return z3.IntVal(value.toordinal(), context)
    return z3.RealVal(str(Fraction(repr(value)) if type(value) is float else value), context)


def total(terms: Iterable[tuple[Formula, Any]], context: z3.Context) -> Any:
    """The sum of the numbers whose formulas hold."""
    zero = numeral(0, context)
    addends = [
        choose(holds, numeral(number, context), zero)
        for holds, number in terms
        if number and holds is not False
    ]
    return z3.Sum(addends) if addends else zero


class Truth(NamedTuple):
    """One of Kleene's three values, as two formulas. They are one object if it is never unknown."""

    true: Formula
    possible: Formula

    @classmethod
    def of(cls, holds: Formula, known: Formula = True) -> Truth:
        if known is True:
            return cls(holds, holds)
        return cls(both(known, holds), implies(known, holds))

    @classmethod
    def quorum(cls, count: int, parts: list[Truth]) -> Truth:
        true = at_least(count, (part.true for part in parts))
        if all(part.true is part.possible for part in parts):
            return cls(true, true)
        return cls(true, at_least(count, (part.possible for part in parts)))

    @property
    def false(self) -> Formula:
        return negation(self.possible)

    @property
    def unknown(self) -> Formula:
        return self.true is not self.possible and both(self.possible, negation(self.true))

    def negated(self) -> Truth:
        false = self.false
        return Truth(false, false if self.true is self.possible else negation(self.true))

    def differs(self, other: Truth) -> Formula:
        return either(differ(self.true, other.true), differ(self.possible, other.possible))


class Word(NamedTuple):
    """A value from a list: one formula for each, of which one holds if the value is known."""

    options: dict[Value, Formula]
    known: Formula

    def equals(self, value: Value | None) -> Formula:
        return negation(self.known) if value is None else self.options.get(value, False)


class Amount(NamedTuple):
    """A number, as a real term, or a date, as a whole one."""

    term: Any
    known: Formula

    def equals(self, value: Value | None) -> Formula:
        if value is None:
            return negation(self.known)
        return both(self.known, self.term == numeral(value, self.term.ctx))


type Symbolic = Word | Amount


def unlike(one: Symbolic, other: Symbolic) -> Formula:
    """That two values differ, or that only one is known."""
    if isinstance(one, Amount) and isinstance(other, Amount):
        return either(differ(one.known, other.known), both(one.known, one.term != other.term))
    assert isinstance(one, Word) and isinstance(other, Word)
    return some(differ(one.equals(x), other.equals(x)) for x in one.options | other.options)


def gathered(pairs: Iterable[tuple[Any, Formula]]) -> dict[Any, Formula]:
    """For each key, that one of its formulas holds."""
    groups: dict[Any, list[Formula]] = {}
    for key, formula in pairs:
        groups.setdefault(key, []).append(formula)
    return {key: some(formulas) for key, formulas in groups.items()}
