"""Method `compact`: a short ordered list of rules that imitates a strong teacher."""

from dataclasses import replace

import numpy as np

from expertshell.learners.compact.clauses import Draft
from expertshell.learners.compact.evidence import Teach, gather, real_rows
from expertshell.learners.compact.lists import RuleList
from expertshell.learners.compact.report import CompactReport, Size
from expertshell.learners.compact.search import find_lists
from expertshell.learners.compact.tidying import tidied
from expertshell.learners.compact.writing import premise_of, write
from expertshell.learners.examples import Examples
from expertshell.learners.expert import NOTHING_OPEN, Expert
from expertshell.learners.findings import Findings
from expertshell.learners.options import Settings
from expertshell.learners.oracle import Oracle
from expertshell.learners.progress import Meter, Progress
from expertshell.learners.terms import reconcile
from expertshell.learners.trees.binning import Ints
from expertshell.learners.voting import teacher
from expertshell.model.base import RuleBase
from expertshell.model.conditions import count_tests

FOLDS = 5

# A list may be fitted to noise if it leaves this share of the default's errors, and is right in
# fewer than this many times √n more of the n rows.
WEAK_FIT, CHANCE_GAIN = 0.1, 8
FEWEST_TRIED, MOST_TRIED = 60, 40_000  # rows; fewer prove nothing either way
TRIAL_FOLDS = 3
CLEAR_OF_CHANCE = 1.645  # standard errors: the 0.05 level


def learn_compact(examples: Examples, settings: Settings, progress: Progress | None) -> Findings:
    if settings.start is None:
        pupil = Pupil(examples, settings, examples)
        base, report = pupil.learn(np.arange(examples.inputs.rows), progress)
        return Findings(base, report=report)

    start, recoded = reconcile(settings.start, examples)
    expert = Expert(start, recoded)
    if not len(expert.open_rows):
        return Findings(settings.start, None, CompactReport(expert=expert.review()), [NOTHING_OPEN])
    learned, report = Pupil(recoded, settings, examples).learn(expert.open_rows, progress)
    base, notes = expert.followed_by(learned)
    return Findings(
        base, report=replace(report, expert=expert.review()), notes=recoded.notes + notes
    )


class Pupil:
    """Learns lists from any part of the table."""

    def __init__(self, examples: Examples, settings: Settings, as_given: Examples) -> None:
        """The rules may use an expert's spellings. Class weights and oracles know the table's."""
        self.examples, self.settings = examples, settings
        weights = as_given.class_weights(settings.class_weight)
        self.weights = np.ones(len(examples.labels)) if weights is None else weights
        self.oracle = None
        if settings.oracle is not None:
            asked = replace(as_given, inputs=examples.inputs)
            self.oracle = Oracle(settings.oracle, asked, examples.table, settings.source)

    def learn(self, rows: Ints, progress: Progress | None) -> tuple[RuleBase, CompactReport]:
        settings, features = self.settings, self.examples.inputs.features
        folds = min(FOLDS, len(rows)) if settings.sizes and len(rows) > 1 else 0
        meter = Meter(progress, steps=1 + folds)
        ladder = self.ladder(rows, meter)
        chosen = _longest(ladder, settings.max_rules)
        held_out = self.cross_validate(rows, folds, list(map(len, ladder)), meter) if folds else {}
        meter.finish()
        sizes = [
            Size(
                rules=len(rung),
                conditions=sum(count_tests(premise_of(rule, features)) for rule in rung.rules),
                training=1 - rung.errors / float(rung.support.sum()),
                held_out=held_out.get(len(rung)),
                chosen=rung is chosen,
            )
            for rung in reversed(ladder)
        ]
        weighted, by_oracle = bool(settings.class_weight), bool(self.oracle)
        report = CompactReport(sizes, len(rows), folds, weighted, by_oracle)
        return write(chosen, self.examples), report

    def ladder(self, rows: Ints, meter: Meter) -> list[RuleList]:
        """The best list for these rows and ever shorter ones, each counted on the real rows."""
        real = real_rows(self.examples, rows, self.weights)
        if not real.features or np.ptp(self.examples.answers[rows]) == 0:
            meter.step()
            return [RuleList(real, [Draft((), 0)]).settled()]
        rng = np.random.default_rng(self.settings.seed)
        evidence = gather(self.examples, rows, self.weights, self._teacher(rows), rng)
        rungs = find_lists(evidence, self.settings.price, rng, meter)
        meter.step()
        recounted = [tidied(RuleList(real, rung.rules).settled()) for rung in rungs]
        by_size = {len(rung): rung for rung in reversed(recounted)}
        ladder = [by_size[size] for size in sorted(by_size, reverse=True)]
        is_doubtful = not self.oracle and _may_be_chance(ladder, len(rows))
        if is_doubtful and not self._beats_chance(rows, rng):
            return ladder[-1:]
        return ladder

    def _beats_chance(self, rows: Ints, rng: np.random.Generator) -> bool:
        """Whether the teacher favours the right class on rows that it has not seen.

        It fits pure noise too, and a list that imitated it there would only mislead.
        """
        answers, codes = self.examples.answers, self.examples.inputs.codes
        rows = rng.permutation(rows)[:MOST_TRIED]
        shares = np.bincount(answers[rows], minlength=len(self.examples.labels)) / len(rows)
        edges = []
        for unseen in np.array_split(rows, TRIAL_FOLDS):
            seen = np.setdiff1d(rows, unseen)
            if np.ptp(answers[seen]) == 0:
                return True  # too few rows to tell
            said = teacher(self.examples.part(seen), self.settings).probabilities(codes[:, unseen])
            said -= said.mean(axis=0)
            edges += list(said[np.arange(len(unseen)), answers[unseen]] - said @ shares)
        return bool(np.sum(edges) > CLEAR_OF_CHANCE * np.linalg.norm(edges))

    def cross_validate(
        self, rows: Ints, folds: int, sizes: list[int], meter: Meter
    ) -> dict[int, float]:
        """The accuracy under each cap. Every fold has a teacher and a search of its own."""
        answers = self.examples.answers
        fold_of = np.random.default_rng(self.settings.seed).permutation(len(rows)) % folds
        wrong = dict.fromkeys(sizes, 0.0)
        for fold in range(folds):
            ladder = self.ladder(rows[fold_of != fold], meter)
            held_out = real_rows(self.examples, rows[fold_of == fold], self.weights)
            for size in sizes:
                wrong[size] += _longest(ladder, size).applied_to(held_out).errors
        whole = float(self.weights[answers[rows]].sum())
        return {size: 1 - errors / whole for size, errors in wrong.items()}

    def _teacher(self, rows: Ints) -> Teach:
        if self.oracle:
            return self.oracle.probabilities
        trees, codes = teacher(self.examples.part(rows), self.settings), self.examples.inputs.codes
        return lambda donors: trees.probabilities(np.take_along_axis(codes, donors, axis=1))


def _may_be_chance(ladder: list[RuleList], rows: int) -> bool:
    best, default = ladder[0], ladder[-1]
    gain = rows * (default.errors - best.errors) / float(best.support.sum())
    is_weak = best.errors > WEAK_FIT * default.errors and gain < CHANCE_GAIN * rows**0.5
    return len(ladder) > 1 and rows >= FEWEST_TRIED and is_weak


def _longest(ladder: list[RuleList], max_rules: int | None) -> RuleList:
    return next(rung for rung in ladder if max_rules is None or len(rung) <= max_rules)
