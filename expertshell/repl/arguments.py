"""What follows a command: words, options and the names of files."""

import re
import shlex
from pathlib import Path

from expertshell.consult.typed import unquoted
from expertshell.model.errors import InputError
from expertshell.repl.options import SWITCHES


def words_and_options(argument: str) -> tuple[list[str], dict[str, list[str]]]:
    """The plain words, and the options written `name=value` or `--name value`."""
    try:
        tokens = iter(shlex.split(argument.replace("\\", "\\\\")))
    except ValueError:
        raise InputError("a quote is not closed", "Close it.") from None
    words: list[str] = []
    options: dict[str, list[str]] = {}
    for token in tokens:
        name, sign, value = token.removeprefix("--").partition("=")
        name = name.replace("-", "_")
        if token.startswith("--") and not sign:
            value = "yes" if name in SWITCHES else next(tokens, "")
        elif not sign:
            words.append(token)
            continue
        options.setdefault(name, []).append(value)
    return words, options


def destination(argument: str) -> tuple[str, bool]:
    """The file to write, and whether it may replace another."""
    return flagged(argument, "--force")


def flagged(argument: str, flag: str) -> tuple[str, bool]:
    """A file's name, and whether the flag stands beside it."""
    name, count = re.subn(rf"(^|\s){flag}\b", "", argument)
    return path_of(name), bool(count)


def path_of(argument: str) -> str:
    name = unquoted(argument)
    return str(Path.home()) + name[1:] if name.startswith("~/") else name
