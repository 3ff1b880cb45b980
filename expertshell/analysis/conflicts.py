"""Conflicts: rules of one rank that hold together and disagree. Each pair is reported once."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from expertshell.analysis.clock import UnsureError
from expertshell.analysis.encoding import Encoding
from expertshell.analysis.findings import Kind
from expertshell.analysis.inquiry import Inquiry, named
from expertshell.analysis.logic import Formula, both, every, negation
from expertshell.analysis.search import refutes
from expertshell.analysis.witnesses import Case, describe, typed
from expertshell.engine.certainty import Certainty
from expertshell.engine.decision import Decision
from expertshell.engine.forks import find_tree
from expertshell.engine.index import bit_set, bits
from expertshell.engine.memory import Status
from expertshell.engine.voting import Election
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import Constant
from expertshell.model.dependencies import ancestry
from expertshell.model.names import listing
from expertshell.model.values import Value

_MANY_RULES = 500

type _Claims = dict[int, set[Value | None]]  # by position
type _Party = tuple[int, ...]  # the positions of two rules, or of one with several values


def find_conflicts(inquiry: Inquiry, name: str) -> None:
    step = inquiry.program.step_for[name]
    if isinstance(step, Certainty):
        with inquiry.asking("whether rules for {} conflict", name):
            _find_clash(inquiry, step)
    kind: Kind = "voter_conflict" if isinstance(step, Election) else "conflict"
    for decision in inquiry.decisions(name):
        with inquiry.asking("whether rules for {} conflict", name):
            _Dispute(inquiry, kind, decision).examine()


class _Dispute:
    """Among the rules of one attribute or voter."""

    def __init__(self, inquiry: Inquiry, kind: Kind, decision: Decision) -> None:
        self._inquiry = inquiry
        self._kind = kind
        self._decision = decision
        self._has_variables = any(outer_variables(rule.terms) for rule in decision.rules)
        self._seen: list[_Party] = []

    def examine(self) -> None:
        """One rule's hard arithmetic must not hide a conflict of others, so it is left for last."""
        if not (spaces := self._spaces()):
            return
        rules, grade = self._decision.rules, self._inquiry.study.hardness
        grades = {rule.number: grade(rule.condition, *rule.terms) for rule in rules}
        for limit in sorted(set(grades.values()))[:-1]:
            with suppress(UnsureError):
                self._list([x for x in grades if grades[x] > limit], spaces)
        self._list([], spaces)

    def _spaces(self) -> tuple[bool, ...]:
        """Leaves cannot conflict, but the solver needs time for each pair of them to see that.

        A tree says nothing of unknown values, which `IS UNKNOWN` may send to several leaves.
        """
        decision, spaces = self._decision, self._inquiry.spaces
        is_large = len(decision.rules) > _MANY_RULES and not decision.has_variables
        if not is_large or decision.rules[1].is_default or find_tree(decision) is None:
            return spaces
        return (False,) if decision.remainders else ()

    def _list(self, absent: list[int], spaces: tuple[bool, ...]) -> None:
        while self._inquiry.has_room(self._kind):
            case = self._inquiry.study.find(
                lambda encoding: self._question(encoding, absent),
                lambda case: self._unseen(case) is not None,
                spaces,
            )
            if case is None or (party := self._unseen(case)) is None:
                return
            self._seen.append(party)
            self._report(case, party)

    def _question(self, encoding: Encoding, absent: list[int]) -> Formula:
        """The solver chooses which of the rules seen so far take part, but never a seen pair."""
        decision = self._decision
        if self._has_variables:  # one rule can give several values
            is_voter = self._kind != "conflict"
            return not self._seen and (is_voter or encoding.ruling(decision.name).conflict)
        parties = [[decision.rules[x].number for x in party] for party in self._seen]
        present = {number: encoding.space.flag() for party in parties for number in party}
        present |= dict.fromkeys(absent, False)
        new = every(negation(every(present[x] for x in party)) for party in parties)
        contest = encoding.contest(decision)
        # Most often no two rules can hold together, and what they compute need not be looked at.
        is_computed = any(type(rule.terms[0]) is not Constant for rule in decision.rules)
        if is_computed and refutes(encoding.space, both(contest.overlap_among(present), new)):
            return False
        return both(contest.conflict_among(present), new)

    def _claims(self, case: Case) -> _Claims:
        """If the case is in conflict, what each true rule in play concludes."""
        decision, memory = self._decision, self._inquiry.run(case)
        if decision.decide(memory).status is not Status.CONFLICT:
            return {}
        true = decision.in_play(memory)[0]
        return {x: decision.values(1 << x, memory) - {None} for x in bits(true)}

    def _unseen(self, case: Case) -> _Party | None:
        return next((x for x in _parties(self._claims(case)) if x not in self._seen), None)

    def _report(self, case: Case, party: _Party) -> None:
        inquiry, decision = self._inquiry, self._decision

        def disagrees(other: Case) -> bool:
            claims = self._claims(other)
            return party in _parties({x: claims[x] for x in party if x in claims})

        witness, rules = inquiry.witness(case, disagrees), decision.listed(bit_set(party))
        claims = self._claims(witness[0])
        values = listing((y for x in party for y in sorted(map(typed, claims[x]))), "and")
        read = ancestry(inquiry.base, (name for rule in rules for name in rule.reads()))
        unknown = [x for x in inquiry.base.inputs if x in read and x not in witness[0]]
        message = f"{named(rules)} give{'s' * (len(rules) == 1)} {decision.name}"
        message += f" the values {values} {describe(witness[1], unknown)}"
        message += f", so voter {rules[0].voter} abstains" if self._kind != "conflict" else ""
        inquiry.report(self._kind, message, decision.name, rules, witness)


def _parties(claims: _Claims) -> Iterator[_Party]:
    yield from ((x,) for x, values in claims.items() if len(values) > 1)
    yield from ((x, y) for x, y in combinations(claims, 2) if len(claims[x] ^ claims[y]) > 1)


def _find_clash(inquiry: Inquiry, step: Certainty) -> None:
    name = step.attribute.name

    def clashes(case: Case) -> bool:
        return inquiry.run(case).outcomes[name].status is Status.CONFLICT

    if not any(x.certainty == -1 or x.terms == (Constant(False),) for x in step.rules):
        return
    if (
        case := inquiry.study.find(lambda x: x.ruling(name).conflict, clashes, inquiry.spaces)
    ) is None:
        return
    witness = inquiry.witness(case, clashes)
    sure = [x for x in step.evidence(inquiry.run(witness[0])) if abs(x.gives.now) == 1]
    value = next(x.value for x in sure for y in sure if x.value == y.value and x.gives != y.gives)
    rules = [x.rule for x in sure if x.value == value]
    message = f"{named(rules)} are certain for and against {name} = {typed(value)}"
    inquiry.report("conflict", f"{message} {describe(witness[1])}", name, rules, witness)
