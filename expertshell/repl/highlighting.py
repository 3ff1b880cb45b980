"""Colour for rules and explanations, as they are typed and as they are printed."""

import re

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.styles import Style

STYLE = Style.from_dict(
    {
        "question": "bold",
        "keyword": "ansiblue bold",
        "command": "ansimagenta bold",
        "string": "ansigreen",
        "variable": "ansicyan",
        "true": "ansigreen bold",
        "false": "ansired bold",
        "open": "ansiyellow bold",
        "faint": "ansibrightblack",
    }
)

_KEYWORDS = (
    "IF|THEN|OTHERWISE|RULE|PRIORITY|BECAUSE|SUPPORT|CF|AND|OR|NOT|IN|OF|IS|KNOWN|UNKNOWN|ELSE|"
    "ASK|DERIVE|GOAL|RELATION|FACT|INCLUDE|VOTER|WEIGHT|END|COST|BY|FROM|TO|COUNT|SUM|DATE"
)
_TOKENS = (
    rf'(?P<string>"[^"\n]*")|(?P<keyword>\b(?:{_KEYWORDS})\b|[∧∨¬])|(?P<variable>\?\w+)'
    r"|(?P<true>✓)|(?P<false>✗)|(?P<open>(?<=─ )\?)|(?P<faint>[│├└─]+|\([^()\s]+:\d+\))"
)
_PRINTED, _TYPED = re.compile(_TOKENS), re.compile(_TOKENS, re.IGNORECASE)


def highlight(text: str, any_case: bool = False) -> StyleAndTextTuples:
    fragments: StyleAndTextTuples = []
    position = 0
    for token in (_TYPED if any_case else _PRINTED).finditer(text):
        fragments += [("", text[position : token.start()]), (f"class:{token.lastgroup}", token[0])]
        position = token.end()
    return [*fragments, ("", text[position:])]
