"""Winston's W: a positive example generalises the model, and a near miss specialises it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from expertshell.learners.concepts.matching import (
    MAX_STEPS,
    Match,
    accepting_match,
    accepts,
    closest_match,
    equal_match,
)
from expertshell.learners.concepts.model import Kind, Model, first_model, links_text, range_text
from expertshell.learners.concepts.scales import Range
from expertshell.learners.concepts.scenes import Course, Example, Link, Scene
from expertshell.learners.concepts.taxonomy import Taxonomy
from expertshell.model.errors import LimitError
from expertshell.model.names import counted, listing

MAX_MODEL_OBJECTS = 25
_LEAST_STEPS = 50  # that a match counts as, since it has to be set up


class Change(NamedTuple):
    heuristic: str  # or else "start", "no change", "ignored" or "note"
    text: str

    def __str__(self) -> str:
        return f"{self.heuristic}: {self.text}"


class _IgnoredError(Exception):
    """With the reason why an example can teach nothing."""


@dataclass(frozen=True)
class Log:
    """The examples so far, what each did, and the model that they left."""

    course: Course
    changes: tuple[tuple[Change, ...], ...] = ()
    model: Model | None = None

    def after(self, example: Example) -> Log:
        course = replace(self.course, examples=(*self.course.examples, example))
        model: Model | None
        try:
            model, changes = _learn(self.model, example, course)
        except _IgnoredError as reason:
            model, changes = self.model, [Change("ignored", str(reason))]
        return Log(course, (*self.changes, tuple(changes)), model)

    def entry(self, place: int) -> str:
        label = "positive" if self.course.examples[place].positive else "near miss"
        return "\n".join([f"{place + 1}. {label}", *(f"   {x}" for x in self.changes[place])])

    def model_text(self) -> str:
        if self.model is None:
            return "There is no model until the first positive example."
        lines = [f"Model of {self.course.concept}:", *str(self.model).splitlines()]
        return "\n   ".join(lines)

    def as_dict(self) -> dict[str, Any]:
        examples = [
            {"positive": example.positive, "changes": [x._asdict() for x in changes]}
            for example, changes in zip(self.course.examples, self.changes, strict=True)
        ]
        return {"examples": examples, "model": str(self.model).splitlines()}

    def __str__(self) -> str:
        return "\n".join([*map(self.entry, range(len(self.changes))), self.model_text()])


def _learn(model: Model | None, example: Example, course: Course) -> tuple[Model, list[Change]]:
    scene = example.scene
    if model is not None:
        return generalise(model, scene, course) if example.positive else specialise(model, scene)
    if not example.positive:
        raise _IgnoredError("a near miss needs a model, and no positive example has come yet")
    if len(scene.classes) > MAX_MODEL_OBJECTS:
        message = f"the first positive example may have {MAX_MODEL_OBJECTS} objects"
        raise LimitError(message, "It is the model: leave out what has no part in the concept.")
    return first_model(scene, course.taxonomy), [Change("start", "this scene is the model")]


def specialise(model: Model, scene: Scene) -> tuple[Model, list[Change]]:
    if (match := accepting_match(model, scene)) is None:
        raise _IgnoredError("the model already rejects it")
    lacking, extra = _difference(model, scene, match)
    if not (kinds := _kinds_of(lacking, extra)):
        raise _IgnoredError("among the model's objects, its links are those of a positive example")
    if len(kinds) > 1:
        both = [f"lacks {links_text(lacking)}"] * bool(lacking)
        both += [f"has {links_text(extra)}"] * bool(extra)
        raise _IgnoredError(f"no single difference is the most important: it {' and '.join(both)}")
    before, model = model, _tightened(model, lacking, extra)
    model, notes = _all_ways_round(model, scene, match, kinds) or model, _doubt(match)
    if lacking:
        change = Change("require-link", f"must have {links_text(model.musts - before.musts)}")
    else:
        forbidden = links_text(model.must_nots - before.must_nots)
        change = Change("forbid-link", f"must not have {forbidden}")
    if accepts(model, scene):
        notes.append(Change("note", "the scene still fits the model in another way"))
    return model, [change, *notes]


def _tightened(model: Model, lacking: frozenset[Link], extra: frozenset[Link]) -> Model:
    return replace(model, musts=model.musts | lacking, must_nots=model.must_nots | extra)


def _all_ways_round(
    model: Model, scene: Scene, first: Match, kinds: set[tuple[int, str]]
) -> Model | None:
    """If a must not touch b, and the two are alike, b must not touch a. None if there is no end."""
    steps = 0
    with suppress(LimitError):
        while steps < MAX_STEPS:
            match = equal_match(model, scene, first.cost)
            if not match or _kinds_of(*(links := _difference(model, scene, match))) != kinds:
                return model
            model, steps = _tightened(model, *links), steps + max(match.steps, _LEAST_STEPS)
    return None


def generalise(model: Model, scene: Scene, course: Course) -> tuple[Model, list[Change]]:
    if (match := closest_match(model, scene)) is None:
        sizes = f"{counted(len(scene.classes), 'object')}, and the model needs {len(model.kinds)}"
        raise _IgnoredError(f"it has {sizes}")
    lacking, extra = _difference(model, scene, match)
    if broken := lacking & model.musts:
        raise _IgnoredError(f"it lacks the must {links_text(broken)}, and W never unlearns")
    if broken := extra & model.must_nots:
        raise _IgnoredError(f"it has the must-not {links_text(broken)}, and W never unlearns")
    changes: list[Change] = []
    kinds = {
        name: _widen_kinds(model, name, scene.classes[match.partners[name]], course, changes)
        for name in model.kinds
    }
    if lacking:
        changes.append(Change("drop-link", f"forget {links_text(lacking)}"))
    numbers = _widen_numbers(model, scene, match, changes)
    links, harmless = model.links - lacking, model.harmless | lacking | extra
    model = replace(model, kinds=kinds, numbers=numbers, links=links, harmless=harmless)
    return model, (changes or [Change("no change", "the model already fits it")]) + _doubt(match)


def _difference(model: Model, scene: Scene, match: Match) -> tuple[frozenset[Link], ...]:
    """The model's links that the scene lacks, and the scene's that no positive example had."""
    back = {theirs: ours for ours, theirs in match.partners.items()}
    present = frozenset(x.renamed(back) for x in scene.links if back.keys() >= set(x.objects))
    return model.links - present, present - model.links - model.harmless


def _kinds_of(*difference: frozenset[Link]) -> set[tuple[int, str]]:
    """Several links of one relation, all lacking or all extra, are one difference."""
    return {(side, link.relation) for side, links in enumerate(difference) for link in links}


def _doubt(match: Match) -> list[Change]:
    doubt = Change("note", "the search for a match reached its limit, and the best found was used")
    return [] if match.is_best else [doubt]


def _widen_kinds(
    model: Model, name: str, classes: tuple[str, ...], course: Course, changes: list[Change]
) -> tuple[Kind, ...]:
    taxonomy, kinds = model.taxonomy, []
    spare = [x for x in classes if not any(taxonomy.holds(kind, x) for kind in model.kinds[name])]
    for kind in model.kinds[name]:
        if model.is_of(kind, classes):
            kinds.append(kind)
            continue
        if climb := _nearest_superclass(taxonomy, kind, spare or list(classes)):
            above, word = climb
            wider = (*(x for x in kind if not taxonomy.holds([above], x)), above)
            change = Change("climb-tree", f"{name} may be any {listing(wider)}")
        elif spare:
            wider = (*kind, word := spare[0])
            change = Change("enlarge-set", f"{name} may be {listing(wider)}")
        else:
            changes.append(Change("drop-link", f"forget that {name} is {listing(kind)}"))
            continue
        spare = [x for x in spare if x != word]
        if len(wider) > 1 and _is_all_there_is(wider, course):
            text = f"forget the class of {name}, for {listing(wider, 'and')} are all there is"
            changes.append(Change("drop-link", text))
        else:
            kinds.append(wider)
            changes.append(change)
    return tuple(dict.fromkeys(kinds))


def _nearest_superclass(taxonomy: Taxonomy, kind: Kind, words: list[str]) -> tuple[str, str] | None:
    climbs = [(above, y) for x in kind for y in words if (above := taxonomy.superclass(x, y))]
    return max(climbs, key=lambda climb: len(taxonomy.lineage(climb[0])), default=None)


def _is_all_there_is(kind: Kind, course: Course) -> bool:
    """The taxonomy says what there is, unless the scenes show that it is not complete."""
    taxonomy = course.taxonomy
    seen = {x for example in course.examples for y in example.scene.classes.values() for x in y}
    return seen <= taxonomy.parents.keys() and all(taxonomy.holds(kind, x) for x in taxonomy.leaves)


def _widen_numbers(
    model: Model, scene: Scene, match: Match, changes: list[Change]
) -> dict[Link, Range]:
    numbers = {}
    for link, part in model.numbers.items():
        number = scene.numbers.get(link.renamed(match.partners))
        if number is None:
            changes.append(Change("drop-link", f"forget {link}"))
            continue
        numbers[link] = Range(min(part.low, number), max(part.high, number))
        if numbers[link] != part:
            changes.append(Change("close-interval", f"{link} may be {range_text(numbers[link])}"))
    return numbers
