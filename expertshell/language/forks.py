"""The tree that a set of rules forms, with the same meaning, unknown inputs included.

A rule allows a set of cells on each subject that it tests. A subject on which the rules fall into
groups that share no cell makes a fork. A path then allows exactly the cells of its rule, and tests
nothing else, so it is true, false or unknown just when the rule is.
"""

from functools import reduce
from operator import or_
from typing import NamedTuple, cast

from expertshell.language.cells import Bounds, Scale, Values, cells_of, comparisons
from expertshell.language.trees import MAX_DEPTH, MAX_PATHS
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    And,
    Condition,
    Expression,
    Node,
    Not,
    Reference,
    conjuncts,
)
from expertshell.model.domains import Boolean, Choice, Date, Number
from expertshell.model.errors import InputError, LimitError
from expertshell.model.names import fold, listing
from expertshell.model.rules import Attribute, Policy, Role, Rule
from expertshell.model.values import Value

type Region = dict[Node, int]  # for each subject tested, the cells allowed, as bits
type Key = tuple[Value, ...] | list[Bounds] | None  # values, ranges, or all the rest
type Tree = Ask | Check | Rule

_YES, _NO = 1, 2  # the cells of a subject that is itself a condition
_LONG_LIST = 6  # a branch with more values than this may become `otherwise`
_ADVICE = "Save them as .rules, or learn by a method that grows one tree, such as cart."


class Ask(NamedTuple):
    """A fork on an attribute's value."""

    attribute: Attribute
    branches: list[tuple[Key, Tree]]


class Check(NamedTuple):
    """A fork on whether a condition holds."""

    condition: Node
    branches: list[tuple[bool, Tree]]


class _Path(NamedTuple):
    rule: Rule
    region: Region


def rebuild_tree(base: RuleBase) -> tuple[Attribute, Tree]:
    """The goal, and the forks that lead to each rule."""
    goal, builder = _only_goal(base), _Builder(base)
    return goal, builder.subtree(list(map(builder.path, base.rules)), {}, 0)


def _refusal(reason: str) -> InputError:
    return InputError(f"these rules cannot be written as a tree: {reason}", _ADVICE)


def _only_goal(base: RuleBase) -> Attribute:
    derived = [x for x in base.attributes if x.role is not Role.INPUT]
    if base.relations:
        raise _refusal(f"they have relations: {listing(base.relation, 'and')}")
    if len(derived) > 1:
        raise _refusal(f"they conclude {listing((x.name for x in derived), 'and')}, not one goal")
    if not base.rules:
        raise _refusal("there is no rule")
    if derived[0].policy not in (Policy.PRIORITY, Policy.ORDER):
        raise _refusal(f"{derived[0].name} goes BY {derived[0].policy}, which joins several rules")
    if len(base.rules) > 1 and any(rule.is_default for rule in base.rules):
        raise _refusal("OTHERWISE ranks below other rules, and a tree's paths have no ranks")
    names: dict[str, str] = {}
    for name in base.attribute:
        if (first := names.setdefault(fold(name), name)) != name:
            raise _refusal(f"a tree takes {first!r} and {name!r} for one name")
    if len(base.rules) > MAX_PATHS:
        raise LimitError(f"a tree may have {MAX_PATHS:,} paths", "Save the rules as .rules.")
    return derived[0]


class _Builder:
    def __init__(self, base: RuleBase) -> None:
        self.base = base
        tests = {test for rule in base.rules for test in conjuncts(rule.condition)}
        constants: dict[Node, set[Value]] = {}
        for subject, values in (x for test in tests for x in comparisons(test)):
            constants.setdefault(subject, set()).update(values)
        self.axes = {x: axis for x, values in constants.items() if (axis := self._axis(x, values))}
        self.allowed = {test: self._allowed(test) for test in tests}
        # Where one rule denies a conjunction, its siblings have the same tests before it.
        self.denied = {
            conjuncts(rule.condition)[:place]: subject
            for rule in base.rules
            for place, test in enumerate(conjuncts(rule.condition))
            if isinstance(subject := self.allowed[test][0], And)
        }

    def path(self, rule: Rule) -> _Path:
        region: Region = {}
        tests, place = conjuncts(rule.condition), 0
        while place < len(tests):
            joint = self.denied.get(tests[:place]) if self.denied else None
            if joint and tests[place : place + len(joint.parts)] == joint.parts:
                subject, cells, place = cast(Node, joint), _YES, place + len(joint.parts)
            else:
                (subject, cells), place = self.allowed[tests[place]], place + 1
            region[subject] = region.get(subject, cells) & cells
        if not all(region.values()):
            raise _refusal(f"rule {rule.label} can never be true")
        return _Path(rule, region)

    def subtree(self, paths: list[_Path], above: Region, depth: int) -> Tree:
        """`above` is what the forks on the way here allow."""
        if depth > MAX_DEPTH:
            raise LimitError(f"a tree may be {MAX_DEPTH} forks deep", "Save the rules as .rules.")
        for subject, cells in paths[0].region.items():
            groups = _groups(paths, subject)
            if len(groups) > 1 or (len(paths) == 1 and cells != above.get(subject)):
                return self._fork(subject, groups, above, depth)
        if len(paths) > 1:
            labels = listing((path.rule.label for path in paths), "and")
            raise _refusal(f"no one question tells rules {labels} apart")
        return paths[0].rule

    def _axis(self, subject: Node, constants: set[Value]) -> Values | Scale | None:
        if not isinstance(subject, Reference):
            return Scale(constants) if isinstance(subject, Expression) else None
        domain = self.base.attribute[subject.name].domain
        if isinstance(domain, Choice | Boolean):
            return Values(domain)
        return Scale(constants) if isinstance(domain, Number | Date) else None

    def _allowed(self, test: Condition) -> tuple[Node, int]:
        subject, *others = {subject for subject, _ in comparisons(test)}
        if not others and (axis := self.axes.get(subject)):
            cells = cells_of(test, axis)
            is_ranked = getattr(self._domain(subject), "ordered", False)
            if cells != axis.whole and not (axis.other and is_ranked):
                return subject, cells
        return (test.part, _NO) if isinstance(test, Not) else (test, _YES)

    def _domain(self, subject: Node) -> object:
        return isinstance(subject, Reference) and self.base.attribute[subject.name].domain

    def _fork(
        self, subject: Node, groups: dict[int, list[_Path]], above: Region, depth: int
    ) -> Tree:
        def below(cells: int) -> Tree:
            return self.subtree(groups[cells], above | {subject: cells}, depth + 1)

        axis = self.axes.get(subject)
        within = above.get(subject, axis.whole if axis else _YES | _NO)
        if axis and isinstance(subject, Reference) and (keys := _keys(axis, list(groups), within)):
            attribute = self.base.attribute[subject.name]
            return Ask(attribute, [(key, below(cells)) for cells, key in keys.items()])
        yes, test = _YES, subject
        if axis and isinstance(subject, Expression):
            yes, *rest = groups
            test = axis.condition(subject, yes, within)
            others = [path for cells in rest for path in groups[cells]]
            groups = {yes: groups[yes]} | ({within ^ yes: others} if others else {})
        return Check(test, [(cells == yes, below(cells)) for cells in groups])


def _keys(axis: Values | Scale, branches: list[int], within: int) -> dict[int, Key]:
    """The key of each branch, or nothing if the fork must be a test."""
    if isinstance(axis, Scale):
        return {cells: list(axis.ranges(cells, within)) for cells in branches}
    if not axis.has_keys:
        return {}
    rest = max(branches, key=lambda cells: (cells & axis.other, cells.bit_count()))
    keys: dict[int, Key] = {cells: axis.among(cells) for cells in branches}
    is_long = rest.bit_count() > _LONG_LIST
    if (rest & axis.other or is_long) and len(branches) > 1 and sum(branches) == within:
        del keys[rest]
        return keys | {rest: None}
    return {} if rest & axis.other else keys


def _groups(paths: list[_Path], subject: Node) -> dict[int, list[_Path]]:
    """The paths in as many groups as share no cell of the subject, by the cells of each."""
    if any(subject not in path.region for path in paths):
        return {}
    members: dict[int, set[int]] = {}
    seen = 0
    for cells in {path.region[subject] for path in paths}:
        met = [x for x in members if x & cells] if cells & seen else []
        joined = {cells}.union(*map(members.pop, met))
        members[reduce(or_, met, cells)] = joined
        seen |= cells
    union_of = {cells: union for union, joined in members.items() for cells in joined}
    groups: dict[int, list[_Path]] = {}
    for path in paths:
        groups.setdefault(union_of[path.region[subject]], []).append(path)
    return groups
