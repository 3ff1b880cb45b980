"""What `check` found, as records and as text."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from expertshell.analysis.witnesses import Case, in_json
from expertshell.model.errors import Span
from expertshell.model.names import counted, listing

type Kind = Literal[
    "conflict",
    "gap",
    "voter_conflict",
    "never_fires",
    "never_wins",
    "redundant_rule",
    "redundant_condition",
    "always_true",
    "unreachable_value",
    "unused",
    "ignored_priority",
    "not_analysed",
]

_FEW = 3  # so many findings need no tally


@dataclass(frozen=True)
class Finding:
    kind: Kind
    message: str
    source: Span | None = None
    name: str | None = None  # the attribute or relation that it is about
    rules: tuple[str, ...] = ()  # by name or number
    witness: Case | None = None  # a whole case, which the engine has run
    essentials: Case | None = None  # the part of it that matters
    replay: str = ""  # that part, as options of `expertshell run`

    @property
    def line(self) -> int | None:
        """None for rules that were never in a file."""
        return self.source.line if self.source else None

    def as_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "file": self.source.file if self.source else None,
            "line": self.line,
            "message": self.message,
            "name": self.name,
            "rules": list(self.rules),
            "witness": in_json(self.witness),
            "essentials": in_json(self.essentials),
        }

    def __str__(self) -> str:
        place = f"{self.source}: " if self.source else ""
        replay = f"\n    {self.replay}" if self.replay else ""
        return f"{place}{self.kind.replace('_', ' ')}: {self.message}{replay}"


@dataclass(frozen=True, repr=False)
class Check:
    """A question that could not be answered is a finding too, of the kind `not_analysed`."""

    findings: tuple[Finding, ...]
    rule_count: int
    notes: tuple[str, ...] = ()  # where a list was cut short, and what is never examined

    @property
    def is_clean(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        return self.is_clean

    def as_dict(self) -> dict[str, Any]:
        findings = [finding.as_dict() for finding in self.findings]
        return {"clean": self.is_clean, "findings": findings, "notes": list(self.notes)}

    def __str__(self) -> str:
        kinds = Counter(finding.kind.replace("_", " ") for finding in self.findings)
        tally = listing((f"{kind} ({count})" for kind, count in kinds.items()), "and")
        verdict = counted(len(self.findings), "finding") if kinds else "no findings"
        verdict += f": {tally}" if len(self.findings) > _FEW else ""
        lines = [*map(str, self.findings), *(f"note: {note}" for note in self.notes)]
        return "\n".join([*lines, f"Checked {counted(self.rule_count, 'rule')}, with {verdict}."])

    __repr__ = __str__
