"""From a file or a text, with all that it includes, to a rule base."""

from pathlib import Path

from expertshell.files import read_text
from expertshell.language.assembly import assemble
from expertshell.language.syntax import Source, Statement, parse_statements
from expertshell.model.base import RuleBase
from expertshell.model.collection import without_collection
from expertshell.model.errors import FileError, LimitError, RuleError

MAX_INCLUDE_DEPTH = 50
TREE_SUFFIXES = (".yaml", ".yml")
JSON_SUFFIX = ".json"


@without_collection()
def read_base(*sources: Source) -> RuleBase:
    """One base from one or more texts. Each one's name says where its includes are looked for."""
    seen = {Path(source.name).resolve() for source in sources}
    first, *others = sources
    if first.name.lower().endswith(JSON_SUFFIX):
        from expertshell.language.json_reader import StoredBase

        return StoredBase(first).base([x for other in others for x in _expand(other, [], seen)])
    statements = [x for source in sources for x in _expand(source, [], seen)]
    return assemble(statements, first.header())


def _expand(source: Source, including: list[Path], seen: set[Path]) -> list[Statement]:
    """The statements of a file, with those of each included file in the place of its INCLUDE."""
    if source.name.lower().endswith(TREE_SUFFIXES):
        from expertshell.language.trees import tree_statements  # spares rule files PyYAML's import

        return tree_statements(source)
    if source.name.lower().endswith(JSON_SUFFIX):
        from expertshell.language.json_reader import StoredBase

        return StoredBase(source).statements
    including = [*including, Path(source.name).resolve()]
    statements = []
    for statement in parse_statements(source):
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
            statements += _expand(included, including, seen)
    return statements
