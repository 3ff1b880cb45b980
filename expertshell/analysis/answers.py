"""The answers that a space of cases offers: for two bases, those that both accept."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import z3

from expertshell.analysis.candidates import candidate_facts, denied_facts
from expertshell.analysis.clock import UnsureError
from expertshell.analysis.landmarks import Landmarks, is_open, strangers
from expertshell.analysis.logic import Amount
from expertshell.analysis.space import Space, concrete
from expertshell.analysis.witnesses import Runner
from expertshell.engine import estimates
from expertshell.model.bindings import variables_in
from expertshell.model.conditions import Constant, Membership, walk
from expertshell.model.domains import Choice, Date, Number, Unlisted, whole_if_possible
from expertshell.model.errors import InputError
from expertshell.model.rules import Attribute
from expertshell.model.values import Value

_MOST_FROM_FACTS = 200


class Answers:
    """Text has endless values, but only those that the rules name, and a few strangers, differ."""

    def __init__(self, *runners: Runner, extra: Iterable[Value] = ()) -> None:
        self._runners = runners
        self._extra = list(extra)
        self.landmarks = Landmarks.of(*(runner.base for runner in runners))
        self.has_variables = bool(variables_in(*self.landmarks.other_nodes))
        self.readers: dict[str, list[Attribute]] = {}
        for runner in runners:
            for name, key in runner.keys.items():
                self.readers.setdefault(key, []).append(runner.base.inputs[name])

    def fill(self, space: Space) -> None:
        for key, attributes in self.readers.items():
            domains: list[Any] = [attribute.domain for attribute in attributes]
            if {type(domain) for domain in domains} in ({Number}, {Date}):
                low, high = max(x.low for x in domains), min(x.high for x in domains)
                is_shared, words = low <= high, None
                first = replace(attributes[0], domain=type(domains[0])(low, high))
            else:
                first, words = attributes[0], self._accepted(attributes)
                is_shared = bool(words)
            if not is_shared:
                raise UnsureError(f"no answer to {key} suits both")
            space.ask(key, first, words)
        for runner in self._runners:
            if runner.given is None:
                space.facts |= {fact: space.flag() for fact in candidate_facts(runner.base)}
                space.denied |= denied_facts(runner.base)

    def roundable(self, keys: Iterable[str]) -> list[str]:
        """All but the choices: a number on a list is a word, and the next to it may be on none."""
        readers = self.readers
        return [x for x in keys if not any(type(y.domain) is Choice for y in readers.get(x, ()))]

    def words(self, attribute: Attribute) -> list[Value]:
        listed = list(estimates.classes(attribute.domain))
        if not is_open(attribute):
            return listed
        is_input = any(attribute in readers for readers in self.readers.values())
        if attribute.name in self.landmarks.entangled or not is_input:
            return listed + self._all_words
        own = listed + list(self.landmarks.constants[attribute.name]) + self._extra
        return own + self._all_words[-1:]

    def offered(self, attributes: list[Attribute]) -> list[Value]:
        """The words that any of these tells apart, and those that only one may overlook."""
        words = [word for attribute in attributes for word in self.words(attribute)]
        domains = [attribute.domain for attribute in attributes]
        if len(set(domains)) > 1 and any(
            isinstance(domain, Choice) and domain.unlisted is Unlisted.UNKNOWN for domain in domains
        ):
            words += self._all_words[-1:]
        return words

    @staticmethod
    def constant(amount: Amount) -> Value | None:
        is_fixed = z3.is_rational_value(amount.term) or z3.is_int_value(amount.term)
        return whole_if_possible(concrete(amount.term)) if is_fixed else None

    def _accepted(self, attributes: list[Attribute]) -> list[Value]:
        readings: dict[tuple[Any, ...], Value] = {}
        for word in self.offered(attributes):
            with suppress(InputError):
                readings.setdefault(tuple(x.read(word) for x in attributes), word)
        return [word for read, word in readings.items() if set(read) != {None}]

    def _words_in_facts(self) -> Iterator[Value]:
        for runner in self._runners:
            yield from (value for fact in runner.base.facts for value in fact.values)
            for extension in runner.given.relations.values() if runner.given else ():
                yield from (value for row in extension.certain.origins for value in row)

    @cached_property
    def _all_words(self) -> list[Value]:
        """Words that are compared with one another need a stranger each."""
        attributes = [x for runner in self._runners for x in runner.base.attributes]
        terms = [x for runner in self._runners for rule in runner.base.rules for x in rule.terms]
        nodes = [x for node in self.landmarks.other_nodes for x in walk(node)] + terms
        words: list[Any] = [x.value for x in nodes if isinstance(x, Constant)] + self._extra
        words += [value for x in nodes if isinstance(x, Membership) for value in x.values]
        words += islice(dict.fromkeys(self._words_in_facts()), _MOST_FROM_FACTS)
        for attribute in attributes:
            if not isinstance(attribute.domain, Number | Date):
                words += estimates.classes(attribute.domain)
                words += self.landmarks.constants[attribute.name]
        entangled = sum(is_open(x) and x.name in self.landmarks.entangled for x in attributes)
        words = list(dict.fromkeys(word for word in words if not isinstance(word, bool)))
        return words + strangers(words, entangled + 1)[::-1]
