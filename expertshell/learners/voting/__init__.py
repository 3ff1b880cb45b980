"""Voting trees (Mikheev, 1995): many small trees that differ, and answer together."""

from expertshell.learners.voting.teaching import Teacher, teacher

__all__ = ["Teacher", "teacher"]
