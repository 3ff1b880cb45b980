"""What the tests of every format share: bases, cases, and the comparison with the shell."""

import os
import random
from functools import cache

import numpy as np

import expertshell
from expertshell import KnowledgeBase
from expertshell.examples import locate_table
from expertshell.export.probes import probes
from expertshell.export.verification import Sample, compare
from expertshell.learners import learn
from expertshell.model.errors import ExportError
from tests.generated import POLICIES, random_base, random_case
from tests.learners.tables import WEATHER, mixed, without

AWKWARD_VALUES = [
    *["it's", 'say "hi"', "a; DROP TABLE cases; --", "<b>&amp;</b>]]>", "line\nbreak", "=1+1"],
    *["日本語", "Żółć", "select", "back\\slash\\", "*/ /* x", "${x} %s {0} :a ?", "a|b, (c)"],
]
AWKWARD_NAMES = [
    *["it's", 'a "b"', "x; DROP TABLE cases; --", "<i>&</i>", "two\nlines", "=cmd", "доход"],
    *["select", "class", "a`b\\", "*/ ${y} %s", "a.b", "1st"],
]


def seeds(usual):
    """Set PROPERTY_SEEDS for a longer search."""
    return range(int(os.environ.get("PROPERTY_SEEDS", usual)))


@cache
def some_probes(kb):
    """Under PROPERTY_SEEDS, all of them."""
    cases = probes(kb.program)
    return cases if "PROPERTY_SEEDS" in os.environ else cases[:: 1 + len(cases) // 80]


def assert_agrees(kb, to, cases=(), probe=True, **options):
    """The export gives the shell's answers on these cases and, with `probe`, at each threshold."""
    cases = [*cases, *(some_probes(kb) if probe else ())]
    text = kb.export(to, **options)
    mismatches, _ = compare(kb.program, to, text, [Sample(x, x) for x in cases], {}, options)
    assert cases
    assert not mismatches, f"{len(mismatches)} differ, such as {mismatches[0]}\n\n{kb}"


def assert_generated_agree(to, count, share, policies=POLICIES, make=random_base, **options):
    """On generated bases, of which at least this share must be exported rather than refused."""
    exported = 0
    for seed in seeds(count):
        kb = KnowledgeBase(make(seed, policies))
        try:
            kb.export(to, **options)
        except ExportError:
            continue
        assert_agrees(kb, to, random_cases(kb, seed), probe=seed % 4 == 0, **options)
        exported += 1
    assert exported >= max(1, share * len(seeds(count))), f"only {exported} were exported"


def random_cases(kb, seed=0, count=24):
    """For a generated base. Half have every input."""
    rng = random.Random(seed)
    return [random_case(kb.base, rng, gaps=0.3 * (number % 2)) for number in range(count)]


def _switches():
    bits = np.random.default_rng(0).random((120, 4)) < 0.5
    return {**dict(zip("abcd", bits.T, strict=True)), "y": bits[:, :3].sum(axis=1) >= 2}


def _classes():
    return without(mixed(150, 0, gaps=0.05), "z")


def _numbers():
    return without(mixed(150, 0, gaps=0.05), "y")


# For each kind of learned base: its table, target, method and options.
LEARNED = {
    "compact": (_classes, "y", "compact", {}),
    "id3": (lambda: WEATHER, "play", "id3", {}),
    "c45": (_classes, "y", "c45", {}),
    "cart": (_classes, "y", "cart", {"max_depth": 3}),
    "cart-numbers": (_numbers, "z", "cart", {"max_depth": 3}),
    "model-tree": (_numbers, "z", "model-tree", {}),
    "fragment": (_classes, "y", "fragment", {"max_leaves": 6, "max_terms": 2}),
    "voting": (_classes, "y", "voting", {"trees": 3, "max_leaves": 5}),
    "voting-majority": (_classes, "y", "voting", {"trees": 4, "max_leaves": 4, "policy": "vote"}),
    "voting-numbers": (_numbers, "z", "voting", {"trees": 3, "max_leaves": 4}),
    "trepan": (_switches, "y", "trepan", {"min_samples": 200}),
    "perceptron": (_switches, "y", "perceptron", {}),
    "neurorule": (_switches, "y", "neurorule", {"hidden": 2}),
    "version-space": (lambda: locate_table("cars"), "example", "version-space", {}),
}


@cache
def learned(kind):
    """A small base from one of LEARNED, or from "winston", whose rules are relational."""
    if kind == "winston":
        return expertshell.learn("arch")
    table, target, method, options = LEARNED[kind]
    return KnowledgeBase(learn(table(), target, method, **options).base)


@cache
def awkward():
    """Plain rules in order, whose names, values, labels and reasons try to be more than text."""

    def quoted(text, mark='"'):
        text = text.replace("\\", "\\\\").replace(mark, f"\\{mark}").replace("\n", "\\n")
        return f"{mark}{text}{mark}"

    values = [quoted(value) for value in AWKWARD_VALUES]
    names = [quoted(name, "`") for name in AWKWARD_NAMES]
    goal = quoted("=the 'goal'; <\"é\">\n--", "`")
    lines = [f"GOAL {goal}: {' | '.join(values)} BY order"]
    for number, (name, value) in enumerate(zip(names, values, strict=True)):
        kind, test = [
            (f"{value} | {values[number - 1]} | {values[number - 2]}", f"{name} = {value}"),
            ("number", f"{name} > {number}.5"),
            ("boolean", f"{name} = true"),
        ][number % 3]
        lines.insert(number, f"ASK {name}: {kind} {value}")
        guard = f" ∧ {names[0]} ≠ {values[0]}" if number else ""
        lines.append(f"RULE {name}: IF {test}{guard} THEN {goal} = {value} BECAUSE {value}")
    return expertshell.parse("\n".join([*lines, f"OTHERWISE {goal} = {values[5]}"]))
