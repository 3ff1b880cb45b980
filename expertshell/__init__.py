"""An expert-system shell: write or learn rules, consult them, see why."""

from importlib import import_module, util
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from expertshell.api import (
        KnowledgeBase,
        evaluate,
        from_network,
        from_perceptron,
        from_sklearn,
        learn,
        load,
        parse,
    )
    from expertshell.consult.consultation import Consultation, Question
    from expertshell.consult.explanation import Explanation
    from expertshell.consult.result import Result
    from expertshell.engine.memory import Status
    from expertshell.language.formatter import format_rules
    from expertshell.model.errors import (
        Error,
        ExportError,
        FileError,
        InputError,
        LimitError,
        Notice,
        RuleError,
    )

__all__ = [
    "Consultation",
    "Error",
    "Explanation",
    "ExportError",
    "FileError",
    "InputError",
    "KnowledgeBase",
    "LimitError",
    "Notice",
    "Question",
    "Result",
    "RuleError",
    "Status",
    "evaluate",
    "format_rules",
    "from_network",
    "from_perceptron",
    "from_sklearn",
    "learn",
    "load",
    "parse",
]

_HOMES = {
    "consult.consultation": ("Consultation", "Question"),
    "consult.explanation": ("Explanation",),
    "consult.result": ("Result",),
    "engine.memory": ("Status",),
    "estimators": ("RuleClassifier", "RuleRegressor"),
    "language.formatter": ("format_rules",),
    "model.errors": (*(x for x in __all__ if x.endswith("Error")), "Notice"),
    "api": __all__,
}


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that the command line starts with next to nothing."""
    home = next((home for home, names in _HOMES.items() if name in names), None)
    if home is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if home == "estimators" and not util.find_spec("sklearn"):
        raise ImportError(f"{name} needs scikit-learn: pip install 'expertshell[sklearn]'")
    found = getattr(import_module(f"{__name__}.{home}"), name)
    return found if home == "estimators" else globals().setdefault(name, found)


def __dir__() -> list[str]:
    return __all__
