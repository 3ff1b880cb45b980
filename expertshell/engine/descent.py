"""Sending a block of rows down the tree that a large set of disjoint rules forms."""

import numpy as np

from expertshell.engine.blocks import Array, Block
from expertshell.engine.forks import MAX_DEPTH, Tree
from expertshell.tables.column import MISSING

_ROWS = 32_768  # at a time: few enough for the cache, and enough for threads to pay


class Descent:
    """Node i's children are `left[i]` and the node after it. A leaf leads to itself."""

    def __init__(self, tree: Tree, rules: int) -> None:
        nodes, widths = tree
        self._widths = {fork.name: widths[fork.name] for fork, _ in nodes if fork}
        rows = {name: row for row, name in enumerate(self._widths, 1)}  # row 0 is all noughts
        self._is_fork = np.array([fork is not None for fork, _ in nodes])
        links = np.array([link for _, link in nodes], np.intp)
        self._rule = rules - 1 - links  # in bulk the strongest comes first, and no rule last
        self._left = np.where(self._is_fork, links, np.arange(len(nodes)))
        self._start = np.array([rows[fork.name] * _ROWS if fork else 0 for fork, _ in nodes])
        self._cut = np.array([fork.cut if fork else np.inf for fork, _ in nodes], np.float64)
        tables = [
            [code in fork.codes for code in range(widths[fork.name])] if fork else []
            for fork, _ in nodes
        ]
        self._is_coded = np.array([bool(table) for table in tables], np.float64)
        self._goes_right = np.array([False, *(x for table in tables for x in table)])
        self._table = np.cumsum([1, *map(len, tables[:-1])]) * (self._is_coded > 0)

    def first_possible(self, block: Block) -> tuple[Array, Array]:
        """For each row its rule, and whether it met an unknown on the way."""
        leaves, doubt = np.empty(block.size, np.intp), np.zeros(block.size, np.bool_)
        cells = np.zeros((len(self._widths) + 1, _ROWS))
        for start in range(0, block.size, _ROWS):
            part = slice(start, min(block.size, start + _ROWS))
            for row, name in zip(cells[1:, : part.stop - start], self._widths, strict=True):
                row[:] = data = block[name].data[part]
                if width := self._widths[name]:
                    np.minimum(row, width - 1, out=row)
                    row[data == MISSING] = np.nan
            self._descend(cells.ravel(), leaves[part], doubt[part])
        return self._rule.take(leaves), doubt

    def _descend(self, cells: Array, leaves: Array, doubt: Array) -> None:
        """All the rows go down one level at a time. `wrap` spares `take` its bounds check."""
        rows, node = np.arange(len(leaves)), np.zeros(len(leaves), np.intp)
        has_gaps = np.isnan(cells.min())
        for depth in range(1, MAX_DEPTH + 1):
            values = cells.take(self._start.take(node, mode="wrap") + rows, mode="wrap")
            if has_gaps:
                gaps = np.flatnonzero(np.isnan(values))
                doubt[rows[gaps]], values[gaps] = True, 0
            right = values >= self._cut.take(node, mode="wrap")
            if len(self._goes_right) > 1:
                codes = (values * self._is_coded.take(node, mode="wrap")).astype(np.intp)
                right |= self._goes_right.take(codes + self._table.take(node, mode="wrap"))
            node = self._left.take(node, mode="wrap")
            node += right
            under_way = self._is_fork.take(node, mode="wrap") if depth % 2 == 0 else None
            if under_way is not None and np.count_nonzero(under_way) < 0.6 * len(rows):
                leaves[rows] = node
                keep = np.flatnonzero(under_way)
                rows, node = rows.take(keep), node.take(keep)
                if not len(keep):
                    return
