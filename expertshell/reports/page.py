"""One HTML page for a reviewer. It needs no other file, and tells nothing of the machine."""

import re
import warnings
from collections.abc import Iterator
from importlib.resources import files
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from expertshell.analysis import TIME_LIMIT
from expertshell.analysis.checking import check
from expertshell.analysis.witnesses import typed
from expertshell.engine.program import Program
from expertshell.export.pictures import TOP_IN_PAGE, graph_of
from expertshell.export.pictures.dot import write_svg
from expertshell.export.pictures.graph import TONES
from expertshell.export.pictures.labels import plain, support
from expertshell.export.pictures.scope import Scope, scope_of
from expertshell.language.printer import fact_text, literal
from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError, Notice
from expertshell.model.names import counted, listing
from expertshell.model.values import show
from expertshell.reports.wording import Wording, type_words

if TYPE_CHECKING:
    from expertshell.reports.scorecard import Scorecard
    from expertshell.tables import Table

_LEAST_SCALE = 0.6  # of a picture on the screen: past that it scrolls, and stays legible
_PIXELS_A_POINT = 4 / 3
_PAGE_WIDTH = 1024  # in pixels, as page.css has it


class Picture(NamedTuple):
    svg: Markup
    caption: list[str]
    least_width: int  # in pixels


def write_page(
    program: Program,
    table: Table | None = None,
    target: str | None = None,
    *,
    goal: str | None = None,
    positive: object = None,
    title: str | None = None,
    view: str | None = None,
    top: int = TOP_IN_PAGE,
    time_limit: float = TIME_LIMIT,
) -> str:
    """The options are those of an evaluation, of a picture and of the check."""
    base = program.base
    scope = scope_of(base, top=top)
    card = _scorecard(base, table, target, goal, positive)
    picture = _picture(scope, view)
    checked = check(program, time_limit=time_limit)
    paths = sorted(_paths(base), key=len, reverse=True)

    def without_folders(message: str) -> str:
        for path in paths:
            message = message.replace(path, _file_name(path))
        return message

    environment = _environment()
    environment.filters["without_folders"] = without_folders
    return environment.get_template("page.html").render(
        title=title or f"Rules for {listing(base.goals or scope.goals, 'and', 4)}",
        files=sorted({_file_name(path) for path in paths if not path.startswith("<")}),
        about=list(_paragraphs(base.header)),
        base=base,
        scope=scope,
        weights={voter.name: voter.weight for voter in base.voters},
        words=Wording(scope.labels),
        picture=picture,
        check=checked,
        card=card,
    )


def _scorecard(
    base: RuleBase, table: Table | None, target: str | None, goal: str | None, positive: object
) -> Scorecard | None:
    if table is None:
        for name, value in {"target": target, "goal": goal, "positive": positive}.items():
            if value is not None:
                raise InputError(f"{name} is for scoring a table", "Give one, or leave it out.")
        return None
    from expertshell.reports.scorecard import score

    card, notes = score(base, table, target, goal, positive)
    for note in notes:
        warnings.warn(note, Notice, stacklevel=4)
    return card


def _picture(scope: Scope, view: str | None) -> Picture:
    graph = graph_of(scope, view)
    caption = graph.caption + [f"{graph.omission}. All are listed below."] * bool(graph.omission)
    graph.caption, graph.omission = [], ""
    svg = write_svg(graph)
    points = float(re.findall(r'width="([\d.]+)pt"', svg)[0])
    least = round(points * _PIXELS_A_POINT * _LEAST_SCALE)
    caption += ["It goes on to the right: scroll to see the rest."] * (least > _PAGE_WIDTH)
    return Picture(Markup(svg), caption, least)


def _paths(base: RuleBase) -> set[str]:
    entries: list[Any] = [*base.attributes, *base.relations, *base.rules, *base.facts]
    return {entry.span.file for entry in entries if entry.span}


def _file_name(path: str) -> str:
    return PureWindowsPath(path).name  # which takes either slash for the end of a folder


def _paragraphs(header: str) -> Iterator[str]:
    """The opening comment, but for the checksum that a learner puts there."""
    for paragraph in re.sub(r"(?m)^Checksum: \w+,.*", "", header).split("\n\n"):
        if words := paragraph.split():
            yield " ".join(words)


def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(lambda name: files(__package__).joinpath(name).read_text("utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "counted": counted,
        "file_name": _file_name,
        "literal": literal,
        "show": show,
        "support": support,
        "type_words": type_words,
        "typed": typed,
        "whole": "{:,}".format,
        "percent": lambda share: "–" if share is None else f"{share:.1%}",
        "fixed": lambda number, places=3: "–" if number is None else f"{number:z.{places}f}",
        "amount": lambda x: (
            "–" if x is None else f"{x:,.0f}" if 1e3 <= abs(x) < 1e12 else f"{x:.4g}"
        ),
    }
    environment.globals |= {"fact_text": fact_text, "tones": TONES}
    return environment


def _harmless(value: object) -> object:
    """Jinja escapes markup; this shows the characters that would turn or break the text."""
    return plain(value) if type(value) is str and value.strip() else value
