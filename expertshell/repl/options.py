"""The learners' options as they are typed, in the shell and on the command line."""

from collections.abc import Sequence
from typing import Any

from expertshell.api import load
from expertshell.model.errors import InputError
from expertshell.model.values import number_readings, read_truth

# The options that may be given several times, and the form of each time.
LISTS = {
    "class_weight": "balanced|CLASS=WEIGHT",
    "intervals": "COLUMN=CUT,CUT…",
    "ignore": "COLUMN",
    "types": "COLUMN=TYPE",
}
SWITCHES = ("disjunction", "early_stop", "explain", "sizes")
# The options that name something, such as a file to be loaded.
LOADED = {"positive": "CLASS", "taxonomy": "FILE", "start": "KB", "oracle": "MODULE:OBJECT|ONNX"}


def typed_option(name: str, texts: Sequence[str], columns: Sequence[str] = ()) -> Any:
    if name == "start":
        return load(texts[-1]).base
    if name == "oracle":
        from expertshell.learners.oracle import load_oracle

        return load_oracle(texts[-1])
    if name in ("positive", "taxonomy"):
        return texts[-1]
    if name == "ignore":
        return [x for text in texts for x in ([text] if text in columns else text.split(","))]
    if name in SWITCHES:
        truth = read_truth(texts[-1])
        return texts[-1] if truth is None else truth
    if name not in LISTS or list(texts) == ["balanced"]:
        return _scalar(texts[-1])
    if name == "intervals":
        pairs = [_pair(name, text) for text in texts]
        return {column: [_scalar(cut) for cut in cuts.split(",")] for column, cuts in pairs}
    pieces = (x for text in texts for x in (text.split(",") if text.count("=") > 1 else [text]))
    return {key: _scalar(value) for key, value in (_pair(name, piece) for piece in pieces)}


def _pair(name: str, text: str) -> tuple[str, str]:
    key, sign, value = text.rpartition("=")
    if not sign:
        raise InputError(f"{name} cannot be {text!r}", f"Write {LISTS[name]}.")
    return key.strip(), value.strip()


def _scalar(text: str) -> Any:
    numbers = number_readings(text)
    if len(numbers) != 1:
        return text.strip()
    number = numbers.pop()
    return int(number) if number.is_integer() else number
