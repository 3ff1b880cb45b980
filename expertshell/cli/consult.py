"""`expertshell consult`"""

import sys
from typing import Annotated

import typer

from expertshell.cli.options import BASE_HELP, CaseName, FactNames, NoEstimate, Settings, given_case
from expertshell.repl.shell import Shell
from expertshell.repl.workbench import Rules, Workbench


def consult(
    base: Annotated[str | None, typer.Argument(metavar="[KB]", help=BASE_HELP)] = None,
    settings: Settings = None,
    case: CaseName = None,
    facts: FactNames = None,
    no_estimate: NoEstimate = False,
) -> None:
    """Answer questions until the rules reach a conclusion. Piped input is one answer a line."""
    bench = Workbench(estimate=not no_estimate)
    if base:
        bench.use(Rules.of_file(base))
    bench.talk.enter(*given_case(bench.kb.base, case, settings, facts))
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise typer.Exit(Shell(bench).run_script(sys.stdin))
    from expertshell.repl.terminal import run_terminal

    run_terminal(bench)
