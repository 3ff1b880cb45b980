"""Writing XML, for PMML and DMN."""

import re
from xml.etree.ElementTree import Element, indent, tostring

# XML 1.0 has no way to write these, not even by their numbers.
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def element(tag: str, /, *content: Element | str, **attributes: str) -> Element:
    """An element that holds other elements, or one text."""
    node = Element(tag, attributes)
    for part in content:
        if isinstance(part, str):
            node.text = part
        else:
            node.append(part)
    return node


def legible(remark: str) -> str:
    """Text that is only for people to read, with what XML cannot hold spelt out."""
    return FORBIDDEN.sub(lambda match: f"\\u{ord(match[0]):04x}", remark)


def document(root: Element) -> str:
    indent(root, " ")
    for node in root.iter():
        if len(node) == 1 and not len(node[0]):
            node.text = node[0].tail = None  # a cell of a table takes one line
    # A reader would take a bare carriage return for a line feed.
    body = tostring(root, encoding="unicode").replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'
