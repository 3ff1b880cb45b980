"""The bundled examples, which can be named wherever a base or a table is expected."""

import os
import re
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

from expertshell.files import PathLike
from expertshell.model.errors import FileError
from expertshell.model.names import nearest

BASES = (".rules", ".yaml")
TABLES = (".csv",)
SCENES = (".scenes",)  # not a suffix: a file of scenes is YAML, as a tree is

Source = TypeVar("Source")


def bundled(suffixes: tuple[str, ...] = BASES + TABLES + SCENES) -> list[Path]:
    folders = (Path(str(files(f"expertshell.{name}"))) for name in ("rules", "kb_examples"))
    paths = [path for folder in folders for path in sorted(folder.iterdir())]
    return [path for suffix in suffixes for path in paths if form_of(path) == suffix]


def form_of(path: Path) -> str:
    """The suffix of a bundled file, but for one of scenes."""
    is_scenes = path.suffix == ".yaml" and re.search("(?m)^concept:", path.read_text("utf-8"))
    return SCENES[0] if is_scenes else path.suffix


def locate_base(name: PathLike) -> PathLike:
    return _locate(name, BASES)


def locate_table(source: Source) -> Source | PathLike:
    return _locate(source, TABLES) if isinstance(source, str | os.PathLike) else source


def locate_scenes(source: object) -> PathLike | None:
    """The YAML file that is meant, if one is meant and not a table."""
    if not isinstance(source, str | os.PathLike):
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
    if not os.path.exists(text) and (match := nearest(Path(text).stem, examples, 0.8)):  # noqa: PTH110
        raise FileError(f"there is no file {text}", f"For the bundled example, write {match}.")
    return name


def cited(path: PathLike) -> str:
    """How explanations and errors name a file: an example needs no folder."""
    return Path(path).name if Path(path).is_absolute() and Path(path) in bundled() else str(path)


def description(path: Path) -> str:
    """A base's first line of comment, or a table's entry in the credits beside it."""
    if path.suffix in BASES:
        return path.read_text("utf-8").partition("\n")[0].removeprefix("# ")
    credits = path.with_name("CREDITS.md").read_text("utf-8")
    return credits.partition(f"| {path.name} | ")[2].partition(" |")[0]
