"""`check`, `diff` and the smallest change, held to running every case."""

import random
from collections import Counter

import pytest

from expertshell import KnowledgeBase
from expertshell.analysis.answers import Answers
from expertshell.analysis.clock import Clock
from expertshell.analysis.encoding import Encoding
from expertshell.analysis.logic import every
from expertshell.analysis.search import refutes
from expertshell.analysis.space import Space
from expertshell.analysis.witnesses import Runner
from expertshell.engine import estimates
from expertshell.model.rules import Policy
from tests.analysis.brute import edited, every_case, finite_base, is_complete, seeds, with_rules
from tests.generated import random_base, random_case

# A witness must hold no value that its input overlooks.
pytestmark = pytest.mark.filterwarnings("error::expertshell.model.errors.Notice")

RANKED = (Policy.PRIORITY, Policy.ORDER)


def about(findings, kind):
    return [finding for finding in findings if finding.kind == kind]


def decisions(kb, cases):
    results = (kb.run(case, estimate=False) for case in cases)
    return [[(result.status(x), result[x]) for x in kb.program.step_for] for result in results]


def test_check_finds_what_running_every_case_finds():
    seen = Counter()
    for seed in seeds(12):
        kb = finite_base(seed)
        findings, goal, cases = kb.check(top=1000).findings, kb.goals[0], every_case(kb)
        results = list(map(kb.run, cases))
        seen.update(finding.kind for finding in findings)
        assert not about(findings, "not_analysed"), seed

        clashing = {x for r in results for x in kb.program.step_for if r.status(x) == "conflict"}
        assert {x.name for x in about(findings, "conflict")} == clashing, seed
        pairs = [x.rules for x in about(findings, "conflict")]
        assert len(set(pairs)) == len(pairs), seed
        cases_shown = [repr(x.essentials) for x in about(findings, "gap")]
        assert len(set(cases_shown)) == len(cases_shown), seed
        whole = (result for result, case in zip(results, cases, strict=True) if is_complete(case))
        has_gap = any(result.status(goal) in ("undecided", "estimated") for result in whole)
        assert bool(about(findings, "gap")) == has_gap, seed
        for finding in about(findings, "conflict") + about(findings, "gap"):
            wanted = ["conflict"] if finding.kind == "conflict" else ["undecided", "estimated"]
            for case in finding.witness, finding.essentials:
                assert kb.run(case).status(finding.name) in wanted, seed
            assert finding.kind == "conflict" or set(finding.witness) == set(kb.inputs), seed

        values = estimates.classes(kb.base.attribute[goal].domain)
        reached = {result[goal] for result in results if result.status(goal) == "decided"}
        assert len(about(findings, "unreachable_value")) == len(set(values) - reached), seed

        evaluate, memories = kb.program.evaluator.evaluate, [result.memory for result in results]
        crisp = [x for x in kb.rules if kb.base.attribute[x.target].policy is not Policy.CERTAINTY]
        dead = {x.label for x in crisp if not any(evaluate(x.condition, y) for y in memories)}
        reported = {x.rules[0] for x in about(findings, "never_fires")}
        assert reported & {rule.label for rule in crisp} == dead, seed
    assert {"conflict", "gap", "never_fires", "never_wins", "unreachable_value"} <= set(seen)


def test_redundant_rules_can_all_be_removed_and_no_other_can():
    removals = 0
    for seed in seeds(12):
        kb = finite_base(seed)
        findings, cases = kb.check(top=1000).findings, every_case(kb)
        ranked = [x for x in kb.rules if kb.base.attribute[x.target].policy in RANKED]
        spare = {x.rules[0] for x in about(findings, "redundant_rule")} & {x.label for x in ranked}
        kept, expected = [x for x in kb.rules if x.label not in spare], decisions(kb, cases)
        assert decisions(with_rules(kb, kept), cases) == expected, seed
        removals += len(spare)

        idle = {x.rules[0] for x in findings if x.kind in ("never_fires", "never_wins")}
        shadowed = {x.name for x in about(findings, "never_wins")}
        for rule in (x for x in ranked if x.label not in spare | idle and x.target not in shadowed):
            others = [x for x in kept if x is not rule]
            has_peer = any(x.conclusion == rule.conclusion for x in others)
            if has_peer and not rule.support and not rule.is_default:
                assert decisions(with_rules(kb, others), cases) != expected, (seed, rule.label)
    assert removals


def test_diff_finds_what_running_every_case_finds():
    seen = Counter()
    for seed in seeds(30):
        old = finite_base(seed)
        new, goal = edited(old, random.Random(seed)), old.goals[0]

        def verdicts(case, old=old, new=new, goal=goal):
            return [(x.status(goal), x[goal]) for x in (old.run(case), new.run(case))]

        report = old.diff(new)
        seen[report.is_alike] += 1
        differing = [one for one, other in map(verdicts, every_case(old)) if one != other]
        if report.is_alike is None:  # only estimates of numbers and votes have no formula
            assert all("estimates" in change.message for change in report.changes), seed
            assert all(status == "estimated" for status, _ in differing), seed
        else:
            assert report.is_alike == (not differing), seed
        for change in (x for x in report.changes if x.witness is not None):
            for case in change.witness, change.essentials:
                assert verdicts(case) == [change.before[:2], change.after[:2]], seed
    assert seen[True] and seen[False]


def distance(kb, start, case):
    """For bases whose changed answers are words: a flip is 1, and so is a whole ordered list."""
    total = 0
    for name in (x for x in case if case[x] != start[x]):
        domain = kb.base.attribute[name].domain
        ranks = getattr(domain, "ordered", False) and domain.positions
        is_ranked = ranks and start[name] in ranks and case[name] in ranks
        total += abs(ranks[case[name]] - ranks[start[name]]) / (len(ranks) - 1) if is_ranked else 1
    return total


def test_a_smallest_change_works_and_no_smaller_one_does():
    sizes = Counter()
    for seed in seeds(20):
        kb, rng = finite_base(seed), random.Random(seed)
        goal, cases = kb.goals[0], every_case(kb)
        decided = [kb.run(case, estimate=False)[goal] for case in cases]
        for value in estimates.classes(kb.base.attribute[goal].domain) or [1.0]:
            start, fixed = rng.choice(cases), rng.sample(kb.inputs, rng.choice([0, 0, 1]))
            ways = {}
            for case in (x for x, y in zip(cases, decided, strict=True) if y == value):
                changed = [name for name in case if case[name] != start[name]]
                if all(case[name] is not None and name not in fixed for name in changed):
                    ways.setdefault(len(changed), []).append(case)
            change = kb.run(start).smallest_change(goal, value, fixed)
            assert change.status == ("found" if ways else "impossible"), (seed, value)
            sizes[min(ways, default=None)] += 1
            if ways:
                after = start | change.answers
                assert kb.run(after, estimate=False)[goal] == value, (seed, value)
                assert len(change.answers) == min(ways) and not {*fixed} & {*change.answers}, seed
                if all(hasattr(x.domain, "values") for x in kb.base.inputs.values()):
                    least = min(distance(kb, start, case) for case in ways[min(ways)])
                    assert distance(kb, start, after) == pytest.approx(least), (seed, value)
    assert {None, 0, 1} < set(sizes)


def test_with_arithmetic_the_formulas_allow_what_the_engine_does(monkeypatch):
    """On numbers that floats hold exactly. Each word is compared, and whether a number is known."""
    monkeypatch.setattr("tests.generated.NUMBERS", [0.0, 1.0, 2.0, -1.0, 0.5, 4.0])
    for seed in seeds(12):
        kb, rng = KnowledgeBase(random_base(seed)), random.Random(seed)
        run = Runner(kb.program)
        cases = [random_case(kb.base, rng) for _ in range(3)]
        words = [x for case in cases for x in case.values() if isinstance(x, str)]
        answers, space = Answers(run, extra=words), Space(Clock(600), complete=False)
        answers.fill(space)
        encoding = Encoding(space, run, answers)
        values = {name: encoding.value(name) for name in kb.program.step_for}
        for case in cases:
            memory, claims = run(case), [space.agrees(case, kb.inputs)]
            for name, value in values.items():
                real = memory.values.get(name)
                claims.append(value.known if isinstance(real, float) else value.equals(real))
            assert not refutes(space, every(claims + space.arithmetic.refinements)), (seed, case)
