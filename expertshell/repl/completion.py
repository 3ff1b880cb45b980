"""What may be typed next."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from expertshell.consult.claims import claims
from expertshell.engine import estimates
from expertshell.examples import BASES, TABLES, bundled
from expertshell.language.printer import literal, name_text
from expertshell.model.base import RuleBase
from expertshell.model.domains import Boolean
from expertshell.model.names import fold
from expertshell.model.values import show
from expertshell.repl.authoring import VIEWS
from expertshell.repl.commands import COMMANDS, find_command
from expertshell.repl.shell import STATEMENT, Shell

_KEYWORDS = ["THEN", "AND", "OR", "NOT", "BECAUSE", "PRIORITY", "IS UNKNOWN", "IS KNOWN"]


class Suggestion(NamedTuple):
    text: str
    replaces: int  # how many of the characters before the cursor
    note: str = ""


def suggest(shell: Shell, typed: str) -> Iterator[Suggestion]:
    typed, base = typed.lstrip(), shell.bench.kb.base
    bare = typed.removeprefix(":")
    if bare == typed and (question := shell.question):
        yield from _starting(typed, [*map(show, question.choices), "don't know"])
    if bare or typed or not shell.question:
        for text, replaces, _ in _starting(bare, COMMANDS):
            is_answer = bare == typed and not shell.command_in(text)
            yield Suggestion(":" * is_answer + text, replaces, COMMANDS[text].summary)
    if STATEMENT.match(typed):
        yield from _in_rule(base, typed)
    elif (command := find_command(bare)) and (command[1] or bare.endswith(" ")):
        argument = bare[bare.rindex(command[1]) :] if command[1] else ""
        yield from _in_argument(base, COMMANDS[command[0]].takes, argument)


def _in_argument(base: RuleBase, takes: str, argument: str) -> Iterator[Suggestion]:
    name, sign, value = argument.rpartition(",")[2].lstrip().partition("=")
    if takes in ("input", "claim") and sign:
        if attribute := base.attribute.get(base.vocabulary.find(name) or ""):
            yield from _starting(value.lstrip(), map(show, estimates.classes(attribute.domain)))
    elif takes in ("input", "claim"):
        yield from _starting(
            name, [*base.inputs, *base.relation] if takes == "input" else claims(base)
        )
    elif takes == "view":
        names = [x for x in (*base.attribute, *base.relation) if x not in base.inputs]
        yield from _starting(argument.rpartition(" ")[2], [*VIEWS, *names])
    elif takes == "command":
        yield from _starting(argument, COMMANDS)
    elif takes in ("base", "table", "file"):
        examples = bundled({"base": BASES, "table": TABLES}.get(takes, ()))
        yield from _starting(argument, [*_files(argument), *(path.stem for path in examples)])


def _in_rule(base: RuleBase, typed: str) -> Iterator[Suggestion]:
    found = re.search(r"(?:(\w+)\s*[=≠<>≤≥]+\s*)?(\w*)$", typed)
    left, word = found.groups("") if found else ("", "")
    attribute = base.attribute.get(base.vocabulary.find(left) or "")
    if attribute and not isinstance(attribute.domain, Boolean):
        yield from _starting(word, map(literal, estimates.classes(attribute.domain)))
    elif word:
        yield from _starting(word, [*map(name_text, base.vocabulary.words), *_KEYWORDS])


def _files(typed: str) -> list[str]:
    folder = typed[: typed.rfind("/") + 1]
    try:
        entries = sorted(os.scandir(Path(folder or ".").expanduser()), key=lambda x: x.name)
    except OSError, RuntimeError, ValueError:
        return []
    return [folder + x.name + "/" * x.is_dir() for x in entries if not x.name.startswith(".")]


def _starting(typed: str, words: Iterable[str]) -> Iterator[Suggestion]:
    start = fold(typed) + " " * typed.endswith(" ")
    for word in dict.fromkeys(words):
        if fold(word.lstrip('"`')).startswith(start):
            yield Suggestion(word, len(typed))
