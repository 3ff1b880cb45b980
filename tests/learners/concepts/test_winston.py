import random
from itertools import permutations

import pytest

import expertshell
from expertshell.examples import locate_scenes
from expertshell.language.facts import typed_fact
from expertshell.learners import learn
from expertshell.learners.concepts.assignment import cheapest_assignment
from expertshell.learners.concepts.matching import accepts, closest_match
from expertshell.learners.concepts.scene_rules import model_base
from expertshell.learners.concepts.scenes import Course, Example, SceneReader, read_course
from expertshell.learners.concepts.taxonomy import taxonomy_of
from expertshell.learners.concepts.winston import Log

PAIRS = [("block", "brick"), ("block", "wedge"), ("round", "ball"), ("round", "cone")]
COURSE = Course("thing", taxonomy_of((x, y, None) for x, y in PAIRS))
POSTS = "isa(p,brick) isa(q,brick) isa(t,wedge)"
ARCH = f"{POSTS} supports(p,t) supports(q,t)"


def facts(text):
    return [typed_fact(x) for x in text.split()]


def scene(text):
    return SceneReader(COURSE).read((x, None) for x in text.split())


def taught(*examples):
    log = Log(COURSE)
    for text in examples:
        log = log.after(Example(scene(text[1:]), text[0] == "+"))
    return log


def heuristics(log):
    return [[change.heuristic for change in changes] for changes in log.changes]


def saved(log):
    base = model_base(log.model, log.course)
    kb = expertshell.parse(str(expertshell.KnowledgeBase(base)))
    assert kb.base == base
    return kb


def disguised(text, rng):
    """With other names, in another order."""
    found = facts(text)
    names = sorted({x for f in found for x in f[1 : 2 if f[0] == "isa" else None] if x == str(x)})
    new = dict(zip(names, rng.sample([f"o{x}" for x in range(99)], len(names)), strict=True))
    rng.shuffle(found)
    return " ".join(f"{f[0]}({','.join(str(new.get(x, x)) for x in f[1:])})" for f in found)


@pytest.fixture(scope="module")
def arch():
    return expertshell.parse(str(expertshell.learn("arch", method="winston")))


def test_the_arch_sequence_gives_the_stated_model():
    log = learn(locate_scenes("arch"), method="winston").report
    assert heuristics(log) == [["start"], ["require-link"], ["forbid-link"], ["climb-tree"]]
    assert str(log.model).splitlines() == [
        "a: brick",
        "b: brick",
        "c: block",
        "must: supports(a, c), supports(b, c)",
        "must not: touches(a, b), touches(b, a)",
    ]


def test_the_mug_needs_the_other_heuristics():
    log = expertshell.learn("mug").report
    assert heuristics(log)[2] == ["drop-link", "close-interval"]
    assert heuristics(log)[4:] == [["enlarge-set", "close-interval"], ["ignored"]]


def test_an_arch_is_found_by_any_names_among_other_things(arch):
    rng = random.Random(0)
    clutter = " ".join(
        f"isa(x{n},brick) touches(x{n},p) supports(x{n},x{n + 1})" for n in range(16)
    )
    for _ in range(10):
        assert arch.run(facts=facts(disguised(f"{ARCH} {clutter}", rng)))["arch"] is True
        assert arch.run(facts=facts(disguised(f"{POSTS} {clutter}", rng)))["arch"] is False


@pytest.mark.parametrize(
    ("near_miss", "fault"),
    [
        (POSTS, "supports("),
        (f"{POSTS} supports(q,t)", "supports("),
        (f"{ARCH} touches(p,q) touches(q,p)", "touches("),
        (f"{ARCH} touches(q,p)", "touches(q, p)"),
        (ARCH.replace("wedge", "ball"), "belongs(t, block)"),
    ],
)
def test_why_not_names_the_link_at_fault(arch, near_miss, fault):
    result = arch.run(facts=facts(near_miss))
    assert result["arch"] is False
    assert fault in next(x for x in str(result.why_not("arch")).splitlines() if "✗" in x)


@pytest.mark.parametrize(
    ("examples", "change"),
    [
        (["+isa(a,brick)", "+isa(a,wedge)", "+isa(a,ball)"], "enlarge-set: a may be block or ball"),
        (["+isa(a,brick)", "+isa(a,wedge)", "+isa(a,ball)", "+isa(a,cone)"], "all there is"),
        (["+isa(a,brick) size(a,1)", "+isa(a,brick)"], "drop-link: forget size(a)"),
        (["+gap(a,b,1)", "+gap(y,x,4)"], "close-interval: gap(a, b) may be 1 to 4"),
        (["+mid(a,b,c) red(a)", "-mid(x,y,y) red(z)"], "ignored: no single"),
        (["+mid(a,b,c) red(a)", "-mid(z,y,x)"], "require-link: must have red(a)"),
        (["-on(a,b)"], "no positive example has come yet"),
        ([f"+{ARCH}", f"-{POSTS} touches(p,q)"], "ignored: no single difference"),
        ([f"+{ARCH}", f"-{ARCH} on(t,floor)"], "ignored: among the model's objects"),
        ([f"+{ARCH}", f"+{ARCH} red(t)", f"-{ARCH} red(t)"], "ignored: among"),
        ([f"+{ARCH}", f"-{POSTS}", f"+{POSTS}"], "never unlearns"),
        ([f"+{ARCH}", f"-{POSTS}", f"-{ARCH} red(t)", f"+{ARCH} red(t)"], "must-not red(t)"),
        ([f"+{ARCH}", "+isa(a,brick)"], "it has 1 object, and the model needs 3"),
        ([f"+{ARCH}", f"-{ARCH} touches(p,q)"], "touches(p, q), touches(q, p)"),
    ],
)
def test_what_an_example_does(examples, change):
    assert change in str(taught(*examples).changes[-1][0])


def random_facts(rng, size):
    names = [f"n{x}" for x in range(size)]
    found = [f"isa({x},{rng.choice(['brick', 'brick', 'wedge', 'ball', 'tree'])})" for x in names]
    found += [f"size({x},{rng.randrange(3)})" for x in names if rng.random() < 0.2]
    found += [f"red({x})" for x in names if rng.random() < 0.2]
    for relation, arity in ("on", 2), ("on", 2), ("near", 2), ("mid", 3):
        found += [f"{relation}({','.join(rng.choices(names, k=arity))})"] * (rng.random() < 0.7)
    return found


def varied(rng, first, size):
    kept = [x for x in first if rng.random() < 0.9]
    added = [x for x in random_facts(rng, size) if rng.random() < 0.15 and "size" not in x]
    return " ".join(kept + added) or "red(n0)"


def random_course(seed):
    rng = random.Random(seed)
    first = random_facts(rng, size := rng.randrange(2, 5))
    later = [rng.choice("+--") + varied(rng, first, size) for _ in range(6)]
    trials = [varied(rng, first, size + rng.randrange(3)) for _ in range(12)]
    return rng, ["+" + " ".join(first), *later], trials


@pytest.mark.parametrize("seed", range(40))
def test_the_model_and_its_saved_rule_accept_the_same_scenes(seed):
    _, examples, trials = random_course(seed)
    # Near misses that the model rejects already only make every relation known to the rule.
    log = taught(*examples, "-red(a)", "-on(a,a)", "-near(a,a)", "-mid(a,a,a)", "-size(a,9)")
    kb = saved(log)
    for text in trials + [x[1:] for x in examples]:
        is_accepted = accepts(log.model, scene(text))
        assert kb.run(facts=facts(text))["thing"] is is_accepted, text
    for text, changes in zip(examples, log.changes, strict=False):
        if text[0] == "+" and changes[0].heuristic != "ignored":
            assert kb.run(facts=facts(text[1:]))["thing"]


@pytest.mark.parametrize("seed", range(40))
def test_learning_is_blind_to_names_and_order(seed):
    rng, examples, trials = random_course(seed)
    one, other = taught(*examples), taught(*(x[0] + disguised(x[1:], rng) for x in examples))
    assert list(map(sorted, heuristics(one))) == list(map(sorted, heuristics(other)))
    for trial in map(scene, trials):
        assert accepts(one.model, trial) == accepts(other.model, trial)


@pytest.mark.parametrize("seed", range(15))
def test_the_closest_match_keeps_the_most_links(seed):
    rng, names = random.Random(seed), "abcde"
    ours, theirs = (set(rng.sample(list(permutations(names, 2)), 8)) for _ in "12")

    def text(links):
        return " ".join([*(f"isa({x},brick)" for x in names), *(f"on({x},{y})" for x, y in links)])

    def kept(partners):
        return sum((partners[x], partners[y]) in theirs for x, y in ours)

    match = closest_match(taught("+" + text(ours)).model, scene(text(theirs)))
    best = max(kept(dict(zip(names, x, strict=True))) for x in permutations(names))
    assert (kept(match.partners), match.is_best) == (best, True)


def test_the_assignment_is_the_cheapest():
    rng = random.Random(0)
    for _ in range(100):
        costs = [[rng.randrange(9) for _ in range(5)] for _ in range(rng.randint(1, 5))]
        totals = {
            x: sum(map(list.__getitem__, costs, x)) for x in permutations(range(5), len(costs))
        }
        assert totals[tuple(cheapest_assignment(costs))] == min(totals.values())


def test_a_tower_of_twenty_is_matched_whatever_its_names():
    rng, bricks = random.Random(0), " ".join(f"isa(b{x},brick)" for x in range(20))
    links = [f"on(b{x + 1},b{x})" for x in range(19)]
    tower = " ".join([bricks, *links])
    log = taught(
        f"+{tower}", "-" + disguised(bricks, rng), "-" + disguised(f"{tower} red(b7)", rng)
    )
    assert (len(log.model.musts), str(*log.model.must_nots)) == (19, "red(b7)")
    kb = saved(log)
    assert kb.run(facts=facts(disguised(tower, rng)))["thing"] is True
    assert kb.run(facts=facts(tower.replace(links[11], "")))["thing"] is False


@pytest.mark.parametrize(
    ("bricks", "wedges", "expected"), [(20, 0, True), (12, 8, True), (11, 9, False), (19, 0, False)]
)
def test_crowds_are_counted_and_share_no_object(bricks, wedges, expected):
    def heap(bricks, wedges):
        kinds = ["brick"] * bricks + ["wedge"] * wedges
        return " ".join(f"isa(x{n},{kind})" for n, kind in enumerate(kinds))

    log = taught("+" + heap(20, 0), "+" + heap(12, 8))
    assert saved(log).run(facts=facts(heap(bricks, wedges)))["thing"] is expected
    assert accepts(log.model, scene(heap(bricks, wedges))) is expected


def bricks_with(links, size):
    return " ".join([*(f"isa(b{x},brick)" for x in range(size)), *links])


def on(pairs):
    return [f"on(b{x},b{y})" for x, y in pairs]


def required(pairs, size):
    return taught("+" + bricks_with(on(pairs), size), "-" + bricks_with([], size))


@pytest.mark.parametrize(
    "pairs",
    [
        [(x, x + 1) for x in range(0, 20, 2)],
        [(x + leg, x + 3) for x in range(0, 20, 4) for leg in range(3)],
        [(x + y, x + (y + 1) % 3) for x in range(0, 18, 3) for y in range(3)],
        [(x, 0) for x in range(1, 20)],
    ],
    ids=["pairs", "tripods", "triangles", "star"],
)
def test_like_parts_are_not_tried_in_every_order(pairs):
    """Each of these rejections would take from minutes to years."""
    kb, rng, whole = saved(required(pairs, 20)), random.Random(0), bricks_with(on(pairs), 20)
    moved = bricks_with(on([*pairs[:-1], (pairs[-1][0], 1)]), 20)
    assert kb.run(facts=facts(disguised(whole, rng)))["thing"] is True
    for miss in moved, whole.replace("b1,brick", "b1,ball"):
        assert kb.run(facts=facts(disguised(miss, rng)))["thing"] is False


@pytest.mark.parametrize("seed", range(30))
def test_counting_and_sorting_like_parts_changes_no_answer(seed):
    rng = random.Random(seed)
    width, copies = rng.choice([(1, 5), (2, 4), (2, 5), (3, 3)])
    size = width * copies + 1
    part = rng.sample(list(permutations(range(width + 1), 2)), width)
    pairs = [
        tuple(x and x + copy * width for x in pair) for copy in range(copies) for pair in part
    ]  # b0 is shared by the copies
    whole = bricks_with(on(pairs), size)
    log = required(pairs, size).after(Example(scene(f"{whole} near(b1,b0)"), False))
    kb = saved(log)
    for _ in range(8):
        others = [tuple(rng.choices(range(size + 2), k=2)) for _ in range(rng.randrange(6))]
        links = on(rng.sample(pairs, len(pairs) - rng.randrange(2)) + others)
        links += [f"near(b{rng.randrange(size)},b0)"] * rng.randrange(2)
        text = disguised(bricks_with(links, size + 2), rng)
        assert kb.run(facts=facts(text))["thing"] is accepts(log.model, scene(text)), text


def test_the_arch_rule_says_no_more_than_its_model(arch):
    assert not {"COUNT", "<"} & set(str(arch).split())


def write(tmp_path, text):
    (path := tmp_path / "scenes.yaml").write_text(text)
    return path


def course(facts, positive="yes", taxonomy=""):
    return f"concept: c\n{taxonomy}examples:\n  - positive: {positive}\n    facts: [{facts}]\n"


def many(count):
    return ", ".join(f'"isa(x{n}, brick)"' for n in range(count))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (course('"on(a, b)"', "no"), ":3: no scene is a positive example"),
        ("concept: c\nexamples: []", ":1: no scene is a positive example"),
        (course('"on(a, b)", "isa(a, brick"'), ":4:25: isa(a, brick is not a fact"),
        (course('"isa(a)"'), ":4:13: isa(a) does not give an object its class"),
        (course('"on(1, b)"'), ":4:13: on(1, b) is neither a link"),
        (course('"on(a, b)", "on(a, 1)"'), "on has 1 object and a number here, but 2 objects"),
        (course('"h(a, 1)", "h(a, 2)"'), "h(a) is both 1 and 2"),
        (course('"c(a)"'), "c is the concept itself"),
        (course(""), ":4:12: this scene has no facts"),
        (course('"on(a, b)"', "maybe"), ":3:15: maybe is neither yes nor no"),
        (
            course('"on(a, b)"', taxonomy="taxonomy:\n  x: [y]\n  y: [z]\n  z: [X]\n"),
            ":5:7: the taxonomy is circular: x is a kind of z is a kind of y is a kind of x",
        ),
        (course('"on(a, b)"', taxonomy="taxonomy: {x: [z], y: [z]}\n"), "kind of both x and y"),
        (course(many(26)), ":3: the first positive example may have 25 objects"),
        (course(many(101)), "a scene may have 100 objects"),
    ],
    ids=lambda x: x[-25:],
)
def test_bad_scenes_get_their_line_and_cause(tmp_path, text, message):
    with pytest.raises(expertshell.Error) as caught:
        expertshell.learn(write(tmp_path, text), method="winston")
    assert message in str(caught.value)


def test_facts_need_no_quotes_and_match_whatever_their_case(tmp_path):
    clean = read_course(write(tmp_path, course('"isa(a, brick)", "on(a, b)", "on(b, a)"')))
    assert read_course(write(tmp_path, course("ISA(a, brick), on(A, b), On(b,a)"))) == clean


def test_scenes_and_tables_are_not_taken_for_each_other():
    with pytest.raises(expertshell.Error, match="not from a table"):
        expertshell.learn({"x": [1, 2], "y": ["a", "b"]}, "y", "winston", seed=0)
    with pytest.raises(expertshell.Error, match="Only the method winston"):
        expertshell.learn("arch", "arch", "id3")
    with pytest.raises(expertshell.Error, match="takes no target"):
        expertshell.learn("arch", "y", "winston")
    with pytest.raises(expertshell.Error, match="arch is a list of scenes to learn from"):
        expertshell.load("arch")


@pytest.mark.parametrize(("near_miss", "lacking"), [(POSTS, 2), (f"{POSTS} supports(p,t)", 1)])
def test_why_not_never_takes_one_object_for_two(arch, near_miss, lacking):
    lines = str(arch.run(facts=facts(near_miss)).why_not("arch")).splitlines()
    faults = [x.partition("✗ ")[2] for x in lines if "✗" in x]
    assert [(x[:8], len(set(facts(x.replace(" ", ""))[0]))) for x in faults] == [
        ("supports", 3)
    ] * lacking
