"""Help and the messages about options, which the commands share."""

import pytest

from expertshell.cli import COMMANDS


def test_the_list_of_commands_cuts_no_summary_short(cli):
    listed = cli("--help").out.partition("Commands:")[2]
    assert set(COMMANDS) <= set(listed.split())
    assert "..." not in listed


@pytest.mark.parametrize("usage", ["consult [KB]", "predict KB TABLE", "evaluate [KB] TABLE"])
def test_usage_is_written_as_in_the_manual(usage, cli):
    assert cli(usage.split()[0], "-h").out.startswith(f"Usage: expertshell {usage} [OPTIONS]\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate restaurant restaurant --max-depth 2", "--max-depth is for learning"),
        ("evaluate restaurant restaurant --from animals", "--from is for learning"),
        ("teach --header 0", "--header is for a table"),
        ("diff animals animals --facts a(b)", "--facts is for a table"),
        ("report animals --goal animal", "--goal is for a table"),
        ("learn wine --target cultivar -o wine.sql", "For sql, use export."),
        ("learn arch -o arch.py", "For python, use export."),
        ("evaluate credit.json", "If it is a base, name a table after it"),
        ("check wine", "wine is a table to learn from"),
        ("examples wine --json", "--json goes with the list"),
        ("examples wnie", "Did you mean wine?"),
        ("examples credit.rules", "Did you mean credit?"),
    ],
)
def test_what_would_be_ignored_or_mistaken_is_refused(command, message, cli, folder):
    ran = cli(*command.split())
    assert (ran.code, ran.out, list(folder.iterdir())) == (2, "", [])
    assert message in ran.err


def test_help_names_the_methods_that_have_an_option_and_no_python_type(cli):
    text = " ".join(cli("help", "learn").out.split())
    assert "--max-error SHARE" in text and "to the vote. For voting." in text
    assert "<" not in text + cli("test", "-h").out


@pytest.mark.parametrize(
    "command",
    ["learn restaurant --target WillWait", "predict restaurant restaurant", "show animals"],
)
def test_the_output_named_by_a_dash_is_printed(command, cli, folder):
    assert cli(*command.split(), "-o", "-") == cli(*command.split())
    assert not list(folder.iterdir())


def test_a_folder_may_be_named_like_an_example(cli, folder):
    assert cli("examples", "./wines").code == cli("examples", "wines").code == 0
    assert (folder / "wines/wine.csv").is_file()
