"""First changes, found by the engine where the solver is weak: among many voters, or powers."""

from collections.abc import Iterable, Iterator
from itertools import islice

from expertshell.analysis.landmarks import usual
from expertshell.analysis.study import Study
from expertshell.analysis.witnesses import Case, Confirm, confirms
from expertshell.engine.voting import Election
from expertshell.model.domains import Date, Number
from expertshell.model.values import Value

_ANSWERS_TRIED = 8  # for each input, at each step
_FACTORS = [2.0**power for power in range(-6, 25)]  # of a number, to add to it or take from it


def ascend(study: Study, start: Case, free: Iterable[str], goal: str, value: Value) -> Case | None:
    """Make the one change that raises the value's share most, again and again."""
    run, landmarks = study.runners[0], study.answers.landmarks
    election = run.program.step_for[goal]
    if not isinstance(election, Election) or not election.classes:
        return None

    def standing(case: Case) -> tuple[bool, float]:
        study.clock.require()
        memory = run(case)
        share = election.tally(election.ballots(memory)).get(value, 0.0)
        return memory.values.get(goal) == value, share

    moves: list[Case] = []
    for name in free:
        answers = landmarks.around(run.base.inputs[name])
        if isinstance(run.base.inputs[name].domain, Number | Date):
            answers = sorted(answers)
            answers = [*answers[:: len(answers) // _ANSWERS_TRIED + 1], answers[-1]]
        moves += [{name: answer} for answer in answers]
    case, height = start, standing(start)
    while moves and not height[0]:
        best, position = max((standing(case | move), -x) for x, move in enumerate(moves))
        if best <= height:
            break
        case, height = case | moves[-position], best
    return case if height[0] else None


def sweep(study: Study, start: Case, free: Iterable[str], gives: Confirm) -> Iterator[Case]:
    """For each answer that can give the conclusion alone, a case in which it does."""
    for name in free:
        study.clock.require()
        attribute, now = study.runners[0].base.inputs[name], start.get(name)
        answers = study.answers.landmarks.around(attribute)
        if isinstance(domain := attribute.domain, Number):
            middle = usual(attribute) if now is None else now
            moved = (middle + sign * x * (abs(middle) or 1) for x in _FACTORS for sign in (1, -1))
            answers = [*(min(max(x, domain.low), domain.high) for x in moved), *answers]
        cases = (start | {name: answer} for answer in dict.fromkeys(answers))
        yield from islice((case for case in cases if confirms(gives, case)), 1)
