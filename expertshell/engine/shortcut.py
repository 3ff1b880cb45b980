"""Sending one case down the trees that sets of disjoint rules form."""

from collections.abc import Callable, Sequence
from datetime import date
from sys import intern
from typing import Any, Protocol

from expertshell.engine import estimates
from expertshell.engine.decision import Decision
from expertshell.engine.forks import NO_RULE, Tree, find_tree
from expertshell.engine.memory import Memory, Status
from expertshell.model.domains import Date

# A node is (name, cut, left, right) on a number; (name, None, children by value, None) on a
# choice; or the leaf (None, None, outcome, value).
_NO_WAY: Any = None, None, None, None


class Firing(Protocol):
    def fire(self, memory: Memory) -> None: ...


def quickest_firing(steps: Sequence[Firing]) -> Callable[[Memory], None]:
    """What does the work of firing each step. Finding it costs as much as many firings."""
    routes: list[tuple[str, Any, Callable[[Memory], None]]] = [
        (intern(step.name), _linked(tree, step), step.fire)
        if type(step) is Decision and (tree := find_tree(step))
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
            except (KeyError, TypeError):  # an unknown or unlisted value
                left = None
            if left is None:
                fire_step(memory)
            else:
                outcomes[goal] = left
                values[goal] = right

    return fire


def _linked(tree: Tree, decision: Decision) -> Any:
    linked: list[Any] = [_NO_WAY] * len(tree.nodes)
    for position, (fork, link) in reversed(list(enumerate(tree.nodes))):
        if fork:
            domain = decision.base.attribute[fork.name].domain
            cut = date.fromordinal(int(fork.cut)) if isinstance(domain, Date) else fork.cut
            values = enumerate(estimates.classes(domain))
            if sides := {x: linked[link + (code in fork.codes)] for code, x in values}:
                linked[position] = intern(fork.name), None, sides, None
            else:
                linked[position] = intern(fork.name), cut, linked[link], linked[link + 1]
        elif link != NO_RULE and (outcome := decision.alone(link)).status is Status.DECIDED:
            linked[position] = None, None, outcome, outcome.value
    return linked[0]
