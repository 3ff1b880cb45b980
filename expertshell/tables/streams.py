"""Opens a table's file or standard input, and hands out its text in blocks of whole lines."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from expertshell.files import ENCODINGS, PathLike, unreadable
from expertshell.model.errors import FileError, InputError, LimitError, Span
from expertshell.tables.table import Style

MAX_LINE = 1 << 26

_SAMPLE = 1 << 16
_SIGN_IN_WORD = re.compile(r"[A-Za-z][¹³¿][a-z]")  # Polish letters, read as Western


@contextmanager
def opened(path: PathLike, origin: str) -> Iterator[io.BufferedReader]:
    """The bytes of a file, unpacked if it is gzipped."""
    stream: Any
    with ExitStack() as stack:
        try:
            if path == "-":
                stream = io.BufferedReader(sys.stdin.buffer)
                stack.callback(stream.detach)
            else:
                stream = stack.enter_context(Path(path).open("rb"))
        except (OSError, ValueError) as error:
            raise unreadable(Path(path), error) from None
        try:
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = io.BufferedReader(gzip.GzipFile(fileobj=stream))
            yield stream
        except (OSError, EOFError, zlib.error) as error:
            raise FileError(f"cannot read {origin}: {error}", "Is the file complete?") from None


def text_blocks(
    stream: io.BufferedReader, size: int | None, style: Style, origin: str
) -> Iterator[str]:
    rest = ""
    for text in _decoded(stream, size, style, origin):
        text = rest + text
        # A final CR may be half of a CRLF.
        end = len(text) if size is None else (text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1)
        rest = text[end:]
        if len(rest) > MAX_LINE:
            raise LimitError(f"{origin} has a line of more than {MAX_LINE:,} characters")
        if end:
            yield text[:end]
    if rest:
        yield rest


def _decoded(
    stream: io.BufferedReader, size: int | None, style: Style, origin: str
) -> Iterator[str]:
    """ASCII fits every encoding, so the choice waits for the first block with something else."""
    decoder = None
    line = 1
    while True:
        block = stream.read(size)
        if style.encoding is None and not (block.isascii() and b"\0" not in block[:4]):
            style.encoding = _detect(block, origin)
        if decoder is None and style.encoding is not None:
            decoder = _decoder(style.encoding)
        try:
            text = decoder.decode(block, final=not block) if decoder else block.decode()
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            hint = "Name the encoding with --encoding, or save the file as UTF-8."
            raise FileError(
                f"this is not {style.encoding} text", hint, Span(origin, line)
            ) from None
        if not block:
            return
        yield text.removeprefix("\ufeff") if line == 1 else text
        line += block.count(b"\n")


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # refuses codecs that are not for text
        return codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        hint = "Try utf-8, utf-16, cp1252, cp1250 or cp1251."
        raise InputError(f"there is no encoding {encoding!r}", hint) from None


def _detect(block: bytes, origin: str) -> str:
    if b"\0" in block[:4] or block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        sample = block[:_SAMPLE]
    elif _is_utf8(block):
        return "utf-8-sig" if block.startswith(codecs.BOM_UTF8) else "utf-8"
    else:  # the detector looks at a few stretches only, and must not miss the accents
        accented = (line for line in io.BytesIO(block) if not line.isascii())
        sample = block[:512] + b"".join(islice(accented, 100))

    from charset_normalizer import from_bytes

    candidates = [*ENCODINGS, "utf_16_le", "utf_16_be"] if b"\0" in sample else ENCODINGS
    # Its own ranking breaks ties by name, and so reads Spanish and French as Czech.
    ranked = [
        (len(_SIGN_IN_WORD.findall(str(match))), match.chaos, candidates.index(name), name)
        for match in from_bytes(sample, cp_isolation=candidates)
        for name in match.could_be_from_charset
        if name in candidates
    ]
    if not ranked:
        hint = "If it is text, name its encoding with --encoding, or save it as UTF-8."
        raise FileError(f"cannot tell the encoding of {origin}", hint)
    return min(ranked)[-1].replace("_", "-")


def _is_utf8(block: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(block)
    except UnicodeDecodeError:
        return False
    return True
