"""Reading pictures back as their viewers do."""

from xml.etree import ElementTree

from expertshell.export.pictures import graph_of
from expertshell.export.pictures.scope import scope_of

ODD_WORDS = [
    "<script>alert(1)</script>",
    'a "q" \\N \\G \\',
    "&amp; &lt; ]]> <!--",
    "**b** `c` $$x$$ #35; %%{x}%%",
    "{{ 7*7 }} [red]x[/]",
    "日本語の名前",
    "שלום",
]
ACTIVE = "a\nb\x1b[31m\x00\u202e\ufffe"
ACTIVE_SHOWN = r"a\nb\u001b[31m\u0000\u202e\ufffe"


def graph(kb, view=None, top=32):
    return graph_of(scope_of(kb.base, top), view)


def squeezed(text):
    return "".join(text.split())


def svg_texts(svg):
    """The text of each box, without its spaces and line breaks."""
    groups = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}g")
    return [squeezed("".join(x.itertext())) for x in groups if x.get("class") == "node"]
