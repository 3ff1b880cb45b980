"""The requirements diagram: inputs at the foot, and each decision above all that it reads."""

from collections import Counter
from xml.etree.ElementTree import Element

from expertshell.export.markup import element

NAMESPACES = {
    "dmndi": "https://www.omg.org/spec/DMN/20191111/DMNDI/",
    "dc": "http://www.omg.org/spec/DMN/20180521/DC/",
    "di": "http://www.omg.org/spec/DMN/20180521/DI/",
}

_WIDTH, _HEIGHT = 180, 60
_ACROSS, _DOWN = 210, 150


def diagram(requirements: dict[str, list[str]]) -> Element:
    """`requirements` gives each element's id after the ids of those that it reads."""
    corners = _corners(requirements)
    parts = []
    for own, read in requirements.items():
        x, y = corners[own]
        bounds = element("dc:Bounds", x=str(x), y=str(y), width=str(_WIDTH), height=str(_HEIGHT))
        parts.append(element("dmndi:DMNShape", bounds, id=f"{own}.shape", dmnElementRef=own))
        for other in read:
            ends = (corners[other], (x, y + _HEIGHT))
            points = (element("di:waypoint", x=str(a + _WIDTH // 2), y=str(b)) for a, b in ends)
            edge = f"{own}-{other}"
            parts.append(element("dmndi:DMNEdge", *points, id=f"{edge}.edge", dmnElementRef=edge))
    return element("dmndi:DMNDI", element("dmndi:DMNDiagram", *parts, id="_.diagram"))


def _corners(requirements: dict[str, list[str]]) -> dict[str, tuple[int, int]]:
    floors: dict[str, int] = {}
    for own, read in requirements.items():
        floors[own] = 1 + max(map(floors.__getitem__, read), default=0)
    sizes, placed = Counter(floors.values()), Counter[int]()
    widest, corners = max(sizes.values()), {}
    for own, floor in floors.items():
        margin = (widest - sizes[floor] + 1) * _ACROSS // 2
        corners[own] = margin + placed[floor] * _ACROSS, (len(sizes) - floor + 1) * _DOWN
        placed[floor] += 1
    return corners
