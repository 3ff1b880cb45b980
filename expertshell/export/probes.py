"""Cases that try an export where it is likeliest to slip: at each threshold, and on either side.

A threshold shows only in a case whose answer turns on it. So each test is probed in a case that
makes the rest of its rule true, and a few such cases are tried until the answer does turn.
"""

import math
import random
from collections.abc import Iterator
from datetime import date
from typing import Any

from expertshell.engine.decision import within
from expertshell.engine.memory import Memory
from expertshell.engine.program import Program, Step
from expertshell.model.bindings import is_relational
from expertshell.model.conditions import (
    ALWAYS,
    And,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Known,
    Membership,
    Not,
    Or,
    Reference,
    conjuncts,
    names_in,
    quorum,
    walk,
)
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Anything, Boolean, Choice, Date, Number, Unlisted
from expertshell.model.rules import Attribute
from expertshell.model.values import Value

type Case = dict[str, Any]

_ATTEMPTS = 4
_DEPTH = 8  # how far a chain of rules is followed back
_UNLISTED = "none of these"


def probes(program: Program) -> list[Case]:
    """The same cases each time, without repeats."""
    cases = _Prober(program).cases()
    return list({tuple(case.values()): case for case in cases}.values())


class _Prober:
    def __init__(self, program: Program) -> None:
        self.program, self.base = program, program.base
        self.random = random.Random(0)
        self.steps: dict[tuple[str, ...], list[Step]] = {}  # those that lead to some names
        cited: dict[str, list[Value]] = {name: [] for name in self.base.attribute}
        for name in self.base.reads:
            for node in (x for root in self.base.nodes_of(name) for x in walk(root)):
                if simple := _simple(node):
                    cited[simple[0]] += simple[1]
        self.pools = {name: _pool(x, cited[name]) for name, x in self.base.inputs.items()}

    def cases(self) -> Iterator[Case]:
        yield dict.fromkeys(self.pools)
        probed: set[Condition] = set()
        for condition in self.premises():
            yield (case := self.context(condition))
            yield {x: None if self.random.random() < 0.3 else v for x, v in case.items()}
            for test in walk(condition):
                if isinstance(test, Comparison | Membership | Known) and test not in probed:
                    probed.add(test)
                    yield from () if is_relational(test) else self.across(test, condition)

    def premises(self) -> Iterator[Condition]:
        yield from (rule.condition for rule in self.base.rules)
        for attribute in self.base.attributes:
            formula, domain = attribute.formula, attribute.domain
            if formula:
                yield formula if isinstance(formula, Condition) else ALWAYS
            if attribute.name not in self.pools and isinstance(domain, Number | Date):
                yield from [Known(attribute.name)] if domain != type(domain)() else ()

    def across(self, test: Condition, premise: Condition) -> list[Case]:
        """Cases that differ in one input, which takes the test from true to false to unknown."""
        names = self.inputs_of(test)
        cases: list[Case] = []
        for _ in range(_ATTEMPTS if names else 0):
            case, name = self.context(premise), self.random.choice(names)
            cases = [case | {name: x} for x in self.edge(test, case, name)] or cases
            if len({self.answers(x) for x in cases}) > 1:
                break
        return [*cases, cases[0] | {name: None}] if cases else []

    def edge(self, test: Condition, case: Case, name: str) -> list[Value]:
        attribute, pool = self.base.inputs[name], self.pools[name]
        is_scale = isinstance(attribute.domain, Number | Date)
        if (simple := _simple(test)) and simple[0] == name and is_scale:
            return _around(attribute, simple[1])
        sides = {self.holds(test, case | {name: x}): x for x in self.some(pool)}
        if not is_scale or len(sides) < 2:
            return [*(simple[1] if simple and simple[0] == name else ()), *sides.values()]
        (truth, near), (_, far), *_ = sides.items()
        for _ in range(80):
            if (middle := _between(near, far)) in (near, far):
                break
            is_near = self.holds(test, case | {name: middle}) == truth
            near, far = (middle, far) if is_near else (near, middle)
        return _around(attribute, [near, far])

    def context(self, condition: Condition) -> Case:
        case = {name: self.random.choice(pool) for name, pool in self.pools.items()}
        self.aim(condition, True, case, {}, _DEPTH)
        return case

    def aim(
        self, goal: Condition, truth: bool, case: Case, left: dict[str, list[Any]], depth: int
    ) -> None:
        """Change the case towards this truth. `left` has the values that earlier aims allow."""
        if isinstance(goal, Not):
            self.aim(goal.part, not truth, case, left, depth)
        elif isinstance(goal, And | Or | AtLeast):
            count = quorum(goal) if truth else len(goal.parts) - quorum(goal) + 1
            chosen = self.random.sample(range(len(goal.parts)), min(count, len(goal.parts)))
            for position, part in enumerate(goal.parts):
                self.aim(part, truth == (position in chosen), case, left, depth)
        elif is_relational(goal):
            return
        elif (simple := _simple(goal)) and (name := simple[0]) in self.pools:
            values = left.get(name) or self.some(self.pools[name])
            near = _around(self.base.inputs[name], simple[1])
            fitting = [x for x in values if self.holds(goal, {name: x}) is truth]
            left[name] = fitting or [x for x in near if self.holds(goal, {name: x}) is truth]
            case[name] = self.random.choice(left[name] or values)
        elif depth:
            self.search(goal, truth, case, left, depth)

    def search(
        self, test: Condition, truth: bool, case: Case, left: dict[str, list[Any]], depth: int
    ) -> None:
        """For a test of what is computed or concluded: try its rules, and other inputs."""
        rules = [rule for name in names_in(test) for rule in self.base.rules_for[name]]
        for attempt in range(_ATTEMPTS):
            if self.holds(test, case) is truth:
                return
            if rules:
                premise = self.random.choice(rules).condition
                deeper = depth - 1 if not attempt and len(conjuncts(premise)) < 9 else 0
                self.aim(premise, truth or attempt % 2 == 1, case, left, deeper)
            else:
                for name in self.inputs_of(test):
                    case[name] = self.random.choice(left.get(name) or self.pools[name])

    def holds(self, test: Condition, case: Case) -> Any:
        names = tuple(names_in(test))
        if names not in self.steps:
            needed = ancestry(self.base, names)
            self.steps[names] = [x for name, x in self.program.step_for.items() if name in needed]
        memory = Memory(dict(case))
        if self.base.relations:
            self.program.supply(memory, {}, self.program.fact_reader.spellings)
        for step in self.steps[names]:
            step.fire(memory)
        return self.program.evaluator.evaluate(test, memory)

    def answers(self, case: Case) -> tuple[Any, ...]:
        outcomes = self.program.run(case).outcomes
        return tuple(outcomes[goal][:2] for goal in self.base.goals if goal in outcomes)

    def inputs_of(self, test: Condition) -> list[str]:
        return sorted(ancestry(self.base, names_in(test)) & self.pools.keys())

    def some(self, pool: list[Value]) -> list[Value]:
        return self.random.sample(pool, min(len(pool), 12))


def _simple(test: object) -> tuple[str, list[Value]] | None:
    """The attribute that a test compares with constants, and those."""
    match test:
        case Comparison(Reference(name), _, Constant(value)):
            return name, [value]
        case Membership(Reference(name), values):
            return name, list(values)
    return None


def _pool(attribute: Attribute, cited: list[Value]) -> list[Value]:
    """The values of an input that are worth trying."""
    domain = attribute.domain
    if isinstance(domain, Boolean | Choice):
        is_open = isinstance(domain, Choice) and domain.unlisted is Unlisted.OTHER
        return [*domain.values, *[_UNLISTED] * is_open]
    usual: list[Any] = [_UNLISTED, "another"]
    if isinstance(domain, Number):
        bounds = [x for x in (domain.low, domain.high) if abs(x) < 1e300]
        usual = [*bounds, 0.0, 1.0, -1.0, 2.5, 40.0, 1e3, 1e5]
    elif isinstance(domain, Anything) and not any(isinstance(x, str) for x in cited):
        usual = [0, 1, 2.5, 40]  # it may go into arithmetic
    elif isinstance(domain, Date):
        bounds_of_days = [x for x in (domain.low, domain.high) if date.min < x < date.max]
        usual = [*bounds_of_days, date(1970, 1, 1), date(2020, 2, 29), date(2031, 12, 31)]
    values = [*_around(attribute, cited), *usual]
    return [x for x in dict.fromkeys(within(attribute, x) for x in values) if x is not None]


def _around(attribute: Attribute, values: list[Value]) -> list[Value]:
    """Each value with its nearest neighbours, as far as the attribute can take them."""
    near: list[Any] = list(values)
    for value in values:
        if isinstance(value, date) and date.min < value < date.max:
            near += [date.fromordinal(value.toordinal() + step) for step in (-1, 1)]
        elif isinstance(value, int | float) and isinstance(attribute.domain, Number):
            # Beside zero lie the subnormal numbers, which tables do not hold.
            near += [math.nextafter(value, x * math.inf) if value else x * 1e-30 for x in (-1, 1)]
    return [x for x in dict.fromkeys(within(attribute, x) for x in near) if x is not None]


def _between(one: Any, other: Any) -> Any:
    if isinstance(one, date):
        return date.fromordinal((one.toordinal() + other.toordinal()) // 2)
    return one / 2 + other / 2
