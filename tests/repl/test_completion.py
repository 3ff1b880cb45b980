import pytest

from expertshell.repl.completion import suggest
from expertshell.repl.shell import Shell
from expertshell.repl.workbench import Rules, Workbench

RULES = (
    'ASK colour: Red | "dark red" | help ASK size: number GOAL g: ok | bad IF colour = Red THEN ok'
)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("", ["Red", "dark red", "help", "don't know"]),
        ("DARK ", ["dark red"]),
        ("red", ["Red"]),
        ("he", ["help", ":help"]),
        ("why n", ["why not"]),
        (":un", [":undo"]),
        ("why not b", ["why not bad"]),
        ("set si", ["set size"]),
        ("what if size = 1, colour = d", ["what if size = 1, colour = dark red"]),
        ("load anim", ["load animals"]),
        ("IF col", ["IF colour"]),
        ("if colour = d", ['if colour = "dark red"']),
    ],
)
def test_completion(typed, completed, folder):
    bench = Workbench()
    bench.use(Rules(text=RULES))
    found = [typed[: len(typed) - x.replaces] + x.text for x in suggest(Shell(bench), typed)]
    assert found == completed
