"""Reading cells into values, whatever the type of their column.

A cell that SQL cannot read as surely as the shell does makes its row invalid.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from expertshell.export.disguises import DISGUISES
from expertshell.export.sql.dialects import Dialect
from expertshell.export.sql.sheet import Sheet, case
from expertshell.model.domains import Boolean, Choice, Date, Domain, Number, Unlisted
from expertshell.model.errors import InputError
from expertshell.model.names import fold
from expertshell.model.values import (
    CURRENCY_SIGNS,
    GAP_WORDS,
    SPREADSHEET_ERRORS,
    TRUTH_WORDS,
    Value,
    number_readings,
    read_truth,
    show,
)

_GAPS = [*sorted(GAP_WORDS), *sorted(SPREADSHEET_ERRORS)]
_TEXT_GAPS = ["", "?", *sorted(SPREADSHEET_ERRORS)]
# Arabic, Persian, Devanagari, Bengali and Thai.
_OTHER_DIGITS = "\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u09e6-\u09ef\u0e50-\u0e59"
_NUMBER_SIGNS = f",_ \xa0'’(−\u2013{CURRENCY_SIGNS}"
_UNFOLDED = "ßςµ"  # small letters that the shell takes for others
_NESTING = 6  # SQLite's parser has a shallow stack


class Reading(NamedTuple):
    value: str
    fault: str  # true where the row is invalid


class Reader:
    """A number is a float, a yes/no value a boolean, and any other value its text."""

    def __init__(self, sheet: Sheet, sql: Dialect) -> None:
        self.sheet, self.sql = sheet, sql

    def literal(self, value: Value, domain: Domain) -> str:
        if isinstance(domain, Boolean):
            return self.sql("true" if value else "false")
        if isinstance(domain, Number):
            return self.sql.number(value)  # type: ignore[arg-type]
        return self.sql.string(show(value))

    def within(self, value: str, domain: Number | Date) -> str:
        """Also leaves out infinity and NaN, which some engines rank above all numbers."""
        value = self.sheet.shared(value)
        low, high = (self.literal(x, domain) for x in (domain.low, domain.high))
        test = (
            f"ABS({value}) <= {high}" if domain == Number() else f"{value} BETWEEN {low} AND {high}"
        )
        return case([(test, value)])

    def read(self, name: str, cell: str, domain: Domain) -> Reading:
        if isinstance(domain, Number | Date):
            return self._measure(name, cell, domain)
        text = self.sheet.add(f"{name} text", self._spelling(cell, domain))
        return self.read_text(name, text, domain)

    def read_text(self, name: str, text: str, domain: Domain) -> Reading:
        if isinstance(domain, Boolean | Choice):
            return self._choice(name, text, domain)
        trimmed = self.sheet.shared(self.sql("trim", text), f"{name} trimmed")
        is_given = self._is_given(f"LOWER({trimmed})", _TEXT_GAPS)
        return Reading(self.sheet.add(name, case([(is_given, trimmed)])), "")

    def folded(self, title: str, text: str, words: Iterable[str] | None) -> str:
        """Text without its case and padding, as far as that can make it one of these words."""
        spellings = None if words is None else list(words)
        swaps = {x: fold(x) for x in _UNFOLDED} if spellings is None else self._letters(spellings)
        if self.sql.name == "duckdb" and (spellings is None or "i" in fold("".join(spellings))):
            swaps["İ"] = fold("İ")  # its LOWER would drop the dot
        if spellings is None or any(" " in fold(word) for word in spellings):
            swaps |= dict.fromkeys("\t\n\r\xa0", " ")
            # Of several spaces, all but the first follow a mark, and go with it.
            pairs = [*swaps.items(), (" ", " \x01"), ("\x01 ", ""), ("\x01", "")]
        else:
            pairs = list(swaps.items())
        text = self.sql("trim", text)
        for number, pair in enumerate(pairs, 1):
            text = f"REPLACE({text}, {', '.join(map(self.sql.string, pair))})"
            text = text if number % (_NESTING + 2) else self.sheet.named(text, f"{title} tidied")
        word = f"LOWER({text})"
        # LOWER ends a Greek word with ς, where the shell has σ.
        word = f"REPLACE({word}, 'ς', 'σ')" if "ς" in swaps else word
        return self.sheet.named(word, f"{title} word")

    def is_disguised(self, text: str) -> str:
        return self.sql.has_any(text, DISGUISES)

    def _may_be_number(self, word: str) -> str:
        """Whether the shell might read a number where SQL reads none."""
        has = self.sql.has_any
        is_signed = f"({has(word, _NUMBER_SIGNS)} OR {word} LIKE '%-')"
        is_figure = f"{has(word, '0-9')} AND NOT {has(word, 'a-df-z')}"
        return f"{has(word, _OTHER_DIGITS)} OR {is_figure} AND {is_signed}"

    def _letters(self, words: list[str]) -> dict[str, str]:
        """The letters that may stand for some in the words, and that LOWER does not bring there."""
        plain = "".join(map(fold, words))
        forms = {y for x in plain for y in (x.upper(), x.title())} | set("".join(words))
        forms |= {x for x in _UNFOLDED if fold(x) in plain}
        letters = sorted(x for x in forms if len(x) == 1 and not x.isascii())
        lowered = str.lower if self.sql.has_unicode_case else str
        return {x: fold(x) or " " for x in letters if fold(x) != lowered(x)}

    def _measure(self, name: str, cell: str, domain: Number | Date) -> Reading:
        text = self.sql("trim", self.sql("text", cell))
        if isinstance(domain, Number):
            raw = self.sheet.add(f"{name} number", self.sql("number", cell))
        else:
            day = self.sheet.add(f"{name} day", f"SUBSTR({text}, 1, 10)")
            time = self.sheet.add(f"{name} time", f"SUBSTR({text}, 11)")
            is_alone = f"({time} = '' OR {time} LIKE ' __:%' OR {time} LIKE 'T__:%')"
            is_day = f"{self.sql('date_text', day)} = {day} AND LENGTH({day}) = 10 AND {is_alone}"
            raw = self.sheet.add(f"{name} date", case([(is_day, day)]))
        value = self.sheet.add(name, self.within(raw, domain))
        is_given = self._is_given(f"LOWER({text})", _GAPS)
        return Reading(value, case([(f"{value} IS NULL", is_given)]))

    def _spelling(self, cell: str, domain: Domain) -> str:
        """A cell as the shell would spell it: 1.0 is 1, and true is yes."""
        text, arms = self.sql("text", cell), []
        meaning = [
            _meaning(domain, x) for x in ("yes", "true", "no", "false", 1.0, "1.0", 0.0, "0.0")
        ]
        is_listed = isinstance(domain, Boolean | Choice)
        if meaning[0] != meaning[1] or meaning[2] != meaning[3]:
            word = case([(f"{text} = 'true'", "'yes'"), (f"{text} = 'false'", "'no'")])
            arms += [(self.sql("is_boolean", cell), word)] * (self.sql.name != "sqlite")
        if meaning[4] != meaning[5] or meaning[6] != meaning[7] or not is_listed:
            arms.append((self.sql("is_float", cell), self.sql("float_text", cell)))
        return case(arms, text)

    def _choice(self, name: str, text: str, domain: Boolean | Choice) -> Reading:
        spellings = [show(value) for value in domain.values]
        word = self.folded(name, text, spellings)
        found: dict[Value, list[str]] = {}
        ambiguous, alike = [], Counter(map(fold, spellings))
        for candidate in dict.fromkeys([*map(fold, spellings), *TRUTH_WORDS, "1", "0", *_GAPS]):
            value: Value | None = read_truth(candidate)
            if isinstance(domain, Choice):
                value = domain.find(candidate) if candidate not in SPREADSHEET_ERRORS else None
                if alike[candidate] > 1:
                    value = None
                    ambiguous += [candidate] * (candidate not in _GAPS)
            if value is not None:
                found.setdefault(value, []).append(candidate)
        own = dict.fromkeys(x for x in found if found[x] == [x])
        arms = [(self._is(word, map(str, own)), word)] if own else []
        arms += [(self._is(word, found[x]), self.literal(x, domain)) for x in found if x not in own]
        is_given = self._is_given(word, _GAPS)
        if isinstance(domain, Boolean):
            value = self.sheet.add(name, case(arms))
            return Reading(value, f"{value} IS NULL AND {is_given}")
        if exact := [x for x in spellings if x not in own and fold(x) not in SPREADSHEET_ERRORS]:
            arms.insert(0, (self._is(text, exact), text))
        numbers = self._numbers(name, word, domain)
        other = [(is_given, self.sql("trim", text))] * (domain.unlisted is Unlisted.OTHER)
        value = self.sheet.add(name, case(arms + numbers + other))
        if domain.unlisted is Unlisted.ERROR:
            return Reading(value, f"{value} IS NULL AND {is_given}")
        doubts = [self.is_disguised(text)] + [self._may_be_number(word)] * bool(numbers)
        doubts += [self._is(word, ambiguous)] if ambiguous else []
        is_unlisted = self._is(value, spellings, negated=True) if other else f"{value} IS NULL"
        return Reading(value, case([(is_unlisted, " OR ".join(doubts))]))

    def _numbers(self, name: str, word: str, domain: Choice) -> list[tuple[str, str]]:
        """A listed number may be written in any way: 3 is 3.0 and 03."""
        numbers = sorted({x for value in domain.values for x in number_readings(show(value))})
        found = [(x, domain.find(f"{x:.17e}")) for x in numbers]
        number = self.sheet.add(f"{name} number", self.sql("number", word))
        return [
            (f"{number} = {self.sql.threshold(x)}", self.literal(value, domain))
            for x, value in found
            if value is not None
        ]

    def _is_given(self, word: str, gaps: list[str]) -> str:
        """Whether a word is none of those that stand for a gap. They are listed just once."""
        spelt = [y for x in gaps for y in ([x] if x.isascii() else [x, _upper_beyond_ascii(x)])]
        listed = self.sheet.named(self.sql.string(f"|{'|'.join(dict.fromkeys(spelt))}|"), "gaps")
        sought = f"'|' || REPLACE({word}, '|', '*') || '|'"
        return f"{self.sql('position', listed, sought)} = 0"

    def _is(self, subject: str, words: Iterable[str], negated: bool = False) -> str:
        return self.sql.among(subject, map(self.sql.string, words), negated)


def _upper_beyond_ascii(word: str) -> str:
    """What a LOWER that knows only ASCII makes of a word in capitals."""
    return "".join(x if x.isascii() else x.upper() for x in word)


def _meaning(domain: Domain, cell: Value) -> object:
    """What a cell comes to, as far as the rules can tell."""
    try:
        return domain.find(cell) if isinstance(domain, Choice) else domain.read(cell)
    except InputError:
        return None
