"""The policies, for a block of rows at once.

Each step has two routes. `quick` finds the first rule that is not false, with a few operations on
bits for each rule; that settles every row in which this rule is true and has no rival. The rows
that it leaves in doubt go to `thorough`, which weighs all the rules in play.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from expertshell.engine import estimates
from expertshell.engine.blocks import Array, Block, Truths, as_number
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.memory import Status
from expertshell.engine.voting import Election
from expertshell.model.conditions import Condition, Constant, Expression, conjuncts, names_in
from expertshell.model.domains import Date, Domain, Number
from expertshell.model.rules import ClassSupport, MeanSupport, Rule
from expertshell.model.values import Value
from expertshell.tables.column import MISSING

STATUSES = list(Status)
DECIDED, ESTIMATED, UNDECIDED, CONFLICT = range(4)


@dataclass
class Verdicts:
    """For each row: the status, the value as a column holds it, and the deciding rule's number."""

    status: Array
    value: Array
    rule: Array
    scores: Array | None = None  # rows × classes, if they were asked for

    def __setitem__(self, rows: slice | Array, other: "Verdicts") -> None:
        self.status[rows], self.value[rows], self.rule[rows] = other.status, other.value, other.rule
        if self.scores is not None:
            self.scores[rows] = other.scores


class _Standing(NamedTuple):
    """Rules × rows."""

    true: Array
    in_play: Array


def likeliest(scores: Array) -> Array:
    """For each row, the first class that ties with the best."""
    return np.argmax(scores >= scores.max(1, keepdims=True) - estimates.TIE, axis=1)  # type: ignore[no-any-return]


class BulkDecision:
    """Rules are in order of rank here, the strongest first; one more row stands for no rule."""

    def __init__(self, decision: Decision) -> None:
        self.domain = domain = decision.attribute.domain
        self.rules = rules = decision.rules[::-1]
        self.size = len(rules)
        self.is_numeric = isinstance(domain, Number | Date)
        self.labels = (
            None if self.is_numeric else estimates.classes(domain) or (*decision.concluding,)
        )
        self._computed = [x for x, rule in enumerate(rules) if type(rule.terms[0]) is not Constant]
        self._levels = [
            list(x) for _, x in groupby(range(self.size), lambda x: decision.rank(rules[x]))
        ]
        self._ranks = np.repeat(np.arange(len(self._levels)), [len(x) for x in self._levels])
        self._numbers = np.array([*(rule.number for rule in rules), 0], np.int32)
        self._statuses = np.array([DECIDED] * self.size + [UNDECIDED], np.uint8)
        self.supported = np.array([bool(rule.support) for rule in rules], np.bool_)
        self._values, self._support, self._fallback = self._tabulate()
        own = np.where(self._support.any(1, keepdims=True), self._support, self._fallback)
        self.shares = np.vstack([_normalised(own), np.zeros(own.shape[1])])

        interned: dict[Condition, Condition] = {}
        self._paths = [[interned.setdefault(x, x) for x in conjuncts(r.condition)] for r in rules]
        # Tests of one column run one after the other, while it is in the processor's cache.
        self._tests = sorted(interned, key=names_in)
        self._shared = [0, *(_common_prefix(*pair) for pair in pairwise(self._paths))]
        self._contested = [
            len(level) > 1 and (self.supported[level].any() or len(set(self._values[level])) > 1)
            for level in self._levels
        ]
        numbers = np.arange(self.size + 1)
        self._from_gray = np.zeros(1 << self.size.bit_length(), np.intp)
        self._from_gray[numbers ^ numbers >> 1] = self.size - numbers

    def quick(self, block: Block, with_scores: bool) -> tuple[Verdicts, Array]:
        first, in_doubt = self.first_possible(block)
        scores = self.shares[first] if with_scores else None
        value = self.conclusions(block, first)
        if self._computed:
            in_doubt = in_doubt | (np.isnan(value) & (first < self.size))
        return Verdicts(self._statuses[first], value, self._numbers[first], scores), in_doubt

    def first_possible(self, block: Block) -> tuple[Array, Array]:
        """For each row the first rule that is not false, and whether it is open or has a rival.

        `seen` turns on at that rule and stays on, so counting the rules at which it is on gives
        the rule's position. The count is kept in Gray code, where a step flips just one bit.
        """
        seen, doubt = block.constant(False).true, block.constant(False).true
        planes = [seen.copy() for _ in range(self.size.bit_length())]
        truths = self._truths(block)
        for level, is_contested in zip(self._levels, self._contested, strict=True):
            if is_contested:
                unranked, rivals = ~seen, np.zeros_like(seen)
            for position in level:
                true, possible = next(truths)
                if true is not possible:
                    doubt |= (true ^ possible) & ~seen
                if is_contested:
                    rivals |= possible & seen
                seen |= possible
                count = self.size - position
                planes[(count & -count).bit_length() - 1] ^= seen
            if is_contested:
                doubt |= rivals & unranked
        gray = np.zeros(block.size, np.min_scalar_type(len(self._from_gray) - 1))
        for plane in reversed(planes):
            gray += gray
            gray += block.unpack(plane).view(np.uint8)
        return self._from_gray.take(gray), block.unpack(doubt)

    def conclusions(self, block: Block, first: Array) -> Array:
        values = self._values.take(first)
        for position in self._computed:
            rows = np.flatnonzero(first == position)
            values[rows] = numbers_within(
                block.take(rows), self.rules[position].terms[0], self.domain
            )
        return values

    def thorough(self, block: Block, with_scores: bool) -> Verdicts:
        return self.settle(block, self.standing(block))

    def standing(self, block: Block) -> _Standing:
        true, possible = (block.unpack(np.array(x)) for x in zip(*self._truths(block), strict=True))
        floor = np.where(true.any(0), self._ranks[true.argmax(0)], self.size)
        ranked = self._ranks[:, None] <= floor
        return _Standing(true & ranked, possible & ranked)

    def settle(self, block: Block, standing: _Standing) -> Verdicts:
        true, in_play = standing
        top = true.argmax(0)
        values = self._values[:-1, None]
        if self._computed:
            values = np.repeat(values, block.size, axis=1)
            for position in self._computed:
                values[position] = numbers_within(block, self.rules[position].terms[0], self.domain)
        values = np.broadcast_to(values, true.shape)
        firm = true & (values == values) if self._computed else true
        value = values[firm.argmax(0), np.arange(block.size)]
        differs = values != value
        is_unbeatable = self._ranks[in_play.argmax(0)] == self._ranks[top]
        conflict = (firm & differs).any(0) & is_unbeatable
        decided = true.any(0) & ~(in_play & differs).any(0)

        supported = in_play.any(0) & ~in_play[~self.supported].any(0)
        weights = in_play.T.astype(np.float64)
        totals = weights @ self._support
        if (empty := ~totals.any(1) & supported).any():
            totals[empty] = weights[empty] @ self._fallback
        scores = _normalised(totals)
        if self.is_numeric:
            estimate = totals[:, 1] / np.where(supported, totals[:, 0], 1)
        else:
            estimate = likeliest(scores)
            plain = decided & ~supported
            scores[plain] = self._fallback[top[plain]]
        status = np.select(
            [conflict, decided, supported], [CONFLICT, DECIDED, ESTIMATED], UNDECIDED
        )
        scores[status >= UNDECIDED] = 0
        value = np.select(
            [status == DECIDED, status == ESTIMATED], [value, estimate], self._values[-1]
        )
        return Verdicts(status, value, np.where(status == DECIDED, self._numbers[top], 0), scores)

    def _truths(self, block: Block) -> Iterator[Truths]:
        """Each rule's truth. It goes on from the tests that it shares with the rule before it."""
        for test in self._tests:
            block.truths(test)
        prefixes: list[Truths] = []
        for path, shared in zip(self._paths, self._shared, strict=False):
            del prefixes[shared:]
            for test in path[shared:]:
                truths = block.truths(test)
                prefixes.append(prefixes[-1] & truths if prefixes else truths)
            yield prefixes[-1] if prefixes else block.constant(True)

    def _tabulate(self) -> tuple[Array, Array, Array]:
        """Each rule's constant, its support, and what it counts for where all support is nil."""
        codes = {label: code for code, label in enumerate(self.labels or ())}
        width = 2 if self.is_numeric else max(1, len(codes))
        support, fallback = np.zeros((self.size, width)), np.zeros((self.size, width))
        values = np.full(self.size + 1, np.nan if self.is_numeric else MISSING)
        for position, rule in enumerate(self.rules):
            if isinstance(term := rule.terms[0], Constant):
                values[position] = as_number(term.value) if self.is_numeric else codes[term.value]
                if codes:
                    fallback[position, codes[term.value]] = 1
            if isinstance(rule.support, MeanSupport):
                fallback[position] = 1, rule.support.mean
                support[position] = fallback[position] * rule.support.weight
            elif isinstance(rule.support, ClassSupport):
                for label, count in rule.support.counts:
                    support[position, codes[label]] = count
        return (
            values.astype(np.float64 if self.is_numeric else code_type(len(codes))),
            support,
            fallback,
        )


class BulkElection:
    def __init__(self, election: Election) -> None:
        self._voters = [BulkDecision(decision) for _, decision in election.voters]
        self._weights = [voter.weight for voter, _ in election.voters]
        self._by_shares = election.by_shares
        self.size = sum(voter.size for voter in self._voters)
        self.labels = election.classes or None

        def tabulate(shares: Callable[[Rule], dict[Value, float]]) -> list[Array]:
            """For each voter, rules × classes, with a last row for no rule."""
            tables = ([*map(shares, voter.rules), {}] for voter in self._voters)
            return [
                np.array([[x.get(y, 0.0) for y in election.classes] for x in rows])
                for rows in tables
            ]

        self._shares, self._prospects = tabulate(election.shares), tabulate(election.prospect)

    def quick(self, block: Block, with_scores: bool) -> tuple[Verdicts, Array]:
        totals, in_doubt = self._blank(block), np.zeros(block.size, np.bool_)
        for voter, weight, shares in zip(self._voters, self._weights, self._shares, strict=True):
            first, doubt = voter.first_possible(block)
            in_doubt |= doubt
            if self.labels:
                totals += (weight * shares).take(first, axis=0)
            else:
                values = voter.conclusions(block, first)
                in_doubt |= np.isnan(values) & (first < voter.size)
                _add_numbers(totals, values, weight)
        return self._count(totals), in_doubt

    def thorough(self, block: Block, with_scores: bool) -> Verdicts:
        totals, firm = self._blank(block), self._blank(block)
        openings, all_estimate = [], np.ones(block.size, np.bool_)
        for voter, weight, prospects in zip(
            self._voters, self._weights, self._prospects, strict=True
        ):
            true, in_play = standing = voter.standing(block)
            verdicts = voter.settle(block, standing)
            is_firm = verdicts.status == DECIDED
            if self._by_shares:
                is_firm &= (true == in_play).all(0) | ~in_play[voter.supported].any(0)
            is_open = ~is_firm & in_play.any(0) & (verdicts.status != CONFLICT)
            all_estimate &= ~is_open | (verdicts.status <= ESTIMATED)
            openings.append((in_play & is_open, weight * prospects[:-1]))
            if not self.labels:
                _add_numbers(totals, verdicts.value, weight)
                continue
            chosen = verdicts.value[:, None] == np.arange(len(self.labels))
            shares = weight * (verdicts.scores if self._by_shares else chosen)  # type: ignore[operator]
            totals += shares
            firm += shares * is_firm[:, None]

        verdicts = self._count(totals)
        is_open = np.any([in_play.any(0) for in_play, _ in openings], axis=0)
        if self.labels:
            is_open &= ~self._is_safe(verdicts.value, firm, openings)
        verdicts.status[is_open & (verdicts.status == DECIDED)] = ESTIMATED
        withhold(verdicts, is_open & ~all_estimate)
        return verdicts

    def _is_safe(self, leader: Array, firm: Array, openings: list[tuple[Array, Array]]) -> Array:
        """Whether the leader wins even if each open voter does its worst, or abstains."""
        leads = firm - firm[np.arange(len(leader)), leader][:, None]
        for in_play, prospects in openings:
            rows = np.flatnonzero(in_play.any(0))
            for rival in range(leads.shape[1]):
                gains = prospects[:, [rival]] - self._by_shares * prospects[:, leader[rows]]
                gains *= leader[rows] != rival
                leads[rows, rival] += (gains * in_play[:, rows]).max(0, initial=0)
        return firm.any(1) & (likeliest(leads / sum(self._weights)) == leader)  # type: ignore[no-any-return]

    def _blank(self, block: Block) -> Array:
        """For each row the weight cast for each class, or the weight and the weighted sum."""
        return np.zeros((block.size, len(self.labels) if self.labels else 2))

    def _count(self, totals: Array) -> Verdicts:
        scores, has_votes = _normalised(totals), totals.any(1)
        if self.labels:
            value = np.where(has_votes, likeliest(scores), MISSING).astype(
                code_type(len(self.labels))
            )
        else:
            value = totals[:, 1] / np.where(has_votes, totals[:, 0], np.nan)
        status = np.where(has_votes, DECIDED, UNDECIDED).astype(np.uint8)
        return Verdicts(status, value, np.zeros(len(totals), np.int32), scores)


class BulkFormula:
    size = 1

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


def _add_numbers(totals: Array, values: Array, weight: float) -> None:
    votes = ~np.isnan(values)
    totals[:, 0] += weight * votes
    totals[:, 1] += weight * np.where(votes, values, 0)


def _normalised(totals: Array) -> Array:
    whole = totals.sum(1, keepdims=True)
    return totals / np.where(whole == 0, 1, whole)


def _common_prefix(one: list[Condition], other: list[Condition]) -> int:
    differing = (
        x for x, pair in enumerate(zip(one, other, strict=False)) if pair[0] is not pair[1]
    )
    return next(differing, min(len(one), len(other)))
