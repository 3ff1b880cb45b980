"""Saving a picture, a page or an export: it may be made again and again, but also touched up."""

import zlib
from pathlib import Path

from expertshell.files import PathLike, read_bytes, write_text
from expertshell.model.errors import FileError

_COMMENTS = {
    **dict.fromkeys(["svg", "html", "pmml", "dmn", "markdown"], "<!-- {} -->"),
    "dot": "// {}",
    "mermaid": "%% {}",
    "sql": "-- {}",
    "python": "# {}",
    "clips": "; {}",
}


def save_product(path: PathLike, text: str, form: str, force: bool) -> None:
    """A file is replaced unasked only if its last line shows that it is as it was made."""
    if not force and Path(path).is_file():
        old = read_bytes(path).decode(errors="replace").replace("\r\n", "\n")
        body = "".join(old.splitlines(keepends=True)[:-1])
        if old not in ("", text, body + _seal(body, form) if form in _COMMENTS else ""):
            hint = "Choose another name, or add --force to replace it."
            raise FileError(f"{path} is there already, and may hold somebody's work", hint)
    write_text(path, text + _seal(text, form) if form in _COMMENTS else text)


def _seal(text: str, form: str) -> str:
    checksum = zlib.crc32(text.encode(errors="replace"))
    return _COMMENTS[form].format(f"Made by expertshell. Checksum: {checksum:08x}") + "\n"
