"""The shell's commands for whoever writes the rules: keep, test, check, show and export."""

import re
from pathlib import Path
from typing import Any

from expertshell.consult.claims import read_claim
from expertshell.consult.typed import is_fact, unquoted
from expertshell.examples import CASES, cited, is_bundled, is_cases_file, locate_cases, own_cases
from expertshell.export.formats import FORMATS, format_named
from expertshell.export.products import save_product
from expertshell.language.printer import fact_text
from expertshell.model.domains import Boolean
from expertshell.model.errors import FileError, InputError
from expertshell.model.names import Vocabulary, counted, fold, listing, suggestion
from expertshell.repl.answers import pieces, read_reply
from expertshell.repl.arguments import destination, flagged, path_of, words_and_options
from expertshell.repl.workbench import Workbench
from expertshell.screen import tell

VIEWS = ("tree", "table", "chain", "net")

_FILE = re.compile(r"""(?is)(.*)(?:^|\s)in\s+(.+\.ya?ml["'`]?)""")
_NAME = re.compile(r"""(?is)((?:"[^"]*"|`[^`]*`|[^"`])*?)(?:^|\s)as\s+(.+)""")
_DENIAL = re.compile(r"(?i)¬\s*|not\s+")


def keep(bench: Workbench, argument: str) -> str:
    from expertshell.consult.keeping import conclusions, keep_case
    from expertshell.consult.testcases import run_case

    argument, file = found.groups() if (found := _FILE.fullmatch(argument)) else (argument, "")
    argument, name = found.groups() if (found := _NAME.fullmatch(argument)) else (argument, "")
    path, talk, program = _cases_to_write(bench, file), bench.talk, bench.kb.program
    if argument.strip():
        expect = _correction(bench, argument.strip())
    elif not talk.goals or talk.next_question():
        hint = "Answer the questions first, or give the right one: keep NAME = VALUE."
        raise InputError("there is no conclusion to keep yet", hint)
    else:
        expect = conclusions(run_case(program, talk.case), talk.goals)
    claim = ", ".join(_claim(*pair) for pair in expect.items())
    kept = keep_case(program, path, unquoted(name) or claim, talk.case, expect)
    if not kept.is_new:
        return f"{path} already has this case, at line {kept.line}."
    for line in kept.rivals:
        tell(f"note: the case at line {line} expects otherwise of the same answers; remove one")
    if bench.rules.typed and bench.has_unsaved_rules:
        tell("note: the typed rules are in no file; export them, for the case may need them")
    outlook = "" if kept.passes else " It fails until the rules are changed."
    return f"Kept in {path}, line {kept.line}: {claim}.{outlook}"


def _cases_to_write(bench: Workbench, name: str) -> Path:
    if name and not is_cases_file(path_of(name)):
        raise InputError(f"{name} is no name for test cases", f"End it with {CASES[0]}.")
    if not name and bench.home is None:
        hint = f"Export them first, or write keep in NAME{CASES[0]}."
        raise InputError("these rules are in no file to keep a case beside", hint)
    path = Path(path_of(name)) if name else own_cases(bench.home or "")
    if is_bundled(path):
        hint = f"Name a file in another folder: keep in ~/{path.name}"
        raise FileError(f"{path} would be among the installed examples", hint)
    return path


def _correction(bench: Workbench, text: str) -> dict[str, Any]:
    """Only what the user vouches for is expected: the other goals may rest on the wrong one."""
    from expertshell.consult.keeping import spelt

    base, expect = bench.kb.base, dict[str, Any]()
    for piece in pieces(base, text):
        denial = _DENIAL.match(piece)
        claimed, *values = read_claim(base, piece[denial.end() :] if denial else piece)
        name = base.find(claimed)
        if name not in bench.kb.program.step_for:
            raise InputError(f"no rule concludes {name}", "To change an answer, use set.")
        if name in base.relation:
            if not is_fact(piece[denial.end() :] if denial else piece):
                raise InputError(f"which fact of {name}?", f"Write {name}(…) or not {name}(…).")
            bench.kb.program.fact_reader.read([(name, *values)])
            facts = expect.setdefault(name, {}).setdefault("excludes" if denial else "includes", [])
            facts.append(fact_text(name, tuple(values)))
            continue
        attribute = base.attribute[name]
        if not values and isinstance(attribute.domain, Boolean):
            value: object = not denial
        elif denial or not values:
            raise InputError(f"what should {name} be?", f"Write keep {name} = VALUE.")
        else:
            value = attribute.read(read_reply(base, attribute, values[0]))
        expect[name] = spelt(base, name, value)
    return expect


def _claim(name: str, expected: Any) -> str:
    if isinstance(expected, list):
        return f"{counted(len(expected), 'fact')} of {name}"
    if not isinstance(expected, dict):
        return f"{name} = {'unknown' if expected == '~' else expected}"
    if "status" not in expected:
        denied = (f"not {fact}" for fact in expected.get("excludes", ()))
        return ", ".join([*expected.get("includes", ()), *denied])
    claim = _claim(name, expected["value"]) if "value" in expected else name
    return f"{claim} ({expected['status']})"


def test(bench: Workbench, argument: str) -> str:
    from expertshell.reports.trial import try_cases

    name, every_rule = flagged(argument, "--coverage")
    path = name or locate_cases(bench.home)
    return try_cases(bench.kb.program, path, cited(path)).text(every_rule)


def check(bench: Workbench, argument: str) -> str:
    words, given = words_and_options(argument)
    if words:
        raise InputError(
            "check takes the rules in use", f"For others, first write load {words[0]}."
        )
    return str(bench.kb.check(**_options("check", given, ("time_limit", "top"))))


def _options(command: str, given: dict[str, list[str]], known: tuple[str, ...]) -> dict[str, Any]:
    options: dict[str, Any] = {name: texts[-1] for name, texts in given.items()}
    for name, text in options.items():
        if name not in known:
            raise InputError(f"{command} has no option {name!r}", suggestion(name, known))
        if name in ("top", "time_limit"):
            if not re.fullmatch("[1-9][0-9]{0,8}", text):
                raise InputError(f"{name} cannot be {text!r}", "Give a whole number from 1.")
            options[name] = int(text)
    return options


def show(bench: Workbench, argument: str) -> str:
    words, given = words_and_options(argument)
    if words and fold(words[0]) in VIEWS:
        given["view"] = [fold(words.pop(0))]
    if words:
        voters = Vocabulary(voter.name for voter in bench.kb.base.voters)
        given["voter" if voters.find(" ".join(words)) else "goal"] = [" ".join(words)]
    return bench.kb.show(**_options("show", given, ("view", "goal", "voter", "top"))).rstrip()


def export(bench: Workbench, argument: str) -> str:
    from expertshell.export.pictures import SUFFIXES

    name, force = destination(argument)
    if not name:
        return str(bench.kb).rstrip()
    if picture := SUFFIXES.get(Path(name).suffix.lower()):
        save_product(name, bench.kb.show(picture), picture, force)
        return f"Drew the rules in {name}."
    if (to := format_named(name)) is None:
        suffixes = (suffix for form in FORMATS.values() for suffix in form.suffixes)
        hint = f"End it with {listing(suffixes)}; or for a picture {listing(SUFFIXES)}."
        raise InputError(f"{name} does not say which format", hint)
    if is_cases_file(name):
        raise InputError(f"{name} is a name for test cases", "To add one to it, use keep.")
    bench.export(name, to, force)
    return f"Wrote {counted(len(bench.kb.rules), 'rule')} to {name}."
