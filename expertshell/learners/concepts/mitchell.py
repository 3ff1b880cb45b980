"""The method `version-space`."""

from expertshell.learners.concepts.collapse import contradiction, disjunction, smallest_clash
from expertshell.learners.concepts.sample import Sample
from expertshell.learners.concepts.space import VersionSpace
from expertshell.learners.concepts.space_rules import space_base
from expertshell.learners.concepts.trace import Boundaries, Trace, collapse_error
from expertshell.learners.findings import Findings
from expertshell.learners.options import Settings
from expertshell.model.errors import InputError


def learn_space(sample: Sample, settings: Settings) -> Findings:
    space = VersionSpace.of(sample.scales, sample.cases, sample.positive)
    trace = Trace.of(sample) if settings.explain else None
    if not space.has_collapsed:
        return Findings(space_base(sample, [space]), trace, Boundaries.of(space))
    twins = contradiction(sample.cases, sample.positive)
    if settings.disjunction and not twins:
        spaces = disjunction(sample.scales, sample.cases, sample.positive)
        note = f"No one conjunction fits, so the concept is a disjunction of {len(spaces)}."
        return Findings(space_base(sample, spaces), trace, notes=[note])
    remedy = "Correct it, or give the option disjunction (--disjunction)."
    if twins:
        remedy = "These are one case with two labels: correct one, or add what tells them apart."
    clash = smallest_clash(sample.scales, sample.cases, sample.positive)
    error = collapse_error(sample, clash, remedy)
    raise InputError(
        error.message, "\n".join([error.hint, *sample.notes, str(trace or "")]).rstrip()
    )
