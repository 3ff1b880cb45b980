"""W's model of a concept, and how it stands to a scene."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from expertshell.learners.concepts.scales import Range
from expertshell.learners.concepts.scenes import Link, Scene
from expertshell.learners.concepts.taxonomy import Taxonomy
from expertshell.model.names import listing
from expertshell.model.values import show

Kind: TypeAlias = tuple[str, ...]  # an object is of the kind if it is in any of these classes


@dataclass(frozen=True)
class Model:
    """Kinds, numbers, musts and must-nots bind. The other links only guide the match."""

    taxonomy: Taxonomy
    kinds: Mapping[str, tuple[Kind, ...]]  # for every object, all that it must be
    numbers: Mapping[Link, Range]
    links: frozenset[Link]  # that every positive example had, the musts among them
    musts: frozenset[Link] = frozenset()
    must_nots: frozenset[Link] = frozenset()
    harmless: frozenset[Link] = frozenset()  # that only some positives had

    def is_of(self, kind: Kind, classes: tuple[str, ...]) -> bool:
        return any(self.taxonomy.holds(kind, word) for word in classes)

    def __str__(self) -> str:
        lines = [f"{name}: {self._about(name)}" for name in sorted(self.kinds)]
        groups = {
            "must": self.musts,
            "must not": self.must_nots,
            "seen, but not binding": self.links - self.musts,
        }
        lines += [f"{x} {range_text(y)}" for x, y in self.numbers.items() if len(x.objects) > 1]
        return "\n".join(lines + [f"{x}: {links_text(y)}" for x, y in groups.items() if y])

    def _about(self, name: str) -> str:
        kinds = [listing(kind) for kind in self.kinds[name]] or ["anything"]
        own = [(x.relation, y) for x, y in self.numbers.items() if x.objects == (name,)]
        return ", ".join(kinds + [f"{relation} {range_text(part)}" for relation, part in own])


def first_model(scene: Scene, taxonomy: Taxonomy) -> Model:
    kinds = {x: tuple((word,) for word in scene.classes[x]) for x in by_structure(scene)}
    numbers = {link: Range(number, number) for link, number in sorted(scene.numbers.items())}
    return Model(taxonomy, kinds, numbers, scene.links)


def by_structure(scene: Scene) -> list[str]:
    """The objects in an order that owes nothing to their names, to break ties between matches.

    Objects are ranked by what they are, then by the ranks of their neighbours, and so on. Of those
    that still tie, and so are alike, one is singled out and the refinement goes on.
    """
    facts: dict[str, list[tuple[Link, float]]] = {name: [] for name in sorted(scene.classes)}
    for link, number in (*scene.numbers.items(), *((link, 0.0) for link in scene.links)):
        for name in set(link.objects):
            facts[name].append((link, number))

    def surroundings(name: str) -> list[tuple[str, float, list[int]]]:
        return sorted(
            (link.relation, number, [-1 if x == name else rank[x] for x in link.objects])
            for link, number in facts[name]
        )

    rank = _ranks(scene.classes)
    while len(set(rank.values())) < len(rank):
        finer = _ranks({name: (rank[name], surroundings(name)) for name in facts})
        if finer == rank:
            ranks = list(rank.values())
            first = min((rank[x], x) for x in facts if ranks.count(rank[x]) > 1)[1]
            finer = _ranks({name: (rank[name], name != first) for name in facts})
        rank = finer
    return sorted(rank, key=rank.__getitem__)


def _ranks(keys: Mapping[str, tuple[object, ...]]) -> dict[str, int]:
    ordered = sorted(keys.values())
    return {name: ordered.index(key) for name, key in keys.items()}


def range_text(part: Range) -> str:
    return show(part.low) if part.low == part.high else f"{show(part.low)} to {show(part.high)}"


def links_text(links: frozenset[Link] | set[Link]) -> str:
    return ", ".join(map(str, sorted(links)))
