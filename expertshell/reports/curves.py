"""Learning curves as a picture."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from expertshell.files import PathLike, replacing
from expertshell.model.errors import Error, InputError
from expertshell.screen import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from expertshell.reports.evaluation import Evaluation

LOWEST = -0.1  # R² has no floor, and one wild point must not flatten the rest


def picture_format(path: PathLike) -> str:
    """An error if the picture cannot be made, which is best known before the work."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".svg"):
        raise InputError(f"{path} does not name a picture", "End it with .png or .svg.")
    if not (folder := Path(path).parent).is_dir():
        raise InputError(f"cannot write {path}: there is no folder {folder}", "Create it first.")
    if not find_spec("matplotlib"):
        raise Error("a picture needs matplotlib", "pip install 'expertshell[pictures]'")
    return suffix[1:]


def save_picture(evaluation: Evaluation, path: PathLike) -> None:
    kind = picture_format(path)
    if not evaluation.trials[0].curve:
        raise InputError("there is no learning curve to draw", "Evaluate with curve=True.")
    import matplotlib

    # Text stays text, whatever its dollar signs, and the same curves give the same file.
    style = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "expertshell"}
    with matplotlib.rc_context(style), replacing(path) as stream:  # type: ignore[arg-type]
        _figure(evaluation).savefig(stream, format=kind, dpi=150, metadata={"Date": None})


def _figure(evaluation: Evaluation) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    for place, trial in enumerate(evaluation.trials):
        points = trial.curve or ()
        rows, colour = [x.rows for x in points], f"C{place}"
        test, train = ([getattr(x, part) for x in points] for part in ("test", "train"))
        axes.plot(rows, test, "o-", color=colour, label=f"{trial.name}, test")
        axes.plot(rows, train, "o--", color=colour, mfc="white", label=f"{trial.name}, train")
    if (baseline := evaluation.baseline.score) is not None:
        axes.axhline(baseline, color="grey", linestyle=":", label="baseline")
    if axes.get_ylim()[0] < LOWEST:
        axes.set_ylim(LOWEST, 1.05)
    axes.set_xlim(left=0)
    axes.set_xlabel("rows learned from")
    axes.set_ylabel(evaluation.measure)
    axes.set_title(f"Learning {printable(evaluation.target)}: {evaluation.design}", loc="left")
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    return figure
