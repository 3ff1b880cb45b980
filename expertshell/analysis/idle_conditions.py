"""Conditions that do nothing.

One is redundant if its rule is true, false and unknown in just the same cases without it. So
removing it changes nothing at all: no decision, no estimate and no score.
"""

from collections.abc import Iterator
from dataclasses import replace

from expertshell.analysis.encoding import Encoding
from expertshell.analysis.inquiry import Inquiry
from expertshell.analysis.logic import Formula, some
from expertshell.analysis.probes import Prober, Slice
from expertshell.analysis.witnesses import Case
from expertshell.engine.certainty import THRESHOLD, Certainty
from expertshell.model.bindings import variables_in
from expertshell.model.conditions import (
    And,
    AtLeast,
    Comparison,
    Condition,
    Membership,
    Not,
    Or,
    all_of,
    any_of,
    conjuncts,
)
from expertshell.model.rules import Rule


class Pruner:
    def __init__(self, inquiry: Inquiry, prober: Prober) -> None:
        self._inquiry = inquiry
        self._prober = prober
        self._tight: dict[Slice, bool] = {}
        self._can_fail: dict[Condition, bool] = {}

    def examine(self, rule: Rule) -> None:
        """The rule must be one that can fire."""
        inquiry, name = self._inquiry, rule.target
        with inquiry.asking("whether each condition of {} is needed", name, rule):
            inquiry.study.clock.require()
            tight = [x for x in self._prober.free_slices(rule) if self._is_tight(x)]
            if sum(len(x.tests) for x in tight) == len(conjuncts(rule.condition)):
                return  # nearly every learned rule
            cleared = {test for x in tight for test in x.tests}
            condition = rule.condition
            while inquiry.has_room("redundant_condition") and (
                found := self._spare_part(rule, condition, cleared)
            ):
                part, whole, condition = found
                text = " in ".join(map(inquiry.printer.condition, dict.fromkeys([part, whole])))
                message = f"rule {rule.label} means the same without {text}"
                inquiry.report("redundant_condition", message, name, [rule])
            for test in conjuncts(condition):
                if test not in cleared and inquiry.has_room("always_true"):
                    self._examine_failing(rule, test)

    def _is_tight(self, tests: Slice) -> bool:
        """Whether some answer shows the need for each of the tests, and for each of their parts."""
        if tests not in self._tight:
            is_flat = all(isinstance(test, Comparison | Membership) for test in tests.tests)
            is_each_needed = all(map(tests.needs, range(len(tests.tests))))
            self._tight[tests] = is_each_needed and (is_flat or self._needs_parts(tests))
        return self._tight[tests]

    def _needs_parts(self, tests: Slice) -> bool:
        whole = tests.truths(tests.condition)
        for _, shorter in shortenings(tests.condition):
            self._inquiry.study.clock.require()
            if tests.truths(shorter) == whole:
                return False
        return True

    def _spare_part(
        self, rule: Rule, condition: Condition, cleared: set[Condition]
    ) -> tuple[Condition, Condition, Condition] | None:
        """A part that can go, the test that it is in, and the condition that is left."""
        tests = conjuncts(condition)
        for position, test in reversed(list(enumerate(tests))):
            if test in cleared or variables_in(test):
                continue
            dropped = [(test, ())] if len(tests) > 1 else []
            for part, rest in [*dropped, *((x, (y,)) for x, y in shortenings(test))]:
                shorter = all_of([*tests[:position], *rest, *tests[position + 1 :]])
                if not self._differ(rule, condition, shorter):
                    return part, test, shorter
        return None

    def _differ(self, rule: Rule, condition: Condition, shorter: Condition) -> bool:
        inquiry = self._inquiry
        step = inquiry.program.step_for[rule.target]

        def question(encoding: Encoding) -> Formula:
            if beliefs := encoding.beliefs(rule.target):
                grades = (beliefs.grades(x, like=condition).values() for x in (condition, shorter))
                return some(one.differs(other) for one, other in zip(*grades, strict=True))
            return encoding.truth(condition).differs(encoding.truth(shorter))

        def shows(case: Case) -> bool:
            memory = inquiry.run(case)
            if isinstance(step, Certainty):
                beliefs = (step.belief(x, memory) for x in (condition, shorter))
                one, other = ([max(x, THRESHOLD) for x in belief] for belief in beliefs)
                return one != other
            test = inquiry.run.evaluator.test
            return test(condition)(memory, ()) is not test(shorter)(memory, ())

        return inquiry.study.find(question, shows) is not None

    def _examine_failing(self, rule: Rule, test: Condition) -> None:
        inquiry = self._inquiry
        is_graded = any(
            isinstance(inquiry.program.step_for.get(x), Certainty) for x in rule.reads()
        )
        if variables_in(test) or is_graded:
            return
        if test not in self._can_fail:
            case = inquiry.study.find(
                lambda encoding: encoding.truth(test).false,
                lambda x: inquiry.run.evaluator.evaluate(test, inquiry.run(x)) is False,
                inquiry.spaces,
            )
            self._can_fail[test] = case is not None
        if not self._can_fail[test]:
            text = inquiry.printer.condition(test)
            message = f"{text} is never false; at most, it holds up rule {rule.label} while unknown"
            inquiry.report("always_true", message, rule.target, [rule])


def shortenings(condition: Condition) -> Iterator[tuple[Condition, Condition]]:
    """Each part of a condition, at any depth, with the condition that is left without it."""
    if isinstance(condition, Not):
        yield from ((part, Not(rest)) for part, rest in shortenings(condition.part))
    if not isinstance(condition, And | Or | AtLeast):
        return
    parts = condition.parts

    def rebuilt(parts: tuple[Condition, ...]) -> Condition:
        if isinstance(condition, AtLeast):
            return replace(condition, parts=parts)
        return all_of(parts) if isinstance(condition, And) else any_of(parts)

    for position, part in reversed(list(enumerate(parts))):
        before, after = parts[:position], parts[position + 1 :]
        if len(parts) > getattr(condition, "count", 1):
            yield part, rebuilt(before + after)
        yield from ((x, rebuilt((*before, rest, *after))) for x, rest in shortenings(part))
