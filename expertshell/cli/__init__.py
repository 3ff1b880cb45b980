"""The command line. Only the command that is run is imported, with the libraries it needs."""

import io
import os
import re
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand

from expertshell.files import ending_tidily
from expertshell.model.errors import Error
from expertshell.screen import say, tell, telling_notices

# Each is a function of that name, in a module of that name.
COMMANDS = (
    *("consult", "run", "predict", "learn", "evaluate", "teach"),
    *("check", "test", "fmt", "diff", "show", "report", "export", "examples"),
)


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """The arguments as the manual writes them, without Typer's added brackets."""
        arguments = (x for x in self.params if isinstance(x, TyperArgument))
        return [*(str(argument.metavar) for argument in arguments), "[OPTIONS]"]

    def get_help(self, ctx: Any) -> str:
        """Without the Python types that Typer shows beside the arguments."""
        return re.sub(r"<(str|list\[str\])>", lambda x: " " * len(x[0]), super().get_help(ctx))


def _app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_about)
    for name in arguments[:1] if arguments[0] in COMMANDS else COMMANDS:
        command = getattr(import_module(f"{__name__}.{name}"), name)
        # A short help that is given is wrapped; one that Typer makes is cut off.
        app.command(cls=_Command, short_help=command.__doc__)(command)
    return app


def _version(wanted: bool) -> None:
    if wanted:
        say(f"expertshell {import_module('importlib.metadata').version('expertshell')}")
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Write or learn rules, consult them, see why. With no command, opens the shell."""


def main(arguments: list[str] | None = None) -> None:
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["consult"]
    if arguments[0] == "help":
        arguments = [*arguments[1:2], "--help"]
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        with ending_tidily(), telling_notices():
            _app(arguments)(arguments, prog_name="expertshell")
    except Error as error:
        tell(f"error: {error}")
        sys.exit(2)
    except KeyboardInterrupt:  # while the command was still being imported
        sys.exit(130)
    except MemoryError:
        tell("error: out of memory")
        sys.exit(2)
    except OSError as error:  # standard output is full or closed; files have their own errors
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        tell(f"error: cannot write the output: {error.strerror}")
        sys.exit(2)
