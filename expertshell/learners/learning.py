"""From a table to a rule base, by any method."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from expertshell.consult.case_table import CaseTable
from expertshell.learners.concepts.learning import is_scene_file, read_scenes
from expertshell.learners.concepts.sample import read_sample
from expertshell.learners.concepts.trace import Trace
from expertshell.learners.examples import ColumnUse, prepare
from expertshell.learners.findings import Findings, Report
from expertshell.learners.methods import (
    DEFAULT_METHODS,
    Method,
    check_options,
    default_method,
    find_method,
    idle_options,
    read_options,
    settle,
    task_of,
)
from expertshell.learners.options import Settings
from expertshell.learners.progress import Progress
from expertshell.learners.screening import without_noise
from expertshell.learners.trees.working import Working
from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError
from expertshell.model.names import counted
from expertshell.model.values import plain, show
from expertshell.tables import Table, TableSource, read_table


@dataclass(frozen=True)
class Learned:
    base: RuleBase
    method: str
    rows: int  # that it was learned from
    notes: list[str]  # what the user must be told
    columns: list[ColumnUse]
    working: Working | Trace | None  # with the option `explain`
    report: Report | None = None  # from the methods that have more to say than their rules


def learn(
    table: TableSource,
    target: str | None = None,
    method: str | None = None,
    *,
    as_tree: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Learned:
    """Learn rules that give the target column from the others. `METHODS` lists the options.

    `as_tree` says that the rules are to be saved as a tree.
    """
    chosen = None if method is None else find_method(method)
    given = read_options(options)
    if as_tree and chosen and chosen.name in ("compact", "voting"):
        hint = "Save them as .rules, or leave out the method."
        raise InputError(f"the rules of {chosen.name} cannot be written as a tree", hint)
    if chosen and chosen.task == "scenes":
        return _from_scenes(chosen, table, target, given)
    if chosen:
        check_options(chosen, given)
    if is_scene_file(table):
        hint = "Only the method winston learns from scenes."
        raise InputError(f"{Path(str(table)).name} is YAML, and not a table", hint)
    if target is None:
        hint = "Give target. Only the method winston, which reads scenes, has none."
        raise InputError("which column should the rules predict?", hint)
    given |= _without_other_goals(table, target, given)
    if chosen and chosen.task == "concept":
        return _from_sample(chosen, read_table(table), target, Settings(**given))
    examples = prepare(read_table(table), target, Settings(**given), task_of(chosen, given))
    if not chosen:
        chosen = default_method(examples.task, given, as_tree)
        check_options(chosen, given)
        if chosen.name != (usual := DEFAULT_METHODS[examples.task]):
            reason = "a tree file needs" if as_tree else "these options need"
            examples.notes.append(f"Used {chosen.name}, not {usual}, for {reason} a tree.")
    # An oracle or an expert may know of a link that the table alone does not show.
    if chosen.name in ("compact", "voting") and not given.keys() & {"oracle", "start"}:
        examples = without_noise(examples)
    settings = replace(settle(chosen, given, examples), source=table)

    base, working, report, told = Findings(*chosen.learn(examples, settings, progress))

    rows = examples.inputs.rows
    idle = idle_options(chosen, settings, examples.task)
    notes = [*examples.notes, *told] + [
        f"{name} has no effect without {need}." for name, need in idle.items() if name in given
    ]
    base = replace(base, header=_header(chosen, settings, idle, rows) + _credit(settings.start))
    return Learned(base, chosen.name, rows, notes, examples.columns, working, report)


def _without_other_goals(table: TableSource, target: str, given: dict[str, Any]) -> dict[str, Any]:
    """What test cases expect is never asked, so one goal must not be learned from another."""
    outcomes = table.outcomes if isinstance(table, CaseTable) else ()
    others = [name for name in outcomes if name != table.find(str(target))]
    return {"ignore": tuple(dict.fromkeys([*given.get("ignore", ()), *others]))} if others else {}


def _from_sample(method: Method, table: Table, target: str, settings: Settings) -> Learned:
    sample = read_sample(table, target, settings)
    base, working, report, told = Findings(*method.learn(sample, settings))
    rows, settings = len(sample.cases), replace(settings, positive=show(sample.goal.positive))
    base = replace(base, header=_header(method, settings, (), rows))
    return Learned(base, method.name, rows, [*sample.notes, *told], sample.columns, working, report)


def _from_scenes(
    method: Method, path: TableSource, target: str | None, given: dict[str, Any]
) -> Learned:
    course = read_scenes(path, target)
    check_options(method, given)
    base, _, report, told = Findings(*method.learn(course, path))
    base = replace(
        base, header=f"Learned by {method.name} from {counted(len(course.examples), 'scene')}."
    )
    return Learned(base, method.name, len(course.examples), list(told), [], None, report)


def _header(method: Method, settings: Settings, idle: Iterable[str], rows: int) -> str:
    silent = {"seed", "explain", "sizes", "start", "oracle", *idle}
    values = {name: getattr(settings, name) for name in method.options if name not in silent}
    options = [f"{k}={_spell(v)}" for k, v in values.items() if v or type(v) is int]
    return (
        f"Learned by {method.name} from {counted(rows, 'row')}, seed {settings.seed}.\n"
        f"Options: {', '.join(options)}"
    )


def _credit(start: RuleBase | None) -> str:
    """The opening comment of an expert's base stays with its rules."""
    if start is None:
        return ""
    own = "" if start.header.startswith("Learned by") else start.header
    return f"\nStarted from a base of {counted(len(start.rules), 'rule')}.\n{own}".rstrip()


def _spell(value: Any) -> str:
    """An option's value, the same in every run: even a set's order must not show."""
    value = plain(value)
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{_spell(k)}: {_spell(v)}" for k, v in value.items())) + "}"
    if isinstance(value, str) or not isinstance(value, Iterable):
        return show(value)
    words = list(map(_spell, value))
    return f"[{', '.join(sorted(words) if isinstance(value, Set) else words)}]"
