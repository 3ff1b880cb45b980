"""A first change that turns a vote, found by hill climbing: the solver is slow on many voters."""

from collections.abc import Iterable

from expertshell.analysis.study import Study
from expertshell.analysis.witnesses import Case
from expertshell.engine.voting import Election
from expertshell.model.domains import Date, Number
from expertshell.model.values import Value

_ANSWERS_TRIED = 8  # for each input, at each step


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
