"""A graph as a Mermaid flowchart."""

import re

from expertshell.export.pictures.graph import FORBIDDEN, INK, Box, Graph, Kind, Stroke

# Mermaid reads HTML, Markdown, formulas, icons and even its own keywords inside a label. So only
# letters, digits and a few idle marks stand as they are, and the rest as entity codes.
_ACTIVE = re.compile(
    r"""
    (?! (?<=[^\W_]) [-_.] (?=[^\W_]) ) [!-'*+\-.:;<>@\[-`|~ﬂ¶]
    | (?<=direction) \s | ^\s | (?<=\d) \) (?=\s|$)
    """,
    re.VERBOSE,
)
# Mermaid 11 acts on these pairs even as codes, unless a mark of no width parts them.
_PAIRS = re.compile(r"(?<=\$)(?=\$)|(?<=\\)(?=n)|(?<=:)(?=fa-)|(?<=ﬂ)(?=°)|(?<=¶)(?=ß)")
_SETTINGS = (
    "---\nconfig:\n  flowchart:\n    wrappingWidth: 600\n---\n"  # our lines are broken already
)


def write_mermaid(graph: Graph) -> str:
    is_list = any(arrow.stroke is Stroke.ONWARD for arrow in graph.arrows)
    lines = [f"n{number}{_box(box)}" for number, box in enumerate(graph.boxes)]
    for arrow in graph.arrows:
        shaft = "-.->" if arrow.stroke is Stroke.FORBIDDEN else "-->"
        label = f'|"{_text(arrow.lines)}"|' if arrow.lines else ""
        lines.append(f"n{arrow.tail} {shaft}{label} n{arrow.head}")
    if caption := graph.caption_lines:
        lines += [f'caption["{_text(caption)}"]', "style caption fill:none,stroke:none"]
    return f"{_SETTINGS}flowchart {'TB' if is_list or graph.is_upright else 'LR'}\n" + "".join(
        f"  {line}\n" for line in lines + _styles(graph)
    )


def _box(box: Box) -> str:
    label = _text(box.title_lines + box.detail_lines)
    return f'["{label}"]' if box.kind is Kind.TEST else f'("{label}")'


def _styles(graph: Graph) -> list[str]:
    members: dict[str, list[str]] = {}
    for number, box in enumerate(graph.boxes):
        fill, border = box.colours
        dashes = ",stroke-dasharray:4 3" * (box.kind is Kind.FOLDED)
        members.setdefault(f"fill:{fill},stroke:{border},color:{INK}{dashes}", []).append(
            f"n{number}"
        )
    lines = []
    for number, (style, boxes) in enumerate(members.items()):
        lines += [f"classDef c{number} {style}", f"class {','.join(boxes)} c{number}"]
    if red := [str(x) for x, arrow in enumerate(graph.arrows) if arrow.stroke is Stroke.FORBIDDEN]:
        lines.append(f"linkStyle {','.join(red)} stroke:{FORBIDDEN}")
    return lines


def _text(lines: list[str]) -> str:
    parted = (_PAIRS.sub("\N{WORD JOINER}", line) for line in lines)
    return "<br>".join(_ACTIVE.sub(lambda match: f"#{ord(match[0])};", line) for line in parted)
