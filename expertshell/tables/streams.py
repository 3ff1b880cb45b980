"""Opens a table's file or standard input, and hands out its bytes or its text in blocks."""

import codecs
import gzip
import io
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from expertshell.files import PathLike, unreadable
from expertshell.model.errors import FileError, InputError, LimitError, Span

BATCH_BYTES = 1 << 23
MAX_LINE = 1 << 24
# A file that must fit in memory may unpack to this size, or to so many times its own.
MAX_UNPACKED = 1 << 26
MAX_RATIO = 200

_START = 1 << 12


@dataclass(frozen=True)
class Source:
    """A file that can be read many times, by readers that take turns."""

    file: IO[bytes]
    origin: str
    in_batches: bool

    def blocks(self, size: int | None = None) -> Iterator[bytes]:
        """The bytes, unpacked if gzipped. A block ends with a line, unless a long one."""
        stream: Any = gzip.GzipFile(fileobj=self.file, mode="rb") if self.is_gzip() else self.file
        place = unpacked = 0
        while True:
            try:
                self.file.seek(place)
                block = stream.read(size or BATCH_BYTES) + stream.readline(1 << 16)
                place = self.file.tell()
            except (OSError, EOFError, zlib.error) as error:
                message = f"cannot read {self.origin}: {error}"
                raise FileError(message, "Is the file complete?") from None
            if not block:
                return
            unpacked += len(block)
            if not self.in_batches:
                self.check_unpacked(unpacked)
            yield block

    def start(self) -> bytes:
        return next(self.blocks(_START), b"")[:_START]

    def whole(self) -> bytes:
        return b"".join(Source(self.file, self.origin, in_batches=False).blocks())

    def is_gzip(self) -> bool:
        self.file.seek(0)
        return self.file.read(2) == b"\x1f\x8b"

    def check_unpacked(self, size: int) -> None:
        if size > max(MAX_UNPACKED, MAX_RATIO * self.file.seek(0, io.SEEK_END)):
            raise LimitError(
                f"{self.origin} unpacks to more than {MAX_RATIO} times its size",
                "If it is a real table and fits in memory, save it as plain CSV.",
            )


@contextmanager
def opened(path: PathLike, in_batches: bool) -> Iterator[Source]:
    origin = "standard input" if path == "-" else str(path)
    file: IO[bytes]
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            if path == "-" or not Path(path).is_file():  # a pipe can be read only once
                pipe, file = file, stack.enter_context(SpooledTemporaryFile(BATCH_BYTES))
                shutil.copyfileobj(pipe, file)
        except (OSError, ValueError) as error:
            raise unreadable(Path(origin), error) from None
        yield Source(file, origin, in_batches)


def text_blocks(source: Source, encoding: str, size: int | None = None) -> Iterator[str]:
    """The text in blocks of whole lines."""
    rest = ""
    for text in _decoded(source, encoding, size):
        text = rest + text
        # A final CR may be half of a CRLF.
        end = text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1
        rest = text[end:]
        if len(rest) > MAX_LINE:
            raise LimitError(f"{source.origin} has a line of more than {MAX_LINE:,} characters")
        if end:
            yield text[:end]
    if rest:
        yield rest


def _decoded(source: Source, encoding: str, size: int | None) -> Iterator[str]:
    decoder, done = _decoder(encoding), 0
    try:
        for block in source.blocks(size):
            text = decoder.decode(block)
            yield text if done else text.removeprefix("\ufeff")
            done += len(block)
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        line = _line_at(source, done + getattr(error, "start", 0))
        hint = "Name the encoding with --encoding, or save the file as UTF-8."
        raise FileError(f"this is not {encoding} text", hint, Span(source.origin, line)) from None


def _line_at(source: Source, offset: int) -> int:
    line = 1
    for block in source.blocks():
        line += block.count(b"\n", 0, offset)
        if (offset := offset - len(block)) <= 0:
            break
    return line


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # refuses codecs that are not for text
        return codecs.getincrementaldecoder(encoding)()
    except LookupError, ValueError:
        hint = "Try utf-8, utf-16, cp1252, cp1250 or cp1251."
        raise InputError(f"there is no encoding {encoding!r}", hint) from None
