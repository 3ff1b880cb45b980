"""Asking many voters at once, for a block of rows.

This is the index in bulk, as in QuickScorer (Lucchese and others, 2015). A column is cut into
cells, within which no test changes. A table gives the rules that hold in each cell, one bit a
rule, for many voters side by side; the AND of one line for each column leaves each voter's rule.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from expertshell.engine import estimates
from expertshell.engine.blocks import Array, Block, Truths, as_number
from expertshell.engine.evaluation import Evaluator
from expertshell.engine.index import Interval, region
from expertshell.model.conditions import (
    And,
    AtLeast,
    Condition,
    Known,
    Not,
    Or,
    children,
    conjuncts,
    distinct_tests,
    names_in,
)
from expertshell.model.domains import Anything, Text
from expertshell.model.rules import Rule
from expertshell.tables.column import MISSING, Column

_MAX_RULES = 1024  # of one voter: the cost grows with them, and that of a descent does not
_LINE = 256  # bytes, so that the tables of one panel stay in the cache
_ROWS = 8192


class _Cells(NamedTuple):
    """Which of a voter's rules hold in each cell of a column. The last cell is the unknown."""

    cuts: Array  # none for a choice, whose cells are its values and then any other
    true: Array  # cells × rules
    possible: Array


class Poll:
    """`ballots` has, for each voter, what each of its rules adds to a row's totals."""

    def __init__(self, voters: Sequence[dict[str, _Cells]], ballots: Sequence[Array]) -> None:
        self._count, self._width = len(voters), ballots[0].shape[1]
        self._cuts: dict[str, Array] = {}
        self._unknown: dict[str, int] = {}  # the last cell of each choice
        for name in dict.fromkeys(name for voter in voters for name in voter):
            own = [voter[name] for voter in voters if name in voter]
            self._cuts[name] = np.unique(np.concatenate([cells.cuts for cells in own]))
            self._unknown[name] = len(own[0].true) - 1
        word = np.min_scalar_type((1 << min(64, max(map(len, ballots)))) - 1)
        step = max(1, _LINE // word.itemsize // -(-max(map(len, ballots)) // 64))
        self._panels = [
            _Panel(voters[x : x + step], ballots[x : x + step], self._cuts, word)
            for x in range(0, len(voters), step)
        ]

    def totals(self, block: Block) -> tuple[Array, Array]:
        """The sum of the ballots for each row, and whether some voter had no true rule."""
        cells = {name: self._cells(name, block[name].data) for name in self._cuts}
        totals = np.zeros((block.size, _padded(self._width + 1)))
        for panel in self._panels:
            panel.add(cells, totals)
        return totals[:, : self._width], totals[:, -1] < self._count

    def _cells(self, name: str, data: Array) -> Array:
        if len(cuts := self._cuts[name]):
            return np.searchsorted(cuts, data, "right")  # NaN sorts after the last cut, infinity
        unknown = self._unknown[name]
        return np.where(data == MISSING, unknown, np.minimum(data.astype(np.intp), unknown - 1))


class _Panel:
    """Some voters. Each has one word of the line, or several if it has more than 64 rules."""

    def __init__(
        self,
        voters: Sequence[dict[str, _Cells]],
        ballots: Sequence[Array],
        all_cuts: dict[str, Array],
        word: np.dtype[np.unsignedinteger],
    ) -> None:
        size = word.itemsize * 8
        ends = np.cumsum([-(-len(x) // size) * size for x in ballots])
        places = [slice(x, x + len(y)) for x, y in zip([0, *ends], ballots, strict=False)]
        used = np.zeros(ends[-1], np.bool_)
        added = np.zeros((ends[-1], _padded(ballots[0].shape[1] + 1)))
        for place, ballot in zip(places, ballots, strict=True):
            used[place], added[place, : ballot.shape[1]], added[place, -1] = True, ballot, 1
        # After each word's rules comes a line of noughts, for when none of them is true.
        self._added = np.pad(added.reshape(-1, size, added.shape[1]), [(0, 0), (0, 1), (0, 0)])
        self._word = word.newbyteorder("<")
        self._all = self._packed(used)
        self._tables: dict[str, tuple[Array | None, Array]] = {}
        for name in dict.fromkeys(name for voter in voters for name in voter):
            own = [(x, y[name]) for x, y in zip(places, voters, strict=True) if name in y]
            cuts = np.unique(np.concatenate([cells.cuts for _, cells in own]))
            true = np.tile(used, (len(cuts) + 1 if len(cuts) else len(own[0][1].true), 1))
            for place, cells in own:
                true[:, place] = cells.true[_coarser(cells.cuts, cuts)] if len(cuts) else cells.true
            lines = _coarser(cuts, all_cuts[name]) if len(cuts) else None
            self._tables[name] = lines, self._packed(true)

    def add(self, cells: dict[str, Array], totals: Array) -> None:
        lookups = [
            (table, cells[name] if lines is None else lines.take(cells[name]))
            for name, (lines, table) in self._tables.items()
        ]
        for start in range(0, len(totals), _ROWS):
            rows = slice(start, start + _ROWS)
            part = totals[rows]
            true = np.tile(self._all, (len(part), 1))
            for table, lines in lookups:
                true &= table.take(lines[rows], axis=0, mode="wrap")
            true -= 1  # the bits below the one that was set, or all of them
            for added, rules in zip(self._added, np.bitwise_count(true).T, strict=True):
                part += added.take(rules, axis=0, mode="wrap")

    def _packed(self, true: Array) -> Array:
        return np.packbits(true, axis=-1, bitorder="little").view(self._word)


def find_poll(
    evaluator: Evaluator, voters: Sequence[Sequence[Rule]], ballots: Sequence[Array]
) -> Poll | None:
    """None unless each test is about one attribute, and a voter's true rule never has a rival."""
    tabulated = []
    for rules in voters:
        cells = _tabulate(evaluator, rules) if len(rules) <= _MAX_RULES else None
        if cells is None or _overlap(cells, len(rules)):
            return None
        tabulated.append(cells)
    return Poll(tabulated, ballots)


def _tabulate(evaluator: Evaluator, rules: Sequence[Rule]) -> dict[str, _Cells] | None:
    subjects: dict[int, str] = {}
    bounds: dict[str, set[float]] = defaultdict(set)
    for test in distinct_tests(rule.condition for rule in rules):
        name, *others = names_in(test) or ["", ""]
        found = [region(evaluator.base, x) for x in _atoms(test) if type(x) is not Known]
        if others or None in found or not _has_cells(evaluator, name):
            return None
        subjects[id(test)] = name
        ends = (end for x in found if x and isinstance(x[1], Interval) for end in x[1])
        bounds[name].update(as_number(end) for end in ends if end is not None)
    tests: dict[str, dict[int, list[Condition]]] = {name: defaultdict(list) for name in bounds}
    for position, rule in enumerate(rules):
        for test in conjuncts(rule.condition):
            tests[subjects[id(test)]][position].append(test)
    return {x: _try_cells(evaluator, x, bounds[x], tests[x], len(rules)) for x in bounds}


def _try_cells(
    evaluator: Evaluator,
    name: str,
    bounds: set[float],
    tests: dict[int, list[Condition]],
    rules: int,
) -> _Cells:
    """The tests are run on one value from each cell."""
    if labels := estimates.classes(evaluator.base.attribute[name].domain):
        cuts, column = np.zeros(0), Column(np.array([*range(len(labels) + 1), MISSING]), labels)
    else:
        cuts = np.array(sorted(bounds | {np.inf}))
        column = Column(np.array([-np.inf, *cuts[:-1], np.nan]), None)
    block = Block(evaluator, {name: column}, slice(None), len(column.data))
    truths = [block.constant(True)] * rules
    for position, own in tests.items():
        truths[position] = reduce(Truths.__and__, map(block.truths, own))
    return _Cells(cuts, *(block.unpack(np.array(x)).T for x in zip(*truths, strict=True)))


def _has_cells(evaluator: Evaluator, name: str) -> bool:
    return not isinstance(evaluator.base.attribute[name].domain, Text | Anything)


def _atoms(test: Condition) -> Iterator[Condition]:
    if isinstance(test, Not | And | Or | AtLeast):
        for part in children(test):
            yield from _atoms(part)  # type: ignore[arg-type]
    else:
        yield test


def _overlap(voter: dict[str, _Cells], rules: int) -> bool:
    """Whether one rule can be true where another is not false."""
    rivals = np.packbits(~np.eye(rules, dtype=np.bool_), axis=1)
    for _, true, possible in voter.values():
        sets = np.packbits(possible, axis=1)
        rivals &= reduce(np.bitwise_or, map(np.outer, true, sets))
    return bool(rivals.any())


def _coarser(cuts: Array, finer: Array) -> Array:
    """For each cell that the finer cuts make, the cell of these that it lies in."""
    return np.searchsorted(cuts, [-np.inf, *finer], "right")


def _padded(width: int) -> int:
    """NumPy copies lines of 2 or 4 numbers more quickly than lines of 3."""
    return width + (width == 3)
