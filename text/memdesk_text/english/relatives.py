"""English words that the stemmer leaves apart: allergy and allergic, colour and color.

Only a query is widened, so a change here needs no new index.
"""

import re
from collections.abc import Iterator

# The endings of a noun, and of its adjective.
_FAMILIES = (
    (("y", "ies", "ia", "ias"), ("ic", "ical")),
    (("ma", "mas"), ("matic",)),
    (("sis",), ("tic",)),
    (("psy",), ("ptic",)),
    (("iety", "ieties"), ("ious",)),
)
_SWAPS = [
    (ending, others[0])
    for nouns, adjectives in _FAMILIES
    for endings, others in ((nouns, adjectives), (adjectives, nouns))
    for ending in endings
] + [("ic", "ia")]
# Shorter words, such as "tony" and "tonic", are alike by chance.
_MIN_FAMILY_CHARS = 6

# Each has the pattern before, the British letters, the American letters, and the pattern after.
_SPELLINGS = (
    (r"\w{3}", "our", "or", ""),
    (r"\w{3}[iy]", "s", "z", "e|ing|ation"),
    (r"\w\w[tb]", "re", "er", "s?$"),
    (r"\w{3}", "ogue", "og", "s?$"),
    (r"\w{3}en", "c", "s", "es?$"),
    (r"\w{3}[aeo]", "ll", "l", "ed|ing|er|or|ment|$"),
    (r"\w{3}", "mme", "m", "s?$"),
    (r"^gr", "e", "a", "y"),
    (r"^t", "y", "i", "res?$"),
    (r"^m", "ou", "o", "ld|st"),
    (r"[hpmnc]", "ae", "e", "m|di|sth|sar"),
)


def relatives(word: str) -> Iterator[str]:
    """Other forms and spellings of a word in lower case. Most are not real words, and so find nothing."""
    if len(word) >= _MIN_FAMILY_CHARS:
        for ending, other in _SWAPS:
            # "policy" has no "policic", whose stem would be that of "police".
            if word.endswith(ending) and not (root := word.removesuffix(ending)).endswith("c"):
                yield root + other
    for before, british, american, after in _SPELLINGS:
        for old, new in ((british, american), (american, british)):
            if old in word and (other := re.sub(f"(?<={before}){old}(?={after})", new, word)) != word:
                yield other
