"""The estimate that a set of rules gives: their summed SUPPORT."""

from collections.abc import Mapping, Sequence

from expertshell.model.conditions import Constant
from expertshell.model.domains import Boolean, Choice, Domain
from expertshell.model.rules import ClassSupport, MeanSupport, Rule
from expertshell.model.values import Value

# Shares this close are a tie, so that the order in which they were summed cannot break it.
TIE = 1e-9


def classes(domain: Domain) -> tuple[Value, ...]:
    return domain.values if isinstance(domain, Choice | Boolean) else ()


def shares(rules: Sequence[Rule], domain: Domain) -> dict[Value, float]:
    """Each class's share of the support. Rules without any count once for their own value."""
    totals = dict.fromkeys(classes(domain), 0.0)
    for rule in rules:
        for value, count in rule.support.counts if isinstance(rule.support, ClassSupport) else ():
            totals[value] += count
    if not any(totals.values()):
        for rule in rules:
            if isinstance(conclusion := rule.terms[0], Constant):
                totals[conclusion.value] += 1
    whole = sum(totals.values())
    return {value: total / whole for value, total in totals.items()} if whole else {}


def mean(rules: Sequence[Rule]) -> float:
    supports = [rule.support for rule in rules if isinstance(rule.support, MeanSupport)]
    if whole := sum(support.weight for support in supports):
        return sum(support.weight * support.mean for support in supports) / whole
    return sum(support.mean for support in supports) / len(supports)


def likeliest(scores: Mapping[Value, float]) -> Value | None:
    """Ties go to the value declared first."""
    best = max(scores.values(), default=0)
    return next((value for value, score in scores.items() if score >= best - TIE), None)
