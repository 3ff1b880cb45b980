"""Running an export in its own engine, and comparing its answers with the shell's.

An engine is `run(text, base, cases, **options) -> answers`. A case maps each input to the shell's
own value or None; only the formats in EXACT also get a table's cells as they are written. It maps
a supplied relation to its rows. An answer maps each goal to its value or None (a relation to its
set of facts) and, where the format has one, `<goal>_status` to its status. An engine that is not
installed raises `ExportError`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from expertshell.consult.explanation import jsonable
from expertshell.consult.result import Result
from expertshell.engine.program import Program
from expertshell.engine.supply import Facts
from expertshell.export.disguises import is_disguised
from expertshell.export.formats import FORMATS, imported, write
from expertshell.export.probes import Case, probes
from expertshell.model.base import RuleBase
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Date
from expertshell.model.errors import InputError
from expertshell.model.names import counted, listing
from expertshell.model.rules import Role
from expertshell.model.values import show

if TYPE_CHECKING:
    from expertshell.tables import Column, Table

# These give the shell's value and status on every row. Others may give none for want of an input.
EXACT = ("sql", "python")

_SHOWN = 10


class Mismatch(NamedTuple):
    place: str  # a row of the table, or "" for a case that was made up
    case: Case
    goal: str
    expected: Any
    expected_status: str
    found: Any
    found_status: str

    def __str__(self) -> str:
        inputs = ", ".join(f"{name} = {_exactly(value)}" for name, value in self.case.items())
        found = _exactly(self.found) + (f" ({self.found_status})" if self.found_status else "")
        return (
            f"{self.place or 'a made-up case'}: {self.goal} is {_exactly(self.expected)} "
            f"({self.expected_status}) in the shell, but {found} in the export\n  {inputs}"
        )


@dataclass(frozen=True, repr=False)
class Verification:
    format: str
    rows: int  # those of the table that were compared
    cases: int  # those that were made up
    mismatches: tuple[Mismatch, ...]
    withheld: int = 0  # answers that the export did not give, for want of an input
    invalid: int = 0  # rows left out, since the shell has no answer for them
    untried: tuple[str, ...] = ()  # the relations that cases supply, and that had no facts

    @property
    def agrees(self) -> bool:
        return not self.mismatches

    def __bool__(self) -> bool:
        return self.agrees

    def as_dict(self) -> dict[str, Any]:
        mismatches = [
            {key: sorted(x, key=str) if isinstance(x, set) else x for key, x in fields.items()}
            for fields in map(Mismatch._asdict, self.mismatches)
        ]
        return dict(jsonable({"agrees": self.agrees, **vars(self), "mismatches": mismatches}))

    def __str__(self) -> str:
        tried = f"{counted(self.rows, 'row')} and " if self.rows else ""
        tried += f"{counted(self.cases, 'case')} at the thresholds"
        differs = f"differs from the shell in {counted(len(self.mismatches), 'answer')}"
        verdict = "agrees with the shell" if self.agrees else differs
        lines = [f"The {self.format} export {verdict} on {tried}."]
        if self.withheld:
            answers = counted(self.withheld, "answer")
            lines.append(f"With unknown or unclear inputs it withholds {answers}.")
        if self.invalid:
            lines.append(f"Left out as invalid: {counted(self.invalid, 'row')}.")
        if self.untried:
            names = listing(self.untried, "and")
            lines.append(f"It was tried without any fact of {names}: give some with --facts.")
        lines += map(str, self.mismatches[:_SHOWN])
        if len(self.mismatches) > _SHOWN:
            lines.append(f"… and {len(self.mismatches) - _SHOWN:,} more")
        return "\n".join(lines)

    __repr__ = __str__


class Sample(NamedTuple):
    """A case as the engine gets it, and as the shell reads it: None, if it is invalid."""

    given: Case
    read: Case | None
    place: str = ""


def verify(
    program: Program, to: str, rows: Table | None = None, /, facts: Facts = (), **options: Any
) -> Verification:
    """Compare on a table's rows and on cases at each threshold, each with these facts."""
    base, text = program.base, write(program.base, to, **options)
    _engine(to)
    needed = ancestry(base, base.goals)
    supplied = {x: y for x, y in program.fact_reader.read(facts)[0].items() if y and x in needed}
    samples = [] if rows is None else list(_table_samples(base, rows, to in EXACT))
    cases = [Sample(case, case) for case in probes(program)]
    on_rows, withheld = (
        compare(program, to, text, samples, supplied, options) if samples else ([], 0)
    )
    on_cases, more = compare(program, to, text, cases, supplied, options)
    invalid = 0 if rows is None else len(rows) - len(samples)
    empty = needed - supplied.keys() - {fact.relation for fact in base.facts}
    untried = tuple(x.name for x in base.relations if x.role is Role.INPUT and x.name in empty)
    return Verification(
        to, len(samples), len(cases), (*on_rows, *on_cases), withheld + more, invalid, untried
    )


def _engine(to: str) -> Any:
    if not FORMATS[to].engine:
        runnable = listing(name for name, format_ in FORMATS.items() if format_.engine)
        raise InputError(f"no engine runs the format {to}", f"Verify {runnable}.")
    return imported(FORMATS[to].engine)


def compare(
    program: Program,
    to: str,
    text: str,
    samples: list[Sample],
    facts: Case,
    options: dict[str, Any],
) -> tuple[list[Mismatch], int]:
    """Where an export differs from the shell, and how many answers it rightly withholds."""
    answers = _engine(to)(text, program.base, [x.given | facts for x in samples], **options)
    mismatches, withheld = [], 0
    tested = ancestry(program.base, program.base.goals) & program.base.inputs.keys()
    for sample, answer in zip(samples, answers, strict=True):
        inputs = map(sample.given.get, tested)
        may_withhold = to not in EXACT and any(x is None or is_disguised(x) for x in inputs)
        for mismatch in _mismatches(program, sample, facts, answer):
            if may_withhold and _is_withheld(mismatch):
                withheld += 1
            else:
                mismatches.append(mismatch)
    return mismatches, withheld


def _mismatches(
    program: Program, sample: Sample, facts: Case, answer: dict[str, Any]
) -> Iterator[Mismatch]:
    goals = program.base.goals
    result = (
        None if sample.read is None else Result(program, program.run(sample.read | facts), True)
    )
    for goal in goals:
        value, status = (None, "invalid") if result is None else (result[goal], result.status(goal))
        found = answer[goal]
        found_status = "" if (key := f"{goal}_status") in goals else answer.get(key) or ""
        if not _is_same(value, found) or found_status not in ("", status):
            yield Mismatch(
                sample.place, sample.given, goal, value, str(status), found, found_status
            )


def _is_withheld(mismatch: Mismatch) -> bool:
    found = mismatch.found
    return found is None or (isinstance(found, set) and found <= mismatch.expected)


def _is_same(expected: Any, found: Any) -> bool:
    """Engines add in their own order, so a computed number may differ in its last digits."""
    if type(expected) is float and type(found) in (int, float):
        return math.isclose(expected, found, rel_tol=1e-9, abs_tol=1e-12)
    return bool(expected == found) and isinstance(expected, bool) == isinstance(found, bool)


def _table_samples(base: RuleBase, table: Table, as_written: bool) -> Iterator[Sample]:
    """An export that reads cells gets them as written; any other, the valid rows' values."""
    from expertshell.tables import encode

    needed = ancestry(base, base.goals)
    values, cells = {}, {}
    invalid: set[int] = set()
    for name, attribute in base.inputs.items():
        if name not in needed:
            continue
        column = encode(table, name, attribute.domain)
        invalid |= column.faults.keys()
        values[name] = _decoded(column, isinstance(attribute.domain, Date))
        cells[name] = table.frame[table.require(name)].to_list() if as_written else values[name]
    blank = dict.fromkeys(base.inputs)
    for row in range(len(table)):
        given, read = (blank | {name: x[name][row] for name in x} for x in (cells, values))
        if as_written or row not in invalid:
            yield Sample(given, None if row in invalid else read, str(table.place(row)))


def _decoded(column: Column, is_date: bool) -> list[Any]:
    data = column.data.tolist()
    if column.labels is not None:
        labels = [*column.labels, None]
        return [labels[code] for code in data]
    return [None if math.isnan(x) else date.fromordinal(int(x)) if is_date else x for x in data]


def _exactly(value: Any) -> str:
    if isinstance(value, str) and not value.isalnum():
        return repr(value)
    return repr(value).removesuffix(".0") if type(value) is float else show(value)
