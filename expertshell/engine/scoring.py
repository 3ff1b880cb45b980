"""Running a program on every row of a table."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from expertshell.engine import estimates
from expertshell.engine.blocks import Array, Block, as_number
from expertshell.engine.bulk import (
    DECIDED,
    STATUSES,
    BulkDecision,
    BulkFormula,
    Verdicts,
)
from expertshell.engine.bulk_voting import BulkElection
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.memory import Memory
from expertshell.engine.program import Program, Step
from expertshell.engine.recursion import Stratum
from expertshell.engine.supply import Facts
from expertshell.engine.voting import Election
from expertshell.model.bindings import is_relational
from expertshell.model.collection import without_collection
from expertshell.model.conditions import Constant, Expression
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Date, Number
from expertshell.model.values import Value
from expertshell.tables.column import MISSING, Column

type BulkStep = BulkDecision | BulkElection | BulkFormula

# A block's float64 column fits the second-level cache, and NumPy's cost per call is spread thin.
_BLOCK = 1 << 16
_CELLS = 1 << 22  # rules × rows that the thorough route weighs at a time
_THREADS = min(4, os.cpu_count() or 1)


class Scored(NamedTuple):
    verdicts: Verdicts
    labels: tuple[Value, ...] | None  # what the values are codes for, unless they are numbers


class Scorer:
    """Computes the goals that are named, and only what they need."""

    @without_collection()
    def __init__(self, program: Program, goals: tuple[str, ...]) -> None:
        self.program = program
        self.goals = goals
        base = program.base
        needed = ancestry(base, goals)
        self.inputs = [attribute for name, attribute in base.inputs.items() if name in needed]
        steps = {name: step for name, step in program.step_for.items() if name in needed}
        bulk = {name: x for name, step in steps.items() if (x := _bulk_form(program, step))}
        self._steps = bulk if len(bulk) == len(steps) else None
        self._last_reader = {name: step for step in steps for name in base.reads[step]}

    @without_collection()
    def score(
        self, inputs: Mapping[str, Column], size: int, facts: Facts = (), with_scores: bool = False
    ) -> dict[str, Scored]:
        if self._steps is None:
            return self._row_by_row(inputs, size, facts)
        count = max(1, -(-size // _BLOCK))
        edges = pairwise(size * x // count for x in range(count + 1))
        first, *others = (range(*pair) for pair in edges)
        score = partial(self._score_block, inputs, with_scores)
        parts = [score(first)]  # which also compiles what the others need
        if others and max(self._steps.values(), key=lambda step: step.size).suits_threads:
            with ThreadPoolExecutor(_THREADS) as threads:
                parts += threads.map(score, others)
        else:
            parts += map(score, others)
        return {
            goal: Scored(_joined([part[goal] for part in parts]), self._steps[goal].labels)
            for goal in self.goals
        }

    def _score_block(
        self, inputs: Mapping[str, Column], with_scores: bool, rows: range
    ) -> dict[str, Verdicts]:
        columns = {x: Column(y.data[rows.start : rows.stop], y.labels) for x, y in inputs.items()}
        results = {}
        for name, step in (self._steps or {}).items():
            verdicts = self._run(step, columns, len(rows), with_scores and name in self.goals)
            if name in self._last_reader:
                gap = np.nan if step.labels is None else MISSING
                firm = np.where(verdicts.status == DECIDED, verdicts.value, gap)
                columns[name] = Column(firm, step.labels)
            if name in self.goals:
                results[name] = verdicts
            for spent in self.program.base.reads[name]:
                if self._last_reader[spent] == name:
                    columns.pop(spent, None)
        return results

    def _run(
        self, step: BulkStep, columns: Mapping[str, Column], size: int, with_scores: bool
    ) -> Verdicts:
        evaluator = self.program.evaluator
        verdicts, in_doubt = step.quick(Block(evaluator, columns, slice(None), size), with_scores)
        verdicts.scores = verdicts.scores if with_scores else None
        doubtful, stride = np.flatnonzero(in_doubt), max(256, _CELLS // max(1, step.size))
        for start in range(0, len(doubtful), stride):
            rows = doubtful[start : start + stride]
            verdicts[rows] = step.thorough(Block(evaluator, columns, rows, len(rows)), with_scores)
        return verdicts

    def _row_by_row(
        self, inputs: Mapping[str, Column], size: int, facts: Facts
    ) -> dict[str, Scored]:
        """Relations and certainty factors have no bulk form: each distinct row is one case."""
        program = self.program
        memories, which = Block(program.evaluator, inputs, slice(None), size).distinct(inputs)
        blank = Memory({})
        program.supply(blank, *program.fact_reader.read(facts))
        collectors = [_Collector(program, goal) for goal in self.goals]
        earlier = None
        for memory in memories:
            memory.relations, memory.spellings = dict(blank.relations), blank.spellings
            earlier = program.chain(memory, earlier)
            for collector in collectors:
                collector.add(memory)
        return {collector.goal: collector.scored(which) for collector in collectors}


class _Collector:
    """One goal's outcomes, case by case."""

    def __init__(self, program: Program, goal: str) -> None:
        self.goal = goal
        self._step = program.step_for[goal]
        domain = program.base.attribute[goal].domain
        self._classes = estimates.classes(domain)
        self._is_numeric = isinstance(domain, Number | Date)
        self._codes = {label: code for code, label in enumerate(self._classes)}
        self._rows: list[list[float]] = []

    def add(self, memory: Memory) -> None:
        assert not isinstance(self._step, Stratum)
        status, value, rule = outcome = memory.outcomes[self.goal]
        if self._is_numeric:
            cell = as_number(value)
        else:
            cell = MISSING if value is None else self._codes.setdefault(value, len(self._codes))
        scores = self._step.scores(memory, outcome) if self._classes else {}
        shares = [scores.get(label, 0.0) for label in self._classes]
        self._rows.append([STATUSES.index(status), cell, rule.number if rule else 0, *shares])

    def scored(self, which: Array) -> Scored:
        table = np.array(self._rows, np.float64).reshape(-1, 3 + len(self._classes))[which]
        status, value, rule = table.T[:3]
        value = value if self._is_numeric else value.astype(np.int32)
        verdicts = Verdicts(status.astype(np.uint8), value, rule.astype(np.int32), table[:, 3:])
        return Scored(verdicts, None if self._is_numeric else tuple(self._codes))


def _joined(parts: list[Verdicts]) -> Verdicts:
    scores = [part.scores for part in parts if part.scores is not None]
    return Verdicts(
        np.concatenate([part.status for part in parts]),
        np.concatenate([part.value for part in parts]),
        np.concatenate([part.rule for part in parts]),
        np.concatenate(scores) if scores else None,
    )


def _bulk_form(program: Program, step: Step) -> BulkStep | None:
    match step:
        case Formula(formula=formula, attribute=attribute) if not is_relational(formula):
            is_numeric = isinstance(attribute.domain, Number | Date)
            return BulkFormula(step) if is_numeric or not isinstance(formula, Expression) else None
        case Decision() if _is_tabular(step):
            return BulkDecision(step)
        case Election() if step.voters and all(_is_tabular(x) for _, x in step.voters):
            return BulkElection(program.evaluator, step)
    return None


def _is_tabular(decision: Decision) -> bool:
    is_numeric = isinstance(decision.attribute.domain, Number | Date)
    return not decision.has_variables and all(
        is_numeric or isinstance(rule.terms[0], Constant) for rule in decision.rules
    )
