"""Reading a large file quickly, by the few forms that its rules repeat.

The rules of a large base are plain conjunctions, whose tests and conclusions recur with other
numbers in them. One short rule of each form, its stencil, is parsed and checked like any other,
and the file's rules are then stamped from the stencils. Nothing is diagnosed here: on any doubt or
error, the file is read again word by word.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, groupby
from typing import Any, NamedTuple

from expertshell.language.syntax import Phrase, Source, Statement, parse_phrases, parse_statements
from expertshell.model.conditions import (
    And,
    Comparison,
    Condition,
    Constant,
    Reference,
    conjuncts,
    walk,
)
from expertshell.model.domains import Number
from expertshell.model.rules import Attribute, ClassSupport, Rule

MANY_RULES = 30

_STATEMENT = re.compile(
    r"\n(?=[ \t]*(?:IF|RULE|OTHERWISE|VOTER|END|ASK|DERIVE|GOAL|RELATION|FACT|INCLUDE)\b)"
)
_OPENING = re.compile(r"([ \t]*)(?:RULE (?!(?i:priority):)([A-Za-z_]\w*): )?IF ", re.ASCII)
# With one of these in it, a piece of a rule may not mean the same beside other pieces.
_ENTANGLED = re.compile(r"[(#?∨]|(?i:\b(?:or|of|if|then)\b)")
_NUMBER = r"[0-9]{1,30}(?:\.[0-9]+)?(?:e-?[0-9]{1,2})?"
_LIMITS = re.compile(
    rf"\s*(?:(-?{_NUMBER}) (<=?|≤) )?((?:\w+|`[^`\\]+`) (?:[<>]=?|[≤≥])) (-?{_NUMBER})\s*"
)
_COUNT = re.compile(rf'([\w.-]+|"[^"\\]*"): ({_NUMBER})')
_SUPPORT = re.compile(rf"(?:(?!(?i:mean):){_COUNT.pattern}(?:, (?!}})|(?=}})))+}}")

type _Form = tuple[object, tuple[str, ...]]  # all of a text but its numbers, and those


class Doubt(Exception):  # noqa: N818
    """The rules are not as plain as they looked."""


class _PlainRule(NamedTuple):
    line: int
    column: int
    name: str
    tests: list[str]
    ending: str  # all after THEN
    text: str

    def stencil(self, test: str) -> str:
        """With only this test. Words keep their places: a name is cited where it is first met."""
        end = len(self.text) - len(" THEN ") - len(self.ending)
        gap = 3 if "∧" in self.text[:end] else 5
        later = self.tests[self.tests.index(test) :]
        start = end - sum(len(x) + gap for x in later) + gap
        before, after = _blank(self.text[2:start]), _blank(self.text[start + len(test) : end])
        return f"IF{before}{test}{after}{self.text[end:]}"


class Run(NamedTuple):
    """Plain rules in a row, and the test and ending of each stencil that they are first to need."""

    sheet: Sheet
    rules: list[_PlainRule]
    stencils: list[tuple[str, str]]


class Sheet:
    """One file's forms, and their stencils."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._test_forms: dict[str, _Form] = {}
        self._ending_forms: dict[str, _Form] = {}
        self._cut: set[object] = set()
        self._stencils: dict[object, Rule] = {}
        self._tests: dict[str, tuple[Condition, ...]] = {}

    def statements(self) -> list[Statement]:
        """The file's statements, with stencils in the place of its plain rules."""
        runs, rest = self._divide()
        if sum(map(len, runs.values())) < MANY_RULES:
            return parse_statements(self.source)
        statements: list[Statement] = []
        for statement in _unnested(parse_phrases(rest), self.source):
            phrase = statement.phrase
            if phrase.kind == "rule" and phrase.line in runs:
                statements += self._stencils_for(runs.pop(phrase.line), statement.voter)
            else:
                statements.append(statement)
        if runs:
            raise Doubt
        return statements

    def _divide(self) -> tuple[dict[int, list[_PlainRule]], str]:
        """The runs by their first lines; and the text, with one short rule standing for each."""
        runs: dict[int, list[_PlainRule]] = {}
        rest, line, run, is_labelled = [], 1, None, False
        for text in _STATEMENT.split(self.source.text):
            height = text.count("\n") + 1
            if is_labelled or (rule := self._plain(text, line)) is None:
                rest.append(text + "\n")
                run, is_labelled = None, text.rstrip().endswith(":")
            elif run:
                run.append(rule)
                rest.append("\n" * height)
            else:
                run = runs[line] = [rule]
                rest.append("IF a THEN b" + "\n" * height)
            line += height
        return runs, "".join(rest)

    def _plain(self, text: str, line: int) -> _PlainRule | None:
        if not (opening := _OPENING.match(text)):
            return None
        premise, _, ending = text[opening.end() :].partition(" THEN ")
        tests = premise.split(" ∧ " if "∧" in premise else " AND ")
        forms = self._test_forms
        for test in tests:
            if test not in forms:
                if limits := _LIMITS.fullmatch(test):
                    low, sign, middle, high = limits.groups()
                    forms[test] = (sign, middle), (low, high) if low else (high,)
                elif _ENTANGLED.search(test):
                    return None
                else:
                    forms[test] = test, ()
        if ending not in self._ending_forms:
            if not ending or _ENTANGLED.search(ending):
                return None
            self._ending_forms[ending] = _ending_form(ending)
        return _PlainRule(line, opening.end(1) + 1, opening[2] or "", tests, ending, text)

    def _stencils_for(self, rules: list[_PlainRule], voter: str) -> Iterator[Statement]:
        """A form needs a stencil for each thing that it helps to conclude."""
        run, cut = Run(self, rules, []), self._cut
        met: dict[str, set[str]] = {}
        for rule in rules:
            line, _, _, tests, ending, _ = rule
            target = ending.partition(" SUPPORT ")[0].partition(" = ")[0]
            fresh = []
            if not (known := met.get(target) or met.setdefault(target, set())).issuperset(tests):
                for test in tests:
                    if (
                        test not in known
                        and (key := (target, self._test_forms[test][0])) not in cut
                    ):
                        cut.add(key)
                        fresh.append(test)
                known.update(tests)
            form = bool(voter), self._ending_forms[ending][0]
            if form not in cut or not run.stencils:
                cut.add(form)
                fresh = fresh or tests[:1]
            for test in fresh:
                run.stencils.append((test, ending))
                phrase, *others = parse_phrases(rule.stencil(test))
                if others:
                    raise Doubt
                yield Statement(_lowered(phrase, line - 1), self.source, voter, run=run)

    def stamp(
        self, run: Run, stencils: Sequence[Rule], types: Mapping[str, Attribute], first: int
    ) -> Iterator[Rule]:
        """The rules of a run, numbered from `first`."""
        for (test, ending), stencil in zip(run.stencils, stencils, strict=True):
            form, numbers = self._test_forms[test]
            if numbers and not _are_limits(conjuncts(stencil.condition), len(numbers), types):
                raise Doubt
            # A name that a conclusion brings in would come before those of the rule's later tests.
            names = (x for term in stencil.terms for x in walk(term) if isinstance(x, Reference))
            if not all(types[x.name].declared for x in names):
                raise Doubt
            self._stencils["IF", form] = stencil
            self._stencils["THEN", self._ending_forms[ending][0]] = stencil
        known, stamp_ending = self._tests.get, cache(self._stamp_ending)
        voter, span = stencils[0].voter, self.source.span
        for number, (line, column, name, tests, ending, _) in enumerate(run.rules, first):
            parts = tuple(chain.from_iterable([known(x) or self._stamp_test(x) for x in tests]))
            like, support = stamp_ending(ending)
            yield Rule(
                And(parts) if len(parts) > 1 else parts[0],
                like.conclusion,
                name,
                like.priority,
                like.because,
                support,
                like.certainty,
                voter,
                span(line, column),
                number,
            )

    def _stamp_test(self, text: str) -> tuple[Condition, ...]:
        form, numbers = self._test_forms[text]
        like = self._stencils["IF", form].condition
        if len(numbers) == 1:
            return self._tests.setdefault(text, (_limit(like, numbers[0]),))
        parts = tuple(map(_limit, conjuncts(like), numbers)) if numbers else conjuncts(like)
        return self._tests.setdefault(text, parts)

    def _stamp_ending(self, text: str) -> tuple[Rule, Any]:
        form, numbers = self._ending_forms[text]
        like = self._stencils["THEN", form]
        if not numbers:
            return like, like.support
        if not isinstance(like.support, ClassSupport) or len(like.support.counts) != len(numbers):
            raise Doubt
        counts = zip(like.support.counts, numbers, strict=True)
        return like, ClassSupport(tuple([(label, float(x)) for (label, _), x in counts]))


def skim_statements(source: Source) -> list[Statement]:
    return Sheet(source).statements()


def stamped(
    statements: Sequence[Statement], rules: Sequence[Rule], attributes: Iterable[Attribute]
) -> tuple[Rule, ...]:
    """The rules that were read from these statements, with each run in place of its stencils."""
    types = {attribute.name: attribute for attribute in attributes}
    found: list[Rule] = []
    for _, pairs in groupby(zip(statements, rules, strict=True), lambda pair: id(pair[0].run)):
        (statement, *_), read = zip(*pairs, strict=True)
        run = statement.run
        found += run.sheet.stamp(run, read, types, len(found) + 1) if run else read
    return tuple(found)


def _blank(text: str) -> str:
    return re.sub(".", " ", text)


def _ending_form(ending: str) -> _Form:
    conclusion, sign, support = ending.rstrip().rpartition(" SUPPORT {")
    if not sign or not _SUPPORT.fullmatch(support):
        return ending, ()
    labels, counts = zip(*_COUNT.findall(support), strict=True)
    return (conclusion, labels), counts


def _are_limits(tests: Sequence[Condition], count: int, types: Mapping[str, Attribute]) -> bool:
    return len(tests) == count and all(
        isinstance(x, Comparison)
        and isinstance(x.left, Reference)
        and isinstance(x.right, Constant)
        and isinstance(types[x.left.name].domain, Number)
        for x in tests
    )


def _limit(like: Any, number: str) -> Condition:
    return Comparison(like.left, like.comparator, Constant(float(number)))


def _unnested(phrases: Iterable[Phrase], source: Source) -> Iterator[Statement]:
    """Each voter's rules after it, rather than inside it."""
    for phrase in phrases:
        if phrase.kind != "voter":
            yield Statement(phrase, source)
            continue
        heading = tuple(part for part in phrase.parts if part.kind != "rule")
        yield Statement(phrase._replace(parts=heading), source)
        for rule in phrase.parts[len(heading) :]:
            yield Statement(rule, source, heading[1].text)


def _lowered(phrase: Phrase, lines: int) -> Phrase:
    parts = tuple([_lowered(part, lines) for part in phrase.parts])
    return Phrase(phrase.kind, phrase.text, phrase.line + lines, phrase.column, parts, phrase.depth)
