"""Rules that do nothing: they never fire, never win, or only repeat what others say."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice

from expertshell.analysis.encoding import Encoding
from expertshell.analysis.inquiry import Inquiry
from expertshell.analysis.logic import (
    Formula,
    at_least,
    both,
    differ,
    either,
    negation,
    unlike,
)
from expertshell.analysis.probes import Prober
from expertshell.analysis.rulings import Contest
from expertshell.analysis.witnesses import Case, typed
from expertshell.engine import estimates
from expertshell.engine.certainty import THRESHOLD, Certainty
from expertshell.engine.decision import Decision
from expertshell.engine.memory import Memory, Status
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import Constant, Known, walk
from expertshell.model.errors import InputError
from expertshell.model.rules import Rule
from expertshell.model.values import Value

_VALUE_PROBES = 300


class Audit:
    """Of the rules for one attribute or relation. Those that can fire are kept in `live`."""

    def __init__(self, inquiry: Inquiry, prober: Prober, name: str) -> None:
        self._inquiry = inquiry
        self._prober = prober
        self._name = name
        self._step = inquiry.program.step_for[name]
        base = inquiry.base
        is_direct = base.inputs.keys() >= set(base.reads[name])
        self._run = inquiry.run.answered if is_direct else inquiry.run
        self._firings: dict[int, Memory] = {}  # by rule number, a case in which it fires
        self._needed: set[int] = set()
        self._losers = 0  # the rules of the decision in hand that never win
        self.live: list[Rule] = []

    def examine_firing(self) -> None:
        inquiry = self._inquiry
        places = {
            rule.number: (decision, position)
            for decision in inquiry.decisions(self._name)
            for position, rule in enumerate(decision.rules)
        }
        for rule in inquiry.base.rules_for[self._name]:
            with inquiry.asking("whether {} can fire", self._name, rule):
                place = places.get(rule.number)
                if place and any(_is_needed(*place, 0, x) for x in self._probes(rule)):
                    self._needed.add(rule.number)
                    self.live.append(rule)
                elif memory := self._firing(rule):
                    self._firings[rule.number] = memory
                    self.live.append(rule)
                else:
                    message = f"no case satisfies rule {rule.label}: {inquiry.printer.rule(rule)}"
                    inquiry.report("never_fires", message, self._name, [rule])

    def examine_need(self) -> None:
        """From the weakest rule up, as if those found redundant were gone."""
        inquiry, live = self._inquiry, {rule.number for rule in self.live}
        for decision in inquiry.decisions(self._name):
            removed = self._losers = 0
            for position, rule in enumerate(decision.rules):
                is_cleared = rule.number in self._needed and not removed
                if rule.number in live and not is_cleared and not outer_variables(rule.terms):
                    with inquiry.asking("whether {} can be done without", self._name, rule):
                        removed |= self._examine(decision, position, removed) << position

    def examine_values(self) -> None:
        inquiry, name = self._inquiry, self._name
        for value in estimates.classes(inquiry.base.attribute[name].domain):
            with inquiry.asking(f"whether {{}} can be {typed(value)}", name):
                if inquiry.has_room("unreachable_value") and not self._reaches(value):
                    message = f"no case decides {name} = {typed(value)}"
                    inquiry.report("unreachable_value", message, name)

    def _reaches(self, value: Value) -> bool:
        inquiry, name = self._inquiry, self._name

        def gives(case: Case) -> bool:
            inquiry.study.clock.require()
            return inquiry.run(case).values.get(name) == value

        rules = (x for x in inquiry.base.rules_for[name] if x.terms == (Constant(value),))
        probes = chain.from_iterable(islice(self._prober.cases(rule), 3) for rule in rules)
        with suppress(InputError):
            if any(map(gives, islice(probes, _VALUE_PROBES))):
                return True
        found = inquiry.study.find(lambda x: x.value(name).equals(value), gives, inquiry.spaces)
        return found is not None

    def _probes(self, rule: Rule) -> Iterator[Memory]:
        self._inquiry.study.clock.require()
        with suppress(InputError):
            yield from map(self._run, self._prober.cases(rule))

    def _seek(
        self,
        rule: Rule,
        question: Callable[[Encoding], Formula],
        shows: Callable[[Memory], bool],
        spaces: tuple[bool, ...],
    ) -> Memory | None:
        if memory := next(filter(shows, self._probes(rule)), None):
            return memory
        case = self._inquiry.study.find(question, lambda x: shows(self._run(x)), spaces)
        return None if case is None else self._run(case)

    def _firing(self, rule: Rule) -> Memory | None:
        inquiry, step = self._inquiry, self._step

        def question(encoding: Encoding) -> Formula:
            if beliefs := encoding.beliefs(self._name):
                return next(iter(beliefs.grades(rule.condition).values())).true
            return encoding.truth(rule.condition).true

        def fires(memory: Memory) -> bool:
            if isinstance(step, Certainty):
                return step.belief(rule.condition, memory).low > THRESHOLD
            return bool(inquiry.run.evaluator.evaluate(rule.condition, memory))

        return self._seek(rule, question, fires, inquiry.spaces)

    def _examine(self, decision: Decision, position: int, removed: int) -> bool:
        """Whether the rule is redundant."""
        inquiry, rule = self._inquiry, decision.rules[position]
        if any(_is_needed(decision, position, removed, x) for x in self._probes(rule)):
            return False
        if (win := self._win(decision, position)) is None:
            victor = decision.listed(decision.in_play(self._firings[rule.number])[1])[0]
            start = "OTHERWISE is never reached: in every case"
            start = start if rule.is_default else f"wherever rule {rule.label} holds,"
            message = f"{start} a stronger rule, such as rule {victor.label}, stands in its way"
            inquiry.report("never_wins", message, self._name, [rule])
            self._losers |= 1 << position
            return False
        if self._only_waits(decision, position):
            true, in_play = decision.in_play(win)
            rival = decision.listed(in_play & ~true or in_play & ~(1 << position))[0]
            message = f"wherever rule {rule.label} holds, another, such as rule {rival.label},"
            message += " waits for what is unknown; give the first a higher PRIORITY"
            inquiry.report("never_wins", message, self._name, [rule])
            return False
        if not inquiry.has_room("conflict"):
            inquiry.note("among so many conflicts, redundant rules were not looked for")
            return False
        if _is_needed(decision, position, removed, win) or not _has_peers(decision, rule):
            return False
        # The advice must hold whether or not the author removes the rules that never win.
        masks = dict.fromkeys([removed, removed | self._losers])
        if not inquiry.has_room("redundant_rule") or any(
            self._matters(decision, position, mask) for mask in masks
        ):
            return False
        cover = self._without(decision, removed | self._losers | 1 << position).decide(win).rule
        message = f"removing rule {rule.label} changes no decision"
        message += f" of voter {rule.voter}" if rule.voter else ""
        message += f": others, such as rule {cover.label}, say the same" if cover else ""
        message += "; but its SUPPORT counts in scores and estimates" if rule.support else ""
        inquiry.report("redundant_rule", message, self._name, [rule])
        return True

    def _win(self, decision: Decision, position: int) -> Memory | None:
        rule = decision.rules[position]

        def question(encoding: Encoding) -> Formula:
            contest = encoding.contest(decision)
            own = contest.standing[rule.number]
            is_clear = own.unthreatened is own.unbeaten
            return both(own.firm, is_clear or either(own.unthreatened, contest.value.known))

        def wins(memory: Memory) -> bool:
            true, in_play = decision.in_play(memory)
            return bool(true >> position & 1) and (
                decision.rank(decision.rules[in_play.bit_length() - 1]) == decision.rank(rule)
                or decision.decide(memory).status is Status.DECIDED
            )

        return self._seek(rule, question, wins, (True, False))

    def _only_waits(self, decision: Decision, position: int) -> bool:
        """A rule for an unknown answer decides nothing beside rules that need that answer."""
        rule = decision.rules[position]
        is_for_unknown = any(type(x) is Known for x in walk(rule.condition))
        if not is_for_unknown or rule.support or type(rule.terms[0]) is not Constant:
            return False

        def question(encoding: Encoding) -> Formula:
            contest = encoding.contest(decision)
            return both(contest.standing[rule.number].firm, negation(contest.is_open))

        def settles(memory: Memory) -> bool:
            is_firm = decision.in_play(memory)[0] >> position & 1
            return bool(is_firm) and _verdict(decision, memory) is not None

        return self._seek(rule, question, settles, (True, False)) is None

    def _without(self, decision: Decision, removed: int) -> Decision:
        rules = decision.listed(((1 << len(decision.rules)) - 1) & ~removed)
        written = [rule for rule in rules if rule.number]
        return Decision(self._inquiry.run.evaluator, decision.attribute, written)

    def _matters(self, decision: Decision, position: int, removed: int) -> bool:
        rule, masks = decision.rules[position], (removed, removed | 1 << position)
        before, after = (self._without(decision, mask) for mask in masks)

        def question(encoding: Encoding) -> Formula:
            one, other = (Contest(encoding, decision, mask) for mask in masks)
            own = one.standing[rule.number]
            is_alone = bool(rule.support) and both(
                own.firm, negation(at_least(2, (x.in_play for x in one.standings)))
            )
            changes = unlike(one.value, other.value), differ(one.conflict, other.conflict)
            return both(own.in_play, either(is_alone, *changes))

        def matters(case: Case) -> bool:
            memory = self._run(case)
            is_alone = rule.support and before.listed(before.in_play(memory)[1]) == [rule]
            return bool(is_alone) or _verdict(before, memory) != _verdict(after, memory)

        return self._inquiry.study.find(question, matters) is not None


def _verdict(decision: Decision, memory: Memory) -> object:
    status, value, _ = decision.decide(memory)
    return (status, value) if status in (Status.DECIDED, Status.CONFLICT) else None


def _is_needed(decision: Decision, position: int, removed: int, memory: Memory) -> bool:
    """Whether the rule decides this case, and the next in line would say otherwise."""
    own, (true, _) = 1 << position, decision.match(memory)
    if not true & own or decision.in_play(memory)[1] & ~removed != own:
        return False
    values, others = decision.values(own, memory), true & ~own & ~removed
    if None in values or len(values) > 1:
        return False
    is_sole = not others or decision.rules[position].support
    return bool(is_sole) or decision.values(1 << others.bit_length() - 1, memory) != values


def _has_peers(decision: Decision, rule: Rule) -> bool:
    """Whether another rule could draw the same conclusion. OTHERWISE is never called redundant."""
    terms = (other.terms[0] for other in decision.rules if other is not rule)
    is_computed = type(rule.terms[0]) is not Constant
    alike = (is_computed or x == rule.terms[0] or type(x) is not Constant for x in terms)
    return not rule.is_default and any(alike)
