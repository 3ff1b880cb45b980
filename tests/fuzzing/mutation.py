"""Seeded mutation of sample inputs, and the search for one that gives anything but an `Error`.

Each other module here has `TARGETS`, from a name to a `Target`.
"""

import random
import re
import signal
import warnings
from collections.abc import Callable
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import expertshell

PATIENCE = 10  # seconds of processor time, after which a small input counts as a hang

_TOKEN = re.compile(rb"[\w.]+|\s+|.", re.DOTALL)
_AWKWARD = [
    *(x.encode() for x in "\"'`“”()[]{}<>,;:|=?#%@&*!-+\\/^ \t\r\n\0\x1b\x85\xa0\u2028\ufeff"),
    *(x.encode() for x in ["\r\n", "\n\n", "\n  ", "\n- ", "é", "e\u0301", "ß", "İ", "١٢", "²"]),
    *b"0 -0 -1 007 1e308 1e999 1e-999 nan inf 1,5 1.000,5 1_0 0x10 null ~ true no NA".split(),
    *b"0000-00-00 0001-01-01 9999-12-31 31/02/2024 \xff\xfe \xc3 \\ud800".split(b" "),
    b"9" * 400,
    b"9" * 5000,
]


class Target(NamedTuple):
    read: Callable[[bytes], object]
    samples: Callable[[], list[bytes]]
    words: tuple[bytes, ...] = ()  # of the format, beside those in the samples


class Fault(NamedTuple):
    data: bytes
    error: BaseException


def targets():
    names = sorted(x.stem for x in Path(__file__).parent.glob("[a-z]*.py"))
    modules = (import_module(f"tests.fuzzing.{x}") for x in names if not x.startswith("test_"))
    return {name: x for module in modules for name, x in getattr(module, "TARGETS", {}).items()}


def mutants(target, seed):
    """Endless. Most have one or two changes, so that they get past the first checks."""
    rng = random.Random(seed)
    samples = [_TOKEN.findall(sample) for sample in target.samples()]
    words = [*_AWKWARD, *target.words]
    while True:
        tokens = list(rng.choice(samples))
        for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 8])):
            _mutate(tokens, rng.choice(samples), words, rng)
        yield b"".join(tokens)


def _mutate(tokens, donor, words, rng):
    at = rng.randrange(len(tokens) + 1)
    end = at + rng.choice([0, 1, 1, 1, 2, 3, 8, 30])
    match rng.randrange(8):
        case 0:
            del tokens[at:end]
        case 1 | 2:
            tokens[at : at + rng.randrange(2)] = [rng.choice(words)]
        case 3 | 4:
            source = rng.choice([tokens, tokens, donor])
            start = rng.randrange(len(source) + 1)
            tokens[at:end] = source[start : start + rng.choice([1, 1, 2, 3, 8, 30])]
        case 5:
            tokens[at:at] = tokens[at:end] * rng.choice([1, 1, 2, 200])
        case 6 if tokens:
            old, new = rng.choice(tokens), rng.choice(rng.choice([tokens, words]))
            tokens[:] = [new if token == old else token for token in tokens]
        case _:
            tokens[at:] = rng.choice([[], [rng.randbytes(1), *tokens[at + 1 :]]])


def attempt(target, data):
    """True if the input was read, False if it was refused, or else a `Fault`."""
    try:
        with _impatience(), warnings.catch_warnings():
            warnings.simplefilter("ignore", expertshell.Notice)
            target.read(data)
    except expertshell.Error as error:
        str(error)
        return False
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in a compiled library is no `Exception`
        return Fault(data, error)
    return True


class _Hang(BaseException):
    pass


@contextmanager
def _impatience():
    def give_up(*_):
        raise _Hang

    before = signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
