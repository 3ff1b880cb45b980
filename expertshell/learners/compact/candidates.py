"""Candidate rules: the paths of randomised trees, and what each would add to a list."""

from collections.abc import Iterator

import numpy as np

from expertshell.learners.compact.clauses import Clause, Draft, Gap, Mask, is_ordered
from expertshell.learners.compact.evidence import Evidence
from expertshell.learners.compact.lists import RuleList
from expertshell.learners.trees.binning import Coded, Feature, Floats, Inputs, Ints
from expertshell.learners.trees.criteria import Gini
from expertshell.learners.trees.growing import Grower
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import TOLERANCE, Classes
from expertshell.learners.trees.tree import Grouping, Node, Sample, Threshold

TREES = 24
TREE_ROWS = 1000
TREE_DEPTH = 6
COLUMN_SHARE = 0.7
MIN_LEAF = 3
PAIRED_GAPS = 12
MOST_CANDIDATES = 3000
JUDGING_ROWS = 6000

_BLOCK = 256


def propose(evidence: Evidence, rng: np.random.Generator) -> list[tuple[Clause, ...]]:
    """Every path's beginnings, and each with one clause dropped."""
    paths = dict.fromkeys(x for _ in range(TREES) for x in _paths_of_a_tree(evidence, rng))
    paths |= dict.fromkeys(_gap_patterns(evidence))
    shorter = dict.fromkeys(x[:i] + x[i + 1 :] for x in paths for i in range(len(x)))
    premises = sorted(filter(None, paths | shorter), key=len)
    return premises[:MOST_CANDIDATES]


def _gap_patterns(evidence: Evidence) -> Iterator[tuple[Clause, ...]]:
    """Trees look past gaps, yet a gap can tell the class: alone, or where another is filled."""
    patterns = {gaps.tobytes(): x for x, gaps in enumerate(evidence.gaps) if gaps.any()}
    columns = sorted(patterns.values(), key=lambda x: -evidence.gaps[x].sum())
    for column in columns:
        unknown = Draft((Clause(column, range(0), Gap.PASSES),), 0)
        yield unknown.clauses
        for other in columns[:PAIRED_GAPS]:
            known = Clause(other, range(evidence.features[other].size), Gap.FAILS)
            yield unknown.with_clause(known).clauses


def _paths_of_a_tree(evidence: Evidence, rng: np.random.Generator) -> Iterator[tuple[Clause, ...]]:
    """The tree sees some of the columns, and rows and classes drawn by their worth."""
    features, weights = evidence.features, evidence.worth.sum(axis=0)
    rows = rng.choice(len(weights), TREE_ROWS, p=weights / weights.sum())
    labels = evidence.worth[:, rows].argmax(axis=0)
    width = max(round(COLUMN_SHARE * len(features)), min(len(features), 6))
    columns = rng.permutation(len(features))[:width].tolist()
    inputs = Inputs([Coded(features[x], evidence.codes[x, rows]) for x in columns], len(rows))
    splitter = Splitter(inputs, Classes(labels, len(evidence.worth)), Gini(), MIN_LEAF)
    depth = TREE_DEPTH + int(np.log2(len(evidence.worth)))
    root = Grower(splitter, max_depth=depth).grow(Sample(np.arange(len(rows))))

    stack: list[tuple[Node, Draft]] = [(root, Draft((), 0))]
    while stack:
        node, path = stack.pop()
        yield path.clauses
        if node.split:
            test = node.split.test
            assert isinstance(test, Threshold | Grouping)
            column = columns[test.column]
            for branch, child in enumerate(node.children):
                clause = Clause(column, _branch_codes(test, branch, features[column]))
                stack.append((child, _narrowed(path, clause)))


def _branch_codes(
    test: Threshold | Grouping, branch: int, feature: Feature
) -> frozenset[int] | range:
    if isinstance(test, Threshold):
        return range(test.code + 1, feature.size) if branch else range(test.code + 1)
    codes = np.flatnonzero(test.route[:-1] == branch).tolist()
    return range(codes[0], codes[-1] + 1) if is_ordered(feature) else frozenset(codes)


def _narrowed(path: Draft, clause: Clause) -> Draft:
    new = clause.codes
    old = next((x.codes for x in path.clauses if x.column == clause.column), new)
    if isinstance(old, range) and isinstance(new, range):
        both = range(max(old.start, new.start), min(old.stop, new.stop))
        return path.with_clause(Clause(clause.column, both))
    return path.with_clause(Clause(clause.column, frozenset(old) & frozenset(new)))


class Pool:
    """The candidates, each premise with each of the two classes that it favours most.

    They are judged on a sample of the rows. What they would gain on each rule's rows is kept, and
    is corrected only for the rows that have changed hands since.
    """

    def __init__(self, evidence: Evidence, rng: np.random.Generator) -> None:
        self.evidence = evidence
        self.rng = rng
        weights = evidence.worth.sum(axis=0)
        chance = np.minimum(1, JUDGING_ROWS * weights / weights.sum())
        if len(weights) <= JUDGING_ROWS:
            chance[:] = 1
        self.rows = np.flatnonzero(rng.random(len(weights)) < chance)
        self.worth = (evidence.worth[:, self.rows] / chance[self.rows]).astype(np.float32)

        self.premises = premises = propose(evidence, rng)
        self.covers = self._covers(premises)
        sums = self._sums(self.worth, np.arange(len(self.rows)))
        self.labels = np.argsort(-sums, axis=0, kind="stable")[:2]
        self.costs = np.array([Draft(x, 0).cost(evidence.features) for x in premises])
        self._ledger: dict[Draft, tuple[Mask, Floats]] = {}

    def offers(self, rules: RuleList, price: float, tried: set[int], limit: int) -> Iterator[Draft]:
        """The best candidate not yet tried; then the best for one wrong row after another."""
        profits = self._profits(rules, price)
        profits.flat[list(tried)] = -np.inf
        earned = self.worth[rules.answers[self.rows], np.arange(len(self.rows))]
        regret = (self.worth.max(axis=0) - earned).astype(float)
        if not regret.any() or not self.premises:
            return
        for attempt, row in enumerate(self.rng.choice(len(regret), limit, p=regret / regret.sum())):
            helps = self.covers[row] & (self.labels == self.worth[:, row].argmax())
            eligible = np.where(helps, profits, -np.inf) if attempt else profits
            if eligible.flat[best := int(eligible.argmax())] > -np.inf:
                tried.add(best)
                profits.flat[best] = -np.inf
                yield Draft(self.premises[best % len(self.premises)], int(self.labels.flat[best]))

    def _profits(self, rules: RuleList, price: float) -> Floats:
        """What each candidate would add at its best position, less its price."""
        first = rules.first[self.rows]
        self._ledger = {
            rule: self._entry(rule, first == position) for position, rule in enumerate(rules.rules)
        }
        gains = np.array([self._ledger[rule][1] for rule in reversed(rules.rules)])
        best = gains.cumsum(axis=0).max(axis=0)
        return np.where(best > TOLERANCE, best - price * self.costs, -np.inf)

    def _entry(self, rule: Draft, owned: Mask) -> tuple[Mask, Floats]:
        before, gains = self._ledger.get(rule) or (
            np.zeros_like(owned),
            np.zeros(self.labels.shape),
        )
        moved = np.flatnonzero(owned != before)
        if len(moved):
            worth = self.worth[:, moved]
            change = (worth - worth[rule.label]) * np.where(owned[moved], 1, -1).astype(np.float32)
            gains = gains + np.take_along_axis(self._sums(change, moved), self.labels, axis=0)
        return owned, gains

    def _sums(self, amounts: Floats, places: Ints) -> Floats:
        """Class by premise: the total of the amounts over the rows that the premise covers."""
        sums = np.zeros((len(amounts), self.covers.shape[1]))
        for start in range(0, len(places), _BLOCK):
            block = slice(start, start + _BLOCK)
            sums += amounts[:, block] @ self.covers[places[block]].astype(np.float32)
        return sums

    def _covers(self, premises: list[tuple[Clause, ...]]) -> Mask:
        """Row by premise."""
        codes, features = self.evidence.codes[:, self.rows], self.evidence.features
        clauses = {clause for premise in premises for clause in premise}
        bits = {x: np.packbits(x.holds(codes[x.column], features[x.column])) for x in clauses}
        packed = np.zeros(((len(self.rows) + 7) // 8, len(premises)), np.uint8)
        for index, premise in enumerate(premises):
            packed[:, index] = np.bitwise_and.reduce([bits[clause] for clause in premise])
        return np.unpackbits(packed, axis=0, count=len(self.rows)).view(bool)
