"""An ONNX file as an oracle."""

import re
from typing import Any

import numpy as np

from expertshell.model.errors import FileError, InputError
from expertshell.model.names import counted, listing
from expertshell.tables import Table, read_table

_TYPES = {"float": "float32", "double": "float64", "string": "object"}


class OnnxModel:
    """It has an input named after each column, or one matrix of all the columns in order.

    Its first output is the class, or a probability for each class.
    """

    def __init__(self, path: str) -> None:
        try:
            import onnxruntime
        except ImportError:
            hint = "Install it: pip install 'expertshell[onnx]'"
            raise InputError("an ONNX oracle needs onnxruntime", hint) from None
        try:
            self._session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise FileError(f"{path} could not be loaded as an ONNX model", str(error)) from error

    def predict(self, source: Any) -> Any:
        table, inputs = read_table(source), self._session.get_inputs()
        feed = {x.name: _tensor(table, _columns(table, x, len(inputs) == 1), x) for x in inputs}
        return self._session.run([self._session.get_outputs()[0].name], feed)[0]


def _columns(table: Table, wanted: Any, is_alone: bool) -> list[str]:
    # Converters put an underscore for whatever a name may not hold.
    named = [x for x in table.names if wanted.name in (x, re.sub(r"\W", "_", x))]
    if named:
        return named[:1]
    width = wanted.shape[-1] if len(wanted.shape) == 2 else 1
    if not is_alone or (isinstance(width, int) and width != len(table.names)):
        what = counted(width, "column") if is_alone else f"the column {wanted.name}"
        raise InputError(f"the model needs {what}, but has {listing(table.names, 'and')}")
    return table.names


def _tensor(table: Table, names: list[str], wanted: Any) -> Any:
    kind = wanted.type.removeprefix("tensor(").removesuffix(")")
    frame = table.frame.select(names)
    if kind == "string":
        frame = frame.select(frame[x].cast(str).fill_null("") for x in names)
    cells = np.asarray(frame.to_numpy(), _TYPES.get(kind, kind))
    return cells if len(wanted.shape) == 2 else cells.ravel()
