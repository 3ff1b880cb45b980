"""Which objects of a scene are alike, whatever their names, and which can change places."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from expertshell.learners.concepts.scenes import Link, Scene

type Ranks = dict[str, int]


class Symmetry(NamedTuple):
    size: int  # in how many ways the scene can be laid on itself
    follows: dict[str, str]  # for an object, the last one before it whose place it can take


def by_structure(scene: Scene) -> list[str]:
    """The objects in an order that owes nothing to their names, to break ties between matches."""
    return _Colouring(scene).order(_ranks(scene.classes))


def symmetry(scene: Scene, order: Sequence[str]) -> Symmetry:
    """Grochow and Kellis's conditions: of the matches that differ only by a symmetry, one has
    each object's partner sorted after that of the object which it follows.
    """
    colouring, ranks = _Colouring(scene), _ranks(scene.classes)
    sizes, follows = [], dict[str, str]()
    for place, name in enumerate(order):
        ranks = colouring.refined(ranks)
        alike = [x for x in order[place + 1 :] if ranks[x] == ranks[name]]
        orbit = [x for x in alike if colouring.can_replace(ranks, name, x)]
        follows |= dict.fromkeys(orbit, name)
        sizes.append(len(orbit) + 1)
        ranks = _singled_out(ranks, name)
    return Symmetry(math.prod(sizes), follows)


class _Colouring:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._facts: dict[str, list[tuple[Link, float]]] = {x: [] for x in sorted(scene.classes)}
        for link, number in (*scene.numbers.items(), *((link, 0.0) for link in scene.links)):
            for name in set(link.objects):
                self._facts[name].append((link, number))

    def refined(self, ranks: Ranks) -> Ranks:
        """Ties are broken by the ranks of the objects' neighbours, then of theirs, and so on."""
        while True:
            finer = _ranks({x: (ranks[x], self._surroundings(x, ranks)) for x in self._facts})
            if finer == ranks:
                return ranks
            ranks = finer

    def order(self, ranks: Ranks) -> list[str]:
        """Of objects that still tie, and so are alike, one is singled out, until none is left."""
        while True:
            ranks = self.refined(ranks)
            places = list(ranks.values())
            if not (tied := [(y, x) for x, y in ranks.items() if places.count(y) > 1]):
                return sorted(ranks, key=ranks.__getitem__)
            ranks = _singled_out(ranks, min(tied)[1])

    def can_replace(self, ranks: Ranks, one: str, other: str) -> bool:
        """Whether a symmetry that keeps the ranks is found to take one object to the other."""
        if self._keeps({x: x for x in ranks} | {one: other, other: one}):
            return True
        orders = (self.order(_singled_out(ranks, x)) for x in (one, other))
        moves = dict(zip(*orders, strict=True))
        return moves[one] == other and self._keeps(moves)

    def _keeps(self, moves: Mapping[str, str]) -> bool:
        links, numbers = self._scene.links, self._scene.numbers
        return all(x.renamed(moves) in links for x in links) and all(
            numbers.get(x.renamed(moves)) == number for x, number in numbers.items()
        )

    def _surroundings(self, name: str, ranks: Ranks) -> list[tuple[str, float, list[int]]]:
        return sorted(
            (link.relation, number, [-1 if x == name else ranks[x] for x in link.objects])
            for link, number in self._facts[name]
        )


def _singled_out(ranks: Ranks, name: str) -> Ranks:
    return _ranks({x: (rank, x != name) for x, rank in ranks.items()})


def _ranks(keys: Mapping[str, tuple[object, ...]]) -> Ranks:
    ordered = sorted(keys.values())
    return {name: ordered.index(key) for name, key in keys.items()}
