"""A rule base compiled into steps, and the forward chaining that fires each of them once.

The steps are in dependency order, so one pass derives all that follows from a case. Nothing is
carried from one pass to the next unless all that it rests on is unchanged: no conclusion can
outlive its support, and no result depends on the order of the answers.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from expertshell.engine.cases import (
    Answer,
    match_names,
    overlooked,
    plain_reader,
    read_answer,
)
from expertshell.engine.certainty import Certainty
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.evaluation import Evaluator
from expertshell.engine.facts import SUPPLIED, Extension, FactSet, Origin, Row
from expertshell.engine.memory import Memory
from expertshell.engine.recursion import Stratum
from expertshell.engine.shortcut import quickest_firing
from expertshell.engine.supply import Bundle, FactReader, Facts, bundles
from expertshell.engine.voting import Election
from expertshell.model.base import RuleBase
from expertshell.model.collection import without_collection
from expertshell.model.dependencies import strata
from expertshell.model.errors import InputError, Notice
from expertshell.model.rules import Attribute, Policy, Role
from expertshell.model.values import Value

type Step = Decision | Formula | Certainty | Election | Stratum

_COLD_RUNS = 500


class Program:
    @without_collection()
    def __init__(self, base: RuleBase) -> None:
        self.base = base
        self.evaluator = Evaluator(base)
        self.steps: list[Step] = []
        self.step_for: dict[str, Step] = {}
        for names in strata(base):
            if names[0] in base.attribute:
                if base.attribute[names[0]].role is not Role.INPUT:
                    self._add(names, self._step(base.attribute[names[0]]))
            elif any(base.rules_for[name] for name in names):
                self._add(names, Stratum(self.evaluator, names, len(self.steps)))
        self._fire: Callable[[Memory], None] = self._fire_cold
        self._cold = _COLD_RUNS
        self._plain_case = plain_reader(base, {})
        self.fact_reader = FactReader(base)
        self._stated: dict[str, dict[Row, Origin]] = {name: {} for name in base.relation}
        for fact in base.facts:
            row = tuple(self.fact_reader.symbol(x, self.fact_reader.spellings) for x in fact.values)
            self._stated[fact.relation].setdefault(row, Origin(span=fact.span))

    def run(self, case: Mapping[str, Any], facts: Facts = ()) -> Memory:
        """One case, in which every input that is not given is "don't know"."""
        read_plain, fire = self._plain_case, self._fire
        values = read_plain(case)
        memory = self.recall(self.read_case(case)) if values is None else Memory(values)
        if self._stated or facts:
            self.supply(memory, *self.fact_reader.read([*bundles(facts), *self.facts_in(case)]))
        fire(memory)
        return memory

    def read_case(self, case: Mapping[str, Any]) -> dict[str, Answer]:
        if not hasattr(case, "keys"):
            raise InputError("a case maps names to values", 'Write it like {"income": 30000}.')
        answers = {}
        for name, key in match_names(self.base, case.keys(), self.base.inputs).items():
            attribute = self.base.inputs[name]
            answers[name] = read_answer(attribute, case[key])
            if answers[name] is None and (note := overlooked(attribute, case[key])):
                warnings.warn(note, Notice, stacklevel=4)
        return answers

    def facts_in(self, case: Mapping[str, Any]) -> list[Bundle]:
        """A case may give a relation its rows, as it gives an input its value."""
        find, relations = self.base.vocabulary.find, self.base.relation
        keys = case.keys()
        return [Bundle(str(key), case[key]) for key in keys if find(str(key)) in relations]

    def recall(self, answers: Mapping[str, Answer]) -> Memory:
        """A memory that holds these answers."""
        memory = Memory({name: x for name, x in answers.items() if not isinstance(x, dict)})
        memory.weights = {name: x for name, x in answers.items() if isinstance(x, dict)}
        return memory

    def supply(
        self,
        memory: Memory,
        rows: Mapping[str, Iterable[Row]],
        spellings: Mapping[Value, str],
        withdrawn: Mapping[str, Iterable[Row]] | None = None,
    ) -> None:
        """Enter the facts of the rule file and those of the case."""
        memory.relations, memory.spellings = {}, spellings
        for name, stated in self._stated.items():
            origins = dict.fromkeys(rows.get(name, ()), SUPPLIED) | stated
            for row in withdrawn.get(name, ()) if withdrawn else ():
                origins.pop(row, None)
            memory.relations[name] = Extension.of(FactSet(origins))

    def chain(self, memory: Memory, earlier: Memory | None = None) -> Memory:
        """Fire every step, while some questions may still be to come.

        `earlier` must have had the same facts: relations whose inputs are as they were there are
        taken from it.
        """
        for step in self.steps:
            if isinstance(step, Stratum):
                if earlier and all(_is_same(name, memory, earlier) for name in step.reads):
                    memory.relations |= {name: earlier.relations[name] for name in step.names}
                else:
                    step.fire(memory)
                continue
            step.fire(memory)
            name = step.attribute.name
            if (
                memory.pending
                and name in self.base.tested_for_knowledge
                and memory.pending.intersection(self.waiting_on([name], memory))
            ):
                memory.pending |= {name}
        return memory

    def waiting_on(self, names: Iterable[str], memory: Memory) -> list[str]:
        """The inputs without a value that leave these attributes or relations open."""
        seen = set(stack := list(names))
        while stack:
            if step := self.step_for.get(name := stack.pop()):
                fresh = set(step.wanting(name, memory)) - seen
                seen |= fresh
                stack += fresh
        return [name for name in self.base.inputs if name in seen and memory.lacks(name)]

    def _fire_cold(self, memory: Memory) -> None:
        """A base that is run again and again repays the search for a quicker firing."""
        for step in self.steps:
            step.fire(memory)
        self._cold -= 1
        if not self._cold:
            # A caller's cases mostly share their key objects, which a dict finds by identity.
            keys = {key: key for key in memory.values}
            self._plain_case = plain_reader(self.base, keys)
            self._fire = quickest_firing(self.steps, keys)

    def _add(self, names: list[str], step: Step) -> None:
        self.steps.append(step)
        self.step_for |= dict.fromkeys(names, step)

    def _step(self, attribute: Attribute) -> Step:
        if attribute.formula:
            return Formula(self.evaluator, attribute)
        if attribute.policy is Policy.CERTAINTY:
            return Certainty(self.evaluator, attribute)
        if attribute.policy in (Policy.VOTE, Policy.MEAN):
            return Election(self.evaluator, attribute)
        return Decision(self.evaluator, attribute, self.base.rules_for[attribute.name])


def _is_same(name: str, memory: Memory, earlier: Memory) -> bool:
    if name in memory.relations:
        return memory.relations[name] is earlier.relations[name]

    def state(of: Memory) -> tuple[object, ...]:
        return of.values.get(name), name in of.pending, name in of.weights

    return state(memory) == state(earlier)
