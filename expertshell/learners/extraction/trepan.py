"""TREPAN (Craven and Shavlik, 1996): a tree of m-of-n tests, grown by asking an oracle."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from expertshell.learners.extraction.literals import Grid, quantile_edges
from expertshell.learners.extraction.m_of_n import MOfN, Search, satisfy, significant_gain
from expertshell.learners.extraction.sampling import Marginals, Sampler
from expertshell.learners.options import Settings
from expertshell.learners.progress import Meter
from expertshell.learners.trees.binning import Floats, Inputs, Ints
from expertshell.learners.trees.criteria import Entropy, Misclassification
from expertshell.model.errors import LimitError

BINS = 256
MAX_CELLS = 50_000_000  # min_samples × columns
MOST_REAL_ROWS = 20_000
RESERVE = 30  # mixed rows made beforehand, as a multiple of min_samples
IMPURITY = 0.002  # a leaf is of one class if, at 99% confidence, less than this is of others
Z_99 = 2.326
GAIN_PRICE = 0.002  # the share of a node's entropy that each literal must gain
ERROR_PRICE = 0.0012  # the share of a lone leaf's error that each literal must mend in the end
PASSES = 2

type Ask = Callable[[Ints], Ints]  # donors, column by row → the oracle's class for each row


class Rows(NamedTuple):
    """Labelled rows, and the share of all cases that each stands for."""

    cells: Ints
    labels: Ints
    weights: Floats

    def pick(self, which: np.ndarray) -> Rows:
        return Rows(self.cells.compress(which, axis=1), self.labels[which], self.weights[which])


def pooled(parts: list[Rows]) -> Rows:
    return Rows(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


@dataclass(eq=False)
class Node:
    rows: Rows
    label: int = 0
    test: MOfN | None = None
    children: list[Node] = field(default_factory=list)  # where the test holds, and where not

    def __post_init__(self) -> None:
        self.take(self.rows)

    def take(self, rows: Rows) -> None:
        self.rows = rows
        if len(rows.labels):
            self.label = int(np.bincount(rows.labels, rows.weights).argmax())

    @property
    def error(self) -> float:
        """reach × (1 − fidelity), were the node a leaf."""
        return float(self.rows.weights @ (self.rows.labels != self.label))

    def leaves(self) -> list[Node]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def tests(self) -> int:
        """How many there are once the subtrees that give one class are merged."""
        is_mixed = len({leaf.label for leaf in self.leaves()}) > 1
        return 1 + sum(child.tests() for child in self.children) if is_mixed else 0

    def classify(self, grid: Grid, cells: Ints) -> Ints:
        if self.test is None:
            return np.full(cells.shape[1], self.label)
        yes, no = (child.classify(grid, cells) for child in self.children)
        return np.where(self.test.holds(grid, cells), yes, no)


class Place(NamedTuple):
    """What a leaf needs in order to draw more rows."""

    path: tuple[MOfN, ...]
    model: Marginals


class Trepan:
    def __init__(self, inputs: Inputs, ask: Ask, settings: Settings) -> None:
        if settings.min_samples * len(inputs.features) > MAX_CELLS:
            most = MAX_CELLS // len(inputs.features)
            raise LimitError(f"for so many columns, the limit of min_samples is {most:,}")
        self.ask, self.settings = ask, settings
        rng = np.random.default_rng(settings.seed)
        self.real = np.sort(rng.permutation(inputs.rows)[:MOST_REAL_ROWS])
        columns = range(len(inputs.features))
        self.grid = grid = Grid(inputs, [quantile_edges(inputs, x, BINS) for x in columns])
        self.model = Marginals(inputs, grid, self.real)
        reserve = RESERVE * settings.min_samples
        self.sampler = Sampler(inputs, grid, self.real, settings.mixing, reserve, rng)
        self.least_gain = significant_gain(settings.significance, sum(grid.sizes))

    def grow(self, meter: Meter) -> Node:
        """Expand the leaf with most to gain, until the size or the fidelity is reached."""
        labels = self.ask(np.tile(self.real, (len(self.grid.sizes), 1)))
        root = Node(Rows(self.model.cells, labels, np.full(len(labels), 1 / len(labels))))
        waiting = {root: Place((), self.model)}
        self._top_up(root, waiting[root])
        limit = self.settings.max_tests
        for _ in range(3 * limit):  # tests that part no classes are merged away, and not counted
            if not waiting or root.tests() >= limit or self._is_faithful(root):
                break
            leaf = max(waiting, key=lambda x: x.error)
            children = dict(self._expand(leaf, waiting.pop(leaf)))
            if root.tests() > limit:
                leaf.test, leaf.children = None, []
            else:
                waiting |= children
            meter.show(root.tests() / (limit + 3))
        rows = pooled([leaf.rows for leaf in root.leaves()])
        price = ERROR_PRICE * self.settings.price * root.error
        for _ in range(PASSES):
            self._refine(root, rows, price)
        self._prune(root, rows, price)
        return root

    def _is_faithful(self, root: Node) -> bool:
        target = self.settings.fidelity
        return target is not None and 1 - sum(x.error for x in root.leaves()) >= target

    def _expand(self, leaf: Node, place: Place) -> Iterator[tuple[Node, Place]]:
        real = self.real[satisfy(place.path, self.grid, self.model.cells)]
        place = place._replace(model=place.model.localised(real, place.path))
        self._top_up(leaf, place)
        if _is_pure(leaf) or (test := self._best_test(leaf.rows)) is None:
            return
        holds = test.holds(self.grid, leaf.rows.cells)
        leaf.test, leaf.children = test, [Node(leaf.rows.pick(x)) for x in (holds, ~holds)]
        for child, turn in zip(leaf.children, (test, test.negated(self.grid)), strict=True):
            yield child, place._replace(path=(*place.path, turn))

    def _top_up(self, leaf: Node, place: Place) -> None:
        """Bring a leaf up to min_samples rows. Together they stand for as many cases as before."""
        lacking = self.settings.min_samples - len(leaf.rows.labels)
        if lacking > 0 and (donors := self.sampler.draw(place.model, place.path, lacking)).size:
            drawn = Rows(self.grid.cells(donors), self.ask(donors), np.zeros(donors.shape[1]))
            rows, reach = pooled([leaf.rows, drawn]), leaf.rows.weights.sum()
            leaf.take(rows._replace(weights=np.full(len(rows.labels), reach / len(rows.labels))))

    def _best_test(self, rows: Rows) -> MOfN | None:
        entropy = float(Entropy().impurity(np.bincount(rows.labels).astype(float)))
        price = max(self.least_gain, GAIN_PRICE * self.settings.price * entropy)
        ones, most = np.ones(len(rows.labels)), self.settings.max_literals
        return Search(self.grid, rows.cells, rows.labels, ones, Entropy(), price, most).best()

    def _refine(self, node: Node, rows: Rows, price: float) -> None:
        """Fit each test again, to the rows that only one of its two subtrees gets right."""
        node.take(rows)
        if node.test is None:
            return
        yes, no = (x.classify(self.grid, rows.cells) == rows.labels for x in node.children)
        at_stake = rows._replace(labels=yes.astype(int)).pick(yes != no)
        if len(np.unique(at_stake.labels)) == 2:
            unit = at_stake.weights.mean()
            cells, labels, weights = at_stake
            most = self.settings.max_literals
            search = Search(
                self.grid, cells, labels, weights / unit, _Misrouted(), price / unit, most
            )
            node.test = search.revised(node.test).test
        holds = node.test.holds(self.grid, rows.cells)
        for child, which in zip(node.children, (holds, ~holds), strict=True):
            self._refine(child, rows.pick(which), price)

    def _prune(self, node: Node, rows: Rows, price: float) -> float:
        """Merge the subtrees that do not earn their literals. Returns the error and the price."""
        node.take(rows)
        if node.test is None:
            return node.error
        holds = node.test.holds(self.grid, rows.cells)
        cost = price * len(node.test.literals)
        for child, which in zip(node.children, (holds, ~holds), strict=True):
            cost += self._prune(child, rows.pick(which), price)
        if cost >= node.error or not node.tests():
            node.test, node.children = None, []
        return cost if node.test else node.error


class _Misrouted(Misclassification):
    """Rows of class 1 belong on the true side, and those of class 0 on the other."""

    def remainder(self, left: Floats, right: Floats) -> Floats:
        return np.asarray(left[0] + right[1])


def _is_pure(leaf: Node) -> bool:
    """By Wilson's upper bound on the share of the other classes."""
    rows, z = len(leaf.rows.labels), Z_99
    others = int(np.count_nonzero(leaf.rows.labels != leaf.label))
    spread = z * math.sqrt(others * (rows - others) / rows + z**2 / 4)
    return not others or (others + z**2 / 2 + spread) / (rows + z**2) < IMPURITY
