"""The layout of a file of test cases, before any rules give its words a meaning."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import yaml

from expertshell.language.nodes import at, compose, fields_of, pairs_of, scalar
from expertshell.language.syntax import Source
from expertshell.model.errors import InputError, LimitError
from expertshell.model.names import fold

NULLS = ("~", "null")  # YAML's own words for "no value"

_KEYS = ("name", "inputs", "facts", "withdrawn", "expect")
_ASPECTS = ("value", "status", "rule", "scores", "within", "includes", "excludes")
_FORMS = {"inputs": "{income: 30000}", "expect": "{credit: deny}"}
_MERGE = "<<"
_MAX_MERGE_DEPTH = 50

Pairs = dict[str, tuple[yaml.Node, yaml.Node]]  # a key's node and its value's, by the key's text


class WrittenCase(NamedTuple):
    name: str
    node: yaml.Node
    inputs: list[tuple[yaml.Node, yaml.Node]]
    facts: yaml.Node | None
    withdrawn: yaml.Node | None
    expect: list[tuple[yaml.Node, dict[str, yaml.Node]]]  # each name, with what is expected of it


def written_cases(source: Source) -> list[WrittenCase]:
    with source.blamed():
        listed, merged = case_list(source.text), _Merger()
        items = listed.value if listed else []
        return [_case(node, number, merged) for number, node in enumerate(items, 1)]


def case_list(text: str) -> yaml.SequenceNode | None:
    """The list that the file is, or that it has under `cases`. None if it is still to be begun."""
    if all(line.strip() == "---" or line.lstrip()[:1] in "#" for line in text.split("\n")):
        return None
    node = compose(text)
    if isinstance(node, yaml.MappingNode) and not any(x.value in _KEYS for x, _ in node.value):
        node = fields_of(node, ("cases",), ("cases",))["cases"]
    if _is_blank(node):
        return None
    if not isinstance(node, yaml.SequenceNode):
        raise at(node).error("expected a list of cases here", "Start each case with a dash.")
    return node


def _is_blank(node: yaml.Node) -> bool:
    return is_plain(node) and fold(node.value) in ("", *NULLS)


def is_plain(node: yaml.Node) -> bool:
    """Whether it is one value without quotes. Only such a one can say "don't know"."""
    return isinstance(node, yaml.ScalarNode) and not node.style


@contextmanager
def blaming(node: yaml.Node) -> Iterator[None]:
    """Place at this node the errors of readers that know nothing of files."""
    try:
        yield
    except InputError as error:
        raise error.at(error.span or at(node).error("").span) from None


def _case(node: yaml.Node, number: int, merged: _Merger) -> WrittenCase:
    if not isinstance(node, yaml.MappingNode):
        raise at(node).error("this is not a case", "Give it inputs: and expect:, as pairs.")
    own = yaml.MappingNode(node.tag, list(merged.pairs(node).values()), node.start_mark)
    fields = {key: x for key, x in fields_of(own, _KEYS).items() if not _is_blank(x)}
    name = scalar(fields["name"]).text if "name" in fields else f"case {number}"
    for key, form in _FORMS.items():
        if key in fields and not isinstance(fields[key], yaml.MappingNode):
            hint = f"Write {key}: {form}, or one pair a line, without dashes."
            raise at(fields[key]).error(f"{key} must map names to values", hint)
    inputs, expected = (
        list(merged.pairs(fields[key]).values()) if key in fields else [] for key in _FORMS
    )
    _refuse_cut_numbers([*inputs, *expected])
    if not expected:
        raise at(node).error("this case expects nothing", "Add a line like expect: {credit: deny}.")
    expect = [(key, _aspects(value)) for key, value in expected]
    return WrittenCase(name, node, inputs, fields.get("facts"), fields.get("withdrawn"), expect)


def _refuse_cut_numbers(pairs: list[tuple[yaml.Node, yaml.Node]]) -> None:
    """To YAML, `{income: 30,000}` has a second key, without a value."""
    for key, value in pairs:
        if re.fullmatch(r"[0-9.]+", key.value) and is_plain(value) and not value.value:
            message = f"the comma before {key.value} cuts a number in two"
            raise at(key).error(message, "Write it like 30000 or 0.4.")


def _aspects(node: yaml.Node) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        return {"value": node}
    aspects = fields_of(node, _ASPECTS)
    for name, value in aspects.items():
        if name != "value" and not value.value:
            raise at(value).error(f"{name} is empty", "Fill it in, or remove it.")
    if not aspects.keys() - {"within"}:
        raise at(node).error("this expects nothing", "Give a value or a status.")
    return aspects


class _Merger:
    """YAML's `<<: *other`, by which one case varies another. A mapping's own keys win."""

    def __init__(self) -> None:
        self._merged: dict[int, Pairs] = {}

    def pairs(self, node: yaml.Node, depth: int = 0) -> Pairs:
        if depth > _MAX_MERGE_DEPTH:
            message = f"this merges itself, or more than {_MAX_MERGE_DEPTH} others in a chain"
            raise LimitError(message, "Merge one that is written above.", at(node).error("").span)
        if id(node) not in self._merged:
            own = {scalar(key).text: (key, value) for key, value in pairs_of(node)}
            others = own.pop(_MERGE)[1] if _MERGE in own else None
            listed = others.value if isinstance(others, yaml.SequenceNode) else [others]
            for other in filter(None, listed):
                given = set(map(fold, own))
                own |= {
                    k: v for k, v in self.pairs(other, depth + 1).items() if fold(k) not in given
                }
            self._merged[id(node)] = own
        return self._merged[id(node)]
