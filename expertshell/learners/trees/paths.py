"""What the tests on the way to a node say, with all that concern one attribute merged."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from expertshell.learners.trees.binning import Feature, Ints, Kind
from expertshell.learners.trees.tree import Grouping, Presence, Terms, Test, Threshold
from expertshell.model.conditions import (
    And,
    Comparator,
    Comparison,
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Not,
    Operation,
    Or,
    all_of,
    compare,
)
from expertshell.model.domains import Boolean, Choice, Date

LONG_SET = 4  # beyond this many values, a set is written by what it leaves out, if that is shorter


class Clause(NamedTuple):
    """The conditions on one subject: a lower and an upper bound, or a set of values."""

    conditions: tuple[Condition, ...] = ()
    lower: tuple[Condition, ...] = ()
    upper: tuple[Condition, ...] = ()
    allowed: Ints | None = None  # the codes, if it is a set


# By column, or by the terms of a weighted sum, in the order in which they were first tested.
type Path = dict[int | Terms, Clause]

ANYTHING = Clause()


def condition_of(path: Path) -> Condition:
    parts = tuple([part for clause in path.values() for part in clause.conditions])
    return parts[0] if len(parts) == 1 else And(parts)


def linear(intercept: float, terms: Terms, features: Sequence[Feature]) -> Expression:
    total: Expression | None = Constant(intercept) if intercept else None
    for column, coefficient in terms:
        factor = coefficient if total is None else abs(coefficient)
        term: Expression = features[column].reference
        if factor != 1:
            term = Operation("*", (Constant(factor), term))
        total = term if total is None else Operation("+-"[coefficient < 0], (total, term))
    return total or Constant(0.0)


def extend(
    path: Path, test: Test, groups: Sequence[Sequence[int]], features: Sequence[Feature]
) -> list[Path | None]:
    """The path into each group of a test's branches, or None where no case can go."""
    if isinstance(test, Grouping):
        feature, before = features[test.column], path.get(test.column, ANYTHING).allowed
        codes = np.arange(feature.size) if before is None else before
        group_of = np.empty(test.branches, np.intp)
        for index, branches in enumerate(groups):
            group_of[branches] = index
        taken = group_of[test.route[codes]]
        sets = [codes[taken == index] for index in range(len(groups))]
        return [path | {test.column: _one_of(feature, x)} if len(x) else None for x in sets]
    if isinstance(test, Presence):  # of a column that is not tested on the way
        known = Known(features[test.column].name)
        return [path | {test.column: Clause((answer,))} for answer in (known, Not(known))]
    key: int | Terms
    subject: Expression
    if isinstance(test, Threshold):
        feature = features[test.column]
        if feature.gap_is_value:
            return _extend_with_gaps(path, test, feature)
        key, subject, value = test.column, feature.reference, _constant(feature, test.value)
    else:
        key, subject, value = test.terms, linear(0, test.terms, features), Constant(test.value)
    _, lower, upper, _ = path.get(key, ANYTHING)
    at_most, above = (Comparison(subject, "≤", value),), (Comparison(subject, ">", value),)
    return [
        path | {key: Clause(lower + at_most, lower, at_most)},
        path | {key: Clause(above + upper, above, upper)},
    ]


def _extend_with_gaps(path: Path, test: Threshold, feature: Feature) -> list[Path | None]:
    """A gap lies above every number. So it passes a lower bound, and fails an upper one."""
    known = Known(feature.name)
    _, lower, upper, _ = path.get(test.column, ANYTHING)
    if test.value == np.inf:
        below, beyond = Clause((known, *lower), lower, (known,)), Clause((Not(known),))
    else:
        value = _constant(feature, test.value)
        at_most = (Comparison(feature.reference, "≤", value),)
        above = (Comparison(feature.reference, ">", value),)
        below = Clause((known, *lower, *at_most), lower, (known, *at_most))
        bounded = (*upper[:1], *above, *upper[1:])
        beyond = Clause(bounded if upper else (Or((*above, Not(known))),), above, upper)
    return [path | {test.column: below}, path | {test.column: beyond}]


def _constant(feature: Feature, number: float) -> Constant:
    return Constant(date.fromordinal(int(number)) if type(feature.domain) is Date else number)


def _one_of(feature: Feature, codes: Ints) -> Clause:
    if len(codes) == feature.size:
        return Clause(allowed=codes)
    if feature.gap_is_value:
        return Clause(_values_or_gap(feature, codes), allowed=codes)
    if feature.kind is Kind.INTERVALS:
        return Clause(_interval(feature, codes[0], codes[-1]), allowed=codes)
    assert isinstance(feature.domain, Choice | Boolean)
    name, values = feature.name, feature.domain.values
    conditions: list[Condition] = []
    # One more code stands for all that an ELSE OTHER list lacks, and cannot be named.
    is_open, has_others = feature.size > len(values), codes[-1] == len(values)
    if len(codes) == 1 and not has_others:
        conditions = [compare(name, "=", values[codes[0]])]
    elif feature.kind is Kind.ORDERED:
        if codes[0] > 0:
            conditions.append(compare(name, "≥", values[codes[0]]))
        if codes[-1] < feature.size - 1:
            conditions.append(compare(name, "≤", values[codes[-1]]))
    elif not has_others and (is_open or len(codes) <= max(LONG_SET, feature.size / 2)):
        conditions = [Membership(feature.reference, tuple(values[code] for code in codes))]
    else:
        others = tuple(values[code] for code in np.delete(np.arange(feature.size), codes))
        excluded = Not(Membership(feature.reference, others))
        conditions = [compare(name, "≠", others[0]) if len(others) == 1 else excluded]
    return Clause(tuple(conditions), allowed=codes)


def _values_or_gap(feature: Feature, codes: Ints) -> tuple[Condition, ...]:
    known, gap = Known(feature.name), feature.size - 1
    if codes[0] == gap:
        return (Not(known),)
    values = _one_of(replace(feature, size=gap, gap_is_value=False), codes[codes < gap]).conditions
    return (Or((all_of(values), Not(known))),) if codes[-1] == gap else (known, *values)


def _interval(feature: Feature, first: int, last: int) -> tuple[Condition, ...]:
    def bound(index: int, plain: Comparator, if_strict: Comparator) -> Comparison:
        value, strict = feature.boundaries[index]
        sign = if_strict if strict else plain
        return Comparison(feature.reference, sign, _constant(feature, value))

    lower = [bound(first - 1, ">", "≥")] if first > 0 else []
    upper = [bound(last, "≤", "<")] if last < feature.size - 1 else []
    return (*lower, *upper)
