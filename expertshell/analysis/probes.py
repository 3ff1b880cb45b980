"""Cases made from a rule's own tests. The engine runs one far faster than the solver finds one.

A probe can only show that a rule or a test is needed. What it leaves in doubt goes to the solver.
"""

import random
from collections.abc import Iterator
from functools import cached_property

from expertshell.analysis.landmarks import Landmarks, usual
from expertshell.analysis.witnesses import Case, Runner
from expertshell.engine.memory import Memory, Truth
from expertshell.model.conditions import Condition, all_of, conjuncts, names_in
from expertshell.model.dependencies import ancestry
from expertshell.model.rules import Rule
from expertshell.model.values import Value

_BACKGROUNDS = 12


class Slice:
    """Tests that read one input, and the answers that they can tell apart."""

    def __init__(self, run: Runner, name: str, tests: tuple[Condition, ...]) -> None:
        self.tests = tests
        self.condition = all_of(tests)
        self.answers: list[Value | None] = [*Landmarks(tests).around(run.base.inputs[name]), None]
        self._memories = [Memory({name: answer}) for answer in self.answers]
        self._evaluator = run.evaluator
        self.columns = [self.truths(test) for test in tests]
        self.passing = [x for x, *row in zip(self.answers, *self.columns, strict=True) if all(row)]

    def truths(self, condition: Condition) -> list[Truth]:
        test = self._evaluator.test(condition)
        return [test(memory, ()) for memory in self._memories]

    def needs(self, position: int) -> bool:
        """Whether some answer fails this test alone."""
        rows = zip(*self.columns, strict=True)
        return any(row[position] is False and row.count(False) == 1 for row in rows)


class Prober:
    def __init__(self, run: Runner, landmarks: Landmarks) -> None:
        self._run = run
        self._base = run.base
        self._landmarks = landmarks
        self._random = random.Random(0)
        self._slices: dict[tuple[Condition, ...], Slice] = {}
        self._parted: dict[int, tuple[dict[str, Slice], list[Condition]]] = {}

    def cases(self, rule: Rule) -> Iterator[Case]:
        """Cases that pass those tests of the rule which read one input."""
        slices, _ = self._part(rule)
        for background in self._backgrounds if all(x.passing for x in slices.values()) else ():
            picks = {name: self._random.choice(x.passing) for name, x in slices.items()}
            yield {name: x for name, x in (background | picks).items() if x is not None}

    def free_slices(self, rule: Rule) -> list[Slice]:
        """Those whose input nothing else in the rule depends on."""
        slices, others = self._part(rule)
        taken = ancestry(self._base, (name for test in others for name in names_in(test)))
        return [x for name, x in slices.items() if name not in taken]

    def _part(self, rule: Rule) -> tuple[dict[str, Slice], list[Condition]]:
        if rule.number not in self._parted:
            groups: dict[str, list[Condition]] = {}
            others = []
            for test in conjuncts(rule.condition):
                names = names_in(test)
                if len(names) == 1 and names[0] in self._base.inputs and self._is_plain(test):
                    groups.setdefault(names[0], []).append(test)
                else:
                    others.append(test)
            slices = {name: self._slice(name, tuple(tests)) for name, tests in groups.items()}
            self._parted[rule.number] = slices, others
        return self._parted[rule.number]

    def _is_plain(self, test: Condition) -> bool:
        return not self._landmarks.other_nodes or not Landmarks([test]).other_nodes

    def _slice(self, name: str, tests: tuple[Condition, ...]) -> Slice:
        if (found := self._slices.get(tests)) is None:
            found = self._slices[tests] = Slice(self._run, name, tests)
        return found

    @cached_property
    def _backgrounds(self) -> list[Case]:
        inputs = self._base.inputs
        answers = {name: self._landmarks.around(attribute) for name, attribute in inputs.items()}
        drawn = [
            {name: self._random.choice(values) for name, values in answers.items()}
            for _ in range(_BACKGROUNDS - 1)
        ]
        return [{name: usual(attribute) for name, attribute in inputs.items()}, *drawn]
