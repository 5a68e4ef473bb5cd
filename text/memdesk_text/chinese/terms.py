"""The terms of a run of Han characters, in a text and in a query.

A query asks for whole words, so 上海 finds neither 海鲜 nor 晚上海鲜. The segmenter may cut a name or a
compound in one way alone and in another in a sentence, so pairs of characters stand in where it may have
erred.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from memdesk_text.chinese import segmenter
from memdesk_text.models import Asked

_MAX_WORD_CHARS = 8
# jieba's tags for adverbs, particles, prepositions, conjunctions, pronouns, numerals, measures, directions
# and interjections.
_GRAMMAR = tuple("duypcrmqfe")
_NOUNS = ("n", "ng", "zg")


def indexed(run: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A run's terms (words, pairs and characters), and as extras its `free` characters."""
    tagged = segmenter.tagged(run)
    alone = (free(each) for word, tag in tagged if len(word) == 1 or _is_phrase(word, tag) for each in word)
    return (*_words(tagged), *_joints(tagged), *characters(run)), tuple(alone)


def asked(run: str) -> Iterator[Asked]:
    tagged = segmenter.tagged(run)
    yield from map(Asked, _words(tagged))
    yield from map(Asked, _joints(tagged))
    for word, tag in tagged:
        if segmenter.is_stop_word(word):
            continue
        if len(word) == 1:
            # A noun also names what longer words end in: 茶 finds 乌龙茶. But 去 must not find 去年.
            anywhere = tag in _NOUNS or tag.startswith(segmenter.NAME_TAGS) or len(tagged) == 1
            yield Asked(_simplified(word) if anywhere else free(word), weak=tag.startswith(_GRAMMAR))
        for each in word:
            if segmenter.is_stop_word(each):
                continue
            yield Asked(_simplified(each), word, weak=True)
            if _is_phrase(word, tag) and _tag(each) in _NOUNS:
                yield Asked(_simplified(each), word)
            elif _is_phrase(word, tag) and not segmenter.is_known(word):
                yield Asked(free(each), word)


def characters(run: str) -> Iterator[str]:
    """A run's characters, each simplified by itself, so that its neighbours cannot change it."""
    return map(_simplified, run)


def _words(tagged: list[tuple[str, str]]) -> Iterator[str]:
    for word, _ in tagged:
        if len(word) > 1 and not segmenter.is_stop_word(word):
            yield word[:_MAX_WORD_CHARS]
            if len(word) > 2:
                yield from filter(_has_content, map("".join, pairwise(word)))


def _joints(tagged: list[tuple[str, str]]) -> Iterator[str]:
    """The pairs of characters that span two words, unless the dictionary has both words."""
    for (left, _), (right, _) in pairwise(tagged):
        sure = all(len(word) > 1 and segmenter.is_known(word) for word in (left, right))
        if not (sure or segmenter.is_stop_word(left) or segmenter.is_stop_word(right)):
            yield left[-1] + right[0]


def _has_content(pair: str) -> bool:
    return not segmenter.is_stop_word(pair) and not all(map(segmenter.is_stop_word, pair))


def _is_phrase(word: str, tag: str) -> bool:
    """Whether two characters that were cut as one word keep their own meanings, as in 喝茶 and 养猫."""
    if len(word) != 2 or tag.startswith(segmenter.NAME_TAGS):
        return False
    verb_and_object = tag.startswith("v") or (_tag(word[0]) == "v" and _tag(word[1]) in _NOUNS)
    return verb_and_object or not segmenter.is_known(word)


@lru_cache(maxsize=20_000)
def _tag(character: str) -> str:
    return segmenter.tagged(character)[0][1]


def free(character: str) -> str:
    """The term for a character that has a meaning of its own, and is not just a part of a word."""
    return f"^{character}"


@lru_cache(maxsize=20_000)
def _simplified(character: str) -> str:
    # Twice, because a query's words were simplified once before.
    return segmenter.simplified(segmenter.simplified(character))
