"""Arguments and options that several commands share."""

import functools
import inspect
import json
from collections.abc import Callable, Container, Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from expertshell.consult.casefiles import read_case_file
from expertshell.consult.typed import is_fact, split_setting, typed_answer
from expertshell.engine.supply import Bundle, bundles
from expertshell.examples import locate_table
from expertshell.language.facts import typed_fact
from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError
from expertshell.screen import say, tell

if TYPE_CHECKING:
    from expertshell.tables import Table

type Command = Callable[..., None]


def option(form: str, summary: str, **limits: Any) -> Any:
    """An option that takes a value, which its help calls `form`."""
    return typer.Option(metavar=form, help=summary, **limits)


def output_option(summary: str) -> Any:
    def file(name: str | None) -> str | None:
        return None if name == "-" else name

    return typer.Option("--output", "-o", metavar="FILE", help=summary, callback=file)


BASE_HELP = "A rule file, a YAML tree, a JSON base, or the name of an example."
Base = Annotated[str, typer.Argument(metavar="KB", help=BASE_HELP)]
TableName = Annotated[
    str, typer.Argument(metavar="TABLE", help="A table file, - for standard input, or an example.")
]
Json = Annotated[bool, typer.Option("--json", help="Report in JSON.")]
NoEstimate = Annotated[bool, typer.Option("--no-estimate", help="Withhold estimates.")]
Force = Annotated[bool, typer.Option("--force", help="Replace a file even if it was edited.")]
Output = Annotated[str | None, output_option("Where to save it; by default it is printed.")]
TimeLimit = Annotated[float, option("SECONDS", "After this long, name what was not analysed.")]
ScoredGoal = Annotated[str | None, option("NAME", "Which of KB's goals to score.")]
Positive = Annotated[str | None, option("CLASS", "The class to find; by default the rarer of two.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="An answer. Repeatable.")
]
CaseName = Annotated[
    str | None, typer.Option("--case", metavar="FILE", help="Answers and facts, in JSON or YAML.")
]
FactNames = Annotated[
    list[str] | None,
    typer.Option(
        "--facts", "--fact", metavar="FACT", help="parent(ann, bob), or parent=TABLE. Repeatable."
    ),
]

_READING = {
    "encoding": Annotated[str | None, option("NAME", "The table's encoding, such as cp1250.")],
    "separator": Annotated[
        str | None, option("CHARACTER", "The character between its cells, or tab.")
    ],
    "decimal": Annotated[str | None, option("MARK", "Its decimal mark: . or ,")],
    "day_first": Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ],
    "sheet": Annotated[str | None, option("NAME", "The sheet of a workbook.")],
    "header": Annotated[int | None, option("LINE", "The line of the column names; 0 if none.")],
}


def flag(name: str) -> str:
    """An option of the API, as the command line spells it."""
    return "--from" if name == "start" else "--" + name.replace("_", "-")


def with_options(name: str, options: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options too. It gets those that were used in its parameter `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**given: Any) -> None:
            used = {x: value for x in options if (value := given.pop(x)) is not None}
            command(**given, **{name: used})

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = [x for x in inspect.signature(command).parameters.values() if x.name != name]
        added = [
            inspect.Parameter(x, keyword, default=None, annotation=y) for x, y in options.items()
        ]
        wrapper.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {x.name: x.annotation for x in own + added}
        return wrapper

    return decorate


with_reading = with_options("reading", _READING)


def say_json(value: Any) -> None:
    say(json.dumps(value, indent=2, ensure_ascii=False))


def say_record(record: Any, as_json: bool) -> None:
    if as_json:
        say_json(record.as_dict())
    else:
        say(record)


def given_table(name: str, reading: Mapping[str, Any], base: RuleBase) -> Table:
    """A table for these rules to decide."""
    from expertshell.engine.predictions import words_of
    from expertshell.tables import read_table

    return read_table(locate_table(name), expected=words_of(base), **reading)


def refuse_without_table(names: Iterable[str], hint: str) -> None:
    if name := next(iter(names), None):
        raise InputError(f"{flag(name)} is for a table", hint)


def given_facts(base: RuleBase, texts: list[str] | None) -> list[Bundle]:
    facts = bundles([typed_fact(text) for text in texts or () if is_fact(text)])
    for text in texts or ():
        if not is_fact(text):
            if "=" not in text:
                raise InputError(f"{text} is not a fact", "Write parent(ann, bob) or parent=TABLE.")
            facts.append(Bundle(*split_setting(base, text)))
    _note_strays(base, (bundle.relation for bundle in facts), base.relation, "a relation")
    return facts


def given_case(
    base: RuleBase, path: str | None, settings: list[str] | None, facts: list[str] | None
) -> tuple[dict[str, Any], list[Bundle], list[tuple[Any, ...]]]:
    """The answers, facts and retractions of a case file, overruled by those on the command line."""
    answers: dict[str, Any] = {}
    for key, text in (split_setting(base, setting) for setting in settings or ()):
        name = base.vocabulary.find(key) or key
        if name in base.relation:
            hint = f'Write --facts "{name}(…)" or --facts {name}=TABLE.'
            raise InputError(f"{name} is a relation, so --set cannot give it facts", hint)
        if name in answers:
            raise InputError(f"{name} is set twice", "Remove one.")
        answers[name] = typed_answer(base, base.inputs[name], text) if name in base.inputs else text
    _note_strays(base, answers, base.inputs, "an input")
    if path is None:
        return answers, given_facts(base, facts), []
    saved = read_case_file(path, base).check(base)
    _note_strays(base, (bundle.relation for bundle in saved.facts), base.relation, "a relation")
    earlier = {base.vocabulary.find(key) or key: raw for key, raw in saved.answers.items()}
    return earlier | answers, saved.facts + given_facts(base, facts), saved.withdrawn


def _note_strays(base: RuleBase, names: Iterable[str], known: Container[str], kind: str) -> None:
    for name in names:
        if (base.vocabulary.find(name) or name) not in known:
            tell(f"note: {name} is not {kind} of these rules")
