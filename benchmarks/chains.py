"""One case through 100 chained rules, beside CLIPS. Part of `speed.py`.

The bases are random: each derived attribute rests on inputs and on those derived before it. CLIPS
gets one call for each case, which asserts the inputs, runs, reads the last attribute and resets.
"""

import random
from itertools import product

import clips
from timing import Race, agree, best

import expertshell

INPUTS = [f"x{column}" for column in range(20)]
CASES = 1000


def threshold(rng):
    name, cut = rng.choice(INPUTS), round(rng.uniform(-1, 1), 2)
    return [(name, sign, cut) for sign in ("<=", ">")]


def tables(rng):
    """25 small decision tables of 4 rules, as (tests, attribute, value)."""
    for number in range(25):
        earlier = [f"d{x}" for x in range(max(0, number - 4), number)]
        axes = [[(x, "=", y) for y in ("low", "high")] for x in rng.sample(earlier, min(2, number))]
        axes = [*axes[: rng.choice([1, 1, 2])], threshold(rng), threshold(rng)][:2]
        values = rng.sample(["low", "high"] * 2, 4)
        for tests, value in zip(product(*axes), values, strict=True):
            yield tests, f"d{number}", value


def facts(rng):
    """50 yes/no facts of 2 rules each, which may both be true, as in a taxonomy."""
    for number, _ in product(range(50), range(2)):
        earlier = [(f"d{x}", "=", "true") for x in range(max(0, number - 10), number)]
        tests = rng.sample(earlier, min(len(earlier), rng.choice([0, 1, 1, 2])))
        yield [*tests, rng.choice(threshold(rng))], f"d{number}", "true"


def our_text(rules):
    return "\n".join(
        f"IF {' AND '.join(' '.join(map(str, x)) for x in tests)} THEN {name} = {value}"
        for tests, name, value in rules
    )


def clips_engine(rules, goal):
    environment = clips.Environment()
    environment.build(f"(deftemplate case {' '.join(f'(slot {x})' for x in INPUTS)})")
    environment.build("(defglobal ?*y* = false)")
    for number, (tests, name, value) in enumerate(rules):
        slots = {}
        for x, sign, cut in tests:
            if x in INPUTS:
                slots[x] = slots.get(x, f"?{x}") + f"&:({sign} ?{x} {cut})"
        case = f"(case {' '.join(f'({x} {y})' for x, y in slots.items())})" if slots else ""
        derived = " ".join(f"({x} {y})" for x, _, y in tests if x not in INPUTS)
        action = f"(bind ?*y* {value})" if name == goal else f"(assert ({name} {value}))"
        environment.build(f"(defrule r{number} {case} {derived} => {action})")
    environment.build(
        f"(deffunction decide ({' '.join(f'?{x}' for x in INPUTS)}) (reset)"
        f" (assert (case {' '.join(f'({x} ?{x})' for x in INPUTS)})) (run) ?*y*)"
    )
    decide = environment.find_function("decide")
    return lambda case, _alive=environment: decide(*map(case.__getitem__, INPUTS))


def races():
    rng = random.Random(0)
    for kind, make in ("25 decision tables", tables), ("50 yes/no facts", facts):
        rules = list(make(rng))
        goal = rules[-1][1]
        declared = "".join(f"ASK {name}: number\n" for name in INPUTS)
        kb, peer = expertshell.parse(declared + our_text(rules)), clips_engine(rules, goal)
        cases = [{name: rng.gauss() for name in INPUTS} for _ in range(CASES)]
        ours, answers = best(lambda kb=kb, x=cases, y=goal: [kb.run(case)[y] for case in x])
        theirs, expected = best(lambda peer=peer, x=cases: list(map(peer, x)))
        agree(kind, [str(x).lower() for x in answers], list(map(str, expected)))
        yield Race(f"`run`, 100 chained rules: {kind}", ours / CASES, "CLIPS", theirs / CASES, 2)
