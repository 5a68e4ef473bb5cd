"""Whether a text names a person."""

import regex

from memdesk_text.scripts import HAS_HAN
from memdesk_text.words import fold

_LETTERS = regex.compile(r"[[\p{L}\p{M}]--\p{Han}]+", regex.V1)


def is_named_in(name: str, text: str) -> bool:
    """Whether the text has any word of the name. A Chinese name must be whole, but may stand anywhere."""
    if HAS_HAN(name):
        return name in text
    parts = {fold(word) for word in _LETTERS.findall(name) if len(word) > 1}
    return not parts.isdisjoint(map(fold, _LETTERS.findall(text)))
