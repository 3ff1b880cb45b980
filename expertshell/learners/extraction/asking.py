"""Method `trepan`: from a table and an oracle to an ordered list of rules, and its report."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.extraction.coding import class_order
from expertshell.learners.extraction.fidelity import hold_out, inputs_of, measure
from expertshell.learners.extraction.literals import Grid, Literal, merged
from expertshell.learners.extraction.m_of_n import MOfN
from expertshell.learners.extraction.trepan import Ask, Node, Trepan
from expertshell.learners.findings import Findings
from expertshell.learners.options import Settings
from expertshell.learners.oracle import Oracle
from expertshell.learners.progress import Meter, Progress
from expertshell.learners.trees.binning import Floats, Ints, Kind
from expertshell.learners.trees.decimals import significant
from expertshell.model.base import RuleBase
from expertshell.model.conditions import AtLeast, Condition, Constant, all_of, any_of, names_in
from expertshell.model.errors import InputError
from expertshell.model.rules import Assignment, ClassSupport, Policy, Rule
from expertshell.tables import MISSING

HIDDEN_UNITS = 10
NETWORK_ROWS = 20_000


def learn_trepan(examples: Examples, settings: Settings, progress: Progress | None) -> Findings:
    working, measured, repeats = hold_out(examples, settings)
    table, meter, notes, batches = examples.table, Meter(progress), [], []
    if settings.oracle is None:
        oracle = train_network(examples, working, settings.seed)
        notes.append(f"Without an oracle, trained a network of {HIDDEN_UNITS} hidden units to ask.")
    else:
        oracle = Oracle(settings.oracle, examples, table, settings.source).classes

    def ask(donors: Ints) -> Ints:
        batches.append(donors.shape[1])
        return oracle(working[donors])

    trepan = Trepan(inputs_of(examples.inputs, working), ask, settings)
    root = trepan.grow(meter)
    base = write(root, trepan.grid, examples, len(working))
    report = measure(
        base,
        table.take(measured),
        examples.labels,
        oracle(np.tile(measured, (len(examples.inputs.features), 1))),
        examples.answers[measured],
        held_out=measured is not working,
        repeats=repeats,
        queries=sum(batches),
        tests=root.tests(),
    )
    meter.finish()
    return Findings(base, None, report, notes)


def train_network(examples: Examples, rows: Ints, seed: int) -> Ask:
    """A scikit-learn network on one-hot categories and on median-filled, scaled numbers."""
    try:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier
    except ImportError:
        hint = "Name an oracle, or install it: pip install 'expertshell[sklearn]'"
        raise InputError("trepan needs scikit-learn to train a network", hint) from None
    inputs = examples.inputs

    def encoded(column: int, donors: Ints) -> Floats:
        feature, codes = inputs.features[column], inputs.codes[column]
        if feature.kind is not Kind.NUMBER:
            return np.asarray(codes[donors, None] == np.arange(MISSING, feature.size), float)
        numbers = feature.numbers / np.abs(feature.numbers).max()
        known = numbers[codes[codes != MISSING]]
        filled = np.append(numbers, np.median(known))[codes[donors, None]]
        return np.asarray((filled - known.mean()) / known.std())

    def matrix(donors: Ints) -> Floats:
        return np.hstack([encoded(*pair) for pair in enumerate(donors)])

    rows = np.random.default_rng(seed).permutation(rows)[:NETWORK_ROWS]
    network = MLPClassifier(
        (HIDDEN_UNITS,), solver="lbfgs", alpha=min(3, len(rows) / 200), random_state=seed % 2**32
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(matrix(np.tile(rows, (len(inputs.features), 1))), examples.answers[rows])
    return lambda donors: network.predict(matrix(donors))


def write(root: Node, grid: Grid, examples: Examples, real_rows: int) -> RuleBase:
    """`SUPPORT` is the oracle's classes among all the rows asked about, scaled to the real ones."""
    rules, labels = [], examples.labels
    for leaf, path in _in_order(root, (), grid, class_order(examples).tolist()):
        counts = np.bincount(leaf.rows.labels, leaf.rows.weights * real_rows, len(labels)).tolist()
        support = [(x, significant(y, 3)) for x, y in zip(labels, counts, strict=True) if y >= 0.01]
        conclusion = Assignment(examples.goal.name, Constant(labels[leaf.label]))
        rules.append(Rule(_premise(path, grid), conclusion, support=ClassSupport(tuple(support))))
    used = {name for rule in rules for name in names_in(rule.condition)}
    *inputs, goal = examples.attributes(x for x, y in enumerate(grid.features) if y.name in used)
    return RuleBase((*inputs, replace(goal, policy=Policy.ORDER)), tuple(rules))


def _in_order(
    node: Node, path: tuple[MOfN, ...], grid: Grid, defaults: list[int]
) -> Iterator[tuple[Node, tuple[MOfN, ...]]]:
    """The smaller branch comes first. The other then need not repeat that the test failed.

    Of two that are equal, the one whose class makes the better default comes last.
    """
    if node.test is None:
        yield node, path
        return
    (yes, no), test = node.children, node.test
    if min(yes, no, key=lambda x: (len(x.leaves()), -defaults.index(x.label))) is no:
        yes, no, test = no, yes, test.negated(grid)
    yield from _in_order(yes, (*path, test), grid, defaults)
    yield from _in_order(no, path, grid, defaults)


def _premise(path: tuple[MOfN, ...], grid: Grid) -> Condition:
    required: list[Literal] = []
    quorums: list[Condition] = []
    for m, literals in path:
        if m == len(literals):
            required += literals
        else:
            parts = tuple(map(grid.condition, literals))
            quorums.append(any_of(parts) if m == 1 else AtLeast(m, parts))
    return all_of([*map(grid.condition, merged(required)), *quorums])
