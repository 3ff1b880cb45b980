"""Adding a test case to the end of its file, and leaving all the text that was there."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from expertshell.consult.consultation import Case
from expertshell.consult.result import Result
from expertshell.consult.testcases import CaseReader, TestCase, run_case
from expertshell.consult.testfiles import NULLS, case_list, written_cases
from expertshell.consult.typed import DONT_KNOW, unquoted
from expertshell.engine.memory import Status
from expertshell.engine.program import Program
from expertshell.files import read_text, write_text
from expertshell.language.printer import fact_text
from expertshell.language.syntax import Source
from expertshell.model.base import RuleBase
from expertshell.model.domains import Choice
from expertshell.model.errors import Error, FileError
from expertshell.model.names import fold
from expertshell.model.values import is_gap, show

_WIDTH = 100
_TAGS = yaml.resolver.BaseResolver


class Kept(NamedTuple):
    line: int
    is_new: bool  # or else the file already had it
    passes: bool
    rivals: list[int]  # the lines of the cases that expect otherwise of the same inputs


class _Quoted(str):
    """Text that would mean something else without quotes."""


def conclusions(result: Result, goals: tuple[str, ...]) -> dict[str, Any]:
    """What a case expects if this result is right."""
    expect: dict[str, Any] = {}
    for goal in goals:
        status, value, _ = result.outcome(goal)
        is_relation = goal in result.memory.relations
        found = result.lines(goal)[2:] if is_relation else spelt(result.program.base, goal, value)
        if status is Status.DECIDED:
            expect[goal] = found
        else:
            has_value = is_relation or value is not None
            expect[goal] = ({"value": found} if has_value else {}) | {"status": str(status)}
    return expect


def spelt(base: RuleBase, name: str, value: Any) -> Any:
    """An attribute's value as text that reads back the same, to the last bit."""
    if isinstance(value, Mapping):
        return {spelt(base, name, x): repr(weight) for x, weight in value.items()}
    if value is None:
        return "~"
    if not isinstance(value, str):
        return repr(value) if type(value) is float and not value.is_integer() else show(value)
    domain = base.attribute[name].domain
    is_unlisted = isinstance(domain, Choice) and value not in domain.positions
    is_special = is_gap(value) or fold(value) in (*NULLS, *DONT_KNOW, *Status)
    return _Quoted(value) if is_unlisted or is_special or unquoted(value) != value else value


def keep_case(
    program: Program, path: Path, name: str, given: Case, expect: Mapping[str, Any]
) -> Kept:
    """The file is written only once it is seen to read back, with this case at its end."""
    exists = os.path.exists(path)  # noqa: PTH110 (never raises)
    old = read_text(path) if exists else ""
    source = Source(str(path), old)
    with source.blamed():
        listed = case_list(source.text)
    earlier = written_cases(source)
    margin = " " * (listed.start_mark.column if listed else 0)
    entry = _entry(program.base, name, given, expect, _WIDTH - len(margin))
    breaks = len(source.text) - len(source.text.rstrip("\n"))
    gap = "\n" * (2 - breaks) if source.text else ""
    addition = gap + "".join(f"{margin}{x}\n" for x in entry.rstrip("\n").split("\n"))

    longer = Source(source.name, source.text + addition)
    reader, case = CaseReader(program, longer), None
    with suppress(Error):
        if len(written := written_cases(longer)) == len(earlier) + 1:
            case = reader.case(written[-1])
    if case is None or case.given.answers != given.answers:
        hint = "Give each case there a dash of its own, and end the file with the last one."
        raise FileError(f"cannot add this case to the end of {path}", hint)

    result = run_case(program, case.given)
    passes = not any(x for each in case.expectations for x in each.differences(result))
    rivals = []
    for other in earlier:
        with suppress(Error):  # a slip in another case is for `test` to report
            if _situation(twin := reader.case(other)) == _situation(case):
                if twin.expectations == case.expectations:
                    return Kept(twin.span.line, False, passes, [])
                rivals += [twin.span.line] * _disagree(twin, case)
    write_text(path, old + (addition.replace("\n", "\r\n") if "\r\n" in old else addition))
    return Kept(case.span.line, True, passes, rivals)


def _situation(case: TestCase) -> tuple[object, ...]:
    answers = {name: x for name, x in case.given.answers.items() if x is not None}
    return answers, set(case.given.facts), set(case.given.withdrawn)


def _disagree(one: TestCase, other: TestCase) -> bool:
    expected = {x.name: x for x in one.expectations}
    return any(expected.get(x.name, x) != x for x in other.expectations)


def _entry(base: RuleBase, name: str, given: Case, expect: Mapping[str, Any], width: int) -> str:
    fields = {
        "name": name,
        "inputs": {key: spelt(base, key, answer) for key, answer in given.answers.items()},
        "facts": [fact_text(fact[0], fact[1:]) for fact in given.facts],
        "withdrawn": [fact_text(fact[0], fact[1:]) for fact in given.withdrawn],
        "expect": expect,
    }
    node = _node([{key: value for key, value in fields.items() if value}])
    return yaml.serialize(node, Dumper=yaml.BaseDumper, width=width, allow_unicode=True)


def _node(value: Any) -> yaml.Node:
    """Every scalar is text, so `no` and `010` need no quotes."""
    if isinstance(value, Mapping):
        pairs = [(_node(key), _node(item)) for key, item in value.items()]
        return yaml.MappingNode(_TAGS.DEFAULT_MAPPING_TAG, pairs, flow_style=False)
    if isinstance(value, list):
        items = list(map(_node, value))
        return yaml.SequenceNode(_TAGS.DEFAULT_SEQUENCE_TAG, items, flow_style=False)
    is_quoted = isinstance(value, _Quoted) or not value.isprintable()
    return yaml.ScalarNode(_TAGS.DEFAULT_SCALAR_TAG, str(value), style='"' if is_quoted else None)
