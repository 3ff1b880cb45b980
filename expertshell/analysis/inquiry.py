"""What the parts of `check` share: the base under study, and the findings so far."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from expertshell.analysis.clock import Clock, UnsureError
from expertshell.analysis.findings import Check, Finding, Kind
from expertshell.analysis.landmarks import usual
from expertshell.analysis.study import Study
from expertshell.analysis.witnesses import (
    Case,
    Confirm,
    Runner,
    arguments,
    confirms,
    essentials,
    rounded,
)
from expertshell.engine.decision import Decision
from expertshell.engine.program import Program
from expertshell.engine.voting import Election
from expertshell.language.printer import Printer
from expertshell.model.errors import InputError, Span
from expertshell.model.names import listing
from expertshell.model.rules import Rule


class Inquiry:
    def __init__(self, program: Program, clock: Clock, top: int) -> None:
        self.program = program
        self.base = program.base
        self.run = Runner(program)
        self.study = Study(clock, self.run)
        self.printer = Printer(self.base)
        # More answers never undo what is true, decided or in conflict: unless a rule asks what is
        # known, complete cases show all of that.
        self.spaces = (True, False) if self.study.answers.landmarks.tests_knowledge else (True,)
        self._notes: dict[str, None] = {}
        self._top = top
        self._findings: list[Finding] = []
        self._counts: Counter[Kind] = Counter()
        self._doubts: dict[tuple[str, str, str], list[Rule]] = {}

    def decisions(self, name: str) -> list[Decision]:
        """The sets of rules that go by rank: an attribute's own, or those of its voters."""
        step = self.program.step_for.get(name)
        if isinstance(step, Election):
            return [decision for _, decision in step.voters]
        return [step] if isinstance(step, Decision) else []

    def has_room(self, kind: Kind) -> bool:
        """One finding past the limit is sought, to know whether the list is whole."""
        return self._counts[kind] <= self._top

    def report(
        self,
        kind: Kind,
        message: str,
        name: str,
        rules: Sequence[Rule] = (),
        witness: tuple[Case, Case] | tuple[None, None] = (None, None),
        origin: str | None = None,
    ) -> None:
        """Its place is that of the first rule, or else of the origin, or else of the name."""
        self._counts[kind] += 1
        if self.has_room(kind):
            self._add(kind, message, name, rules, witness, origin)
        else:
            words = kind.replace("_", " ")
            self.note(f"there are more of the kind {words} than the {self._top} listed")

    def note(self, text: str) -> None:
        self._notes[text] = None

    def witness(self, case: Case, confirm: Confirm) -> tuple[Case, Case]:
        """A round case that proves the same point, and the part of it that matters."""
        needed = essentials(case, confirm)
        spare = {x: usual(y) for x, y in self.base.inputs.items() if x in case and x not in needed}
        case = case | spare if confirms(confirm, case | spare) else case
        case = rounded(case, confirm, self.study.answers.roundable(case))
        return case, essentials(case, confirm)

    @contextmanager
    def asking(self, question: str, name: str, rule: Rule | None = None) -> Iterator[None]:
        """If the question is not answered, that is a finding. `{}` stands for the rules or name."""
        try:
            yield
        except (UnsureError, InputError) as error:
            reason = f"in one case, {error.message}" if type(error) is InputError else str(error)
            self._doubts.setdefault((question, name, reason), []).extend([rule] if rule else [])

    def result(self) -> Check:
        doubts = Counter(reason for _, _, reason in self._doubts)
        shown: Counter[str] = Counter()
        for (question, name, reason), rules in self._doubts.items():
            shown[reason] += 1
            if shown[reason] <= self._top:
                asked = question.replace("{}", named(rules) if rules else name, 1)
                self._add("not_analysed", f"{asked}: {reason}", name, rules, (None, None))
            else:
                rest = doubts[reason] - self._top
                self.note(f"{rest:,} more questions were not analysed: {reason}")
        return Check(tuple(self._findings), len(self.base.rules), tuple(self._notes))

    def _add(
        self,
        kind: Kind,
        message: str,
        name: str,
        rules: Sequence[Rule],
        witness: tuple[Case, Case] | tuple[None, None],
        origin: str | None = None,
    ) -> None:
        source = rules[0].span if rules else self._source(origin or name)
        labels = tuple(rule.label for rule in rules)
        case, needed = witness
        replay = arguments(needed or {}, self.run)
        self._findings.append(Finding(kind, message, source, name, labels, case, needed, replay))

    def _source(self, name: str) -> Span | None:
        declared = (self.base.attribute.get(name) or self.base.relation[name]).span
        return declared or next((rule.span for rule in self.base.rules_for[name]), None)


def named(rules: Sequence[Rule]) -> str:
    return f"rule{'s' * (len(rules) > 1)} {listing((rule.label for rule in rules), 'and')}"
