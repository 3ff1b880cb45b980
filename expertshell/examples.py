"""The bundled examples, which can be named wherever a base or a table is expected."""

import os
import re
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from expertshell.files import PathLike, read_text
from expertshell.model.errors import FileError
from expertshell.model.names import nearest

if TYPE_CHECKING:
    from expertshell.tables import Table

BASES = (".rules", ".yaml")
TABLES = (".csv",)
SCENES = (".scenes",)  # not a suffix: a file of scenes is YAML, as a tree is
CASES = (".cases.yaml", ".cases.yml")


def bundled(suffixes: tuple[str, ...] = BASES + TABLES + SCENES) -> list[Path]:
    paths = [path for folder in _folders() for path in sorted(folder.iterdir())]
    return [path for suffix in suffixes for path in paths if form_of(path) == suffix]


def is_bundled(path: PathLike) -> bool:
    """Whether a file is, or would be, among the installed examples. Nothing is written there."""
    return Path(os.path.realpath(path)).parent in (folder.resolve() for folder in _folders())


def _folders() -> list[Path]:
    return [Path(str(files(f"expertshell.{name}"))) for name in ("rules", "kb_examples")]


def form_of(path: Path) -> str:
    """The suffix of a bundled file, but for one of scenes or of test cases."""
    if is_cases_file(path):
        return CASES[0]
    is_scenes = path.suffix == ".yaml" and re.search("(?m)^concept:", path.read_text("utf-8"))
    return SCENES[0] if is_scenes else path.suffix


def is_cases_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and str(source).lower().endswith(CASES)


def locate_base(name: PathLike) -> PathLike:
    if is_cases_file(name):
        raise FileError(f"{name} holds test cases, not rules", f"Run it: expertshell test {name}")
    return _locate(name, BASES)


def locate_table[Source](source: Source) -> Source | PathLike | Table:
    """A file of test cases is read at once, for it is no table until it is."""
    if not isinstance(source, str | os.PathLike):
        return source
    if not is_cases_file(source):
        return _locate(source, TABLES)
    from expertshell.consult.case_table import case_table
    from expertshell.language.syntax import Source as Text

    return case_table(Text(str(source), read_text(source)))


def cases_beside(base: PathLike) -> Path:
    """Where the test cases of a base are, or would be."""
    paths = [Path(base).with_name(Path(base).stem + suffix) for suffix in CASES]
    found = [path for path in paths if path.is_file()]
    if len(found) > 1:
        raise FileError(f"both {found[0]} and {found[1]} hold cases", "Join them in one file.")
    return (found or paths)[0]


def own_cases(base: PathLike) -> Path:
    """Where a user's cases go: beside the base, or for an example in the working folder."""
    return cases_beside(Path(base).name if is_bundled(base) else base)


def locate_cases(base: PathLike | None) -> Path:
    """The cases to run for a base. Those that a user kept for an example come before its own."""
    if base is None:
        hint = f"Name their file: test NAME{CASES[0]}"
        raise FileError("these rules are in no file, so no cases are beside them", hint)
    is_named = Path(base).is_absolute() and is_bundled(base)
    path = own_cases(base) if is_named and own_cases(base).is_file() else cases_beside(base)
    if not path.is_file():
        hint = f"Write them in {own_cases(base)}, or consult it and then keep the case."
        raise FileError(f"{cited(base)} has no test cases", hint)
    return path


def locate_scenes(source: object) -> PathLike | None:
    """The YAML file that is meant, if one is meant and not a table."""
    if not isinstance(source, str | os.PathLike) or is_cases_file(source):
        return None
    text = str(source)
    if text.lower().endswith((".yaml", ".yml")):
        return _locate(text, SCENES)
    if any(os.path.isfile(text + x) for x in ("", *TABLES)):  # noqa: PTH113
        return None
    if os.path.isfile(own := f"{text}.yaml") and text not in (x.stem for x in bundled(TABLES)):  # noqa: PTH113
        return own
    return next((path for path in bundled(SCENES) if path.stem == text), None)


def _locate(name: PathLike, suffixes: tuple[str, ...]) -> PathLike:
    """A file of the user's own always wins over an example of the same name."""
    text = str(name)
    if os.path.isfile(text) or text == "-" or Path(text).name != text:  # noqa: PTH113 (never raises)
        return name
    # A misplaced `credit.rules` must not silently become ours, so a name has no suffix.
    examples = {path.stem: path for path in reversed(bundled(suffixes))}
    if own := next((x for x in suffixes if os.path.isfile(text + x)), None):  # noqa: PTH113
        return text + own
    if text in examples:
        return examples[text]
    if text in (path.stem for path in bundled(SCENES)):
        hint = f"Make rules of it first: expertshell learn {text} -o {text}.rules"
        raise FileError(f"{text} is a list of scenes to learn from", hint)
    if suffixes == BASES and text in (path.stem for path in bundled(TABLES)):
        hint = f"Make rules of it first: expertshell learn {text} --target COLUMN -o {text}.rules"
        raise FileError(f"{text} is a table to learn from", hint)
    if not os.path.exists(text) and (match := nearest(Path(text).stem, examples, 0.8)):  # noqa: PTH110
        raise FileError(f"there is no file {text}", f"For the bundled example, write {match}.")
    return name


def cited(path: PathLike) -> str:
    """How explanations and errors name a file: an example needs no folder."""
    return Path(path).name if Path(path).is_absolute() and is_bundled(path) else str(path)


def description(path: Path) -> str:
    """A base's first line of comment, or a table's entry in the credits beside it."""
    if path.suffix in BASES:
        return path.read_text("utf-8").partition("\n")[0].removeprefix("# ")
    credits = path.with_name("CREDITS.md").read_text("utf-8")
    return credits.partition(f"| {path.name} | ")[2].partition(" |")[0]
