"""How rules give an attribute its value, by priority or order, and how voters do."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from expertshell.analysis.logic import (
    Amount,
    Formula,
    Symbolic,
    Truth,
    Word,
    at_least,
    both,
    choose,
    either,
    every,
    gathered,
    implies,
    negation,
    numeral,
    some,
    total,
)
from expertshell.engine import estimates
from expertshell.engine.decision import Decision
from expertshell.model.conditions import Constant, Expression
from expertshell.model.domains import Date, Number
from expertshell.model.rules import Rule

if TYPE_CHECKING:
    from expertshell.analysis.encoding import Encoding


class Ruling(Protocol):
    """How a derived attribute ends, as formulas over the answers."""

    @property
    def value(self) -> Symbolic:
        """Known where the attribute is decided."""

    @property
    def conflict(self) -> Formula: ...

    @property
    def gap(self) -> Formula:
        """Neither decided nor in conflict."""


class Settled(NamedTuple):
    """A ruling whose formulas are already made."""

    value: Symbolic
    conflict: Formula = False

    @property
    def gap(self) -> Formula:
        return negation(either(self.value.known, self.conflict))


class Standing(NamedTuple):
    """Where one rule stands against those that outrank it."""

    rule: Rule
    truth: Truth
    unbeaten: Formula  # no stronger rule is true
    unthreatened: Formula  # every stronger rule is false

    @property
    def firm(self) -> Formula:
        return both(self.truth.true, self.unbeaten)

    @property
    def in_play(self) -> Formula:
        return both(self.truth.possible, self.unbeaten)


class Contest:
    """The rules of one attribute or voter, from the strongest down; or all but some of them."""

    def __init__(self, encoding: Encoding, decision: Decision, without: int = 0) -> None:
        self._encoding = encoding
        self.attribute = decision.attribute
        self._is_amount = isinstance(self.attribute.domain, Number | Date)
        rules = decision.listed(((1 << len(decision.rules)) - 1) & ~without)
        self.tiers: list[list[Standing]] = []
        above = Truth(False, False)
        for _, peers in groupby(rules, decision.rank):
            encoding.space.clock.require()
            clear = above.negated()
            tier = [
                Standing(rule, encoding.truth(rule.condition), clear.possible, clear.true)
                for rule in peers
            ]
            above = Truth.quorum(1, [above, *(standing.truth for standing in tier)])
            self.tiers.append(tier)
        self.applies = above  # whether any rule does
        self.standings = [standing for tier in self.tiers for standing in tier]

    @cached_property
    def standing(self) -> dict[int, Standing]:
        """By the rule's number."""
        return {standing.rule.number: standing for standing in self.standings}

    @cached_property
    def is_unsettled(self) -> Formula:
        """Whether a rule in play is unknown."""
        return some(both(x.truth.unknown, x.unbeaten) for x in self.standings)

    @cached_property
    def is_open(self) -> Formula:
        """Some rule is in play, but there is neither a value nor a conflict."""
        if (doubt := either(self.is_unsettled, self._is_blank)) is False:
            return False
        return both(doubt, negation(either(self.value.known, self.conflict)))

    @cached_property
    def gap(self) -> Formula:
        return either(self.applies.false, self.is_open)

    @cached_property
    def conflict(self) -> Formula:
        return self.conflict_among({})

    def conflict_among(self, present: Mapping[int, Formula]) -> Formula:
        """`present` says, by number, whether a rule takes part. Those that it leaves out do."""
        return some(both(x[0].unthreatened, self._disagree(_said(x, present))) for x in self.tiers)

    def overlap_among(self, present: Mapping[int, Formula]) -> Formula:
        """Rules of one rank hold that are written with different conclusions, as in a conflict."""
        return some(both(x[0].unthreatened, _several(_said(x, present))) for x in self.tiers)

    @cached_property
    def value(self) -> Symbolic:
        is_whole = both(self.applies.true, negation(self._is_blank))
        if not self._is_amount:
            claimed = self._words(self._claims)
            known = both(is_whole, negation(_several(claimed)))
            return Word({word: both(known, x) for word, x in claimed.items()}, known)
        term, alike = self._common(self._claims)
        return Amount(term, both(is_whole, alike))

    @cached_property
    def may_estimate(self) -> Formula:
        if not any(standing.rule.support for standing in self.standings):
            return False
        unsupported = some(x.in_play for x in self.standings if not x.rule.support)
        return both(self.is_open, negation(unsupported))

    @cached_property
    def estimate(self) -> Word | None:
        """The class with the most support among the rules in play; None if it is no class."""
        classes = estimates.classes(self.attribute.domain)
        supported = [x for x in self.standings if x.rule.support]
        if not classes or any(type(x.rule.terms[0]) is not Constant for x in supported):
            return None
        rows = [(x.in_play, dict(x.rule.support.counts), x.rule) for x in supported]  # type: ignore[union-attr]
        is_nil = negation(some(in_play for in_play, counts, _ in rows if any(counts.values())))
        context = self._encoding.space.context
        scores = {
            value: total(((x, counts.get(value)) for x, counts, _ in rows), context)
            + total(((both(x, is_nil), 1) for x, _, y in rows if _says(y, value)), context)
            for value in classes
        }
        wins = {x: beats(x, {y: scores[x] - scores[y] for y in classes}) for x in classes}
        return Word({x: both(self.may_estimate, y) for x, y in wins.items()}, self.may_estimate)

    @cached_property
    def _claims(self) -> dict[Expression, Formula]:
        """For each conclusion, that a rule in play draws it."""
        return gathered((x.rule.terms[0], x.in_play) for x in self.standings)

    @cached_property
    def _is_blank(self) -> Formula:
        """Whether a rule in play concludes something that cannot be computed."""
        computed = (x for x in self.standings if type(x.rule.terms[0]) is not Constant)
        return some(
            both(x.in_play, negation(self._concluded(x.rule.terms[0]).known)) for x in computed
        )

    def _concluded(self, term: Expression) -> Any:
        return self._encoding.concluded(self.attribute, term)

    def _disagree(self, said: dict[Expression, Formula]) -> Formula:
        if len(said) < 2:
            return False
        if not self._is_amount:
            return _several(self._words(said))
        return negation(self._common(said)[1])

    def _words(self, said: dict[Expression, Formula]) -> dict[Any, Formula]:
        return gathered(
            (word, both(holds, option))
            for term, holds in said.items()
            for word, option in self._concluded(term).options.items()
        )

    def _common(self, said: dict[Expression, Formula]) -> tuple[Any, Formula]:
        """One of the amounts that are said and known, and whether they are all alike."""
        amounts = [(self._concluded(term), holds) for term, holds in said.items()]
        drawn = [(amount.term, both(holds, amount.known)) for amount, holds in amounts]
        if not drawn:
            return self._encoding.space.amount(self.attribute.domain, False).term, True  # type: ignore[arg-type]
        common = drawn[0][0]
        for term, holds in drawn[1:]:
            common = choose(holds, term, common)
        if all(type(term) is Constant for term in said):
            return common, negation(_several(said))
        alike = every(implies(holds, term == common) for term, holds in drawn)
        return common, implies(_several(said), alike)


def _said(tier: Sequence[Standing], present: Mapping[int, Formula]) -> dict[Expression, Formula]:
    return gathered(
        (x.rule.terms[0], both(x.truth.true, present.get(x.rule.number, True))) for x in tier
    )


def _several(formulas: dict[Any, Formula]) -> Formula:
    return at_least(2, formulas.values())


def _says(rule: Rule, value: object) -> bool:
    return isinstance(term := rule.terms[0], Constant) and term.value == value


def beats(leader: object, leads: dict[Any, Any]) -> Formula:
    """That the leader is ahead of those declared before it, and not behind the others."""
    parts, is_earlier = [], True
    for rival, lead in leads.items():
        if rival == leader:
            is_earlier = False
        else:
            tie = numeral(Fraction(str(estimates.TIE)), lead.ctx)
            parts.append(lead > tie if is_earlier else lead >= -tie)
    return every(parts)
