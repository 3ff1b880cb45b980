"""A finished list as ordinary rules."""

from dataclasses import replace

import numpy as np

from expertshell.learners.compact.clauses import Clause, Draft, Gap
from expertshell.learners.compact.lists import RuleList
from expertshell.learners.examples import Examples
from expertshell.learners.trees.binning import Feature, Kind
from expertshell.learners.trees.decimals import shortest_between
from expertshell.learners.trees.paths import Path, condition_of, extend
from expertshell.learners.trees.tree import Grouping, Threshold
from expertshell.learners.trees.writing import support_count
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    AtLeast,
    Condition,
    Constant,
    Known,
    Membership,
    Not,
    all_of,
    any_of,
    compare,
)
from expertshell.model.domains import Choice, Date
from expertshell.model.rules import Assignment, ClassSupport, Policy, Rule
from expertshell.model.values import Value


def threshold_between(feature: Feature, below: int, above: int) -> float:
    low, high = feature.numbers.item(below), feature.numbers.item(above)
    return (low + high) // 2 if isinstance(feature.domain, Date) else shortest_between(low, high)


def write(rules: RuleList, examples: Examples) -> RuleBase:
    written = []
    for draft, counts in zip(rules.rules, rules.support.tolist(), strict=True):
        conclusion = Assignment(examples.goal.name, Constant(examples.labels[draft.label]))
        support = [(x, support_count(y)) for x, y in zip(examples.labels, counts, strict=True) if y]
        premise = premise_of(draft, examples.inputs.features)
        written.append(Rule(premise, conclusion, support=ClassSupport(tuple(support))))
    *inputs, goal = examples.attributes({x.column for rule in rules.rules for x in rule.clauses})
    return RuleBase((*inputs, replace(goal, policy=Policy.ORDER)), tuple(written))


def premise_of(rule: Draft, features: list[Feature]) -> Condition:
    parts = tuple(_condition(clause, features) for clause in rule.clauses)
    if len(parts) - rule.slack == 1:
        return any_of(parts)
    return AtLeast(len(parts) - rule.slack, parts) if rule.slack else all_of(parts)


def _condition(clause: Clause, features: list[Feature]) -> Condition:
    feature = features[clause.column]
    known = Known(feature.name)
    if len(clause.codes) in (0, feature.size):
        return known if clause.codes else Not(known)
    test = _test(clause, features)
    if clause.gap is Gap.OPEN:
        return test
    return all_of([known, test]) if clause.gap is Gap.FAILS else any_of([Not(known), test])


def _test(clause: Clause, features: list[Feature]) -> Condition:
    """Bounds are worded as the path to a tree's node would be."""
    column, codes, feature = clause.column, clause.codes, features[clause.column]
    if feature.kind is Kind.CATEGORY and isinstance(feature.domain, Choice):
        return _set_test(clause, feature, feature.domain.values)
    turns: list[tuple[Threshold | Grouping, int]]
    if feature.kind is Kind.NUMBER and isinstance(codes, range):
        turns = [
            (Threshold(column, edge - 1, threshold_between(feature, edge - 1, edge)), branch)
            for edge, branch in ((codes.start, 1), (codes.stop, 0))
            if 0 < edge < feature.size
        ]
    else:
        turns = [(Grouping(column, np.isin(range(feature.size), list(codes)).astype(int), 2), 1)]
    path: Path = {}
    for test, branch in turns:
        path = extend(path, test, [[0], [1]], features)[branch] or {}
    return condition_of(path)


def _set_test(clause: Clause, feature: Feature, values: tuple[Value, ...]) -> Condition:
    """A set is written by what it lacks, if that is shorter.

    A last code beyond the values stands for all that an `ELSE OTHER` list does not name.
    """
    has_others = feature.size > len(values)
    negated = len(values) in clause.codes if has_others else len(clause.codes) > len(values) / 2
    named = [value for code, value in enumerate(values) if (code in clause.codes) != negated]
    if len(named) == 1:
        return compare(feature.name, "≠" if negated else "=", named[0])
    test = Membership(feature.reference, tuple(named))
    return Not(test) if negated else test
