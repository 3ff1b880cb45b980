"""The engine's speed beside CLIPS, zen-engine and scikit-learn's tree.

    python benchmarks/engine.py

The rules are the leaves of a scikit-learn tree, written for each engine with the tests of one
column merged. Every engine's answers are checked against the tree's. Our input checks are on.
"""

import gc
import json
import random
import tempfile
import time
from pathlib import Path

import clips
import numpy as np
import zen
from sklearn.tree import DecisionTreeClassifier
from timing import agree, best, heading, row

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
    seconds, answers = best(lambda: list(map(decide, cases)))
    agree(what, answers, expected)
    return seconds / len(cases) * 1e6


def compare_runs(models, folder):
    x, _ = generate(CASES, 1)
    cases = [dict(zip(NAMES, values, strict=True)) for values in x.tolist()]
    heading("`run`, rules", "Ours, µs", "CLIPS", "zen-engine", "CLIPS ÷ ours", "zen-engine ÷ ours")
    for size, model in models.items():
        kb, expected = expertshell.load(folder / f"{size}.rules"), model.predict(x).tolist()
        ours = per_case("run", lambda case, kb=kb: kb.run(case)["y"], cases, expected)
        theirs = per_case("CLIPS", clips_engine(folder / f"{size}.clp", NAMES), cases, expected)
        zens = per_case("zen-engine", zen_engine(list(leaves(model))), cases, expected)
        row(size, ours, theirs, zens, theirs / ours, zens / ours)


def compare_predictions(models, folder):
    x, _ = generate(ROWS, 2)
    table = {name: np.ascontiguousarray(x[:, column]) for column, name in enumerate(NAMES)}
    heading(f"`predict` on {ROWS:,} rows, rules", "Ours, ms", "scikit-learn", "Ratio")
    for size, model in models.items():
        kb = expertshell.load(folder / f"{size}.rules")
        ours, answers = best(lambda kb=kb: kb.predict(table))
        theirs, expected = best(lambda model=model: model.predict(x))
        agree("predict", answers.tolist(), expected.tolist())
        row(size, ours * 1e3, theirs * 1e3, theirs / ours)


def compare_loading(folder):
    case, size = dict.fromkeys(NAMES, 0.25), SIZES[-1]
    ours, answer = best(lambda: expertshell.load(folder / f"{size}.rules").run(case)["y"], 3)
    theirs, expected = best(lambda: clips_engine(folder / f"{size}.clp", NAMES)(case), 3)
    agree("loading", answer, expected)
    heading("Loading, to the first answer, rules", "Ours, ms", "CLIPS", "Ratio")
    row(size, ours * 1e3, theirs * 1e3, theirs / ours)


def time_questions(folder):
    """From an answer to the next question; the first question of each consultation counts too."""
    heading("The next question, rules", "Mean, ms", "Slowest")
    rng = random.Random(0)
    for size in SIZES:
        kb, times = expertshell.load(folder / f"{size}.rules"), []
        kb.run({})
        gc.collect()  # or the first question pays for sweeping what the peers have loaded
        for _ in range(20):
            start, talk = time.process_time(), kb.consult()
            while question := talk.next_question():
                times.append(time.process_time() - start)
                start = time.process_time()
                talk.answer(question.attribute, rng.gauss())
        row(size, sum(times) / len(times) * 1e3, max(times) * 1e3)


def main():
    x, y = generate(100_000, 0)
    models = {n: DecisionTreeClassifier(max_leaf_nodes=n, random_state=0).fit(x, y) for n in SIZES}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size, model in models.items():
            (folder / f"{size}.rules").write_text(our_text(leaves(model)))
            (folder / f"{size}.clp").write_text(clips_text(leaves(model)))
        time_questions(folder)
        compare_runs(models, folder)
        compare_predictions(models, folder)
        compare_loading(folder)


if __name__ == "__main__":
    main()
