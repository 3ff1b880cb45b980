"""The shell's commands. One table drives dispatch, help and completion."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from expertshell.api import KnowledgeBase
from expertshell.consult.claims import read_claim
from expertshell.consult.explanation import scores_text
from expertshell.consult.typed import is_fact, typed_names, unquoted
from expertshell.examples import BASES, TABLES, bundled, locate_scenes, locate_table
from expertshell.language.facts import typed_fact
from expertshell.language.printer import Printer, fact_text
from expertshell.model.errors import InputError
from expertshell.model.names import counted, fold, listing, suggestion
from expertshell.model.values import show
from expertshell.repl import authoring
from expertshell.repl.answers import read_changes
from expertshell.repl.arguments import destination, path_of, words_and_options
from expertshell.repl.options import typed_option
from expertshell.repl.workbench import Rules, Workbench

if TYPE_CHECKING:
    from expertshell.learners import Learned

_FACTS_SHOWN = 20


class Command(NamedTuple):
    usage: str
    summary: str
    run: Callable[[Workbench, str], str]  # from the argument to what is printed
    takes: Literal["", "input", "claim", "view", "base", "table", "file", "command", "option"] = ""


class Leave(Exception):  # noqa: N818 (not an error)
    """The user has asked to quit."""


def find_command(line: str) -> tuple[str, str] | None:
    """The command that a line starts with, and its argument."""
    words = re.match(r"(?i)(why[ _-]?not|what[ _-]?if|[a-z]+)\b\??(\s+|$)", line)
    name = re.sub(r"^(why|what)[ _-]?(?=.)", r"\1 ", fold(words[1])) if words else ""
    name = {"exit": "quit", "back": "undo"}.get(name, name)
    return (name, line[words.end() :].strip()) if words and name in COMMANDS else None


def add_statement(bench: Workbench, line: str) -> str:
    before = len(bench.kb.rules)
    notes = bench.revise(replace(bench.rules, typed=(*bench.rules.typed, line)))
    added = [f"rule {rule.label}" for rule in bench.kb.rules[before:]]
    return _lines([f"Added {listing(added, 'and')}." if added else "Added.", *notes])


def describe(bench: Workbench) -> str:
    kb, path = bench.kb, bench.rules.path
    origin = f"{path.name}: " if path else ""
    goals = listing(bench.talk.goals, "and") or "no goal"
    return f"{origin}{counted(len(kb.rules), 'rule')} for {goals}."


def _why(bench: Workbench, argument: str) -> str:
    name = read_claim(bench.kb.base, argument)[0] if argument else None
    is_question = (
        bench.kb.base.find(name) in bench.kb.inputs if name else bench.talk.next_question()
    )
    return str(bench.talk.why(name)) if is_question else _how(bench, argument)


def _how(bench: Workbench, argument: str) -> str:
    result = bench.talk.result
    if not argument:
        return "\n\n".join(str(result.how(goal)) for goal in bench.talk.goals or [None])
    name, *values = read_claim(bench.kb.base, argument)
    if values and bench.kb.base.find(name) in bench.kb.base.attribute:
        is_so = result[name] == bench.kb.base.attribute[bench.kb.base.find(name)].read(values[0])
        return str(result.how(name) if is_so else result.why_not(name, *values))
    return str(result.how(name, *values))


def _why_not(bench: Workbench, argument: str) -> str:
    argument, *lists = re.split(r"(?:^|\s+)--fix(?:[\s=]+|$)", argument)
    if not argument:
        raise InputError("why not what?", "Name a value, a yes/no fact or a fact: why not deny.")
    if not all(lists):
        raise InputError("fix what?", "Name the answers that may not change: --fix age, income.")
    base, result = bench.kb.base, bench.talk.result
    claim, fixed = read_claim(base, argument), typed_names(base, lists)
    parts = result.why_not(*claim), result.remedy(*claim, fixed=fixed)
    return "\n\n".join(str(part) for part in parts if part)


def _set(bench: Workbench, argument: str) -> str:
    bench.talk.update(*read_changes(bench.kb.base, argument))
    return ""


def _what_if(bench: Workbench, argument: str) -> str:
    now, then = bench.talk.result, bench.talk.what_if(*read_changes(bench.kb.base, argument))
    lines = []
    for goal in bench.talk.goals:
        if goal in bench.kb.base.relation:
            gained, lost = then.facts(goal) - now.facts(goal), now.facts(goal) - then.facts(goal)
            changes = [f"+ {fact_text(goal, x)}" for x in gained] + [
                f"- {fact_text(goal, x)}" for x in lost
            ]
            lines += sorted(changes) or [f"{goal} would be the same."]
        elif then.summary(goal) == now.summary(goal):
            lines.append(f"No change: {now.summary(goal)}")
        else:
            lines += [f"Now:  {now.summary(goal)}", f"Then: {then.summary(goal)}"]
    return _lines(lines)


def _retract(bench: Workbench, argument: str) -> str:
    if not argument:
        raise InputError("retract what?", "Name an answered question, or a fact: parent(ann, bob).")
    name = bench.kb.base.vocabulary.find(unquoted(argument))
    bench.talk.retract(
        *(typed_fact(argument) if not name and is_fact(argument) else [unquoted(argument)])
    )
    return f"Retracted {argument}."


def _undo(bench: Workbench, _argument: str) -> str:
    return "Undone." if bench.undo() else "There is nothing to undo."


def _restart(bench: Workbench, _argument: str) -> str:
    bench.talk.restart()
    return "Starting again."


def _facts(bench: Workbench, argument: str) -> str:
    base, result = bench.kb.base, bench.talk.result
    only = base.find(unquoted(argument)) if argument else None
    lines = []
    for name, answer in bench.talk.answers.items():
        if only in (None, name):
            said = scores_text(answer) if isinstance(answer, dict) else show(answer)
            lines.append(f"{name} = {said} (answered)")
    for name in result.memory.outcomes:
        if only == name or (not only and (result[name] is not None or result.scores(name))):
            lines.append(result.summary(name))
    for name in base.relation:
        if only in (None, name):
            title, status, *facts = result.lines(name)
            if not only and len(facts) > _FACTS_SHOWN:
                facts[_FACTS_SHOWN:] = [f"… for all of them: facts {name}"]
            lines += [f"{title} {status}", *(f"  {fact}" for fact in facts)]
    return _lines(lines) or "Nothing is known yet."


def _rules(bench: Workbench, argument: str) -> str:
    base = bench.kb.base
    rules = [rule for rule in base.rules if not argument or fold(rule.label) == fold(argument)]
    if argument and not rules:
        name, *values = read_claim(base, argument)
        name = base.find(name)
        rules = [rule for rule in base.rules if name == rule.target or name in rule.reads()]
        if values and name in base.attribute:
            value = base.attribute[name].read(values[0])
            rules = [x for x in base.rules_for[name] if getattr(x.terms[0], "value", None) == value]
    printer, width = Printer(base), len(str(len(base.rules)))
    lines = [
        f"{'' if index else rule.number:>{width}}  {line}"
        for rule in rules
        for index, line in enumerate(printer.rule_lines(rule))
    ]
    return _lines(lines) or "There are no such rules. Type one: IF a THEN b"


def _load(bench: Workbench, argument: str) -> str:
    if not argument:
        examples = listing(path.stem for path in bundled(BASES))
        raise InputError("load what?", f"Name a rule file, a tree or an example: {examples}.")
    bench.use(Rules.of_file(path_of(argument)))
    return describe(bench)


def _reload(bench: Workbench, _argument: str) -> str:
    notes = bench.reload()
    return _lines([f"{describe(bench)} Kept {counted(len(bench.talk.answers), 'answer')}.", *notes])


def _learn(bench: Workbench, argument: str) -> str:
    from expertshell.learners import learn
    from expertshell.tables import read_table

    words, given = words_and_options(argument)
    words += [given.pop(name)[-1] for name in ("target", "method") if name in given][
        : 3 - len(words)
    ]
    if words and (scenes := locate_scenes(path_of(words[0]))):
        target = next((word for word in words[1:] if fold(word) != "winston"), None)
        settings = {name: typed_option(name, texts) for name, texts in given.items()}
        return _use_learned(bench, learn(scenes, target, "winston", **settings), "scene")
    if not 2 <= len(words) <= 3:
        examples = listing(path.stem for path in bundled(TABLES))
        raise InputError(f"write {COMMANDS['learn'].usage}", f"Example tables: {examples}.")
    table = read_table(locate_table(path_of(words[0])))
    if "from" in given:
        given["start"] = [path_of(given.pop("from")[-1])]
    options = {name: typed_option(name, texts, table.names) for name, texts in given.items()}
    return _use_learned(bench, learn(table, *words[1:], **options), "row")


def _use_learned(bench: Workbench, learned: Learned, unit: str) -> str:
    bench.use(Rules(text=str(KnowledgeBase(learned.base))))
    summary = f"Learned by {learned.method} from {counted(learned.rows, unit)}: {describe(bench)}"
    findings = [str(learned.working or ""), str(learned.report or "")]
    return _lines([*findings, *learned.notes, f"{summary} To read them: rules"])


def _save(bench: Workbench, argument: str) -> str:
    name, force = destination(argument)
    if not name or name.lower().endswith(".rules"):
        raise InputError(
            "save keeps the answers: save FILE.json", "To keep the rules, export them."
        )
    bench.save(name, force)
    return f"Saved {counted(len(bench.talk.answers), 'answer')} to {name}."


def _resume(bench: Workbench, argument: str) -> str:
    if not argument:
        raise InputError("resume what?", "Name a file that save wrote.")
    notes = bench.resume(path_of(argument))
    return _lines(
        [f"{describe(bench)} Resumed {counted(len(bench.talk.answers), 'answer')}.", *notes]
    )


def _help(_bench: Workbench, argument: str) -> str:
    if argument and not (found := find_command(argument)):
        raise InputError(f"there is no command {argument}", suggestion(argument, COMMANDS))
    commands = [COMMANDS[found[0]]] if argument and found else COMMANDS.values()
    width = max(len(command.usage) for command in commands)
    lines = [f"{command.usage:{width}}  {command.summary}" for command in commands]
    if argument and found:
        return _lines([*lines, *(f"  {x}" for x in _EXAMPLES.get(found[0], ()))])
    return _lines(lines) + "\n\n" + _ADVICE


def _quit(_bench: Workbench, _argument: str) -> str:
    raise Leave


def _lines(lines: list[str]) -> str:
    return "\n".join(filter(None, lines))


COMMANDS = {
    "why": Command("why", "Why this question is asked.", _why, "input"),
    "how": Command("how [NAME | FACT]", "How something was concluded.", _how, "claim"),
    "why not": Command(
        "why not VALUE | FACT",
        "What failed, and the smallest change that would do.",
        _why_not,
        "claim",
    ),
    "trace": Command(
        "trace", "The rules that fired, in order.", lambda x, _: str(x.talk.result.trace())
    ),
    "facts": Command(
        "facts [NAME]", "The answers, and all that follows from them.", _facts, "claim"
    ),
    "rules": Command("rules [NAME]", "The rules, or those about one thing.", _rules, "claim"),
    "set": Command(
        "set NAME = VALUE | FACT", "Give or change an answer, or add a fact.", _set, "input"
    ),
    "what if": Command(
        "what if NAME = VALUE, …", "The result under other answers.", _what_if, "input"
    ),
    "retract": Command("retract NAME | FACT", "Take back an answer or a fact.", _retract, "input"),
    "undo": Command("undo", "Take back the last step.", _undo),
    "restart": Command("restart", "Forget the answers.", _restart),
    "load": Command("load KB", "Use a rule file, a tree or an example.", _load, "base"),
    "reload": Command("reload", "Read the file again, and keep the answers.", _reload),
    "learn": Command(
        "learn TABLE TARGET [METHOD]",
        "Learn rules and use them. Options: name=value.",
        _learn,
        "table",
    ),
    "keep": Command(
        "keep [CONCLUSION] [as NAME]",
        "Make this a test case, with the right conclusion.",
        authoring.keep,
        "claim",
    ),
    "test": Command(
        "test [FILE]", "Run the test cases on the rules in use.", authoring.test, "file"
    ),
    "check": Command(
        "check [--top N]", "Look for conflicts, gaps and dead rules.", authoring.check, "option"
    ),
    "show": Command(
        "show [VIEW] [NAME]", "The rules as a tree, table, chain or net.", authoring.show, "view"
    ),
    "export": Command(
        "export [FILE] [--force]", "Write the rules, as the suffix says.", authoring.export, "file"
    ),
    "save": Command("save FILE [--force]", "Save this consultation, to resume it.", _save, "file"),
    "resume": Command("resume FILE", "Go on with one that was saved.", _resume, "file"),
    "help": Command("help [COMMAND]", "This list, or examples of one command.", _help, "command"),
    "quit": Command("quit", "Leave, as Ctrl-D does.", _quit),
}

_EXAMPLES = {
    "why not": ("why not approve", "why not approve --fix age, income"),
    "learn": ("learn wine cultivar c45 min_leaf=5", "learn loan.cases.yaml credit"),
    "keep": ("keep", "keep deny as Too much debt", "keep not mammal in zoo.cases.yaml"),
    "test": ("test --coverage", "test other.cases.yaml"),
    "check": ("check --time-limit 300 --top 50",),
    "show": ("show table --top 20", "show chain mammal"),
    "export": ("export loan.rules", "export loan.sql", "export loan.svg"),
}

_ADVICE = """\
Answer with a value or its number, or with ? if you do not know. Tab completes.
Rules with certainty factors also take weights: neg 0.8, pos 0.2
To keep why not from changing some answers: why not approve --fix age, income
A rule that you type is added at once: IF has_hair THEN mammal
A listed answer wins over a command. :why is always the command, and "why" always the answer."""
