"""Reading and writing users' files, for every reader and writer."""

import json
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from expertshell.model.errors import FileError
from expertshell.model.names import nearest

type PathLike = str | os.PathLike[str]


def unreadable(path: Path, error: Exception) -> FileError:
    if not isinstance(error, FileNotFoundError):
        return FileError(f"cannot read {path}: {_cause(error)}")
    siblings = (x.name for x in path.parent.glob("*") if nearest(path.stem, [x.stem]))
    match = nearest(path.name, siblings)
    hint = f"Did you mean {path.with_name(match)}?" if match else "Check the name and folder."
    return FileError(f"there is no file {path}", hint)


def read_bytes(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except (OSError, ValueError) as error:
        raise unreadable(Path(path), error) from None


def read_text(path: PathLike) -> str:
    """Rules, trees or cases: in UTF-8, or in the UTF-16 that Notepad and PowerShell may write."""
    data = read_bytes(path)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(f"{path}:{line}: this is not UTF-8 text", "Save it as UTF-8.") from None


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream that replaces the file whole when the block ends well, and otherwise not at all."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a device or a pipe cannot be replaced
            with target.open("wb") as stream:
                yield stream
            return
        target = target.resolve()
        if target.exists() and not os.access(target, os.W_OK):  # renaming would not ask
            raise FileError(f"cannot write {path}: it is read-only", "Choose another name.")
        draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot write {path}: {_cause(error)}") from None


@contextmanager
def ending_tidily() -> Iterator[None]:
    """Being killed, or losing the terminal, unwinds as Ctrl-C does, so that no draft is left."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [x for x in numbers if signal.getsignal(x) == signal.SIG_DFL]  # nohup has its way
    for number in numbers:
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()
