"""The values that phrases spell."""

import math
import re
from datetime import date

from expertshell.language.syntax import Phrase
from expertshell.model.domains import Anything, Boolean, Choice, Date, Domain, Number, Text
from expertshell.model.errors import InputError
from expertshell.model.names import fold, suggestion
from expertshell.model.values import Value, read_date, show

NAMES = ("WORD", "NAME")
YES_NO = ("yes", "no", "true", "false")


def numeral(phrase: Phrase) -> str | None:
    """The text of a number with its sign, if the phrase is one."""
    if phrase.kind == "NUMBER":
        return phrase.text
    if phrase.kind in ("signed", "negative") and phrase.parts[1].kind == "NUMBER":
        return ("" if phrase.parts[0].text == "+" else "-") + phrase.parts[1].text
    return None


def is_literal(phrase: Phrase) -> bool:
    return phrase.kind in ("STRING", "DATE") or numeral(phrase) is not None


def number(phrase: Phrase) -> float:
    text = numeral(phrase)
    if text is None:
        raise phrase.error(f"{phrase.text} is not a number", "Write it like 1250 or 0.4.")
    if math.isinf(value := float(text)):
        raise phrase.error("this number is too large", "Numbers end near 1.8e308.")
    return value


def day(phrase: Phrase) -> date:
    if phrase.kind != "DATE":
        raise phrase.error(f"{spelling(phrase)} is not a date", 'Write it like DATE "2024-01-31".')
    try:
        return read_date(phrase.text)
    except InputError as error:
        raise phrase.error(error.message, error.hint) from None


def spelling(phrase: Phrase) -> str:
    return numeral(phrase) or phrase.text


def label(phrase: Phrase) -> Value:
    """A value that no type has claimed: whole numbers stay whole, and `007` stays text."""
    if phrase.kind == "DATE":
        return day(phrase)
    text = numeral(phrase)
    if text is None or re.fullmatch(r"0\d+", text):
        return phrase.text
    value = number(phrase)
    return int(text) if text.lstrip("-").isdigit() else value


def lists(domain: Domain | None, word: str) -> bool:
    """Whether the word is one of the type's own values, so that it cannot be a name."""
    if isinstance(domain, Choice):
        return word in domain.positions or fold(word) in (fold(show(x)) for x in domain.values)
    return isinstance(domain, Boolean) and fold(word) in YES_NO


def value_of(phrase: Phrase, domain: Domain, owner: str) -> Value:
    """The value of the domain that a word or a literal spells. `owner` is named in errors."""
    text = spelling(phrase)
    match domain:
        case Choice():
            found = domain.find(text if phrase.kind != "DATE" else day(phrase))
            if found is None:
                hint = suggestion(text, map(show, domain.values))
                raise phrase.error(f"{text} is not a value of {owner}", hint)
            return found
        case Boolean() if fold(text) in (*YES_NO, "0", "1"):
            return bool(domain.read(text))
        case Number() if numeral(phrase):
            return number(phrase)
        case Date() if phrase.kind == "DATE":
            return day(phrase)
        case Text():
            return text
        case Anything():
            return label(phrase)
    example = {Boolean: "true or false", Date: 'DATE "2024-01-31"', Number: "a number, unquoted"}
    message = f"{owner} is {type(domain)()}, but {text} is not"
    raise phrase.error(message, f"Write {example[type(domain)]}.")
