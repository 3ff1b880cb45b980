"""The public API: `load`, `parse`, `learn`, and the knowledge base that they give."""

from __future__ import annotations  # or `inspect.signature` looks for names that are not imported

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from expertshell.analysis import TIME_LIMIT, TOP
from expertshell.consult.consultation import Consultation
from expertshell.consult.result import Result
from expertshell.engine.program import Program
from expertshell.engine.supply import Facts
from expertshell.examples import cited, locate_base, locate_cases, locate_scenes, locate_table
from expertshell.export.formats import check_keywords, saving_format, write
from expertshell.files import PathLike, read_text, write_text
from expertshell.language.loading import read_base
from expertshell.language.seal import guard
from expertshell.language.syntax import Source
from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError, Notice
from expertshell.model.names import counted, listing
from expertshell.model.rules import Rule

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from expertshell.analysis.checking import Check
    from expertshell.analysis.difference import Difference
    from expertshell.engine.predictions import Predictions
    from expertshell.engine.scoring import Scorer
    from expertshell.export.verification import Verification
    from expertshell.learners.findings import Report
    from expertshell.reports.evaluation import Evaluation
    from expertshell.reports.trial import Trial
    from expertshell.tables import Table, TableSource


class KnowledgeBase:
    """Rules and the engine compiled from them. Immutable, picklable, safe between threads."""

    def __init__(
        self, base: RuleBase, report: Report | None = None, path: Path | None = None
    ) -> None:
        self._base = base
        self._path = path
        self._program: Program | None = None
        self._report = report
        self._scorers: dict[tuple[str, ...], Scorer] = {}

    @property
    def base(self) -> RuleBase:
        return self._base

    @property
    def report(self) -> Report | None:
        """What the learner found beside the rules. It is not saved or pickled with them."""
        return self._report

    @property
    def program(self) -> Program:
        """Compiled when it is first needed."""
        self._program = self._program or Program(self._base)
        return self._program

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._base.rules

    @property
    def condition_count(self) -> int:
        return self._base.condition_count

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self._base.inputs)

    @property
    def goals(self) -> tuple[str, ...]:
        return self._base.goals

    def run(
        self, case: Mapping[str, Any] | None = None, facts: Facts = (), estimate: bool = True
    ) -> Result:
        """Decide one case. An input that it does not give counts as "don't know"."""
        program = self._program or self.program
        return Result(program, program.run({} if case is None else case, facts), estimate)

    def consult(
        self, facts: Facts = (), goals: str | Sequence[str] = (), estimate: bool = True
    ) -> Consultation:
        """Start a dialogue about these goals, by default all."""
        goals = [goals] if isinstance(goals, str) else goals
        return Consultation(self.program, goals, estimate, facts)

    def predict(
        self,
        table: TableSource,
        goal: str | None = None,
        facts: Facts = (),
        estimate: bool = True,
    ) -> NDArray[Any]:
        """The value of a goal, by default the first, for each row."""
        name = self._attribute_goals()[0] if goal is None else self._derived(goal)
        return self.predictions(table, (name,), facts, estimate).checked().values(name)

    def score(
        self, table: TableSource, facts: Facts = (), estimate: bool = True, scores: bool = False
    ) -> Any:
        """Each goal's value, status and deciding rule; with `scores`, each class's score too.

        The frame is pandas' if the table is, and otherwise Polars'.
        """
        frame = self.predictions(table, (), facts, estimate, scores).checked().frame()
        if type(table).__module__.partition(".")[0] != "pandas":
            return frame
        import pandas as pd

        return pd.DataFrame({x.name: x.to_numpy() for x in frame}, index=table.index)

    def predictions(
        self,
        table: TableSource,
        goals: tuple[str, ...] = (),
        facts: Facts = (),
        estimate: bool = True,
        scores: bool = False,
    ) -> Predictions:
        """What `predict` and `score` are made from. It lists invalid rows rather than raising."""
        from expertshell.engine.predictions import Predictions
        from expertshell.engine.scoring import Scorer

        goals = goals or self._attribute_goals()
        if goals not in self._scorers:
            self._scorers[goals] = Scorer(self.program, goals)
        return Predictions(self._scorers[goals], self._read(table), facts, estimate, scores)

    def evaluate(self, table: TableSource, target: str | None = None, **options: Any) -> Evaluation:
        """How well the rules give a column, by default the goal's.

        The options are `goal`, `positive`, `per_rule` and `suspects`.
        """
        from expertshell.reports.evaluation import evaluate_base

        check_keywords("evaluate", evaluate_base, options)
        return _noted(evaluate_base(self._base, self._read(table), target, **options))

    def check(self, *, time_limit: float = TIME_LIMIT, top: int = TOP) -> Check:
        """The conflicts and gaps in the rules, each with a case, and the knowledge that is idle.

        `time_limit` is in seconds, and `top` the most findings listed of each kind.
        """
        from expertshell.analysis.checking import check

        return check(self.program, time_limit=time_limit, top=top)

    def diff(
        self,
        other: KnowledgeBase | PathLike,
        table: TableSource = None,
        *,
        facts: Facts = (),
        time_limit: float = TIME_LIMIT,
        top: int = TOP,
    ) -> Difference:
        """Whether two bases decide alike and, given a table, which of its rows change.

        `facts` go with the table's rows. The other options are those of `check`.
        """
        from expertshell.analysis.difference import diff

        rows = None if table is None else self._read(table)
        new = other if isinstance(other, KnowledgeBase) else load(other)
        return diff(self.program, new.program, rows, time_limit=time_limit, top=top, facts=facts)

    def test(self, cases: PathLike | None = None) -> Trial:
        """Run a file of test cases, by default the one beside the rules."""
        from expertshell.reports.trial import try_cases

        path = cases or locate_cases(self._path)
        return try_cases(self.program, path, cited(path))

    def show(self, to: str = "text", view: str | None = None, **options: Any) -> str:
        """The base as a tree, a table, a chain of rules or a net: in text, SVG, DOT or Mermaid.

        The options are `goal`, `voter`, `top` and `width`.
        """
        from expertshell.export.pictures import draw

        check_keywords("show", draw, options)
        return draw(self._base, to, view, **options)

    def page(self, table: TableSource = None, target: str | None = None, **options: Any) -> str:
        """One HTML page for a reviewer: the rules, their picture, findings and scores.

        The options are `goal`, `positive`, `title`, `view`, `top` and `time_limit`.
        """
        from expertshell.reports.page import write_page

        check_keywords("page", write_page, options)
        rows = None if table is None else self._read(table)
        return write_page(self.program, rows, target, **options)

    def export(self, to: str = "rules", **options: Any) -> str:
        """The base as text in another format. `sql` takes `dialect`, `table` and `columns`."""
        return write(self._base, to, **options)

    def verify(self, to: str, rows: TableSource = None, **options: Any) -> Verification:
        """Run an export in its own engine, on these rows and at each threshold, and compare.

        The options are those of `export`, and `facts` to go with the rows.
        """
        from expertshell.export.verification import verify

        table = None if rows is None else self._read(rows)
        return verify(self.program, to, table, **options)

    def save(self, path: PathLike, force: bool = True) -> None:
        """Write a rule file, or by the suffix a `.yaml` tree or a `.json` base.

        It is written whole or not at all. Without `force`, a file edited by hand is spared.
        """
        text = self.export(saving_format(path))
        if not force:
            guard(path, text)
        write_text(path, text)

    def __str__(self) -> str:
        return self.export()

    def __repr__(self) -> str:
        return (
            f"<KnowledgeBase: {counted(len(self.rules), 'rule')} for {listing(self.goals, 'and')}>"
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, KnowledgeBase) and self._base == other._base

    def __hash__(self) -> int:
        return hash(self._base)

    def __reduce__(self) -> tuple[type[KnowledgeBase], tuple[RuleBase]]:
        return KnowledgeBase, (self._base,)

    def _read(self, table: TableSource) -> Table:
        from expertshell.engine.predictions import words_of
        from expertshell.tables import read_table

        return read_table(locate_table(table), expected=words_of(self._base))

    def _attribute_goals(self) -> tuple[str, ...]:
        goals = tuple(goal for goal in self.goals if goal in self._base.attribute)
        if not goals:
            raise InputError("these rules have no goal to predict", "Declare one with GOAL.")
        return goals

    def _derived(self, text: str) -> str:
        name = self._base.find(text)
        if name not in self._base.attribute or name in self._base.inputs:
            raise InputError(f"{name} cannot be predicted", f"Choose {listing(self.goals)}.")
        return name


def load(path: PathLike) -> KnowledgeBase:
    """Read a `.rules` file, a `.yaml` tree, a `.json` base, or the bundled example of that name."""
    found = locate_base(path)
    base = read_base(Source(cited(found), read_text(found)))
    return KnowledgeBase(base, path=Path(found).absolute())


def parse(text: str, name: str = "<text>") -> KnowledgeBase:
    """Read a base from a string. Errors cite `name`, whose suffix gives the format."""
    return KnowledgeBase(read_base(Source(name, text)))


def learn(
    table: TableSource, target: str | None = None, method: str | None = None, **options: Any
) -> KnowledgeBase:
    """Learn rules that give the target column from the others. What was left out is warned of.

    `start` takes an expert's rules or tree, as a knowledge base or a path. The method `winston`
    takes a file of scenes for the table, and no target.
    """
    from expertshell import learners

    options["start"] = _starting_base(options.get("start"))
    scenes = locate_scenes(table)
    method = method or ("winston" if scenes else None)
    learned = learners.learn(scenes or locate_table(table), target, method, **options)
    for note in learned.notes:
        warnings.warn(note, Notice, stacklevel=2)
    return KnowledgeBase(learned.base, learned.report)


def evaluate(
    table: TableSource, target: str, method: str | Sequence[str] | None = None, **options: Any
) -> Evaluation:
    """Measure one or several methods on rows that they did not learn from.

    Beside the learners' options it takes `folds` or `holdout`, `positive`, `per_rule`, `suspects`,
    `curve` and `top`.
    """
    from expertshell.reports.validation import evaluate_methods
    from expertshell.tables import read_table

    options["start"] = _starting_base(options.get("start"))
    return _noted(evaluate_methods(read_table(locate_table(table)), target, method, **options))


def _starting_base(start: Any) -> Any:
    start = load(start) if isinstance(start, str | os.PathLike) else start
    return start.base if isinstance(start, KnowledgeBase) else start


def _noted(evaluation: Evaluation) -> Evaluation:
    for note in evaluation.notes:
        warnings.warn(note, Notice, stacklevel=3)
    return evaluation


def from_sklearn(
    model: Any,
    inputs: Sequence[str] | None = None,
    goal: str | None = None,
    table: TableSource = None,
) -> KnowledgeBase:
    """A fitted tree or forest, as rules that predict exactly as it does.

    `inputs` names the columns of a model that was fitted without names; by default x0, x1, …
    `table` shows which columns hold True and False rather than numbers.
    """
    from expertshell.learners.extraction.sklearn_trees import tree_rules

    return KnowledgeBase(tree_rules(model, inputs, goal, table))


def from_perceptron(
    weights: Sequence[float] | Mapping[str, float], threshold: float, goal: str = "y"
) -> KnowledgeBase:
    """The minimal exact rules for when the weights of the true inputs sum above the threshold."""
    from expertshell.learners.extraction.weights import unit_rules

    return KnowledgeBase(*unit_rules(weights, threshold, goal))


def from_network(
    weights: Sequence[Any],
    biases: Sequence[Any],
    activation: str = "step",
    *,
    scope: str = "local",
    inputs: Sequence[str] | None = None,
    goal: str = "y",
    classes: Sequence[Any] | None = None,
) -> KnowledgeBase:
    """Rules of a network on yes/no inputs. Each layer has a matrix, inputs by units, and biases."""
    from expertshell.learners.extraction.weights import network_rules

    return KnowledgeBase(*network_rules(weights, biases, activation, scope, inputs, goal, classes))
