"""What the calls of a knowledge base refuse, and how they cite files."""

import inspect

import pytest

import expertshell


def test_a_base_is_not_saved_under_the_suffix_of_an_export(folder):
    kb = expertshell.load("animals")
    with pytest.raises(expertshell.InputError, match="For sql, use export"):
        kb.save("animals.SQL")
    kb.save("animals.txt")
    assert [path.name for path in folder.iterdir()] == ["animals.txt"]


@pytest.mark.parametrize(
    ("call", "arguments"), [("show", ()), ("page", ()), ("evaluate", ("wine",)), ("export", ())]
)
def test_an_unknown_option_is_named(call, arguments):
    with pytest.raises(expertshell.InputError, match="has no option colour"):
        getattr(expertshell.load("animals"), call)(*arguments, colour="red")


def test_the_cases_of_an_example_are_cited_without_their_folder(folder):
    assert str(expertshell.load("animals").test()).startswith("animals.cases.yaml: ")


def test_why_not_tells_an_estimate_from_a_decision():
    kb = expertshell.parse("IF x THEN y = a SUPPORT {a: 9}  IF ¬x THEN y = b SUPPORT {b: 1}")
    assert str(kb.run().why_not("y", "a")).startswith("y is only estimated to be a\n")
    assert str(kb.run({"x": True}).why_not("y", "a")).startswith("y is a\n")


@pytest.mark.parametrize("name", expertshell.__all__)
def test_every_public_signature_can_be_inspected(name):
    found = getattr(expertshell, name)
    members = list(vars(found).values()) if inspect.isclass(found) else [found]
    for function in filter(inspect.isfunction, members):
        assert str(inspect.signature(function)).startswith("(")
