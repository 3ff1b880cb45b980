"""Expert trees in YAML. Each path becomes one rule, as if it had been written in a rule file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import yaml

from expertshell.language import branches
from expertshell.language.branches import Key, phrase_at
from expertshell.language.nodes import at, compose, fields_of, pairs_of, scalar
from expertshell.language.syntax import Phrase, Source, Statement, parse_phrases
from expertshell.model.errors import Error, LimitError
from expertshell.model.names import fold

MAX_DEPTH = 100
MAX_PATHS = 100_000

_TOP = ("goal", "tree", "types", "subtrees")
_FORK = ("ask", "test", "question", "cost", "branches")
_LEAF = ("then", "formula", "because", "support")


@dataclass
class _Question:
    """All that the tree says about one attribute, wherever it asks it."""

    name: Phrase
    details: dict[str, Phrase] = field(default_factory=dict)
    keys: list[Key] = field(default_factory=list)


class _Fork(NamedTuple):
    subject: Phrase  # the name asked, or the condition tested
    is_test: bool
    keys: list[Key]
    subtrees: list[_Fork | _Leaf]
    paths: int
    depth: int


class _Leaf(NamedTuple):
    value: Phrase
    remarks: tuple[Phrase, ...]
    paths: int = 1
    depth: int = 0


def tree_statements(source: Source) -> list[Statement]:
    with source.blamed():
        top = fields_of(compose(source.text), _TOP, required=("goal", "tree"))
        reader = _TreeReader(scalar(top["goal"], "NAME"))
        tree = reader.subtree(top["tree"], ())
        types = pairs_of(top["types"]) if "types" in top else []
        declarations = reader.declarations({scalar(k).text: v for k, v in types})
        return [Statement(phrase, source, implied=True) for phrase in declarations] + [
            Statement(phrase, source) for phrase in reader.rules(tree, ())
        ]


class _TreeReader:
    def __init__(self, goal: Phrase) -> None:
        self.goal = goal
        self.outcomes: list[Phrase] = []
        self.questions: dict[str, _Question] = {}
        self.measured: set[str] = set()  # the attributes that are numbers or dates
        self._read: dict[int, _Fork | _Leaf] = {}  # an alias is read once, however often it is used

    def subtree(self, node: yaml.Node, above: tuple[yaml.Node, ...]) -> _Fork | _Leaf:
        if any(node is ancestor for ancestor in above):
            raise at(node).error("this subtree contains itself", "Remove the alias inside it.")
        if len(above) > MAX_DEPTH:
            raise _too_large(node)
        if id(node) not in self._read:
            is_fork = isinstance(node, yaml.MappingNode) and not any(
                fold(str(key.value)) in ("then", "formula") for key, _ in node.value
            )
            self._read[id(node)] = self._fork(node, above) if is_fork else self._leaf(node)
        subtree = self._read[id(node)]
        if subtree.depth + len(above) > MAX_DEPTH or subtree.paths > MAX_PATHS:
            raise _too_large(node)
        return subtree

    def _leaf(self, node: yaml.Node) -> _Leaf:
        fields = fields_of(node, _LEAF) if isinstance(node, yaml.MappingNode) else {"then": node}
        remarks = []
        if "because" in fields:
            remarks.append(phrase_at("because", scalar(fields["because"])))
        if "support" in fields:
            pairs = pairs_of(fields["support"])
            counts = [phrase_at("count", scalar(k), branches.number(scalar(v))) for k, v in pairs]
            remarks.append(at(fields["support"], "support")._replace(parts=tuple(counts)))
        if "formula" in fields:
            return _Leaf(_embedded(fields["formula"], "GOAL x = ")[-1].parts[0], tuple(remarks))
        self.outcomes.append(scalar(fields["then"]))
        return _Leaf(self.outcomes[-1], tuple(remarks))

    def _fork(self, node: yaml.Node, above: tuple[yaml.Node, ...]) -> _Fork:
        fields = fields_of(node, _FORK + _LEAF[:1], required=("branches",))
        if ("ask" in fields) == ("test" in fields):
            raise at(node).error("this needs one of ask and test", "Add ask: and a name.")
        pairs = pairs_of(fields["branches"])
        if not pairs:
            raise at(fields["branches"]).error("there are no branches", "Add answer: outcome.")
        keys = [_key(key) for key, _ in pairs]
        if "test" in fields:
            subject = _embedded(fields["test"], "GOAL x = ")[-1].parts[0]
        else:
            subject = self._question(fields, keys).name
        subtrees = [self.subtree(subtree, (*above, node)) for _, subtree in pairs]
        paths, depth = sum(x.paths for x in subtrees), 1 + max(x.depth for x in subtrees)
        return _Fork(subject, "test" in fields, keys, subtrees, paths, depth)

    def _question(self, fields: dict[str, yaml.Node], keys: list[Key]) -> _Question:
        name = scalar(fields["ask"], "NAME")
        if fold(name.text) == fold(self.goal.text):
            raise name.error(f"the tree asks for its own goal, {name.text}", "Rename one of them.")
        question = self.questions.setdefault(fold(name.text), _Question(name))
        question.keys += keys
        for kind in "question", "cost":
            if kind in fields:
                given = scalar(fields[kind])
                detail = phrase_at(kind, branches.number(given) if kind == "cost" else given)
                question.details.setdefault(kind, detail)
        return question

    def declarations(self, types: dict[str, yaml.Node]) -> Iterator[Phrase]:
        """The inputs, then the goal, each with its stated type or the one its branches show."""
        stated = {fold(name): _embedded(node, "ASK x: ")[2:] for name, node in types.items()}
        for name, node in types.items():
            if fold(name) != fold(self.goal.text):
                self.questions.setdefault(fold(name), _Question(at(node, "NAME", name)))
        for key, question in self.questions.items():
            kind = stated.get(key) or branches.implied_type(question.keys, question.name)
            yield self._declaration("ASK", question.name, (*kind, *question.details.values()))
        outcomes = branches.choices(self.outcomes) if self.outcomes else None
        implied = (
            outcomes or phrase_at("choices", self.goal._replace(kind="WORD", text="number")),
        )
        yield self._declaration("GOAL", self.goal, stated.get(fold(self.goal.text)) or implied)

    def _declaration(self, role: str, name: Phrase, clauses: tuple[Phrase, ...]) -> Phrase:
        if branches.is_measure(clauses[0]):
            self.measured.add(fold(name.text))
        return phrase_at("declaration", name._replace(kind="ROLE", text=role), name, *clauses)

    def rules(self, tree: _Fork | _Leaf, path: tuple[Phrase, ...]) -> Iterator[Phrase]:
        if isinstance(tree, _Leaf):
            yield self._rule(tree, path)
            return
        if tree.is_test:
            tests = branches.truth_tests(tree.subject, tree.keys)
        elif fold(tree.subject.text) in self.measured:
            tests = branches.range_tests(tree.subject, tree.keys)
        else:
            tests = branches.choice_tests(tree.subject, tree.keys)
        for test, subtree in zip(tests, tree.subtrees, strict=True):
            yield from self.rules(subtree, (*path, test))

    def _rule(self, leaf: _Leaf, path: tuple[Phrase, ...]) -> Phrase:
        value = leaf.value
        if value.kind == "STRING" and fold(self.goal.text) in self.measured:
            value = branches.measure(value) or value
        conclusion = phrase_at("conclusion", branches.comparison(self.goal, "=", value))
        premise = [phrase_at("premise", phrase_at("all", *path))] if path else []
        return value._replace(kind="rule", parts=(*premise, conclusion, *leaf.remarks))


def _too_large(node: yaml.Node) -> LimitError:
    message = f"a tree may be {MAX_DEPTH} questions deep and have {MAX_PATHS:,} paths"
    return LimitError(message, "Split it into several.", at(node).error("").span)


def _key(node: yaml.Node) -> Key:
    if isinstance(node, yaml.SequenceNode) and node.value:
        return Key(tuple(map(scalar, node.value)))
    return branches.read_key(scalar(node), quoted=bool(getattr(node, "style", None)))


def _embedded(node: yaml.Node, opening: str) -> tuple[Phrase, ...]:
    """The parts of the declaration that a scalar completes, all placed at that scalar."""
    place = scalar(node)

    def moved(phrase: Phrase) -> Phrase:
        parts = tuple(map(moved, phrase.parts))
        return phrase._replace(line=place.line, column=place.column, parts=parts)

    try:
        statement, *extra = parse_phrases(opening + place.text)
    except Error as error:
        raise place.error(error.message, error.hint) from None
    if extra:
        raise place.error("there is more here than one expression", "Remove the rest.")
    return moved(statement).parts
