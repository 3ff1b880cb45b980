"""A base stored as JSON. Each entry becomes a statement, and is checked as in a rule file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from expertshell.language.assembly import assemble
from expertshell.language.json_nodes import NodeReader, value
from expertshell.language.json_objects import Numeral, Object, read_objects
from expertshell.language.json_printer import FORMAT, VERSION, is_unedited
from expertshell.language.printer import print_base
from expertshell.language.syntax import Phrase, Source, Statement, parse_statements
from expertshell.model.base import RuleBase
from expertshell.model.domains import TYPE_NAMES, Unlisted
from expertshell.model.errors import Error, RuleError, Span
from expertshell.model.rules import Role

_SECTIONS = ("attributes", "relations", "facts", "voters", "rules")
_TYPE = ("type", "from", "to")
_CHOICE = ("type", "values", "ordered", "unlisted")
_KEYWORDS = {"input": "ask", "derived": "derive", "goal": "goal"}
# The keys that hold one token: the clause that each makes, and its type.
_DETAILS = {"question": ("question", str), "cost": ("cost", Numeral), "policy": ("policy", str)}
_REMARKS = {
    "name": ("label", str),
    "priority": ("priority", Numeral),
    "certainty": ("certainty", Numeral),
    "because": ("because", str),
}


class StoredBase:
    def __init__(self, source: Source) -> None:
        self._source = source
        with source.blamed():
            top = _document(source.text)
            self._header = _header(top, source.text)
            attributes, relations, facts, voters, rules = (
                top.entries(x, Object) for x in _SECTIONS
            )
            self._nodes = NodeReader(
                attribute=_names(attributes), relation=_names(relations), voter=_names(voters)
            )
            self._undeclared = {
                entry["name"]
                for entry in attributes + relations
                if "declared" in entry and not entry.take("declared", bool)
            }
            phrases = [*map(self._attribute, attributes), *map(_relation, relations)]
            phrases += [*map(self._fact, facts), *map(_voter, voters)]
            self.statements = [Statement(phrase, source) for phrase in phrases]
            self.statements += self._rules(rules)

    def base(self, more: Sequence[Statement]) -> RuleBase:
        """A name stays undeclared only if a rule file that left it out would mean the same."""
        base = assemble([*self.statements, *more], self._header)
        if not self._undeclared:
            return base
        attributes, relations = map(self._marked, (base.attributes, base.relations))
        bare = replace(base, attributes=attributes, relations=relations)
        with suppress(Error):
            printed = assemble(parse_statements(Source("", print_base(bare))))
            if _meaning(printed) == _meaning(bare):
                return bare
        return base

    def _marked(self, entries: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(
            replace(x, declared=x.declared and x.name not in self._undeclared) for x in entries
        )

    def _attribute(self, entry: Object) -> Phrase:
        kind = _type(entry, ["name", "role", "formula", "declared", *_DETAILS])
        details = _clauses(entry, _DETAILS)
        if "formula" in entry:
            details.append(entry.phrase("formula", self._nodes.node(entry["formula"], entry)))
        return _declaration(entry, _KEYWORDS[entry.word("role", Role)], *kind, *details)

    def _fact(self, entry: Object) -> Phrase:
        entry.expect(["relation", "args"])
        values = (value(given, entry) for given in entry.take("args", list))
        call = entry.phrase("call", self._nodes.name(entry, "relation"), *values)
        return entry.phrase("fact", entry.token("FACT"), call)

    def _rules(self, entries: list[Object]) -> Iterator[Statement]:
        heard = set()
        for voter, group in groupby(entries, self._voter_of):
            rules = list(group)
            if voter and voter in heard:
                raise rules[0].place.error(f"the rules of {voter} are apart", "List them together.")
            heard.add(voter)
            yield from (Statement(self._rule(x), self._source, voter) for x in rules)

    def _voter_of(self, rule: Object) -> str:
        return self._nodes.name(rule, "voter").text if "voter" in rule else ""

    def _rule(self, entry: Object) -> Phrase:
        entry.expect(["voter", "if", "then", "support", *_REMARKS])
        then = entry.take("then", Object)
        if "relation" in then:
            conclusion = self._nodes.node(then, entry)
        else:
            then.expect(["attribute", "value"])
            name, given = self._nodes.name(then, "attribute"), then.take("value")
            sign = then.token("COMPARATOR", "=")
            conclusion = then.phrase("comparison", name, sign, self._nodes.node(given, then))
        if "if" in entry:
            premise = entry.phrase("premise", self._nodes.node(entry["if"], entry))
        else:
            premise = entry.token("OTHERWISE")
        remarks = _clauses(entry, _REMARKS) + ([_support(entry)] if "support" in entry else [])
        return entry.phrase("rule", premise, then.phrase("conclusion", conclusion), *remarks)


def _document(text: str) -> Object:
    top = read_objects(text)
    if not isinstance(top, Object) or top.get("format") != FORMAT:
        hint = f'A stored base starts with "format": "{FORMAT}", as export --to json writes it.'
        raise RuleError("this JSON is not a rule base", hint, Span("", 1))
    if (version := top.take("version", Numeral)) != str(VERSION):
        message = f"this is version {version} of the format, but only {VERSION} can be read"
        raise top.place.error(message, "Upgrade expertshell.")
    top.expect(["format", "version", "checksum", "comment", *_SECTIONS])
    return top


def _header(top: Object, text: str) -> str:
    """A broken seal goes into the comment, so that saving the base again cannot mend it."""
    lines = top.entries("comment", str)
    if "checksum" in top and not is_unedited(text, seal := top.take("checksum", str)):
        lines = [*lines, f"Checksum: {seal}, which shows whether it was edited"]
    return top.checked("\n".join(lines))


def _meaning(base: RuleBase) -> tuple[object, ...]:
    return base.attribute, base.relation, base.rules


def _names(entries: list[Object]) -> dict[str, None]:
    return dict.fromkeys(entry.take("name", str) for entry in entries)


def _clauses(entry: Object, keys: Mapping[str, tuple[str, type]]) -> list[Phrase]:
    return [
        entry.phrase(clause, value(entry.take(key, kind), entry))
        for key, (clause, kind) in keys.items()
        if key in entry
    ]


def _declaration(entry: Object, keyword: str, *clauses: Phrase) -> Phrase:
    name = entry.token("NAME", entry["name"])
    return entry.phrase("declaration", entry.token("ROLE", keyword), name, *clauses)


def _type(entry: Object, other_keys: list[str]) -> list[Phrase]:
    name = entry.word("type", ["choice", *TYPE_NAMES])
    entry.expect([*other_keys, *(_CHOICE if name == "choice" else _TYPE)])
    if name != "choice":
        ends = {"from": "low", "to": "high"}
        bounds = (entry.phrase(ends[x], value(entry[x], entry)) for x in ends if x in entry)
        return [entry.phrase("choices", entry.token("WORD", name)), *bounds]
    values = [value(given, entry) for given in entry.take("values", list)]
    is_ordered = "ordered" in entry and entry.take("ordered", bool)
    if len(values) <= is_ordered:
        raise entry.place.error('"values" lists too few', "Give one, or two to be ordered.")
    unlisted = entry.word("unlisted", Unlisted) if "unlisted" in entry else Unlisted.ERROR
    ending = [] if unlisted == Unlisted.ERROR else [entry.token("WORD", unlisted)]
    items = entry.phrase("ordering" if is_ordered else "choices", *values)
    return [items, *(entry.phrase("unlisted", word) for word in ending)]


def _relation(entry: Object) -> Phrase:
    entry.expect(["name", "role", "places", "declared"])
    places = []
    for place in entry.entries("places", Object):
        name = place.token("VARIABLE", "?" + (place.take("name", str) if "name" in place else ""))
        places.append(place.phrase("place", name, *_type(place, ["name"])))
    if not places:
        raise entry.place.error(f"{entry['name']} has no arguments", 'List them under "places".')
    role = entry.word("role", Role)
    keyword = "relation" if role == Role.INPUT else _KEYWORDS[role]
    return _declaration(entry, keyword, entry.phrase("places", *places))


def _voter(entry: Object) -> Phrase:
    entry.expect(["name", "weight"])
    name = entry.token("STRING", entry.take("name", str))
    weight = _clauses(entry, {"weight": ("weight", Numeral)})
    return entry.phrase("voter", entry.token("VOTER"), name, *weight)


def _support(rule: Object) -> Phrase:
    if isinstance(mean := rule["support"], Object):
        mean.expect(["n", "mean"])
        pairs = [(mean, key, mean.take(key, Numeral)) for key in mean]
    else:
        counts = rule.entries("support", Object)
        for count in counts:
            count.expect(["value", "count"])
        pairs = [(x, x.take("value"), x.take("count", Numeral)) for x in counts]
    return rule.phrase(
        "support", *(x.phrase("count", value(y, x), value(z, x)) for x, y, z in pairs)
    )
