"""Finding again the match that made a rule fire, or the nearest thing to one."""

from contextlib import suppress
from typing import NamedTuple, TypeAlias

from expertshell.consult.summary import Findings
from expertshell.engine.facts import Row
from expertshell.engine.joins import Join, Search
from expertshell.model.bindings import NONE, UnboundError, bind, outer_variables, schedule
from expertshell.model.conditions import And, Condition, Constant, Variable, conjuncts
from expertshell.model.domains import same_symbol
from expertshell.model.rules import Rule
from expertshell.model.values import Value

Bindings: TypeAlias = dict[Variable, Value]


def head_bindings(rule: Rule, fact: Row) -> Bindings | None:
    """What the rule's variables must be for it to conclude this fact; None if it cannot."""
    bindings: Bindings = {}
    for term, value in zip(rule.terms, fact, strict=True):
        if isinstance(term, Variable) and bindings.setdefault(term, value) != value:
            return None
        if isinstance(term, Constant) and not same_symbol(term.value, value):
            return None
    return bindings


def first_match(
    findings: Findings,
    condition: Condition,
    known: Bindings,
    before: tuple[int, int] | None = None,
    giving: tuple[Rule, Row] | None = None,
) -> Bindings | None:
    """A certain match among the facts older than `before`, for which a rule gives some fact."""
    terms = giving[0].terms if giving else ()
    join = Join(findings.program.evaluator, condition, tuple(known), outer_variables(terms))
    search, conclude = Search(findings.memory, before=before), join.projection(terms)
    for row in join.rows(search, tuple(known.values())):
        if giving is None or giving[1] in conclude([row], search):
            return {x: value for x, value in zip(join.scope, row, strict=True) if x}
    return None


class Match(NamedTuple):
    bindings: Bindings
    tried: list[Condition]
    failed: list[Condition]  # those of the tried conjuncts that it does not certainly pass


def nearest_match(
    findings: Findings, condition: Condition, known: Bindings, before: tuple[int, int] | None = None
) -> Match:
    """A match of the whole condition, or else of as many conjuncts as can be had in turn."""
    parts = list(conjuncts(condition))
    if not outer_variables([condition]):
        return Match(known, parts, [])
    if (whole := first_match(findings, condition, known, before)) is not None:
        return Match(whole, parts, [])
    bindings, tried = known, []
    held: list[Condition] = []
    for part, others in schedule(parts, frozenset(known), NONE):
        with suppress(UnboundError):  # it needs a variable of a part that failed
            bind(part, frozenset(bindings), others)
            tried.append(part)
            if (match := first_match(findings, And((*held, part)), known, before)) is not None:
                bindings, held = match, [*held, part]
    return Match(bindings, tried, [part for part in tried if part not in held])
