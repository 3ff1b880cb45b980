"""The order in which attributes and relations can be derived."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from expertshell.model.base import RuleBase
from expertshell.model.conditions import Aggregate, AtLeast, Not, names_in, walk
from expertshell.model.errors import RuleError
from expertshell.model.names import listing
from expertshell.model.rules import Rule


def strata(base: RuleBase) -> list[list[str]]:
    """Groups of names, each after all that it reads. Only recursive relations share a group."""
    groups = list(components(base.reads))
    for group in groups:
        if len(group) > 1 or group[0] in base.reads[group[0]]:
            _check_recursion(base, set(group))
    return groups


def ancestry(base: RuleBase, names: Iterable[str]) -> set[str]:
    """The names, and all that they read, however indirectly."""
    found = set(names)
    stack = list(found)
    while stack:
        fresh = set(base.reads[stack.pop()]) - found
        found |= fresh
        stack += fresh
    return found


def components(graph: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """Tarjan's strongly connected components, with its own stack: chains can be very long."""
    entered: dict[str, int] = {}
    lowest: dict[str, int] = {}
    open_nodes: list[str] = []
    for root in graph:
        path = [] if root in entered else [(root, iter(graph[root]))]
        while path:
            node, successors = path[-1]
            if node not in entered:
                entered[node] = lowest[node] = len(open_nodes)
                open_nodes.append(node)
            if (fresh := next((x for x in successors if x not in entered), None)) is not None:
                path.append((fresh, iter(graph[fresh])))
                continue
            path.pop()
            lowest[node] = min(lowest[x] for x in (node, *graph[node]) if x in lowest)
            if lowest[node] == entered[node]:
                group = open_nodes[entered[node] :]
                del open_nodes[entered[node] :]
                for member in group:
                    del lowest[member]
                yield group


def _check_recursion(base: RuleBase, group: set[str]) -> None:
    for attribute in base.attributes:
        if attribute.name in group:
            cycle = _path(base, attribute.name, attribute.name)
            rules = _rules_along(base, cycle)
            raise RuleError(
                f"circular definition: {' needs '.join(cycle)}{_naming(rules)}",
                "Take one of these steps out. Only relations may be recursive.",
                rules[0].span if rules and not attribute.formula else attribute.span,
            )
    for rule in base.rules:
        if rule.target in group and (names := [x for x in _must_be_complete(rule) if x in group]):
            back = [rule.target] if names[0] == rule.target else _path(base, names[0], rule.target)
            raise RuleError(
                f"negation or counting through a cycle: {' needs '.join([rule.target, *back])}"
                f"{_naming([rule, *_rules_along(base, back)])}",
                f"{names[0]} must be complete before it is negated or counted, "
                f"so it cannot depend on {rule.target}.",
                rule.span,
            )


def _must_be_complete(rule: Rule) -> list[str]:
    nodes = (node for root in (rule.condition, *rule.terms) for node in walk(root))
    return [
        x for node in nodes if isinstance(node, Not | Aggregate | AtLeast) for x in names_in(node)
    ]


def _path(base: RuleBase, start: str, end: str) -> list[str]:
    """A shortest chain of at least one step by which `start` reads `end`."""
    reader: dict[str, str] = {}
    queue = deque([start])
    while end not in reader:
        name = queue.popleft()
        fresh = [x for x in base.reads[name] if x not in reader]
        reader |= dict.fromkeys(fresh, name)
        queue += fresh
    path = [end, reader[end]]
    while path[-1] != start:
        path.append(reader[path[-1]])
    return path[::-1]


def _rules_along(base: RuleBase, path: list[str]) -> list[Rule]:
    steps = pairwise(path)
    firsts = (next((r for r in base.rules_for[a] if b in r.reads()), None) for a, b in steps)
    return [rule for rule in firsts if rule]


def _naming(rules: list[Rule]) -> str:
    places = (f"rule {r.label}" + (f" at line {r.span.line}" if r.span else "") for r in rules)
    return f" ({listing(places, 'and')})" if rules else ""
