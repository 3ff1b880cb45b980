"""The examples in the documentation are run, in a folder that holds copies of the bundled ones.

A block fenced as `rules` or `yaml` is loaded; if its first line is `# name.rules`, it is also
saved under that name for the blocks after it. In expected output, `...` matches anything.
"""

import doctest
import re
import shlex
import tomllib
from pathlib import Path

import pytest

import expertshell

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def check_console(block, cli):
    for command, expected in re.findall(
        r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", block.replace("\\\n", "")
    ):
        program, *arguments = shlex.split(command)
        assert program == "expertshell"
        ran = cli(*arguments, stdin="".join(re.findall(r"(?m)^> (.*\n)", expected)))
        shown = ran.err + ran.out
        may_find = arguments[0] in ("check", "test", "fmt", "diff")
        assert ran.code <= may_find or "error:" in expected, shown
        matches = (
            doctest.OutputChecker().check_output(expected, x, FLAGS) for x in (shown, ran.out)
        )
        assert any(matches), f"$ {command}\n{shown}"


@pytest.mark.filterwarnings("ignore::expertshell.Notice")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, cli, folder):
    cli("examples", ".")
    names = {}
    for kind, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8")):
        if named := re.match(r"# (\S+\.\w+)\n", block):
            (folder / named[1]).write_text(block, encoding="utf-8")
        if kind == "rules" or (kind == "yaml" and "tree:" in block):
            assert expertshell.parse(block, f"example.{kind}").rules
        elif kind == "console":
            check_console(block, cli)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_wheel_takes_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(x.parent.relative_to(ROOT).parts) for x in ROOT.glob("expertshell/**/*.py")}
    assert found <= set(listed)
