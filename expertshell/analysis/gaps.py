"""Gaps: complete cases that a goal's rules leave open. Each is traced to where it begins."""

from typing import NamedTuple

from expertshell.analysis.encoding import Encoding
from expertshell.analysis.inquiry import Inquiry
from expertshell.analysis.logic import Formula, both, every, negation, some
from expertshell.analysis.polls import Poll
from expertshell.analysis.rulings import Contest
from expertshell.analysis.search import refutes
from expertshell.analysis.witnesses import Case, describe
from expertshell.engine.certainty import THRESHOLD, Certainty
from expertshell.engine.decision import Decision
from expertshell.engine.memory import Memory, Status
from expertshell.engine.voting import Election
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import Condition, any_of, conjuncts
from expertshell.model.dependencies import ancestry

_FEW_RULES = 30

type _Tests = tuple[Condition, ...]


class _Gap(NamedTuple):
    """The cases in which `origin` lacks a value, and the rules fare as they do in one of them."""

    origin: str
    is_conflict: bool
    failed: tuple[_Tests, ...] = ()  # of each group, some test is false
    possible: _Tests = ()  # none of these is

    def formula(self, encoding: Encoding) -> Formula:
        ruling = encoding.ruling(self.origin)
        return both(
            ruling.conflict if self.is_conflict else ruling.gap,
            every(_fails(encoding, tests) for tests in self.failed),
            every(encoding.truth(test).possible for test in self.possible),
        )

    def contains(self, inquiry: Inquiry, case: Case) -> bool:
        memory, evaluate = inquiry.run(case), inquiry.run.evaluator.evaluate
        status = memory.outcomes[self.origin].status
        return (
            status is not Status.DECIDED
            and (status is Status.CONFLICT) == self.is_conflict
            and not inquiry.program.waiting_on([self.origin], memory)
            and all(any(evaluate(x, memory) is False for x in tests) for tests in self.failed)
            and all(evaluate(test, memory) is not False for test in self.possible)
        )


def find_gaps(inquiry: Inquiry, goal: str) -> None:
    """Only goals have gaps: an intermediate may lack a value where no goal needs one."""
    seen: list[_Gap] = []

    def question(encoding: Encoding) -> Formula:
        ruling = encoding.ruling(goal)
        if isinstance(ruling, Poll) and ruling.is_open is False:
            voters = (contest for _, contest in ruling.voters)
            if any(refutes(encoding.space, x.gap) and _is_peaceful(x, encoding) for x in voters):
                return False
        return both(ruling.gap, every(negation(gap.formula(encoding)) for gap in seen))

    def is_new(case: Case) -> bool:
        is_open = _Gap(goal, False).contains(inquiry, case)
        return is_open and not any(gap.contains(inquiry, case) for gap in seen)

    def report(case: Case, gap: _Gap) -> None:
        witness = inquiry.witness(case, lambda x: is_new(x) and gap.contains(inquiry, x))
        cause = _cause(inquiry, gap, inquiry.run(witness[0]))
        cause = cause if gap.origin == goal else f"{goal} is not decided, as {cause}"
        inquiry.report("gap", f"{cause} {describe(witness[1])}", goal, (), witness, gap.origin)
        seen.append(gap)

    with inquiry.asking("whether every case decides {}", goal):
        while inquiry.has_room("gap"):
            if (case := inquiry.study.find(question, is_new, [True])) is None:
                return
            report(case, _around(inquiry, goal, inquiry.run(case)))


def _is_peaceful(voter: Contest, encoding: Encoding) -> bool:
    return refutes(encoding.space, voter.overlap_among({}))


def _origin(inquiry: Inquiry, name: str, memory: Memory) -> str:
    """Follows what is lacking down to where it began."""
    while memory.outcomes[name].status is not Status.CONFLICT:
        wanted = inquiry.program.step_for[name].wanting(name, memory)
        lacking = (x for x in wanted if x in inquiry.base.attribute and x in memory.outcomes)
        if (deeper := next(filter(memory.lacks, lacking), None)) is None:
            break
        name = deeper
    return name


def _around(inquiry: Inquiry, goal: str, memory: Memory) -> _Gap:
    """The cases that are left open for the same reason as this one."""
    base, origin = inquiry.base, _origin(inquiry, goal, memory)
    gap = _Gap(origin, memory.outcomes[origin].status is Status.CONFLICT)
    step = inquiry.program.step_for[origin]
    if isinstance(step, Decision) and not gap.is_conflict:
        if in_play := step.listed(step.in_play(memory)[1]):
            evaluate = inquiry.run.evaluator.evaluate
            stuck = (x for x in in_play if evaluate(x.condition, memory) is None)
            gap = gap._replace(possible=(next(stuck, in_play[0]).condition,))
        elif isinstance(inquiry.study.encodings(True)[0].ruling(origin), Contest):
            gap = gap._replace(failed=_failed_tests(inquiry, step, memory))
    if origin != goal:  # where no rule of the goal needs it, another gap may lie
        needing = [x.condition for x in base.rules_for[goal] if origin in ancestry(base, x.reads())]
        gap = gap._replace(possible=(*gap.possible, *[any_of(needing)] * bool(needing)))
    return gap


def _failed_tests(inquiry: Inquiry, decision: Decision, memory: Memory) -> tuple[_Tests, ...]:
    """Those of each rule. Where each rule fails for one of the same reasons, it is the same gap."""
    evaluate, conditions = inquiry.run.evaluator.evaluate, [x.condition for x in decision.rules]
    if len(conditions) <= _FEW_RULES:  # one that cannot hold would only cut the gap in two
        conditions = [x for x in conditions if not _is_impossible(inquiry, x)]
    groups = ((x,) if outer_variables([x]) else conjuncts(x) for x in conditions)
    return tuple(tuple(x for x in tests if evaluate(x, memory) is False) for tests in groups)


def _is_impossible(inquiry: Inquiry, condition: Condition) -> bool:
    encoding = inquiry.study.encodings(True)[0]
    is_easy = not inquiry.study.hardness(condition)
    return is_easy and refutes(encoding.space, encoding.truth(condition).true)


def _fails(encoding: Encoding, tests: _Tests) -> Formula:
    return some(encoding.truth(test).false for test in tests)


def _cause(inquiry: Inquiry, gap: _Gap, memory: Memory) -> str:
    name, step = gap.origin, inquiry.program.step_for[gap.origin]
    if gap.is_conflict:
        return f"the rules for {name} conflict"
    if isinstance(step, Certainty):
        return f"no value of {name} is more certain than {THRESHOLD}"
    if isinstance(step, Election):
        return f"the voters do not decide {name}"
    if isinstance(step, Decision) and not step.in_play(memory)[1]:
        return f"no rule decides {name}"
    return f"arithmetic gives {name} no value"
