"""Conflicts and gaps: the cases that a base fails to decide."""

from expertshell.analysis.encoding import Encoding
from expertshell.analysis.findings import Kind
from expertshell.analysis.inquiry import Inquiry, named
from expertshell.analysis.logic import Formula, both, every, negation
from expertshell.analysis.polls import Poll
from expertshell.analysis.rulings import Contest
from expertshell.analysis.search import refutes
from expertshell.analysis.witnesses import Case, describe, typed
from expertshell.engine.certainty import THRESHOLD, Certainty
from expertshell.engine.decision import Decision
from expertshell.engine.forks import find_tree
from expertshell.engine.memory import Memory, Status
from expertshell.engine.voting import Election
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import Condition, Constant, conjuncts
from expertshell.model.names import listing
from expertshell.model.rules import Rule

_MANY_RULES = 500

_States = dict[Condition, bool | None]


def find_conflicts(inquiry: Inquiry, name: str) -> None:
    step = inquiry.program.step_for[name]
    if isinstance(step, Certainty):
        with inquiry.asking("whether rules for {} conflict", name):
            _find_clash(inquiry, step)
    kind: Kind = "voter_conflict" if isinstance(step, Election) else "conflict"
    for decision in (x for x in inquiry.decisions(name) if not _is_large_tree(x)):
        with inquiry.asking("whether rules for {} conflict", name):
            seen: list[list[Rule]] = []
            while inquiry.has_room(kind) and (rules := _conflict(inquiry, kind, decision, seen)):
                seen.append(rules)


def _is_large_tree(decision: Decision) -> bool:
    """Leaves cannot conflict. The solver needs time for each pair of them to see that."""
    is_large = len(decision.rules) > _MANY_RULES and not decision.has_variables
    return is_large and not decision.rules[1].is_default and find_tree(decision) is not None


def _conflict(
    inquiry: Inquiry, kind: Kind, decision: Decision, seen: list[list[Rule]]
) -> list[Rule]:
    """Report one more set of rules that disagree."""
    name, study = decision.name, inquiry.study
    is_ranked = not any(outer_variables(rule.terms) for rule in decision.rules)

    def question(encoding: Encoding) -> Formula:
        if not is_ranked:  # one rule can give several values
            return not seen and (kind != "conflict" or encoding.ruling(name).conflict)
        contest = encoding.contest(decision)
        known = (every(contest.standing[rule.number].firm for rule in rules) for rules in seen)
        new = every(map(negation, known))
        # Most often no two rules can hold together, and what they compute need not be looked at.
        is_computed = any(type(rule.terms[0]) is not Constant for rule in decision.rules)
        if is_computed and refutes(encoding.space, both(contest.overlap, new)):
            return False
        return both(contest.conflict, new)

    def disputants(case: Case) -> list[Rule]:
        memory = inquiry.run(case)
        is_conflict = decision.decide(memory).status is Status.CONFLICT
        return decision.listed(decision.in_play(memory)[0]) if is_conflict else []

    def is_new(case: Case) -> bool:
        rules = disputants(case)
        return bool(rules) and not any(all(rule in rules for rule in old) for old in seen)

    if (case := study.find(question, is_new, inquiry.spaces)) is None:
        return []
    rules = disputants(case)
    witness = inquiry.witness(case, lambda other: disputants(other) == rules)
    true = decision.in_play(memory := inquiry.run(witness[0]))[0]
    values = listing(sorted(map(typed, decision.values(true, memory) - {None})), "and")
    verb = "give" if len(rules) > 1 else "gives"
    message = f"{named(rules)} {verb} {name} the values {values} {describe(witness[1])}"
    ending = f", so voter {rules[0].voter} abstains" if kind == "voter_conflict" else ""
    inquiry.report(kind, message + ending, name, rules, witness)
    return rules


def _find_clash(inquiry: Inquiry, step: Certainty) -> None:
    name = step.attribute.name

    def clashes(case: Case) -> bool:
        return inquiry.run(case).outcomes[name].status is Status.CONFLICT

    if not any(x.certainty == -1 or x.terms == (Constant(False),) for x in step.rules):
        return
    if (
        case := inquiry.study.find(lambda x: x.ruling(name).conflict, clashes, inquiry.spaces)
    ) is None:
        return
    witness = inquiry.witness(case, clashes)
    sure = [x for x in step.evidence(inquiry.run(witness[0])) if abs(x.gives.now) == 1]
    value = next(x.value for x in sure for y in sure if x.value == y.value and x.gives != y.gives)
    rules = [x.rule for x in sure if x.value == value]
    message = f"{named(rules)} are certain for and against {name} = {typed(value)}"
    inquiry.report("conflict", f"{message} {describe(witness[1])}", name, rules, witness)


def find_gaps(inquiry: Inquiry, goal: str) -> None:
    """Only goals have gaps: an intermediate may lack a value where no goal needs one."""
    seen: list[_States] = []

    def is_gap(case: Case) -> bool:
        memory = inquiry.run(case)
        is_open = memory.outcomes[goal].status in (Status.UNDECIDED, Status.ESTIMATED)
        return is_open and not inquiry.program.waiting_on([goal], memory)

    def question(encoding: Encoding) -> Formula:
        ruling = encoding.ruling(goal)
        if isinstance(ruling, Poll) and ruling.is_open is False:
            voters = (contest for _, contest in ruling.voters)
            if any(refutes(encoding.space, x.gap) and _is_peaceful(x, encoding) for x in voters):
                return False
        known = (every(_is_in(encoding, *state) for state in x.items()) for x in seen)
        return both(ruling.gap, every(map(negation, known)))

    def is_marked(case: Case, states: _States) -> bool:
        memory, evaluate = inquiry.run(case), inquiry.run.evaluator.evaluate
        return all(evaluate(test, memory) is state for test, state in states.items())

    def is_new(case: Case) -> bool:
        return is_gap(case) and not any(is_marked(case, states) for states in seen)

    with inquiry.asking("whether every case decides {}", goal):
        while inquiry.has_room("gap"):
            if (case := inquiry.study.find(question, is_new, [True])) is None:
                return
            is_ranked = isinstance(inquiry.study.encodings(True)[0].ruling(goal), Contest)
            seen.append(_states(inquiry, goal, inquiry.run(case)) if is_ranked else {})
            witness = inquiry.witness(case, lambda x: is_gap(x) and is_marked(x, seen[-1]))
            message = f"{_cause(inquiry, goal, inquiry.run(witness[0]))} {describe(witness[1])}"
            inquiry.report("gap", message, goal, (), witness)


def _is_peaceful(voter: Contest, encoding: Encoding) -> bool:
    return refutes(encoding.space, voter.overlap)


def _states(inquiry: Inquiry, goal: str, memory: Memory) -> _States:
    """What marks out one gap: the rules in play or, if there is none, a failed test of each."""
    (step,) = inquiry.decisions(goal)
    evaluate, states = inquiry.run.evaluator.evaluate, {}
    for rule in step.listed(step.in_play(memory)[1]):
        states[rule.condition] = evaluate(rule.condition, memory)
    if states:
        return states
    for rule in reversed(step.rules):
        tests = (
            (rule.condition,) if outer_variables([rule.condition]) else conjuncts(rule.condition)
        )
        if not any(test in states for test in tests):
            states[next(test for test in tests if evaluate(test, memory) is False)] = False
    return states


def _is_in(encoding: Encoding, test: Condition, state: bool | None) -> Formula:
    truth = encoding.truth(test)
    return truth.unknown if state is None else truth.true if state else truth.false


def _cause(inquiry: Inquiry, goal: str, memory: Memory) -> str:
    """Follows what is lacking down to where it began."""
    steps, name = inquiry.program.step_for, goal
    while memory.outcomes[name].status is not Status.CONFLICT:
        wanted = (x for x in steps[name].wanting(name, memory) if x in memory.outcomes)
        if (lacking := next(filter(memory.lacks, wanted), None)) is None:
            break
        name = lacking
    step = steps[name]
    if memory.outcomes[name].status is Status.CONFLICT:
        cause = f"the rules for {name} conflict"
    elif isinstance(step, Certainty):
        cause = f"no value of {name} is more certain than {THRESHOLD}"
    elif isinstance(step, Election):
        cause = f"the voters do not decide {name}"
    elif isinstance(step, Decision) and not step.in_play(memory)[1]:
        cause = f"no rule decides {name}"
    else:
        cause = f"arithmetic gives {name} no value"
    return cause if name == goal else f"{goal} is not decided, as {cause}"
