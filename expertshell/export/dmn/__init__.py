"""A base as a DMN 1.3 model: decision tables, the formulas between them, and their diagram."""

from expertshell.export.dmn.model import write_dmn

__all__ = ["write_dmn"]
