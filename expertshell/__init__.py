"""An expert-system shell: write or learn rules, consult them, see why."""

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


def __getattr__(name: str) -> object:
    """The estimators are imported on first use, for only they need scikit-learn."""
    if name not in ("RuleClassifier", "RuleRegressor"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module, util

    if not util.find_spec("sklearn"):
        raise ImportError(f"{name} needs scikit-learn: pip install 'expertshell[sklearn]'")
    return getattr(import_module("expertshell.estimators"), name)
