"""Running an export in its own engine, and comparing its answers with the shell's.

An engine is `run(text, base, cases, **options) -> answers`. A case maps each input to the shell's
own value or None. An answer maps each goal to its value or None (a relation to its set of facts)
and, where the format has one, `<goal>_status` to its status. An engine that is not installed
raises `ExportError`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from expertshell.consult.explanation import jsonable
from expertshell.consult.result import Result
from expertshell.engine.program import Program
from expertshell.export.formats import FORMATS, imported, write
from expertshell.export.probes import Case, probes
from expertshell.model.base import RuleBase
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Date
from expertshell.model.errors import InputError
from expertshell.model.names import counted, listing
from expertshell.model.values import show

if TYPE_CHECKING:
    from expertshell.tables import Table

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


@dataclass(frozen=True)
class Verification:
    format: str
    rows: int  # those of the table that were compared
    cases: int  # those that were made up
    mismatches: tuple[Mismatch, ...]
    withheld: int = 0  # answers that the export did not give, for want of an input
    invalid: int = 0  # rows left out, since the shell has no answer for them

    @property
    def agrees(self) -> bool:
        return not self.mismatches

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
            lines.append(f"With unknown inputs it withholds {counted(self.withheld, 'answer')}.")
        if self.invalid:
            lines.append(f"Left out as invalid: {counted(self.invalid, 'row')}.")
        lines += map(str, self.mismatches[:_SHOWN])
        if len(self.mismatches) > _SHOWN:
            lines.append(f"… and {len(self.mismatches) - _SHOWN:,} more")
        return "\n".join(lines)


def verify(
    program: Program, to: str, rows: "Table | None" = None, /, **options: Any
) -> Verification:
    """Compare on a table's rows, and on cases at each threshold. The options are the format's."""
    text = write(program.base, to, **options)
    given = {} if rows is None else _table_cases(program.base, rows)
    made_up = probes(program)
    places = [*given, *[""] * len(made_up)]
    mismatches, withheld = compare(program, to, text, [*given.values(), *made_up], places, options)
    invalid = 0 if rows is None else len(rows) - len(given)
    return Verification(to, len(given), len(made_up), tuple(mismatches), withheld, invalid)


def compare(
    program: Program,
    to: str,
    text: str,
    cases: Sequence[Case],
    places: Sequence[str],
    options: dict[str, Any],
) -> tuple[list[Mismatch], int]:
    """Where an export differs from the shell, and how many answers it rightly withholds."""
    if not FORMATS[to].engine:
        runnable = listing(name for name, format_ in FORMATS.items() if format_.engine)
        raise InputError(f"no engine runs the format {to}", f"Verify {runnable}.")
    answers = imported(FORMATS[to].engine)(text, program.base, list(cases), **options)
    mismatches, withheld = [], 0
    for place, case, answer in zip(places, cases, answers, strict=True):
        may_withhold = to not in EXACT and None in map(case.get, program.base.inputs)
        for mismatch in _mismatches(Result(program, program.run(case), True), answer):
            if may_withhold and _is_withheld(mismatch):
                withheld += 1
            else:
                mismatches.append(mismatch._replace(place=place, case=case))
    return mismatches, withheld


def _mismatches(result: Result, answer: dict[str, Any]) -> Iterator[Mismatch]:
    goals = result.program.base.goals
    for goal in goals:
        key, status = f"{goal}_status", str(result.status(goal))
        found_status = "" if key in goals else answer.get(key) or ""
        if not _is_same(result[goal], answer[goal]) or found_status not in ("", status):
            yield Mismatch("", {}, goal, result[goal], status, answer[goal], found_status)


def _is_withheld(mismatch: Mismatch) -> bool:
    found = mismatch.found
    return found is None or (isinstance(found, set) and found <= mismatch.expected)


def _is_same(expected: Any, found: Any) -> bool:
    """Engines add in their own order, so a computed number may differ in its last digits."""
    if type(expected) is float and type(found) in (int, float):
        return math.isclose(expected, found, rel_tol=1e-9, abs_tol=1e-12)
    return bool(expected == found) and isinstance(expected, bool) == isinstance(found, bool)


def _table_cases(base: RuleBase, table: "Table") -> dict[str, Case]:
    """The valid rows as the shell reads them, by their places."""
    from expertshell.tables import encode

    needed = ancestry(base, base.goals)
    cases: list[Case] = [dict.fromkeys(base.inputs) for _ in range(len(table))]
    invalid: set[int] = set()
    for name in filter(needed.__contains__, base.inputs):
        domain = base.inputs[name].domain
        column = encode(table, name, domain)
        invalid |= column.faults.keys()
        labels = None if column.labels is None else [*column.labels, None]
        for case, cell in zip(cases, column.data.tolist(), strict=True):
            if labels:
                case[name] = labels[cell]
            elif not math.isnan(cell):
                case[name] = date.fromordinal(int(cell)) if isinstance(domain, Date) else cell
    return {str(table.place(row)): x for row, x in enumerate(cases) if row not in invalid}


def _exactly(value: Any) -> str:
    return repr(value).removesuffix(".0") if type(value) is float else show(value)
