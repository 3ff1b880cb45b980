"""An exported module, run by a Python of its own that can import only the standard library."""

import pickle
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from expertshell.export.outline import answer
from expertshell.model.base import RuleBase
from expertshell.model.errors import ExportError

_DRIVER = """
import pickle, runpy, sys
decide = runpy.run_path(sys.argv[1])["decide"]
pickle.dump([decide(case) for case in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
"""


def run(text: str, base: RuleBase, cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    with TemporaryDirectory() as folder:
        module = Path(folder, "exported.py")
        module.write_text(text, "utf-8")
        command = [sys.executable, "-I", "-S", "-c", _DRIVER, str(module)]
        done = subprocess.run(command, input=pickle.dumps(cases), capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ExportError(f"the exported module failed: {cause}")
    return [answer(base, list(x.values())) for x in pickle.loads(done.stdout)]
