"""Learning rules from examples. Every method returns an ordinary rule base."""

from expertshell.learners.examples import ColumnUse
from expertshell.learners.learning import Learned, learn
from expertshell.learners.losses import rank_loss
from expertshell.learners.methods import METHODS, Method
from expertshell.learners.options import OPTIONS, Option
from expertshell.learners.trees.working import Working

__all__ = [
    "METHODS",
    "OPTIONS",
    "ColumnUse",
    "Learned",
    "Method",
    "Option",
    "Working",
    "learn",
    "rank_loss",
]
