"""Cases and answers, between the shell's own values and the JSON that the engines take."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from expertshell.export.firsthit.steps import carried, kind_of
from expertshell.model.base import RuleBase
from expertshell.model.domains import Choice, Domain


def given(base: RuleBase, case: dict[str, Any]) -> dict[str, Any]:
    return {name: _given(case.get(name), x.domain) for name, x in base.inputs.items()}


def taken(base: RuleBase, values: Iterable[Any]) -> dict[str, Any]:
    """The values are those of the goals, in order."""
    pairs = zip(base.goals, values, strict=True)
    return {goal: _taken(value, base.attribute[goal].domain) for goal, value in pairs}


def _given(value: Any, domain: Domain) -> Any:
    kind = kind_of(domain)
    if isinstance(domain, Choice) and kind == "number" and isinstance(value, str):
        return 1 + 2.0 * max(map(abs, domain.values))  # type: ignore[arg-type]  # any other number
    return None if value is None else str(value) if kind == "date" else carried(value, kind)


def _taken(value: Any, domain: Domain) -> Any:
    kind = kind_of(domain)
    if isinstance(domain, Choice):
        return next((x for x in domain.values if carried(x, kind) == value), value)
    if value is None or kind not in ("number", "date"):
        return value
    return float(value) if kind == "number" else date.fromisoformat(value)
