"""Seeded random stratified programs, each written both for us and for CLIPS."""

import random

ARITY = {"e": 2, "u": 1, "p": 2, "q": 1, "r": 2, "s": 1}
STRATUM = {"e": 0, "u": 0, "p": 1, "q": 1, "r": 2, "s": 3}
DERIVED = "pqrs"
FLAGS = ("a", "b", "c")
SIGNS = {"<": "<", "≠": "<>", "≥": ">=", "=": "="}


def random_facts(rng, count=9):
    names = (rng.choice("eeu") for _ in range(count))
    return [(name, *(rng.randrange(5) for _ in range(ARITY[name]))) for name in names]


def random_program(seed):
    """Our text, and CLIPS's rules. A flag that holds is the CLIPS fact of that name."""
    rng = random.Random(seed)
    rules = [_rule(rng, head) for head in DERIVED for _ in range(rng.randint(1, 3))]
    declared = ["RELATION e(a, b)", "RELATION u(a)", *(f"ASK {flag}: boolean" for flag in FLAGS)]
    declared += [f"GOAL {name}" for name in DERIVED]
    theirs = [f"(defrule r{number} {body})" for number, (_, body) in enumerate(rules)]
    return "\n".join(declared + [ours for ours, _ in rules]), theirs


def _atom(name, terms):
    return f"{name}({', '.join(terms)})", f"({name} {' '.join(terms)})"


def _rule(rng, head):
    level, parts, bound = STRATUM[head], [], []
    for _ in range(rng.randint(1, 3)):
        name = rng.choice([x for x in ARITY if STRATUM[x] <= level] + ["e"])
        terms = [rng.choice(["?x", "?y"]), rng.choice(["?x", "?y", "?z", "?z", "2", "?"])][
            : ARITY[name]
        ]
        bound += [term for term in terms if len(term) == 2]
        ours, theirs = _atom(name, terms)
        if ARITY[name] == 2 and rng.random() < 0.2:
            other = _atom("e", terms[::-1])
            ours, theirs = f"({ours} ∨ {other[0]})", f"(or {theirs} {other[1]})"
        parts.append((ours, theirs))
    if rng.random() < 0.5:
        name = rng.choice([x for x in ARITY if STRATUM[x] < level])
        ours, theirs = _atom(name, [rng.choice([*bound, "?", "1"]) for _ in range(ARITY[name])])
        parts.append((f"¬{ours}", f"(not {theirs})"))
    if rng.random() < 0.4:
        sign, one, other = rng.choice(list(SIGNS)), rng.choice(bound), rng.choice([*bound, "2"])
        parts.append((f"{one} {sign} {other}", f"(test ({SIGNS[sign]} {one} {other}))"))
    if rng.random() < 0.4:
        flag = rng.choice(FLAGS)
        parts.append(rng.choice([(flag, f"({flag})"), (f"¬{flag}", f"(not ({flag}))")]))
    terms = [(x, x) for x in rng.choices([*bound, *bound, "3"], k=ARITY[head])]
    if rng.random() < 0.2:
        counter = rng.choice(bound)
        terms[0] = f"{counter} + 1", f"(+ {counter} 1)"
        parts.append((f"{counter} < 5", f"(test (< {counter} 5))"))
    conclusion = _atom(head, [x for x, _ in terms])[0], _atom(head, [x for _, x in terms])[1]
    # CLIPS needs its tests after what binds them, and salience for its strata. We need neither.
    ours = " ∧ ".join(rng.sample([x for x, _ in parts], len(parts)))
    theirs = f"(declare (salience {-level})) {' '.join(x for _, x in parts)}"
    return f"IF {ours} THEN {conclusion[0]}", f"{theirs} => (assert {conclusion[1]})"
