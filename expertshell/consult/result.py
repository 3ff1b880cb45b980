"""What a run or a consultation found, and why."""

from __future__ import annotations  # or `inspect.signature` looks for names that are not imported

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from expertshell.consult.explanation import Explanation, jsonable
from expertshell.consult.near_misses import Critic
from expertshell.consult.proofs import Prover
from expertshell.consult.summary import Findings
from expertshell.consult.trace import trace
from expertshell.engine.facts import Row
from expertshell.engine.memory import Status
from expertshell.engine.supply import respelt
from expertshell.language.printer import fact_text
from expertshell.model.dependencies import ancestry
from expertshell.model.errors import InputError
from expertshell.model.names import counted, suggestion
from expertshell.model.values import Value, show

if TYPE_CHECKING:
    from expertshell.analysis.change import SmallestChange


class Result(Findings):
    """Each method takes the name of any attribute or relation, and defaults to the first goal."""

    __slots__ = ()

    def __getitem__(self, name: str) -> Any:
        """An attribute's value, or None; a relation's facts."""
        if (value := self.memory.values.get(name)) is not None:
            return value
        name = self._find(name)
        return self.facts(name) if name in self.memory.relations else self.outcome(name).value

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> tuple[str, ...]:
        """The goals, or all that is derived if the base has none."""
        return self.program.base.goals or tuple(self.program.step_for)

    def status(self, name: str | None = None) -> Status:
        return self.outcome(self._find(name)).status

    def scores(self, name: str | None = None) -> dict[Value, float]:
        """Each value's probability, share of the vote, or certainty."""
        return self.scores_of(self._find(name))

    def missing(self, name: str | None = None) -> list[str]:
        """The inputs that could settle what is undecided or estimated."""
        return self.missing_for(self._find(name))

    def facts(self, relation: str, possible: bool = False) -> set[Row]:
        """Those that are certain or, with `possible`, those that wait on an unknown input."""
        extension = self.memory.relations[self._relation(relation)]
        certain = extension.certain.origins
        rows = extension.possible.origins.keys() - certain.keys() if possible else set(certain)
        spellings = self.memory.spellings
        has_texts = not set(map(type, spellings)) <= {str}
        return {respelt(row, spellings) for row in rows} if has_texts else rows

    def how(self, name: str | None = None, *fact: Any) -> Explanation:
        """The proof of an attribute's value, or of one fact: `how("ancestor", "ann", "cy")`."""
        name, prover = self._find(name), Prover(self)
        if fact:
            row = self._row(name, fact)
            if row not in self.memory.relations[name].certain.origins:
                return self.why_not(name, *fact)
            return prover.finish(prover.fact(name, row))
        is_relation = name in self.memory.relations
        return prover.finish(prover.relation(name) if is_relation else prover.attribute(name))

    def why_not(self, name: str, *value: Any) -> Explanation:
        """The rules nearest to giving this value or fact, and the tests that they failed."""
        name, prover = self._find(name), Prover(self)
        if name in self.memory.relations:
            return prover.finish(Critic(prover).why_not_fact(name, self._row(name, value)))
        wanted = self.program.base.attribute[name].read(value[0] if value else True)
        if wanted is None or len(value) > 1:
            raise InputError(f"why not needs one value of {name}", "For the reason, ask how.")
        return prover.finish(Critic(prover).why_not(name, wanted))

    def smallest_change(
        self, name: str, value: Any = True, fixed: str | Iterable[str] = (), time_limit: float = 10
    ) -> SmallestChange:
        """The fewest and smallest changes to the answers that would decide this value."""
        from expertshell.analysis.change import smallest_change

        name, base = self._find(name), self.program.base
        if name in base.relation or name in base.inputs:
            kind = "a relation" if name in base.relation else "an input"
            raise InputError(f"{name} is {kind}", "Name an attribute that the rules conclude.")
        if (wanted := base.attribute[name].read(value)) is None:
            raise InputError(f"a change needs a value of {name} to reach", "Name one.")
        kept = self._inputs(fixed)
        return smallest_change(self.program, self.memory, name, wanted, kept, time_limit)

    def remedy(self, name: str, *value: Any, fixed: Iterable[str] = ()) -> SmallestChange | None:
        """The smallest change to go with `why_not`; None if it holds, or no answer bears on it."""
        name, base, kept = self._find(name), self.program.base, self._inputs(fixed)
        is_concluded = name in base.attribute and name not in base.inputs
        if not is_concluded or ancestry(base, [name]).isdisjoint(base.inputs):
            return None
        change = self.smallest_change(name, value[0] if value else True, kept)
        return None if change.changes == () else change

    def trace(self) -> Explanation:
        """The rules that fired, in order."""
        return trace(Prover(self))

    def as_dict(self, explain: bool = False) -> dict[str, Any]:
        """Each goal's value, status, deciding rule, scores and missing inputs, in JSON's types."""
        goals = {}
        for name in self:
            status, value, rule = self.outcome(name)
            goals[name] = {
                "value": _sorted(self.facts(name)) if name in self.memory.relations else value,
                "status": str(status),
                "rule": rule and rule.label,
                "scores": self.scores(name),
                "missing": self.missing(name),
                **({"how": self.how(name)} if explain else {}),
            }
        return dict(jsonable(goals))

    def lines(self, name: str) -> list[str]:
        """An attribute as `name = value`, over its status; or a relation's facts."""
        status, value, _ = self.outcome(name)
        if name not in self.memory.relations:
            return [
                f"{name} = {show(value)}",
                self.summary(name).removeprefix(f"{name} = {show(value)} "),
            ]
        facts = [fact_text(name, row) for row in _sorted(self.facts(name))]
        reason = "" if status is Status.DECIDED else f": {self.reason(name)}"
        return [f"{name}: {counted(len(facts), 'fact')}", f"({status}{reason})", *facts]

    def __str__(self) -> str:
        blocks = map(self.lines, self)
        return "\n".join("\n  ".join([f"{x} {status}", *facts]) for x, status, *facts in blocks)

    __repr__ = __str__

    def _find(self, name: str | None) -> str:
        if name is not None:
            return self.program.base.find(name)
        if not self.keys():
            raise InputError("these rules conclude nothing", "Add a rule: IF a THEN b.")
        return self.keys()[0]

    def _inputs(self, texts: str | Iterable[str]) -> list[str]:
        names = list(map(self._find, [texts] if isinstance(texts, str) else texts))
        inputs = self.program.base.inputs
        for name in names:
            if name not in inputs:
                raise InputError(f"{name} is not an input", suggestion(name, inputs))
        return list(dict.fromkeys(names))

    def _relation(self, text: str) -> str:
        if (name := self._find(text)) not in self.memory.relations:
            raise InputError(
                f"{name} is an attribute, not a relation", "It has a value, not facts."
            )
        return name

    def _row(self, relation: str, values: tuple[Any, ...]) -> Row:
        row = values[0] if len(values) == 1 and isinstance(values[0], tuple | list) else values
        rows, _ = self.program.fact_reader.read(
            {self._relation(relation): [row]}, self.memory.spellings
        )
        return rows[relation][0]


def _sorted(rows: set[Row]) -> list[Row]:
    """Numbers, words and dates each in their own order."""
    return sorted(
        rows, key=lambda row: [(type(x + 0.0 if type(x) is int else x).__name__, x) for x in row]
    )
