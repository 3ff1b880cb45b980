"""The search for the list of most profit: the rows it gets right, less a price for its size."""

import math
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from expertshell.learners.compact.candidates import propose
from expertshell.learners.compact.clauses import Draft, Premise
from expertshell.learners.compact.evidence import Evidence
from expertshell.learners.compact.lists import RuleList
from expertshell.learners.compact.pool import Pool
from expertshell.learners.compact.refining import Refiner
from expertshell.learners.progress import Meter
from expertshell.learners.trees.targets import TOLERANCE

# What a condition must earn, in rows.
LEAST_PRICE = 0.1
NOISE_PRICE = 0.03
DOUBT_PRICE = 5  # for noise that synthetic rows do not smooth away
FEW_ROWS = 200  # below this, a teacher doubts for want of rows rather than for noise

STARTS = 2  # the commonest classes, each tried as the default
PATIENCE = 15  # candidates in a row that may fail before growth stops
MOST_ROUNDS = 4
SHAKES = 6
EFFORT = 7_000_000  # rules placed × rows, beyond which no further climb is begun
OVERHEAD_ROWS = 8000  # that take as long as the fixed work of placing a rule
SHAKEN_SHARE = 0.3
NEARLY_EXACT = 0.03  # the error rate below which a list without a teacher is tried too
CAUTION = 20


def find_lists(
    evidence: Evidence, price_factor: float, rng: np.random.Generator, meter: Meter
) -> list[RuleList]:
    """The best list, and ever shorter ones."""
    search = Search(evidence, propose(evidence, rng), price_factor, rng)
    best = search.best_list(meter)
    if len(evidence.worth) == 2 and 0 < best.errors < NEARLY_EXACT * best.support.sum():
        exact = min(_exact_lists(search), key=lambda x: x.cost, default=None)
        if exact and exact.cost <= best.cost:
            return search.ladder(exact)
    rungs = search.ladder(best)
    return rungs[rungs.index(max(rungs, key=search.profit)) :]


def _exact_lists(search: Search) -> Iterator[RuleList]:
    """Lists without an error, for a concept that the teacher only approximates.

    The default's class is made dear, so that no rule is taken that is only mostly right.
    """
    evidence = search.evidence
    for label in _commonest(evidence):
        real = evidence.untaught(label, CAUTION)
        alone = Search(real, search.pool.premises, search.price_factor, search.rng)
        found = alone.climb(RuleList(real, [Draft((), label)]))
        if not found.errors:
            yield RuleList(evidence, found.rules)


def _commonest(evidence: Evidence) -> list[int]:
    return list(np.argsort(-evidence.worth.sum(axis=1), kind="stable")[:STARTS].tolist())


class Search:
    def __init__(
        self,
        evidence: Evidence,
        premises: list[Premise],
        price_factor: float,
        rng: np.random.Generator,
    ) -> None:
        self.evidence = evidence
        self.price_factor = price_factor
        self.price = math.inf
        self.rng = rng
        self.placings = 0
        self.pool = Pool(evidence, premises, rng)
        self.refiner = Refiner(evidence)
        self.met: list[tuple[float, float, tuple[Draft, ...]]] = []  # merit, cost and rules

    def best_list(self, meter: Meter) -> RuleList:
        """Climb from each common default. Then, a few times, shake rules out and climb again."""
        found: list[RuleList] = []
        for label in _commonest(self.evidence):
            if not found or self.has_effort_left():
                self.price = math.inf
                found.append(self.climb(RuleList(self.evidence, [Draft((), label)])))
                meter.show(len(found) / (STARTS + SHAKES))
        self.price = min(map(self.fair_price, found))
        best = max(found, key=self.profit)
        for shake in takewhile(lambda _: self.has_effort_left(), range(SHAKES)):
            kept = [rule for rule in best.rules[:-1] if self.rng.random() > SHAKEN_SHARE]
            shaken = RuleList(self.evidence, [*kept, best.rules[-1]]).founded()
            best = max(best, self.climb(shaken), key=self.profit)
            meter.show((STARTS + shake + 1) / (STARTS + SHAKES))
        return best

    def has_effort_left(self) -> bool:
        """Work is counted, not timed, so that the result is the same on every machine."""
        rows = len(self.evidence.rows) + len(self.evidence.gapped)
        return self.placings * (rows + OVERHEAD_ROWS) < EFFORT

    def ladder(self, rules: RuleList) -> list[RuleList]:
        """This list and ever shorter ones, down to the default alone."""
        rungs = [rules]
        while len(rules) > 1:
            fitting = [(merit - self.price * cost, x) for merit, cost, x in self.met]
            _, met = max((x for x in fitting if len(x[1]) < len(rules)), key=lambda x: x[0])
            rivals = [self.shorten(rules), RuleList(self.evidence, met)]
            rungs.append(rules := self.polish(max(rivals, key=self.profit)).settled())
        return rungs

    def fair_price(self, rules: RuleList) -> float:
        """A count of errors varies by about its root; a gain far below that is of no note."""
        noise = NOISE_PRICE * math.sqrt(rules.errors)
        doubt = DOUBT_PRICE * self.evidence.doubt * min(1, len(self.evidence.real.rows) / FEW_ROWS)
        return self.price_factor * (LEAST_PRICE + noise + doubt)

    def profit(self, rules: RuleList) -> float:
        return rules.profit(self.price)

    def is_better(self, one: RuleList, other: RuleList) -> bool:
        return self.profit(one) > self.profit(other) + TOLERANCE

    def climb(self, rules: RuleList) -> RuleList:
        for _ in range(MOST_ROUNDS):
            grown = self.grow(rules)
            rules = self.prune(self.polish(grown))
            if not self.is_better(rules, grown):
                break
        return rules.settled()

    def grow(self, rules: RuleList) -> RuleList:
        """Insert rules for as long as any pays. The price falls with the errors that are left."""
        tried: set[int] = set()
        while True:
            self.price = min(self.price, self.fair_price(rules))
            self.met.append((rules.merit, rules.cost, rules.rules))
            for candidate in self.pool.offers(rules, self.price, tried, PATIENCE):
                trial = self.place(candidate, rules)
                if trial.merit > rules.merit and self.is_better(trial := self.prune(trial), rules):
                    rules = trial
                    break
            else:
                return rules

    def place(self, rule: Draft, rules: RuleList) -> RuleList:
        """Insert a rule at its best position, and refine it there."""
        self.placings += 1
        return self.refiner.refine(rules, rules.best_position(rule), rule, self.price).founded()

    def polish(self, rules: RuleList) -> RuleList:
        """Take out each rule in turn, and place it anew."""
        for rule in rules.rules[:-1]:
            if rule in rules.rules:
                trial = self.place(rule, rules.without(rules.rules.index(rule)))
                rules = trial if self.is_better(trial, rules) else rules
        return rules

    def prune(self, rules: RuleList) -> RuleList:
        """Drop the rules that no longer pay."""
        while len(rules) > 1 and not self.is_better(rules, shorter := self.shorten(rules)):
            rules = shorter
        return rules

    def shorten(self, rules: RuleList) -> RuleList:
        """Drop the rule that pays least, or let one of the last rules' classes be the default."""
        costs = np.array([self.evidence.cost(rule) for rule in rules.rules[:-1]])
        trials = [rules.without(int((rules.losses() - self.price * costs).argmin()))]
        last = {rule.label: position for position, rule in enumerate(rules.rules[:-1])}
        last.pop(rules.rules[-1].label, None)
        for position in sorted(last.values())[-2:]:
            trials.append(rules.without(position).with_default(rules.rules[position].label))
        return max((trial.founded() for trial in trials), key=self.profit)
