"""The search for a case that proves a point.

The solver proposes and the engine confirms. So a case that is found is real, and "there is none"
is proved; where neither can be had, the search says why.
"""

import math
import time
from collections.abc import Iterator
from concurrent.futures import wait
from datetime import date
from typing import Any

import z3

from expertshell.analysis.clock import UnsureError
from expertshell.analysis.landmarks import USUAL_DAY
from expertshell.analysis.logic import Amount, Formula, both, every, implies, negation, numeral
from expertshell.analysis.space import Space, concrete, holds
from expertshell.analysis.witnesses import Case, Confirm, confirms
from expertshell.model.errors import InputError

_MOST_LESSONS = 400  # corrections of guesses, on the way to one case
_MOST_MISSES = 12  # cases that the engine does not confirm
_USUAL_DAYS = 3650  # on either side of the usual day
_SHIFTS = (1, -1, 3, -3, 10, -10, 40, -40, 400, -400)
_LAST_DAY = date.max.toordinal()


def refutes(space: Space, formula: Formula) -> bool:
    """Whether the formulas alone prove that no case satisfies this one."""
    return formula is False or not Search(space, formula).is_satisfiable()


class Search:
    def __init__(self, space: Space, formula: Formula) -> None:
        self._space = space
        self._solver = z3.SimpleSolver(space.context)
        self._add(both(formula, space.axioms))
        self._lessons = 0  # how many of the space's the solver has
        self._is_refined = False

    def find(self, confirm: Confirm, *demands: Formula) -> Case | None:
        """A case that meets the demands too, and that the engine confirms; None if none can."""
        space = self._space
        wanted, rounds, misses = [every(demands)], 0, 0
        while self.is_satisfiable(*wanted):
            model = self._usual_model(wanted)
            case = space.case(model)
            for near in self._near(case):
                if confirms(confirm, near):
                    return near
            if self._refine():
                continue
            if self._learn(case, model):
                rounds += 1
            else:
                wanted.append(self._elsewhere(model, case, misses))
                misses += 1
            if rounds > _MOST_LESSONS or misses > _MOST_MISSES:
                break
        else:
            is_exhausted = not self._lessons or all(x.is_exhaustible for x in space.guesses)
            if is_exhausted and not misses:
                return None
        if self._lessons:
            raise UnsureError(f"that depends on {space.guesses[0].what}")
        if space.arithmetic.has_rough_power:
            raise UnsureError("that depends on a power, for which the solver has no formula")
        raise UnsureError("the engine confirmed none of the solver's cases")

    def is_satisfiable(self, *demands: Formula) -> bool:
        # No one question may take all the time that is left, unless that is little.
        left = self._space.clock.require()
        if (demand := every(demands)) is False:
            return False
        seconds, start = min(max(left / 2, min(left, 1)), 1e6), time.monotonic()
        self._solver.set(timeout=math.ceil(1000 * seconds), ctrl_c=False)
        verdict = self._solve([] if demand is True else [demand])
        if verdict == z3.unknown:
            reason = self._solver.reason_unknown()
            if reason == "timeout" or time.monotonic() - start >= seconds:
                raise UnsureError("the solver ran out of time")
            raise UnsureError("the solver cannot decide this arithmetic")
        return bool(verdict == z3.sat)

    def _solve(self, assumptions: list[Formula]) -> Any:
        """In a thread of its own, since Python heeds no signal until a call to C returns."""
        solving = self._space.clock.worker.submit(self._solver.check, *assumptions)
        try:
            while not wait([solving], timeout=0.05).done:
                self._space.clock.heed_interrupt()
            return solving.result()
        finally:
            while not solving.done():
                self._space.context.interrupt()
                wait([solving], timeout=0.01)

    def _add(self, formula: Formula) -> None:
        is_plain = type(formula) is bool
        self._solver.add(z3.BoolVal(formula, self._space.context) if is_plain else formula)

    def _usual_model(self, wanted: list[Formula]) -> Any:
        """Left alone, the solver likes the year 1."""
        model, middle = self._solver.model(), USUAL_DAY.toordinal()
        answers = self._space.answers.values()
        days = [x.term for x in answers if isinstance(x, Amount) and x.term.is_int()]
        wish = every(both(x >= middle - _USUAL_DAYS, x <= middle + _USUAL_DAYS) for x in days)
        is_granted = not holds(model, wish) and self.is_satisfiable(*wanted, wish)
        return self._solver.model() if is_granted else model

    def _near(self, case: Case) -> Iterator[Case]:
        """The case, then those that rounding or the rough calendar may hide from the solver."""
        yield case
        for spared in (set(), self._space.denied) if self._space.facts else ():
            facts: Case = {name: [] for name, _ in self._space.facts}
            for name, row in (fact for fact in self._space.facts if fact not in spared):
                facts[name].append(row)
            yield case | facts
        for key, value in case.items():
            if isinstance(self._space.answers.get(key), Amount) and isinstance(value, float):
                yield from (case | {key: math.nextafter(value, x)} for x in (-math.inf, math.inf))
            elif isinstance(value, date) and self._space.arithmetic.refinements:
                days = (value.toordinal() + x for x in _SHIFTS)
                yield from (case | {key: date.fromordinal(x)} for x in days if 0 < x <= _LAST_DAY)

    def _refine(self) -> bool:
        refinements = self._space.arithmetic.refinements
        if self._is_refined or not refinements:
            return False
        self._add(every(refinements))
        self._is_refined = True
        return True

    def _learn(self, case: Case, model: Any) -> bool:
        """Tell the solver what the engine says of each guess that it got wrong, now or before."""
        space = self._space
        try:
            lessons = [implies(space.agrees(case, x.keys), x.lesson(case)) for x in space.guesses]
        except InputError:
            return False
        if not (wrong := [lesson for lesson in lessons if not holds(model, lesson)]):
            return False
        space.lessons += wrong
        self._add(every(space.lessons[self._lessons :]))
        self._lessons = len(space.lessons)
        return True

    def _elsewhere(self, model: Any, case: Case, misses: int) -> Formula:
        """Away from a case that failed: in turn, well away from each of its numbers."""
        space = self._space
        numbers = [x.term for key, x in space.answers.items() if type(x) is Amount and key in case]
        if not numbers or misses < 2:
            return negation(space.agrees(case, [*space.answers, *(x for x, _ in space.facts)]))
        term = numbers[misses % len(numbers)]
        value = numeral(concrete(model.eval(term, model_completion=True)), space.context)
        margin = 0 if term.is_int() else (z3.Abs(value) + 1) / 1000
        return z3.Abs(term - value) > margin
