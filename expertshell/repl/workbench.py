"""What the shell holds: the rules in use, the consultation on them, and the way back."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from expertshell.api import KnowledgeBase
from expertshell.consult.casefiles import CaseFile, read_case_file
from expertshell.consult.consultation import Case, Consultation
from expertshell.engine.supply import bundles
from expertshell.examples import bundled, cited, locate_base
from expertshell.export.formats import LOADABLE
from expertshell.export.products import save_product
from expertshell.files import PathLike, read_text
from expertshell.language.loading import read_base
from expertshell.language.printer import fact_text
from expertshell.language.syntax import Source
from expertshell.model.errors import Error, FileError, InputError

LEARNED = "learned"
TYPED = "typed"


@dataclass(frozen=True)
class Rules:
    """Where the rules come from: a file or a learner, and then the lines typed since."""

    path: Path | None = None
    text: str = ""
    typed: tuple[str, ...] = ()

    @classmethod
    def of_file(cls, name: PathLike) -> Rules:
        path = Path(locate_base(name))
        return cls(path, read_text(path))

    def read(self) -> KnowledgeBase:
        first = Source(cited(self.path) if self.path else LEARNED, self.text)
        return KnowledgeBase(read_base(first, Source(TYPED, "\n".join(self.typed))))


class Workbench:
    def __init__(self, estimate: bool = True) -> None:
        self._estimate = estimate
        self._history: list[tuple[Rules, KnowledgeBase, Consultation, Case]] = []
        self.rules = Rules()
        self.kb = self.rules.read()
        self.talk = self.kb.consult()
        self._kept: KnowledgeBase | None = None
        self._exported: dict[str, Path] = {}  # where learned or typed rules went, by their text

    @property
    def has_unsaved_rules(self) -> bool:
        """Whether the rules in use are, wholly or partly, in no file."""
        is_learned = bool(self.rules.text) and self.rules.path is None
        return (is_learned or bool(self.rules.typed)) and self._kept is not self.kb

    @property
    def home(self) -> Path | None:
        """The file that the rules in use came from or, if none, were exported to."""
        return self.rules.path or self._exported.get(self.rules.text)

    @contextmanager
    def step(self) -> Iterator[None]:
        """What is done inside is undone as one; and if it fails, none of it stays."""
        before = self.rules, self.kb, self.talk, self.talk.case
        try:
            yield
        except BaseException:
            self._restore(*before)
            raise
        if self.talk is not before[2] or self.talk.case is not before[3]:
            self._history.append(before)

    def undo(self) -> bool:
        if not self._history:
            return False
        self._restore(*self._history.pop())
        return True

    def use(self, rules: Rules) -> None:
        """Start afresh on these rules."""
        kb = rules.read()
        self.rules, self.kb, self.talk = rules, kb, kb.consult(estimate=self._estimate)

    def revise(self, rules: Rules) -> list[str]:
        """Go on under changed rules. Returns a note for each thing said that no longer fits."""
        case = self.talk.case
        self.use(rules)
        return self._carry(dict(case.answers), case.facts, case.withdrawn)

    def reload(self) -> list[str]:
        if self.rules.path is None:
            raise InputError("these rules did not come from a file", "Export them, then load it.")
        fresh = Rules.of_file(self.rules.path)
        fresh.read()  # a fault in the file must not be blamed on a typed rule
        notes = []
        for line in self.rules.typed:
            try:
                (longer := replace(fresh, typed=(*fresh.typed, line))).read()
                fresh = longer
            except Error as error:
                notes.append(f"dropped the typed line {line}: {error.message}")
        return notes + self.revise(fresh)

    def export(self, path: PathLike, to: str, force: bool) -> None:
        if to not in LOADABLE:
            save_product(path, self.kb.export(to), to, force)
            return
        self.kb.save(path, force)
        self._exported[self.rules.text] = Path(path)
        if self.rules.path and self.rules.path.resolve() == Path(path).resolve():
            self.revise(Rules.of_file(path))  # the typed rules are now the file's own
        self._kept = self.kb

    def save(self, path: PathLike, force: bool) -> None:
        """With the base's path relative to the file, so that the two can be moved together."""
        rules = self.rules
        setting: dict[str, Any] = {"typed": list(rules.typed)}
        if rules.path in bundled():
            setting["example"] = Path(rules.path or "").name
        elif rules.path:
            setting["base"] = Path(os.path.relpath(rules.path, Path(path).parent)).as_posix()
        else:
            setting["rules"] = rules.text
        self.talk.save(path, setting, force)
        self._kept = self.kb

    def resume(self, path: PathLike) -> list[str]:
        """Under the rules that it was saved with, if they can be found."""
        saved = read_case_file(path, self.kb.base)
        try:
            self.use(self._saved_rules(saved, Path(path).parent))
            notes = []
        except FileError as error:
            if not self.kb.base.rules_for:
                raise
            self.use(replace(self.rules, typed=tuple(map(str, saved.setting.get("typed", ())))))
            notes = [f"{error.message}, so the rules in use are kept"]
        if not saved.setting:
            saved.check(self.kb.base)
        return notes + self._carry(saved.answers, saved.facts, saved.withdrawn)

    def _saved_rules(self, saved: CaseFile, folder: Path) -> Rules:
        match saved.setting:
            case {"example": str(name), "typed": list(typed)}:
                rules = Rules.of_file(next((x for x in bundled() if x.name == name), Path(name)))
            case {"base": str(name), "typed": list(typed)}:
                rules = Rules.of_file(Path(os.path.normpath(folder / name)))
            case {"rules": str(text), "typed": list(typed)}:
                rules = Rules(text=text)
            case _:
                return self.rules
        return replace(rules, typed=tuple(map(str, typed)))

    def _carry(self, answers: dict[str, Any], facts: Any, withdrawn: Any) -> list[str]:
        """All at once if it all fits, or else piece by piece."""
        notes: list[str] = []

        def attempt(what: str, action: Callable[..., None], *arguments: Any) -> None:
            try:
                action(*arguments)
            except InputError as error:
                notes.append(f"dropped {what}: {error.message}")

        talk = self.talk
        try:
            talk.update(answers, facts)
        except InputError:
            for name, raw in answers.items():
                attempt(f"the answer to {name}", talk.answer, name, raw)
            for relation, rows in bundles(facts):
                attempt(f"the facts of {relation}", talk.update, {}, {relation: rows})
        for fact in withdrawn:
            attempt(f"the retraction of {fact_text(fact[0], fact[1:])}", talk.retract, *fact)
        return notes

    def _restore(self, rules: Rules, kb: KnowledgeBase, talk: Consultation, case: Case) -> None:
        self.rules, self.kb, self.talk = rules, kb, talk
        if talk.case is not case:
            talk.adopt(case)
