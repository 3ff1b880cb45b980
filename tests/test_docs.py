"""The examples in the documentation are run, in a folder that holds copies of the bundled ones.

A block fenced as `rules` or `yaml` is loaded; if its first line is `# name.rules`, it is also
saved under that name for the blocks after it. A `diff` block with such a line edits that file.
In expected output, `...` matches anything.
"""

import doctest
import re
import shlex
import tomllib
from pathlib import Path

import pytest

import expertshell
from expertshell import cli as command_line
from expertshell import learners
from expertshell.repl import commands as shell

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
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
        forms = shown, ran.out + ran.err, ran.out  # notes may come first, last, or not be shown
        matches = (doctest.OutputChecker().check_output(expected, x, FLAGS) for x in forms)
        assert any(matches), f"$ {command}\n{shown}"


def edited(text, diff):
    """Each line that starts with - is replaced by the line after it, which starts with +."""
    for old, new in re.findall(r"(?m)^-(.*\n)\+(.*\n)", diff):
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def anchors(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", prose.lower())
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.filterwarnings("ignore::expertshell.Notice")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, cli, folder):
    cli("examples", ".")
    names = {}
    for kind, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8")):
        if named := re.match(r"# (\S+\.\w+)\n", block):
            path = folder / named[1]
            text = edited(path.read_text(encoding="utf-8"), block) if kind == "diff" else block
            path.write_text(text, encoding="utf-8")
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
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize(
    ("page", "form", "names"),
    [
        ("README.md", "(docs/{})", [page.name for page in ROOT.glob("docs/*.md")]),
        ("docs/commands.md", "`{}", [*command_line.COMMANDS, *shell.COMMANDS]),
        ("docs/api.md", "`{}", expertshell.__all__),
        ("docs/learners.md", "`{}`", learners.METHODS),
    ],
    ids=["pages", "commands", "api", "methods"],
)
def test_nothing_is_left_out(page, form, names):
    text = (ROOT / page).read_text(encoding="utf-8")
    assert [name for name in names if form.format(name) not in text] == []


def test_the_wheel_takes_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(x.parent.relative_to(ROOT).parts) for x in ROOT.glob("expertshell/**/*.py")}
    assert found <= set(listed)
