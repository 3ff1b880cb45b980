"""How each engine spells what the export needs. sqlglot translates, save where meanings differ."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache

import sqlglot
from sqlglot import exp

from expertshell.export.sql.sheet import WIDEST, UnfitError, batches, grouped
from expertshell.model.errors import InputError
from expertshell.model.names import fold, listing

# In DuckDB's dialect. `_0` and `_1` stand for the operands. A day is held as text: 2024-01-31.
_COMMON = {
    "true": "TRUE",
    "false": "FALSE",
    "text": "CAST(_0 AS TEXT)",
    "double": "CAST(_0 AS DOUBLE)",
    "integer": "CAST(_0 AS BIGINT)",
    "boolean": "CAST(_0 AS BOOLEAN)",
    "date": "CAST(_0 AS DATE)",
    "character": "CHR(_0)",
    "floor": "FLOOR(_0)",
    "matches": "REGEXP_MATCHES(_0, _1)",
    "position": "STRPOS(_0, _1)",
    "date_text": "CAST(TRY_CAST(_0 AS DATE) AS TEXT)",
    "days": "CAST(CAST(_0 AS DATE) - CAST('1970-01-01' AS DATE) AS DOUBLE)",
    "day": "CAST(CAST('1970-01-01' AS DATE) + CAST(_0 AS INT) AS TEXT)",
    "fmod": "(_0 % _1)",
}
_PLAIN_NUMBER = r"'^\s*[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,3})?\s*$'"
# DuckDB makes a join of an IN with more values, and takes quadratic time over its joins.
_UNJOINED = 4
_CONTROL = re.compile(r"([\x00-\x1f\x7f-\xa0\u2028-\u202e\u2066-\u2069])")


@dataclass(frozen=True)
class Dialect:
    name: str
    title: str
    own: Mapping[str, str] = field(repr=False)  # forms as the engine takes them
    fence: str = ""  # stops a step from being pasted into each place that uses it
    most_steps: int = 0
    has_unicode_case: bool = True  # whether LOWER knows the letters beyond ASCII

    def __call__(self, form: str, *operands: str) -> str:
        template = self.own.get(form) or _translated(form, self.name)
        return re.sub(r"\b_(\d)\b", lambda match: operands[int(match[1])], template)

    def identifier(self, name: str) -> str:
        if "\0" in name or (self.name == "spark" and "${" in name):
            culprit = "a null character" if "\0" in name else "${"
            raise UnfitError(f"a column name with {culprit} in it", "Rename it.")
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def string(self, text: str) -> str:
        """Characters that an editor or a terminal might alter are given by their codes."""
        if "\0" in text:
            raise UnfitError("a value with a null character in it", "Remove it.")
        parts = [
            self._character(part) if position % 2 else _quoted(part, self.name)
            for position, part in enumerate(_CONTROL.split(text))
            if part or not text
        ]
        return parts[0] if len(parts) == 1 else f"({' || '.join(parts)})"

    def number(self, number: float) -> str:
        """A 64-bit float, to the last bit. Written plainly, it would be a decimal or an integer."""
        text = repr(float(number))
        if self.name == "postgres":
            text = text.removesuffix(".0")
            return f"({text}::FLOAT8)" if text.startswith("-") else f"{text}::FLOAT8"
        if self.name != "sqlite":
            return text if "e" in text else f"{text.removesuffix('.0')}e0"
        if 0 < abs(number) < 1e-250:  # SQLite reads these less exactly still
            return f"({self.number(number * 2.0**400)} / {self.number(2.0**400)})"
        # SQLite rounds twice as it reads, which matters if the digits fall between two floats.
        error = abs(Fraction(text) - Fraction(number)) / Fraction(math.ulp(number))
        below_is_nearer = abs(math.frexp(number)[0]) == 0.5
        return text if error < (0.2 if below_is_nearer else 0.45) else f"{number:.18e}"

    def threshold(self, number: float) -> str:
        """A number that is compared with a float, and so need not say that it is one."""
        if abs(number) < 1e9 and float(number).is_integer():
            return str(int(number))
        return repr(number) if self.name == "postgres" else self.number(number)

    def extreme(self, function: str, operands: Sequence[str]) -> str:
        """The `max` or `min` of operands that are not null."""
        while len(operands) > WIDEST:
            starts = range(0, len(operands), WIDEST)
            operands = [self.extreme(function, operands[x : x + WIDEST]) for x in starts]
        word = {"max": "GREATEST", "min": "LEAST"}[function]
        word = function.upper() if self.name == "sqlite" else word
        return f"{word}({', '.join(operands)})" if len(operands) > 1 else grouped(operands[0])

    def has_any(self, text: str, characters: str) -> str:
        """`characters` are as between the brackets of a regular expression."""
        if self.name == "sqlite":
            codes = ", ".join(str(ord(x)) for x in characters)
            return f"{text} GLOB ('*[' || CHAR({codes}) || ']*')"
        escape = r"\u{:04x}" if self.name == "postgres" else r"\x{{{:x}}}"
        spelt = "".join(x if x.isascii() else escape.format(ord(x)) for x in characters)
        return self("matches", text, self.string(f"[{spelt}]"))

    def among(self, subject: str, values: Iterable[str], negated: bool = False) -> str:
        """Null if the subject is, even where there are no values."""
        listed = list(values)
        if len(listed) < 2:
            other = listed[0] if listed else subject
            return f"{subject} {'<>' if negated == bool(listed) else '='} {other}"
        if self.name == "duckdb" and _UNJOINED < len(listed) <= 4 * _UNJOINED:
            parts = [self.among(subject, x, negated) for x in batches(listed, _UNJOINED)]
            return f"({(' AND ' if negated else ' OR ').join(parts)})"
        return f"{subject} {'NOT IN' if negated else 'IN'} ({', '.join(listed)})"

    def _character(self, character: str) -> str:
        if self.name == "spark":  # its CHR takes the code modulo 256
            return f"'\\u{ord(character):04x}'"
        return self("character", str(ord(character)))


@cache
def _translated(form: str, dialect: str) -> str:
    return sqlglot.transpile(_COMMON[form], read="duckdb", write=dialect)[0]


@cache
def _quoted(text: str, dialect: str) -> str:
    quoted = exp.Literal.string(text).sql(dialect)
    # Spark would put a setting or an environment variable in the place of ${…}, even in a string.
    return quoted.replace("${", "$\\u007b") if dialect == "spark" else quoted


_SQLITE = {
    # TRUE would mean the column of that name, if the table had one.
    "true": "1",
    "false": "0",
    "text": "(_0 || '')",  # a cast would keep the column's COLLATE NOCASE
    "boolean": "_0",
    "date": "_0",
    "number": "CASE WHEN CAST(_0 AS NUMERIC) = _0 THEN CAST(_0 AS REAL) END",
    "is_boolean": "0",
    "is_float": "TYPEOF(_0) = 'real'",
    "float_text": "PRINTF('%.15g', _0)",
    "trim": "TRIM(_0, CHAR(9, 10, 13, 32, 160))",
    "date_text": "DATE(_0, '+0 days')",
    "days": "(JULIANDAY(_0) - 2440587.5)",
    "day": "DATE(_0 + 2440587.5)",
    "fmod": "MOD(_0, _1)",
}
_DUCKDB = {
    "number": "CASE WHEN TYPEOF(_0) <> 'BOOLEAN' THEN TRY_CAST(_0 AS DOUBLE) END",
    "is_boolean": "TYPEOF(_0) = 'BOOLEAN'",
    "is_float": "SUBSTR(TYPEOF(_0), 1, 5) IN ('FLOAT', 'DOUBL', 'DECIM')",
    "float_text": "REGEXP_REPLACE(CAST(_0 AS TEXT), '[.]0+$|^-?nan$', '')",
    "trim": "TRIM(_0, CHR(9) || CHR(10) || CHR(13) || CHR(32) || CHR(160))",
}
_POSTGRES = {
    "number": f"CASE WHEN CAST(_0 AS TEXT) ~ {_PLAIN_NUMBER} THEN CAST(_0 AS FLOAT8) END",
    "is_boolean": "PG_TYPEOF(_0) = 'boolean'::REGTYPE",
    "is_float": "PG_TYPEOF(_0) IN ('real'::REGTYPE, 'float8'::REGTYPE, 'numeric'::REGTYPE)",
    "float_text": "REGEXP_REPLACE(CAST(_0 AS TEXT), '[.]0+$|^NaN$', '')",
    "trim": r"BTRIM(_0, E'\t\n\r \u00a0')",
    # There is no cast that may fail, so the day is added to the first of its month.
    "date_text": "CASE WHEN _0 ~ '^(?!0000)[0-9]{4}-(0[1-9]|1[0-2])-[0-9]{2}$' THEN TO_CHAR("
    "CAST(LEFT(_0, 8) || '01' AS DATE) + CAST(RIGHT(_0, 2) AS INT) - 1, 'YYYY-MM-DD') END",
    "day": "TO_CHAR(DATE '1970-01-01' + CAST(_0 AS INT), 'YYYY-MM-DD')",
    "bits": "CAST(CAST('x' || ENCODE(FLOAT8SEND(ABS(_0)), 'hex') AS BIT(64)) AS BIGINT)",
}
_SPARK = {
    # A cast alone would take 1d and 0x1p3, as Java does.
    "number": "CASE WHEN TYPEOF(_0) NOT IN ('string', 'boolean') OR CAST(_0 AS STRING) RLIKE "
    f"r{_PLAIN_NUMBER} THEN TRY_CAST(_0 AS DOUBLE) END",
    "is_boolean": "TYPEOF(_0) = 'boolean'",
    "is_float": "SUBSTR(TYPEOF(_0), 1, 5) IN ('float', 'doubl', 'decim')",
    "float_text": "REGEXP_REPLACE(CAST(TRY_CAST(CAST(_0 AS STRING) AS DECIMAL(38, 12)) AS STRING),"
    " '[.]?0+$', '')",
    "trim": r"BTRIM(_0, '\t\n\r \u00a0')",
    "floor": "CASE WHEN ABS(_0) < 1e16 THEN CAST(FLOOR(_0) AS DOUBLE) ELSE _0 END",
    "days": "CAST(UNIX_DATE(CAST(_0 AS DATE)) AS DOUBLE)",
    "day": "CAST(DATE_FROM_UNIX_DATE(CAST(_0 AS INT)) AS STRING)",
}

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("sqlite", "SQLite", _SQLITE, "LIMIT -1 OFFSET 0", 980, has_unicode_case=False),
        Dialect("duckdb", "DuckDB", _DUCKDB, "", 980),
        Dialect("postgres", "PostgreSQL", _POSTGRES, "OFFSET 0", 980, has_unicode_case=False),
        Dialect("spark", "Spark", _SPARK, "", 150),
    )
}


def find_dialect(name: str) -> Dialect:
    spelt = fold(str(name)).replace("postgresql", "postgres")
    if spelt not in DIALECTS:
        raise InputError(f"there is no SQL dialect called {name}", f"Choose {listing(DIALECTS)}.")
    return DIALECTS[spelt]
