"""The cases in which two bases part ways on one goal."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice
from typing import Any

from expertshell.analysis.clock import UnsureError
from expertshell.analysis.comparison import Change, Kind, Verdict
from expertshell.analysis.encoding import Encoding
from expertshell.analysis.landmarks import usual
from expertshell.analysis.logic import (
    Amount,
    Formula,
    Symbolic,
    Word,
    both,
    differ,
    either,
    every,
    gathered,
    negation,
    some,
    unlike,
)
from expertshell.analysis.pairing import Goals, frame, gist
from expertshell.analysis.probes import Prober
from expertshell.analysis.rulings import Contest
from expertshell.analysis.study import Study
from expertshell.analysis.witnesses import WHATEVER, Case, confirms, describe, essentials, rounded
from expertshell.engine.memory import Memory, Outcome, Status
from expertshell.language.printer import Printer
from expertshell.model.dependencies import ancestry

_CAUSES_SHOWN = 4
_FEW_VOTERS = 10
_PROBES = 500

_Outcomes = tuple[Outcome, ...]


class Divergence:
    def __init__(self, study: Study, goals: Goals) -> None:
        self._study = study
        self._goals = goals
        self._name = goals.first.name
        self._seen: list[_Outcomes] = []
        self.unsought: list[str] = []  # the stages after the one that found a change

    def changes(self, most: int) -> Iterator[Change]:
        """Among complete cases; failing that, with unknown answers; failing that, in estimates."""
        stages: list[tuple[Kind, bool, Callable[..., Formula], str]] = [
            ("decision", True, self._decisions_differ, "complete cases"),
            ("decision", False, self._decisions_differ, "cases with unknown answers"),
            ("estimate", False, self._estimates_differ, "estimates"),
        ]
        yield from islice(self._probed(), most)
        doubt, self.unsought = None, [what for *_, what in stages[1:]]
        for kind, complete, question, what in () if self._seen else stages:
            self.unsought = [later for later in self.unsought if later != what]
            try:
                while (
                    len(self._seen) < most and (case := self._next(question, complete)) is not None
                ):
                    yield self._change(kind, case)
            except UnsureError as error:
                scope = f"the other {what}" if self._seen else what
                doubt = doubt or f"whether {self._name} is alike in {scope}: {error}"
            if self._seen:
                break
        if doubt:
            yield Change("not_analysed", self._name, doubt)

    def _probed(self) -> Iterator[Change]:
        """A vote is hard for the solver, so the cases of the rules that differ are run first."""
        runners, landmarks = self._study.runners, self._study.answers.landmarks
        run, shared = runners[0], set(map(gist, runners[1].base.rules))
        if len(run.base.voters) <= _FEW_VOTERS:
            return
        prober, readers = Prober(run, landmarks), self._study.answers.readers
        plain = {key: usual(attributes[0]) for key, attributes in readers.items()}
        lone = [x for x in run.base.rules_for[self._name] if gist(x) not in shared]
        cases = (case for rule in lone + list(run.base.rules) for case in prober.cases(rule))
        for case in islice(cases, _PROBES):
            if confirms(self._is_new, plain | case):
                yield self._change("decision", plain | case)

    def _next(self, question: Callable[..., Formula], complete: bool) -> Case | None:
        def unseen(*encodings: Encoding) -> Formula:
            seen = (every(map(self._ends_as, encodings, self._goals, x)) for x in self._seen)
            return both(question(*encodings), negation(some(seen)))

        return self._study.find(unseen, self._is_new, [complete])

    def _decisions_differ(self, first: Encoding, second: Encoding) -> Formula:
        one, other = first.ruling(self._name), second.ruling(self._goals.second.name)
        return either(differ(one.conflict, other.conflict), self._unlike(one.value, other.value))

    def _estimates_differ(self, first: Encoding, second: Encoding) -> Formula:
        """Where an estimate has no formula, that there is one: the engine does the comparing."""
        rulings: list[Any] = [first.ruling(self._name), second.ruling(self._goals.second.name)]
        chances = [getattr(ruling, "may_estimate", False) for ruling in rulings]
        if not any(x is False for x in chances) and all(type(x) is Contest for x in rulings):
            one, other = (ruling.estimate for ruling in rulings)
            if one and other:
                return self._unlike(one, other)
        return some(chances) is not False and both(some(chances), self._rules_differ(first, second))

    def _rules_differ(self, first: Encoding, second: Encoding) -> Formula:
        """If the rules pair off in all but their conditions, estimates differ only as those do."""
        (old, new), parts = self._goals, []
        ours, theirs = first.base.rules_for[old.name], second.base.rules_for[new.name]
        frames = [
            (x.policy, x.domain, base.voters, [(frame(rule), rule.is_default) for rule in rules])
            for x, base, rules in [(old, first.base, ours), (new, second.base, theirs)]
        ]
        if frames[0] != frames[1]:
            return True
        for one, other in zip(ours, theirs, strict=True):
            parts.append(first.truth(one.condition).differs(second.truth(other.condition)))
            values = first.concluded(old, one.terms[0]), second.concluded(new, other.terms[0])
            parts.append(unlike(*values))
        return some(parts)

    def _unlike(self, one: Symbolic, other: Symbolic) -> Formula:
        if isinstance(one, Word) and isinstance(other, Word):
            return unlike(*(self._respelt(word) for word in (one, other)))
        amount, rest = (one, other) if isinstance(one, Amount) else (other, one)
        assert isinstance(amount, Amount)
        if isinstance(rest, Amount) and rest.term.is_int() == amount.term.is_int():
            return unlike(amount, rest)
        kinds = (date,) if amount.term.is_int() else (int, float)
        options = rest.options.items() if isinstance(rest, Word) else ()
        alike = some(both(x, amount.equals(value)) for value, x in options if type(value) in kinds)
        return both(either(one.known, other.known), negation(alike))

    def _respelt(self, word: Word) -> Word:
        meanings = ((self._goals.meaning(value), x) for value, x in word.options.items())
        return Word(gathered(meanings), word.known)

    @staticmethod
    def _ends_as(encoding: Encoding, goal: Any, outcome: Outcome) -> Formula:
        """One case is shown for each pair of deciding rules."""
        ruling = encoding.ruling(goal.name)
        if outcome.status is Status.CONFLICT:
            return ruling.conflict
        if outcome.status is not Status.DECIDED:
            return ruling.gap
        if outcome.rule and isinstance(ruling, Contest):
            return both(ruling.value.known, ruling.standing[outcome.rule.number].firm)
        value = ruling.value
        return value.options.get(outcome.value, True) if type(value) is Word else value.known  # type: ignore[arg-type]

    def _memories(self, case: Case) -> list[Memory]:
        return [run(case) for run in self._study.runners]

    def _outcomes(self, case: Case) -> _Outcomes:
        pairs = zip(self._memories(case), self._goals, strict=True)
        return tuple(memory.outcomes[goal.name] for memory, goal in pairs)

    def _is_new(self, case: Case) -> bool:
        outcomes = self._outcomes(case)
        bases = [[_verdict(x).basis for x in pair] for pair in (outcomes, *self._seen)]
        return self._differ(outcomes) and bases[0] not in bases[1:]

    def _differ(self, outcomes: _Outcomes) -> bool:
        one, other = ((x.status, self._goals.meaning(x.value)) for x in outcomes)
        return one != other

    def _change(self, kind: Kind, case: Case) -> Change:
        self._seen.append(found := self._outcomes(case))

        def is_alike(other: Case) -> bool:
            """The same rules at work, whatever they compute."""
            outcomes = self._outcomes(other)
            pairs = zip(outcomes, found, strict=True)
            return self._differ(outcomes) and all(
                _verdict(x).basis == _verdict(y).basis for x, y in pairs
            )

        case = rounded(case, is_alike, self._study.answers.roundable(case))
        outcomes = self._outcomes(case)
        needed = essentials(case, lambda other: self._stays(other, outcomes))
        readers = self._study.answers.readers
        tidy = case | {x: usual(readers[x][0]) for x in case if x in readers and x not in needed}
        case = tidy if confirms(lambda x: self._outcomes(x) == outcomes, tidy) else case
        before, after = map(_verdict, outcomes)
        unknown = [x for x in self._waiting(case) if x not in case]
        message = f"{self._name} = {before} becomes {after} {describe(needed, unknown)}"
        return Change(kind, self._name, message, case, needed, before, after, self._causes(case))

    def _stays(self, case: Case, outcomes: _Outcomes) -> bool:
        spared = {key for key, answer in case.items() if answer is WHATEVER}
        return self._outcomes(case) == outcomes and not spared.intersection(self._waiting(case))

    def _waiting(self, case: Case) -> list[str]:
        """The answers that could still change either outcome."""
        keys = []
        for run, goal in zip(self._study.runners, self._goals, strict=True):
            if (memory := run(case)).outcomes[goal.name].status is not Status.DECIDED:
                keys += [run.keys[x] for x in run.program.waiting_on([goal.name], memory)]
        return list(dict.fromkeys(keys))

    def _causes(self, case: Case) -> tuple[str, ...]:
        """Rules of one base alone that the case does not fail, and formulas that differ in it."""
        runners, memories, causes = self._study.runners, self._memories(case), []
        for side, word in enumerate(["old", "new"]):
            base, other, memory = runners[side].base, runners[1 - side].base, memories[side]
            names, printer = ancestry(base, [self._goals[side].name]), Printer(base)
            shared, lone = set(map(gist, other.rules)), []
            for name, attribute in base.attribute.items():
                is_same = memory.values.get(name) == memories[1 - side].values.get(name)
                formula = name in other.attribute and other.attribute[name].formula
                if name in names and attribute.formula not in (None, formula) and not is_same:
                    lone.append((attribute.span, f"{name} = {printer.formula(attribute)}"))
            for rule in (x for x in base.rules if x.target in names and gist(x) not in shared):
                if runners[side].evaluator.evaluate(rule.condition, memory) is not False:
                    lone.append((rule.span, f"rule {rule.label}: {printer.rule(rule)}"))
            places = [f"only in {span or f'the {word} base'}: {text}" for span, text in lone]
            rest = len(places) - _CAUSES_SHOWN
            causes += places[:_CAUSES_SHOWN] + [f"and {rest} more in the {word} base"] * (rest > 0)
        return tuple(causes)


def _verdict(outcome: Outcome) -> Verdict:
    return Verdict(str(outcome.status), outcome.value, outcome.rule.label if outcome.rule else None)
