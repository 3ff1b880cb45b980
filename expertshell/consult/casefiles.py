"""Case files and saved consultations, in JSON or YAML. A saved consultation is a case file too."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from expertshell.consult.explanation import jsonable
from expertshell.engine.cases import read_answer
from expertshell.engine.supply import Bundle, bundles
from expertshell.files import PathLike, read_bytes, read_text, write_text
from expertshell.language.diagnosis import FENCE_HINT
from expertshell.language.facts import typed_fact
from expertshell.language.printer import fact_text
from expertshell.language.syntax import Source
from expertshell.model.base import RuleBase
from expertshell.model.domains import Anything
from expertshell.model.errors import Error, FileError, InputError, LimitError, Span
from expertshell.model.names import Vocabulary, misspelling_of, suggestion
from expertshell.model.nesting import is_too_deep
from expertshell.model.values import number_readings

FORMAT = "expertshell consultation"
VERSION = 1


@dataclass(frozen=True)
class CaseFile:
    source: Source
    answers: dict[str, Any]
    facts: list[Bundle]
    withdrawn: list[tuple[Any, ...]] = field(default_factory=list)
    setting: dict[str, Any] = field(default_factory=dict)  # the shell's: which rules were in use

    def check(self, base: RuleBase) -> CaseFile:
        """Raise, at its line, the first answer that does not fit; or if none is about the base."""
        if self.answers and not self.facts and not any(map(base.vocabulary.find, self.answers)):
            first = next(iter(self.answers))
            hint = suggestion(first, [*base.inputs, "facts"])
            raise InputError(
                f"the rules know nothing in this case, not even {first}", hint, self.place(first)
            )
        for key, raw in self.answers.items():
            try:
                if attribute := base.inputs.get(base.vocabulary.find(key) or ""):
                    read_answer(attribute, raw)
            except InputError as error:
                raise error.at(self.place(key)) from None
        return self

    def place(self, key: str) -> Span:
        text = self.source.text
        found = re.search(rf"(?<!\w){re.escape(key)}['\"]?\s*:", text)
        if found is None:
            return Span(self.source.name)
        start = found.start()
        return self.source.span(text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start))


def read_case_file(path: PathLike, base: RuleBase | None = None) -> CaseFile:
    source = Source(str(path), read_text(path))
    with source.blamed():
        document = _document(source)
        try:
            return _case_file(source, document, base)
        except Error as error:
            raise error.at(error.span or Span(source.name)) from None


def write_consultation(
    path: PathLike,
    answers: Mapping[str, Any],
    facts: tuple[tuple[Any, ...], ...],
    withdrawn: tuple[tuple[Any, ...], ...],
    setting: Mapping[str, Any],
) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "setting": setting,
        "answers": jsonable(answers),
        "facts": [fact_text(fact[0], fact[1:]) for fact in facts],
        "withdrawn": [fact_text(fact[0], fact[1:]) for fact in withdrawn],
    }
    write_text(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def guard_other_files(path: PathLike) -> None:
    opening = read_bytes(path)[:100] if Path(path).is_file() else b""
    if opening and FORMAT.encode() not in opening:
        raise FileError(f"{path} is not a saved consultation", "Add --force to replace it.")


def _document(source: Source) -> Any:
    try:
        if not source.name.lower().endswith(".json") and FORMAT not in source.text[:100]:
            from expertshell.language.nodes import read_document

            return read_document(source.text)
        document = json.loads(source.text, object_pairs_hook=_without_repeats)
        if not is_too_deep(document):
            return document
    except json.JSONDecodeError as error:
        hint = 'Write it like {"income": 30000, "convicted": false}.'
        if source.text.startswith("```"):
            hint = FENCE_HINT
        elif source.text.startswith(tuple("“„”«‘'"), error.pos):
            hint = 'JSON takes only straight "double quotes".'
        raise InputError(
            f"this is not JSON: {error.msg}", hint, Span("", error.lineno, error.colno)
        ) from None
    except InputError as error:
        raise error.at(error.span or Span("")) from None
    except RecursionError, ValueError:
        pass
    raise LimitError("this is too deep or too long to be a case", span=Span(""))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise InputError(f"{key} is repeated", "Remove one.")
        mapping[key] = value
    return mapping


def _case_file(source: Source, document: Any, base: RuleBase | None) -> CaseFile:
    answers = dict(_mapping(document, "a case"))
    is_saved = answers.get("format") == FORMAT
    if is_saved and answers.get("version") != VERSION:
        raise InputError("a later release saved this consultation", "Upgrade expertshell.")

    def section(name: str) -> Any:
        """A key that names an input or a relation is no section, whatever it looks like."""
        keys = [x for x in answers if is_saved or not base or not base.vocabulary.find(x)]
        key = Vocabulary(keys).find(name)
        if key is None and not is_saved and (slip := misspelling_of(name, keys)):
            raise InputError(f"a case has no section {slip}", f"Did you mean {name}?")
        return None if key is None else answers.pop(key)

    folder = Path(source.name).parent
    facts = _facts(section("facts") or [], folder)
    withdrawn = list(map(_fact, _list(section("withdrawn") or [])))
    setting = _mapping(section("setting") or {}, "the setting") if is_saved else {}
    if (nested := section("answers")) is not None:
        answers = ({} if is_saved else answers) | _mapping(nested, "the answers")
    relations = [x for x in answers if base and base.vocabulary.find(x) in base.relation]
    facts += _facts({name: answers.pop(name) for name in relations}, folder)
    answers = {name: _answer(raw) for name, raw in answers.items()}
    return CaseFile(source, answers, facts, withdrawn, setting)


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must map names to values", "Write a line like income: 30000.")
    return value


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise InputError("the facts must be a list", "Write a line like - parent(ann, bob).")
    return value


def _answer(raw: Any) -> Any:
    """YAML is read as text, so the weights of a weighted answer are still to be made numbers."""
    if not isinstance(raw, dict):
        return raw
    return {value: min(number_readings(str(x)), default=x) for value, x in raw.items()}


def _facts(given: Any, folder: Path) -> list[Bundle]:
    if not isinstance(given, dict):
        return bundles(map(_fact, _list(given)))
    return [
        Bundle(name, folder / rows if isinstance(rows, str) else list(map(typed_row, _list(rows))))
        for name, rows in given.items()
    ]


def _fact(entry: Any) -> tuple[Any, ...]:
    if isinstance(entry, list) and entry and isinstance(entry[0], str):
        return (entry[0], *typed_row(entry[1:]))
    return typed_fact(str(entry))


def typed_row(cells: Any) -> list[Any]:
    return [Anything().read(cell) for cell in (cells if isinstance(cells, list) else [cells])]
