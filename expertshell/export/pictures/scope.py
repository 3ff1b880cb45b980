"""The part of a base that is to be shown, and how much of it."""

from collections import deque
from dataclasses import dataclass, field, replace
from functools import cached_property

from expertshell.export.pictures.gaps import with_gaps_as_values
from expertshell.export.pictures.labels import Labels
from expertshell.language.forks import Ask, Check, Tree, rebuild_tree
from expertshell.language.wrapping import WIDTH
from expertshell.model.base import RuleBase
from expertshell.model.bindings import variables_in
from expertshell.model.errors import InputError, LimitError
from expertshell.model.names import Vocabulary, listing, suggestion
from expertshell.model.rules import Attribute, Policy, Role, Rule


@dataclass
class Scope:
    base: RuleBase
    goals: list[str]
    voter: str
    top: int
    width: int
    _trees: dict[tuple[str, str], Tree | None] = field(default_factory=dict)

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.base)

    @cached_property
    def concluded(self) -> list[str]:
        """The goals, and then all that is derived on the way to them, the nearest first."""
        found, queue = dict.fromkeys(self.goals), deque(self.goals)
        while queue:
            fresh = [x for x in self.needs(queue.popleft()) if x not in found]
            found |= dict.fromkeys(fresh)
            queue += fresh
        return list(found)

    def needs(self, name: str) -> list[str]:
        return [x for x in self.base.reads[name] if is_concluded(self.base, x)]

    def givens(self, name: str) -> list[str]:
        return [x for x in self.base.reads[name] if not is_concluded(self.base, x)]

    def rules(self, name: str) -> list[Rule]:
        rules = self.base.rules_for[name]
        return self.by_voter(name).get(self.voter, rules) if self.voter else rules

    def by_voter(self, name: str) -> dict[str, list[Rule]]:
        voters: dict[str, list[Rule]] = {}
        for rule in self.base.rules_for[name]:
            voters.setdefault(rule.voter, []).append(rule)
        return voters

    def tree(self, name: str, voter: str = "") -> Tree | None:
        """The tree that the rules form apart from their default, if they form one."""
        if (name, voter) not in self._trees:
            goal, rules = self.base.attribute.get(name), self.by_voter(name).get(voter, [])
            self._trees[name, voter] = _tree(self.base, goal, rules) if goal else None
        return self._trees[name, voter]


def scope_of(
    base: RuleBase, top: int, goal: str | None = None, voter: str | None = None, width: int = WIDTH
) -> Scope:
    if not isinstance(top, int) or top < 1:
        raise InputError(f"top cannot be {top!r}", "Give a whole number from 1.")
    concluded = [name for name in base.rules_for if is_concluded(base, name)]
    if not concluded:
        raise InputError("there are no rules to show", "Write one, such as: IF rain THEN wet")
    scope = Scope(base, [x for x in concluded if x in base.goals], "", top, width)
    if goal is not None:
        if (name := base.find(goal)) not in concluded:
            raise InputError(f"no rule concludes {name}", f"Choose {listing(concluded)}.")
        scope = replace(scope, goals=[name])
    else:
        # What no goal needs is shown too, for it may be a slip.
        read = {x for name in concluded for x in base.reads[name] if x != name}
        reached = set(scope.concluded)
        loose = [name for name in concluded if name not in reached]
        scope = replace(scope, goals=scope.goals + [x for x in loose if x not in read])
        reached = set(scope.concluded)
        scope = replace(scope, goals=scope.goals + [x for x in loose if x not in reached])
    return scope if voter is None else _of_voter(scope, str(voter))


def is_concluded(base: RuleBase, name: str) -> bool:
    entry = base.attribute.get(name) or base.relation[name]
    return entry.role is not Role.INPUT or bool(base.rules_for[name])


def _of_voter(scope: Scope, text: str) -> Scope:
    voted = {name: scope.by_voter(name) for name in scope.concluded}
    voters = Vocabulary(voter for each in voted.values() for voter in each if voter)
    if (voter := voters.find(text)) is None:
        hint = suggestion(text, voters.words) or "These rules have no voters."
        raise InputError(f"there is no voter called {text}", hint)
    return replace(scope, goals=[name for name in voted if voter in voted[name]], voter=voter)


def _tree(base: RuleBase, goal: Attribute, rules: list[Rule]) -> Tree | None:
    paths = [rule for rule in rules if not rule.is_default]
    if goal.policy is Policy.CERTAINTY or len(paths) < 2:
        return None
    if base.relations and any(variables_in(rule.condition) for rule in paths):
        return None  # a fork would part a variable from the pattern that binds it
    given = [replace(x, role=Role.INPUT) for x in base.attributes if x is not goal]
    given, valued = with_gaps_as_values(given, paths)
    alone = RuleBase((*given, replace(goal, policy=Policy.PRIORITY)), tuple(valued))
    try:
        return _with_originals(rebuild_tree(alone)[1], paths)
    except InputError, LimitError:
        return None


def _with_originals(tree: Tree, rules: list[Rule]) -> Tree:
    """A base numbers its rules anew, but they are known by their numbers in the whole."""
    if isinstance(tree, Rule):
        return rules[tree.number - 1]
    if isinstance(tree, Ask):
        return Ask(tree.attribute, [(x, _with_originals(y, rules)) for x, y in tree.branches])
    return Check(tree.condition, [(x, _with_originals(y, rules)) for x, y in tree.branches])
