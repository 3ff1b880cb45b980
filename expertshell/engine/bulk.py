"""The policies, for a block of rows at once.

Each step has two routes. `quick` finds the first rule that is not false, by a sieve or a descent;
that settles every row in which this rule is true and has no rival. The rows
that it leaves in doubt go to `thorough`, which weighs all the rules in play.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from expertshell.engine import estimates
from expertshell.engine.blocks import Array, Block, as_number
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.descent import Descent
from expertshell.engine.forks import find_tree
from expertshell.engine.memory import Status
from expertshell.engine.sieve import Sieve
from expertshell.model.conditions import Constant, Expression
from expertshell.model.domains import Date, Domain, Number
from expertshell.model.rules import ClassSupport, MeanSupport
from expertshell.tables.column import MISSING

STATUSES = list(Status)
DECIDED, ESTIMATED, UNDECIDED, CONFLICT = range(4)

# From here on it pays to look for a tree in the rules.
_MANY_RULES = 48
_MANY_ROWS = 16_384


@dataclass
class Verdicts:
    """For each row: the status, the value as a column holds it, and the deciding rule's number."""

    status: Array
    value: Array
    rule: Array
    scores: Array | None = None  # rows × classes, if they were asked for

    def __setitem__(self, rows: slice | Array, other: Verdicts) -> None:
        self.status[rows], self.value[rows], self.rule[rows] = other.status, other.value, other.rule
        if self.scores is not None:
            self.scores[rows] = other.scores


class _Standing(NamedTuple):
    """Rules × rows."""

    true: Array
    in_play: Array


def likeliest(scores: Array) -> Array:
    """For each row, the first class that ties with the best."""
    return np.argmax(scores >= scores.max(1, keepdims=True) - estimates.TIE, axis=1)


class BulkDecision:
    """Rules are in order of rank here, the strongest first; one more row stands for no rule."""

    def __init__(self, decision: Decision) -> None:
        self._decision = decision
        self.domain = domain = decision.attribute.domain
        self.rules = rules = decision.rules[::-1]
        self.size = len(rules)
        self.is_numeric = isinstance(domain, Number | Date)
        self.labels = (
            None if self.is_numeric else estimates.classes(domain) or (*decision.concluding,)
        )
        self.computed = [x for x, rule in enumerate(rules) if type(rule.terms[0]) is not Constant]
        self._levels = [
            list(x) for _, x in groupby(range(self.size), lambda x: decision.rank(rules[x]))
        ]
        self._ranks = np.repeat(np.arange(len(self._levels)), [len(x) for x in self._levels])
        self._numbers = np.array([*(rule.number for rule in rules), 0], np.int32)
        self._statuses = np.array([DECIDED] * self.size + [UNDECIDED], np.uint8)
        self.supported = np.array([bool(rule.support) for rule in rules], np.bool_)
        self._codes = {label: code for code, label in enumerate(self.labels or ())}
        self._width = 2 if self.is_numeric else max(1, len(self._codes))
        self.values = self._constants()

    @cached_property
    def _sieve(self) -> Sieve:
        contested = [
            len(level) > 1
            and (bool(self.supported[level].any()) or len(set(self.values[level])) > 1)
            for level in self._levels
        ]
        levels = list(zip(self._levels, contested, strict=True))
        return Sieve([rule.condition for rule in self.rules], levels)

    def quick(self, block: Block, with_scores: bool) -> tuple[Verdicts, Array]:
        first, in_doubt = self.first_possible(block)
        scores = self._shares[first] if with_scores else None
        value = self.conclusions(block, first)
        if self.computed:
            in_doubt = in_doubt | (np.isnan(value) & (first < self.size))
        return Verdicts(self._statuses[first], value, self._numbers[first], scores), in_doubt

    def first_possible(self, block: Block) -> tuple[Array, Array]:
        """For each row the first rule that is not false, and whether it is open or has a rival."""
        is_large = self.size >= _MANY_RULES and block.size >= _MANY_ROWS
        return ((is_large and self._descent) or self._sieve).first_possible(block)

    @property
    def suits_threads(self) -> bool:
        """NumPy lets go of the interpreter within each call, but the sieve's are too short."""
        return self.size >= _MANY_RULES and self._descent is not None

    @cached_property
    def _descent(self) -> Descent | None:
        tree = find_tree(self._decision)
        return Descent(tree, self.size) if tree else None

    def conclusions(self, block: Block, first: Array) -> Array:
        values = self.values.take(first)
        for position in self.computed:
            rows = np.flatnonzero(first == position)
            values[rows] = numbers_within(
                block.take(rows), self.rules[position].terms[0], self.domain
            )
        return values

    def thorough(self, block: Block, with_scores: bool) -> Verdicts:
        return self.settle(block, self.standing(block))

    def standing(self, block: Block) -> _Standing:
        true, possible = (
            block.unpack(np.array(x)) for x in zip(*self._sieve.truths(block), strict=True)
        )
        floor = np.where(true.any(0), self._ranks[true.argmax(0)], self.size)
        ranked = self._ranks[:, None] <= floor
        return _Standing(true & ranked, possible & ranked)

    def settle(self, block: Block, standing: _Standing) -> Verdicts:
        true, in_play = standing
        top = true.argmax(0)
        values = self.values[:-1, None]
        if self.computed:
            values = np.repeat(values, block.size, axis=1)
            for position in self.computed:
                values[position] = numbers_within(block, self.rules[position].terms[0], self.domain)
        values = np.broadcast_to(values, true.shape)
        firm = true & (values == values) if self.computed else true
        value = values[firm.argmax(0), np.arange(block.size)]
        differs = values != value
        is_unbeatable = self._ranks[in_play.argmax(0)] == self._ranks[top]
        conflict = (firm & differs).any(0) & is_unbeatable
        decided = true.any(0) & ~(in_play & differs).any(0)

        supported = in_play.any(0) & ~in_play[~self.supported].any(0)
        totals = np.zeros((block.size, self._width))
        if supported.any():
            (support, fallback), weights = self._tallies, in_play.T.astype(np.float64)
            totals = weights @ support
            if (empty := ~totals.any(1) & supported).any():
                totals[empty] = weights[empty] @ fallback
        scores = normalised(totals)
        if self.is_numeric:
            estimate = totals[:, 1] / np.where(supported, totals[:, 0], 1)
        else:
            estimate = likeliest(scores)
            plain = np.flatnonzero(decided & ~supported)
            scores[plain] = 0
            scores[plain, value[plain]] = 1
        status = np.select(
            [conflict, decided, supported], [CONFLICT, DECIDED, ESTIMATED], UNDECIDED
        )
        scores[status >= UNDECIDED] = 0
        value = np.select(
            [status == DECIDED, status == ESTIMATED], [value, estimate], self.values[-1]
        )
        return Verdicts(status, value, np.where(status == DECIDED, self._numbers[top], 0), scores)

    def _constants(self) -> Array:
        """What each rule concludes, as a column holds it."""
        values = np.full(self.size + 1, np.nan if self.is_numeric else MISSING)
        for position, rule in enumerate(self.rules):
            if isinstance(term := rule.terms[0], Constant):
                value = term.value
                values[position] = as_number(value) if self.is_numeric else self._codes[value]
        return values.astype(np.float64 if self.is_numeric else code_type(len(self._codes)))

    @cached_property
    def _tallies(self) -> tuple[Array, Array]:
        """Each rule's support, and what it counts for where all support is nil."""
        support, fallback = np.zeros((2, self.size, self._width))
        for position, rule in enumerate(self.rules):
            if self._codes:
                fallback[position, self.values[position]] = 1
            if isinstance(rule.support, MeanSupport):
                fallback[position] = 1, rule.support.mean
                support[position] = fallback[position] * rule.support.weight
            elif isinstance(rule.support, ClassSupport):
                for label, count in rule.support.counts:
                    support[position, self._codes[label]] = count
        return support, fallback

    @cached_property
    def _shares(self) -> Array:
        support, fallback = self._tallies
        own = np.where(support.any(1, keepdims=True), support, fallback)
        return np.vstack([normalised(own), np.zeros(self._width)])


class BulkFormula:
    size = 1
    suits_threads = False

    def __init__(self, formula: Formula) -> None:
        self._formula, self._domain = formula.formula, formula.attribute.domain
        self.labels = estimates.classes(self._domain) or None

    def quick(self, block: Block, with_scores: bool) -> tuple[Verdicts, Array]:
        return self.thorough(block, with_scores), np.zeros(block.size, np.bool_)

    def thorough(self, block: Block, with_scores: bool) -> Verdicts:
        if isinstance(self._formula, Expression):
            value = numbers_within(block, self._formula, self._domain)
            unknown = np.isnan(value)
        else:
            true, possible = map(block.unpack, block.truths(self._formula))
            unknown = true != possible
            value = np.where(unknown, MISSING, ~true).astype(np.int8)
        scores = (value[:, None] == np.arange(2)).astype(np.float64) if with_scores else None
        status = np.where(unknown, UNDECIDED, DECIDED).astype(np.uint8)
        return Verdicts(status, value, np.zeros(block.size, np.int32), scores)


def code_type(labels: int) -> np.dtype[np.signedinteger]:
    return np.min_scalar_type(-labels - 1)


def withhold(verdicts: Verdicts, rows: Array) -> None:
    """Leave these rows undecided."""
    verdicts.status[rows], verdicts.rule[rows] = UNDECIDED, 0
    verdicts.value[rows] = np.nan if verdicts.value.dtype.kind == "f" else MISSING
    if verdicts.scores is not None:
        verdicts.scores[rows] = 0


def numbers_within(block: Block, expression: Expression, domain: Domain) -> Array:
    assert isinstance(domain, Number | Date)
    values = block.numbers(expression)
    inside = (values >= as_number(domain.low)) & (values <= as_number(domain.high))
    return np.where(inside, values, np.nan)


def normalised(totals: Array) -> Array:
    whole = totals.sum(1, keepdims=True)
    shares: Array = totals / np.where(whole == 0, 1, whole)
    return shares
