"""`teach` on a terminal: line editing, completion, colour and the bottom bar."""

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter

from expertshell.repl.commands import Leave
from expertshell.repl.highlighting import STYLE
from expertshell.repl.teaching import COMMANDS, Classroom
from expertshell.repl.terminal import ask, write
from expertshell.screen import printable, tell


def run_classroom(room: Classroom) -> None:
    def words() -> list[str]:
        known = ["yes", "no", *COMMANDS, *(room.lesson.words if room.lesson else ())]
        return list(dict.fromkeys(map(printable, known)))

    room.write = write
    session: PromptSession[str] = PromptSession(
        "> ",
        completer=WordCompleter(words, ignore_case=True),
        complete_while_typing=False,
        reserve_space_for_menu=5,
        style=STYLE,
    )
    write(room.opening())
    is_warned = False
    while True:
        try:
            typed = ask(session, room.question(), room.status_line())
            for line in filter(str.strip, typed.splitlines()):
                room.handle(line)
            is_warned = False
        except KeyboardInterrupt:
            continue
        except EOFError, Leave:
            if is_warned or not room.is_unsaved:
                return
            tell("The lesson is not saved. Type save FILE, or quit again to drop it.")
            is_warned = True
