"""The dialogue of `teach`: a line goes in, and the changed model comes out."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from expertshell.api import KnowledgeBase
from expertshell.learners.concepts.sample import label_of
from expertshell.learners.concepts.scenes import Course
from expertshell.model.errors import Error, FileError, InputError
from expertshell.model.names import counted, fold, nearest
from expertshell.repl.arguments import destination
from expertshell.repl.commands import Leave
from expertshell.repl.lessons import CaseLesson, Lesson, SceneLesson
from expertshell.screen import say, tell

_FIRST = "Write yes colour=red, size=3 for a case, or yes isa(a, brick), on(a, b) for a scene."


class Classroom:
    def __init__(self, lesson: Lesson | None, concept: str) -> None:
        """Without a lesson, the first example says whether cases or scenes are taught."""
        self.write: Callable[[str], None] = say
        self.lesson, self._concept = lesson, concept
        self._history: list[Lesson | None] = []
        self._saved = lesson
        self._written: set[Path] = set()
        self._failed = False

    @property
    def is_unsaved(self) -> bool:
        return bool(self.lesson and self.lesson.size) and self.lesson is not self._saved

    def opening(self) -> str:
        if self.lesson is None:
            return f"Teaching {self._concept}. {_FIRST}"
        advice = "Give an example after yes or no"
        if waiting := len(self.lesson.waiting):
            advice += f", or type next for the file's {waiting:,}, one at a time"
        return f"{self.lesson.opening()}\n{advice}. Type help for the commands."

    def question(self) -> str:
        return self.lesson.question() if self.lesson else ""

    def status_line(self) -> str:
        taught, waiting = (self.lesson.size, len(self.lesson.waiting)) if self.lesson else (0, 0)
        parts = [f"{counted(taught, 'example')} taught", *[f"{waiting:,} to come"] * bool(waiting)]
        return " │ ".join(parts + ["not saved"] * self.is_unsaved)

    def handle(self, line: str) -> None:
        """Raises `Leave` on quit. After an error, all is as it was."""
        word, argument = split_command(line)
        try:
            if (is_positive := label_of(word)) is not None:
                self.write(self._teach(argument, is_positive))
            elif word not in COMMANDS:
                slip = nearest(word, COMMANDS)
                hint = f"Did you mean {slip}?" if slip else "Start an example with yes or no."
                raise InputError(f"{word} is not a command", hint)
            elif argument and COMMANDS[word].usage == word:
                raise InputError(f"{word} takes nothing after it", f"Write just {word}.")
            else:
                self.write(COMMANDS[word].run(self, argument))
        except Error as error:
            self._failed = True
            tell(f"error: {error}")

    def run_script(self, lines: Iterable[str]) -> int:
        """One example or command a line."""
        self.write(self.opening())
        source, asked = iter(lines), None
        try:
            while True:
                if self.lesson is not asked and (question := self.question()):
                    self.write(question)
                asked = self.lesson
                if (line := next(source, None)) is None:
                    break
                if (line := line.removeprefix("\ufeff").strip()) and not line.startswith("#"):
                    self.write(f"> {line}")
                    self.handle(line)
        except Leave:
            pass
        return 2 if self._failed else 0

    def _teach(self, text: str, is_positive: bool) -> str:
        if self.lesson is None and "=" not in text and "(" not in text:
            raise InputError("the first example must name what it has", _FIRST)
        lesson = self.lesson or (
            CaseLesson.like(text, self._concept)
            if "=" in text
            else SceneLesson.on(Course(self._concept))
        )
        return self._go_on(lesson.after(text, is_positive))

    def _go_on(self, lesson: Lesson) -> str:
        self._history.append(self.lesson)
        self.lesson = lesson
        return lesson.last_step()

    def _begun(self) -> Lesson:
        if self.lesson is None:
            raise InputError("there is no example yet", _FIRST)
        return self.lesson

    def _with_more(self) -> Lesson:
        if not (lesson := self._begun()).waiting:
            raise InputError("no labelled example is waiting", "Give one after yes or no.")
        return lesson

    def next(self, _argument: str) -> str:
        lesson = self._with_more()
        try:
            lesson = lesson.after_next()
        except Error as error:
            raise InputError(error.message, f"{error.hint} Type skip to pass it over.") from None
        return self._go_on(lesson)

    def all(self, _argument: str) -> str:
        for _ in self._with_more().waiting[:-1]:
            self.write(self.next(""))
        return self.next("")

    def skip(self, _argument: str) -> str:
        lesson = self._with_more()
        self._history.append(lesson)
        self.lesson = lesson.skipping()
        return "Passed over the file's next example."

    def undo(self, _argument: str) -> str:
        if not self._history:
            raise InputError("there is nothing to undo")
        self.lesson = self._history.pop()
        return f"Took back the last step.\n{self.lesson.state() if self.lesson else ''}".rstrip()

    def show(self, _argument: str) -> str:
        return self._begun().state()

    def rules(self, _argument: str) -> str:
        return str(self._knowledge()).rstrip()

    def try_out(self, argument: str) -> str:
        return self._begun().trial(argument)

    def save(self, argument: str) -> str:
        (name, force), lesson = destination(argument), self._begun()
        suffix = Path(name).suffix.lower()
        if suffix == ".rules":
            (kb := self._knowledge()).save(name, force)
            what = counted(len(kb.rules), "rule")
        elif suffix == lesson.suffix:
            if not force and Path(name) not in self._written and os.path.exists(name):  # noqa: PTH110
                raise FileError(f"{name} exists", "Add --force to replace it.")
            lesson.save_examples(name)
            self._written.add(Path(name))
            what = counted(lesson.size, "example")
        else:
            hint = f"Write save FILE.rules for the rules, or FILE{lesson.suffix} for the examples."
            raise InputError("save what?", hint)
        self._saved = lesson
        return f"Saved {what} to {name}."

    def help(self, _argument: str) -> str:
        rows = [_EXAMPLE, *((x.usage, x.summary) for x in COMMANDS.values())]
        width = max(len(usage) for usage, _ in rows)
        return "\n".join([*(f"{usage:{width}}  {text}" for usage, text in rows), "", _ADVICE])

    def quit(self, _argument: str) -> str:
        raise Leave

    def _knowledge(self) -> KnowledgeBase:
        lesson = self._begun()
        header = f"Taught by {counted(lesson.size, 'example')}."
        return KnowledgeBase(replace(lesson.base(), header=header))


def split_command(line: str) -> tuple[str, str]:
    word, argument = [*re.split(r"[\s:,]+", line.strip().lstrip(":/"), maxsplit=1), ""][:2]
    return {"exit": "quit", "back": "undo", "?": "help"}.get(fold(word), fold(word)), argument


class Command(NamedTuple):
    usage: str
    summary: str
    run: Callable[[Classroom, str], str]


COMMANDS = {
    "next": Command("next", "Teach the file's next example.", Classroom.next),
    "all": Command("all", "Teach the rest of them.", Classroom.all),
    "skip": Command("skip", "Pass over the next one.", Classroom.skip),
    "undo": Command("undo", "Take back the last step.", Classroom.undo),
    "show": Command("show", "The model as it stands.", Classroom.show),
    "rules": Command("rules", "The model as rules.", Classroom.rules),
    "try": Command("try EXAMPLE", "What the rules make of it, and why.", Classroom.try_out),
    "save": Command(
        "save FILE [--force]",
        "Keep the rules (.rules) or the examples (.csv, .yaml).",
        Classroom.save,
    ),
    "help": Command("help", "This list.", Classroom.help),
    "quit": Command("quit", "Leave, as Ctrl-D does.", Classroom.quit),
}
_EXAMPLE = (
    "yes | no [EXAMPLE]",
    "Teach a positive or a negative example; alone, the one proposed.",
)
_ADVICE = """\
A case is its values in order, or by name: yes colour=red, size=3
A scene is its facts: no isa(a, brick), isa(b, wedge), supports(a, b)"""
