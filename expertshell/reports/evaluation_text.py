"""An evaluation as text for a terminal."""

from collections.abc import Iterator, Sequence
from statistics import stdev

from rich.cells import cell_len

from expertshell.model.names import counted, listing
from expertshell.model.values import Value, show
from expertshell.reports.curves import LOWEST
from expertshell.reports.evaluation import Evaluation, Trial
from expertshell.reports.measures import Measures
from expertshell.screen import printable

_MATRIX_CLASSES = 8  # past which a matrix is too wide, and the commonest mistakes stand for it
_LONG_LABEL = 12
_PLOT = 40


def evaluation_text(evaluation: Evaluation, top: int) -> str:
    blocks = [list(_summary(evaluation)), list(_unsettled(evaluation))]
    if evaluation.labels:
        blocks.append(list(_classes(evaluation, evaluation.best, top)))
    for trial in evaluation.trials:
        parts = _rules(evaluation, trial, top), _suspects(evaluation, trial, top)
        blocks += map(list, (*parts, _curve(evaluation, trial)))
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _summary(evaluation: Evaluation) -> Iterator[str]:
    trials, is_number = evaluation.trials, not evaluation.labels
    yield f"{_word(evaluation.target)}: {counted(evaluation.rows, 'row')}, {evaluation.design}"
    yield ""
    tests = [*(x.test for x in trials), evaluation.baseline]
    columns = {
        "": [*(x.name for x in trials), "the mean" if is_number else "majority"],
        evaluation.measure: [_fixed(x.score) for x in tests],
        "±": [*(_fixed(_standard_error(x.folds)) for x in trials), ""],
        "train": [*(_fixed(x.train.score) if x.train else "" for x in trials), ""],
        "balanced": [_fixed(x.balanced_accuracy) for x in tests],
        "RMSE": [_amount(x.rmse) for x in tests],
        "MAE": [_amount(x.mae) for x in tests],
        "rank loss": [_fixed(x.rank_loss) for x in tests],
        "lift": [_fixed(x.lift, 2) for x in tests],
        "rules": [*(_size(x.rules) for x in trials), ""],
        "conditions": [*(_size(x.conditions) for x in trials), ""],
    }
    filled = [(name, *cells) for name, cells in columns.items() if any(cells)]
    yield from _table(list(zip(*filled, strict=True)))
    if evaluation.positive is not None and evaluation.baseline.lift is not None:
        yield f"Rank loss and lift are of finding {_word(evaluation.positive)}."


def _standard_error(scores: Sequence[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return float(stdev(known) / len(known) ** 0.5) if len(known) > 1 else None


def _unsettled(evaluation: Evaluation) -> Iterator[str]:
    fate = "counted as wrong" if evaluation.labels else "given the mean"
    for trial in evaluation.trials:
        test = trial.test
        parts = [f"{counted(test.estimated, 'row')} estimated"] if test.estimated else []
        if failures := _failures(test):
            parts.append(f"{listing(failures, 'and')}, {fate}")
        if parts:
            yield f"{trial.name}: {'; '.join(parts)}."


def _failures(test: Measures) -> list[str]:
    counts = {"undecided": test.undecided, "in conflict": test.conflicts}
    return [f"{counted(rows, 'row')} {state}" for state, rows in counts.items() if rows]


def _classes(evaluation: Evaluation, trial: Trial, top: int) -> Iterator[str]:
    matrix, names = trial.confusion, [*map(_word, evaluation.labels), "(none)"]
    met = [x for x, figures in enumerate(trial.classes) if figures.f1 is not None]
    figures = {
        place: [f"{x.rows:,}", _fixed(x.precision), _fixed(x.recall), _fixed(x.f1)]
        for place, x in enumerate(trial.classes)
    }
    heads = ["rows", "precision", "recall", "F1"]
    title = trial.name + (", the best" if len(evaluation.trials) > 1 else "")
    if len(met) > _MATRIX_CLASSES:
        worst = sorted(met, key=lambda x: trial.classes[x].f1 or 0)
        yield f"{title}: the classes, weakest first"
        rows = [[names[x], *figures[x], _mistakes(matrix[x], x, names)] for x in worst[:top]]
        yield from _table([["", *heads, "taken for"], *rows], ends_in_text=True)
        yield from _more(len(met) - top)
        return
    answers = met + [len(matrix)] * any(row[-1] for row in matrix)
    titles = names.copy()
    if any(cell_len(names[x]) > _LONG_LABEL for x in met):
        for number, x in enumerate(met, 1):
            titles[x], names[x] = f"({number})", f"({number}) {names[x]}"
    yield f"{title}: each class, and what it was taken for"
    rows = [[names[x], *(f"{matrix[x][y]:,}" for y in answers), "│", *figures[x]] for x in met]
    yield from _table([["", *(titles[x] for x in answers), "│", *heads], *rows])


def _mistakes(answers: Sequence[int], right: int, names: list[str]) -> str:
    wrong = sorted((-rows, x) for x, rows in enumerate(answers) if rows and x != right)
    return ", ".join([f"{names[x]} {-rows:,}" for rows, x in wrong[:2]] + ["…"] * (len(wrong) > 2))


def _rules(evaluation: Evaluation, trial: Trial, top: int) -> Iterator[str]:
    if trial.per_rule is None:
        return
    whose = "the first fold's rules on its" if len(trial.folds) > 1 else "each rule on the"
    yield f"{trial.name}: " + (f"{whose} held-out rows" if trial.train else "what each decides")
    busiest = set(sorted(trial.per_rule, key=lambda x: -x.rows)[:top])
    rows = [
        [
            _word(f"{x.voter} {x.rule}".strip()),
            f"{x.rows:,}",
            f"{x.coverage:.1%}",
            _fixed(x.precision) or _amount(x.mae),
            x.text,
        ]
        for x in trial.per_rule
        if x in busiest
    ]
    quality = "precision" if evaluation.labels else "MAE"
    yield from _table([["rule", "rows", "coverage", quality, ""], *rows], ends_in_text=True)
    yield from _more(len(trial.per_rule) - top)


def _suspects(evaluation: Evaluation, trial: Trial, top: int) -> Iterator[str]:
    if trial.suspects is None:
        return
    yield f"{trial.name}: {counted(len(trial.suspects), 'suspect row')}"
    rows = [
        [
            str(x.line),
            _word(x.recorded),
            _amount(x.predicted) if isinstance(x.predicted, float) else _word(x.predicted),
            _fixed(x.confidence),
            x.verdict or "",
        ]
        for x in trial.suspects[:top]
    ]
    sure, retried = "confidence" * bool(evaluation.labels), "learned again" * bool(trial.train)
    if rows:
        heads = ["line", "recorded", "predicted", sure, retried]
        yield from _table([heads, *rows], ends_in_text=True)
    yield from _more(len(trial.suspects) - top)


def _curve(evaluation: Evaluation, trial: Trial) -> Iterator[str]:
    if trial.curve is None:
        return
    scores = [x for point in trial.curve for x in (point.train, point.test) if x is not None]
    low = max(LOWEST, min([0.9, *scores]) * 10 // 1 / 10)

    def plot(train: float | None, test: float | None) -> str:
        marks = ["·"] * (_PLOT + 1)
        for score, mark in (train, "○"), (test, "●"):
            if score is not None:
                marks[round(_PLOT * max(0, score - low) / (1 - low))] = mark
        return "".join(marks)

    yield f"{trial.name}: learning curve of {evaluation.measure}, ● test and ○ train"
    rows = [
        [f"{x.rows:,}", _size(x.rules), _fixed(x.test), _fixed(x.train), plot(x.train, x.test)]
        for x in trial.curve
    ]
    heads = ["rows", "rules", "test", "train", f"{low:<{_PLOT}.1f}1"]
    yield from _table([heads, *rows], ends_in_text=True)


def _table(rows: Sequence[Sequence[str]], ends_in_text: bool = False) -> Iterator[str]:
    """Figures stand to the right. An empty column takes no room."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = [
            " " * (x - cell_len(cell)) + cell for cell, x in zip(rest, widths[1:], strict=True)
        ]
        if ends_in_text:
            cells[-1] = rest[-1]
        opening = first + " " * (widths[0] - cell_len(first))
        yield "  ".join(["", opening, *filter(None, cells)]).rstrip()


def _more(hidden: int) -> list[str]:
    return [f"  and {hidden:,} more; raise --top to see them"] if hidden > 0 else []


def _word(value: Value) -> str:
    return printable(" ".join(show(value).split()))


def _fixed(number: float | None, places: int = 3) -> str:
    if number is None:
        return ""
    return f"{number:z.{places}f}" if abs(number) < 1000 else f"{number:.3g}"


def _amount(number: float | None) -> str:
    if number is None:
        return ""
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:.4g}"


def _size(mean: float) -> str:
    return f"{mean:,.1f}".removesuffix(".0")
