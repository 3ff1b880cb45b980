import subprocess
import sys

INTERRUPTED_IMPORT = """
import runpy, sys
def interrupt(event, details):
    if event == "import" and details[0] == "typer":
        raise KeyboardInterrupt
sys.addaudithook(interrupt)
runpy.run_module("expertshell", run_name="__main__")
"""


def test_ctrl_c_while_the_program_starts_ends_quietly():
    ran = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT], capture_output=True)
    assert (ran.returncode, ran.stderr) == (130, b"")
