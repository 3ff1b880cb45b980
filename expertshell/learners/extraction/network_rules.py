"""A network as a rule base. Local rules chain through its hidden units; global rules do not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from expertshell.learners.extraction.literals import Literal, yes_no
from expertshell.learners.extraction.units import Cube, Network, TruthTable, Values, minimal_rules
from expertshell.learners.trees.binning import Ints
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Condition, Constant, Membership, Reference, all_of, compare
from expertshell.model.domains import Boolean, Choice
from expertshell.model.names import fold
from expertshell.model.rules import Assignment, Attribute, ClassSupport, Policy, Role, Rule
from expertshell.model.values import Value


@dataclass(frozen=True)
class Wording:
    """What a network's inputs and outputs are called."""

    inputs: Sequence[Attribute]
    condition: Callable[[Literal], Condition]
    goal: Attribute
    labels: Sequence[Value]  # for each value of the output unit; the first is the default


class NetworkWriter:
    """With the `cases` that the network was trained on, the goal's rules get their `SUPPORT`.

    Unless `is_exact`, rules need only be right on those cases, and the first that holds decides.
    """

    def __init__(
        self, network: Network, wording: Wording, cases: Values | None = None, is_exact: bool = True
    ) -> None:
        self.network, self.wording, self.cases = network, wording, cases
        self.seen = None if is_exact else cases
        self.used: set[int] = set()
        taken = {fold(x.name) for x in (*wording.inputs, wording.goal)}
        self.prefix = "h"
        while any(f"{self.prefix}{x + 1}" in taken for x in range(len(network.units))):
            self.prefix += "h"
        if cases:
            network.value(network.output, cases)

    def write(self, is_local: bool, truths: Ints | None = None) -> RuleBase:
        network, goal = self.network, self.wording.goal
        ancestry = network.ancestry(network.output)
        inputs = [x for x in ancestry if x < len(network.inputs)]
        sources = sorted(network.unit(network.output).terms) if is_local else inputs
        rules = self._rules(network.output, sources, truths)
        derived: list[Attribute] = []
        for variable in reversed(ancestry[len(inputs) : -1]):
            if variable in self.used:
                rules[:0] = self._rules(variable, sorted(network.unit(variable).terms), None)
                derived.insert(0, self._hidden(variable)[0])
        asked = [self.wording.inputs[x] for x in inputs if x in self.used]
        policy = Policy.ORDER if self.seen else Policy.PRIORITY
        concluded = [replace(x, policy=policy) for x in (*derived, goal)]
        return RuleBase((*asked, *concluded), tuple(rules))

    def _rules(self, variable: int, sources: list[int], truths: Ints | None) -> list[Rule]:
        attribute, labels = self.wording.goal, self.wording.labels
        if variable != self.network.output:
            attribute, labels = self._hidden(variable)
        cubes = self._cubes(variable, sources)
        # A yes/no fact is false if its rules are, and needs no OTHERWISE.
        is_fact = cubes and truths is None and tuple(map(repr, labels)) == ("False", "True")
        if not is_fact and all(cube for cube, _ in cubes):
            cubes.append(((), 0))
        supports = [None] * len(cubes) if truths is None else self._supports(cubes, truths)
        return [
            Rule(
                all_of(map(self._condition, cube)),
                Assignment(attribute.name, Constant(labels[value])),
                support=support,
            )
            for (cube, value), support in zip(cubes, supports, strict=True)
        ]

    def _cubes(self, variable: int, sources: list[int]) -> list[tuple[Cube, int]]:
        unit = self.network.unit(variable)
        if len(unit.cuts) == 1 and unit.terms.keys() == set(sources) and not self.seen:
            return [(cube, 1) for cube in minimal_rules(unit)]
        table = TruthTable(self.network, variable, sources, self.seen)
        return [(x, value) for value in range(1, unit.size) for x in table.cover(value)]

    def _supports(self, cubes: list[tuple[Cube, int]], truths: Ints) -> list[ClassSupport]:
        """Each case counts for the first rule that holds."""
        assert self.cases
        labels, left, supports = self.wording.labels, np.arange(len(truths)), []
        for cube, _ in cubes:
            rows = left
            for variable, values in cube:
                rows = rows[np.isin(self.cases[variable][rows], list(values))]
            counts = np.bincount(truths[rows], minlength=len(labels)).tolist()
            pairs = zip(labels, map(float, counts), strict=True)
            supports.append(ClassSupport(tuple(pair for pair in pairs if pair[1])))
            left = np.setdiff1d(left, rows, assume_unique=True)
        return supports

    def _hidden(self, variable: int) -> tuple[Attribute, Sequence[Value]]:
        """A unit of two values is a yes/no fact. More clusters are numbered from the lowest."""
        name = f"{self.prefix}{variable - len(self.network.inputs) + 1}"
        size = self.network.unit(variable).size
        if size == 2:
            return Attribute(name, Role.DERIVED, Boolean()), (False, True)
        levels = tuple(f"level{x + 1}" for x in range(size))
        return Attribute(name, Role.DERIVED, Choice(levels, ordered=True)), levels

    def _condition(self, literal: Literal) -> Condition:
        self.used.add(literal.column)
        if literal.column < len(self.network.inputs):
            return self.wording.condition(literal)
        attribute, labels = self._hidden(literal.column)
        values = tuple(labels[x] for x in sorted(literal.bins))
        if len(labels) == 2:
            return yes_no(attribute.name, 1 in literal.bins)
        if len(values) == 1:
            return compare(attribute.name, "=", values[0])
        return Membership(Reference(attribute.name), values)
