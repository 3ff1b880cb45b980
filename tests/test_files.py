"""Ctrl-C, a full disk and a closed pipe, as a real process meets them."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from expertshell import files
from expertshell.model.errors import FileError

resource = pytest.importorskip("resource")

COMMAND = [sys.executable, "-m", "expertshell"]
BUFFERED = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}


@pytest.fixture(autouse=True)
def inputs(folder):
    (folder / "a.rules").write_text("IF x > 1 THEN big")
    (folder / "in.csv").write_text("x,y\n" + "".join(f"{n},{n > 99}\n" for n in range(200)))


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        *(f"predict a.rules in.csv -o old.{x}" for x in ("csv", "csv.gz", "jsonl", "parquet")),
        "learn in.csv --target y --method c45 --force -o old.rules",
    ],
)
def test_a_full_disk_leaves_the_old_file(command, cli):
    Path(command.split()[-1]).write_text("old")
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        ran = cli(*command.split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (ran.code, contents()) == (2, before)
    assert ran.err.endswith(": file too large\n")


# Waits in the middle of writing, until the signal comes. One long sleep could miss its arrival.
STALLED = """
import os, signal, time
from expertshell.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
os.fsync = lambda _: (print(flush=True), [time.sleep(0.02) for _ in range(3000)])
main("learn in.csv --target y --method c45 --force -o a.rules".split())
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_midway_leaves_the_old_file(number):
    before = contents()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", STALLED], **pipes) as process:
        process.stdout.readline()
        assert len(contents()) == len(before) + 1
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, contents()) == (128 + number, before)


@pytest.mark.parametrize("command", ["run a.rules", "predict a.rules in.csv"])
def test_a_closed_pipe_ends_quietly(command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        arguments = COMMAND + command.split()
        ran = subprocess.run(arguments, stdout=pipe, stderr=subprocess.PIPE, env=BUFFERED)
    assert (ran.returncode, ran.stderr) == (1, b"")


def test_a_replaced_file_keeps_its_link_and_its_permissions(folder):
    (folder / "a.rules").chmod(0o600)
    (folder / "link").symlink_to("a.rules")
    files.write_text("link", "new")
    assert (folder / "a.rules").read_text() == "new"
    assert (folder / "a.rules").stat().st_mode & 0o777 == 0o600


def test_a_read_only_file_is_not_replaced(monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything
    with pytest.raises(FileError, match="read-only"):
        files.write_text("a.rules", "new")
