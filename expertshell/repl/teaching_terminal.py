"""`teach` on a terminal: line editing, completion, colour and the bottom bar."""

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.formatted_text import FormattedText

from expertshell.repl.commands import Leave
from expertshell.repl.highlighting import STYLE
from expertshell.repl.teaching import COMMANDS, Classroom
from expertshell.repl.terminal import _write
from expertshell.screen import printable, tell


def run_classroom(room: Classroom) -> None:
    def words() -> list[str]:
        known = ["yes", "no", *COMMANDS, *(room.lesson.words if room.lesson else ())]
        return list(dict.fromkeys(map(printable, known)))

    room.write = _write
    session: PromptSession[str] = PromptSession(
        "> ",
        completer=WordCompleter(words, ignore_case=True),
        complete_while_typing=False,
        reserve_space_for_menu=5,
        style=STYLE,
    )
    _write(room.opening())
    is_warned = False
    while True:
        try:
            print_formatted_text()
            title, _, choices = printable(room.question()).partition("\n")
            if title:
                lines = FormattedText([("class:question", f"{title}\n"), ("", choices)])
                print_formatted_text(lines, style=STYLE)
            typed = session.prompt(bottom_toolbar=f" {room.status_line()}")
            for line in filter(str.strip, typed.splitlines()):
                room.handle(line)
            is_warned = False
        except KeyboardInterrupt:
            continue
        except (EOFError, Leave):
            if is_warned or not room.is_unsaved:
                return
            tell("The lesson is not saved. Type save FILE, or quit again to drop it.")
            is_warned = True
