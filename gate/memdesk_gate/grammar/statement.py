"""What the containment rule needs to know about a sentence, in any language."""

from typing import NamedTuple


class Statement(NamedTuple):
    # Empty for a person such as "user" or "I".
    subject: str
    subject_terms: frozenset[str]
    # What the sentence sets about its subject, when a second value would replace the first.
    attribute: str | None
    # Content words of the predicate, and the topics of the sentence.
    terms: frozenset[str]
    # Looser evidence of one matter, which counts only beside a negative sentence.
    deniable: frozenset[str]
    negative: bool
    # It has a pronoun or no subject, so a sentence before it may change what it refers to.
    leans_back: bool
    # It is an ordinary fact with nothing in it that could qualify a neighbour.
    plain: bool
