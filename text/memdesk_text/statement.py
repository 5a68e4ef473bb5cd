"""What the containment rule needs to know about a sentence, in any language."""

from typing import NamedTuple


class Statement(NamedTuple):
    """The properties of one parsed sentence."""

    # Empty for a person such as "user" or "I".
    subject: str
    subject_terms: frozenset[str]
    # What the sentence sets about its subject, when a second value would replace the first.
    attribute: str | None
    # Content words of the predicate, and the topics of the sentence.
    terms: frozenset[str]
    # Looser terms for what the sentence is about, which count only against a negative sentence.
    deniable: frozenset[str]
    negative: bool
    # It has a pronoun, no subject or one like "the rent", so any sentence before it may change its referent.
    leans_back: bool
    # Its subject is neither the user nor the user's, so it belongs to whatever scene has been set.
    unanchored: bool
    # It names a relative, or gives a step to take, and what follows may hold only there or then.
    sets_scene: bool
    # It is an ordinary fact with nothing in it that could qualify a neighbour.
    plain: bool
