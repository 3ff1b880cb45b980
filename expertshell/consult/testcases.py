"""Test cases, read against the rules that they test. Every slip is an error at its line."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from expertshell.consult.casefiles import typed_row
from expertshell.consult.consultation import Case, Consultation
from expertshell.consult.expectations import Expectation, Roughly
from expertshell.consult.result import Result
from expertshell.consult.testfiles import NULLS, WrittenCase, blaming, is_plain, written_cases
from expertshell.consult.typed import is_fact, is_listed, typed_answer
from expertshell.engine.cases import Answer, overlooked, read_answer
from expertshell.engine.facts import Row
from expertshell.engine.memory import Status
from expertshell.engine.program import Program
from expertshell.engine.supply import respelt
from expertshell.language.facts import typed_fact
from expertshell.language.nodes import at, items_of, pairs_of, scalar
from expertshell.language.printer import fact_text
from expertshell.language.syntax import Source
from expertshell.model.domains import Choice, Unlisted
from expertshell.model.errors import InputError, Notice, Span
from expertshell.model.names import Vocabulary, fold, listing, misspelling_of, suggestion
from expertshell.model.rules import Attribute
from expertshell.model.values import Value, is_gap, read_number, show


@dataclass(frozen=True)
class TestCase:
    name: str
    span: Span
    given: Case
    expectations: tuple[Expectation, ...]


def read_test_cases(program: Program, source: Source) -> list[TestCase]:
    reader = CaseReader(program, source)
    cases = list(map(reader.case, written_cases(source)))
    if reader.unused:
        note = f"{source.name}: the learned rules do not test {listing(reader.unused, 'or')}"
        warnings.warn(note, Notice, stacklevel=4)
    return cases


def run_case(program: Program, case: Case) -> Result:
    """As `run` decides it: an input that is not given is "don't know"."""
    talk = Consultation(program)
    talk.adopt(replace(case, answers=dict.fromkeys(program.base.inputs) | dict(case.answers)))
    return talk.result


class CaseReader:
    def __init__(self, program: Program, source: Source) -> None:
        self.program = program
        self.base = program.base
        self.source = source
        self.unused: dict[str, None] = {}

    def case(self, written: WrittenCase) -> TestCase:
        with self.source.blamed():
            answers = self._answers(written.inputs)
            facts = tuple(dict.fromkeys(self._facts(written.facts)))
            given = Case(answers, facts, tuple(self._facts(written.withdrawn)))
            if written.withdrawn:
                self._check_stated(given.withdrawn, written.withdrawn)
            expectations = tuple(self._expectation(*pair) for pair in written.expect)
        return TestCase(written.name, self._span(written.node), given, expectations)

    def _answers(self, pairs: list[tuple[yaml.Node, yaml.Node]]) -> dict[str, Answer]:
        answers: dict[str, Answer] = {}
        given = {self.base.vocabulary.find(scalar(key).text) for key, _ in pairs}
        for key, node in pairs:
            if self._is_unused(scalar(key).text, given):
                continue
            name = self._name(key)
            if name not in self.base.inputs:
                section = "facts" if name in self.base.relation else "expect"
                raise at(key).error(f"{name} is not an input", f"Put it under {section}.")
            if name in answers:
                raise at(key).error(f"{name} is given twice", "Remove one.")
            answers[name] = self._answer(self.base.inputs[name], node)
        return answers

    def _is_unused(self, text: str, given: set[str | None]) -> bool:
        """Learned rules declare only the columns that they test, and a case may give the others."""
        if not self.base.header.startswith("Learned by") or self.base.vocabulary.find(text):
            return False
        if text not in self.unused and misspelling_of(text, self.base.inputs.keys() - given):
            return False
        self.unused[text] = None
        return True

    def _answer(self, attribute: Attribute, node: yaml.Node) -> Answer:
        with blaming(node):
            if isinstance(node, yaml.MappingNode):
                weights = {self._value(attribute, x): _number(y) for x, y in pairs_of(node)}
                return read_answer(attribute, weights)
            text = scalar(node).text
            if not is_plain(node):
                if note := overlooked(attribute, text):
                    warnings.warn(f"{self._span(node)}: {note}", Notice, stacklevel=2)
                return attribute.read(text)
            if fold(text) in NULLS and not is_listed(attribute.domain, text):
                return None
            raw = typed_answer(self.base, attribute, text)
            if isinstance(raw, str):
                _refuse_unlisted(attribute, raw)
            return read_answer(attribute, raw)

    def _value(self, attribute: Attribute, node: yaml.Node) -> Value | None:
        answer = self._answer(attribute, node) if isinstance(node, yaml.ScalarNode) else {}
        if isinstance(answer, dict):
            raise at(node).error("expected one value here", "Put the figures under scores.")
        return answer

    def _facts(self, node: yaml.Node | None) -> Iterator[Row]:
        """A list of facts; or for each relation its rows, or the name of a table."""
        if isinstance(node, yaml.MappingNode):
            for key, rows in pairs_of(node):
                relation = self._relation(scalar(key).text, key)
                yield from ((relation, *row) for row in self._rows(relation, rows))
        elif node is not None:
            for item in items_of(node) if isinstance(node, yaml.SequenceNode) else [node]:
                with blaming(item):
                    relation = self._relation(typed_fact(scalar(item).text)[0], item)
                yield (relation, *self._row(relation, item))

    def _rows(self, relation: str, node: yaml.Node) -> list[Row]:
        if isinstance(node, yaml.SequenceNode):
            return [self._row(relation, item) for item in items_of(node)]
        if is_fact(text := scalar(node).text):
            return [self._row(relation, node)]
        if not (table := Path(self.source.name).parent / text).suffix:
            raise at(node).error(f"{relation} takes a list of facts", "Write them in [brackets].")
        with blaming(node):
            return self._read(relation, table)

    def _row(self, relation: str, node: yaml.Node) -> Row:
        """`parent(ann, bob)`, or its arguments alone."""
        with blaming(node):
            if isinstance(node, yaml.SequenceNode):
                cells = typed_row([scalar(cell).text for cell in node.value])
            elif is_fact(text := scalar(node).text):
                name, *cells = typed_fact(text)
                if self._relation(name, node) != relation:
                    raise InputError(f"this is not a fact of {relation}", f"Put it under {name}.")
            else:
                cells = typed_row(text)
            return self._read(relation, [cells])[0]

    def _read(self, relation: str, rows: Any) -> list[Row]:
        read, spellings = self.program.fact_reader.read({relation: rows})
        return [respelt(row, spellings) for row in read[relation]]

    def _check_stated(self, facts: tuple[Row, ...], node: yaml.Node) -> None:
        for relation, *row in facts:
            stated = [fact.values for fact in self.base.facts if fact.relation == relation]
            if tuple(row) not in self._read(relation, stated):
                message = f"the rules state no fact {fact_text(relation, tuple(row))}"
                raise at(node).error(message, "Only a FACT of theirs can be withdrawn.")

    def _expectation(self, key: yaml.Node, aspects: dict[str, yaml.Node]) -> Expectation:
        name = self._name(key)
        if name not in self.program.step_for:
            raise at(key).error(f"no rule concludes {name}", "Expect a goal, or what is derived.")
        is_relation = name in self.base.relation
        for aspect in ("rule", "scores", "within") if is_relation else ("includes", "excludes"):
            if aspect in aspects:
                kind = "a relation" if is_relation else "an attribute"
                raise at(aspects[aspect]).error(f"{name} is {kind}, so {aspect} does not apply")
        details = self._of_relation(name, aspects) if is_relation else self._of_value(name, aspects)
        if "status" in aspects:
            details["status"] = Status(_one_of(aspects["status"], list(Status), "a status"))
        return Expectation(name, self._span(key), **details)

    def _of_relation(self, name: str, aspects: dict[str, yaml.Node]) -> dict[str, Any]:
        rows = {x: tuple(self._rows(name, node)) for x, node in aspects.items() if x != "status"}
        if "value" in rows and len(rows) > 1:
            hint = "Give either the value, or includes and excludes."
            raise at(aspects["value"]).error(f"the value lists every fact of {name}", hint)
        return {"includes": rows["value"], "is_whole": True} if "value" in rows else dict(rows)

    def _of_value(self, name: str, aspects: dict[str, yaml.Node]) -> dict[str, Any]:
        attribute, details = self.base.attribute[name], dict[str, Any]()
        within = abs(_number(aspects["within"])) if "within" in aspects else None
        if node := aspects.get("value"):
            value = self._expected(attribute, node)
            is_choice = isinstance(attribute.domain, Choice)
            is_number = isinstance(value, float) and not is_choice
            details["has_value"] = True
            details["value"] = Roughly(_number(node), within or 0.0) if is_number else value
        if (
            within is not None
            and "scores" not in aspects
            and not isinstance(details.get("value"), Roughly)
        ):
            raise at(aspects["within"]).error("within is for a number or for scores", "Remove it.")
        if node := aspects.get("rule"):
            labels = [rule.label for rule in self.base.rules_for[name]]
            details["rule"] = _one_of(node, labels, f"a rule for {name}")
        if node := aspects.get("scores"):
            scores = {self._expected(attribute, x): _score(y, within) for x, y in pairs_of(node)}
            if None in scores:
                raise at(node).error("only a value has a score", "Remove the one for unknown.")
            details["scores"] = scores
        return details

    def _expected(self, attribute: Attribute, node: yaml.Node) -> Value | None:
        text = fold(scalar(node).text)
        if is_plain(node) and text in list(Status) and not is_listed(attribute.domain, text):
            hint = f"Write {attribute.name}: {{status: {text}}}."
            raise at(node).error(f"{text} is a status, not a value", hint)
        value = self._value(attribute, node)
        if value is None and not is_plain(node):
            raise at(node).error(f"{node.value} is not a value of {attribute.name}", "Correct it.")
        return value

    def _name(self, key: yaml.Node) -> str:
        with blaming(key):
            return self.base.find(scalar(key).text)

    def _relation(self, text: str, node: yaml.Node) -> str:
        with blaming(node):
            if (name := self.base.find(text)) not in self.base.relation:
                raise InputError(f"{name} is not a relation", "Put it under inputs.")
        return name

    def _span(self, node: yaml.Node) -> Span:
        return self.source.span(at(node).line, at(node).column)


def _refuse_unlisted(attribute: Attribute, text: str) -> None:
    """An open list would take a slip for some other value, or for "don't know"."""
    domain = attribute.domain
    if not isinstance(domain, Choice) or is_listed(domain, text) or is_gap(text):
        return
    match = misspelling_of(text, map(show, domain.values))
    if domain.unlisted is Unlisted.UNKNOWN or (match and domain.unlisted is Unlisted.OTHER):
        quote = f'If it is meant, quote it: "{text}".'
        hint = f"Did you mean {match}? {quote}" if match else quote
        raise InputError(f"{attribute.name}: {text!r} is not one of {domain}", hint)


def _one_of(node: yaml.Node, words: list[str], kind: str) -> str:
    text = scalar(node).text
    if (word := Vocabulary(words).find(text)) is None:
        raise at(node).error(f"{text} is not {kind}", suggestion(text, words))
    return word


def _number(node: yaml.Node) -> float:
    with blaming(node):
        return read_number(scalar(node).text)


def _score(node: yaml.Node, within: float | None) -> Roughly:
    """A score is as exact as it is written, and to two decimals at least."""
    number = _number(node)
    zeros = re.search(r"[.,](\d*0)$", scalar(node).text)  # the number itself does not show them
    decimals = max(
        2, -int(Decimal(repr(number)).as_tuple().exponent), len(zeros[1]) if zeros else 0
    )
    return Roughly(number, 0.5 * 10.0**-decimals if within is None else within)
