"""Turning the parser's complaint into the mistake that the author probably made."""

import re

from lark import UnexpectedInput

from expertshell.model.errors import RuleError, Span
from expertshell.model.names import listing, nearest

_STATEMENTS = ["IF", "RULE", "OTHERWISE", "ASK", "GOAL", "DERIVE", "RELATION", "FACT", "INCLUDE"]
_KEYWORDS = [
    *["THEN", "AND", "OR", "OF", "IN", "IS", "BECAUSE", "PRIORITY", "SUPPORT", "CF"],
    *["COST", "BY", "FROM", "TO", "ELSE", "WEIGHT", "END", "VOTER"],
]
# What the parser waits for, most telling first.
_WANTED = {
    "RPAR": "a closing )",
    "RBRACE": "a closing }",
    "_THEN": "THEN",
    "_END": "END",
    "WORD": "a name or a value",
    "NUMBER": "a number",
    "STRING": 'a text in "double quotes"',
    "IF": "a new statement",
    "LBRACE": "{",
    "COLON": "a colon",
    "LPAR": "(",
}
FENCE_HINT = "Remove the lines of ```: they belong to the page that this was copied from."
# A mistake is known by the text before it on the line and the text from it on.
_MISTAKES = [
    (r"", r'[“„][^"”“]*"|"[^"]*[”“][^"]*$', 'Use one kind of quotes at both ends: "text".'),
    (r"", r'["“„«][^"”“»]*$', "Close the quotes on the same line."),
    (r"", r"`[^`]*$", "Close the backticks on the same line."),
    (r"\brule\b.*:\s*$", r"priority\b", "Put the priority before the colon."),
    (r"\b(derive|goal|ask)\b.*", r"because\b", "Only a rule has a BECAUSE. Use a # comment."),
    (r"\bfact\b.*\)\s*$", r",", "Write FACT before each fact."),
    (r"", r"['‘]", 'Quote text with "double quotes".'),
    (r"", r"&", "Write AND or ∧."),
    (r"\bif\b.*", r"\|", "Write OR or ∨, or list the values: x IN {a, b}."),
    (r"", r"!(?!=)", "Write NOT or ¬."),
    (r"=$", r">", "Write >= for 'at least', and THEN before a conclusion."),
    (r"=$", r"<", "Write <= for 'at most'."),
    (r"-$", r">", "Write THEN before a conclusion."),
    (r"\bin\s*$", r"[\[(]", "List the values in braces: x IN {a, b}."),
    (r"\d$", r",\d", "Write numbers with a decimal point and no thousands marks."),
    (r"\d\s*$", r"%", "Write a share as a fraction: 0.4."),
    (r"", r"//|/\*|;|--", "Start a comment with #. A statement needs no closing mark."),
    (r"/$", r"[/*]", "Start a comment with #."),
    (r"", r"else\b", "Write the default as a rule of its own: OTHERWISE goal = value."),
    (r"\bthen\b.*", r",", "A rule has one conclusion. Write a rule for each."),
    (r"\b(ask|goal|derive)\s+\w+\s+$", r"\w", "Put a colon before the type."),
    (r"\b(ask|goal|derive)\b.*:.*", r",", "Separate the choices with |."),
    (r"\brule\s+\S+\s*$", r"if\b", "Put a colon after the rule's name."),
    (r"\bif\b.*\w\s*$", r",", "Join conditions with AND or ∧."),
]  # fmt: skip
_QUOTING = 'Put a value with spaces or signs in "double quotes", and such a name in `backticks`.'
_TOKEN = re.compile(r'"[^"\n]*"|`[^`\n]*`|#.*|\w+|\S')


def diagnose(error: UnexpectedInput, text: str) -> RuleError:
    expected = _acceptable(error)
    at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
    position = len(text) if at_end else error.pos_in_stream or 0
    if fence := re.search(r"(?m)^```", text):
        return _error("a code fence is no part of the rules", FENCE_HINT, text, fence.start())
    tokens = [x for x in _TOKEN.finditer(text, 0, position) if not x[0].startswith("#")]
    if at_end and tokens:
        position = tokens[-1].end()
    found = "" if at_end else next((x[0] for x in _TOKEN.finditer(text, position)), "")

    # A keyword where a name belongs is read as a name, and the parser fails one token later.
    if len(tokens) > 1 and "WORD" not in expected and "COMPARATOR" in expected:
        before, last = tokens[-2][0], tokens[-1][0]
        if last.upper() in (*_STATEMENTS, "THEN", "AND", "OR", "BECAUSE"):
            hint = f"Put a condition or a value there, or remove {before}."
            return _error(f"something is missing before {last}", hint, text, tokens[-1].start())

    wanted = next((words for kind, words in _WANTED.items() if kind in expected), "something else")
    message = f"expected {wanted}, but found {found or 'the end of the file'}"
    if found in ('"', "`", "“", "„", "«"):
        message = f"this {found} is never closed"
    elif len(found) == 1 and not found.isprintable():
        message = f"there is an invisible character here, U+{ord(found):04X}"
        return _error(message, "Delete it, or type the line again.", text, position)
    start = text.rfind("\n", 0, position) + 1
    left, right = text[start:position], text[position:].partition("\n")[0]
    return _error(message, _hint(left[-300:], right, found, expected, wanted), text, position)


def _acceptable(error: UnexpectedInput) -> set[str]:
    """The tokens that could really come next: LALR's own list has some that fail a step later."""
    parser = getattr(error, "interactive_parser", None)
    return set(parser.accepts()) if parser else set()


def _hint(left: str, right: str, found: str, expected: set[str], wanted: str) -> str:
    for before, after, hint in _MISTAKES:
        if re.search(before, left, re.IGNORECASE) and re.match(after, right, re.IGNORECASE):
            return hint
    keywords = [word for word in _KEYWORDS if word in expected or f"_{word}" in expected]
    keywords += _STATEMENTS if "ROLE" in expected else []
    if len(found) > 1 and (keyword := nearest(found, keywords, cutoff=0.7)):
        return f"Did you mean {keyword}?"
    if found in (")", "}") and "WORD" not in expected and not {"RPAR", "RBRACE"} & expected:
        return f"Remove this {found}, or add the one that opens it."
    if "ROLE" in expected and not left.strip():
        return f"A statement starts with {listing(_STATEMENTS)}."
    if not found or found.upper() in _STATEMENTS + _KEYWORDS or not left.strip():
        return f"Add {wanted}" + (f" before {found}." if found else ".")
    if wanted == "THEN":
        return f"Add THEN, AND or a comparison before {found}. {_QUOTING}"
    return _QUOTING if "WORD" in expected or "IF" in expected else f"Write {wanted} here."


def _error(message: str, hint: str, text: str, position: int) -> RuleError:
    line = text.count("\n", 0, position) + 1
    return RuleError(message, hint, Span("", line, position - text.rfind("\n", 0, position)))
