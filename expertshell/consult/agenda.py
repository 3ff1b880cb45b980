"""Which questions can still matter, and which to ask next.

One pass forward through the steps foresees what each open attribute may come to. One pass back
hands each goal's need down to the questions. The best question is the one least likely to be
wasted, for its cost; the root of a tree is needed whatever the case, so it always comes first.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from expertshell.consult.contest import Contest, Stake
from expertshell.consult.outlook import SLIM, Outlook, Want, form
from expertshell.engine.certainty import Certainty
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.memory import Memory, Status
from expertshell.engine.program import Program, Step
from expertshell.engine.recursion import Stratum
from expertshell.engine.voting import Election
from expertshell.model.bindings import outer_variables, variables_in
from expertshell.model.collection import without_collection
from expertshell.model.conditions import Expression, Pattern, conjuncts, names_in
from expertshell.model.domains import same_symbol
from expertshell.model.rules import Rule

Need = tuple[Want, float, Rule | None]


class Reason(NamedTuple):
    """Something is wanted for `reader`, by this rule or else by its formula."""

    need: float
    reader: str
    rule: Rule | None


class Agenda:
    @without_collection()
    def __init__(
        self, program: Program, memory: Memory, goals: Sequence[str], estimate: bool
    ) -> None:
        self._program, self._memory = program, memory
        self._stakes = dict.fromkeys(goals, Stake.ESTIMATE if estimate else Stake.STATUS)
        self.outlook = Outlook(program, memory)
        self.reasons: dict[str, Reason] = {}
        self._standing = {goal: (place, -1.0) for place, goal in enumerate(goals)}
        self._contests: dict[str, list[tuple[Contest, float]]] = {}  # each with its weight
        self._needs: dict[str, dict[frozenset[Any] | None, float]] = defaultdict(dict)
        if not memory.pending:
            return
        for step in program.steps:
            self._foresee(step)
        for goal in goals:
            self._needs[goal][None] = 1.0
        for step in reversed(program.steps):
            self._hand_down(step)

    def questions(self) -> list[str]:
        """The best first."""
        inputs = self._program.base.inputs

        def waste(name: str) -> tuple[float, float]:
            need, cost = max(SLIM, self._needs[name][None]), inputs[name].cost
            return cost * round(1 - need, 9) / need, cost

        asked = (name for name in self._needs if name in inputs and name in self._memory.pending)
        return sorted(asked, key=waste)

    def _foresee(self, step: Step) -> None:
        outlook, memory = self.outlook, self._memory
        if isinstance(step, Stratum):
            if any(
                x in memory.pending or (outlook.is_open(x) and memory.lacks(x)) for x in step.reads
            ):
                outlook.chances |= {name: {None: 1.0} for name in step.names if memory.lacks(name)}
            return
        name = step.attribute.name
        status = memory.outcomes[name].status
        if status is Status.CONFLICT or (status is Status.DECIDED and type(step) is not Certainty):
            return
        match step:
            case Decision():
                contest = Contest(outlook, step, self._stakes.get(name, Stake.VALUE))
                self._contests[name], outlook.chances[name] = [(contest, 1.0)], contest.chances()
            case Formula(formula=formula) if not isinstance(formula, Expression):
                true, false, _, _ = outlook.prospect(formula)
                outlook.chances[name] = {x: p for x, p in [(True, true), (False, false)] if p}
            case _:
                if isinstance(step, Election):
                    self._contests[name] = [
                        (Contest(outlook, ballot.decision, Stake.ANY_RULE), ballot.voter.weight)
                        for ballot in step.ballots(memory)
                        if ballot.is_open
                    ]
                outlook.chances[name] = {None: 1.0} if any(self._local_needs(step, None)) else {}

    def _hand_down(self, step: Step) -> None:
        if isinstance(step, Stratum):
            return self._hand_down_relations(step)
        name = step.attribute.name
        for only, need in list(self._needs.get(name, {}).items()):
            if name in self.outlook.chances:
                for want, share, rule in self._local_needs(step, only):
                    self._register(want, Reason(need * share, name, rule))
        return None

    def _register(self, want: Want, reason: Reason) -> bool:
        """Several reasons combine as independent chances. Returns whether the want is new."""
        needs = self._needs[want.name]
        is_new, before = want.only not in needs, needs.get(want.only, 0)
        needs[want.only] = before + (1 - before) * reason.need
        # The reason to cite serves the earliest goal, and among those needs it most.
        standing = self._standing[reason.reader][0], -reason.need
        if want.name not in self._standing or standing < self._standing[want.name]:
            self._standing[want.name], self.reasons[want.name] = standing, reason
        return is_new

    def _local_needs(self, step: Step, only: frozenset[Any] | None) -> Iterable[Need]:
        match step:
            case Decision():
                return self._contests[step.name][0][0].needs(only)
            case Election():
                voters = self._contests[step.attribute.name]
                whole = sum(weight for _, weight in voters)
                needs = ((need, weight) for voter, weight in voters for need in voter.needs(None))
                return ((want, need * weight / whole, rule) for (want, need, rule), weight in needs)
            case Certainty():
                return self._evidence_needs(step)
            case Formula(formula=formula) if isinstance(formula, Expression):
                return [(x, 1.0, None) for x in self.outlook.of_value(formula).if_true]
            case Formula(formula=formula):
                prospect = self.outlook.prospect(formula)  # type: ignore[arg-type]
                sides = [
                    (True, prospect.true, prospect.if_true),
                    (False, prospect.false, prospect.if_false),
                ]
                wanted = [(p, wants) for x, p, wants in sides if only is None or x in only]
                return [(x, p * share, None) for p, wants in wanted for x, share in wants.items()]
        return ()

    def _evidence_needs(self, step: Certainty) -> Iterator[Need]:
        """Every open rule must be tried. What most of them test is what can rule most out."""
        memory = self._memory
        is_decided = memory.outcomes[step.attribute.name].status is Status.DECIDED
        evidence = list(step.evidence(memory))
        rules = [x.rule for x in evidence if x.is_open]
        if is_decided or not any(x.gives.now or self._can_fire(x.rule) for x in evidence):
            rules = list(
                filter(self._can_fire, rules)
            )  # ruling the others out would change nothing
        testing: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            names = dict.fromkeys(step.open_names(rule.condition, memory))
            for name in memory.pending.intersection(names) - self._program.base.inputs.keys():
                names |= dict.fromkeys(self._program.waiting_on([name], memory))
            for name in filter(self.outlook.is_open, names):
                testing[name].append(rule)
        return ((Want(name), len(users) / len(rules), users[0]) for name, users in testing.items())

    def _can_fire(self, rule: Rule) -> bool:
        graded = self._memory.weights.keys() | self._memory.beliefs.keys()
        parts = [rule.condition] if outer_variables([rule.condition]) else conjuncts(rule.condition)
        return all(graded & set(names_in(x)) or self.outlook.prospect(x).true for x in parts)

    def _hand_down_relations(self, stratum: Stratum) -> None:
        queue = [Want(x, only) for x in stratum.names for only in self._needs.get(x, ())]
        for name, only in queue:  # recursion adds to it
            rules = self._memory.relations[name].open_rules if self._memory.lacks(name) else ()
            for rule in rules:
                if only is None or any(_fits(rule, wanted) for wanted in only):
                    reason = Reason(self._needs[name][only] / 2, name, rule)
                    for want in self._relation_wants(rule):
                        if self._register(want, reason) and want.name in stratum.names:
                            queue.append(want)

    def _relation_wants(self, rule: Rule) -> Iterator[Want]:
        for part in conjuncts(rule.condition):
            if outer_variables([rule.condition]) & variables_in(part):
                yield from self.outlook.wants(part)
            else:
                prospect = self.outlook.prospect(part)
                yield from {**prospect.if_true, **prospect.if_false}
        for term in rule.terms:
            yield from self.outlook.wants(term)


def _fits(rule: Rule, wanted: tuple[Any, ...]) -> bool:
    """Whether the rule can conclude a fact of this form."""
    assert isinstance(rule.conclusion, Pattern)
    pairs = zip(form(rule.conclusion), wanted, strict=True)
    return all(one is None or other is None or same_symbol(one, other) for one, other in pairs)
