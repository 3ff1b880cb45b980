"""The engine's speed beside CLIPS, zen-engine and scikit-learn. Part of `speed.py`.

The rules are the leaves of a scikit-learn tree, written for each engine with the tests of one
column merged. Every engine's answers are checked against the tree's. Our input checks are on.
"""

import json
import tempfile
from functools import cache
from pathlib import Path

import clips
import numpy as np
import zen
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from timing import Race, agree, best

import expertshell

SIZES = (20, 200, 2000)
NAMES = [f"x{column}" for column in range(10)]
CASES = 1000
ROWS = 1_000_000


def generate(rows, seed):
    """Illustrative data. The values fit float32, in which scikit-learn compares."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, len(NAMES))).astype(np.float32).astype(np.float64)
    signal = x @ np.linspace(1, 0.3, len(NAMES)) + x[:, 0] * x[:, 1] + rng.normal(size=rows)
    return x, np.digitize(signal, [-1, 1])


def leaves(model):
    """Each leaf's bounds by column, as low < x ≤ high, and its class."""
    tree, stack = model.tree_, [(0, {})]
    while stack:
        node, bounds = stack.pop()
        if tree.children_left[node] < 0:
            yield bounds, int(tree.value[node].argmax())
            continue
        name, cut = NAMES[tree.feature[node]], float(tree.threshold[node])
        low, high = bounds.get(name, (None, None))
        stack.append((tree.children_right[node], bounds | {name: (cut, high)}))
        stack.append((tree.children_left[node], bounds | {name: (low, cut)}))


def tests(bounds, form):
    return [
        form.format(sign, cut)
        for sign, cut in zip((">", "<="), bounds, strict=True)
        if cut is not None
    ]


def our_text(rules):
    lines = [*(f"ASK {name}: number" for name in NAMES), "GOAL y: 0 | 1 | 2"]
    for bounds, label in rules:
        parts = [test for name in bounds for test in tests(bounds[name], name + " {} {!r}")]
        lines.append(f"IF {' AND '.join(parts)} THEN y = {label}")
    return "\n".join(lines)


def clips_text(rules):
    lines = [
        f"(deftemplate case {' '.join(f'(slot {x})' for x in NAMES)})",
        "(defglobal ?*y* = -1)",
    ]
    for number, (bounds, label) in enumerate(rules):
        slots = (f"({x} ?{x}{''.join(tests(bounds[x], '&:({} ?' + x + ' {!r})'))})" for x in bounds)
        lines.append(f"(defrule r{number} (case {' '.join(slots)}) => (bind ?*y* {label}))")
    return "\n".join([*lines, clips_function(NAMES)])


def clips_function(names, tidy="(retract ?fact)"):
    """One call for each case is CLIPS's quickest way from Python: faster than assert, then run."""
    slots = " ".join(f"({name} ?{name})" for name in names)
    arguments = " ".join(f"?{name}" for name in names)
    body = f"(bind ?fact (assert (case {slots}))) (run) (bind ?y ?*y*) {tidy} ?y"
    return f"(deffunction decide ({arguments}) {body})"


def clips_engine(path, names):
    environment = clips.Environment()
    environment.load(str(path))
    decide = environment.find_function("decide")
    return lambda case, _alive=environment: decide(*map(case.__getitem__, names))


def zen_engine(rules):
    table = {
        "hitPolicy": "first",
        "inputs": [{"id": name, "name": name, "field": name} for name in NAMES],
        "outputs": [{"id": "y", "name": "y", "field": "y"}],
        "rules": [
            {"_id": str(number), "y": str(label)}
            | {x: " and ".join(tests(bounds.get(x, (None, None)), "{} {:.20f}")) for x in NAMES}
            for number, (bounds, label) in enumerate(rules)
        ],
    }
    nodes = [
        {"id": "in", "name": "in", "type": "inputNode"},
        {"id": "table", "name": "table", "type": "decisionTableNode", "content": table},
        {"id": "out", "name": "out", "type": "outputNode"},
    ]
    edges = [
        {"id": a, "sourceId": a, "targetId": b} for a, b in [("in", "table"), ("table", "out")]
    ]
    content = zen.ZenDecisionContent(json.dumps({"nodes": nodes, "edges": edges}))
    decision = zen.ZenEngine().create_decision(content)
    return lambda case: decision.evaluate(case)["result"]["y"]


def per_case(what, decide, cases, expected):
    seconds, answers = best(lambda: list(map(decide, cases)), 9)
    agree(what, answers, expected)
    return seconds / len(cases)


def runs(models, folder):
    x, _ = generate(CASES, 1)
    cases = [dict(zip(NAMES, values, strict=True)) for values in x.tolist()]
    for size, model in models.items():
        kb, expected = expertshell.load(folder / f"{size}.rules"), model.predict(x).tolist()
        ours = per_case("run", lambda case, kb=kb: kb.run(case)["y"], cases, expected)
        peers = {
            "CLIPS": clips_engine(folder / f"{size}.clp", NAMES),
            "zen-engine": zen_engine(list(leaves(model))),
        }
        theirs, peer = min((per_case(x, y, cases, expected), x) for x, y in peers.items())
        yield Race(f"`run`, {size:,} rules", ours, peer, theirs, 10)


def predictions(models, folder):
    x, _ = generate(ROWS, 2)
    table = {name: np.ascontiguousarray(x[:, column]) for column, name in enumerate(NAMES)}

    def race(work, kb, peer, model, goal, repeats):
        ours, answers = best(lambda: kb.predict(table), repeats)
        theirs, expected = best(lambda: model.predict(x), repeats)
        agree(work, answers.tolist(), expected.tolist())
        return Race(f"`predict`, a million rows, {work}", ours, peer, theirs, goal)

    for size, model in models.items():
        kb, goal = expertshell.load(folder / f"{size}.rules"), 1 if size > 200 else 2
        yield race(f"{size:,} rules", kb, "scikit-learn's tree", model, goal, 7)
    for size in 16, 64, 256:
        forest = RandomForestClassifier(100, max_leaf_nodes=size, random_state=0, n_jobs=-1)
        kb = expertshell.from_sklearn(forest.fit(*generate(5000, 0)), NAMES, "y")
        yield race(f"100 voters of {size} rules", kb, "its forest, on all cores", forest, 2, 2)


def loading(folder):
    case, size = dict.fromkeys(NAMES, 0.25), SIZES[-1]
    ours, answer = best(lambda: expertshell.load(folder / f"{size}.rules").run(case)["y"], 9)
    theirs, expected = best(lambda: clips_engine(folder / f"{size}.clp", NAMES)(case), 9)
    agree("loading", answer, expected)
    yield Race(f"loading {size:,} rules, to the first answer", ours, "CLIPS", theirs, 2)


@cache
def trees():
    x, y = generate(100_000, 0)
    return {n: DecisionTreeClassifier(max_leaf_nodes=n, random_state=0).fit(x, y) for n in SIZES}


def races():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size, model in trees().items():
            (folder / f"{size}.rules").write_text(our_text(leaves(model)))
            (folder / f"{size}.clp").write_text(clips_text(leaves(model)))
        yield from runs(trees(), folder)
        yield from loading(folder)
        yield from predictions(trees(), folder)
