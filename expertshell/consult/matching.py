"""Finding again the match that made a rule fire, or the nearest thing to one."""

from contextlib import suppress
from typing import NamedTuple

from expertshell.consult.summary import Findings
from expertshell.engine.facts import Row
from expertshell.engine.joins import Join, Search
from expertshell.model.bindings import (
    NONE,
    UnboundError,
    bind,
    outer_variables,
    schedule,
)
from expertshell.model.conditions import (
    Comparison,
    Condition,
    Constant,
    Variable,
    all_of,
    conjuncts,
)
from expertshell.model.domains import same_symbol
from expertshell.model.rules import Rule
from expertshell.model.values import Value

type Bindings = dict[Variable, Value]

_PATIENCE = 100_000  # facts tried in the search for a nearer match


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
    return _first(findings, condition, known, Search(findings.memory, before=before), giving)


def _first(
    findings: Findings,
    condition: Condition,
    known: Bindings,
    search: Search,
    giving: tuple[Rule, Row] | None = None,
) -> Bindings | None:
    terms = giving[0].terms if giving else ()
    join = Join(findings.program.evaluator, condition, tuple(known), outer_variables(terms))
    conclude = join.projection(terms)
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
    bindings, allowance = known, iter(range(1, _PATIENCE))
    tried: list[Condition] = []
    held: list[Condition] = []
    distinctions = list(filter(_is_distinction, parts))
    for link, others in schedule(parts, frozenset(known), NONE):
        if _is_distinction(link):
            continue
        # If the only second support is the first one, a support is missing, not a difference.
        bound = outer_variables([link]).union(bindings)
        ready = (x for x in distinctions if x not in held and outer_variables([x]) <= bound)
        part = all_of([link, *ready])
        with suppress(UnboundError):  # it needs a variable of a part that failed
            bind(part, frozenset(bindings), others)
            # Most often the match so far goes on. The search for another may be cut short: what
            # is then reported is still true of the match that is shown.
            match = first_match(findings, part, bindings, before)
            if match is None:
                search = Search(findings.memory, before=before, allowance=allowance)
                match = _first(findings, all_of([*held, part]), known, search)
            tried += [part] if match is None else conjuncts(part)
            if match is not None:
                bindings, held = match, [*held, *conjuncts(part)]
    # A distinction that failed is told with the link that it spoiled, unless it held later.
    tried = [all_of(x for x in conjuncts(y) if y in held or x not in held) for y in tried]
    return Match(bindings, tried, [part for part in tried if part not in held])


def _is_distinction(test: Condition) -> bool:
    match test:
        case Comparison(Variable(), "≠", Variable()):
            return True
    return False
