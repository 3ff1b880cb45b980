"""Sending one case down trees: those that disjoint rules form, or that few rules unfold into."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, Protocol

from expertshell.engine import estimates
from expertshell.engine.decision import Decision
from expertshell.engine.forks import NO_RULE, Tree, find_tree
from expertshell.engine.memory import Memory, Status
from expertshell.model.conditions import Constant
from expertshell.model.domains import Date

# A node is (name, cut, left, right) on a number; (name, None, children by value, None) on a
# choice; or the leaf (None, None, outcome, value).
_NO_WAY: Any = None, None, None, None
_FEW_RULES = 6
_FEW_LEAVES = 64


class Firing(Protocol):
    def fire(self, memory: Memory) -> None: ...


def quickest_firing(steps: Sequence[Firing], keys: Mapping[str, str]) -> Callable[[Memory], None]:
    """What does the work of firing each step. Finding it costs as much as many firings."""
    routes: list[tuple[str, Any, Callable[[Memory], None]]] = [
        (step.name, _root(step, keys), step.fire)
        if type(step) is Decision
        else ("", _NO_WAY, step.fire)
        for step in steps
    ]

    def fire(memory: Memory) -> None:
        values, outcomes = memory.values, memory.outcomes
        for goal, (name, cut, left, right), fire_step in routes:
            try:
                while name is not None:
                    if cut is None:
                        name, cut, left, right = left[values[name]]
                    else:
                        name, cut, left, right = right if values[name] >= cut else left
            except KeyError, TypeError:  # an unknown or unlisted value
                left = None
            if left is None:
                fire_step(memory)
            else:
                outcomes[goal] = left
                values[goal] = right

    return fire


def _root(decision: Decision, keys: Mapping[str, str]) -> Any:
    is_few = len(decision.rules) <= _FEW_RULES and not decision.remainders
    if tree := find_tree(decision):
        return _linked(tree, decision, keys)
    if is_few and all(type(rule.terms[0]) is Constant for rule in decision.rules):
        return _unfolded(decision, {}, _FEW_LEAVES)
    return _NO_WAY


def _unfolded(decision: Decision, known: dict[str, Any], leaves: float) -> Any:
    """Tries one value from each cell of an attribute, then of the next, until the rules settle."""
    true, possible = decision.in_play(memory := Memory(known))
    outcome = decision.decide(memory)
    is_decided = outcome.status is Status.DECIDED
    if true == possible or (is_decided and true.bit_length() == possible.bit_length()):
        return None, None, outcome, outcome.value if is_decided else None
    regions, doubtful = decision.index.regions, (possible ^ true).bit_length() - 1
    name = next(x for x in regions if doubtful in regions[x] and x not in known)
    domain: Any = decision.base.attribute[name].domain
    allowed = (region for rule, region in regions[name].items() if possible >> rule & 1)
    choices = estimates.classes(domain)
    values = choices or [domain.low, *sorted({x for y in allowed for x in y if x is not None})]
    if len(values) > leaves:
        return _NO_WAY
    nodes = [_unfolded(decision, known | {name: x}, leaves / len(values)) for x in values]
    if choices:
        return name, None, dict(zip(choices, nodes, strict=True)), None
    node = nodes[0]
    for cut, above in zip(values[1:], nodes[1:], strict=True):
        node = name, cut, node, above
    return node


def _linked(tree: Tree, decision: Decision, keys: Mapping[str, str]) -> Any:
    linked: list[Any] = [_NO_WAY] * len(tree.nodes)
    for position, (fork, link) in reversed(list(enumerate(tree.nodes))):
        if fork:
            name = keys.get(fork.name, fork.name)
            domain = decision.base.attribute[fork.name].domain
            cut = date.fromordinal(int(fork.cut)) if isinstance(domain, Date) else fork.cut
            values = enumerate(estimates.classes(domain))
            if sides := {x: linked[link + (code in fork.codes)] for code, x in values}:
                linked[position] = name, None, sides, None
            else:
                linked[position] = name, cut, linked[link], linked[link + 1]
        elif link != NO_RULE and (outcome := decision.alone(link)).status is Status.DECIDED:
            linked[position] = None, None, outcome, outcome.value
    return linked[0]
