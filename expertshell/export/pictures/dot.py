"""A graph in the DOT language, and as the SVG that Graphviz lays out from it."""

import re
import subprocess
import sys
from html import escape

from expertshell.export.pictures.graph import (
    FORBIDDEN,
    INK,
    LINE,
    MUTED,
    Arrow,
    Box,
    Graph,
    Kind,
    Stroke,
)
from expertshell.model.errors import ExportError, LimitError

LAYOUT_SECONDS = 60

_FONT = 'fontname="Helvetica,Arial,sans-serif"'
_LAY_OUT = (
    "import sys, pygraphviz; graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode());"
    "sys.stdout.buffer.write(graph.draw(format='svg', prog='dot'))"
)


def write_dot(graph: Graph) -> str:
    layout = f"rankdir={'TB' if graph.is_upright else 'LR'} nodesep=0.14"
    layout += " ranksep=0.16 ordering=out" if graph.is_tree else " ranksep=0.5"
    lines = [
        f'graph [{layout} pad=0.15 {_FONT} fontcolor="{INK}"]',
        f'node [shape=box margin="0.09,0.04" width=0.4 height=0.3 {_FONT} fontsize=12 '
        f'fontcolor="{INK}"]',
        f'edge [arrowsize=0.6 color="{LINE}" {_FONT} fontsize=11 fontcolor="{INK}"]',
    ]
    if caption := graph.caption_lines:
        text = _text(caption, is_flush=True)
        lines.append(f"graph [labelloc=t labeljust=l fontsize=11 label=<{text} <BR/>>]")
    lines += [f"n{x} [{_box(box)}]" for x, box in enumerate(graph.boxes)]
    lines += map(_arrow, graph.arrows)
    return "digraph rules {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def write_svg(graph: Graph) -> str:
    """Graphviz runs in a process of its own: it is not safe in threads, and cannot be stopped."""
    command = [sys.executable, "-P", "-c", _LAY_OUT]
    try:
        done = subprocess.run(
            command, input=write_dot(graph).encode(), capture_output=True, timeout=LAYOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        message = f"Graphviz could not lay out this picture in {LAYOUT_SECONDS} seconds"
        raise LimitError(message, "Lower top, or draw one goal.") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ExportError(f"Graphviz failed: {cause}", "Write dot or mermaid instead.")
    svg = done.stdout.decode()
    # Comments and tooltips would give only the numbers of the boxes.
    return re.sub(r"(?s)<!--.*?-->\s*|<title>.*?</title>\s*", "", svg[svg.index("<svg") :])


def _box(box: Box) -> str:
    fill, border = box.colours
    is_flush = box.kind is Kind.TEST and len(box.title_lines) > 1
    title = _text(box.title_lines, is_flush)
    rows = [title if box.kind in (Kind.TEST, Kind.INPUT, Kind.FOLDED) else f"<B>{title}</B>"]
    if details := box.detail_lines:
        rows.append(f'<FONT POINT-SIZE="10" COLOR="{MUTED}">{_text(details)}</FONT>')
    cells = "".join(f"<TR><TD>{row}</TD></TR>" for row in rows)
    table = f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="1">{cells}</TABLE>'
    style = {Kind.TEST: "filled", Kind.FOLDED: "filled,rounded,dashed"}.get(box.kind)
    return (
        f'label=<{table}> style="{style or "filled,rounded"}" fillcolor="{fill}" color="{border}"'
    )


def _arrow(arrow: Arrow) -> str:
    if arrow.stroke is Stroke.BRANCH and arrow.lines:
        # A label would stand beside its arrow, and in a crowded fork nobody can tell beside which.
        answer, style = (
            f"a{arrow.head}",
            'shape=plaintext margin="0.03,0" width=0 height=0 fontsize=11',
        )
        return (
            f"{answer} [{style} label=<{_text(arrow.lines)}>] "
            f"n{arrow.tail} -> {answer} [arrowhead=none headport=w] {answer} -> n{arrow.head}"
        )
    marks = [f"label=<{_text(arrow.lines)}>"] if arrow.lines else []
    if arrow.stroke is Stroke.FORBIDDEN:
        marks.append(f'style=dashed color="{FORBIDDEN}" fontcolor="{FORBIDDEN}"')
    edge = f"n{arrow.tail} -> n{arrow.head}" + (f" [{' '.join(marks)}]" if marks else "")
    return f"{{rank=same {edge}}}" if arrow.stroke is Stroke.ONWARD else edge


def _text(lines: list[str], is_flush: bool = False) -> str:
    """Even in a label of markup, Graphviz takes a backslash and N for the node's name."""
    ending = '<BR ALIGN="LEFT"/>' if is_flush else "<BR/>"
    return "".join(escape(x, quote=False).replace("\\", "\\\\") + ending for x in lines)
