"""What a method hands back."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from expertshell.learners.trees.working import Working
from expertshell.model.base import RuleBase


class Report(Protocol):
    """What a method found out beside the rules: `str()` for people, `as_dict()` for JSON."""

    def as_dict(self) -> dict[str, Any]: ...


class Findings(NamedTuple):
    base: RuleBase
    working: Working | None = None
    report: Report | None = None
    notes: Sequence[str] = ()  # what the user must be told
