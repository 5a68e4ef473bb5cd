"""English words of one family that the stemmer leaves apart: allergy and allergic, asthma and asthmatic.

Only a query is widened, so a change here needs no new index.
"""

import re

from memdesk_recall.terms import terms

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
_WORDS = re.compile(r"\b[a-z]{6,30}\b").findall


def relatives(query: str) -> dict[str, str]:
    """Further terms to look for, each with the query's term that it stands in for. Most are no word."""
    found = {}
    for word in dict.fromkeys(_WORDS(query.lower())):
        for ending, other in _SWAPS:
            # "policy" has no "policic", whose stem would be that of "police".
            if word.endswith(ending) and not (root := word.removesuffix(ending)).endswith("c"):
                found[terms(root + other)[0]] = terms(word)[0]
    return found
