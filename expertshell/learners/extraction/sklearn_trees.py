"""A fitted scikit-learn tree or forest as rules that predict exactly as it does."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from expertshell.learners.extraction.sklearn_categories import Categories, categories_of, sent_left
from expertshell.learners.extraction.weights import input_names
from expertshell.model.base import RuleBase
from expertshell.model.collection import without_collection
from expertshell.model.conditions import (
    Condition,
    Constant,
    Known,
    Membership,
    Not,
    Reference,
    all_of,
    any_of,
    compare,
)
from expertshell.model.domains import Boolean, Choice, Domain, Number
from expertshell.model.errors import InputError, LimitError
from expertshell.model.names import counted, unused
from expertshell.model.rules import (
    Assignment,
    Attribute,
    ClassSupport,
    MeanSupport,
    Policy,
    Role,
    Rule,
    Voter,
)
from expertshell.model.values import Value, plain
from expertshell.tables import TableSource, infer_domain, read_table

MAX_LEAVES = 500_000
CASTING_VOTE = 2e-9  # for each tree: just more than the engine takes for a tie

_USE_TREPAN = "For any other classifier, use learn(table, target, 'trepan', oracle=model)."


class Extent(NamedTuple):
    """What a path allows of one input: low < x ≤ high or some categories, and perhaps a gap."""

    low: float = -math.inf
    high: float = math.inf
    gap: bool = True
    categories: frozenset[Value] | None = None
    conditions: tuple[Condition, ...] = ()


def tree_rules(
    model: Any, inputs: Sequence[str] | None, goal: str | None, table: TableSource
) -> RuleBase:
    trees = _trees(model)
    inputs = getattr(model, "feature_names_in_", None) if inputs is None else inputs
    if goal is None:
        goal = unused("y", () if inputs is None else map(str, inputs), "_predicted")
    names = input_names(inputs, model.n_features_in_, goal, first=0)
    used = sorted({x for tree in trees for x in tree.feature.tolist() if x >= 0})
    categories = categories_of(model, names)
    numeric = [x for x in used if x not in categories]
    truths = _dummies(trees, names) if table is None else _truths(table, names, numeric)
    domains: dict[int, Domain] = {x: Boolean() if x in truths else Number() for x in numeric}
    domains |= {column: x.domain for column, x in categories.items()}
    asked = {x: Attribute(names[x], Role.INPUT, domains[x]) for x in used}
    labels: tuple[Any, ...] = tuple(map(plain, getattr(model, "classes_", ())))
    is_yes_no = bool(labels) and all(isinstance(x, bool) for x in labels)
    domain = Boolean() if is_yes_no else Choice(labels) if labels else Number()

    voters = [Voter(f"tree{x + 1}") for x in range(len(trees))] if len(trees) > 1 else []
    rules: list[Rule] = []
    with without_collection():
        for tree, voter in zip(trees, [x.name for x in voters] or [""], strict=True):
            for leaf, premise in _leaves(tree, asked, categories):
                value, support = _verdict(tree, leaf, labels)
                conclusion, number = Assignment(goal, Constant(value)), len(rules) + 1
                rules.append(Rule(premise, conclusion, support=support, voter=voter, number=number))
    if voters and is_yes_no:  # scikit-learn gives a tie to False, and the engine to yes
        voters.append(Voter("ties", CASTING_VOTE * len(trees)))
        casting = ClassSupport(((False, 1.0),))
        rules.append(
            Rule(all_of([]), Assignment(goal, Constant(False)), support=casting, voter="ties")
        )
    concluded = Attribute(goal, Role.GOAL, domain)
    return RuleBase(
        (*asked.values(), replace(concluded, policy=Policy.MEAN) if voters else concluded),
        tuple(rules),
        voters=tuple(voters),
        header=f"Converted from scikit-learn's {type(model).__name__}.",
    )


def float64_bound(threshold: float) -> float:
    """The largest double that passes `x ≤ threshold` once it is rounded to 32 bits."""
    if not math.isfinite(threshold):
        return threshold
    below = np.float32(threshold)
    if float(below) > threshold:
        below = np.nextafter(below, np.float32(-np.inf))
    middle = (float(below) + float(np.nextafter(below, np.float32(np.inf)))) / 2
    return middle if np.float32(middle) == below else math.nextafter(middle, -math.inf)


def _trees(model: Any) -> list[Any]:
    try:
        from sklearn import ensemble, tree
    except ImportError:
        hint = "Install it: pip install 'expertshell[sklearn]'"
        raise InputError("from_sklearn needs scikit-learn", hint) from None
    singles = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)
    forests = (
        *(ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
        *(ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor),
    )
    name = type(model).__name__
    if not isinstance(model, singles + forests):
        message = f"from_sklearn takes a decision tree, a random forest or extra trees, not {name}"
        raise InputError(message, _USE_TREPAN)
    if not hasattr(model, "tree_") and not hasattr(model, "estimators_"):
        raise InputError(f"this {name} is not fitted", "Call its fit first.")
    if model.n_outputs_ > 1:
        message = f"this {name} has {counted(model.n_outputs_, 'output')}"
        raise InputError(message, "Fit one model for each, and convert those.")
    trees = [x.tree_ for x in getattr(model, "estimators_", [model])]
    if (leaves := sum(x.n_leaves for x in trees)) > MAX_LEAVES:
        raise LimitError(
            f"the model has {leaves:,} leaves; the limit is {MAX_LEAVES:,}", _USE_TREPAN
        )
    return trees


def _truths(source: TableSource, names: list[str], used: list[int]) -> set[int]:
    table = read_table(source)
    return {x for x in used if infer_domain(table, table.require(names[x])) == Boolean()}


def _dummies(trees: list[Any], names: list[str]) -> set[int]:
    """A model does not remember which columns were True and False, but one-hot ones show.

    They stand together as colour_blue, colour_red, are cut only at ½, and exclude each other.
    """
    graded = {x for tree in trees for x in tree.feature[tree.threshold != 0.5].tolist()}
    found: set[int] = set()
    for _, run in groupby(range(len(names)), lambda x: names[x].partition("_")[:2]):
        group = set(run)
        if len(group) > 1 and not group & graded and all(_exclusive(x, group) for x in trees):
            found |= group
    return found


def _exclusive(tree: Any, group: set[int]) -> bool:
    """Whether no column of the group is tested where one of them is known to be true."""
    lefts, rights = tree.children_left.tolist(), tree.children_right.tolist()
    is_settled = [False] * tree.node_count
    for node, column in enumerate(tree.feature.tolist()):  # a parent comes before its children
        if column in group and is_settled[node]:
            return False
        if column >= 0:
            is_settled[lefts[node]] = is_settled[node]
            is_settled[rights[node]] = is_settled[node] or column in group
    return True


def _leaves(
    tree: Any, asked: dict[int, Attribute], categories: dict[int, Categories]
) -> Iterator[tuple[int, Condition]]:
    lefts, rights = tree.children_left.tolist(), tree.children_right.tolist()
    columns, thresholds = tree.feature.tolist(), tree.threshold.tolist()
    gaps_left = tree.missing_go_to_left.astype(bool).tolist()
    stack: list[tuple[int, dict[int, Extent]]] = [(0, {})]
    while stack:
        node, path = stack.pop()
        if lefts[node] < 0:
            yield node, all_of(x for extent in path.values() for x in extent.conditions)
            continue
        column = columns[node]
        low, high, gap, allowed, _ = path.get(column, Extent())
        gap_left, gap_right = gap and gaps_left[node], gap and not gaps_left[node]
        if column in categories:
            allowed = frozenset(categories[column].domain.values) if allowed is None else allowed
            sent = sent_left(tree, node, categories[column])
            left = Extent(gap=gap_left, categories=allowed & sent)
            right = Extent(gap=gap_right, categories=allowed - sent)
        else:
            bound = float64_bound(thresholds[node])
            left = Extent(low, min(high, bound), gap_left)
            right = Extent(max(low, bound), high, gap_right)
        for child, extent in ((rights[node], right), (lefts[node], left)):
            if (conditions := _conditions(asked[column], extent)) is not None:
                stack.append((child, path | {column: extent._replace(conditions=conditions)}))


def _conditions(attribute: Attribute, extent: Extent) -> tuple[Condition, ...] | None:
    """None if nothing can pass."""
    name, domain, known = attribute.name, attribute.domain, Known(attribute.name)
    tests: list[Condition]
    if isinstance(domain, Boolean | Choice):
        allowed = extent.categories
        if allowed is None:  # the model took False and True for numbers
            allowed = frozenset(x for x in (False, True) if extent.low < x <= extent.high)
        values = tuple(x for x in domain.values if x in allowed)
        test = (
            compare(name, "=", *values) if len(values) == 1 else Membership(Reference(name), values)
        )
        has_values, tests = bool(values), [] if values == domain.values else [test]
    else:
        has_values = extent.low < extent.high
        tests = [compare(name, ">", extent.low)] if math.isfinite(extent.low) else []
        tests += [compare(name, "≤", extent.high)] if math.isfinite(extent.high) else []
    if not has_values:
        return (Not(known),) if extent.gap else None
    if not extent.gap:
        return (known, *tests)
    return (any_of([all_of(tests), Not(known)]),) if tests else ()


def _verdict(tree: Any, leaf: int, labels: tuple[Any, ...]) -> tuple[Value, Any]:
    shares, weight = tree.value[leaf, 0].tolist(), float(tree.weighted_n_node_samples[leaf])
    if not labels:
        return shares[0], MeanSupport(weight, shares[0])
    counts = [float(f"{share * weight:.14g}") for share in shares]
    support = ClassSupport(tuple((x, y) for x, y in zip(labels, counts, strict=True) if y > 0))
    return labels[shares.index(max(shares))], support
