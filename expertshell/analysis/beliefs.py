"""How certainty factors give an attribute its value.

MYCIN's combination looks nonlinear, but it adds the weights ±log(1 / (1 − |CF|)). A premise can
only take a few factors, so the weight of each rule is one of a few constants, and the rest is sums.
"""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from expertshell.analysis.arithmetic import UnencodableError
from expertshell.analysis.logic import (
    Formula,
    Truth,
    Word,
    both,
    choose,
    numeral,
    some,
    total,
)
from expertshell.analysis.rulings import Settled, beats
from expertshell.engine import estimates
from expertshell.engine.certainty import THRESHOLD, Certainty
from expertshell.engine.index import ValueSet, region
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import And, AtLeast, Condition, Not, Or, names_in, quorum
from expertshell.model.domains import Boolean
from expertshell.model.rules import Rule
from expertshell.model.values import Value

if TYPE_CHECKING:
    from expertshell.analysis.encoding import Encoding

_CERTAIN = 1e6  # the weight of a factor of 1, which no doubt outweighs
_DUST = 1e-10
_MOST_LEVELS = 200


class Bounds(NamedTuple):
    """The least and the greatest weight that the unknown inputs leave a value."""

    low: Any
    high: Any

    def negated(self) -> Bounds:
        return Bounds(-self.high, -self.low)


def weight(factor: float) -> float:
    return math.copysign(_CERTAIN if abs(factor) >= 1 else -math.log1p(-abs(factor)), factor)


def _factor(weight: float) -> float:
    return round(math.copysign(-math.expm1(-abs(weight)), weight), 12)


class Beliefs:
    def __init__(self, encoding: Encoding, step: Certainty) -> None:
        self._encoding = encoding
        self._context = encoding.space.context
        self._attribute = step.attribute
        self._evidence: dict[Value, list[tuple[Rule, float]]] = {
            value: [] for value in estimates.classes(step.attribute.domain)
        }
        for rule in step.rules:
            value: Value = rule.terms[0].value  # type: ignore[union-attr]
            factor = 1.0 if rule.certainty is None else rule.certainty
            value, factor = (True, -factor) if value is False else (value, factor)
            self._evidence[value].append((rule, factor))
        self._clashes: list[Truth] = []
        self.bounds = {value: self._combined(rules) for value, rules in self._evidence.items()}
        if isinstance(step.attribute.domain, Boolean):
            self.bounds[False] = self.bounds[True].negated()

    @cached_property
    def ruling(self) -> Settled:
        clash, bounds = Truth.quorum(1, self._clashes), self.bounds
        floor = numeral(weight(THRESHOLD) + _DUST, self._context)
        wins = {
            value: both(
                clash.false,
                own.low > floor,
                beats(value, {rival: own.low - x.high for rival, x in bounds.items()}),
            )
            for value, own in bounds.items()
        }
        return Settled(Word(wins, some(wins.values())), clash.true)

    @cached_property
    def levels(self) -> set[float]:
        """The size of every factor that a value can come to, as far as it can fire a rule."""
        levels: set[float] = set()
        for rules in self._evidence.values():
            sums = {0.0}
            for rule, factor in rules:
                weights = [weight(level * factor) for level in self._levels(rule.condition)]
                sums |= {round(x + y, 13) for x in sums for y in weights}
                if len(sums) > _MOST_LEVELS:
                    raise UnencodableError(f"the many certainty factors of {self._attribute.name}")
            levels |= {abs(_factor(x)) for x in sums}
        return {level for level in levels if level > THRESHOLD}

    def grades(self, condition: Condition, like: Condition | None = None) -> dict[float, Truth]:
        """For each factor that a premise can have, from the least, whether it has at least that."""
        return {x: self._reaches(condition, x, True) for x in self._levels(like or condition)}

    def _levels(self, condition: Condition) -> list[float]:
        uncertain = filter(None, map(self._encoding.beliefs, names_in(condition)))
        return sorted({1.0}.union(*(beliefs.levels for beliefs in uncertain)))

    def _reaches(self, condition: Condition, level: float, holds: bool) -> Truth:
        if isinstance(condition, Not):
            return self._reaches(condition.part, level, not holds)
        if isinstance(condition, And | Or | AtLeast) and not outer_variables([condition]):
            count = quorum(condition) if holds else len(condition.parts) - quorum(condition) + 1
            return Truth.quorum(count, [self._reaches(x, level, holds) for x in condition.parts])
        match region(self._encoding.base, condition):
            case (name, ValueSet(values, excluded)) if beliefs := self._encoding.beliefs(name):
                least = numeral(weight(level) - _DUST, self._context)
                among = [x for value, x in beliefs.bounds.items() if value in values]
                is_for = holds != excluded
                ends = among if is_for else [x.negated() for x in among]
                parts = [Truth(x.low >= least, x.high >= least) for x in ends]
                return Truth.quorum(1 if is_for else len(parts), parts)
        truth = self._encoding.truth(condition)
        return truth if holds else truth.negated()

    def _combined(self, rules: list[tuple[Rule, float]]) -> Bounds:
        lows: list[tuple[Formula, float]] = []
        highs: list[tuple[Formula, float]] = []
        certain: dict[float, list[Truth]] = {1: [], -1: []}
        for rule, factor in rules:
            below = 0.0
            for level, reached in self.grades(rule.condition).items():
                if abs(level * factor) == 1:
                    certain[factor].append(reached)
                    continue
                step, below = weight(level * factor) - below, weight(level * factor)
                lows.append((reached.true if factor > 0 else reached.possible, step))
                highs.append((reached.possible if factor > 0 else reached.true, step))
        proved, refuted = Truth.quorum(1, certain[1]), Truth.quorum(1, certain[-1])
        self._clashes.append(Truth.quorum(2, [proved, refuted]))
        most = numeral(_CERTAIN, self._context)
        low = choose(proved.true, most, total(lows, self._context))
        high = choose(refuted.true, -most, total(highs, self._context))
        return Bounds(
            choose(refuted.possible, -most, low),
            choose(proved.possible, most, high),
        )
