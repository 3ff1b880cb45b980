"""MYCIN's certainty factors: the policy `certainty`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import reduce
from itertools import product
from math import prod
from typing import NamedTuple

from expertshell.engine import estimates
from expertshell.engine.evaluation import Evaluator
from expertshell.engine.index import ValueSet, region
from expertshell.engine.memory import CONFLICT, UNDECIDED, Belief, Memory, Outcome, Status
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import And, AtLeast, Condition, Known, Not, Or, names_in, quorum
from expertshell.model.domains import Boolean
from expertshell.model.rules import Attribute, Rule
from expertshell.model.values import Value

THRESHOLD = 0.2

_CRISP = {True: Belief(1, 1, 1), False: Belief(-1, -1, -1), None: Belief(-1, 0, 1)}


class Evidence(NamedTuple):
    """What one rule says for one value, or against it."""

    rule: Rule
    value: Value
    premise: Belief
    gives: Belief

    @property
    def is_open(self) -> bool:
        return self.gives.low != self.gives.high


def combine(factors: Iterable[float]) -> float | None:
    """None if +1 meets -1. Sorting makes even the rounding independent of the rules' order."""
    ordered = sorted(factors)
    belief = reduce(lambda a, b: a + b - a * b, (x for x in ordered if x > 0), 0.0)
    disbelief = reduce(lambda a, b: a + b + a * b, (x for x in ordered if x < 0), 0.0)
    if ordered and (ordered[0], ordered[-1]) == (-1, 1):
        return None
    doubt = 1 - min(belief, -disbelief)
    return round((belief + disbelief) / doubt, 12) if doubt else 0.0


class Certainty:
    def __init__(self, evaluator: Evaluator, attribute: Attribute) -> None:
        self.attribute = attribute
        self.rules = evaluator.base.rules_for[attribute.name]
        self._evaluator = evaluator

    def fire(self, memory: Memory) -> None:
        """The value is the most certain one, once no unknown input could change which that is."""
        name = self.attribute.name
        given: dict[Value, list[Belief]] = defaultdict(list)
        for evidence in self.evidence(memory):
            given[evidence.value].append(evidence.gives)
        beliefs = {x: _combined(given[x]) for x in estimates.classes(self.attribute.domain)}
        if isinstance(self.attribute.domain, Boolean):
            beliefs[False] = _negated(beliefs[True])
        memory.beliefs = {**memory.beliefs, name: beliefs}

        leader = estimates.likeliest({value: belief.now for value, belief in beliefs.items()})
        assert leader is not None
        worst = {x: belief.low if x == leader else belief.high for x, belief in beliefs.items()}
        if any(_clash(factors, surely=True) for factors in given.values()):
            memory.outcomes[name] = CONFLICT
        elif (
            worst[leader] > THRESHOLD
            and estimates.likeliest(worst) == leader
            and not any(_clash(factors, surely=False) for factors in given.values())
        ):
            memory.outcomes[name] = Outcome(Status.DECIDED, leader)
            memory.values[name] = leader
        else:
            memory.outcomes[name] = UNDECIDED

    def evidence(self, memory: Memory) -> Iterator[Evidence]:
        """From each rule that fires, or still could."""
        for rule in self.rules:
            premise = self.belief(rule.condition, memory)
            if premise.high > THRESHOLD:
                value: Value = rule.terms[0].value  # type: ignore[union-attr]
                factor = 1.0 if rule.certainty is None else rule.certainty
                if value is False:  # evidence for no is evidence against yes
                    value, factor = True, -factor
                gives = sorted(x * factor if x > THRESHOLD else 0.0 for x in premise)
                yield Evidence(rule, value, premise, Belief(*gives))

    def belief(self, condition: Condition, memory: Memory, holds: bool = True) -> Belief:
        """The certainty that the condition holds, or that it fails.

        That of m of n parts is the m-th largest: a conjunction's minimum, a disjunction's maximum.
        """
        if isinstance(condition, Not):
            return self.belief(condition.part, memory, not holds)
        if isinstance(condition, And | Or | AtLeast) and not outer_variables([condition]):
            count = quorum(condition) if holds else len(condition.parts) - quorum(condition) + 1
            parts = zip(*(self.belief(x, memory, holds) for x in condition.parts), strict=True)
            return Belief(*(sorted(factors)[-count] for factors in parts))
        match region(self._evaluator.base, condition):
            case (name, ValueSet(values, excluded)) if name in memory.beliefs:
                among = [memory.beliefs[name][value] for value in values] or [_CRISP[False]]
                best = Belief(*map(max, zip(*among, strict=True)))
                return best if holds != excluded else _negated(best)
        return self._weigh(condition, memory, holds)

    def scores(self, memory: Memory, _outcome: Outcome) -> dict[Value, float]:
        """The values that some rule has spoken for or against, the most certain first."""
        beliefs = memory.beliefs[self.attribute.name]
        spoken = {x.value for x in self.evidence(memory) if x.gives.now}
        if isinstance(self.attribute.domain, Boolean) and spoken:
            spoken = {beliefs[True].now >= 0}
        ranked = sorted(beliefs, key=lambda value: -beliefs[value].now)
        return {value: beliefs[value].now for value in ranked if value in spoken}

    def wanting(self, _name: str, memory: Memory) -> Iterator[str]:
        """What would change a certainty factor, even if the value is settled."""
        for evidence in self.evidence(memory):
            if evidence.is_open:
                yield from self.open_names(evidence.rule.condition, memory)

    def open_names(self, condition: Condition, memory: Memory, holds: bool = True) -> Iterator[str]:
        belief = self.belief(condition, memory, holds)
        if belief.low == belief.high or belief.high <= THRESHOLD:
            return
        if isinstance(condition, Not):
            yield from self.open_names(condition.part, memory, not holds)
        elif isinstance(condition, And | Or | AtLeast) and not outer_variables([condition]):
            for part in condition.parts:
                yield from self.open_names(part, memory, holds)
        else:
            yield from (x for x in names_in(condition) if memory.lacks(x) or x in memory.beliefs)

    def _weigh(self, test: Condition, memory: Memory, holds: bool) -> Belief:
        """The total weight of the answers under which a test comes out as wanted."""
        names = [name for name in names_in(test) if name in memory.weights]
        if not names or isinstance(test, Known):
            truth = self._evaluator.evaluate(test, memory)
            return _CRISP[None if truth is None else truth == holds]
        totals = dict.fromkeys([True, False, None], 0.0)
        for answers in product(*(memory.weights[name].items() for name in names)):
            supposed = _supposing(memory, {x: v for x, (v, _) in zip(names, answers, strict=True)})
            totals[self._evaluator.evaluate(test, supposed)] += prod(x for _, x in answers)
        sure, open_too = totals[holds], totals[holds] + totals[None]
        return Belief(*(round(min(1.0, x), 12) for x in (sure, sure, open_too)))


def _supposing(memory: Memory, answers: Mapping[str, Value]) -> Memory:
    supposed = copy(memory)
    supposed.values = {**memory.values, **answers}
    return supposed


def _combined(factors: list[Belief]) -> Belief:
    low, now, high = (combine(factor[end] for factor in factors) for end in range(3))
    return Belief(-1.0 if low is None else low, now or 0.0, 1.0 if high is None else high)


def _negated(belief: Belief) -> Belief:
    return Belief(-belief.high, -belief.now, -belief.low)


def _clash(factors: list[Belief], surely: bool) -> bool:
    """Whether one rule is certain of a value and another certain against it, or could be."""
    return any((x.low if surely else x.high) == 1 for x in factors) and any(
        (x.high if surely else x.low) == -1 for x in factors
    )
