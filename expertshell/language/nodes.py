"""YAML as nodes, in which every scalar is still text and knows its line."""

import re
from typing import Any, NamedTuple

import yaml

from expertshell.language.diagnosis import FENCE_HINT
from expertshell.language.syntax import Phrase
from expertshell.model.errors import LimitError, RuleError, Span
from expertshell.model.names import Vocabulary, suggestion
from expertshell.model.nesting import MAX_DEPTH

# Of a case, once its aliases are expanded.
MAX_VALUES = 5_000_000

# Only if they enclose the whole scalar: `“Big” or small?` is plain text.
_CURLY = re.compile(
    r"""(?:[“„”]([^“”\n]*)[”“]|«([^«»\n]*)»|‘([^‘\n]*?)’|“([^“”"\n]*)")(?= *[:,\]}#\n\0])"""
)
_HINTS = {  # by a part of PyYAML's complaint
    "no whole character": "Correct the escape, or type the character itself.",
    "alias": "Define it above, with & before its name.",
    "'\\t'": "Indent with spaces, not tabs.",
    "'`'": FENCE_HINT,
    "another document": "Remove this line, and keep all in one document.",
    "special characters": "Delete it, or type the line again.",
    "": 'Indent with spaces, and quote text that starts with a sign or holds a colon: "> 60".',
}


class _Loader(yaml.BaseLoader):
    """Takes curly quotes as quotes, and a tab that does not indent as a space."""

    def __init__(self, text: str) -> None:
        if "\t" in text:
            text = re.sub(r"(?m)(^[ \t]*+(?=[^#\n]))|\t", lambda x: x[1] or (x[0] and " "), text)
        super().__init__(text)

    def scan_plain(self) -> yaml.ScalarToken:
        if not (quoted := _CURLY.match(self.buffer, self.pointer)):
            return super().scan_plain()
        start = self.get_mark()
        self.forward(len(quoted[0]))
        return yaml.ScalarToken(quoted[quoted.lastindex or 0], False, start, self.get_mark(), '"')

    def scan_flow_scalar(self, style: str) -> yaml.ScalarToken:
        """JSON escapes an emoji as two halves, which PyYAML would leave apart."""
        start = self.get_mark()
        try:
            token: yaml.ScalarToken = super().scan_flow_scalar(style)
            token.value = token.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except ValueError, OverflowError:
            problem = "an escape here stands for no whole character"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=start) from None
        return token


class _Part(NamedTuple):
    value: Any
    size: int
    depth: int


def read_document(text: str) -> Any:
    """Dicts, lists and strings: `no`, `on` and `010` stay as typed. `~` is None."""
    read: dict[int, _Part] = {}  # an alias is read once, however often it is used

    def part(node: yaml.Node, above: int) -> _Part:
        if isinstance(node, yaml.ScalarNode):
            return _Part(None if node.value == "~" and not node.style else node.value, 1, 0)
        if id(node) not in read and above < MAX_DEPTH:
            is_list = isinstance(node, yaml.SequenceNode)
            inner = items_of(node) if is_list else [item for _, item in pairs_of(node)]
            parts = [part(item, above + 1) for item in inner]
            items = [x.value for x in parts]
            keys = () if is_list else (scalar(key).text for key, _ in node.value)
            read[id(node)] = _Part(
                items if is_list else dict(zip(keys, items, strict=True)),
                1 + sum(x.size for x in parts),
                1 + max((x.depth for x in parts), default=0),
            )
        if id(node) not in read or above + read[id(node)].depth > MAX_DEPTH:
            message = f"this is nested more than {MAX_DEPTH} deep"
            raise LimitError(message, "Write a line like income: 30000.", at(node).error("").span)
        if read[id(node)].size > MAX_VALUES:
            message = f"its aliases expand to more than {MAX_VALUES:,} values"
            raise LimitError(message, "Put the facts in a table.", at(node).error("").span)
        return read[id(node)]

    return part(compose(text), 0).value


def compose(text: str) -> yaml.Node:
    try:
        node: yaml.Node | None = yaml.compose(text, Loader=_Loader)
    except yaml.YAMLError as error:
        raise _yaml_error(error, text) from None
    except RecursionError:
        raise LimitError("this is nested too deep", "Split it up.", Span("", 1)) from None
    if node is None:
        raise RuleError("the file is empty", "Write key: value pairs in it.", Span("", 1))
    return node


def _yaml_error(error: yaml.YAMLError, text: str) -> RuleError:
    mark = getattr(error, "problem_mark", None)
    problem = getattr(error, "problem", None) or str(error).splitlines()[0]
    hint = next(hint for part, hint in _HINTS.items() if part in problem)
    if mark:
        return RuleError(problem, hint, Span("", mark.line + 1, mark.column + 1))
    return RuleError(
        problem, hint, Span("", text.count("\n", 0, getattr(error, "position", 0)) + 1)
    )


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
