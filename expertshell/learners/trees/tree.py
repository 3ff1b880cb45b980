"""A tree while it is being learned: nodes, their tests, and the rows that reach them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from expertshell.learners.trees.binning import Floats, Inputs, Ints
from expertshell.tables.column import MISSING


class Sample(NamedTuple):
    """Rows of the table, and how much of each is here: all of it, if there are no weights."""

    rows: Ints
    weights: Floats | None = None

    def pick(self, which: np.ndarray) -> Sample:
        """The rows for which `which` is true."""
        weights = None if self.weights is None else self.weights.compress(which)
        return Sample(self.rows.compress(which), weights)

    def part(self, start: int, stop: int) -> Sample:
        weights = None if self.weights is None else self.weights[start:stop]
        return Sample(self.rows[start:stop], weights)

    def amounts(self) -> Floats:
        return np.ones(len(self.rows)) if self.weights is None else self.weights


NO_ROWS = Sample(np.empty(0, np.intp))


def pool(samples: Sequence[Sample]) -> Sample:
    if len(samples) == 1:
        return samples[0]
    rows = np.concatenate([sample.rows for sample in samples])
    if all(sample.weights is None for sample in samples):
        return Sample(rows)
    return Sample(rows, np.concatenate([sample.amounts() for sample in samples]))


class Threshold(NamedTuple):
    """`column ≤ value`, which holds for the codes up to `code`."""

    column: int
    code: int
    value: float

    @property
    def branches(self) -> int:
        return 2

    def answers(self, inputs: Inputs, rows: Ints) -> Ints:
        """The branch that each row takes, or MISSING."""
        codes = inputs.codes[self.column].take(rows)
        return np.where(codes == MISSING, MISSING, codes > self.code)


class Grouping(NamedTuple):
    """Every value of a column has its branch in `route`, whose last entry is for gaps."""

    column: int
    route: Ints
    branches: int

    def answers(self, inputs: Inputs, rows: Ints) -> Ints:
        answers: Ints = self.route.take(inputs.codes[self.column].take(rows))
        return answers


class Presence(NamedTuple):
    """`column IS KNOWN`, for a numeric column. Every row can answer it."""

    column: int

    @property
    def branches(self) -> int:
        return 2

    def answers(self, inputs: Inputs, rows: Ints) -> Ints:
        return np.isnan(inputs.numbers(self.column, rows)).astype(np.intp)


type Terms = tuple[tuple[int, float], ...]  # columns, with their coefficients


def weighted_sum(terms: Terms, inputs: Inputs, rows: Ints) -> Floats:
    """Added from the left, as the engine will, so that the two agree to the last bit."""
    total = np.zeros(len(rows))
    for column, coefficient in terms:
        total += coefficient * inputs.numbers(column, rows)
    return total


class Oblique(NamedTuple):
    """A weighted sum of columns `≤ value`."""

    terms: Terms
    value: float

    @property
    def branches(self) -> int:
        return 2

    def answers(self, inputs: Inputs, rows: Ints) -> Ints:
        total = weighted_sum(self.terms, inputs, rows)
        return np.where(np.isnan(total), MISSING, total > self.value)


type Test = Threshold | Grouping | Presence | Oblique


class Formula(NamedTuple):
    intercept: float
    terms: Terms


class Candidate(NamedTuple):
    """A column's best test at a node. Gain and price are per unit of the node's weight."""

    test: Test
    gain: float
    price: float  # what gain ratio charges for the choice of a cut
    ratio: float


class Contest(NamedTuple):
    """How a test was chosen: what the node held at the time, and every column's best."""

    sums: Floats
    candidates: list[Candidate]


class Split(NamedTuple):
    test: Test
    gain: float  # summed over the node's rows, so that it compares between nodes
    tried: float  # how many tests it was the best of
    contest: Contest | None = None


@dataclass(eq=False, slots=True)
class Node:
    """`sums` are the target's statistics over the node's rows. Only leaves keep the rows."""

    sums: Floats
    sample: Sample
    depth: int = 0
    split: Split | None = None
    children: Sequence[Node] = ()
    histogram: Floats | None = None  # of a large leaf that may yet be split
    formula: Formula | None = None  # of a leaf in a model tree

    def walk(self) -> Iterator[Node]:
        """The node and all below it, parents first."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    def bottom_up(self) -> list[Node]:
        return list(self.walk())[::-1]

    def leaves(self) -> list[Node]:
        return [node for node in self.walk() if not node.children]

    def gather(self) -> Sample:
        """The rows that reach the node."""
        return pool([leaf.sample for leaf in self.leaves()])

    def make_leaf(self) -> None:
        self.sample, self.split, self.children = self.gather(), None, ()


def divide(
    test: Test, inputs: Inputs, sample: Sample, shares: Floats | None = None
) -> list[Sample]:
    """The rows of each branch.

    A row that cannot answer goes down them all, weighted by each branch's share: by default its
    share of the rows that can.
    """
    if type(test) is Threshold and not inputs.has_gaps[test.column]:  # most nodes, kept quick
        above = inputs.codes[test.column].take(sample.rows) > test.code
        return [sample.pick(~above), sample.pick(above)]
    answers = test.answers(inputs, sample.rows)
    parts = [sample.pick(answers == branch) for branch in range(test.branches)]
    if sum([len(part.rows) for part in parts]) == len(answers):
        return parts
    unknown = sample.pick(answers == MISSING)
    if shares is None:
        shares = np.array([part.amounts().sum() for part in parts])
    return [
        pool([part, Sample(unknown.rows, unknown.amounts() * share)]) if share else part
        for part, share in zip(parts, shares / shares.sum(), strict=True)
    ]
