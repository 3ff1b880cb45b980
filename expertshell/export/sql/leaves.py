"""Whether rules are the leaves of a tree. Those need no ranks, and so make a far shorter query."""

from collections.abc import Sequence

from expertshell.engine.estimates import classes
from expertshell.engine.index import region
from expertshell.export.beliefs import as_listed
from expertshell.export.firsthit.logic import overlaps
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    And,
    Comparison,
    Condition,
    Known,
    Membership,
    Not,
    Or,
    Reference,
    all_of,
    conjuncts,
)
from expertshell.model.rules import Rule


def are_leaves(base: RuleBase, rules: Sequence[Rule]) -> bool:
    """If one is true, all the others are false, whatever is unknown."""
    tests = ((_plain(base, test) for test in conjuncts(rule.condition)) for rule in rules)
    return not overlaps([all_of(filter(None, own)) for own in tests], {})


def _plain(base: RuleBase, test: Condition) -> Condition | None:
    """A test as thresholds and sets of positions, if it is that simple."""
    if listed := as_listed(base, test):
        declared = classes(base.attribute[listed.name].domain)
        among = Membership(Reference(listed.name), tuple(map(declared.index, listed.values)))
        return None if not among.values else Not(among) if listed.negated else among
    match test:
        case Comparison(_, sign, _) if sign != "=" and region(base, test):
            return test
        case Known() | Not(Known()):
            return test
        case And(parts) | Or(parts):
            plain = tuple(filter(None, (_plain(base, part) for part in parts)))
            return type(test)(plain) if len(plain) == len(parts) else None
    return None
