import random

import pytest

import expertshell
from expertshell import parse
from expertshell.language.printer import type_text
from tests.bases import CREDIT, FAMILY, MYCIN


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("if a and not (b or c) then g", "IF a ∧ ¬(b ∨ c) THEN g"),
        ("IF x <= 1 AND x != 0 AND x >= -1 THEN g", "IF x ≤ 1 ∧ x ≠ 0 ∧ x ≥ −1 THEN g"),
        ("IF 18 <= age < 65 THEN g", "IF age ≥ 18 ∧ 65 > age THEN g"),
        ("IF c not in {a, b} THEN g", "IF ¬(c ∈ {a, b}) THEN g"),
        ("IF x IS NOT KNOWN THEN g", "IF x IS UNKNOWN THEN g"),
        ("IF a ∨ b ∧ c THEN g", "IF a ∨ (b ∧ c) THEN g"),
        ("IF a THEN g PRIORITY 2", "RULE PRIORITY 2: IF a THEN g"),
        ("GOAL g: x | y IF a THEN X", "GOAL g: x | y IF a THEN g = x"),
        ("ASK Age: number IF AGE > 1 THEN g", "ASK Age: number IF Age > 1 THEN g"),
        ("\ufeffIF\u00a0c = “dark red”\r\nTHEN g # why", 'IF c = "dark red" THEN g'),
        ("ASK żółć: boolean IF z\u0307o\u0301łc\u0301 THEN g", "ASK żółć: boolean IF żółć THEN g"),
    ],
)
def test_two_spellings_of_one_base(one, other):
    assert parse(one) == parse(other)


def test_keywords_are_contextual():
    kb = parse(
        "ASK date: date ASK weight: number ASK order: in | or | end "
        "IF weight > 1 AND order = or OR order IN {in} THEN vote"
    )
    assert kb.run({"weight": 2, "order": "OR"})["vote"] is True


@pytest.mark.parametrize(
    ("rules", "types"),
    [
        ("IF a THEN b", {"a": "boolean", "b": "boolean"}),
        ("IF a = yes THEN b = yes OTHERWISE b = no", {"a": "boolean", "b": "yes | no"}),
        ("IF c = red ∨ c = Green THEN n = 1", {"c": "red | Green ELSE OTHER", "n": "number"}),
        (
            'IF d < DATE "2024-01-01" ∧ e > d THEN f = e + 1',
            {"d": "date", "e": "date", "f": "date"},
        ),
        ("IF years(born, today) > 1 THEN g", {"born": "date", "today": "date"}),
        ("IF a > b THEN c = a", {"a": "number", "b": "number", "c": "number"}),
        ("IF bird THEN kind = bird OTHERWISE kind = fish", {"kind": "bird | fish"}),
        ("IF a THEN y = 1 SUPPORT {0: 1, 1: 5}", {"y": "1 | 0"}),
        ("ASK code: 007 | 8", {"code": '"007" | 8'}),
    ],
)
def test_types_are_inferred(rules, types):
    kb = parse(rules)
    assert {name: type_text(kb.base.attribute[name].domain) for name in types} == types
    assert parse(str(kb)) == kb


def test_inputs_and_goals_are_inferred():
    kb = parse("IF has_hair THEN mammal IF mammal ∧ eats_meat THEN carnivore")
    assert (kb.inputs, kb.goals) == (("has_hair", "eats_meat"), ("carnivore",))


def test_a_word_right_of_equals_is_a_value_before_it_is_a_name():
    declared = "ASK red: red | blue ASK c: red | blue ASK d: red | blue "
    case = {"red": "blue", "c": "blue", "d": "blue"}
    tests = ["c = red", "c = `red`", "c = d"]
    assert [parse(f"{declared} IF {test} THEN g").run(case)["g"] for test in tests] == [
        False,
        True,
        True,
    ]


def test_sizes():
    kb = parse(CREDIT)
    assert (len(kb.rules), kb.condition_count) == (3, 5)


@pytest.mark.parametrize(
    "name", ["animals", "car", "leave", "bacteria", "access", "restaurant", "network"]
)
def test_a_bundled_base_survives_saving(name, folder):
    kb = expertshell.load(name)
    kb.save("copy.rules")
    assert expertshell.load("copy.rules") == kb


def test_damaged_files_give_only_our_errors():
    rng, words = random.Random(0), [CREDIT.split(" "), FAMILY.split(" "), MYCIN.split(" ")]
    refused = 0
    for _ in range(600):
        damaged = list(rng.choice(words))
        damaged[rng.randrange(len(damaged))] = rng.choice([*rng.choice(words), "", "(", "?x", "-"])
        try:
            str(parse(" ".join(damaged)).run({}))
        except expertshell.Error:
            refused += 1
    assert 200 < refused < 600


def test_a_voter_whose_rules_are_commented_out_is_left_out():
    rules = "GOAL y: a | b BY vote\nVOTER one\n  IF p THEN a\nEND\n"
    kb = parse(rules + "VOTER two\n  # IF p THEN b\nEND\n")
    assert kb == parse(rules) == parse(str(kb))
