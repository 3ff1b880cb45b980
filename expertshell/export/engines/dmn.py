"""A DMN model, run by dmn-elements under Node.js."""

import json
import shutil
import subprocess
from importlib.resources import files
from typing import Any

from expertshell.export.dmn.feel import identifiers
from expertshell.export.firsthit.exchange import given, taken
from expertshell.model.base import RuleBase
from expertshell.model.errors import ExportError

_NOT_INSTALLED = 3  # the script's exit code
_HINT = (
    "With Node.js 26, run `npm install dmn-elements dmn-moddle feelin` "
    "in this folder, or in one whose node_modules is on NODE_PATH."
)


def run(text: str, base: RuleBase, cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if not (node := shutil.which("node")):
        raise ExportError("running DMN needs Node.js, which is not installed", _HINT)
    variables, _ = identifiers(base)
    job = {
        "model": text,
        "goals": [variables[goal] for goal in base.goals],
        "cases": [
            {variables[x]: value for x, value in given(base, case).items()} for case in cases
        ],
    }
    script = files(__package__).joinpath("dmn.cjs").read_text("utf-8")
    done = subprocess.run(
        [node, "--input-type=commonjs", "--eval", script],
        input=json.dumps(job),
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode == _NOT_INSTALLED:
        raise ExportError("running DMN needs dmn-elements, which is not installed", _HINT)
    if done.returncode:
        raise ExportError(f"dmn-elements could not run the export: {done.stderr.strip()}")
    return [taken(base, values) for values in json.loads(done.stdout)]
