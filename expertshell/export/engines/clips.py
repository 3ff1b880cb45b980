"""A CLIPS export, run in clipspy."""

import tempfile
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from expertshell.export.clips.words import fact_names, spelt_out
from expertshell.model.base import RuleBase
from expertshell.model.domains import Anything, Boolean, Choice, Date, Domain, as_symbol
from expertshell.model.errors import ExportError
from expertshell.model.values import Value, show

MAX_FIRINGS = 3_000_000  # CLIPS has no limit of its own on recursion that computes values


def run(text: str, base: RuleBase, cases: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """A case may give a relation its rows, and the answer for a relation is a set of them."""
    try:
        import clips
    except ImportError:
        raise ExportError("CLIPS is not installed", "Run: pip install clipspy") from None

    class Output(clips.Router):  # type: ignore[misc]
        def query(self, name: str) -> bool:
            return name in ("stdout", "stdwrn", "stderr")

        def write(self, name: str, message: str) -> None:
            if name == "stderr":
                errors.append(message)

    errors: list[str] = []
    environment, names, answers = clips.Environment(), fact_names(base), []
    environment.add_router(Output("expertshell", 100))
    try:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "rules.clp")).write_bytes(text.encode())
            environment.load(str(path))
        for case in cases:
            environment.reset()
            for name, given in case.items():
                rows = given if name in base.relation else [] if given is None else [[given]]
                for row in rows:
                    _assert(environment, names.of(name), [_given(x) for x in row])
            if environment.run(MAX_FIRINGS) == MAX_FIRINGS:
                errors.append(f"it was still running after {MAX_FIRINGS:,} rules had fired")
            if errors:
                raise ExportError(f"CLIPS stopped: {''.join(errors).strip()}")
            answers.append({x: _answer(environment, base, x, names.of(x)) for x in base.goals})
    except clips.CLIPSError as error:
        raise ExportError(f"CLIPS stopped: {''.join(errors).strip() or error}") from None
    return answers


def _assert(environment: Any, head: str, values: list[Any]) -> None:
    fields = (spelt_out(x) if isinstance(x, str) else repr(x) for x in values)
    environment.eval(f"(progn (assert ({head} {' '.join(fields)})) TRUE)")


def _given(value: Value) -> Value:
    is_long = isinstance(value, int) and abs(value) >= 2**63
    return show(value) if is_long or isinstance(value, bool | date) else value


def _answer(environment: Any, base: RuleBase, goal: str, head: str) -> Any:
    if goal in base.relation:
        values = [_value(x, Anything()) for x in _fields(environment, head, "TRUE", "implied")]
        arity = len(base.relation[goal].places)
        return {tuple(values[start : start + arity]) for start in range(0, len(values), arity)}
    has_value = f"(and (eq ?fact:name {head}) (neq ?fact:value nil))"
    found = _fields(environment, "outcome", has_value, "value")
    return _value(found[0], base.attribute[goal].domain) if found else None


def _fields(environment: Any, template: str, test: str, slot: str) -> Any:
    """Asked for in CLIPS's own language, since clipspy never releases a fact that it has held."""
    keep = f"(bind ?found (create$ ?found ?fact:{slot}))"
    query = f"(do-for-all-facts ((?fact {template})) {test} {keep})"
    return environment.eval(f"(progn (bind ?found (create$)) {query} ?found)")


def _value(given: Any, domain: Domain) -> Value:
    value = str(given) if isinstance(given, str) else given
    match domain:
        case Boolean():
            return bool(value == "yes")
        case Date():
            return date.fromisoformat(value)
        case Choice():
            return next((x for x in domain.values if value == _given(x)), value)
    return as_symbol(value) if isinstance(domain, Anything) else value
