"""Finds pairs of texts of which only one can be true now. It needs no model, and only leads to proposals."""

import re
from functools import cache
from typing import NamedTuple

from memdesk_text import differences
from memdesk_text.details import Details, bare
from memdesk_text.models import Word
from memdesk_text.scripts import HAS_HAN
from memdesk_text.words import fold, is_stop_word, key, words

# A value is a word or two.
_MAX_VALUE_WORDS = 2
_DENIED = re.compile(r"\b(?:(can)(?:not|'t)|won't|no longer|any ?more|dis(like))|n't\b", re.IGNORECASE)
_PLACING = frozenset({"in", "on", "at", "for"})


class Conflict(NamedTuple):
    """Why two texts conflict, and how sure that is, from 0 to 1."""

    reason: str
    score: float


def denial(a: Details, b: Details) -> Conflict | None:
    """A conflict if the two have the same words, except that one of them denies them."""
    (here, denied_here), (there, denied_there) = _affirmed(a), _affirmed(b)
    same = here and here == there and not _asks(a, b)
    return Conflict("negation", 0.98) if same and denied_here != denied_there else None


def conflict(a: Details, b: Details) -> Conflict | None:
    """A denial, or the same statement with another value for something that can have only one."""
    if found := denial(a, b):
        return found
    first, second = _own(a, b), _own(b, a)
    shared = (a.content & b.content) | (_attributes(a) & _attributes(b))
    if (
        not shared
        or _asks(a, b)
        or _affirmed(a)[1] != _affirmed(b)[1]
        or _in_subject(a, first)
        or _in_subject(b, second)
    ):
        return None
    # The more the two share, the likelier it is that they speak of one thing.
    score = 0.9 - 0.1 / len(shared)
    single = _is_single_valued(a, b, shared)
    figures = [
        veto.__name__ for veto in (differences.date, differences.number, differences.unit) if veto(a, b)
    ]
    if figures and all(_is_figure(text, word) for text, own in ((a, first), (b, second)) for word in own):
        both = all(text.numbers or text.dates for text in (a, b))
        recurring = _is_past(a) or (figures == ["date"] and not shared.isdisjoint(_keys(a.vocabulary.many)))
        return Conflict(figures[0], score) if both and (single or not recurring) else None
    if figures or not 0 < len(first) <= _MAX_VALUE_WORDS or not 0 < len(second) <= _MAX_VALUE_WORDS:
        return None
    if {fold(word.text) for word in first + second} in a.vocabulary.opposites:
        return Conflict("opposite", score)
    ends = all(own[-1] == _content(text)[-1] for text, own in ((a, first), (b, second)))
    if single and ends and a.dates == b.dates and _lead(a, first[0]) == _lead(b, second[0]):
        return Conflict("value", score)
    coded = all(word.kind == "code" for word in first + second) and not _is_past(a)
    return Conflict("value", score - 0.1) if coded and len(shared) > 1 else None


def _affirmed(text: Details) -> tuple[str, bool]:
    """The text's content words without those that deny them, and whether it had any."""
    negators = text.vocabulary.negators
    if HAS_HAN(text.text):
        # The segmenter joins a negator to its neighbours in many ways.
        plain, count = re.subn("|".join(sorted(negators, key=len, reverse=True)), "", text.folded)
    else:
        plain, count = _DENIED.subn(lambda match: match[1] or match[2] or "", text.text)
    read = words(plain)
    rest = [word for word in read if fold(word.text) not in negators]
    denied = bool(count) or len(rest) < len(read)
    return "".join(key(bare(word)) for word in rest if not is_stop_word(word.text)), denied


def _asks(a: Details, b: Details) -> bool:
    return any(text.text.rstrip().endswith("?") for text in (a, b))


def _content(text: Details) -> list[Word]:
    return [word for word in text.words if not is_stop_word(word.text)]


def _own(text: Details, other: Details) -> list[Word]:
    """The content words of `text` that `other` lacks, except those that name an attribute."""
    attributes = _keys(text.vocabulary.attributes) if _attributes(other) else frozenset()
    return [word for word in _content(text) if key(bare(word)) not in other.keys | attributes]


def _attributes(text: Details) -> set[str]:
    found = text.keys & _keys(text.vocabulary.attributes)
    return {key("live") if each == key("reside") else each for each in found}


def _is_single_valued(a: Details, b: Details, shared: set[str]) -> bool:
    """Whether both name an attribute with only one value. A favourite has one, even of many things."""
    attributes = _attributes(a) & _attributes(b)
    favourite = not attributes.isdisjoint(map(key, ("favourite", "favorite", "最")))
    return bool(attributes) and (favourite or shared.isdisjoint(_keys(a.vocabulary.many)))


def _in_subject(text: Details, own: list[Word]) -> bool:
    """Whether one of these words is in the subject, so that it names a thing and is not a value.

    A value never opens its sentence, nor comes before its attribute: a fact about "Room 12" does not
    contradict one about room 14.
    """
    attributes = _keys(text.vocabulary.attributes)
    named = next((word for word in text.words if key(bare(word)) in attributes), None)
    opening = text.words[: 1 if HAS_HAN(text.text) else 2] + _content(text)[:1]
    return any(
        word in opening or (named and word.start < named.start and not _is_figure(text, word)) for word in own
    )


def _is_figure(text: Details, word: Word) -> bool:
    folded, vocabulary = fold(word.text), text.vocabulary
    listed = any(folded in table for table in (vocabulary.units, vocabulary.dates, vocabulary.times_of_day))
    return listed or any(number.start < word.end and word.start < number.end for number in text.numbers)


def _is_past(text: Details) -> bool:
    """Whether the text tells of a past event, which can happen again with another value."""
    if HAS_HAN(text.text):
        return any(mark in text.folded for mark in "了过")
    return any(word.text.endswith("ed") for word in text.words[1:2])


def _lead(text: Details, value: Word) -> str:
    """The word before a value. "Works at a zoo" does not contradict "works as a vet" or "works alone"."""
    before = (fold(word.text) for word in reversed(text.words[: text.words.index(value)]))
    last = next((word for word in before if word not in ("a", "an", "the")), "")
    return "at" if last in _PLACING else last


@cache
def _keys(listed: frozenset[str]) -> frozenset[str]:
    return frozenset(map(key, listed))
