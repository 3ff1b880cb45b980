"""What a method hands back."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from expertshell.learners.trees.working import Working
from expertshell.model.base import RuleBase

if TYPE_CHECKING:
    from expertshell.learners.concepts.trace import Trace


class Report(Protocol):
    """What a method found out beside the rules: `str()` for people, `as_dict()` for JSON."""

    def as_dict(self) -> dict[str, Any]: ...


class Findings(NamedTuple):
    base: RuleBase
    working: Working | Trace | None = None
    report: Report | None = None
    notes: Sequence[str] = ()  # what the user must be told
