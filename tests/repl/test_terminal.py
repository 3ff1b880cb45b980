"""The shell on a real pseudo-terminal."""

import os
import sys

import pexpect


def test_a_consultation_at_the_keyboard(folder):
    environment = os.environ | {"TERM": "xterm", "XDG_STATE_HOME": str(folder)}
    arguments = ["-m", "expertshell", "consult", "restaurant"]
    shell = pexpect.spawn(sys.executable, arguments, env=environment, encoding="utf-8", timeout=30)

    def prompted():
        # The bottom bar is drawn once the terminal has said where its cursor is.
        shell.expect_exact("\x1b[6n")
        shell.send("\x1b[5;1R")

    shell.expect_exact("How full is the restaurant?")
    prompted()
    shell.expect_exact("WillWait: no or yes")
    shell.send("nonsense")
    shell.sendintr()
    prompted()
    shell.send("fU\t")
    shell.expect_exact("Full")
    shell.send("\r")
    shell.expect_exact("How many minutes is the wait?")
    prompted()
    shell.send("why\r")
    shell.expect_exact("WaitEstimate is needed for the goal WillWait")
    prompted()
    shell.send("4\r")
    shell.expect_exact("WillWait = no")
    prompted()
    shell.send("\x1b[A\x1b[A\r")  # why again, from the history: now it tells how
    shell.expect_exact("restaurant.yaml:")
    prompted()
    shell.sendeof()
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0

    history = (folder / "expertshell/history").read_text()
    assert "+why" in history
    assert "Full" not in history
