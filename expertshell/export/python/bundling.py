"""Copies the definitions that a piece of code needs out of the package, so that it stands alone.

An exported module thereby reads values and computes with the shell's own code.
"""

import ast
import inspect
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from typing import NamedTuple

_PACKAGE = "expertshell"


class Definition(NamedTuple):
    line: int
    text: str
    uses: frozenset[str]


class Module(NamedTuple):
    definitions: dict[str, Definition]
    imports: dict[str, tuple[str, str]]  # local name -> module, and what is imported from it


class Bundle(NamedTuple):
    imports: str
    code: str


def bundle(wanted: Iterable[tuple[str, str]], also_import: Mapping[str, set[str]]) -> Bundle:
    """The source of each (module, name), and of all that it uses. Unknown names are skipped."""
    seen, stack = set(), list(wanted)
    chosen: dict[str, set[Definition]] = {}
    outside = {source: set(names) for source, names in also_import.items()}
    while stack:
        if (entry := stack.pop()) in seen:
            continue
        seen.add(entry)
        path, name = entry
        definitions, imports = _module(path)
        if name in definitions:
            chosen.setdefault(path, set()).add(definitions[name])
            stack += [(path, used) for used in definitions[name].uses]
        elif name in imports and imports[name][0].startswith(_PACKAGE):
            stack.append(imports[name])
        elif name in imports:
            source, original = imports[name]
            alias = original if original in ("", name) else f"{original} as {name}"
            outside.setdefault(source, set()).add(alias)
    paths = sorted(chosen, key=lambda path: (_height(path), path))
    code = "\n\n\n".join(x.text for path in paths for x in sorted(chosen[path]))
    plain = [f"import {x}" for x in sorted(outside) if "" in outside[x]]
    named = {x: ", ".join(sorted(outside[x] - {""})) for x in sorted(outside)}
    return Bundle("\n".join(plain + [f"from {x} import {y}" for x, y in named.items() if y]), code)


@cache
def _height(path: str) -> int:
    """A module stands higher than all that it imports."""
    sources = {source for source, _ in _module(path).imports.values()}
    return 1 + max((_height(x) for x in sources if x.startswith(_PACKAGE)), default=0)


@cache
def _module(path: str) -> Module:
    source = inspect.getsource(import_module(path))
    lines, module = source.split("\n"), Module({}, {})
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            module.imports.update({alias.name: (alias.name, "") for alias in node.names})
        elif isinstance(node, ast.ImportFrom):
            origin = node.module or ""
            module.imports.update({x.asname or x.name: (origin, x.name) for x in node.names})
        elif name := _defined(node):
            start = min(x.lineno for x in [node, *getattr(node, "decorator_list", ())]) - 1
            while lines[start - 1].startswith("#"):
                start -= 1
            text = "\n".join(lines[start : node.end_lineno])
            names = (x for x in ast.walk(node) if isinstance(x, ast.Name))
            uses = frozenset(x.id for x in names if isinstance(x.ctx, ast.Load))
            module.definitions[name] = Definition(start, text, uses)
    return module


def _defined(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case (
            ast.Assign([ast.Name(name)])
            | ast.AnnAssign(ast.Name(name))
            | ast.TypeAlias(ast.Name(name))
        ):
            return name
    return ""
