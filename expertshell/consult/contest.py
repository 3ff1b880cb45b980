"""The open rules for one attribute: which can still decide it, and what each would take."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from itertools import groupby

from expertshell.consult.outlook import (
    SLIM,
    STUCK,
    Chances,
    Needs,
    Outlook,
    Prospect,
    Want,
    at_least,
    of_distinct,
)
from expertshell.engine.decision import Decision
from expertshell.engine.index import bits
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import Constant
from expertshell.model.rules import Rule
from expertshell.model.values import Value


class Stake(IntEnum):
    """What an answer must be able to change for its question to matter."""

    VALUE = 0  # all that other rules see
    STATUS = 1  # also from undecided to a conflict
    ESTIMATE = 2  # also an estimate, where there can be one
    ANY_RULE = 3  # which rules are in play: all of it counts in a vote


class Contest:
    """A rule decides once it is true and its rivals, those as strong that disagree, are false."""

    def __init__(self, outlook: Outlook, decision: Decision, stake: Stake) -> None:
        self._outlook, self._decision = outlook, decision
        _, in_play = decision.in_play(outlook.memory)
        self._prospects = self._foresee(list(bits(in_play)))
        self._values: dict[int, Value | None] = {
            x: term.value if isinstance(term := decision.rules[x].terms[0], Constant) else None
            for x in self._prospects
        }
        self._levels = [list(x) for _, x in groupby(self._prospects, decision.floors.__getitem__)]
        self._all_count = stake is Stake.ANY_RULE or (
            stake is Stake.ESTIMATE and self._can_estimate()
        )
        self._contenders, self._clashing = self._find_contenders(stake >= Stake.STATUS)
        self._weights = self._weigh(bool(in_play) and not in_play & decision.unsupported)

    def chances(self) -> Chances:
        chances: Chances = defaultdict(float)
        for position in self._contenders:
            chances[self._values[position]] += self._weights[position]
        return dict(chances)

    def needs(self, only: frozenset[Value] | None) -> Iterator[tuple[Want, float, Rule]]:
        """How likely each want is to be needed, and the rule that needs it most."""
        winners = {
            position: weight
            for position, weight in self._weights.items()
            if only is None or self._values[position] is None or self._values[position] in only
        }
        whole = sum(winners.values())
        proving: dict[Want, float] = defaultdict(float)
        refuting: dict[Want, float] = {}
        reasons: dict[Want, tuple[float, int]] = {}
        for position, rivalry in self._rivalries(winners):
            prospect, weight = self._prospects[position], winners.get(position, 0) / (whole or 1)
            for want, share in self._to_win(position).items() if weight else ():
                proving[want] += weight * share
                if want not in reasons or weight > reasons[want][0]:
                    reasons[want] = weight, position
            for want, share in prospect.if_false.items() if rivalry else ():
                refuting[want] = max(refuting.get(want, SLIM), rivalry * share)
                reasons.setdefault(want, (0, position))
        for want, (_, position) in reasons.items():
            need = proving[want] + (1 - proving[want]) * refuting.get(want, 0)
            yield want, min(1.0, need), self._decision.rules[position]

    def _foresee(self, positions: list[int]) -> dict[int, Prospect]:
        """The index has each rule's simple tests, merged by attribute; the rest are looked at."""
        outlook, index = self._outlook, self._decision.index
        parts: dict[int, list[Prospect]] = {position: [] for position in positions}
        for name, regions in index.regions.items():
            if outlook.memory.lacks(name):
                for position in regions.keys() & parts.keys():
                    parts[position].append(outlook.of_region(name, regions[position]))
        prospects = {position: of_distinct(tests) for position, tests in parts.items()}
        for position in index.remainders.keys() & parts.keys():
            rest = outlook.prospect(self._decision.remainders[position])
            prospects[position] = at_least(2, [prospects[position], rest])
        return prospects

    def _conclusion(self, position: int) -> Prospect | None:
        """What a computed conclusion still needs, if anything."""
        rule, memory = self._decision.rules[position], self._outlook.memory
        if self._values[position] is not None or None not in self._decision.values(
            1 << position, memory
        ):
            return None
        if not outer_variables(rule.terms):
            return self._outlook.of_value(rule.terms[0])
        needs = {
            x: 1.0 for node in (rule.condition, *rule.terms) for x in self._outlook.wants(node)
        }
        return Prospect(1, 0, needs, {}) if needs else STUCK

    def _to_win(self, position: int) -> Needs:
        prospect = self._prospects[position]
        needs = prospect.if_true
        if self._all_count and not prospect.true:  # it stays in the estimate unless refuted
            needs = dict.fromkeys(prospect.if_false, 1.0)
        if conclusion := self._conclusion(position):  # of no use unless the rule turns out true
            return {**dict.fromkeys(conclusion.if_true, max(SLIM, prospect.true)), **needs}
        return needs

    def _can_estimate(self) -> bool:
        """Unless a rule without support will stay in play, whatever is answered."""
        rules, prospects = self._decision.rules, self._prospects
        for level in self._levels:
            if any(not rules[x].support and not prospects[x].false for x in level):
                return False
            if any(rules[x].support and prospects[x].true for x in level):
                return True
        return any(rules[position].support for position in prospects)

    def _find_contenders(self, with_conflicts: bool) -> tuple[set[int], set[int]]:
        """The rules that could decide, and those that could end in a conflict."""
        contenders, clashing = set(), set()
        immovable: set[Value | None] = set()  # the values of stronger rules that cannot be false
        for level in self._levels:
            able = [x for x in level if self._prospects[x].true]
            values = {self._values[x] for x in able}
            if with_conflicts and not immovable and (len(values) > 1 or None in values):
                clashing.update(able)
            immovable |= {self._values[x] for x in level if not self._prospects[x].false}
            for position in able:
                value = self._values[position]
                has_rival = len(immovable - {value, None}) > (value is None)
                if not has_rival and self._conclusion(position) is not STUCK:
                    contenders.add(position)
        return contenders, clashing

    def _weigh(self, by_support: bool) -> dict[int, float]:
        """The chance that each rule is the one that counts in the end."""
        weights, unclaimed = {}, 1.0
        for level in self._levels:
            for position in level:
                support, chance = (
                    self._decision.rules[position].support,
                    self._prospects[position].true,
                )
                if position in self._contenders or self._all_count:
                    weights[position] = (
                        support.weight if by_support and support else unclaimed * chance
                    )
                elif position in self._clashing:
                    weights[position] = 0
            unclaimed *= max(0.05, 1 - sum(self._prospects[x].true for x in level))
        whole = sum(weights.values()) or 1
        # A rule that no training row reached must still count for something.
        return {position: max(1e-6, weight / whole) for position, weight in weights.items()}

    def _rivalries(self, winners: dict[int, float]) -> Iterator[tuple[int, float]]:
        """For each rule: if another wins, the chance that this one must be shown false."""
        whole = sum(winners.values())
        by_value: dict[Value | None, float] = defaultdict(float)
        for position, weight in winners.items():
            by_value[self._values[position]] += weight
        weaker = whole
        floor = SLIM if self._all_count or self._clashing else 0.0
        for level in self._levels:
            for position in level:
                value, own = self._values[position], winners.get(position, 0)
                rivals = weaker - (own if value is None else by_value[value])
                is_rival = rivals > 1e-9
                yield position, min(1.0, rivals / max(whole - own, SLIM)) if is_rival else floor
            for position in level:
                weaker -= winners.get(position, 0)
                by_value[self._values[position]] -= winners.get(position, 0)
