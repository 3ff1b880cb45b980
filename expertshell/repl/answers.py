"""Putting a question, and reading what is typed in reply."""

import re
from typing import Any

from expertshell.consult.consultation import Question
from expertshell.consult.typed import is_fact, is_listed, split_setting, typed_answer
from expertshell.language.facts import typed_fact
from expertshell.model.base import RuleBase
from expertshell.model.domains import Boolean, Choice, Domain, Unlisted
from expertshell.model.errors import InputError
from expertshell.model.names import misspelling_of, nearest
from expertshell.model.rules import Attribute
from expertshell.model.values import is_gap, number_readings, show

_LISTED = 30
_PARTING = re.compile(r'"[^"]*"|`[^`]*`|\([^()]*\)|(,|(?<!\s)\s+and\s+|∧)', re.IGNORECASE)
_NEXT_NAME = re.compile(r"\s*+(?:not\s++|¬)?(`[^`]*`\s*+|[^=(,]++)([=(])")


def is_numbered(domain: Domain) -> bool:
    """Not where a number could be taken for a value, as 1 could for yes."""
    return (
        isinstance(domain, Choice)
        and not domain.truths
        and not any(number_readings(show(value)) for value in domain.values)
    )


def menu(question: Question) -> str:
    """The answers that a question takes."""
    domain = question.domain
    if not isinstance(domain, Choice | Boolean):
        return str(domain)
    words = [show(value) for value in question.choices]
    if is_numbered(domain):
        words = [f"{number}) {word}" for number, word in enumerate(words, 1)]
    if len(words) > _LISTED:
        words[_LISTED:] = [f"and {len(words) - _LISTED} more"]
    if getattr(domain, "unlisted", None) is Unlisted.OTHER:
        words.append("or another")
    return ("  " if is_numbered(domain) else " / ").join(words)


def read_reply(base: RuleBase, attribute: Attribute, text: str) -> object:
    """Stricter than a table: whoever typed a slip is there to correct it."""
    domain, text = attribute.domain, text.strip()
    raw = typed_answer(base, attribute, text)
    if not isinstance(domain, Choice) or not isinstance(raw, str) or is_listed(domain, raw):
        return raw
    words = [show(value) for value in domain.values]
    if is_numbered(domain) and re.fullmatch("[0-9]{1,6}", text) and 0 < int(text) <= len(words):
        return domain.values[int(text) - 1]
    if is_gap(raw) or domain.unlisted is Unlisted.ERROR:
        return raw
    message = f"{attribute.name}: {raw!r} is not one of {domain}"
    if domain.unlisted is Unlisted.UNKNOWN:
        match = nearest(raw, words)
        raise InputError(message, f"Did you mean {match}?" if match else "If none fits, answer ?.")
    if raw == text and (match := misspelling_of(raw, words)):
        raise InputError(message, f'Did you mean {match}? If not, quote it: "{raw}".')
    return raw


def read_changes(base: RuleBase, text: str) -> tuple[dict[str, object], list[tuple[Any, ...]]]:
    """The answers and the facts in `a = 1, b = red, parent(ann, bob)`."""
    answers, facts = {}, []
    for piece in pieces(base, text):
        if is_fact(piece):
            name, *values = typed_fact(piece)
            facts.append((base.find(name), *values))
            continue
        name, reply = split_setting(
            base, piece if "=" in piece else re.sub(r"\s+", "=", piece, count=1)
        )
        name = base.find(name)
        answers[name] = read_reply(base, base.inputs[name], reply) if name in base.inputs else reply
    return answers, facts


def pieces(base: RuleBase, text: str) -> list[str]:
    """Split where a comma or `and` is followed by another name; a value may hold either."""
    if not text.strip():
        raise InputError("nothing is named", "Write name = value, or a fact: parent(ann, bob).")
    found, start = [], 0
    for token in _PARTING.finditer(text):
        following = _NEXT_NAME.match(text, token.end())
        if token[1] and following and (following[2] == "=" or base.vocabulary.find(following[1])):
            found.append(text[start : token.start()].strip())
            start = token.end()
    return [*found, text[start:].strip()]
