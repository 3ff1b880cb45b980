import json
import random
from dataclasses import replace

import pytest

import expertshell
from expertshell import KnowledgeBase, LimitError, RuleError, parse
from expertshell.model.errors import FileError
from tests.export.harness import LEARNED, awkward, learned, seeds
from tests.generated import random_base
from tests.programs import random_program

CREDIT = """# Who gets credit.
#
#   Indented.
ASK income: number FROM 1 "Income?" COST 2
ASK job: clerk | 3 | 3.5 | "007" ELSE OTHER
RELATION owes(who, amount: number)
GOAL credit: approve | deny
FACT owes(ann, 5)
RULE low PRIORITY 2: IF income < 0.30000000000000004 ∧ job ∈ {3, "007"} THEN deny BECAUSE "Why"
IF 1 OF {SUM {?a: owes(?_, ?a)} > -income, job IS UNKNOWN} THEN deny SUPPORT {deny: 2.5}
OTHERWISE approve
"""


def assert_lossless(kb):
    text = kb.export("json")
    again = parse(text, "base.json")
    assert again == kb
    assert again.base.header == kb.base.header
    assert str(again) == str(kb)  # 3 equals 3.0, but is written otherwise
    assert again.export("json") == text


def edited(change):
    document = json.loads(parse(CREDIT).export("json"))
    change(document)
    return json.dumps(document, indent=1)


def test_generated_bases_come_back_whole():
    for seed in seeds(20):
        assert_lossless(KnowledgeBase(random_base(seed)))
        assert_lossless(parse(random_program(seed)[0]))


@pytest.mark.parametrize("kind", [*LEARNED, "winston"])
def test_learned_bases_come_back_whole(kind):
    assert_lossless(learned(kind))


@pytest.mark.parametrize("name", ["access", "animals", "bacteria", "car", "leave", "restaurant"])
def test_bundled_bases_come_back_whole(name):
    assert_lossless(expertshell.load(name))


@pytest.mark.parametrize(
    "text",
    [
        CREDIT,
        "",
        'IF a ∧ x = red ∧ x ≠ "dark blue" ∧ n > 1 THEN y = 3  IF ¬a THEN y = 2',
        'FACT p(12345678901234567890, -0.0, 5e-324, "", DATE "2024-02-29")',
        'GOAL a = 0  GOAL b: text = ""  GOAL c: boolean = false',
        "GOAL d = -(-1)  GOAL e = min(1, 2, d)",
        'ASK d: date FROM DATE "2000-01-01" COST 0  GOAL g: x | y BY certainty'
        " IF d IS KNOWN THEN x CF 0",
        "GOAL g: a | b BY vote  VOTER idle END  VOTER busy WEIGHT 2 OTHERWISE a END",
        "ASK x: number GOAL g = " + " + ".join(["x"] * 147),
    ],
)
def test_corners_come_back_whole(text):
    assert_lossless(parse(text))


def test_awkward_text_stays_text():
    kb = KnowledgeBase(replace(awkward().base, header="\x1b[31m \u202e \x9b é"))
    assert_lossless(kb)
    assert all(line.isprintable() for line in kb.export("json").split("\n"))


def test_another_program_can_walk_the_conditions():
    document = json.loads(parse(CREDIT).export("json"))
    assert (document["format"], document["version"]) == ("expertshell", 1)
    assert document["rules"][0] == {
        "name": "low",
        "priority": 2,
        "if": {
            "op": "and",
            "args": [
                {"op": "<", "args": [{"attribute": "income"}, 0.30000000000000004]},
                {"op": "in", "args": [{"attribute": "job"}, 3, "007"]},
            ],
        },
        "then": {"attribute": "credit", "value": "deny"},
        "because": "Why",
    }


def test_any_layout_reads_alike():
    kb = parse(CREDIT)
    document = json.loads(kb.export("json"))
    for text in (
        json.dumps(document, separators=",:", sort_keys=True),
        json.dumps(document, indent="\t"),
    ):
        assert parse("\ufeff" + text.replace("\n", "\r\n"), "BASE.JSON") == kb


def test_it_is_saved_loaded_and_included_like_a_rule_file(tmp_path):
    kb = parse(CREDIT)
    kb.save(tmp_path / "credit.json")
    loaded = expertshell.load(tmp_path / "credit.json")
    assert loaded == kb
    line = loaded.rules[0].span.line
    assert '"low"' in (tmp_path / "credit.json").read_text("utf-8").splitlines()[line - 1]
    (tmp_path / "more.rules").write_text(
        'INCLUDE "credit.json" RULE PRIORITY 9: IF income = 7 THEN deny'
    )
    assert expertshell.load(tmp_path / "more.rules").run({"income": 7})["credit"] == "deny"


def test_a_type_edited_in_json_is_kept_in_a_rule_file():
    text = parse("IF n > 1 THEN big").export("json").replace('"number"', '"number", "from": 0')
    assert "ASK n: number FROM 0" in str(parse(text, "a.json"))


def test_a_learned_file_is_replaced_only_until_it_is_edited(tmp_path):
    path = tmp_path / "learned.json"
    learned("id3").save(path)
    learned("cart").save(path, force=False)
    path.write_text(path.read_text("utf-8").replace('"count": ', '"count": 1', 1), "utf-8")
    for _ in "as edited", "and saved again":
        with pytest.raises(FileError, match="by hand"):
            learned("id3").save(path, force=False)
        expertshell.load(path).save(path)


def first_test(document):
    return document["rules"][0]["if"]["args"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=2, novelty=1), "version 2 of the format"),
        (lambda d: d.pop("format"), "not a rule base"),
        (lambda d: d.update(rule=[]), '"rule" is not a key here'),
        (lambda d: d.update(rules={}), '"rules" must be a list'),
        (lambda d: d["rules"][0].pop("then"), '"then" is missing'),
        (lambda d: d["rules"][0].update(priority="2"), '"priority" must be a number'),
        (lambda d: d["rules"][0].update(priority=float("nan")), '"priority" must be a number'),
        (lambda d: d["rules"][0].update(voter="x"), "there is no voter x"),
        (lambda d: d["rules"][0].update(because="\ud800"), "half a character"),
        (lambda d: first_test(d).update(op="=="), '"op" cannot be "=="'),
        (lambda d: first_test(d)["args"].pop(), "takes 2 arguments, but has 1"),
        (lambda d: first_test(d)["args"].append(None), "expected a value"),
        (lambda d: first_test(d)["args"][0].update(attribute="incom"), "no attribute incom"),
        # These are the checks of a rule file.
        (lambda d: d["rules"][0]["then"].update(value="dney"), "dney is not a value of credit"),
        (lambda d: d["rules"][0].update(certainty=0.5), "credit goes BY priority"),
        (lambda d: first_test(d)["args"][0].update(attribute="credit"), "not a value of credit"),
        (lambda d: first_test(d).update(args=[{"variable": "v"}, 1]), r"nothing binds \?v"),
        (lambda d: d["facts"][0]["args"].pop(), "owes has 2 arguments elsewhere"),
    ],
)
def test_errors_name_the_fault_and_its_place(change, message):
    with pytest.raises(RuleError, match=message) as caught:
        parse(edited(change), "base.json")
    assert (caught.value.span.file, caught.value.span.line > 0) == ("base.json", True)


def test_an_error_points_at_its_own_object():
    text = edited(lambda d: first_test(d)["args"][0].update(attribute="incom"))
    with pytest.raises(RuleError, match="Did you mean income") as caught:
        parse(text, "base.json")
    assert '"incom"' in text.splitlines()[caught.value.span.line]  # the line after its brace


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("", RuleError, "base.json:1:1: this is not JSON"),
        ('{"format": "expertshell",\n "version": 1,}', RuleError, "base.json:2:1[45]: this is not"),
        ('{"a": 1, "a": 2}', RuleError, '"a" is repeated'),
        ("[" * 100_000, LimitError, "nested more than 150 deep"),
        ('"' + '\\"' * 100_000, RuleError, "not JSON"),
    ],
    ids=["empty", "comma", "repeated", "deep", "unclosed"],
)
def test_broken_json(text, kind, message):
    with pytest.raises(kind, match=message):
        parse(text, "base.json")


def test_a_damaged_file_gives_an_error_or_a_base_that_can_be_written_and_run():
    texts = [
        x.export("json") for x in (parse(CREDIT), learned("voting"), expertshell.load("leave"))
    ]
    refused = 0
    for seed in seeds(300):
        rng = random.Random(seed)
        document = json.loads(rng.choice(texts[:1] * 4 + texts))
        slots, stack = [], [document]
        while stack:
            holder = stack.pop()
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            slots += [(holder, key) for key in keys]
            stack += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
        (holder, key), (donor, other) = rng.sample(slots, 2)
        spare = json.loads(json.dumps(donor[other]))
        holder[key] = rng.choice([spare, spare, spare, None, "", [], {}, -1, 1e999, True])
        if rng.random() < 0.15:
            del holder[key]
        try:
            kb = parse(json.dumps(document), "base.json")
            kb.run({})
        except expertshell.Error as error:
            assert error.span.file == "base.json", seed
            refused += 1
        else:
            assert parse(str(kb)).rules == kb.rules, seed
    assert refused > len(seeds(300)) / 2
