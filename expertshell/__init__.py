"""An expert-system shell: write or learn rules, consult them, see why."""

from expertshell.api import KnowledgeBase, learn, load, parse
from expertshell.consult.consultation import Consultation, Question
from expertshell.consult.explanation import Explanation
from expertshell.consult.result import Result
from expertshell.engine.memory import Status
from expertshell.model.errors import Error, FileError, InputError, LimitError, Notice, RuleError

__all__ = [
    "Consultation",
    "Error",
    "Explanation",
    "FileError",
    "InputError",
    "KnowledgeBase",
    "LimitError",
    "Notice",
    "Question",
    "Result",
    "RuleError",
    "Status",
    "learn",
    "load",
    "parse",
]
