"""The formats that a base can be written in. Only the one asked for is imported."""

import annotationlib
import inspect
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple

from expertshell.files import PathLike
from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError
from expertshell.model.names import listing


class Format(NamedTuple):
    """Each function is named as `module:function`, within the package."""

    writer: str  # (base, **options) -> text
    suffixes: tuple[str, ...]
    engine: str = ""  # (text, base, cases, **options) -> an answer for each case


FORMATS = {
    "rules": Format("export.own:write_rules", (".rules",)),
    "yaml": Format("export.own:write_tree", (".yaml", ".yml")),
    "json": Format("language.json_printer:print_json", (".json",)),
    "sql": Format("export.sql:write_sql", (".sql",), "export.engines.sql:run"),
    "python": Format("export.python:write_python", (".py",), "export.engines.python:run"),
    "clips": Format("export.clips:write_clips", (".clp",), "export.engines.clips:run"),
    "pmml": Format("export.pmml:write_pmml", (".pmml",), "export.engines.pmml:run"),
    "dmn": Format("export.dmn:write_dmn", (".dmn",), "export.engines.dmn:run"),
    "csv": Format("export.review:write_csv", (".csv",)),
    "markdown": Format("export.review:write_markdown", (".md",)),
}
LOADABLE = ("rules", "yaml", "json")


def format_named(path: PathLike) -> str | None:
    """The format that a file's suffix stands for."""
    name = str(path).lower()
    return next((to for to, format_ in FORMATS.items() if name.endswith(format_.suffixes)), None)


def saving_format(path: PathLike) -> str:
    """The format in which a base is saved under this name, to be loaded again."""
    to = format_named(path) or "rules"
    if to not in LOADABLE:
        hint = f"End it with .rules, .yaml or .json. For {to}, use export."
        raise InputError(f"{path} names {to}, in which a base cannot be saved", hint)
    return to


def write(base: RuleBase, to: str, **options: Any) -> str:
    if to not in FORMATS:
        raise InputError(f"there is no format called {to}", f"Choose {listing(FORMATS)}.")
    writer = imported(FORMATS[to].writer)
    check_keywords(f"the format {to}", writer, options)
    return str(writer(base, **options))


def check_keywords(owner: str, function: Callable[..., Any], options: Iterable[str]) -> None:
    """A function's options are its keyword-only parameters."""
    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    taken = [x.name for x in signature.parameters.values() if x.kind is x.KEYWORD_ONLY]
    for name in options:
        if name not in taken:
            hint = f"It takes {listing(taken, 'and')}." if taken else "Leave it out."
            raise InputError(f"{owner} has no option {name}", hint)


def imported(function: str) -> Any:
    module, _, name = function.partition(":")
    return getattr(import_module(f"expertshell.{module}"), name)
