"""Candidate rules: the paths of randomised trees that are fitted to the evidence."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from expertshell.learners.compact.clauses import Clause, Draft, Gap, Premise, is_ordered
from expertshell.learners.compact.evidence import Evidence
from expertshell.learners.trees.binning import Coded, Feature, Inputs
from expertshell.learners.trees.criteria import Gini
from expertshell.learners.trees.growing import Grower
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import Classes
from expertshell.learners.trees.tree import Grouping, Node, Sample, Threshold

TREES = 24
TREE_ROWS = 1000
TREE_DEPTH = 6
COLUMN_SHARE = 0.7
MIN_LEAF = 3
PAIRED_GAPS = 12
MOST_CANDIDATES = 3000


def propose(evidence: Evidence, rng: np.random.Generator) -> list[Premise]:
    """Every path's beginnings, and each with one clause dropped."""
    grown = (path for _ in range(TREES) for path in _paths_of_a_tree(evidence, rng))
    paths = dict.fromkeys(islice(grown, MOST_CANDIDATES))
    paths |= dict.fromkeys(_gap_patterns(evidence))
    shorter = dict.fromkeys(x[:i] + x[i + 1 :] for x in paths for i in range(len(x)))
    premises = sorted(filter(None, paths | shorter), key=len)
    return premises[:MOST_CANDIDATES]


def _gap_patterns(evidence: Evidence) -> Iterator[Premise]:
    """Trees look past gaps, yet a gap can tell the class: alone, or where another is filled."""
    patterns = {gaps.tobytes(): x for x, gaps in enumerate(evidence.gaps) if gaps.any()}
    columns = sorted(patterns.values(), key=lambda x: -evidence.gaps[x].sum())
    for column in columns:
        unknown = Draft((Clause(column, range(0), Gap.PASSES),), 0)
        yield unknown.clauses
        for other in columns[:PAIRED_GAPS]:
            known = Clause(other, range(evidence.features[other].size), Gap.FAILS)
            yield unknown.with_clause(known).clauses


def _paths_of_a_tree(evidence: Evidence, rng: np.random.Generator) -> Iterator[Premise]:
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
