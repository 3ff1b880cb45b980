"""YAML as nodes, in which every scalar is still text and knows its line."""

from typing import Any

import yaml

from expertshell.language.syntax import Phrase
from expertshell.model.errors import LimitError, RuleError, Span
from expertshell.model.names import Vocabulary, suggestion

MAX_VALUES = 5_000_000  # once aliases are expanded


def read_document(text: str) -> Any:
    """Dicts, lists and strings: `no`, `on` and `010` stay as typed. `~` is None."""
    read: dict[int, tuple[Any, int]] = {}

    def value(node: yaml.Node) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return None if node.value == "~" and not node.style else node.value
        if id(node) not in read:
            is_list = isinstance(node, yaml.SequenceNode)
            inner = items_of(node) if is_list else [item for _, item in pairs_of(node)]
            items = list(map(value, inner))
            size = sum(read.get(id(item), (None, 1))[1] for item in inner)
            if size > MAX_VALUES:
                message = f"its aliases expand to more than {MAX_VALUES:,} values"
                raise LimitError(message, "Put the facts in a table.", at(node).error("").span)
            keys = () if is_list else (scalar(key).text for key, _ in node.value)
            read[id(node)] = items if is_list else dict(zip(keys, items, strict=True)), size
        return read[id(node)][0]

    return value(compose(text))


def compose(text: str) -> yaml.Node:
    try:
        node: yaml.Node | None = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise _yaml_error(error) from None
    except RecursionError:
        raise LimitError("this is nested too deep", "Split it up.", Span("", 1)) from None
    if node is None:
        raise RuleError("the file is empty", "Write key: value pairs in it.", Span("", 1))
    return node


def _yaml_error(error: yaml.YAMLError) -> RuleError:
    mark = getattr(error, "problem_mark", None)
    problem = getattr(error, "problem", None) or str(error).splitlines()[0]
    hint = 'Indent with spaces, and quote text that starts with a sign or holds a colon: "> 60".'
    if "alias" in problem:
        hint = "Define it above, with & before its name."
    return RuleError(problem, hint, Span("", mark.line + 1, mark.column + 1) if mark else Span(""))


def at(node: yaml.Node, kind: str = "", text: str = "") -> Phrase:
    return Phrase(kind, text, node.start_mark.line + 1, node.start_mark.column + 1)


def scalar(node: yaml.Node, kind: str = "STRING") -> Phrase:
    if not isinstance(node, yaml.ScalarNode):
        raise at(node).error("expected one value here", "Write it on the line of its key.")
    if not node.value.strip():
        raise at(node).error("a value is missing here", "Write it after the colon.")
    return at(node, kind, node.value.strip())


def items_of(node: yaml.Node) -> list[yaml.Node]:
    """A list's items. In `[isa(a, brick)]` YAML cuts the fact at its comma: here it is whole."""
    items: list[yaml.Node] = []
    is_cut = False
    for item in node.value:
        if is_cut and isinstance(item, yaml.ScalarNode):
            first = items.pop()
            item = yaml.ScalarNode(first.tag, f"{first.value}, {item.value}", first.start_mark)
        items.append(item)
        is_plain = isinstance(item, yaml.ScalarNode) and not item.style
        is_open = is_plain and "(" in item.value and ")" not in item.value
        is_cut = is_open and getattr(node, "flow_style", False)
    return items


def pairs_of(node: yaml.Node) -> list[tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise at(node).error("expected key: value pairs here", "Write one a line, without dashes.")
    seen: dict[str, yaml.Node] = {}
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode) and seen.setdefault(key.value, key) is not key:
            first = at(seen[key.value]).line
            raise at(key).error(f"{key.value} is repeated", f"It is also at line {first}.")
    return list(node.value)


def fields_of(
    node: yaml.Node, allowed: tuple[str, ...], required: tuple[str, ...] = ()
) -> dict[str, yaml.Node]:
    fields: dict[str, yaml.Node] = {}
    for key, value in pairs_of(node):
        word = scalar(key)
        name = Vocabulary(allowed).find(word.text)
        if name is None:
            raise word.error(f"{word.text} is not a key here", suggestion(word.text, allowed))
        if fields.setdefault(name, value) is not value:
            raise word.error(f"{word.text} is repeated", "Remove one.")
    for name in required:
        if name not in fields:
            raise at(node).error(f"{name} is missing", f"Add {name}: here.")
    return fields
