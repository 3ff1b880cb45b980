"""W's model of a concept, and how it stands to a scene."""

from collections.abc import Mapping
from dataclasses import dataclass

from expertshell.learners.concepts.scales import Range
from expertshell.learners.concepts.scenes import Link, Scene
from expertshell.learners.concepts.symmetry import by_structure
from expertshell.learners.concepts.taxonomy import Taxonomy
from expertshell.model.names import listing
from expertshell.model.values import show

type Kind = tuple[str, ...]  # an object is of the kind if it is in any of these classes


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


def range_text(part: Range) -> str:
    return show(part.low) if part.low == part.high else f"{show(part.low)} to {show(part.high)}"


def links_text(links: frozenset[Link] | set[Link]) -> str:
    return ", ".join(map(str, sorted(links)))
