"""From a file or a text, with all that it includes, to a rule base."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from expertshell.files import read_text
from expertshell.language.assembly import assemble
from expertshell.language.stencils import MANY_RULES, Doubt, skim_statements
from expertshell.language.syntax import Source, Statement, parse_statements
from expertshell.model.base import RuleBase
from expertshell.model.collection import without_collection
from expertshell.model.errors import Error, FileError, LimitError, RuleError, Span

MAX_INCLUDE_DEPTH = 50
MAX_RULES = 1_000_000
TREE_SUFFIXES = (".yaml", ".yml")
JSON_SUFFIX = ".json"

type _Parse = Callable[[Source], list[Statement]]


@without_collection()
def read_base(*sources: Source) -> RuleBase:
    """One base from one or more texts. Each one's name says where its includes are looked for."""
    if any(map(_may_be_large, sources)):
        with suppress(Error, Doubt):
            return _read(sources, skim_statements)
    return _read(sources, parse_statements)


def _may_be_large(source: Source) -> bool:
    is_rule_file = not source.name.lower().endswith((*TREE_SUFFIXES, JSON_SUFFIX))
    return is_rule_file and (source.text.count("THEN") >= MANY_RULES or "INCLUDE" in source.text)


def _read(sources: Sequence[Source], parse: _Parse) -> RuleBase:
    seen = {Path(source.name).resolve() for source in sources}
    first, *others = sources
    if first.name.lower().endswith(JSON_SUFFIX):
        from expertshell.language.json_reader import StoredBase

        return StoredBase(first).base([x for y in others for x in _expand(y, [], seen, parse)])
    statements = [x for source in sources for x in _expand(source, [], seen, parse)]
    return assemble(statements, first.header())


def _expand(
    source: Source, including: list[Path], seen: set[Path], parse: _Parse
) -> list[Statement]:
    """The statements of a file, with those of each included file in the place of its INCLUDE."""
    if source.name.lower().endswith(TREE_SUFFIXES):
        from expertshell.language.trees import tree_statements  # spares rule files PyYAML's import

        return tree_statements(source)
    if source.name.lower().endswith(JSON_SUFFIX):
        from expertshell.language.json_reader import StoredBase

        return StoredBase(source).statements
    _refuse_too_many_rules(source)
    including = [*including, Path(source.name).resolve()]
    statements = []
    for statement in parse(source):
        if statement.phrase.kind != "include":
            statements.append(statement)
            continue
        name = statement.phrase.parts[1]
        path, span = Path(source.name).parent / name.text, source.span(name.line, name.column)
        try:
            included = Source(str(path), read_text(path))
        except FileError as error:
            raise error.at(error.span or span) from None
        if path.resolve() in including:
            raise RuleError(f"{name.text} includes itself", "Remove this INCLUDE.", span)
        if len(including) > MAX_INCLUDE_DEPTH:
            message = f"files are included more than {MAX_INCLUDE_DEPTH} deep"
            raise LimitError(message, "Include them side by side.", span)
        if path.resolve() not in seen:
            seen.add(path.resolve())
            statements += _expand(included, including, seen, parse)
    return statements


def _refuse_too_many_rules(source: Source) -> None:
    """Counted before they are parsed, which would take minutes."""
    if len(source.text) > MAX_RULES and source.text.lower().count("then") > MAX_RULES:
        message = f"this file has more than {MAX_RULES:,} rules"
        raise LimitError(message, "Keep a long list as a table of facts.", Span(source.name))
