"""The characters that the shell sees through when it compares words, and other engines do not."""

import re

# Combining marks, rare or invisible spaces, ligatures and full-width forms, as they would stand
# between the brackets of a regular expression.
DISGUISES = (
    "\x0b\x0c\x1c-\x1f\x85\u017f\u0300-\u036f\u1100-\u11ff\u1680\u2000-\u200a\u2028\u2029\u202f"
    "\u205f\u2126\u212a\u212b\u3000\u3099\u309a\ufb00-\ufb06\uff01-\uff5e"
    "\xad\u200b\u200e\u200f\u2060\ufeff"
)

_DISGUISE = re.compile(f"[{DISGUISES}]")


def is_disguised(value: object) -> bool:
    return isinstance(value, str) and bool(_DISGUISE.search(value))
