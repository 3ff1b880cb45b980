"""Each mistake gets its line, its column and the likely fix."""

import pytest

import expertshell
from expertshell import FileError, parse

DECLARED = "ASK age: number ASK colour: red | green ASK born: date GOAL risk: low | high\n"

# The mistake is at the ⌖.
MISTAKES = [
    ("IF a AND ⌖THEN b", "missing before THEN"),
    ("IF a ⌖THNE b", "Did you mean THEN"),
    ("⌖IFF a THEN b", "Did you mean IF"),
    ("IF (a ⌖THEN b", r"closing \)"),
    ("IF a THEN⌖", "end of the file"),
    ("IF a ⌖&& b THEN c", "Write AND"),
    ("IF a =⌖> 3 THEN b", "Write >="),
    ("IF a = ⌖'x' THEN b", "double quotes"),
    ('IF a THEN b BECAUSE ⌖"open', "never closed"),
    ("IF a > 1⌖,5 THEN b", "decimal point"),
    ("IF a IN ⌖[1, 2] THEN b", "braces"),
    ("IF a THEN b ⌖ELSE c", "OTHERWISE"),
    ("IF a THEN ⌖b AND c", "one conclusion"),
    ("ASK x ⌖number", "colon"),
    ("ASK x: ⌖integer", "Did you mean number"),
    ("ASK x: ⌖colour", "not a type"),
    ("ASK x: a | ⌖a", "twice"),
    ("ASK x: number ASK ⌖x: text", "declared twice"),
    ("ASK x: number FROM ⌖5 TO 1", "empty"),
    ("GOAL x: a | b BY ⌖ordr", "Did you mean order"),
    (DECLARED + "IF ⌖agee > 1 THEN low", "Did you mean age"),
    (DECLARED + "IF age > 1 THEN ⌖hihg", "Did you mean high"),
    (DECLARED + "IF colour = ⌖gren THEN low", "Did you mean green"),
    (DECLARED + "IF colour ∈ {red, ⌖blue} THEN low", "not a value of colour"),
    (DECLARED + "IF ⌖red THEN low", "colour = red"),
    (DECLARED + 'IF age > ⌖"old" THEN low', "age is a number"),
    (DECLARED + "IF colour ⌖< green THEN low", "no order"),
    (DECLARED + "IF colour ⌖+ 1 > 2 THEN low", "does not fit"),
    (DECLARED + "IF born > ⌖2024-01-31 THEN low", "DATE"),
    (DECLARED + 'IF born > ⌖DATE "2024-02-30" THEN low', "not a date"),
    (DECLARED + "IF ⌖age THEN low", "not a yes/no fact"),
    (DECLARED + "IF age > 1 THEN ⌖age = 2", "is asked"),
    (DECLARED + "IF age > 1 THEN low SUPPORT {⌖mid: 1}", "not a value of risk"),
    (DECLARED + "IF ⌖3 OF {age > 1, age < 5} THEN low", "from 1 to 2"),
    (DECLARED + "IF 1 < age ⌖> 5 THEN low", "not a range"),
    (DECLARED + "IF ⌖sqr(age) > 1 THEN low", "Did you mean sqrt"),
    (DECLARED + "IF age > min(age, ⌖1,200) THEN low", "reads two ways"),
    (DECLARED + "IF age > ⌖1e999 THEN low", "too large"),
    (DECLARED + "OTHERWISE low\n⌖OTHERWISE high", "second OTHERWISE"),
    (DECLARED + "IF age > 1 THEN low CF ⌖2", "between -1 and 1"),
    (DECLARED + "VOTER v OTHERWISE low END ⌖IF age > 1 THEN high", "only voters"),
    ("GOAL a: x | y GOAL b: x | z IF p THEN ⌖x", "a = x"),
    ("RULE r: IF a THEN b\n⌖RULE r: IF a THEN c", "second rule r"),
    (
        "⌖IF a THEN b\nIF b THEN a",
        r"circular definition: b needs a needs b \(rule 1 at line 1 and rule 2",
    ),
    ("⌖DERIVE a = b + 1\nDERIVE b = a * 2", "circular definition"),
    (
        "⌖RULE one: IF n(?x) ∧ ¬q(?x) THEN p(?x)\nRULE two: IF p(?x) THEN q(?x)",
        "cycle.*rule one.*rule two",
    ),
    ("⌖IF COUNT {p(?x)} < 3 THEN p(a)", "counting through a cycle"),
    ("RULE r: IF p(?x) THEN q(?x, ⌖?y)", r"nothing binds \?y in rule r"),
    ("IF ¬p(?x) THEN q(⌖?x)", "nothing binds"),
    ("IF p(?x) ∧ ¬q(?x, ⌖?y) THEN r(?x)", r"\?_ means any"),
    ("IF p(?x) ∨ flag THEN q(⌖?x)", "nothing binds"),
    ("IF p(?x) ∧ ⌖?y > 1 THEN q(?x)", "nothing binds"),
    ("FACT p(a, b) IF ⌖p(?x) THEN q", "2 arguments"),
    ("IF wait = ⌖10-30 THEN b", "reads as a subtraction"),
    ("RELATION p(l: low | high) IF p(?l) ∧ ?l = ⌖hgih THEN q", "Did you mean high"),
    ("FACT p(⌖?x)", "only values"),
    ("RELATION parent(a, b) IF ⌖parnet(?x, ?y) THEN q", "Did you mean parent"),
    ("RELATION parent(a, b) FACT ⌖parnet(a, b)", "Did you mean parent"),
    ("ASK person: text RELATION on(who) IF on(⌖persn) THEN q", "Did you mean person"),
]


@pytest.mark.parametrize(("marked", "phrase"), MISTAKES)
def test_a_mistake_is_placed_and_explained(marked, phrase):
    before = marked.partition("⌖")[0]
    with pytest.raises(expertshell.RuleError, match=phrase) as raised:
        parse(marked.replace("⌖", ""), "my.rules")
    place = f"my.rules:{before.count(chr(10)) + 1}:{len(before.rpartition(chr(10))[2]) + 1}: "
    assert str(raised.value).startswith(place)
    assert raised.value.hint


def test_includes_are_relative_and_read_once(folder):
    (folder / "parts").mkdir()
    (folder / "parts/terms.rules").write_text("ASK a: boolean")
    (folder / "parts/more.rules").write_text('INCLUDE "terms.rules"\nIF a THEN g')
    (folder / "main.rules").write_text('INCLUDE "parts/terms.rules" INCLUDE "parts/more.rules"')
    assert str(expertshell.load("main.rules").rules[0].span) == "parts/more.rules:2"


def test_a_missing_or_circular_include_is_placed(folder):
    (folder / "main.rules").write_text('\nINCLUDE "other.rule"')
    (folder / "other.rules").write_text('INCLUDE "main.rules"')
    with pytest.raises(FileError, match=r"(?s)main.rules:2:9: there is no file.*mean other.rules"):
        expertshell.load("main.rules")
    (folder / "main.rules").write_text('INCLUDE "other.rules"')
    with pytest.raises(
        expertshell.RuleError, match=r"other\.rules:1:9: main\.rules includes itself"
    ):
        expertshell.load("main.rules")
