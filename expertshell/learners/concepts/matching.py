"""Pairing the model's objects with a scene's, so that the two differ least.

A best-first search over partial pairings. Each is bounded from below by an assignment problem
(Gilmore and Lawler's bound), whose solution is also a whole pairing to try.
"""

import heapq
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from expertshell.learners.concepts.assignment import cheapest_assignment
from expertshell.learners.concepts.model import Kind, Model
from expertshell.learners.concepts.scenes import Link, Scene
from expertshell.learners.concepts.symmetry import by_structure
from expertshell.model.errors import LimitError

MAX_STEPS = 1_500

# What a difference costs. Structure counts for more than a class, and a class than a number.
NUMBER, CLIMB, OTHER_CLASS, LINK, BINDING = 100, 200, 300, 700, 10**8

type Costs = NDArray[np.float64]
type Pairing = dict[int, int]


class Match(NamedTuple):
    partners: dict[str, str]  # for each object of the model, that of the scene
    cost: float
    steps: int
    is_best: bool  # or else the best that was found within the limit


def closest_match(model: Model, scene: Scene) -> Match | None:
    """The pairing that asks the model to give up least. None if the scene has too few objects."""
    return _Matcher(model, scene, strict=False).search(np.inf)


def accepting_match(model: Model, scene: Scene) -> Match | None:
    """The closest pairing in which all that binds holds. None if the model rejects the scene."""
    return _Matcher(model, scene, strict=True).search(BINDING)


def equal_match(model: Model, scene: Scene, cost: float) -> Match | None:
    """Any accepting pairing that costs no more than this."""
    return _Matcher(model, scene, strict=True).search(cost + 1, enough=cost)


def accepts(model: Model, scene: Scene) -> bool:
    """The model's test of a scene, which is also that of its rule."""
    return equal_match(model, scene, BINDING - 1) is not None


class _Matcher:
    def __init__(self, model: Model, scene: Scene, strict: bool) -> None:
        self._model, self._scene, self._strict = model, scene, strict
        self._ours, self._theirs = list(model.kinds), by_structure(scene)
        self._alone = np.array([[self._own_cost(x, y) for y in self._theirs] for x in self._ours])

        # Links between two objects, by relation: whether the scene has each, and what it costs
        # if the model's is lacking there, or if one is there that the model lacks.
        every = model.links | model.must_nots | scene.links
        relations = sorted({link.relation for link in every if len(link.objects) == 2})
        links = [[[Link(r, (x, y)) for y in self._ours] for x in self._ours] for r in relations]
        ours, theirs = len(self._ours), len(self._theirs)
        costs = [[[self._link_costs(link) for link in row] for row in rows] for rows in links]
        self._lacking, self._having = np.moveaxis(
            np.array(costs, float).reshape(-1, ours, ours, 2), 3, 0
        )
        self._has = np.zeros((len(relations), theirs, theirs))
        place = {name: place for place, name in enumerate(self._theirs)}
        for relation, objects in scene.links:
            if len(objects) == 2:
                self._has[relations.index(relation), place[objects[0]], place[objects[1]]] = 1
        self._alone += self._pair_costs(
            *(np.diagonal(x, axis1=1, axis2=2) for x in (self._lacking, self._having, self._has))
        )
        for array in self._lacking, self._having, self._has:
            array *= 1 - np.eye(array.shape[1])
        # Each relation again, backwards, so that only the links from an object need be counted.
        self._lacking, self._having, self._has = (
            np.concatenate([x, x.transpose(0, 2, 1)])
            for x in (self._lacking, self._having, self._has)
        )
        self._wide = [link for link in every if len(link.objects) > 2]
        self._shared = [link for link in model.numbers if len(link.objects) > 1]

    def search(self, ceiling: float, enough: float = 0) -> Match | None:
        if len(self._ours) > len(self._theirs):
            return None
        best, ticket = None, count()
        queue: list[tuple[float, int, int, Pairing]] = [(0, 0, next(ticket), {})]
        for step in range(MAX_STEPS):
            if not queue or queue[0][0] >= ceiling or ceiling <= enough:
                return None if best is None else Match(self._named(best), ceiling, step, True)
            pairing = heapq.heappop(queue)[3]
            bound, whole, branches = self._expand(pairing)
            if bound < ceiling and (cost := self._cost(whole)) < ceiling:
                best, ceiling = whole, cost
            for estimate, branch in branches if bound < ceiling else ():
                if estimate < ceiling:
                    entry = (estimate, -len(pairing), next(ticket), pairing | branch)
                    heapq.heappush(queue, entry)
        if best is None:
            message = f"matching a scene to the model takes more than {MAX_STEPS:,} steps"
            raise LimitError(message, "Give the objects classes that tell them apart.")
        return Match(self._named(best), ceiling, MAX_STEPS, False)

    def _expand(self, pairing: Pairing) -> tuple[float, Pairing, list[tuple[float, Pairing]]]:
        """A lower bound, a whole pairing, and the ways to pair one more object."""
        done, taken = list(pairing), list(pairing.values())
        ours = [x for x in range(len(self._ours)) if x not in pairing]
        theirs = sorted(set(range(len(self._theirs))) - set(taken))
        spent = self._cost(pairing)
        if not ours:
            return spent, pairing, []
        lacking, having, has = self._lacking[:, ours], self._having[:, ours], self._has[:, theirs]
        towards = (
            x.transpose(0, 2, 1).reshape(-1, x.shape[1])
            for x in (lacking[:, :, done], having[:, :, done], has[:, :, taken])
        )
        costs = self._alone[np.ix_(ours, theirs)] + self._pair_costs(*towards)
        costs += self._ahead(lacking[:, :, ours], having[:, :, ours], has[:, :, theirs])
        rows, columns = range(len(ours)), cheapest_assignment(costs.tolist())
        bound = spent + costs[rows, columns].sum()
        whole = pairing | {ours[x]: theirs[y] for x, y in zip(rows, columns, strict=True)}

        # Go on with the object that is most tied to those paired, and has the fewest good partners.
        least = costs.min(axis=1)
        ties = np.count_nonzero(lacking, axis=(0, 2)) > 0
        near = np.count_nonzero(lacking[:, :, done], axis=(0, 2))
        row = np.lexsort([(costs == least[:, None]).sum(axis=1), -near, ~ties])[0]
        estimates = np.maximum(bound, spent + least.sum() - least[row] + costs[row])
        order = np.lexsort([costs[row], np.arange(len(theirs)) != columns[row]]).tolist()
        return bound, whole, [(estimates[x], {ours[row]: theirs[x]}) for x in order]

    @staticmethod
    def _pair_costs(lacking: Costs, having: Costs, has: Costs) -> Costs:
        """For each object of ours and each of theirs, over links that correspond row by row."""
        return np.asarray(lacking.T @ (1 - has) + having.T @ has)

    @staticmethod
    def _ahead(lacking: Costs, having: Costs, has: Costs) -> Costs:
        """The least that the links among unpaired objects will cost, by their numbers alone.

        A link has two ends, so each bears half.
        """
        degrees = has.sum(axis=2)[:, None, :]
        short = np.maximum(0, (lacking > 0).sum(axis=2)[:, :, None] - degrees)
        musts = np.maximum(0, (lacking >= BINDING).sum(axis=2)[:, :, None] - degrees)
        room = (having == 0).sum(axis=2)[:, :, None] - 1 + has.shape[1] - having.shape[1]
        spare = np.maximum(0, degrees - room)
        return np.asarray(((short - musts + spare) * LINK + musts * BINDING).sum(axis=0) / 2)

    def _cost(self, pairing: Pairing) -> float:
        """Of the differences among the objects that are paired."""
        ours, theirs = np.array([list(pairing), list(pairing.values())], int)
        has = self._has[:, theirs[:, None], theirs]
        lacking, having = (x[:, ours[:, None], ours] for x in (self._lacking, self._having))
        cost = self._alone[ours, theirs].sum() + np.where(has, having, lacking).sum() / 2
        return float(cost + (self._wide_cost(pairing) if self._wide or self._shared else 0))

    def _wide_cost(self, pairing: Pairing) -> float:
        """Of links of three objects or more, and numbers of two or more."""
        partners = self._named(pairing)
        back = {theirs: ours for ours, theirs in partners.items()}
        present = {
            link.renamed(back)
            for link in self._wide
            if link in self._scene.links and all(x in back for x in link.objects)
        }
        expected = {
            link
            for link in self._wide
            if link in self._model.links and all(x in partners for x in link.objects)
        }
        shared = [link for link in self._shared if all(x in partners for x in link.objects)]
        return sum(self._link_costs(link)[link in present] for link in present ^ expected) + sum(
            self._number_cost(link, link.renamed(partners)) for link in shared
        )

    def _own_cost(self, ours: str, theirs: str) -> float:
        model, scene = self._model, self._scene
        cost = sum(self._kind_cost(kind, scene.classes[theirs]) for kind in model.kinds[ours])
        for link in model.numbers:
            if link.objects == (ours,):
                cost += self._number_cost(link, Link(link.relation, (theirs,)))
        for relation in self._properties:
            is_there = Link(relation, (theirs,)) in scene.links
            cost += self._link_costs(Link(relation, (ours,)))[is_there]
        return float(cost)

    @cached_property
    def _properties(self) -> set[str]:
        links = self._model.links | self._scene.links
        return {link.relation for link in links if len(link.objects) == 1}

    def _kind_cost(self, kind: Kind, classes: tuple[str, ...]) -> float:
        if self._model.is_of(kind, classes):
            return 0
        if self._strict:
            return BINDING
        superclass = self._model.taxonomy.superclass
        return CLIMB if any(superclass(x, y) for x in kind for y in classes) else OTHER_CLASS

    def _number_cost(self, ours: Link, theirs: Link) -> float:
        part, number = self._model.numbers[ours], self._scene.numbers.get(theirs)
        if number is not None and part.holds(number):
            return 0
        if self._strict or number is None:
            return BINDING if self._strict else OTHER_CLASS
        edge = min(max(number, part.low), part.high)
        size = max(abs(number), abs(edge))
        return 1 + round(NUMBER / 2 * abs(number / size - edge / size))

    def _link_costs(self, link: Link) -> tuple[float, float]:
        """If the scene lacks the link, and if it has it. A positive may have any links besides."""
        model = self._model
        if link in model.links:
            return BINDING if link in model.musts else LINK, 0
        if link in model.must_nots:
            return 0, BINDING
        return 0, LINK if self._strict and link not in model.harmless else 0

    def _named(self, pairing: Pairing) -> dict[str, str]:
        return {self._ours[x]: self._theirs[y] for x, y in pairing.items()}
