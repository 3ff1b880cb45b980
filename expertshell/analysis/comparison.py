"""What `diff` found, as records and as text."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from expertshell.analysis.witnesses import Case, in_json, typed
from expertshell.model.names import counted, listing
from expertshell.model.values import Value

type Kind = Literal["decision", "estimate", "facts", "input", "goal", "not_analysed"]

_GROUPS_SHOWN = 20


class Verdict(NamedTuple):
    """What one base makes of one case."""

    status: str
    value: Value | None = None
    rule: str | None = None  # the deciding one, by name or number

    @property
    def basis(self) -> object:
        """What is left if a number counts as any number."""
        return self.status, self.rule, None if isinstance(self.value, float) else self.value

    def __str__(self) -> str:
        if self.value is None:
            return self.status
        basis = f"rule {self.rule}" if self.rule else self.status
        return f"{typed(self.value)} ({basis})"


@dataclass(frozen=True)
class Change:
    kind: Kind
    name: str
    message: str
    witness: Case | None = None  # a whole case, which both bases have run
    essentials: Case | None = None  # the part of it that matters
    before: Verdict | None = None
    after: Verdict | None = None
    causes: tuple[str, ...] = ()  # the rules and formulas at work in it that only one base has
    replay: str = ""  # the essentials, as options of `expertshell run`

    def as_dict(self) -> dict[str, Any]:
        sides = {"before": self.before, "after": self.after}
        record = {key: value for key, value in vars(self).items() if key != "replay"}
        return dict(in_json(record | {side: x and x._asdict() for side, x in sides.items()}))

    def __str__(self) -> str:
        details = [*self.causes, *([self.replay] if self.replay else [])]
        return "\n    ".join([f"{self.kind.replace('_', ' ')}: {self.message}", *details])


class ChangedRow(NamedTuple):
    row: int  # from 1, not counting the header
    goal: str
    before: Verdict
    after: Verdict

    def as_dict(self) -> dict[str, Any]:
        sides = {"before": self.before._asdict(), "after": self.after._asdict()}
        return dict(in_json(self._asdict() | sides))


@dataclass(frozen=True, repr=False)
class Difference:
    """A question that could not be answered is among the changes, of the kind `not_analysed`."""

    changes: tuple[Change, ...]
    rows: tuple[ChangedRow, ...] = ()
    row_count: int | None = None  # of the table, if there was one
    notes: tuple[str, ...] = ()

    @property
    def is_alike(self) -> bool | None:
        """None if no difference was found, but it was not proved that there is none."""
        if self.rows or any(change.kind != "not_analysed" for change in self.changes):
            return False
        return None if self.changes else True

    def __bool__(self) -> bool:
        raise TypeError("a difference is neither true nor false: test its is_alike")

    def as_dict(self) -> dict[str, Any]:
        record = {"alike": self.is_alike, "changes": [x.as_dict() for x in self.changes]}
        if self.row_count is not None:
            record |= {"row_count": self.row_count, "rows": [x.as_dict() for x in self.rows]}  # type: ignore[dict-item]
        return record | {"notes": list(self.notes)}

    def __str__(self) -> str:
        verdict = {
            True: "The bases decide alike, whichever answers are given or unknown.",
            False: "The bases differ.",
            None: "No difference was found, but the bases are not proved alike.",
        }[self.is_alike]
        notes = (f"note: {note}" for note in self.notes)
        return "\n".join([*map(str, self.changes), *self._row_lines(), *notes, verdict])

    __repr__ = __str__

    def _row_lines(self) -> list[str]:
        if self.row_count is None:
            return []
        groups: dict[object, list[ChangedRow]] = {}
        for row in self.rows:
            groups.setdefault((row.goal, row.before.basis, row.after.basis), []).append(row)
        largest = sorted(groups.values(), key=len, reverse=True)
        lines = list(map(_group_line, largest[:_GROUPS_SHOWN]))
        if rest := largest[_GROUPS_SHOWN:]:
            lines.append(f"    and {counted(len(rest), 'other change')}; --json lists every row")
        changed = len({row.row for row in self.rows})
        return [f"rows that change: {changed:,} of {self.row_count:,}", *lines]


def _group_line(rows: list[ChangedRow]) -> str:
    first, numbers = rows[0], [str(row.row) for row in rows]
    text = f"    {first.goal} = {first.before} becomes {first.after}"
    if any((row.before, row.after) != (first.before, first.after) for row in rows):
        text += f" in row {numbers.pop(0)}, and other numbers change by the same rules"
    return f"{text} in row{'s' * (len(numbers) > 1)} {listing(numbers, 'and')}"
