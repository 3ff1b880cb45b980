"""The one spelling of each keyword and operator, and the spaces between tokens."""

from expertshell.language.tokens import Token

_UNICODE = {"AND": "∧", "OR": "∨", "NOT": "¬", "IN": "∈", "NOT IN": "∉"}
_UNICODE |= {"<=": "≤", ">=": "≥", "!=": "≠"}
_ASCII = {sign: word for word, sign in _UNICODE.items()}
_VARIANTS = {"==": "=", "<>": "!=", "−": "-", "×": "*", "÷": "/"}
_AS_TYPED = ("WORD", "NAME", "STRING", "NUMBER", "VARIABLE")


def spelling(token: Token, previous: Token | None, ascii: bool) -> str:
    """Names, values and numbers stay as they were typed."""
    if token.kind == "DATE":
        return f"DATE {token.text[4:].lstrip()}"
    if token.kind not in _AS_TYPED:
        return operator(token.text, ascii)
    if token.kind == "WORD" and token.text.isascii():
        if previous and previous.kind in ("IS", "_ELSE"):
            return token.text.upper()
        if token.phrase == "aggregate" and token.is_first:
            return token.text.upper()
        if token.phrase == "policy":
            return token.text.lower()
    return token.text


def operator(text: str, ascii: bool) -> str:
    """A keyword or a sign."""
    word = " ".join(text.upper().split())
    word = _VARIANTS.get(word) or _ASCII.get(word, word)
    return word if ascii else _UNICODE.get(word, word)


def is_spaced(previous: Token, token: Token) -> bool:
    if token.kind in ("COMMA", "COLON", "RPAR", "RBRACE") or previous.kind in ("LPAR", "LBRACE"):
        return False
    if token.kind == "LPAR" and (token.phrase == "places" or _opens_call(previous)):
        return False
    is_sign = previous.is_first and previous.phrase in ("signed", "negative")
    return not is_sign and previous.text != "¬"


def _opens_call(token: Token) -> bool:
    return token.phrase == "call" and token.is_first
