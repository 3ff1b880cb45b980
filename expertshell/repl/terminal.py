"""The shell on a terminal: line editing, history, completion, colour and the bottom bar."""

import os
import re
import shutil
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import FormattedText, StyleAndTextTuples
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.lexers import Lexer

from expertshell.repl.commands import COMMANDS, Leave, describe
from expertshell.repl.completion import suggest
from expertshell.repl.highlighting import STYLE, highlight
from expertshell.repl.shell import STATEMENT, Shell
from expertshell.repl.workbench import Workbench
from expertshell.screen import printable, tell


def run_terminal(bench: Workbench) -> None:
    shell = Shell(bench, write)
    session: PromptSession[str] = PromptSession(
        "> ",
        history=_history(shell),
        completer=_Completer(shell),
        complete_while_typing=False,
        reserve_space_for_menu=5,
        lexer=_Lexer(shell),
        style=STYLE,
    )
    write(describe(bench) if bench.kb.base.rules_for else "Try: load restaurant")
    write("Type help for the commands, why to see why a question is asked, ? if you don't know.")
    while True:
        try:
            for line in _statements(ask(session, shell.prompt(), shell.status_line())):
                shell.handle(line)
        except KeyboardInterrupt:
            continue
        except EOFError, Leave:
            break
    if bench.has_unsaved_rules:
        tell("note: the rules typed or learned here were not exported; the history has the lines")


def _statements(typed: str) -> list[str]:
    """Pasted rules go in together, since one may span lines; pasted answers go one by one."""
    lines = [line for line in typed.splitlines() if line.strip()]
    code = next((line for line in lines if not line.lstrip().startswith("#")), "")
    return [typed[typed.index(code) :]] if STATEMENT.match(code.lstrip() + " ") else lines


def ask(session: PromptSession[str], question: str, status: str) -> str:
    print_formatted_text()
    title, _, choices = printable(question).partition("\n")
    if title:
        lines = FormattedText([("class:question", f"{title}\n"), ("", choices)])
        print_formatted_text(lines, style=STYLE)
    return session.prompt(bottom_toolbar=printable(f" {status}"))


def write(text: str) -> None:
    lines = (piece for line in printable(text).split("\n") for piece in _wrapped(line))
    print_formatted_text(FormattedText(highlight("\n".join(lines))), style=STYLE)


def _wrapped(line: str) -> list[str]:
    """A long line goes on under its own start, so that the branches of a proof stay whole."""
    width = shutil.get_terminal_size().columns - 1
    margin = line[: len(line) - len(line.lstrip(" │├└─"))]
    if len(line) <= width or len(margin) > width - 30:
        return [line]
    hanging = re.sub("[└─]", " ", margin).replace("├", "│") + "     "
    return textwrap.wrap(
        line, width, subsequent_indent=hanging, break_on_hyphens=False, break_long_words=False
    )


class _Completer(Completer):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(self, document: Document, _event: CompleteEvent) -> Iterator[Completion]:
        for text, replaces, note in suggest(self._shell, document.text_before_cursor):
            yield Completion(text, -replaces, printable(text), note)


class _Lexer(Lexer):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        def fragments(number: int) -> StyleAndTextTuples:
            line = document.lines[number]
            if command := self._shell.command_in(line):
                length = line.rindex(command[1]) if command[1] else len(line)
                return [("class:command", line[:length]), ("", line[length:])]
            return (
                highlight(line, any_case=True) if STATEMENT.match(document.text) else [("", line)]
            )

        return fragments


class _DiscreetHistory(FileHistory):
    """Commands and rules outlast the session. Answers and facts may be private, and do not."""

    def __init__(self, path: Path, shell: Shell) -> None:
        super().__init__(path)
        self._shell = shell

    def store_string(self, string: str) -> None:
        if command := self._shell.command_in(string.strip()):
            is_public = not command[1] or COMMANDS[command[0]].takes not in ("input", "claim")
        else:
            is_public = bool(STATEMENT.match(string)) and not re.search(r"(?i)\bfact\s", string)
        if is_public:
            super().store_string(string)


def _history(shell: Shell) -> History:
    try:
        folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        (folder / "expertshell").mkdir(parents=True, exist_ok=True)
        path = folder / "expertshell/history"
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    except OSError, RuntimeError:
        return InMemoryHistory()
    return _DiscreetHistory(path, shell)
