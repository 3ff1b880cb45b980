"""Sifting a block of rows through any rules, with a few operations on bit arrays for each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from expertshell.engine.blocks import Array, Block, Truths
from expertshell.model.conditions import Condition, conjuncts, names_in


class Sieve:
    """`levels` has the positions of the rules of each rank, and whether they can be rivals."""

    def __init__(
        self, conditions: Sequence[Condition], levels: Sequence[tuple[list[int], bool]]
    ) -> None:
        self._size, self._levels = len(conditions), levels
        interned: dict[Condition, Condition] = {}
        self._paths = [[interned.setdefault(x, x) for x in conjuncts(each)] for each in conditions]
        # Tests of one column run one after the other, while it is in the processor's cache.
        self._tests = sorted(interned, key=names_in)
        self._shared = [0, *(_common_prefix(*pair) for pair in pairwise(self._paths))]
        counts = np.arange(self._size + 1)
        self._from_gray = np.zeros(1 << self._size.bit_length(), np.intp)
        self._from_gray[counts ^ counts >> 1] = self._size - counts

    def first_possible(self, block: Block) -> tuple[Array, Array]:
        """For each row the first rule that is not false, and whether it is open or has a rival.

        `seen` turns on at that rule and stays on, so counting the rules at which it is on gives
        the rule's position. The count is kept in Gray code, where a step flips just one bit.
        """
        seen, doubt = block.constant(False).true, block.constant(False).true
        planes = [seen.copy() for _ in range(self._size.bit_length())]
        truths = self.truths(block)
        for level, is_contested in self._levels:
            if is_contested:
                unranked, rivals = ~seen, np.zeros_like(seen)
            for position in level:
                true, possible = next(truths)
                if true is not possible:
                    doubt |= (true ^ possible) & ~seen
                if is_contested:
                    rivals |= possible & seen
                seen |= possible
                count = self._size - position
                planes[(count & -count).bit_length() - 1] ^= seen
            if is_contested:
                doubt |= rivals & unranked
        gray = np.zeros(block.size, np.min_scalar_type(len(self._from_gray) - 1))
        for plane in reversed(planes):
            gray += gray
            gray += block.unpack(plane).view(np.uint8)
        return self._from_gray.take(gray), block.unpack(doubt)

    def truths(self, block: Block) -> Iterator[Truths]:
        """Each rule's truth. It goes on from the tests that it shares with the rule before it."""
        for test in self._tests:
            block.truths(test)
        prefixes: list[Truths] = []
        for path, shared in zip(self._paths, self._shared, strict=False):
            del prefixes[shared:]
            for test in path[shared:]:
                truths = block.truths(test)
                prefixes.append(prefixes[-1] & truths if prefixes else truths)
            yield prefixes[-1] if prefixes else block.constant(True)


def _common_prefix(one: list[Condition], other: list[Condition]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((x for x, pair in pairs if pair[0] is not pair[1]), min(len(one), len(other)))
