"""One attribute's outcome in a sentence."""

from expertshell.consult.explanation import scores_text
from expertshell.engine.certainty import THRESHOLD, Certainty
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.memory import UNDECIDED, Memory, Outcome, Status
from expertshell.engine.program import Program
from expertshell.engine.recursion import Stratum
from expertshell.engine.voting import Election
from expertshell.model.names import listing
from expertshell.model.values import Value, show


class Findings:
    """A finished run, as the user asked to see it."""

    __slots__ = ("estimate", "memory", "program")

    def __init__(self, program: Program, memory: Memory, estimate: bool = True) -> None:
        self.program = program
        self.memory = memory
        self.estimate = estimate

    def outcome(self, name: str) -> Outcome:
        """For any name: an input is decided once it has a value, a relation once it is exact."""
        outcome = self.memory.outcomes.get(name)
        if outcome is None:
            value = self.memory.values.get(name)
            return UNDECIDED if self.memory.lacks(name) else Outcome(Status.DECIDED, value)
        return outcome if self.estimate or outcome.status is not Status.ESTIMATED else UNDECIDED

    def scores_of(self, name: str) -> dict[Value, float]:
        step, outcome = self.program.step_for.get(name), self.outcome(name)
        if step is not None and not isinstance(step, Stratum):
            return step.scores(self.memory, outcome)
        return dict(
            self.memory.weights.get(name, {} if outcome.value is None else {outcome.value: 1.0})
        )

    def missing_for(self, name: str) -> list[str]:
        is_settled = self.outcome(name).status in (Status.DECIDED, Status.CONFLICT)
        return [] if is_settled else self.program.waiting_on([name], self.memory)

    def summary(self, name: str) -> str:
        """`name = value (status: the figures or the reason)`."""
        status, value, _ = self.outcome(name)
        step = self.program.step_for[name]
        details = []
        if (isinstance(step, Certainty | Election) or status is Status.ESTIMATED) and (
            scores := scores_text(self.scores_of(name), 4 if isinstance(step, Certainty) else 3)
        ):
            details.append(f"CF {scores}" if isinstance(step, Certainty) else scores)
        if status is not Status.DECIDED:
            details.append(self.reason(name))
        return f"{name} = {show(value)} ({status}{': ' * bool(details)}{'; '.join(details)})"

    def reason(self, name: str) -> str:
        """Why an attribute is not decided."""
        step, memory = self.program.step_for[name], self.memory
        if self.outcome(name).status is Status.CONFLICT:
            if not isinstance(step, Decision):
                return "one rule is certain of a value, and another certain against it"
            rules = step.listed(step.in_play(memory)[0])
            if len(rules) == 1:
                return f"rule {rules[0].label} gives several values"
            return f"rules {listing((rule.label for rule in rules), 'and')} disagree"
        if missing := self.missing_for(name):
            return f"it depends on {listing(missing, 'and')}"
        if valueless := list(dict.fromkeys(step.wanting(name, memory))):
            return f"there is no value for {listing(valueless, 'and')}"
        if isinstance(step, Formula) or (isinstance(step, Decision) and step.in_play(memory)[1]):
            return "arithmetic gives no value"
        if isinstance(step, Certainty) and self.scores_of(name):
            return f"no value is more certain than {THRESHOLD}"
        return "no rule applies"
