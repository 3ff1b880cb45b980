"""The method `voting`: grow the trees, and write each as a voter."""

from dataclasses import replace

from expertshell.learners.examples import Examples
from expertshell.learners.expert import Expert
from expertshell.learners.findings import Findings
from expertshell.learners.options import Settings
from expertshell.learners.progress import Meter, Progress
from expertshell.learners.terms import reconcile
from expertshell.learners.trees.targets import Classes, Numbers
from expertshell.learners.trees.writing import ClassWriter, NumberWriter, Writer
from expertshell.learners.voting.ensemble import Ensemble
from expertshell.learners.voting.joining import join
from expertshell.learners.voting.report import VotingReport
from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError
from expertshell.model.rules import Policy, Rule, Voter


def learn_voters(examples: Examples, settings: Settings, progress: Progress | None) -> Findings:
    expert, review, notes = None, None, []
    class_weights = examples.class_weights(settings.class_weight)
    if settings.start:
        start, examples = reconcile(settings.start, examples)
        expert, notes = Expert(start, examples), examples.notes
    if class_weights is not None:  # fixed now, for a fold of the trial may lack a rare class
        weights = dict(zip(examples.labels, class_weights.tolist(), strict=True))
        settings = replace(settings, class_weight=weights)
    ensemble, meter = Ensemble(examples, settings), Meter(progress)
    ensemble.grow(meter)
    if not ensemble.members:
        message = (
            f"none of {ensemble.grown} trees errs as little as max_error {settings.max_error:g}"
        )
        raise InputError(message, "Raise max_error, or max_leaves.")
    base = _write(ensemble)
    if expert:
        review = expert.review()
        base, told = join(expert, ensemble.weight_for(review.error), base)
        notes = [*notes, *told]
    meter.finish()
    return Findings(base, None, VotingReport(examples, ensemble, review), notes)


def _write(ensemble: Ensemble) -> RuleBase:
    rules: list[Rule] = []
    voters, columns = [], set()
    for number, (ballots, weight) in enumerate(ensemble.members, 1):
        voters.append(Voter(f"tree{number}", weight))
        written = _writer(ensemble).write(ballots.root)
        columns |= written.columns
        for rule in written.rules:
            rules.append(replace(rule, voter=voters[-1].name, number=len(rules) + 1))
    *inputs, goal = ensemble.examples.attributes(columns)
    goal = replace(goal, policy=Policy(ensemble.settings.policy))
    return RuleBase((*inputs, goal), tuple(rules), voters=tuple(voters))


def _writer(ensemble: Ensemble) -> Writer:
    examples, target = ensemble.examples, ensemble.target
    goal, features = examples.goal.name, examples.inputs.features
    if isinstance(target, Classes):
        return ClassWriter(goal, features, target, examples.labels, keep_scores=True)
    assert isinstance(target, Numbers)
    return NumberWriter(goal, features, target)
