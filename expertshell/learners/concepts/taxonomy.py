"""Trees of classes, in which both methods climb to generalise."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import yaml

from expertshell.language.nodes import at, pairs_of, scalar
from expertshell.model.errors import InputError, LimitError, Span
from expertshell.model.names import fold

MAX_DEPTH = 100

Entry = tuple[str, str | None, Span | None]  # a class, one of its members, and where it is said


@dataclass(frozen=True)
class Taxonomy:
    parents: Mapping[str, str | None] = field(default_factory=dict)  # None for a top class

    def lineage(self, word: str) -> list[str]:
        """The word, then its classes from the nearest up."""
        line = [word]
        while (parent := self.parents.get(line[-1])) is not None:
            line.append(parent)
        return line

    def superclass(self, one: str, other: str) -> str | None:
        """The nearest class that holds both."""
        above = set(self.lineage(other))
        return next((word for word in self.lineage(one) if word in above), None)

    def holds(self, classes: Iterable[str], word: str) -> bool:
        return not set(classes).isdisjoint(self.lineage(word))

    @cached_property
    def members(self) -> dict[str, list[str]]:
        members: dict[str, list[str]] = {}
        for word, parent in self.parents.items():
            if parent is not None:
                members.setdefault(parent, []).append(word)
        return members

    @property
    def leaves(self) -> list[str]:
        return [word for word in self.parents if word not in self.members]


def taxonomy_of(entries: Iterable[Entry]) -> Taxonomy:
    """Words that differ only in case are one, as they are to the engine."""
    parents: dict[str, str | None] = {}
    taxonomy, spellings = Taxonomy(parents), dict[str, str]()
    for name, member, span in entries:
        name = spellings.setdefault(fold(name), name)
        parents.setdefault(name, None)
        if member is None:
            continue
        member, above = spellings.setdefault(fold(member), member), taxonomy.lineage(name)
        if member in above:
            circle = " is a kind of ".join([member, *above[: above.index(member) + 1]])
            raise InputError(f"the taxonomy is circular: {circle}", "Remove one step.", span)
        if parents.get(member) not in (None, name):
            message = f"{member} is a kind of both {parents[member]} and {name}"
            raise InputError(message, "A taxonomy is a tree: keep it under one.", span)
        if len(above) > MAX_DEPTH:
            message = f"the taxonomy is more than {MAX_DEPTH} classes deep"
            raise LimitError(message, "Flatten it.", span)
        parents[member] = name
    return taxonomy


def read_taxonomy(node: yaml.Node) -> Taxonomy:
    """`block: [brick, wedge]`, a line for each class."""
    entries: list[Entry] = []
    for key, value in pairs_of(node):
        name = scalar(key).text
        if isinstance(value, yaml.MappingNode):
            hint = "Give each class a line of its own: block: [brick, wedge]"
            raise at(value).error(f"the members of {name} must be a list", hint)
        entries.append((name, None, None))
        for member in map(scalar, value.value if isinstance(value, yaml.SequenceNode) else [value]):
            entries.append((name, member.text, Span("", member.line, member.column)))
    return taxonomy_of(entries)
