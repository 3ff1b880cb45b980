"""What each of some thousand candidates would add to a list, kept up as the list changes."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from expertshell.learners.compact.clauses import Draft, Mask, Premise
from expertshell.learners.compact.evidence import Evidence
from expertshell.learners.compact.lists import RuleList
from expertshell.learners.trees.binning import Floats
from expertshell.learners.trees.targets import TOLERANCE

JUDGING_ROWS = 6000

_BLOCK = 256


class Pool:
    """Each premise is a candidate for the two classes that most of its rows favour.

    Candidates are judged on a sample of the rows. What they would gain on each rule's rows is kept
    in a ledger, and is corrected only for the rows that have changed hands since.
    """

    def __init__(
        self, evidence: Evidence, premises: list[Premise], rng: np.random.Generator
    ) -> None:
        self.premises = premises
        self.rng = rng
        weights = evidence.worth.sum(axis=0)
        chance = np.minimum(1, JUDGING_ROWS * weights / weights.sum())
        if len(weights) <= JUDGING_ROWS:
            chance[:] = 1
        self.rows = np.flatnonzero(rng.random(len(weights)) < chance)
        self.worth = (evidence.worth[:, self.rows] / chance[self.rows]).astype(np.float32)
        self.favoured = self.worth.argmax(axis=0)

        bits = self._bits(evidence)
        classes = (np.packbits(self.favoured == label) for label in range(len(self.worth)))
        votes = np.array([np.bitwise_count(bits & x).sum(axis=1, dtype=int) for x in classes])
        labels = np.argsort(-votes, axis=0, kind="stable")[:2].ravel()
        order = labels.argsort(kind="stable")
        self.labels, self.places = labels[order], np.tile(np.arange(len(premises)), 2)[order]
        packed = np.ascontiguousarray(bits[self.places].T)
        self.covers = np.unpackbits(packed, axis=0, count=len(self.rows)).view(bool)
        self.costs = np.array([Draft(x, 0).cost(evidence.features) for x in premises])[self.places]
        edges = self.labels.searchsorted(np.arange(len(self.worth) + 1)).tolist()
        self._shelves = {x: slice(*ends) for x, ends in enumerate(pairwise(edges))}
        self._ledger: dict[Draft, tuple[Mask, Floats]] = {}

    def offers(self, rules: RuleList, price: float, tried: set[int], limit: int) -> Iterator[Draft]:
        """The best candidate not yet tried; then the best for one wrong row after another."""
        earned = self.worth[rules.answers[self.rows], np.arange(len(self.rows))]
        regret = (self.worth.max(axis=0) - earned).astype(float)
        if not regret.any() or not self.premises:
            return
        profits = self._profits(rules, price)
        profits[list(tried)] = -np.inf
        for attempt, row in enumerate(self.rng.choice(len(regret), limit, p=regret / regret.sum())):
            helps = self.covers[row] & (self.labels == self.favoured[row])
            eligible = np.where(helps, profits, -np.inf) if attempt else profits
            if eligible[best := int(eligible.argmax())] > -np.inf:
                tried.add(best)
                profits[best] = -np.inf
                yield Draft(self.premises[self.places[best]], int(self.labels[best]))

    def _profits(self, rules: RuleList, price: float) -> Floats:
        """What each candidate would add at its best position, less its price."""
        first = rules.first[self.rows]
        self._ledger = {
            rule: self._entry(rule, first == position) for position, rule in enumerate(rules.rules)
        }
        gains = np.array([self._ledger[rule][1] for rule in reversed(rules.rules)])
        best, whole = gains.cumsum(axis=0).max(axis=0), gains.sum(axis=0)
        # One that gains nowhere comes after all others, for refining may yet mend it.
        hopes = np.where(best > TOLERANCE, best, whole - price * self.costs.max())
        return np.asarray(hopes - price * self.costs)

    def _entry(self, rule: Draft, owned: Mask) -> tuple[Mask, Floats]:
        """The rows that a rule owns, and what each candidate would gain by taking its share."""
        before, gains = self._ledger.get(rule) or (np.zeros_like(owned), np.zeros(len(self.labels)))
        moved = np.flatnonzero(owned != before)
        for rows in (moved[start : start + _BLOCK] for start in range(0, len(moved), _BLOCK)):
            worth, covers = self.worth[:, rows], self.covers[rows]
            changes = (worth - worth[rule.label]) * np.where(owned[rows], 1, -1).astype(np.float32)
            for label, shelf in self._shelves.items():
                if label != rule.label:
                    # A matrix product would start threads, and sum in an order of their choosing.
                    taken = covers[:, shelf].astype(np.float32)
                    gains[shelf] += np.einsum("r,rc->c", changes[label], taken)
        return owned, gains

    def _bits(self, evidence: Evidence) -> NDArray[np.uint8]:
        """Premise by row, eight rows to a byte."""
        codes, features = evidence.codes[:, self.rows], evidence.features
        clauses = {clause for premise in self.premises for clause in premise}
        holds = {x: np.packbits(x.holds(codes[x.column], features[x.column])) for x in clauses}
        bits = [np.bitwise_and.reduce([holds[x] for x in premise]) for premise in self.premises]
        return np.array(bits, np.uint8).reshape(-1, (len(self.rows) + 7) // 8)
