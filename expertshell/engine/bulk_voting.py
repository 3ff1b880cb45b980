"""The policies `vote` and `mean`, for a block of rows at once."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from expertshell.engine.blocks import Array, Block
from expertshell.engine.bulk import (
    CONFLICT,
    DECIDED,
    ESTIMATED,
    UNDECIDED,
    BulkDecision,
    Verdicts,
    code_type,
    likeliest,
    normalised,
    withhold,
)
from expertshell.engine.evaluation import Evaluator
from expertshell.engine.poll import Poll, find_poll
from expertshell.engine.voting import Election
from expertshell.model.rules import Rule
from expertshell.model.values import Value
from expertshell.tables.column import MISSING

_MANY_VOTERS = 8


class BulkElection:
    def __init__(self, evaluator: Evaluator, election: Election) -> None:
        self._evaluator = evaluator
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
        if self._poll:
            totals, in_doubt = self._poll.totals(block)
            if len(rows := np.flatnonzero(in_doubt)):
                totals[rows], in_doubt[rows] = self._ask_each(block.take(rows))
        else:
            totals, in_doubt = self._ask_each(block)
        return self._count(totals), in_doubt

    @property
    def suits_threads(self) -> bool:
        return self._poll is not None

    @cached_property
    def _poll(self) -> Poll | None:
        if len(self._voters) < _MANY_VOTERS or any(voter.computed for voter in self._voters):
            return None
        ballots = [
            weight * (shares if self.labels else np.c_[np.ones(len(shares)), voter.values])[:-1]
            for voter, weight, shares in zip(self._voters, self._weights, self._shares, strict=True)
        ]
        return find_poll(self._evaluator, [voter.rules for voter in self._voters], ballots)

    def _ask_each(self, block: Block) -> tuple[Array, Array]:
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
        return totals, in_doubt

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
        return firm.any(1) & (likeliest(leads / sum(self._weights)) == leader)

    def _blank(self, block: Block) -> Array:
        """For each row the weight cast for each class, or the weight and the weighted sum."""
        return np.zeros((block.size, len(self.labels) if self.labels else 2))

    def _count(self, totals: Array) -> Verdicts:
        scores, has_votes = normalised(totals), totals.any(1)
        if self.labels:
            value = np.where(has_votes, likeliest(scores), MISSING).astype(
                code_type(len(self.labels))
            )
        else:
            value = totals[:, 1] / np.where(has_votes, totals[:, 0], np.nan)
        status = np.where(has_votes, DECIDED, UNDECIDED).astype(np.uint8)
        return Verdicts(status, value, np.zeros(len(totals), np.int32), scores)


def _add_numbers(totals: Array, values: Array, weight: float) -> None:
    votes = ~np.isnan(values)
    totals[:, 0] += weight * votes
    totals[:, 1] += weight * np.where(votes, values, 0)
