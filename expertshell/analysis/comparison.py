"""What `diff` found, as records and as text."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from expertshell.analysis.witnesses import Case, arguments, in_json, typed
from expertshell.model.names import counted, listing
from expertshell.model.values import Value

Kind: TypeAlias = Literal["decision", "estimate", "facts", "input", "goal", "not_analysed"]

_GROUPS_SHOWN = 20


class Verdict(NamedTuple):
    """What one base makes of one case."""

    status: str
    value: Value | None = None
    rule: str | None = None  # the deciding one, by name or number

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

    def as_dict(self) -> dict[str, Any]:
        sides = {"before": self.before, "after": self.after}
        return dict(in_json(vars(self) | {side: x and x._asdict() for side, x in sides.items()}))

    def __str__(self) -> str:
        details = [*self.causes, *([arguments(self.essentials)] if self.essentials else [])]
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
        groups: dict[str, list[int]] = {}
        for row, goal, before, after in self.rows:
            groups.setdefault(f"{goal} = {before} becomes {after}", []).append(row)
        largest = sorted(groups.items(), key=lambda group: -len(group[1]))
        lines = [
            f"    {text} in row{'s' * (len(rows) > 1)} {listing(map(str, rows), 'and')}"
            for text, rows in largest[:_GROUPS_SHOWN]
        ]
        if rest := largest[_GROUPS_SHOWN:]:
            lines.append(f"    and {counted(len(rest), 'other change')}; --json lists every row")
        changed = len({row.row for row in self.rows})
        return [f"rows that change: {changed:,} of {self.row_count:,}", *lines]
