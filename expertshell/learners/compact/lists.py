"""An ordered list of rules, and the answers that the engine would give by it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from expertshell.learners.compact.clauses import Draft, Mask
from expertshell.learners.compact.evidence import Evidence
from expertshell.learners.trees.binning import Floats, Ints
from expertshell.learners.trees.targets import TOLERANCE


class RuleList:
    """Immutable. The last rule is the default."""

    def __init__(self, evidence: Evidence, rules: Sequence[Draft]) -> None:
        self.evidence = evidence
        self.rules = tuple(rules)

    def __len__(self) -> int:
        return len(self.rules)

    def inserted(self, position: int, rule: Draft) -> RuleList:
        return RuleList(self.evidence, (*self.rules[:position], rule, *self.rules[position:]))

    def without(self, position: int) -> RuleList:
        return RuleList(self.evidence, self.rules[:position] + self.rules[position + 1 :])

    def with_default(self, label: int) -> RuleList:
        return RuleList(self.evidence, (*self.rules[:-1], Draft((), label)))

    @cached_property
    def labels(self) -> Ints:
        return np.array([rule.label for rule in self.rules])

    @cached_property
    def first(self) -> Ints:
        """For each row, the position of the first true rule."""
        passed = np.zeros(len(self.evidence.rows), np.min_scalar_type(len(self)))
        taken = np.zeros(len(passed), bool)
        for rule in self.rules[:-1]:
            taken |= self.evidence.cover(rule).true
            passed += taken.view(np.uint8)
        return len(self) - 1 - passed.astype(np.intp)

    @cached_property
    def support(self) -> Floats:
        """Rule by class: the real rows for which the rule is the first true one."""
        labels, rows, amounts = self.evidence.real
        classes = len(self.evidence.worth)
        sums = np.bincount(self.first.take(rows) * classes + labels, amounts, len(self) * classes)
        return sums.astype(float).reshape(len(self), classes)

    @cached_property
    def answers(self) -> Ints:
        """The first true rule's class; but if a rule above it is open, the summed support's."""
        answers, gapped = self.labels.take(self.first), self.evidence.gapped
        openings = [self.evidence.cover(rule).open for rule in self.rules]
        positions = [position for position, rows in enumerate(openings) if rows is not None]
        if positions:
            first = self.first[gapped]
            in_play = np.array([openings[x] for x in positions]) & (np.c_[positions] < first)
            rows = np.flatnonzero(in_play.any(axis=0))
            opened = in_play.take(rows, axis=1).astype(float)
            sums = np.einsum("pr,pc->rc", opened, self.support[positions])
            sums += self.support[first[rows]]
            answers[gapped[rows]] = sums.argmax(axis=1)
        return answers

    @cached_property
    def first_possible(self) -> Ints:
        """For each row, the position of the first rule that is not false."""
        first, gapped = self.first.copy(), self.evidence.gapped
        for position, rule in enumerate(self.rules):
            if (is_open := self.evidence.cover(rule).open) is not None:
                rows = gapped[is_open]
                first[rows] = np.minimum(first[rows], position)
        return first

    @cached_property
    def earned(self) -> Floats:
        rows = self.evidence.rows
        return self.evidence.worth.take(self.answers * len(rows) + rows)

    @cached_property
    def merit(self) -> float:
        """How many rows it is expected to get right."""
        return float(self.earned.sum())

    @cached_property
    def errors(self) -> float:
        """How many real rows it gets wrong."""
        labels, rows, amounts = self.evidence.real
        return float(amounts[self.answers[rows] != labels].sum())

    @cached_property
    def cost(self) -> float:
        return float(sum(map(self.evidence.cost, self.rules)))

    def profit(self, price: float) -> float:
        return self.merit - price * self.cost

    def applied_to(self, evidence: Evidence) -> RuleList:
        """The list on other rows, with the support that it has on its own."""
        applied = RuleList(evidence, self.rules)
        applied.support = self.support
        return applied

    def founded(self) -> RuleList:
        """Without the rules that their real rows do not bear out, whatever the teacher thinks."""
        unfounded = np.flatnonzero(~self._is_borne_out()[:-1])
        return self.without(int(unfounded[0])).founded() if len(unfounded) else self

    def settled(self) -> RuleList:
        """Founded, and with a default that its real rows, if it has any, bear out too."""
        rules = self.founded()
        if rules._is_borne_out()[-1] or not rules.support[-1].any():
            return rules
        return rules.with_default(int(rules.support[-1].argmax()))

    def _is_borne_out(self) -> Mask:
        own = self.support[np.arange(len(self)), self.labels]
        return np.asarray((own > 0) & (own >= self.support.max(axis=1) * (1 - TOLERANCE)))

    def losses(self) -> Floats:
        """For each rule but the default, what its rows would lose under their next true rule."""
        evidence, rows = self.evidence, self.evidence.rows
        second = np.full(len(rows), len(self) - 1, np.min_scalar_type(len(self)))
        once, twice = np.zeros((2, len(rows)), bool)
        for rule in self.rules[:-1]:
            true = evidence.cover(rule).true
            twice |= once & true
            once |= true
            second -= twice.view(np.uint8)
        now, then = (
            evidence.worth.take(self.labels[x] * len(rows) + rows) for x in (self.first, second)
        )
        return np.bincount(self.first, now - then, len(self))[:-1].astype(float)

    def gains(self, label: int) -> Floats:
        """What each row would gain by getting this class."""
        return np.asarray(self.evidence.worth[label] - self.earned)

    def best_position(self, rule: Draft) -> int:
        """Where a new rule gains most; of equal places, the last."""
        rows = np.flatnonzero(self.evidence.cover(rule).true)
        gains = self.evidence.worth[rule.label, rows] - self.earned[rows]
        # A row is won for sure only above the rules that are open for it.
        reach = np.where(gains > 0, self.first_possible[rows], self.first[rows])
        from_the_end = np.bincount(reach, gains, len(self))[::-1].cumsum()
        return len(self) - 1 - int(from_the_end.argmax())
