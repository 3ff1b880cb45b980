"""Making a finished list easier to read, as far as the real rows allow."""

import math
from collections.abc import Iterator

from expertshell.learners.compact.clauses import Clause
from expertshell.learners.compact.lists import RuleList
from expertshell.learners.compact.writing import threshold_between
from expertshell.learners.trees.binning import Feature, Ints, Kind
from expertshell.tables.column import MISSING

NEARLY_ALL = 0.95
NEGLIGIBLE = 0.25  # of the root of the errors, by which their count varies anyway


def tidied(rules: RuleList) -> RuleList:
    return round_thresholds(drop_truisms(rules))


def drop_truisms(rules: RuleList) -> RuleList:
    """A test that nearly every row passes only raises the m of m OF n, unless the few matter."""
    allowed = rules.errors + NEGLIGIBLE * math.sqrt(rules.errors)
    while trials := [x for x in _without_a_truism(rules) if x.errors <= allowed]:
        rules = min(trials, key=lambda x: x.errors)
    return rules


def _without_a_truism(rules: RuleList) -> Iterator[RuleList]:
    for position, rule in enumerate(rules.rules):
        if 0 < rule.slack < len(rule.clauses) - 1:
            for clause in rule.clauses:
                if rules.evidence.holds(clause).mean() >= NEARLY_ALL:
                    shorter = rule.without(clause.column)
                    yield rules.without(position).inserted(position, shorter).settled()


def round_thresholds(rules: RuleList) -> RuleList:
    """Move each threshold to the shortest decimal that divides the rows at its rule as before."""
    evidence, drafts = rules.evidence, []
    for position, rule in enumerate(rules.rules):
        for column, codes, gap in rule.clauses:
            feature = evidence.features[column]
            if feature.kind is Kind.NUMBER and isinstance(codes, range):
                at_stake = evidence.possible(rule.without(column)) & (rules.first >= position)
                cells = evidence.codes[column, at_stake]
                rounded = range(*(_rounded(x, cells, feature) for x in (codes.start, codes.stop)))
                rule = rule.with_clause(Clause(column, rounded or codes, gap))
        drafts.append(rule)
    return RuleList(evidence, drafts)


def _rounded(edge: int, cells: Ints, feature: Feature) -> int:
    """An edge is the first code above a threshold."""
    if not 0 < edge < feature.size:
        return edge
    below, above = cells[(cells < edge) & (cells != MISSING)], cells[cells >= edge]
    low = int(below.max()) if len(below) else edge - 1
    high = int(above.min()) if len(above) else edge
    return int(feature.numbers.searchsorted(threshold_between(feature, low, high), "right"))
