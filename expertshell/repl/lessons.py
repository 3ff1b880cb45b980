"""The state of a lesson. Each example makes a new one, so that undo is going back to the old."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from expertshell.api import KnowledgeBase
from expertshell.files import write_text
from expertshell.learners.concepts.boundary import has_converged
from expertshell.learners.concepts.collapse import smallest_clash
from expertshell.learners.concepts.halving import Proposal, propose
from expertshell.learners.concepts.sample import Goal, Sample, read_sample
from expertshell.learners.concepts.scene_rules import model_base
from expertshell.learners.concepts.scenes import Course, Example, Scene, SceneReader
from expertshell.learners.concepts.space import Cases, VersionSpace
from expertshell.learners.concepts.space_rules import space_base
from expertshell.learners.concepts.trace import Boundaries, collapse_error
from expertshell.learners.concepts.winston import Log
from expertshell.learners.options import Settings
from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError
from expertshell.model.names import counted, listing
from expertshell.model.rules import Attribute, Role
from expertshell.model.values import Value, show
from expertshell.repl.answers import read_changes, read_reply
from expertshell.tables import read_table, write_table


@dataclass(frozen=True, eq=False)
class CaseLesson:
    """A version space, taught cases."""

    suffix: ClassVar[str] = ".csv"

    taught: Sample
    table: Sample  # whose cases may be proposed
    waiting: range  # its labelled rows that have not been taught

    @classmethod
    def on(cls, table: Sample, is_labelled: bool) -> Self:
        nothing = replace(table, cases=table.cases[:0], positive=table.positive[:0], numbers=[])
        return cls(nothing, table, range(len(table.cases) if is_labelled else 0))

    @classmethod
    def like(cls, text: str, concept: str) -> Self:
        """With the attributes of a first example, and the types that its values suggest."""
        pairs = [piece.partition("=") for piece in re.split(r",(?=[^,=]*=)", _parted(text))]
        columns = {name.strip(): [value.strip(" \"'")] for name, _, value in pairs}
        if concept in columns or len(columns) < len(pairs) or "" in columns:
            raise InputError("each attribute needs a name of its own", "Write colour=red, size=3.")
        table = read_sample(read_table(columns), None, Settings())
        return cls.on(replace(table, goal=Goal(concept)), is_labelled=False)

    @cached_property
    def space(self) -> VersionSpace:
        return VersionSpace.of(self.taught.scales, self.taught.cases, self.taught.positive)

    @cached_property
    def proposal(self) -> Proposal | None:
        return propose(self.space, np.vstack([self.table.cases, self.taught.cases]))

    @property
    def size(self) -> int:
        return len(self.taught.cases)

    @property
    def words(self) -> list[str]:
        domains = (getattr(scale.domain, "values", ()) for scale in self.taught.scales)
        return [x.name for x in self.taught.scales] + [show(y) for x in domains for y in x]

    def opening(self) -> str:
        names = ", ".join(scale.name for scale in self.taught.scales)
        return f"Teaching {self.taught.goal.name}. Attributes: {names}"

    def question(self) -> str:
        if (proposal := self.proposal) is None:
            is_open = not self.waiting and not has_converged(self.space)
            return "No case to propose from the values so far. Give one with a new value." * is_open
        case, share, concepts = proposal
        odds = ""
        if share is not None and concepts:
            odds = f"  ({round(share * concepts):,} of the {concepts:,} concepts left say yes)"
        elif share is not None:
            odds = f"  (about {share:.0%} of the concepts left say yes)"
        return f"Is this a positive example? {self.taught.case_text(case)}\n  yes / no{odds}"

    def after(self, text: str, is_positive: bool) -> Self:
        if text:
            values = self._values(text)
            if lacking := [x.name for x in self.taught.scales if values.get(x.name) is None]:
                raise InputError(f"the example lacks {listing(lacking, 'and')}", "Give them all.")
            known = {name: value for name, value in values.items() if value is not None}
            scales = tuple(x.including(known[x.name]) for x in self.taught.scales)
            case = np.array([scale.code(known[scale.name]) for scale in scales], float)
            return self._adding(replace(self.taught, scales=scales), case, is_positive)
        if self.proposal is None:
            raise InputError("no case is proposed", "Give the example after yes or no.")
        return self._adding(self.taught, self.proposal.case, is_positive)

    def after_next(self) -> Self:
        row = self.waiting[0]
        lesson = self._adding(self.taught, self.table.cases[row], self.table.positive[row])
        return replace(lesson, waiting=self.waiting[1:])

    def skipping(self) -> Self:
        return replace(self, waiting=self.waiting[1:])

    def last_step(self) -> str:
        return f"{self.taught.example_text(self.size - 1)}\n{self.state()}"

    def state(self) -> str:
        return "\n".join(f"   {line}" for line in str(Boundaries.of(self.space)).splitlines())

    def base(self) -> RuleBase:
        if not self.size:
            raise InputError("there are no rules yet", "Give an example first.")
        return space_base(self.taught, [self.space])

    def trial(self, text: str) -> str:
        kb = KnowledgeBase(self.base())
        case = {name: x for name, x in self._values(text).items() if name in kb.inputs}
        return str(kb.run(case).how(self.taught.goal.name))

    def save_examples(self, path: str) -> None:
        import polars as pl

        taught, goal = self.taught, self.taught.goal
        columns = {
            scale.name: [_cell(scale.value(code)) for code in codes]
            for scale, codes in zip(taught.scales, taught.cases.T, strict=True)
        }
        labels = [show(goal.positive if x else goal.negative) for x in taught.positive]
        write_table([pl.DataFrame(columns | {goal.name: labels})], path)

    def _adding(self, taught: Sample, case: Cases, is_positive: bool) -> Self:
        taught = replace(
            taught,
            cases=np.vstack([taught.cases, case]),
            positive=np.append(taught.positive, is_positive),
            numbers=[*taught.numbers, self.size + 1],
        )
        lesson = replace(self, taught=taught)
        if lesson.space.has_collapsed:
            clash = smallest_clash(taught.scales, taught.cases, taught.positive)
            raise collapse_error(taught, clash, f"Example {lesson.size} was not taken.")
        return lesson

    def _values(self, text: str) -> dict[str, Value | None]:
        """From `name = value, …`, or from all the values in order."""
        inputs = [Attribute(x.name, Role.INPUT, x.domain) for x in self.taught.scales]
        base = RuleBase(tuple(inputs))
        if "=" in text:
            replies = read_changes(base, _parted(text))[0]
        else:
            words = _words(text)
            if len(words) != len(inputs):
                message = f"that is {counted(len(words), 'value')} for {len(inputs)} attributes"
                raise InputError(message, f"Give {listing(base.inputs, 'and')}, or name = value.")
            replies = {x.name: read_reply(base, x, y) for x, y in zip(inputs, words, strict=True)}
        return {name: base.inputs[name].read(reply) for name, reply in replies.items()}


@dataclass(frozen=True, eq=False)
class SceneLesson:
    """Winston's W, taught scenes."""

    suffix: ClassVar[str] = ".yaml"

    log: Log
    whole: Course  # the file's, to whose spellings typed scenes keep
    waiting: tuple[Example, ...]

    @classmethod
    def on(cls, course: Course) -> Self:
        return cls(Log(replace(course, examples=())), course, course.examples)

    @property
    def size(self) -> int:
        return len(self.log.changes)

    @property
    def words(self) -> list[str]:
        facts = (fact for x in self._known.examples for fact in x.scene.facts)
        return [*self.whole.taxonomy.parents, *(str(fact[0]) for fact in facts)]

    def opening(self) -> str:
        return f"Teaching {self.whole.concept} from scenes."

    def question(self) -> str:
        return ""

    def after(self, text: str, is_positive: bool) -> Self:
        return replace(self, log=self.log.after(Example(self._scene(text), is_positive)))

    def after_next(self) -> Self:
        return replace(self, log=self.log.after(self.waiting[0]), waiting=self.waiting[1:])

    def skipping(self) -> Self:
        return replace(self, waiting=self.waiting[1:])

    def last_step(self) -> str:
        heading, *changes = self.log.entry(self.size - 1).splitlines()
        facts = ", ".join(self.log.course.examples[-1].scene.texts)
        return "\n".join([f"{heading}: {facts}", *changes, self.state()])

    def state(self) -> str:
        return self.log.model_text()

    def base(self) -> RuleBase:
        if self.log.model is None:
            raise InputError("there are no rules yet", "Give a positive example first.")
        return model_base(self.log.model, self.log.course)

    def trial(self, text: str) -> str:
        result = KnowledgeBase(self.base()).run(facts=self._scene(text).facts)
        concept = self.whole.concept
        return str(result.how(concept) if result[concept] else result.why_not(concept, True))

    def save_examples(self, path: str) -> None:
        write_text(path, self.log.course.text())

    @property
    def _known(self) -> Course:
        return replace(self.whole, examples=self.log.course.examples + self.waiting)

    def _scene(self, text: str) -> Scene:
        facts = re.findall(r'(?:"[^"]*"|[^)])+\)?', text)
        texts = [re.sub(r"(?i)^[\s,;∧]*(and\s+)?", "", fact).strip() for fact in facts]
        if not any(texts):
            raise InputError("the scene has no facts", "Write yes isa(a, brick), supports(a, b).")
        return SceneReader(self._known).read((fact, None) for fact in texts if fact)


type Lesson = CaseLesson | SceneLesson


def _parted(text: str) -> str:
    """With commas between the settings of `colour=red size=3` or `colour=red and size=3`."""
    value = r'=\s*(?:"[^"]*"|[^=",\s][^=",]*?)'
    gap = r'(?:\s*[;∧]|\s+and\s)(?=[^=",]+=)|\s+(?=[^=",\s]+\s*=)'
    return re.sub(rf"(?i)({value})(?:{gap})", r"\1, ", text)


def _words(text: str) -> list[str]:
    """Parted by commas if there are any, or else by spaces. Quotes stay, and mark a new word."""
    mark = "," if "," in re.sub(r'"[^"]*"', "", text) else r"\s"
    return [word.strip() for word in re.findall(rf'(?:"[^"]*"|[^{mark}])+', text)]


def _cell(value: Value) -> str:
    return repr(value) if isinstance(value, float) and not value.is_integer() else show(value)
