"""`expertshell test`"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from expertshell import api
from expertshell.cli.options import Json, option, say_json
from expertshell.cli.paths import files_in
from expertshell.examples import (
    BASES,
    CASES,
    bundled,
    cited,
    is_cases_file,
    locate_base,
    locate_cases,
)
from expertshell.files import PathLike
from expertshell.model.errors import Error, FileError, InputError
from expertshell.model.names import counted, listing
from expertshell.reports.trial import Trial, try_cases
from expertshell.screen import say, tell

_BASES = (".rules", ".yaml", ".yml", ".json")


def test(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KB|FOLDER]...", help="Bases, or folders. By default this one."),
    ] = None,
    cases: Annotated[str | None, option("FILE", "Run these, not the cases beside KB.")] = None,
    coverage: Annotated[
        bool, typer.Option("--coverage", help="List every rule that no case fired.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run the cases beside each base, and name the rules that none of them fired."""
    names = sources or ["."]
    if not cases and len(names) == 2 and is_cases_file(names[1]) and not is_cases_file(names[0]):
        names, cases = names[:1], names[1]
    if cases and any(Path(name).is_dir() or is_cases_file(name) for name in names):
        raise InputError(f"which rules should {cases} test?", "Write test KB --cases FILE.")
    trials: list[Trial] = []
    records: list[dict[str, Any]] = []
    names = list(dict.fromkeys(chain.from_iterable(map(_expanded, names))))
    named = {Path(name).with_suffix("") for name in names if name.lower().endswith(_BASES)}
    for name in names:
        if is_cases_file(name) and _stem(Path(name)) in named:
            continue  # its base was named too, as by `test *`
        try:
            trials.append(trial := _trial(name, cases))
        except Error as error:
            tell(f"error: {error}")
            records.append({"file": name, "passed": False, "error": str(error)})
            continue
        records.append(trial.as_dict())
        if not as_json:
            say(trial.text(coverage))
    if as_json:
        say_json({"passed": all(record["passed"] for record in records), "files": records})
    elif len(records) > 1:
        say(_total(trials, len(records) - len(trials)))
    raise typer.Exit(2 if len(trials) < len(records) else 0 if all(trials) else 1)


def _expanded(name: str) -> Iterator[str]:
    """A folder stands for the files of cases in it, and below it."""
    if not Path(name).is_dir():
        yield name
        return
    found = files_in(name, CASES)
    if not found:
        hint = f"Name a base, and put its cases beside it: credit{CASES[0]} for credit.rules."
        raise FileError(f"there are no test cases in {Path(name).resolve()}", hint)
    tested = set(map(_stem, found))
    if untested := [str(x) for x in files_in(name, _BASES[:1]) if x.with_suffix("") not in tested]:
        tell(f"note: no cases are beside {listing(untested, 'and')}")
    yield from map(str, found)


def _trial(name: str, cases: PathLike | None) -> Trial:
    base = _base_of(Path(name)) if is_cases_file(name) else locate_base(name)
    program = api.load(base).program
    path = name if is_cases_file(name) else cases or locate_cases(base)
    return try_cases(program, path, cited(path))


def _base_of(cases: Path) -> PathLike:
    """The base beside a file of cases, or else the example of its name."""
    stem = _stem(cases)
    for suffix in _BASES:
        if (path := stem.with_name(stem.name + suffix)).is_file():
            return path
    if example := next((x for x in bundled(BASES) if x.stem == stem.name), None):
        tell(f"note: no rules are beside {cases}, so it tests the example {example.stem}")
        return example
    raise FileError(f"no rules are beside {cases}", f"Name them: test KB --cases {cases}")


def _stem(cases: Path) -> Path:
    return cases.with_suffix("").with_suffix("")


def _total(trials: list[Trial], unread: int) -> str:
    cases, failed = sum(len(x.cases) for x in trials), sum(len(x.failed) for x in trials)
    outcome = f"{failed:,} failed" if failed else "none failed"
    rest = f"; {counted(unread, 'file')} could not be run" if unread else ""
    return f"{counted(cases, 'case')} in {counted(len(trials), 'file')}: {outcome}{rest}."
