"""Pairs of which only one can be true now. These rules need no model, and only ever lead to a proposal."""

from typing import NamedTuple

from memdesk_workers.judge import lexicon
from memdesk_workers.judge.guards import Pair
from memdesk_workers.judge.reading import Reading, Token
from memdesk_workers.judge.tense import is_past
from memdesk_workers.judge.words import english

_VALUES = frozenset(["number", "unit", "date", "name", "identifier", "opposite", "outcome", "spelling"])
# A value is a word or two, or a few characters.
_MAX_VALUE_TOKENS = {"english": 2, "chinese": 4, "other": 1}


class Conflict(NamedTuple):
    reason: str
    score: float


def conflict(pair: Pair) -> Conflict | None:
    """The same statement denied, or with another value in a place that holds only one."""
    first, second = ([token for token in own if token.key not in lexicon.LIGHT] for own in pair.own)
    shared = pair.a.keys & pair.b.keys
    most = _MAX_VALUE_TOKENS[pair.a.language]
    if not shared or max(len(first), len(second)) > most or pair.a.question or pair.b.question:
        return None
    found = set(pair.objections())
    # The more the two share, the likelier it is that they speak of one thing.
    doubt = 0.1 / len(shared)
    if "negation" in found:
        denied = not first and not second and found <= {"negation", "tense", "quantifier", "plural"}
        return Conflict("negation", 0.99 - doubt) if denied else None
    if found - _VALUES or bool(first) != bool(second) or not (first or found) or not _same_subject(pair):
        return None
    attribute = _attribute(pair.a, pair.b)
    if not attribute and (is_past(pair.a) or shared & lexicon.MANY) and "number" not in found:
        return None
    figures = found & {"number", "unit", "date"}
    if figures and all(token.part == "number" for token in first + second):
        return None if _numbered(pair.a, first) else Conflict(min(figures), 0.9 - doubt)
    if attribute and not figures and _place(pair.a, first) == _place(pair.b, second):
        return Conflict("value", 0.9 - doubt)
    if len(shared) < 2 or figures or len(first) != 1 or len(second) != 1:
        return None
    if {first[0].key, second[0].key} in lexicon.OPPOSITES:
        return Conflict("opposite", 0.9 - doubt)
    return Conflict("value", 0.8 - doubt) if "identifier" in found else None


def share_an_attribute(first: str, second: str) -> bool:
    """Whether both give one subject's home, age, job or the like."""
    pair = Pair(Reading(first), Reading(second))
    kin = any(token.key in lexicon.KIN for own in pair.own for token in own)
    return not kin and _same_subject(pair) and _attribute(pair.a, pair.b)


def _attribute(a: Reading, b: Reading) -> bool:
    favourites = all(any(mark.values & {"favourite", "最"} for mark in text.marks) for text in (a, b))
    if favourites:
        return bool((a.keys & b.keys) - lexicon.MANY - {"user"})
    return bool(a.keys & b.keys & lexicon.ATTRIBUTES) and not a.keys & lexicon.MANY & b.keys


def _same_subject(pair: Pair) -> bool:
    """A value never opens its sentence, nor is it a relative: "Ann lives here" leaves room for Bob."""
    for text, own in zip((pair.a, pair.b), pair.own, strict=True):
        if not text.content or text.content[0] in own or any(token.key in lexicon.KIN for token in own):
            return False
    return True


def _place(text: Reading, value: list[Token]) -> str:
    """What leads to a value. "Works at a zoo" does not contradict "works as a vet", or "works alone"."""
    before = text.tokens[: text.tokens.index(value[0])] if value else []
    last = next((token.key for token in reversed(before) if token.key not in english.ARTICLES), "")
    return "at" if last in ("in", "on", "for") else last


def _numbered(text: Reading, own: list[Token]) -> bool:
    """Whether the number says which thing is meant, as in "Room 12 has a projector"."""
    return any(token in own for token in text.tokens[:2]) or (is_past(text) and len(own) > 0)
