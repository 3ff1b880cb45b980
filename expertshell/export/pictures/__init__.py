"""A rule base to look at: a tree, a table, a chain of rules or a net of links."""

import shutil

from expertshell.export.pictures import chain, net, table, tree
from expertshell.export.pictures.dot import write_dot, write_svg
from expertshell.export.pictures.graph import Graph
from expertshell.export.pictures.mermaid import write_mermaid
from expertshell.export.pictures.scope import Scope, scope_of
from expertshell.language.wrapping import WIDTH
from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError
from expertshell.model.names import listing
from expertshell.model.rules import Policy

TOP_IN_TEXT = 100  # the rules that are shown; the rest are folded
TOP_IN_PICTURE = 32
TOP_IN_PAGE = 24  # which cannot be zoomed on paper

WRITERS = {"svg": write_svg, "dot": write_dot, "mermaid": write_mermaid}
SUFFIXES = {".svg": "svg", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".mermaid": "mermaid"}
_GRAPHS = {"tree": tree.graph, "chain": chain.graph, "net": net.graph}
_TEXTS = {"tree": tree.lines, "table": table.lines, "chain": chain.lines, "net": net.lines}


def draw(
    base: RuleBase,
    to: str = "text",
    view: str | None = None,
    *,
    goal: str | None = None,
    voter: str | None = None,
    top: int | None = None,
    width: int | None = None,
) -> str:
    """`top` is the most rules to show, and `width` that of the text, by default the terminal's."""
    if to != "text" and to not in WRITERS:
        hint = f"Choose {listing(['text', *WRITERS])}." + f" {to} is a view." * (to in _TEXTS)
        raise InputError(f"a base cannot be shown in the format {to}", hint)
    if top is None:
        top = TOP_IN_TEXT if to == "text" else TOP_IN_PICTURE
    scope = scope_of(base, top, goal, voter, width or shutil.get_terminal_size((WIDTH, 0)).columns)
    if to == "text":
        return "\n".join(_TEXTS[_chosen(scope, view, in_text=True)](scope)) + "\n"
    return WRITERS[to](graph_of(scope, view))


def graph_of(scope: Scope, view: str | None = None) -> Graph:
    if view == "table":
        hint = f"Draw the view {listing(_GRAPHS)}; or export the table as csv or markdown."
        raise InputError("a table is shown only as text", hint)
    return _GRAPHS[_chosen(scope, view, in_text=False)](scope)


def _chosen(scope: Scope, view: str | None, in_text: bool) -> str:
    if view is not None and view not in _TEXTS:
        raise InputError(f"there is no view called {view}", f"Choose {listing(_TEXTS)}.")
    return view or _suited_view(scope, in_text)


def _suited_view(scope: Scope, in_text: bool) -> str:
    if scope.voter:
        return "tree"
    if net.is_model(scope):
        return "net"
    goal = scope.base.attribute.get(scope.concluded[0])
    if len(scope.concluded) > 1 or goal is None or goal.formula:
        return "chain"
    if goal.policy is Policy.CERTAINTY:
        return "table" if in_text else "chain"
    is_list = goal.policy in (Policy.PRIORITY, Policy.ORDER) and not scope.tree(goal.name)
    return "table" if in_text and is_list else "tree"
