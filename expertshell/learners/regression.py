"""Method `model-tree`: for all the rows, or for those that an expert's rules leave open."""

from dataclasses import dataclass
from typing import Any

from expertshell.learners.examples import Examples
from expertshell.learners.expert import NOTHING_OPEN, Expert
from expertshell.learners.findings import Findings
from expertshell.learners.options import Settings
from expertshell.learners.progress import Progress
from expertshell.learners.review import Review
from expertshell.learners.terms import reconcile
from expertshell.learners.trees.induction import induce


@dataclass(frozen=True)
class StartReport:
    expert: Review

    def __str__(self) -> str:
        return str(self.expert)

    def as_dict(self) -> dict[str, Any]:
        return {"expert": self.expert.as_dict()}


def learn_model_tree(examples: Examples, settings: Settings, progress: Progress | None) -> Findings:
    if settings.start is None:
        return Findings(*induce(examples, settings, progress, formulas=True))
    start, examples = reconcile(settings.start, examples)
    expert = Expert(start, examples)
    report = StartReport(expert.review())
    if not len(expert.open_rows):
        return Findings(settings.start, None, report, [NOTHING_OPEN])
    learned, working = induce(examples.part(expert.open_rows), settings, progress, formulas=True)
    base, notes = expert.followed_by(learned)
    return Findings(base, working, report, examples.notes + notes)
