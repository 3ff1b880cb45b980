"""Method `compact`: a short ordered list of rules that imitates a strong teacher."""

from dataclasses import replace

import numpy as np

from expertshell.learners.compact.clauses import Draft
from expertshell.learners.compact.evidence import Teach, gather, real_rows
from expertshell.learners.compact.lists import RuleList
from expertshell.learners.compact.report import CompactReport, Size
from expertshell.learners.compact.search import find_lists
from expertshell.learners.compact.writing import premise_of, round_thresholds, write
from expertshell.learners.examples import Examples
from expertshell.learners.expert import Expert
from expertshell.learners.findings import Findings
from expertshell.learners.options import Settings
from expertshell.learners.oracle import Oracle
from expertshell.learners.progress import Meter, Progress
from expertshell.learners.terms import reconcile
from expertshell.learners.trees.binning import Floats, Ints
from expertshell.learners.voting import teacher
from expertshell.model.conditions import count_tests

FOLDS = 5


def learn_compact(examples: Examples, settings: Settings, progress: Progress | None) -> Findings:
    class_weights = examples.class_weights(settings.class_weight)
    table, rows = examples.table, np.arange(examples.inputs.rows)
    expert, notes = None, []
    if settings.start:
        base, recoded = reconcile(settings.start, examples, table)
        expert, notes = Expert(base, recoded, table), recoded.notes
        rows = expert.open_rows
        if not len(rows):
            report = CompactReport([], 0, None, False, False, expert.review())
            note = "The expert's rules leave no row open, so none were added."
            return Findings(settings.start, None, report, [note])
    # The oracle knows the table's own spellings, and the rules use the expert's.
    oracle = None
    learnt = recoded if expert else examples
    if settings.oracle is not None:
        asked = replace(examples, inputs=learnt.inputs)
        oracle = Oracle(settings.oracle, asked, table, settings.source)
    folds = min(FOLDS, len(rows)) if settings.sizes and len(rows) > 1 else None
    meter = Meter(progress, steps=1 + (folds or 0))
    pupil = Pupil(learnt, settings, class_weights, oracle, meter)

    ladder = pupil.ladder(rows)
    chosen = _longest(ladder, settings.max_rules)
    held_out = pupil.cross_validate(rows, folds, [len(x) for x in ladder]) if folds else {}
    meter.finish()

    features = learnt.inputs.features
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
    review = expert.review() if expert else None
    report = CompactReport(sizes, len(rows), folds, class_weights is not None, bool(oracle), review)
    base = write(chosen, learnt)
    base, told = expert.followed_by(base) if expert else (base, [])
    return Findings(base, None, report, notes + told)


class Pupil:
    """Learns lists from any part of the table."""

    def __init__(
        self,
        examples: Examples,
        settings: Settings,
        class_weights: Floats | None,
        oracle: Oracle | None,
        meter: Meter,
    ) -> None:
        self.examples, self.settings, self.oracle, self.meter = examples, settings, oracle, meter
        self.weights = np.ones(len(examples.labels)) if class_weights is None else class_weights

    def ladder(self, rows: Ints) -> list[RuleList]:
        """The best list for these rows and ever shorter ones, each counted on the real rows."""
        real = real_rows(self.examples, rows, self.weights)
        if not real.features or np.ptp(self.examples.answers[rows]) == 0:
            self.meter.step()
            return [RuleList(real, [Draft((), 0)]).settled()]
        rng = np.random.default_rng(self.settings.seed)
        evidence = gather(self.examples, rows, self.weights, self._teacher(rows), rng)
        rungs = find_lists(evidence, self.settings.price, rng, self.meter)
        self.meter.step()
        recounted = [round_thresholds(RuleList(real, rung.rules).settled()) for rung in rungs]
        by_size = {len(rung): rung for rung in reversed(recounted)}
        return [by_size[size] for size in sorted(by_size, reverse=True)]

    def cross_validate(self, rows: Ints, folds: int, sizes: list[int]) -> dict[int, float]:
        """The accuracy under each cap. Every fold has a teacher and a search of its own."""
        answers = self.examples.answers
        fold_of = np.random.default_rng(self.settings.seed).permutation(len(rows)) % folds
        wrong = dict.fromkeys(sizes, 0.0)
        for fold in range(folds):
            ladder = self.ladder(rows[fold_of != fold])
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


def _longest(ladder: list[RuleList], max_rules: int | None) -> RuleList:
    return next(rung for rung in ladder if max_rules is None or len(rung) <= max_rules)
