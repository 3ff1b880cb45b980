"""The smallest change to a case's answers that would decide a wanted conclusion."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal, NamedTuple

from expertshell.analysis.ascent import ascend, sweep
from expertshell.analysis.clock import Clock, UnsureError
from expertshell.analysis.distances import Ruler
from expertshell.analysis.hardness import Hardness
from expertshell.analysis.logic import Word, at_least, both, either, every, negation, numeral, some
from expertshell.analysis.search import Search
from expertshell.analysis.study import Study
from expertshell.analysis.witnesses import Case, Runner, confirms, in_json, rounded, typed
from expertshell.engine.memory import Memory
from expertshell.engine.program import Program
from expertshell.model.conditions import Reference
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Text
from expertshell.model.names import fold, listing
from expertshell.model.values import Value

_TOLERANCE = 1e-6  # of the distance
_DUST = 1e-13  # of a computed number, which may never be just the one that is wanted
_FEW = 3


class Adjustment(NamedTuple):
    name: str
    before: Value | None  # None: it was not known
    after: Value

    def __str__(self) -> str:
        return f"{self.name} = {typed(self.after)}  (now {typed(self.before)})"


@dataclass(frozen=True, repr=False)
class SmallestChange:
    """`unsure` is a search that ended early: it has the best change so far, if any."""

    goal: str
    value: Value
    status: Literal["found", "impossible", "unsure"]
    changes: tuple[Adjustment, ...] | None = None  # empty if the case already has the conclusion
    fixed: tuple[str, ...] = ()
    reason: str | None = None  # for being unsure

    @property
    def answers(self) -> dict[str, Value]:
        """The new answers, to lay over the case."""
        return {change.name: change.after for change in self.changes or ()}

    def as_dict(self) -> dict[str, Any]:
        changes = None if self.changes is None else [x._asdict() for x in self.changes]
        return dict(in_json(vars(self) | {"changes": changes}))

    def __str__(self) -> str:
        claim = f"{self.goal} = {typed(self.value)}"
        kept = f", with {listing(self.fixed, 'and')} fixed" if self.fixed else ""
        if self.status == "impossible":
            return f"No change to the answers gives {claim}{kept}."
        if self.changes is None:
            return (
                f"No change was found that gives {claim}{kept}, but one may exist: {self.reason}."
            )
        if not self.changes:
            return f"No change is needed for {claim}."
        lines = [f"  {change}" for change in self.changes]
        if self.reason:
            doubt = f"A smaller one may exist: {self.reason}."
            return "\n".join([f"A change that gives {claim}{kept}:", *lines, doubt])
        return "\n".join([f"The smallest change that gives {claim}{kept}:", *lines])

    __repr__ = __str__


def smallest_change(
    program: Program,
    memory: Memory,
    goal: str,
    value: Value,
    fixed: Iterable[str] = (),
    time_limit: float = 10,
) -> SmallestChange:
    """The fewest changed answers and, among those, the least distance. Facts stay as they are."""
    fixed, reason = tuple(fixed), None
    with Clock(time_limit).running() as clock:
        climb = _Climb(program, memory, goal, value, fixed, clock)
        if climb.gives(climb.start, _DUST):
            return SmallestChange(goal, value, "found", (), fixed)
        try:
            climb.run()
        except UnsureError as error:
            reason = str(error)
    if not reason and memory.weights.keys() & ancestry(program.base, [goal]):
        reason = "the search takes a weighted answer for an unknown one"
    changes = None if climb.best is None else tuple(climb.adjustments())
    if reason:
        return SmallestChange(goal, value, "unsure", changes, fixed, reason)
    return SmallestChange(goal, value, "impossible" if changes is None else "found", changes, fixed)


class _Climb:
    """From any change that works to the smallest. `best` is one that the engine has confirmed."""

    def __init__(
        self,
        program: Program,
        memory: Memory,
        goal: str,
        value: Value,
        fixed: tuple[str, ...],
        clock: Clock,
    ) -> None:
        base, self._goal, self._value = program.base, goal, value
        self._is_text = base.attribute[goal].domain == Text()
        self._run = Runner(program, given=memory)
        self.start: Case = {x: y for x in base.inputs if (y := memory.values.get(x)) is not None}
        words = [x for x in (*self.start.values(), value) if isinstance(x, str)]
        self._study = Study(clock, self._run, extra=words)
        free = ancestry(base, [goal]) - set(fixed)
        self._rulers = {
            name: Ruler(attribute, self.start.get(name), self._study.answers.landmarks)
            for name, attribute in base.inputs.items()
            if name in free
        }
        self.best: Case | None = None

    def gives(self, case: Case, dust: float = 0) -> bool:
        return self._is_wanted(self._run(case).values.get(self._goal), dust)

    def run(self) -> None:
        if case := ascend(self._study, self.start, self._rulers, self._goal, self._value):
            self.best = self._nearest(case)
        elif self._study.hardness(Reference(self._goal)) is Hardness.POWER:
            cases = sweep(self._study, self.start, self._rulers, self.gives)
            self.best = min(map(self._nearest, cases), key=self._distance, default=None)
        self._descend()

    def _descend(self) -> None:
        """Ask the solver for fewer changes and then for shorter ones, until there are none."""
        is_complete = self._run.base.inputs.keys() <= self.start.keys()
        encoding = self._study.encodings(is_complete)[0]
        space, goal = encoding.space, encoding.value(self._goal)
        if isinstance(goal, Word):
            reached = some(holds for x, holds in goal.options.items() if self._is_wanted(x))
        else:
            reached = goal.equals(self._value)
        kept = {name: space.agrees(self.start, [name]) for name in self._rulers}
        # An answer may be changed or supplied, but not taken back.
        answered = every(either(x, space.answers[name].known) for name, x in kept.items())
        others = space.agrees(self.start, space.answers.keys() - kept.keys())
        search = Search(space, both(reached, answered, others))

        def improves(most: int, demand: Any = True, within: float = math.inf) -> bool:
            def is_better(case: Case) -> bool:
                changed = self._changed(case)
                is_small = len(changed) <= most and self._distance(case) <= within * (1 + 1e-9)
                return is_small and self._rulers.keys() >= set(changed) and self.gives(case, _DUST)

            few = negation(at_least(most + 1, map(negation, kept.values())))
            if (case := search.find(is_better, few, demand)) is not None:
                self.best = self._nearest(case)
            return case is not None

        # A few changes are the easiest to find. Past those, first see whether any number will do.
        for most in count(1):
            if self.best is None and most > _FEW and not improves(len(kept)):
                return
            if (self.best is not None and len(self._changed(self.best)) <= most) or improves(most):
                break
        fewest, low = len(self._changed(self.best)), 0.0
        distance = sum(
            x.term(space.answers[name], space.context) for name, x in self._rulers.items()
        )
        for turn in count():
            high = self._distance(self.best)
            if high - low <= _TOLERANCE * max(high, _TOLERANCE) * 1.5:
                return
            # Most often the best so far cannot be beaten, and one question proves it.
            bound = (low + high) / 2 if turn % 2 else high - _TOLERANCE * max(high, _TOLERANCE)
            if not improves(fewest, distance <= numeral(bound, space.context), bound):
                low = bound

    def adjustments(self) -> Iterator[Adjustment]:
        """The best change, in numbers that a person would give."""
        case = self.best or {}
        supplied = [name for name in self._changed(case) if name not in self.start]
        case = rounded(case, self.gives, self._study.answers.roundable(supplied))
        for name in self._changed(case):
            case = self._rulers[name].natural(case, self.gives)
        return (Adjustment(x, self.start.get(x), case[x]) for x in self._changed(case))

    def _is_wanted(self, value: Any, dust: float = 0) -> bool:
        if self._is_text and value is not None:
            return fold(value) == fold(str(self._value))
        if isinstance(value, float) and isinstance(self._value, float):
            return math.isclose(value, self._value, rel_tol=dust)
        return bool(value == self._value)

    def _changed(self, case: Any) -> list[str]:
        return [name for name in self._run.base.inputs if case.get(name) != self.start.get(name)]

    def _distance(self, case: Any) -> float:
        return sum(ruler.measure(case.get(name)) for name, ruler in self._rulers.items())

    def _nearest(self, case: Case) -> Case:
        """Take back what the solver changed for nothing, and move each number back to its limit."""
        for name in self._changed(case):
            back = {x: y for x, y in (case | {name: self.start.get(name)}).items() if y is not None}
            case = back if confirms(self.gives, back) else case
        for name in self._changed(case):
            case = self._rulers[name].nearest(case, self.gives)
        return case
