"""The dialogue itself, apart from the terminal: a line goes in, and text comes out."""

import re
from collections.abc import Callable, Iterable

from expertshell.consult.consultation import Question
from expertshell.consult.typed import is_listed
from expertshell.engine.memory import Status
from expertshell.model.domains import Choice, Text, Unlisted
from expertshell.model.errors import Error, InputError
from expertshell.model.names import counted, listing, misspelling_of
from expertshell.model.values import show
from expertshell.repl.answers import menu, read_reply
from expertshell.repl.commands import COMMANDS, Leave, add_statement, find_command
from expertshell.repl.workbench import Workbench
from expertshell.screen import say, tell

STATEMENT = re.compile(
    r"(?i)(if|rule|otherwise|ask|derive|goal|relation|fact|include|voter)[\s(¬:]"
)


class Shell:
    def __init__(self, bench: Workbench, write: Callable[[str], None] = say) -> None:
        self.bench = bench
        self.write = write
        self.failed = False  # a command failed, or a refused answer was never given
        self._refused = False
        self._concluded: object = None  # the state whose conclusion was shown last

    @property
    def question(self) -> Question | None:
        return self.bench.talk.next_question()

    def prompt(self) -> str:
        """The next question with its choices; or, once, the conclusion when none is left."""
        if (question := self.question) is None:
            state = self.bench.talk.result.memory
            if state is not self._concluded and self.bench.talk.goals:
                self.write(self.conclusion())
            self._concluded = state
            return ""
        clashes = [word for word in map(show, question.choices) if find_command(word)]
        advice = f"\n  (for the command, type :{clashes[0].lower()})" if clashes else ""
        return f"{question.text}\n  {menu(question)}{advice}"

    def conclusion(self) -> str:
        """Each goal's status, over `goal = value`."""
        result, lines = self.bench.talk.result, []
        for goal in self.bench.talk.goals:
            claim, status, *facts = result.lines(goal)
            rule = result.outcome(goal).rule
            because = f": {rule.because}" if rule and rule.because else ""
            grounds = f"decided by rule {rule.label}{because}" if rule else status[1:-1]
            lines += [grounds[0].upper() + grounds[1:], claim, *(f"  {fact}" for fact in facts)]
        return "\n".join(lines)

    def status_line(self) -> str:
        """The conclusions that are still possible."""
        talk, parts = self.bench.talk, []
        most = max(2, 7 // max(1, len(talk.goals)))
        for goal in talk.goals:
            status = talk.result.status(goal)
            if goal in self.bench.kb.base.relation:
                parts.append(f"{goal}: {counted(len(talk.result.facts(goal)), 'fact')}")
            elif status is Status.DECIDED or not self.question:
                parts.append(f"{goal} = {show(talk.result[goal])} ({status})")
            else:
                parts.append(
                    f"{goal}: {listing(map(show, talk.possible(goal)), most=most) or 'open'}"
                )
        answered = [counted(len(talk.answers), "answer")] if talk.answers else []
        return " │ ".join([*parts, *answered]) or "No rules yet: load, learn, or type one"

    def handle(self, line: str) -> None:
        """Raises `Leave` on quit. After an error, all is as it was."""
        line = line.strip()
        command = self.command_in(line)
        is_rule = bool(STATEMENT.match(line)) and not self._is_choice(line)
        is_answer = not command and not is_rule
        try:
            if command:
                output = self._run(*command)
            elif is_rule:
                with self.bench.step():
                    output = add_statement(self.bench, line)
            else:
                self._refused = self.question is not None  # an answer too many does no harm
                output = self._answer_or_refuse(line)
                self._refused = False
        except Error as error:
            self.failed |= not is_answer
            tell(f"error: {error}")
            if not is_answer and self.question and isinstance(self.question.domain, Text):
                tell('If that was the answer, put it in "quotes".')
            return
        if output:
            self.write(output)

    def command_in(self, line: str) -> tuple[str, str] | None:
        if line.startswith((":", "/")) and (command := find_command(line[1:].lstrip())):
            return command
        return None if self._is_choice(line) else find_command(line)

    def run_script(self, lines: Iterable[str]) -> int:
        """One answer or command a line. The transcript ends with the conclusion."""
        source, write, last = iter(lines), self.write, [""]

        def record(text: str) -> None:
            write(text)
            last[0] = text

        self.write = record
        try:
            while True:
                question = self.prompt()
                if question:
                    record(question)
                if (line := next(source, None)) is None:
                    break
                if line := line.strip().removeprefix("\ufeff") or ("?" if question else ""):
                    record(f"> {line}")
                    self.handle(line)
        except Leave:
            pass
        if self.bench.talk.goals and last[0] != (conclusion := self.conclusion()):
            write(conclusion)
        return 2 if self.failed or self._refused else 0

    def _run(self, name: str, argument: str) -> str:
        command = COMMANDS[name]
        if argument and not command.takes:
            raise InputError(f"{name} takes nothing after it", f"Write just {name}.")
        if name == "undo":
            return command.run(self.bench, argument)
        unsaved = self.bench.rules if self.bench.has_unsaved_rules else None
        with self.bench.step():
            output = command.run(self.bench, argument)
        if unsaved and unsaved != self.bench.rules and name in ("load", "learn", "resume"):
            tell("note: the rules used before were never exported; undo brings them back")
        return output

    def _is_choice(self, line: str) -> bool:
        return (question := self.question) is not None and is_listed(question.domain, line)

    def _answer_or_refuse(self, line: str) -> str:
        question, base = self.question, self.bench.kb.base
        slip = misspelling_of(line.lstrip(":/").partition(" ")[0], COMMANDS)
        if question is None:
            hint = f"Did you mean {slip}?" if slip else "Type help for the commands."
            raise InputError(f"no question is open, and {line!r} is not a command", hint)
        try:
            reply = read_reply(base, base.inputs[question.attribute], line)
            with self.bench.step():
                self.bench.talk.answer(question.attribute, reply)
        except InputError as error:
            is_slip = slip and not error.hint.startswith("Did")
            raise InputError(
                error.message, f"Did you mean {slip}?" if is_slip else error.hint, error.span
            ) from None
        domain, value = question.domain, self.bench.talk.answers[question.attribute]
        if (
            isinstance(domain, Choice)
            and domain.unlisted is Unlisted.OTHER
            and isinstance(value, str)
        ):
            return "" if is_listed(domain, value) else f"Taken as none of {domain}."
        return ""
