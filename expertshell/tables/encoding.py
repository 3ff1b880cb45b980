"""Which encoding a table is in. Unicode shows itself; a Windows code page is a guess."""

import codecs
import re
from collections.abc import Iterable
from itertools import islice, product

from expertshell.model.errors import FileError
from expertshell.model.names import fold
from expertshell.tables.streams import Source

# Left to try every encoding, the detector misreads files that are nearly ASCII.
CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"]
CODE_PAGES += ["cp932", "gb18030", "cp949", "big5"]
WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32"]

_SAMPLE_LINES = 1000
_WESTERN = 2  # the commonest code page wins unless another is so many times as likely
_TOKEN = re.compile(rb'[^\s,;|"]+')
_WORD = re.compile(r"[A-Za-z\x80-\U0010ffff]+")


def find_encoding(source: Source, expected: Iterable[str]) -> tuple[str, list[str]]:
    """The encoding, and a note if it is only a guess."""
    start = source.start()
    if start.startswith(codecs.BOM_UTF8):
        return "utf-8-sig", []
    if start[:2] in (b"\xff\xfe", b"\xfe\xff") or b"\0" in start[:4] or b"\n\0" in start:
        return _ranked(start, ["utf-8", *WIDE], source.origin)[0], []
    blocks = (block for block in source.blocks() if not block.isascii())
    lines = (line for block in blocks for line in block.splitlines() if not line.isascii())
    first = next(lines, b"")
    if first.decode(errors="replace").encode() == first:
        return "utf-8", []
    # The detector does best on the accented words alone. An amount such as £5 is no word.
    found = dict.fromkeys(_TOKEN.findall(b"\n".join([first, *islice(lines, _SAMPLE_LINES)])))
    words = [x for x in found if not x.isascii() and any(map(str.isalpha, x.decode("latin-1")))]
    if not (sample := b"".join(word + b"\n" for word in words)[: 1 << 16]):
        return CODE_PAGES[0], []
    attested = _attested(sample, expected)
    pages = _ranked(sample, attested or CODE_PAGES, source.origin)
    return pages[0], [] if attested else [_guess_note(sample.split(), pages)]


def _guess_note(words: list[bytes], pages: list[str]) -> str:
    """Shows a word in the chosen code page and in its nearest rival, for the user to judge."""
    advice = "if words are misspelt, name it with --encoding"
    for rival, word in product(sorted(pages[1:], key=lambda x: x != "cp1252"), words):
        ours, theirs = (word[:40].decode(page, "replace") for page in (pages[0], rival))
        if ours != theirs:
            advice = f"if {ours!r} should be {theirs!r}, use --encoding {rival}"
            break
    return f"the encoding is a guess: {advice}"


def _attested(sample: bytes, expected: Iterable[str]) -> list[str]:
    """The code pages in which the sample has the most of the expected words, if it has any."""
    words = set(_accented(fold(" ".join(expected))))
    found = {
        page: len(words.intersection(_accented(fold(sample.decode(page, "replace")))))
        for page in (CODE_PAGES if words else [])
    }
    return [page for page, count in found.items() if count == max(found.values()) > 0]


def _accented(text: str) -> list[str]:
    return [word for word in dict.fromkeys(_WORD.findall(text)) if not word.isascii()]


def _ranked(sample: bytes, candidates: list[str], origin: str) -> list[str]:
    """The candidates that fit, the likeliest first."""
    import chardet

    found = chardet.detect_all(
        sample,
        ignore_threshold=True,
        compat_names=False,
        include_encodings=candidates,
        no_match_encoding=candidates[0],
    )
    found.sort(key=lambda x: -x["confidence"] * (_WESTERN if x["encoding"] == "cp1252" else 1))
    if not (ranked := [name for x in found if (name := x["encoding"])]):
        hint = "If it is text, name its encoding with --encoding."
        raise FileError(f"{origin} is not in a format for tables", hint)
    return ranked
