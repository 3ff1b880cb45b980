"""Sending one case down the tree that a set of disjoint rules forms."""

from collections.abc import Callable
from datetime import date
from typing import Any

from expertshell.engine import estimates
from expertshell.engine.decision import Decision
from expertshell.engine.forks import NO_RULE, Tree, find_tree
from expertshell.engine.memory import Memory, Status
from expertshell.model.domains import Date

_MANY_RULES = 12


def quickest_firing(decision: Decision) -> Callable[[Memory], None]:
    """What does the work of `decision.fire`. Finding it costs as much as many firings."""
    tree = find_tree(decision) if len(decision.rules) >= _MANY_RULES else None
    if tree is None:
        return decision.fire
    root, goal = _linked(tree, decision), decision.name

    def fire(memory: Memory) -> None:
        values, node = memory.values, root
        try:
            while type(node) is list:
                name, cut, goes_right, left, right = node
                if goes_right is None:
                    node = right if values[name] >= cut else left
                else:
                    node = right if goes_right[values[name]] else left
            memory.outcomes[goal], values[goal] = node
        except (KeyError, TypeError):  # an unknown or unlisted value, or a leaf with no constant
            decision.fire(memory)

    return fire


def _linked(tree: Tree, decision: Decision) -> Any:
    """The forks as lists, over leaves that are an outcome and its value, or None."""
    linked: list[Any] = [None] * len(tree.nodes)
    for position, (fork, link) in reversed(list(enumerate(tree.nodes))):
        if fork:
            domain = decision.base.attribute[fork.name].domain
            cut = date.fromordinal(int(fork.cut)) if isinstance(domain, Date) else fork.cut
            sides = {x: code in fork.codes for code, x in enumerate(estimates.classes(domain))}
            linked[position] = [fork.name, cut, sides or None, linked[link], linked[link + 1]]
        elif link != NO_RULE and (outcome := decision.alone(link)).status is Status.DECIDED:
            linked[position] = outcome, outcome.value
    return linked[0]
