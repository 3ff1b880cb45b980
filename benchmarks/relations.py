"""Joins and recursion beside CLIPS. Part of `speed.py`.

Each time runs from the rules' text and the facts, as Python tuples, until all that follows is
derived. CLIPS gets its facts in one call. Reading the results out is timed for neither.
"""

import random

import clips
from timing import Race, agree, best

import expertshell

CLOSURE = (
    """
    IF edge(?x, ?y) THEN result(?x, ?y)
    IF result(?x, ?y) ∧ edge(?y, ?z) THEN result(?x, ?z)
    """,
    [
        "(defrule one (edge ?x ?y) => (assert (result ?x ?y)))",
        "(defrule more (result ?x ?y) (edge ?y ?z) => (assert (result ?x ?z)))",
    ],
)
JOIN = (
    """
    IF member(?user, ?team) ∧ works_on(?team, ?project) ∧ holds(?project, ?file)
      ∧ ¬barred(?user, ?project)
      THEN result(?user, ?file)
    """,
    [
        """(defrule reads (member ?user ?team) (works_on ?team ?project) (holds ?project ?file)
             (not (barred ?user ?project)) => (assert (result ?user ?file)))"""
    ],
)


def chain(length):
    return [("edge", f"n{node}", f"n{node + 1}") for node in range(length)]


def graph(nodes, edges, rng):
    return [("edge", f"n{rng.randrange(nodes)}", f"n{rng.randrange(nodes)}") for _ in range(edges)]


def company(rng):
    def pairs(relation, left, lefts, right, rights, count):
        return [
            (relation, f"{left}{rng.randrange(lefts)}", f"{right}{rng.randrange(rights)}")
            for _ in range(count)
        ]

    return [
        *pairs("member", "u", 4000, "t", 400, 6000),
        *pairs("works_on", "t", 400, "p", 200, 1200),
        *pairs("holds", "p", 200, "f", 5000, 2000),
        *pairs("barred", "u", 4000, "p", 200, 10_000),
    ]


def run_clips(rules, facts):
    def work():
        environment = clips.Environment()
        for rule in rules:
            environment.build(rule)
        environment.build(f"(deffacts given {' '.join('(%s %s %s)' % fact for fact in facts)})")  # noqa: UP031
        environment.reset()
        environment.run()
        return environment

    seconds, environment = best(work)
    found = environment.eval("(find-all-facts ((?fact result)) TRUE)")
    return seconds, {tuple(map(str, fact)) for fact in found}


def races():
    rng = random.Random(0)
    for what, (text, rules), facts in [
        ("closure of a chain", CLOSURE, chain(550)),
        ("closure of a random graph", CLOSURE, graph(500, 1000, rng)),
        ("three-way join with negation", JOIN, company(rng)),
    ]:
        ours, found = best(lambda x=text, y=facts: expertshell.parse(x).run({}, y))
        found = found.facts("result")
        theirs, expected = run_clips(rules, facts)
        agree(what, found, expected)
        yield Race(f"{what}, {len(found):,} facts", ours, "CLIPS", theirs, 2)
