"""Telling a learned file that can be learned again from one that holds somebody's work."""

import json
import re
import zlib
from pathlib import Path

from expertshell.files import PathLike, read_bytes
from expertshell.model.errors import FileError

_SEAL = re.compile(r'^(?:# Checksum: |  "checksum": ")(\w+).*\n', re.MULTILINE)


def sealed(text: str) -> str:
    """A freshly learned base with a checksum in its opening comment. An edit will break it."""
    if not text.startswith("# Learned by") or _SEAL.search(text):
        return text
    header, _, body = text.partition("\n\n")
    return f"{header}\n# Checksum: {checksum(text)}, which shows whether it was edited\n\n{body}"


def guard(path: PathLike, replacement: str) -> None:
    """Refuse to replace a file unless nothing would be lost."""
    data = read_bytes(path) if Path(path).is_file() else b""
    old = data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")
    seal = _SEAL.search(old)
    if old in ("", replacement) or (seal and seal[1] == checksum(old.replace(seal[0], ""))):
        return
    message = f"{path} was {'edited' if seal else 'not learned, but written'} by hand"
    raise FileError(message, "Choose another name, or add --force to replace it.")


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
