"""A network whose units take a few values each, and the exact rules of such units.

Variables are numbered: first the input columns, whose values are their bins, then the units.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import accumulate, islice, pairwise
from operator import and_, or_
from typing import Any, NamedTuple

import numpy as np

from expertshell.learners.compact.clauses import Mask
from expertshell.learners.extraction.literals import Literal
from expertshell.learners.trees.binning import Floats, Ints
from expertshell.model.errors import LimitError

MAX_RULES = 2000  # for one value of one unit
MAX_COMBINATIONS = 2**20
SEEDS = 30
USE_TREPAN = "Use the method trepan, which only asks the model, and whose size is yours to set."

type Cube = tuple[Literal, ...]  # a conjunction
type Values = dict[int, Any]  # by variable, an array of its values


class Unit(NamedTuple):
    """Its value is how many `cuts` its sum exceeds or, if it has several sums, the largest's."""

    terms: Mapping[int, Floats]  # by variable: what each of its values adds to each sum
    bias: Floats
    cuts: tuple[float, ...] = ()

    @property
    def size(self) -> int:
        return len(self.cuts) + 1 if len(self.bias) == 1 else len(self.bias)

    @property
    def tie(self) -> float:
        """Sums this close are equal, so that 0.1 + 0.2 does not exceed 0.3."""
        most = sum(float(np.abs(term).max()) for term in self.terms.values())
        return 2 * (len(self.terms) + 1) * math.ulp(1) * most

    def value(self, values: Values) -> Ints:
        sums = (
            sum((term[values[x], k] for x, term in self.terms.items()), bias)
            for k, bias in enumerate(self.bias)
        )
        best = next(sums)
        if len(self.bias) == 1:
            return np.asarray(np.searchsorted(self.cuts, best - self.tie))
        winner = np.zeros(np.shape(best), int)
        for k, rival in enumerate(sums, 1):
            winner, best = np.where(rival > best + self.tie, k, winner), np.maximum(best, rival)
        return winner


class Network(NamedTuple):
    inputs: Sequence[int]  # how many values each has
    units: Sequence[Unit]  # each after those that it reads; the output is last

    @property
    def sizes(self) -> list[int]:
        return [*self.inputs, *(unit.size for unit in self.units)]

    @property
    def output(self) -> int:
        return len(self.inputs) + len(self.units) - 1

    def unit(self, variable: int) -> Unit:
        return self.units[variable - len(self.inputs)]

    def ancestry(self, variable: int) -> list[int]:
        """The variable and all that it depends on, in order."""
        found = {variable}
        for other in range(variable, len(self.inputs) - 1, -1):
            found |= self.unit(other).terms.keys() if other in found else set()
        return sorted(found)

    def value(self, variable: int, values: Values) -> Ints:
        """Works out what is missing on the way, and leaves it in `values`."""
        if variable not in values:
            for source in self.unit(variable).terms:
                self.value(source, values)
            values[variable] = self.unit(variable).value(values)
        return np.asarray(values[variable])


def minimal_rules(unit: Unit) -> list[Cube]:
    """Every way to exceed a threshold unit's cut from which nothing can be left out."""
    cubes = list(islice(_sufficient(unit), MAX_RULES + 1))
    if len(cubes) > MAX_RULES:
        raise _too_many_rules()
    return sorted(cubes, key=lambda cube: (len(cube), [x.column for x in cube]))


def _sufficient(unit: Unit) -> Iterator[Cube]:
    """Each variable is held to some level or better. The last step up must be needed by all."""
    scores = {x: term[:, 0] - term.min() for x, term in unit.terms.items()}
    ladders = [(x, np.unique(y).tolist()) for x, y in scores.items() if y.any()]
    ladders.sort(key=lambda pair: -pair[1][-1])
    floor = unit.bias.item() + sum(float(term.min()) for term in unit.terms.values())
    ahead = [*accumulate((levels[-1] for _, levels in reversed(ladders)), initial=0.0)][::-1]
    stack: list[tuple[int, float, float, Cube]] = [
        (0, unit.cuts[0] + unit.tie - floor, math.inf, ())
    ]
    for _ in range(1000 * MAX_RULES):
        if not stack:
            return
        place, wanting, least_step, cube = stack.pop()
        if wanting < 0:
            if wanting + least_step >= 0:
                yield tuple(sorted(cube))
        elif ahead[place] > wanting:
            variable, levels = ladders[place]
            stack.append((place + 1, wanting, least_step, cube))
            for lower, level in pairwise(levels):
                passing = frozenset(np.flatnonzero(scores[variable] >= level).tolist())
                longer = (*cube, Literal(variable, passing))
                stack.append((place + 1, wanting - level, min(least_step, level - lower), longer))
    raise _too_many_rules()


class TruthTable:
    """A variable's value for every combination of some others. Sets of lines are big integers.

    Given the cases `seen`, those are the lines, and other combinations may go either way.
    """

    def __init__(
        self, network: Network, variable: int, sources: Sequence[int], seen: Values | None = None
    ) -> None:
        self.sources, sizes = sources, [network.sizes[x] for x in sources]
        if not seen and math.prod(sizes) > MAX_COMBINATIONS:
            message = f"the rules of {len(sources)} inputs would need over {MAX_COMBINATIONS:,}"
            raise LimitError(f"{message} combinations to be listed, which is the limit", USE_TREPAN)
        self.shape = seen[0].shape if seen else tuple(sizes)
        axes = [seen[x] for x in sources] if seen else np.indices(sizes, sparse=True)
        self.outcomes = network.value(variable, dict(zip(sources, axes, strict=True)))
        self.lines = [
            [self._set(axis == x) for x in range(size)]
            for axis, size in zip(axes, sizes, strict=True)
        ]
        self.everything = (1 << math.prod(self.shape)) - 1

    def cover(self, value: int) -> list[Cube]:
        """Rules for one value, none of which can be widened or spared."""
        left = needed = self._set(self.outcomes == value)
        found: list[tuple[Cube, int]] = []
        while left:
            if len(found) == MAX_RULES:
                raise _too_many_rules()
            rules = [self._widened(x, self.everything ^ needed) for x in self._seeds(left)]
            found.append(max(rules, key=lambda rule: (rule[1] & left).bit_count()))
            left &= ~found[-1][1]
        found.sort(key=lambda pair: -(pair[1] & needed).bit_count())
        kept, later = [], 0
        earlier = list(accumulate((lines for _, lines in found), or_, initial=0))[:-1]
        for (cube, lines), before in zip(reversed(found), reversed(earlier), strict=True):
            if lines & needed & ~(before | later):
                kept.append(cube)
                later |= lines
        return kept[::-1]

    def _seeds(self, lines: int) -> Iterator[int]:
        """Some of these lines to start a rule from: fewer where the table is long."""
        for _ in range(min(SEEDS, 1 + 2**16 // self.everything.bit_length())):
            if lines:
                yield (line := 1 << lines.bit_length() - 1)
                lines ^= line

    def _widened(self, line: int, forbidden: int) -> tuple[Cube, int]:
        """From one line, drop every variable that can go, then admit more values of the rest."""
        held = [next(lines for lines in by_value if lines & line) for by_value in self.lines]
        cube = []
        for may_admit in (False, True):
            after = [*accumulate(reversed(held), and_, initial=self.everything)][-2::-1]
            before = forbidden
            for place, others in enumerate(after):
                risked = before & others
                if not risked:
                    held[place] = self.everything
                elif may_admit:
                    safe = [x for x, lines in enumerate(self.lines[place]) if not lines & risked]
                    held[place] = reduce(or_, (self.lines[place][x] for x in safe))
                    cube.append(Literal(self.sources[place], frozenset(safe)))
                before &= held[place]
        return tuple(cube), reduce(and_, held, self.everything)

    def _set(self, which: Mask) -> int:
        bits = np.packbits(np.broadcast_to(which, self.shape).ravel(), bitorder="little")
        return int.from_bytes(bits.tobytes(), "little")


def _too_many_rules() -> LimitError:
    return LimitError(
        f"the exact rules are too many to list: the limit is {MAX_RULES:,}", USE_TREPAN
    )
