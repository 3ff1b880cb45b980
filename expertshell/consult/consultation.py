"""A dialogue with a rule base: it asks what can still matter, and any step can be taken back."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from expertshell.consult.agenda import Agenda
from expertshell.consult.casefiles import guard_other_files, read_case_file, write_consultation
from expertshell.consult.explanation import Explanation
from expertshell.consult.purpose import purpose
from expertshell.consult.result import Result
from expertshell.engine import estimates
from expertshell.engine.cases import Answer, overlooked, read_answer
from expertshell.engine.certainty import THRESHOLD
from expertshell.engine.facts import Row
from expertshell.engine.memory import Memory, Status
from expertshell.engine.program import Program
from expertshell.engine.supply import Facts, bundles, respelt
from expertshell.files import PathLike
from expertshell.language.printer import fact_text
from expertshell.model.domains import Anything, Domain
from expertshell.model.errors import InputError, Notice
from expertshell.model.rules import Attribute
from expertshell.model.values import Value


@dataclass(frozen=True)
class Question:
    attribute: str
    text: str
    choices: tuple[Value, ...]  # empty if the answer is a number, a date or free text
    domain: Domain
    cost: float

    @classmethod
    def about(cls, attribute: Attribute) -> Question:
        text, domain = attribute.question or f"{attribute.name}?", attribute.domain
        return cls(attribute.name, text, estimates.classes(domain), domain, attribute.cost)


@dataclass(frozen=True)
class Case:
    """All that the user has said. Everything else is derived from it."""

    answers: Mapping[str, Answer] = field(default_factory=dict)
    facts: tuple[tuple[Any, ...], ...] = ()  # each starts with its relation's name
    withdrawn: tuple[tuple[Any, ...], ...] = ()  # facts of the rule file that were retracted


class Consultation:
    def __init__(
        self, program: Program, goals: Sequence[str] = (), estimate: bool = True, facts: Facts = ()
    ) -> None:
        self._program = program
        self._estimate = estimate
        self.goals = (
            tuple(map(program.base.find, goals)) or program.base.goals or (*program.step_for,)
        )
        self._history: list[Case] = []
        self._opening = Case(facts=tuple(_flat(*program.fact_reader.read(facts))))
        self._state = self._derive(self._opening, None)

    @property
    def case(self) -> Case:
        return self._state.case

    @property
    def answers(self) -> dict[str, Answer]:
        """In the order that they were given. None is "don't know"."""
        return dict(self.case.answers)

    @property
    def result(self) -> Result:
        return Result(self._program, self._state.memory, self._estimate)

    def next_question(self) -> Question | None:
        """None once no answer could change what is said about the goals."""
        return next(iter(self.questions()), None)

    def questions(self) -> list[Question]:
        """All that can still matter, the best first."""
        return list(self._state.questions)

    def why(self, attribute: str | None = None) -> Explanation:
        """The chain of rules from a question, by default the next, up to a goal."""
        open_questions = [question.attribute for question in self.questions()]
        name = self._input(attribute).name if attribute else next(iter(open_questions), None)
        if name is None or name not in open_questions:
            message = f"{name} is not an open question" if name else "no question is open"
            raise InputError(message, "For the grounds of a conclusion, ask how.")
        return purpose(self.result, name, self._state.agenda.reasons, self.goals)

    def possible(self, goal: str) -> list[Value]:
        """The listed values that a goal can still be decided to have."""
        name, memory = self._program.base.find(goal), self._state.memory
        status, value, _ = self.result.outcome(name)
        if name in memory.relations or status is Status.DECIDED:
            return [] if value is None else [value]
        if name in memory.beliefs:
            return [x for x, belief in memory.beliefs[name].items() if belief.high > THRESHOLD]
        chances = self._state.agenda.outlook.chances.get(name, {})
        listed = estimates.classes(self._program.base.attribute[name].domain) or chances
        return [x for x in listed if x is not None and (x in chances or None in chances)]

    def answer(self, attribute: str, value: object) -> None:
        """Give or change an answer: a value, None for "don't know", or values with weights."""
        self.update({attribute: value})

    def update(self, answers: Mapping[str, object] | None = None, facts: Facts = ()) -> None:
        """Give several answers and facts, as one step."""
        self.adopt(self._with(answers or {}, facts))

    def enter(
        self, answers: Mapping[str, object], facts: Facts, withdrawn: Iterable[Sequence[Any]]
    ) -> None:
        """Take in a whole case, as one step. As in a run, keys that are no inputs are ignored."""
        case = self._with(
            self._program.read_case(answers), [*bundles(facts), *self._program.facts_in(answers)]
        )
        self.adopt(replace(case, withdrawn=(*case.withdrawn, *self._read(withdrawn))))

    def save(
        self, path: PathLike, setting: Mapping[str, Any] | None = None, force: bool = False
    ) -> None:
        """Without `force`, only a saved consultation is replaced."""
        case = self.case
        if not force:
            guard_other_files(path)
        write_consultation(path, case.answers, case.facts, case.withdrawn, setting or {})

    def resume(self, path: PathLike) -> None:
        """Take in a saved consultation or a case file."""
        saved = read_case_file(path, self._program.base).check(self._program.base)
        self.enter(saved.answers, saved.facts, saved.withdrawn)

    def add_fact(self, relation: str, *values: object) -> None:
        self.update(facts=[(self._relation(relation), *values)])

    def retract(self, name: str, *values: object) -> None:
        """Take back an answer, or a fact: `retract("parent", "ann", "bob")`."""
        if values or self._program.base.find(name) in self._program.base.relation:
            return self._retract_fact(self._relation(name), values)
        answers, name = self.answers, self._input(name).name
        if name not in answers:
            raise InputError(f"{name} has not been answered", "There is nothing to retract.")
        del answers[name]
        return self.adopt(replace(self.case, answers=answers))

    def what_if(self, answers: Mapping[str, object] | None = None, facts: Facts = ()) -> Result:
        """The result under other answers or more facts. The consultation stays as it is."""
        state = self._derive(self._with(answers or {}, facts), self._state)
        return Result(self._program, state.memory, self._estimate)

    def undo(self) -> bool:
        """Take back the last step, if there is one."""
        if not self._history:
            return False
        self._state = self._derive(self._history[-1], self._state)
        self._history.pop()
        return True

    def restart(self) -> None:
        """Go back to the start. This too can be undone."""
        self.adopt(self._opening)

    def adopt(self, case: Case) -> None:
        """Go on from this case, as one step. If it cannot be run, nothing changes."""
        state = self._derive(case, self._state)
        self._history.append(self.case)
        self._state = state

    def _with(self, answers: Mapping[str, object], facts: Facts) -> Case:
        given = self.answers
        for name, raw in answers.items():
            attribute = self._input(name)
            given[attribute.name] = read_answer(attribute, raw)
            if note := overlooked(attribute, raw):
                warnings.warn(note, Notice, stacklevel=4)
        if not facts:
            return replace(self.case, answers=given)
        added = self._read(facts)
        withdrawn = tuple(fact for fact in self.case.withdrawn if fact not in added)
        return Case(given, tuple(dict.fromkeys(self.case.facts) | added), withdrawn)

    def _read(self, facts: Facts) -> dict[tuple[Any, ...], None]:
        return _flat(*self._program.fact_reader.read(facts, self._state.memory.spellings))

    def _retract_fact(self, relation: str, values: Sequence[object]) -> None:
        (fact,) = self._read([(relation, *values)])
        row = tuple(map(self._state.memory.symbol, map(Anything().read, fact[1:])))  # type: ignore[arg-type]
        origin = self._state.memory.relations[relation].certain.origins.get(row)
        if origin is None:
            raise InputError(f"there is no fact {fact_text(relation, fact[1:])}", "List the facts.")
        if origin.rule:
            message = f"{fact_text(relation, fact[1:])} is derived by rule {origin.rule.label}"
            raise InputError(message, "Retract what it rests on: how shows that.")
        facts = tuple(other for other in self.case.facts if other != fact)
        withdrawn = (*self.case.withdrawn, fact) if origin.span else self.case.withdrawn
        self.adopt(Case(self.case.answers, facts, withdrawn))

    def _derive(self, case: Case, earlier: _State | None) -> _State:
        program = self._program
        memory = program.recall(case.answers)
        memory.pending = frozenset(program.base.inputs.keys() - case.answers.keys())
        if (
            earlier
            and earlier.case.facts is case.facts
            and earlier.case.withdrawn is case.withdrawn
        ):
            given = earlier.given
        else:
            earlier, given = None, Memory({})
            program.supply(
                given,
                *program.fact_reader.read(case.facts),
                program.fact_reader.read(case.withdrawn)[0],
            )
        memory.relations, memory.spellings = dict(given.relations), given.spellings
        program.chain(memory, earlier.memory if earlier else None)
        return _State(case, given, memory, program, self.goals, self._estimate)

    def _input(self, text: str) -> Attribute:
        base = self._program.base
        if (name := base.find(text)) not in base.inputs:
            hint = (
                "Give it facts." if name in base.relation else "Change an answer that it rests on."
            )
            raise InputError(f"{name} is not a question", hint)
        return base.inputs[name]

    def _relation(self, text: str) -> str:
        if (name := self._program.base.find(text)) not in self._program.base.relation:
            raise InputError(f"{name} is an attribute, not a relation", "Give it a value.")
        return name


@dataclass
class _State:
    case: Case
    given: Memory  # the facts alone, with the indexes that have been built on them
    memory: Memory
    program: Program
    goals: tuple[str, ...]
    estimate: bool

    @cached_property
    def agenda(self) -> Agenda:
        return Agenda(self.program, self.memory, self.goals, self.estimate)

    @cached_property
    def questions(self) -> list[Question]:
        return [Question.about(self.program.base.inputs[x]) for x in self.agenda.questions()]


def _flat(rows: Mapping[str, list[Row]], spellings: Mapping[Value, str]) -> dict[Row, None]:
    return {
        (relation, *respelt(row, spellings)): None for relation in rows for row in rows[relation]
    }
