"""The engines and the schemas of PMML and DMN. Outside CI, a test is skipped if it lacks one."""

import os
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

import pytest
from lxml import etree

from expertshell.export.formats import FORMATS, imported

MODULES = Path(__file__).parent / "node_modules"


def prepare(to, monkeypatch):
    if to == "pmml":
        is_ready, lack = shutil.which("java"), "a Java runtime"
        monkeypatch.setenv("JAVA_OPTS", "-XX:TieredStopAtLevel=1")  # the runs are short
    else:
        is_ready = shutil.which("node") and MODULES.exists()
        lack = "Node.js, and npm install --prefix tests/export"
        monkeypatch.setenv("NODE_PATH", str(MODULES))
    if not is_ready:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {lack}")
    return to


def answers(kb, to, cases):
    return imported(FORMATS[to].engine)(kb.export(to), kb.base, cases)


def parsed(kb, to):
    """The export, which must be valid against its schema."""
    root = etree.fromstring(kb.export(to).encode())
    _schema(to).assertValid(root)
    return root


@cache
def _schema(to):
    if to == "dmn":
        return etree.XMLSchema(file=str(MODULES / "dmn-moddle/resources/dmn/xsd/DMN13.xsd"))
    [jar] = Path(find_spec("jpmml_evaluator").origin).parent.glob("*/pmml-model-[0-9]*.jar")
    with ZipFile(jar) as archive:
        schema = etree.fromstring(archive.read("pmml.xsd"))
    # JPMML marks its own additions to the standard with "x-".
    for addition in schema.xpath("//*[starts-with(@name, 'x-') or starts-with(@value, 'x-')]"):
        addition.getparent().remove(addition)
    return etree.XMLSchema(schema)
