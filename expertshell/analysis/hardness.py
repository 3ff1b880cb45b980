"""How hard the arithmetic behind a rule is for the solver, so that easy questions can go first."""

from collections.abc import Iterable
from enum import IntEnum

from expertshell.engine.program import Program
from expertshell.model.conditions import Constant, Node, Operation, names_in, walk


class Hardness(IntEnum):
    LINEAR = 0
    PRODUCT = 1
    POWER = 2


class Grader:
    def __init__(self, program: Program) -> None:
        self._names: dict[str, Hardness] = {}
        for name in program.step_for:  # each comes after those that it reads
            self._names[name] = self.grade(program.base.nodes_of(name))

    def grade(self, nodes: Iterable[Node]) -> Hardness:
        """Of the hardest operation in the nodes, or in the derivation of what they read."""
        grades = [Hardness.LINEAR]
        for node in nodes:
            grades += (_own(x) for x in walk(node) if isinstance(x, Operation))
            grades += (self._names[x] for x in names_in(node) if x in self._names)
        return max(grades)


def _own(operation: Operation) -> Hardness:
    varies = [type(operand) is not Constant for operand in operation.operands]
    match operation.operator:
        case "^" | "sqrt":
            return Hardness.POWER
        case "*" if all(varies):
            return Hardness.PRODUCT
        case "/" | "mod" if varies[-1]:
            return Hardness.PRODUCT
    return Hardness.LINEAR
