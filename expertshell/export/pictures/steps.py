"""The steps by which a goal is decided: a tree's forks, a list's tests, or the voters."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, groupby
from math import inf
from typing import cast

from expertshell.export.grid import value_text
from expertshell.export.pictures.gaps import GAPS, takes_gap
from expertshell.export.pictures.graph import Box, Kind
from expertshell.export.pictures.labels import plain, rule_name, support, weight_of
from expertshell.export.pictures.scope import Scope
from expertshell.language.forks import Ask, Key, Tree
from expertshell.language.printer import literal
from expertshell.model.conditions import Condition
from expertshell.model.names import counted
from expertshell.model.rules import Policy, Rule

_RULES_EACH = 12  # fewer say little of a voter or a goal, so fewer of those are shown instead
_LEAST_DEPTH = 4  # a tree that must be folded is kept shallow too, but has this many forks


@dataclass
class Step:
    answer: str  # that leads here
    box: Box
    rules: list[Rule]  # at this step or below it
    below: list[Step] = field(default_factory=list)
    is_ladder: bool = False  # each step below is tried only if those before it fail
    is_rule: bool = False  # the box holds a whole condition, and the one step below its conclusion

    @property
    def is_end(self) -> bool:
        return self.is_rule or not self.below


class Steps:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.labels = scope, scope.labels
        self.hidden = 0  # how many rules have been folded away

    def goals(self) -> list[Step]:
        rules = {name: self.scope.rules(name) for name in self.scope.goals}
        shown, top = _share(rules, self.scope.top)
        return [self._goal(name, top) for name in shown] + self._others(rules, shown, "goal")

    def _goal(self, name: str, top: int) -> Step:
        rules, voters = self.scope.rules(name), self.scope.by_voter(name)
        if not rules:
            formula = self.labels.formula(name)
            return Step(
                "", Box(Kind.GOAL, plain(name), (f"= {formula}" if formula else "no rules",)), []
            )
        if "" in voters:
            return self._folded(self._rule_set(Box(Kind.GOAL, plain(name)), name, ""), top)
        weights = {voter.name: voter.weight for voter in self.scope.base.voters}
        heaviest = {x: voters[x] for x in sorted(voters, key=lambda x: -weights[x])}
        shown, top = ([self.scope.voter], top) if self.scope.voter else _share(heaviest, top)
        below = []
        for voter in shown:
            box = Box(Kind.DERIVED, f"voter {plain(voter)}", (f"weight {literal(weights[voter])}",))
            below.append(self._folded(self._rule_set(box, name, voter), top))
        below += [] if self.scope.voter else self._others(voters, shown, "voter")
        details = self.labels.policy(name), counted(len(voters), "voter")
        return Step("", Box(Kind.GOAL, plain(name), details), rules, below)

    def _rule_set(self, box: Box, name: str, voter: str) -> Step:
        rules = self.scope.by_voter(name)[voter]
        attribute = self.scope.base.attribute.get(name)
        policy = attribute.policy if attribute else None
        is_fact = not voter and bool(attribute) and self.scope.base.is_yes_no_fact(name)
        last = [self._leaf("otherwise", rule) for rule in rules if rule.is_default]
        if is_fact and not last:
            last = [Step("otherwise", Box(Kind.RESULT, "no", tone=1), [])]
        if tree := self.scope.tree(name, voter):
            return Step("", box, rules, [self._fork("", tree), *last])
        saying = self.labels.policy(name, rules if voter else None)
        box = box._replace(details=(*box.details, saying))
        if policy in (None, Policy.CERTAINTY):
            return Step("", box, rules, [self._rule("", rule) for rule in rules])
        tests = [rule for rule in rules if not rule.is_default]
        if policy is not Policy.ORDER:
            tests.sort(key=lambda rule: -rule.priority)
        ranks = [{x.terms for x in rank} for _, rank in groupby(tests, lambda x: x.priority)]
        # Rules of one rank can be tried in turn only if it does not matter which of them is true.
        is_ladder = policy is Policy.ORDER or all(len(rank) == 1 for rank in ranks)
        is_ranked = len(ranks) > 1 and not is_ladder
        below = [self._rule(f"priority {literal(x.priority)}" * is_ranked, x) for x in tests]
        return Step("", box, rules, below + last, is_ladder)

    def _fork(self, answer: str, tree: Tree) -> Step:
        if isinstance(tree, Rule):
            return self._leaf(answer, tree)
        if isinstance(tree, Ask):
            question = plain(tree.attribute.name)
            below = [self._branch(tree.attribute.name, *branch) for branch in tree.branches]
        else:
            question = self.labels.condition(cast(Condition, tree.condition))
            below = [self._fork("yes" if holds else "no", inner) for holds, inner in tree.branches]
        rules = [rule for step in below for rule in step.rules]
        return Step(
            answer, Box(Kind.TEST, question if "\n" in question else f"{question}?"), rules, below
        )

    def _branch(self, name: str, key: Key, tree: Tree) -> Step:
        step = self._fork("", tree)
        answers = _answers(key) + ["unknown"] * takes_gap(step.rules, name)
        step.answer = ", or ".join(answers)
        return step

    def _rule(self, answer: str, rule: Rule) -> Step:
        box = Box(Kind.TEST, self.labels.condition(rule.condition))
        return Step(answer, box, [rule], [self._leaf("yes", rule)], is_rule=True)

    def _leaf(self, answer: str, rule: Rule) -> Step:
        detail = rule_name(rule) + (f", support {support(rule)}" if rule.support else "")
        box = Box(Kind.RESULT, self.labels.value(rule), (detail,), self.labels.tone(rule))
        return Step(answer, box, [rule])

    def _folded(self, root: Step, top: int) -> Step:
        """With at most `top` ends. Forks that are near the root, or much used, open first."""
        order, room = count(), top - 1
        deepest = max(_LEAST_DEPTH, top // 5) if len(root.rules) > top else inf
        waiting = [(0.0, next(order), 0, root)]
        while waiting:
            *_, depth, step = heapq.heappop(waiting)
            fits = len(step.below) - 1 <= room
            # A very wide fork would never fit, so it is opened in part.
            is_opened = fits or step is root or (len(step.below) > top // 2 and room > 1)
            if depth > deepest or not is_opened:
                step.box, step.below = self._stub(step.rules), []
                continue
            if not fits and (rest := [x for inner in step.below[room:] for x in inner.rules]):
                step.below[room:] = [Step("", self._stub(rest), rest)]
            room = max(0, room - len(step.below) + 1)
            for inner in (x for x in step.below if not x.is_end):
                weight = weight_of(inner.rules) or len(inner.rules)
                heapq.heappush(waiting, (-weight / 2**depth, next(order), depth + 1, inner))
        return root

    def _stub(self, rules: Sequence[Rule]) -> Box:
        self.hidden += len(rules)
        summary = self.labels.summary(rules)
        return Box(Kind.FOLDED, f"… {counted(len(rules), 'rule')}", (summary,) if summary else ())

    def _others(self, parts: dict[str, list[Rule]], shown: list[str], noun: str) -> list[Step]:
        if len(shown) == len(parts):
            return []
        rules = [rule for name in parts.keys() - shown for rule in parts[name]]
        self.hidden += len(rules)
        title = f"… {counted(len(parts) - len(shown), f'more {noun}')}"
        return [Step("", Box(Kind.FOLDED, title, (counted(len(rules), "rule"),)), rules)]


def _share(parts: dict[str, list[Rule]], top: int) -> tuple[list[str], int]:
    """The parts that are shown, and the most rules of each."""
    if sum(max(1, len(rules)) for rules in parts.values()) <= top:
        return list(parts), top + 1  # one more for the "no" of a yes/no fact
    shown = list(parts)[: max(1, top // _RULES_EACH)]
    return shown, top // len(shown)


def _answers(key: Key) -> list[str]:
    """The known values that lead down a branch."""
    if key is None:
        return ["any other"]
    gaps = GAPS.values()
    if isinstance(key, tuple):
        values = [value_text(x) for x in key if x not in gaps]
        return [", ".join(values)] if values else []
    return [
        " and ".join(f"{sign} {value_text(x)}" for sign, x in bounds if x not in gaps)
        or ("known" if bounds else "any")
        for bounds in key
        if not any(sign == "≥" and x in gaps for sign, x in bounds)
    ]
