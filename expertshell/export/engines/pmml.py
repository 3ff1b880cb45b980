"""A PMML document, run by PyPMML. Its Java machine starts once, and ends with this process."""

import json
from typing import Any

from expertshell.export.firsthit.exchange import given, taken
from expertshell.model.base import RuleBase
from expertshell.model.errors import ExportError


def run(text: str, base: RuleBase, cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    hint = "Install a Java runtime, and run: pip install pypmml"
    try:
        from py4j.protocol import Py4JError
        from pypmml import Model, PMMLContext
        from pypmml.jvm import PMMLError

        PMMLContext.getOrCreate()
    except (ImportError, OSError, ValueError) as error:
        raise ExportError(f"running PMML needs PyPMML and Java: {error}", hint) from None
    records = [{x: v for x, v in given(base, case).items() if v is not None} for case in cases]
    try:
        answers = json.loads(Model.fromString(text).predict(json.dumps(records)))
    except (PMMLError, Py4JError) as error:
        raise ExportError(f"PyPMML could not run the export: {error}") from None
    return [taken(base, map(answer.get, base.goals)) for answer in answers]
