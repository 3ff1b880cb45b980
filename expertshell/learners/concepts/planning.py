"""How W's rule should look for its objects, so that like ones are not tried in every order."""

from collections import defaultdict
from collections.abc import Sequence, Set

from expertshell.learners.concepts.model import Model
from expertshell.learners.concepts.scenes import Link, Scene
from expertshell.learners.concepts.symmetry import symmetry

# So many objects that are alike, and linked alike, are counted. Tried one by one in every order,
# twenty bricks would take for ever to find that a scene has only nineteen.
CROWD = 4
MAX_SYMMETRY = 24  # ways to find one and the same match, that are not worth ruling out
MAX_SORTED = 12  # to find n like parts in the order of their names takes up to 2ⁿ steps


def crowds_of(model: Model) -> list[list[str]]:
    """No object of a crowd is linked to one of a crowd, or shares a number with any object."""
    demands, alike = _demands(model), defaultdict(list)
    measured = {x for link in model.numbers if len(set(link.objects)) > 1 for x in link.objects}
    for name in sorted(model.kinds.keys() - measured):
        blank = {x: x for x in model.kinds} | {name: ""}
        links = frozenset(x.renamed(blank) for x in demands.links if name in x.objects)
        alike[demands.classes[name], links].append(name)
    crowds, counted = [], set[str]()
    for (_, links), names in alike.items():
        if len(names) >= CROWD and all(counted.isdisjoint(link.objects) for link in links):
            crowds.append(names)
            counted.update(names)
    return crowds


def search_order(model: Model, names: Set[str]) -> list[str]:
    """Next is the object with the most musts towards those before it, or else with any."""
    order: list[str] = []

    def ties(name: str) -> tuple[int, bool, bool, bool]:
        musts = [link for link in model.musts if name in link.objects]
        is_barred = any(name in link.objects for link in model.must_nots)
        towards = sum(not set(link.objects).isdisjoint(order) for link in musts)
        return towards, bool(musts), is_barred, bool(model.kinds[name])

    while waiting := sorted(names - set(order)):
        order.append(max(waiting, key=ties))
    return order


def sorted_pairs(model: Model, order: Sequence[str]) -> dict[str, str]:
    """For an object of a repeated part, the one whose name may be required to sort before its."""
    size, follows = symmetry(_demands(model), order)
    place: dict[str, int] = {}
    for name in order:
        place[name] = place[follows[name]] + 1 if name in follows else 1
    return follows if size > MAX_SYMMETRY and max(place.values()) <= MAX_SORTED else {}


def _demands(model: Model) -> Scene:
    """All that binds, as a scene: objects that are alike in it are alike to the rule."""
    marked = [
        *(("must", link) for link in model.musts),
        *(("must not", link) for link in model.must_nots),
        *((str(part), link) for link, part in model.numbers.items()),
    ]
    links = frozenset(Link(f"{mark}: {x.relation}", x.objects) for mark, x in marked)
    classes = {x: tuple(sorted(str(sorted(y)) for y in own)) for x, own in model.kinds.items()}
    return Scene(classes, {}, links)
