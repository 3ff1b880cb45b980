"""Evaluating methods on rows that they did not learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from expertshell.engine.blocks import Array
from expertshell.learners.progress import Meter, Progress
from expertshell.model.errors import InputError
from expertshell.model.names import counted
from expertshell.reports.answers import Cases, Model, constant_answers
from expertshell.reports.coverage import rule_figures
from expertshell.reports.evaluation import TOP, CurvePoint, Evaluation, Tested, Trial, trial_of
from expertshell.reports.learner import Learner, enlist
from expertshell.reports.measures import measure, positive_class
from expertshell.reports.suspects import Suspect, find_suspects, verdict
from expertshell.tables import Table

FOLDS = 5
CURVE_SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)  # of the training rows; then all

_FEWEST_ROWS = 4  # that a point of a curve is learned from


class Split(NamedTuple):
    """Both parts are in one random order, so that the first rows of either are a fair sample."""

    train: Array
    test: Array


def splits(rows: int, folds: int | None, holdout: float | None, seed: int) -> list[Split]:
    """Shuffled rows are dealt to the folds in turn; or the first of them are held out."""
    order = np.random.default_rng(seed).permutation(rows)
    if holdout is not None:
        if folds is not None:
            raise InputError("folds and holdout exclude each other", "Give one of them.")
        if not isinstance(holdout, Real) or not 0 < holdout < 1:
            raise InputError(f"holdout cannot be {holdout!r}", "Give a share, such as 0.25.")
        held = min(max(1, round(holdout * rows)), rows - 1)
        return [Split(order[held:], order[:held])]
    folds = min(FOLDS, rows) if folds is None else folds
    if not isinstance(folds, Integral) or not 2 <= folds <= rows:
        hint = f"Give a whole number from 2 to {rows:,}, the number of rows."
        raise InputError(f"folds cannot be {folds!r}", hint)
    dealt = np.arange(rows) % folds
    return [Split(order[dealt != fold], order[dealt == fold]) for fold in range(folds)]


def evaluate_methods(
    table: Table,
    target: str,
    method: str | Sequence[str] | None = None,
    *,
    folds: int | None = None,
    holdout: float | None = None,
    positive: object = None,
    per_rule: bool = False,
    suspects: bool = False,
    curve: bool = False,
    top: int = TOP,
    progress: Progress | None = None,
    **options: Any,
) -> Evaluation:
    """Every method meets the same folds. `top` is how many suspects are put to the test."""
    if not isinstance(top, Integral) or top < 0:
        raise InputError(f"top cannot be {top!r}", "Give a whole number from 0.")
    cases, learners, seed, notes = enlist(table, target, method, options, positive)
    parts = splits(len(cases.truth), folds, holdout, seed)
    lessons = len(parts) * (1 + curve * len(_curve_sizes(parts))) + suspects * top
    meter = Meter(progress, len(learners) * lessons)
    bench = _Bench(cases, parts, positive_class(cases, positive), meter)

    trials = []
    for learner in learners:
        trial, tests = bench.trial(learner)
        notes += learner.notes
        if per_rule:
            held_out = cases.take(parts[0].test)
            trial = replace(trial, per_rule=rule_figures(tests[0].model, held_out))
        if suspects:
            trial = replace(trial, suspects=bench.suspects(learner, tests, top))
        if curve:
            trial = replace(trial, curve=tuple(bench.curve(learner, trial)))
        trials.append(trial)
    meter.finish()

    usual = (cases._replace(truth=cases.truth[x.train]).usual for x in parts)
    baseline = list(map(constant_answers, (cases.truth[x.test] for x in parts), usual))
    design = f"{len(parts):,}-fold cross-validation"
    return Evaluation(
        cases.target,
        len(cases.truth),
        (design if holdout is None else f"{len(parts[0].test):,} held out") + f", seed {seed}",
        cases.labels,
        None if bench.positive is None else cases.labels[bench.positive],
        measure(baseline, cases, bench.positive),
        tuple(trials),
        tuple(dict.fromkeys(notes + _unseen_classes(cases, parts))),
    )


class _Bench(NamedTuple):
    cases: Cases
    splits: list[Split]
    positive: int | None
    meter: Meter

    def trial(self, learner: Learner, size: int | None = None) -> tuple[Trial, list[Tested]]:
        """With `size`, each fold learns from only so many of its rows."""
        tests, recalled = [], []
        for split in self.splits:
            training = self.cases.take(np.sort(split.train[:size]))
            model = self._learn(learner, training)
            recalled.append(model.answers(training, self.positive))
            tests.append(Tested(model, model.answers(self.cases.take(split.test), self.positive)))
        trial = trial_of(learner.method.name, tests, self.cases, self.positive)
        return replace(trial, train=measure(recalled, self.cases, self.positive)), tests

    def curve(self, learner: Learner, whole: Trial) -> Iterator[CurvePoint]:
        trials = {size: self.trial(learner, size)[0] for size in _curve_sizes(self.splits)}
        trials[round(np.mean([len(split.train) for split in self.splits]))] = whole
        for size, trial in trials.items():
            assert trial.train
            yield CurvePoint(size, trial.train.score, trial.test.score, trial.rules)

    def suspects(self, learner: Learner, tests: list[Tested], top: int) -> tuple[Suspect, ...]:
        """A blank target leaves its row out of the learning, so the other rows judge it."""
        tested = np.concatenate([split.test for split in self.splits])
        rows, suspects, tolerance = find_suspects(self.cases, tested, tests)
        everyone = np.arange(len(self.cases.truth))
        for place, row in enumerate(rows[:top]):
            relearned = self._learn(learner, self.cases.take(np.delete(everyone, row)))
            outcome = verdict(relearned, self.cases.take(everyone[[row]]), tolerance)
            suspects[place] = replace(suspects[place], verdict=outcome)
        return tuple(suspects)

    def _learn(self, learner: Learner, training: Cases) -> Model:
        model = learner.learn(training, lambda done, total: self.meter.show(done / total))
        self.meter.step()
        return model


def _curve_sizes(parts: list[Split]) -> list[int]:
    rows = min(len(split.train) for split in parts)
    sizes = {round(rows * share) for share in CURVE_SHARES}
    return sorted(size for size in sizes if _FEWEST_ROWS <= size < rows)


def _unseen_classes(cases: Cases, parts: list[Split]) -> list[str]:
    if not cases.labels:
        return []
    truth = cases.truth
    rows = sum(int(np.isin(truth[x.test], truth[x.train], invert=True).sum()) for x in parts)
    note = f"Wrong by necessity: {counted(rows, 'held-out row')} of a class unseen in training."
    return [note] if rows else []
