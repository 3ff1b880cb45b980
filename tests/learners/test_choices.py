"""What is chosen for a user who does not say: the method, and the columns that are ids."""

import numpy as np
import pytest

import expertshell
from expertshell.learners import learn, rank_loss


def test_a_tree_file_gets_a_tree_method(cli):
    ran = cli("learn", "wine", "--target", "cultivar", "-o", "wine.yaml")
    assert "Used c45, not compact, for a tree file needs a tree." in ran.err
    assert len(expertshell.load("wine.yaml").rules) == 5


def test_a_list_is_refused_a_tree_file_before_any_learning(cli):
    ran = cli("learn", "wine", "--target", "cultivar", "--method", "compact", "-o", "wine.yaml")
    assert ran.code
    assert ran.err.startswith("error: the rules of compact cannot be written as a tree")


def test_a_trees_option_gets_a_tree_method(cli):
    ran = cli("learn", "restaurant", "--target", "WillWait", "--explain")
    assert "Used c45" in ran.err
    assert "At the root: 12 rows" in ran.out
    assert expertshell.evaluate("restaurant", "WillWait", max_depth=1).best.name == "c45"


def test_constant_columns_are_named(cli, folder):
    (folder / "t.csv").write_text("x,same,y\n1,k,a\n5,k,b\n")
    assert "never vary: same" in cli("learn", "t.csv", "--target", "y", "--method", "id3").err


@pytest.mark.parametrize(
    ("name", "cells", "use"),
    [
        ("userid", np.arange(40) * 97, "id-like"),
        ("acct", np.arange(40) * 97, "id-like"),
        ("entry", np.arange(40, 0, -1), "id-like"),
        ("amount paid", np.arange(40) * 97, "input"),
        ("Year", np.arange(1980, 2020), "input"),
    ],
)
def test_whole_numbers_without_repeats(name, cells, use):
    table = {name: cells, "hint": ["u", "v"] * 20, "y": ["a"] * 20 + ["b"] * 20}
    assert learn(table, "y", "c45").columns[0].use == use


@pytest.mark.parametrize("scores", [[1], [1, np.nan]])
def test_rank_loss_refuses_what_it_cannot_rank(scores):
    with pytest.raises(expertshell.Error, match="rank loss"):
        rank_loss([1, 0], scores)
