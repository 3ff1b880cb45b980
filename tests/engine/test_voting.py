import pytest

from expertshell import parse
from tests.bases import consult


def voters(policy, weights=(1, 1, 1), support=False):
    blocks = [
        f"VOTER {name} WEIGHT {weight} IF {name} THEN up {'SUPPORT {up: 6, down: 4}' * support} "
        f"OTHERWISE down {'SUPPORT {down: 20}' * support} END"
        for name, weight in zip("abc", weights, strict=True)
    ]
    return parse(f"GOAL g: up | down BY {policy} " + "\n".join(blocks))


def test_the_weighted_majority_wins_and_a_tie_goes_to_the_first_value():
    case = {"a": True, "b": False, "c": False}
    assert voters("vote").run(case).scores() == pytest.approx({"up": 1 / 3, "down": 2 / 3})
    assert [voters("vote", (x, 1, 1)).run(case)["g"] for x in (1.5, 2, 3)] == ["down", "up", "up"]


def test_the_mean_of_shares_can_differ_from_the_majority():
    case = {"a": True, "b": True, "c": False}
    assert voters("vote", support=True).run(case)["g"] == "up"
    assert voters("mean", support=True).run(case).scores() == pytest.approx(
        {"up": 0.4, "down": 0.6}
    )


def test_a_consultation_stops_once_the_open_voters_cannot_turn_the_vote():
    asked, talk = consult(voters("vote"), dict.fromkeys("abc", True))
    assert (len(asked), talk.result.status()) == (2, "decided")
    asked, _ = consult(voters("vote", (1, 1, 3)), dict.fromkeys("abc", True))
    assert asked == ["c"]


def test_an_open_voter_gives_its_estimate_if_it_has_one():
    case = {"a": True, "b": False}
    assert voters("vote").run(case).status() == "undecided"
    result = voters("vote", support=True).run(case)
    assert (result["g"], result.status(), result.missing()) == ("down", "estimated", ["c"])


def test_numbers_take_the_weighted_mean_of_those_who_do_not_abstain():
    kb = parse(
        "GOAL g: number BY mean VOTER a WEIGHT 3 OTHERWISE g = x END "
        "VOTER b OTHERWISE g = 10 END VOTER c IF x > 5 THEN g = 100 END"
    )
    assert kb.predict({"x": [2, 10]}).tolist() == [4, 28]


def test_how_shows_the_tally_and_the_rule_of_each_voter():
    how = voters("vote").run({"a": True, "b": False, "c": False}).how()
    assert how.text == "g = down (decided: down 0.667, up 0.333)"
    ballots = [(x.name, x.value, x.children[0].rule) for x in how.children]
    assert ballots == [("a", "up", "1"), ("b", "down", "4"), ("c", "down", "6")]
