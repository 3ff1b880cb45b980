"""Scenes: objects, their classes and numbers, and the links between them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

import yaml

from expertshell.files import PathLike, read_text
from expertshell.language.facts import typed_fact
from expertshell.language.nodes import at, compose, fields_of, items_of, scalar
from expertshell.language.printer import fact_text
from expertshell.language.syntax import Source
from expertshell.learners.concepts.sample import label_of
from expertshell.learners.concepts.taxonomy import Taxonomy, read_taxonomy
from expertshell.model.errors import InputError, LimitError, Span
from expertshell.model.names import counted, fold
from expertshell.model.values import show

ISA = "isa"
MAX_OBJECTS = 100
MAX_FACTS = 5_000


class Link(NamedTuple):
    """Also what a number measures: `height(a, 12)` is the link `height(a)` with a 12."""

    relation: str
    objects: tuple[str, ...]

    def renamed(self, names: Mapping[str, str]) -> Link:
        return Link(self.relation, tuple(names[x] for x in self.objects))

    def __str__(self) -> str:
        return fact_text(self.relation, self.objects)


class Form(NamedTuple):
    """How a relation is used."""

    objects: int
    has_number: bool

    def __str__(self) -> str:
        return counted(self.objects, "object") + " and a number" * self.has_number


@dataclass(frozen=True)
class Scene:
    classes: Mapping[str, tuple[str, ...]]  # for every object, even one that has none
    numbers: Mapping[Link, float]
    links: frozenset[Link]

    @cached_property
    def facts(self) -> list[tuple[Any, ...]]:
        return [
            *((ISA, name, x) for name, classes in self.classes.items() for x in classes),
            *((x.relation, *x.objects, number) for x, number in self.numbers.items()),
            *((x.relation, *x.objects) for x in sorted(self.links)),
        ]

    @property
    def texts(self) -> list[str]:
        return [fact_text(fact[0], fact[1:]) for fact in self.facts]


class Example(NamedTuple):
    scene: Scene
    positive: bool
    line: int = 0


@dataclass(frozen=True)
class Course:
    """A concept's name, and the scenes by which it is taught."""

    concept: str
    taxonomy: Taxonomy = field(default_factory=Taxonomy)
    examples: tuple[Example, ...] = ()

    def text(self) -> str:
        """As a scene file."""
        members = self.taxonomy.members
        tops = [word for word, parent in self.taxonomy.parents.items() if parent is None]
        taxonomy = {word: members.get(word, []) for word in (*tops, *members)}
        examples = [{"positive": x.positive, "facts": x.scene.texts} for x in self.examples]
        document = {"concept": self.concept, "taxonomy": taxonomy, "examples": examples}
        return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)


class SceneReader:
    """Holds a course's scenes to one spelling of each word, and one form of each relation."""

    def __init__(self, course: Course) -> None:
        self._concept = fold(course.concept)
        self._classes = {fold(word): word for word in course.taxonomy.parents}
        self._relations: dict[str, tuple[str, Form]] = {}
        for example in course.examples:
            self.read((text, None) for text in example.scene.texts)

    def read(self, texts: Iterable[tuple[str, Span | None]]) -> Scene:
        classes: dict[str, tuple[str, ...]] = {}
        numbers: dict[Link, float] = {}
        links, names = set(), dict[str, str]()
        for count, (text, span) in enumerate(texts):
            try:
                link, value = self._fact(text)
            except InputError as error:
                raise error.at(span) from None
            link = link.renamed({x: names.setdefault(fold(x), x) for x in link.objects})
            classes |= {x: classes.get(x, ()) for x in link.objects}
            if isinstance(value, str):
                classes[link.objects[0]] = tuple(sorted({*classes[link.objects[0]], value}))
            elif value is None:
                links.add(link)
            elif numbers.setdefault(link, value) != value:
                message = f"{link} is both {show(numbers[link])} and {show(value)}"
                raise InputError(message, "Keep one.", span)
            if len(classes) > MAX_OBJECTS or count == MAX_FACTS:
                message = f"a scene may have {MAX_OBJECTS} objects and {MAX_FACTS:,} facts"
                raise LimitError(message, "Leave out what has no part in the concept.", span)
        return Scene(classes, numbers, frozenset(links))

    def _fact(self, text: str) -> tuple[Link, str | float | None]:
        """What a fact is about, and the class or the number that it gives."""
        name, *values = typed_fact(text)
        if fold(name) == ISA:
            if len(values) != 2 or not all(isinstance(x, str) and x.strip() for x in values):
                hint = "Write isa(object, class), with a word for each."
                raise InputError(f"{text} does not give an object its class", hint)
            return Link(ISA, (values[0],)), self._classes.setdefault(fold(values[1]), values[1])
        number = None if not values or isinstance(values[-1], str | date) else float(values.pop())
        if not values or not all(isinstance(x, str) and x.strip() for x in values):
            hint = "Name objects with words, and put a number last: height(a, 12)."
            raise InputError(f"{text} is neither a link between objects nor their number", hint)
        if fold(name) == self._concept:
            raise InputError(f"{name} is the concept itself", "Call the relation something else.")
        form = Form(len(values), number is not None)
        name, usual = self._relations.setdefault(fold(name), (name, form))
        if form != usual:
            message = f"{name} has {form} here, but {usual} elsewhere"
            raise InputError(message, "Give it the same arguments everywhere.")
        return Link(name, tuple(values)), number


def read_course(path: PathLike) -> Course:
    source = Source(str(path), read_text(path))
    with source.blamed():
        keys = ("concept", "taxonomy", "examples")
        fields = fields_of(compose(source.text), keys, ("concept", "examples"))
        course = Course(scalar(fields["concept"]).text)
        if fold(course.concept) == ISA:
            raise at(fields["concept"]).error("isa gives classes", "Choose another name.")
        if "taxonomy" in fields and fields["taxonomy"].value:
            course = replace(course, taxonomy=read_taxonomy(fields["taxonomy"]))
        reader = SceneReader(course)
        nodes = _items(fields["examples"], "- positive: yes")
        return replace(course, examples=tuple(_example(node, reader) for node in nodes))


def _example(node: yaml.Node, reader: SceneReader) -> Example:
    fields = fields_of(node, ("positive", "facts"), ("positive", "facts"))
    label = scalar(fields["positive"])
    if (positive := label_of(label.text)) is None:
        raise label.error(f"{label.text} is neither yes nor no", "Write no for a near miss.")
    scene = reader.read(_fact_texts(fields["facts"]))
    if not scene.classes:
        raise at(fields["facts"]).error("this scene has no facts", "List them, or remove it.")
    return Example(scene, positive, at(node).line)


def _items(node: yaml.Node, like: str) -> list[yaml.Node]:
    if node.value and not isinstance(node, yaml.SequenceNode):
        raise at(node).error("expected a list here", f"Start each entry with a dash: {like}")
    return items_of(node)


def _fact_texts(node: yaml.Node) -> Iterator[tuple[str, Span]]:
    for item in _items(node, "- isa(a, brick)"):
        yield scalar(item).text, Span("", at(item).line, at(item).column)
