"""Running a base's test cases: which fail and why, and which rules none of them reaches."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from expertshell.consult.expectations import Expectation
from expertshell.consult.result import Result
from expertshell.consult.testcases import TestCase, read_test_cases, run_case
from expertshell.engine.memory import Status
from expertshell.engine.program import Program
from expertshell.files import PathLike, read_text
from expertshell.language.printer import Printer
from expertshell.language.syntax import Source
from expertshell.model.base import RuleBase
from expertshell.model.errors import Error, InputError, Span
from expertshell.model.names import counted, misspelling_of
from expertshell.model.rules import Rule

_UNFIRED_SHOWN = 10


class Failure(NamedTuple):
    name: str  # of the attribute or relation
    aspect: str  # value, status, rule, score or facts
    expected: str
    got: str
    line: int
    rule: str | None  # the deciding one
    reason: str  # that rule and its place, or why there is none


class Verdict(NamedTuple):
    name: str
    line: int
    failures: tuple[Failure, ...]


@dataclass(frozen=True, repr=False)
class Trial:
    """True if every case passed, so that `assert kb.test()` is a test."""

    base: RuleBase
    file: str
    cases: tuple[Verdict, ...]
    unfired: tuple[Rule, ...]

    @property
    def failed(self) -> tuple[Verdict, ...]:
        return tuple(case for case in self.cases if case.failures)

    @property
    def passed(self) -> bool:
        return not self.failed

    @property
    def coverage(self) -> float:
        """The share of the rules that some case made fire."""
        return 1 - len(self.unfired) / max(1, len(self.base.rules))

    def as_dict(self) -> dict[str, Any]:
        cases = [
            {"name": name, "line": line, "passed": not failures}
            | {"failures": [failure._asdict() for failure in failures]}
            for name, line, failures in self.cases
        ]
        unfired = [
            {"rule": x.label, "file": x.span and x.span.file, "line": x.span and x.span.line}
            for x in self.unfired
        ]
        coverage = {"rules": len(self.base.rules), "share": self.coverage, "unfired": unfired}
        return {"file": self.file, "passed": self.passed, "cases": cases, "coverage": coverage}

    def text(self, every_rule: bool = False) -> str:
        lines = [line for case in self.failed for line in self._failure_lines(case)]
        failed, rules = len(self.failed), len(self.base.rules)
        outcome = f"{counted(len(self.cases), 'case')} passed"
        if failed:
            outcome = f"{failed:,} of {counted(len(self.cases), 'case')} failed"
        fired = f"{rules - len(self.unfired):,} of {counted(rules, 'rule')} fired"
        lines.append(f"{self.file}: {outcome}; {fired}.")
        shown = self.unfired if every_rule else self.unfired[:_UNFIRED_SHOWN]
        printer = Printer(self.base)
        lines += [f"  never fired: {_cited(printer, rule)}" for rule in shown]
        if rest := len(self.unfired) - len(shown):
            lines.append(f"  and {rest:,} more, which --coverage lists")
        return "\n".join(lines)

    def _failure_lines(self, case: Verdict) -> Iterator[str]:
        yield f"FAILED {case.name} ({self.file}:{case.line})"
        for failure, following in zip(case.failures, (*case.failures[1:], None), strict=True):
            yield f"  {failure.name}: expected {failure.expected}, got {failure.got}"
            if failure.reason and (following is None or following.name != failure.name):
                yield f"    {failure.reason}"

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__


def try_cases(program: Program, path: PathLike, name: str) -> Trial:
    """`name` is how the file is cited."""
    source = Source(name, read_text(path))
    cases = read_test_cases(program, source)
    if not cases:
        hint = "Add one: - {inputs: {income: 30000}, expect: {credit: approve}}"
        raise InputError("there are no cases here", hint, Span(source.name))
    printer, verdicts = Printer(program.base), []
    unfired = {rule.label for rule in program.base.rules}
    for case in cases:
        result = _run(program, case)
        failures = (x for each in case.expectations for x in _failures(each, result, printer))
        verdicts.append(Verdict(case.name, case.span.line, tuple(failures)))
        if unfired:
            unfired.difference_update(firing.rule for firing in result.trace().children)
    rules = tuple(rule for rule in program.base.rules if rule.label in unfired)
    return Trial(program.base, source.name, tuple(verdicts), rules)


def _run(program: Program, case: TestCase) -> Result:
    try:
        return run_case(program, case.given)
    except Error as error:
        raise error.at(error.span or case.span) from None


def _failures(expectation: Expectation, result: Result, printer: Printer) -> Iterator[Failure]:
    _refuse_slips(expectation, result)
    name, line = expectation.name, expectation.span.line
    label = rule.label if (rule := result.outcome(name).rule) else None
    for difference in expectation.differences(result):
        yield Failure(name, *difference, line, label, _reason(name, result, printer))


def _refuse_slips(expectation: Expectation, result: Result) -> None:
    """A misspelt fact is never derived, so a case that excludes it could never fail."""
    words = result.memory.spellings
    for word in (x for row in expectation.excludes for x in row if isinstance(x, str)):
        is_known = result.memory.symbol(word) in words.values()
        if not is_known and (match := misspelling_of(word, words.values())):
            raise InputError(
                f"no fact speaks of {word}", f"Did you mean {match}?", expectation.span
            )


def _reason(name: str, result: Result, printer: Printer) -> str:
    status, _, rule = result.outcome(name)
    if rule:
        return f"decided by {_cited(printer, rule)}"
    if name in result.memory.relations:
        return "" if status is Status.DECIDED else f"{status}: {result.reason(name)}"
    summary = result.lines(name)[1][1:-1]
    if summary != Status.DECIDED:
        return summary
    attribute = printer.base.attribute[name]
    if attribute.formula:
        return f"computed as {printer.formula(attribute)}"
    return "no rule is true" if printer.base.is_yes_no_fact(name) else "decided by the voters"


def _cited(printer: Printer, rule: Rule) -> str:
    return f"rule {rule.label}{f' ({rule.span})' if rule.span else ''}: {printer.rule(rule)}"
