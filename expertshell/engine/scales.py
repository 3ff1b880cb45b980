"""The order of words in facts: that of the ordered list which they belong to, if there is one."""

from typing import Any

from expertshell.model.base import RuleBase
from expertshell.model.domains import Choice
from expertshell.model.errors import InputError
from expertshell.model.names import fold, listing


class Scales:
    """A variable has no type, and may have passed through any relation: so the words decide."""

    def __init__(self, base: RuleBase) -> None:
        places = [place for relation in base.relations for place in relation.places]
        domains = [x.domain for x in places] + [x.domain for x in base.attributes]
        self._scales = [
            {
                fold(value): rank
                for rank, value in enumerate(domain.values)
                if isinstance(value, str)
            }
            for domain in dict.fromkeys(domains)
            if isinstance(domain, Choice) and domain.ordered
        ]

    def __bool__(self) -> bool:
        return bool(self._scales)

    def ranks(self, words: list[Any]) -> list[Any]:
        """What to compare in the place of these folded words; other values stand for themselves."""
        fitting = [scale for scale in self._scales if all(word in scale for word in words)]
        if len({tuple(sorted(words, key=scale.__getitem__)) for scale in fitting}) > 1:
            message = f"two lists order {listing(dict.fromkeys(words), 'and')} differently"
            raise InputError(message, "Give the values of each list names of their own.")
        return [fitting[0][word] for word in words] if fitting else words
