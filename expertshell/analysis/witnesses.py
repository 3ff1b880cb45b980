"""Cases that prove a point: running them, making them round, and writing them down."""

import math
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from expertshell.engine.evaluation import Evaluator
from expertshell.engine.facts import Extension, FactSet
from expertshell.engine.memory import Memory
from expertshell.engine.program import Program
from expertshell.language.printer import fact_text, literal
from expertshell.model.domains import Text, whole_if_possible
from expertshell.model.errors import InputError
from expertshell.model.names import listing
from expertshell.model.values import Value, show

# Each input's answer, and each relation's list of facts. What is left out is "don't know".
type Case = dict[str, Any]
type Confirm = Callable[[Case], bool]

# In the place of an answer: whatever it is. What the engine decides then holds for every answer.
WHATEVER = object()


class Runner:
    """Runs the engine on cases. `keys` names the inputs that a case spells otherwise."""

    def __init__(
        self, program: Program, keys: Mapping[str, str] | None = None, given: Memory | None = None
    ) -> None:
        self.program = program
        self.base = program.base
        self.evaluator = Evaluator(self.base)  # the program's own would keep all that it is asked
        self.keys = {name: name for name in self.base.inputs} | dict(keys or {})
        self.given = given  # a run whose facts and weighted answers every case shares

    def __call__(self, case: Case) -> Memory:
        memory = self.answered(case)
        if self.given is not None:
            weights = self.given.weights
            memory.weights = {name: weights[name] for name in weights if name not in case}
            memory.spellings = self.given.spellings
            memory.relations = {x: _underived(y) for x, y in self.given.relations.items()}
        elif self.base.relations:
            facts = {name: case[name] for name in self.base.relation if name in case}
            self.program.supply(memory, *self.program.fact_reader.read(facts))
        return self.program.chain(memory)

    def answered(self, case: Case) -> Memory:
        """The memory before any rule has fired."""
        inputs, given = self.base.inputs, {x: case.get(key) for x, key in self.keys.items()}
        memory = Memory({x: inputs[x].read(raw) for x, raw in given.items() if raw is not WHATEVER})
        memory.pending = frozenset(name for name, raw in given.items() if raw is WHATEVER)
        return memory


def _underived(extension: Extension) -> Extension:
    origins = extension.certain.origins
    return Extension.of(FactSet({row: x for row, x in origins.items() if x.rule is None}))


def confirms(confirm: Confirm, case: Case) -> bool:
    """A case that the engine refuses proves nothing."""
    with suppress(InputError):
        return confirm(case)
    return False


def rounded(case: Case, confirm: Confirm, names: Iterable[str]) -> Case:
    """The case with the roundest numbers, and the fewest facts, that still prove the point."""
    for name in list(names):
        for simpler in _simpler(case[name]):
            if confirms(confirm, case | {name: simpler}):
                case = case | {name: simpler}
                break
        for fact in case[name] if isinstance(case[name], list) else ():
            fewer = case | {name: [other for other in case[name] if other != fact]}
            case = fewer if confirms(confirm, fewer) else case
    return case


def _simpler(value: object) -> Iterator[Value]:
    if isinstance(value, date):
        yield from (value.replace(month=1, day=1), value.replace(day=1))
    elif isinstance(value, float):
        yield from (1.0, 0.0)
        largest = Decimal(repr(value)).adjusted()
        for exponent in range(max(largest, 0), largest - 16, -1):
            yield from sorted(multiples(value, exponent), key=lambda x: abs(x - value))


def multiples(number: float, exponent: int, spare: int = 0) -> list[float]:
    """The multiples of a power of ten on either side of a number, and `spare` more each way."""
    units = Decimal(repr(number)).scaleb(-exponent)
    counts = range(math.floor(units) - spare, math.ceil(units) + spare + 1)
    return [float(Decimal(count).scaleb(exponent)) for count in counts]


def essentials(case: Case, confirm: Confirm) -> Case:
    """The answers and facts that prove the point whatever the others are."""
    for name, answer in reversed(case.items()):
        if not isinstance(answer, list) and confirms(confirm, case | {name: WHATEVER}):
            case = case | {name: WHATEVER}
    return {name: x for name, x in case.items() if x is not WHATEVER and x != []}


def typed(value: Value | None) -> str:
    """A value as it is typed in, to the last digit."""
    return literal(value) if isinstance(value, float) else show(value)


def describe(case: Case, unknown: Sequence[str] = ()) -> str:
    """`when a = 1 and b = yes, with c unknown`."""
    parts = [f"{x} = {typed(value)}" for x, value in case.items() if not isinstance(value, list)]
    parts += _facts(case)
    given = [f"when {listing(parts, 'and', most=len(parts))}"] if parts else []
    lacking = [f"with {listing(unknown, 'and')} unknown"] if unknown else []
    return ", ".join(given + lacking) or "whatever the answers"


def arguments(case: Case, *runners: Runner) -> str:
    """The case as options of `expertshell run`. Text is quoted: `unknown` would be no answer."""
    inputs = [(run.keys[name], x.domain) for run in runners for name, x in run.base.inputs.items()]
    texts = {key for key, domain in inputs if domain == Text()}
    answers = [
        f'{x}="{value}"' if x in texts else f"{x}={typed(value)}"
        for x, value in case.items()
        if not isinstance(value, list)
    ]
    words = [("--set", x) for x in answers] + [("--fact", x) for x in _facts(case)]
    return shlex.join(word for pair in words for word in pair)


def _facts(case: Case) -> list[str]:
    return [fact_text(x, row) for x, rows in case.items() if isinstance(rows, list) for row in rows]


def in_json(value: Any) -> Any:
    match value:
        case Mapping():
            return {name: in_json(item) for name, item in value.items()}
        case list() | tuple():
            return list(map(in_json, value))
        case date():
            return value.isoformat()
    return whole_if_possible(value)
