"""Errors for bad input. Each says where it is, what is wrong and the likely fix."""

from typing import NamedTuple, Self

_EXCERPT = 100


class Span(NamedTuple):
    """A place in a user's file. Lines and columns count from 1; 0 means not known."""

    file: str
    line: int = 0
    column: int = 0
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def excerpt(self) -> list[str]:
        """The source line, cut down to the part around the column, over a caret."""
        if not self.text.strip():
            return []
        start = max(0, self.column - _EXCERPT + 20) if len(self.text) > _EXCERPT else 0
        shown = self.text[start : start + _EXCERPT].replace("\t", " ").rstrip()
        return [shown, " " * (self.column - 1 - start) + "^"] if self.column else [shown]


class Error(Exception):
    """The base of every error that bad input can cause."""

    def __init__(self, message: str, hint: str = "", span: Span | None = None) -> None:
        super().__init__(message, hint, span)
        self.message = message
        self.hint = hint
        self.span = span

    def at(self, span: Span | None) -> Self:
        """The same error, placed in a file."""
        return type(self)(self.message, self.hint, span)

    def __str__(self) -> str:
        lines = [self.message]
        if span := self.span:
            column = f":{span.column}" if span.column else ""
            lines = [f"{span}{column}: {self.message}", *(f"    {x}" for x in span.excerpt())]
        return "\n".join([*lines, self.hint] if self.hint else lines)


class RuleError(Error):
    """A rule file or a tree that cannot be read, or that has no meaning."""


class InputError(Error, ValueError):
    """A case, an answer, a table or an option that does not fit."""


class FileError(Error):
    """A file that cannot be opened or written."""


class LimitError(Error):
    """Work refused because it is past a stated limit."""


class ExportError(Error):
    """A base that the target cannot express, or an engine that cannot run the export."""


class Notice(UserWarning):
    """Something about the input that its owner should hear, though the work went on."""
