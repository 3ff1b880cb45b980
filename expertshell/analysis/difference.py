"""`diff`: whether two bases decide alike, and the cases in which they do not."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from expertshell.analysis import TIME_LIMIT, TOP
from expertshell.analysis.answers import Answers
from expertshell.analysis.candidates import candidate_facts
from expertshell.analysis.clock import Clock
from expertshell.analysis.comparison import Change, ChangedRow, Difference
from expertshell.analysis.divergence import Divergence
from expertshell.analysis.landmarks import Landmarks, usual
from expertshell.analysis.pairing import Goals, definition, paired
from expertshell.analysis.study import Study
from expertshell.analysis.witnesses import (
    Case,
    Runner,
    arguments,
    confirms,
    describe,
    rounded,
    typed,
)
from expertshell.engine.program import Program
from expertshell.engine.supply import Facts
from expertshell.language.printer import fact_text, type_text
from expertshell.model.conditions import Operation, walk
from expertshell.model.domains import Date, Number
from expertshell.model.errors import InputError
from expertshell.model.names import listing
from expertshell.model.rules import Attribute, Place, Policy

if TYPE_CHECKING:
    from expertshell.tables import Table

__all__ = ["Change", "ChangedRow", "Difference", "diff"]


def diff(
    first: Program,
    second: Program,
    table: Table | None = None,
    *,
    time_limit: float = TIME_LIMIT,
    top: int = TOP,
    facts: Facts = (),
) -> Difference:
    """List at most `top` cases for each goal. The facts go with the rows of the table."""
    if top < 1:
        raise InputError(f"top cannot be {top}", "Give a whole number from 1.")
    old, new = first.base, second.base
    runners = Runner(first), Runner(second, paired(old.inputs, new.inputs))
    names = {y: x for x, y in paired(old.goals, new.goals).items()}
    changes = [
        Change("goal", goal, f"only the {side} base has the goal {goal}")
        for side, base, shared in (("old", old, names), ("new", new, names.values()))
        for goal in base.goals
        if goal not in shared
    ]
    notes = list(_lone_questions(*runners))
    if not names and len(old.goals) == len(new.goals) == 1:
        names = {old.goals[0]: new.goals[0]}
        notes.append(f"{new.goals[0]} was compared with {old.goals[0]}, as if it were a new name")
    goals = [
        Goals(old.attribute[x], new.attribute[y])
        for x, y in names.items()
        if x in old.attribute and y in new.attribute
    ]
    rows: list[ChangedRow] = []
    if table is not None and goals:
        from expertshell.analysis.changed_rows import changed_rows

        rows, remarks = changed_rows((first, second), goals, table, facts)
        notes += remarks

    edited = {x: y for x, y in names.items() if definition(old, x) != definition(new, y)}
    with Clock(time_limit).running() as clock:
        study = Study(clock, *runners)
        changes += _changed_types(study.answers)
        for pair in (pair for pair in goals if pair.first.name in edited):
            divergence = Divergence(study, pair)
            found = list(divergence.changes(top + 1))
            changes += found[:top]
            if len(found) > top:
                notes.append(f"{pair.first.name} differs in more ways than the {top} listed")
            elif divergence.unsought:
                rest = listing(divergence.unsought, "and")
                notes.append(f"{pair.first.name} may also differ in {rest}, which were not tried")
    changes += [
        _changed_facts(runners, x, y)
        for x, y in edited.items()
        if x in old.relation or y in new.relation
    ]
    if edited and not changes:
        notes += _limits(study.answers.landmarks, runners)
    changes = [replace(x, replay=arguments(x.essentials or {}, *runners)) for x in changes]
    row_count = None if table is None else len(table)
    return Difference(tuple(changes), tuple(rows), row_count, tuple(notes))


def _lone_questions(first: Runner, second: Runner) -> Iterator[str]:
    for side, own, other in ("old", first, second), ("new", second, first):
        if lone := [name for name, key in own.keys.items() if key not in other.keys.values()]:
            yield f"only the {side} base asks for {listing(lone, 'and')}"


def _changed_types(answers: Answers) -> Iterator[Change]:
    """An answer that only one base accepts. Decisions are compared on those that both do."""
    for key, attributes in answers.readers.items():
        if len({attribute.domain for attribute in attributes}) < 2:
            continue
        for answer in (*answers.offered(attributes), *_edges(attributes)):
            if len(takers := [x for x in attributes if _accepts(x, answer)]) == 1:
                side = "old" if takers[0] is attributes[0] else "new"
                types = " becomes ".join(type_text(x.domain) for x in attributes)
                message = f"only the {side} base accepts {key} = {typed(answer)} ({types})"
                yield Change("input", key, message, {key: answer}, {key: answer})
                break


def _edges(attributes: list[Attribute]) -> Iterator[Any]:
    """If two ranges differ, an end of one lies outside the other; round values are tried first."""
    ranges = [x.domain for x in attributes if isinstance(x.domain, Number | Date)]
    yield from map(usual, attributes)
    for domain in (x for x in ranges if isinstance(x, Number)):
        beyond = (domain.low - 1, domain.high + 1, usual(Place(domain=domain)) + 0.125)
        yield from (number for number in beyond if abs(number) < Number().high)
    yield from (end for domain in ranges for end in (domain.low, domain.high))


def _accepts(attribute: Attribute, answer: object) -> bool:
    try:
        attribute.read(answer)
    except InputError:
        return False
    return True


def _changed_facts(runners: tuple[Runner, Runner], *names: str) -> Change:
    """A difference may show in a case or two, but if none does, that proves nothing."""
    name = names[0]
    if not all(x in run.base.relation for x, run in zip(names, runners, strict=True)):
        return Change("goal", name, f"{name} is a relation in only one of the bases")

    def odd_facts(case: Case) -> list[tuple[str, Any]]:
        one, other = (
            run(case).relations[x].certain.origins for x, run in zip(names, runners, strict=True)
        )
        lone = [("old", row) for row in one if row not in other]
        return lone + [("new", row) for row in other if row not in one]

    def shows(case: Case) -> bool:
        return bool(odd_facts(case))

    plain: Case = {run.keys[x]: usual(y) for run in runners for x, y in run.base.inputs.items()}
    supplied: Case = {}
    for relation, row in dict.fromkeys(x for run in runners for x in candidate_facts(run.base)):
        supplied.setdefault(relation, []).append(row)
    for case in plain, plain | supplied:
        if confirms(shows, case):
            case = rounded(case, shows, [x for x in supplied if x in case])
            (side, row), needed = odd_facts(case)[0], {x: y for x, y in case.items() if y != []}
            message = f"only the {side} base derives {fact_text(name, row)} {describe(needed)}"
            return Change("facts", name, message, case, needed)
    message = f"whether {name} has the same facts: its rules differ, and relations have no formula"
    return Change("not_analysed", name, message)


def _limits(landmarks: Landmarks, runners: tuple[Runner, Runner]) -> Iterator[str]:
    """What a proof of likeness does not cover."""
    bases = [run.base for run in runners]
    if any(type(x) is Operation for node in landmarks.other_nodes for x in walk(node)):
        yield "the proof is in exact arithmetic; rounding may still part the bases at a threshold"
    is_weighed = any(x.policy is Policy.CERTAINTY for base in bases for x in base.attributes)
    if is_weighed or any(base.voters or any(x.support for x in base.rules) for base in bases):
        yield (
            "values and statuses were compared, but not scores"
            + " or weighted answers" * is_weighed
        )
