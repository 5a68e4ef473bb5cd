"""The terms that a query asks for, and those to try when a word of it is found nowhere."""

from collections.abc import Iterator, Sequence
from functools import cache
from string import ascii_lowercase
from typing import NamedTuple

from memdesk_text import others, terms
from memdesk_text.chinese import terms as chinese
from memdesk_text.english.relatives import relatives
from memdesk_text.models import Asked, Word
from memdesk_text.scripts import HAS_HAN
from memdesk_text.words import fold, is_stop_word, key, stems, tokens, words

# At most this many words that no text has are tried as typos and prefixes.
MAX_UNKNOWN_WORDS = 4
_MAX_WORD_CHARS = 30
_CYRILLIC = "".join(map(chr, range(ord("а"), ord("я") + 1)))
# The words of asking and chatting, and those by which stored facts name the person who asks.
_ASKING = """
know tell remember recall remind say talk discuss mention ask happen please thanks thank hello hi hey ok okay
help want need let thing something anything everything
知道 告诉 记得 提醒 说 聊 谈 讨论 提到 问 发生 做 干 请 请问
谢谢 你好 好的 帮 帮忙 想 需要 一下 事 事情 东西 什么 哪些
"""
_USER = "user 用户"


class Query(NamedTuple):
    """A parsed query. `asked` are the terms to look up.

    `spelled` maps a term to its folded word, for each plain word that may be mistyped or cut short.
    `is_phrase` says that the query has English grammar, so that its words are probably whole.
    """

    asked: list[Asked]
    spelled: dict[str, str]
    is_phrase: bool


def parse(text: str) -> Query:
    text = terms.prepared(text)
    read = list(tokens(text))
    found: list[Asked] = []
    for before, word in zip([None, *read], read, strict=False):
        # A capital at the start says nothing, unless the word is all there is.
        own = _asked(word, may_be_name=before is not None or len(read) == 1)
        if measure := terms.measure_term(before, word):
            found += Asked(measure), *(asked._replace(weak=True) for asked in own)
        else:
            found += own
    for groups in terms.digit_groups(text):
        found += map(Asked, terms.phone_terms("".join(groups)))
    if all(asked.weak for asked in found):
        found = [asked._replace(weak=False) for asked in found]
        if all(word.text.isascii() for word in read):  # It has only stop words, as a text may: "The Who".
            found += map(Asked, terms.terms(text))
    # Of a term that is asked for in several ways, the strongest counts.
    best: dict[str, Asked] = {}
    for asked in sorted(found, key=lambda asked: (asked.stands_for is not None, asked.weak)):
        best.setdefault(asked.term, asked)
    plain = [word.text for word in read if _is_spelled(word)]
    spelled = {key(word): fold(word) for word in plain if not is_stop_word(word)}
    return Query(list(best.values()), spelled, any(map(is_stop_word, plain)))


def by_topic(query: Query) -> Query:
    """The query with its general words made weak, as "user" is in every fact and "tell" in any request.

    A query about the user and nothing else still finds the facts that have that word.
    """
    asking, user = _general_terms()
    general = asking | user if _topic(query, asking | user) else asking
    asked = [
        each._replace(weak=True) if {each.term, each.stands_for} & general else each for each in query.asked
    ]
    spelled = {term: word for term, word in query.spelled.items() if term not in general}
    return Query(asked, spelled, query.is_phrase)


def has_topic(text: str, without: Sequence[tuple[int, int]]) -> bool:
    """Whether a query asks about anything in particular, outside these spans."""
    for start, end in reversed(without):
        text = f"{text[:start]} {text[end:]}"
    return _topic(parse(text), frozenset.union(*_general_terms())) and any(
        not is_stop_word(word.text) for word in words(text)
    )


def repeats(text: str, fact: str) -> bool:
    """Whether a text has at least half of the terms that name a fact's topic."""
    own = set(terms.terms(fact)).difference(*_general_terms())
    return 2 * len(own.intersection(terms.terms(text))) >= len(own) > 0


def _topic(query: Query, general: frozenset[str]) -> bool:
    return any(not each.weak and not each.stands_for and each.term not in general for each in query.asked)


@cache
def _general_terms() -> tuple[frozenset[str], frozenset[str]]:
    def of(listed: str) -> frozenset[str]:
        asked = (each for word in listed.split() for each in parse(word).asked)
        free = (chinese.free(word) for word in listed.split() if len(word) == 1)
        return frozenset([*(each.term for each in asked if not each.stands_for), *free])

    return of(_ASKING), of(_USER)


def near_misses(folded: str) -> set[str]:
    """The terms of the words that are one slip away: a letter left out, added, swapped or changed.

    The shorter a word is, the likelier such a neighbour is another word, so fewer slips are allowed.
    """
    size = len(folded)
    letters = ascii_lowercase if folded.isascii() else _CYRILLIC
    if size < 5:
        return set()
    # A short word's last vowel often tells it from another: policy and police.
    end = size - 1 if size < 7 and folded[-1] in "aeiouy" else size
    found = {folded[:at] + folded[at + 1] + folded[at] + folded[at + 2 :] for at in range(size - 1)}
    for at in range(size < 8, end):
        head, tail = folded[:at], folded[at:]
        if size > 6 or len(tail) > 1:
            found.add(head + tail[1:])
        found.update(
            head + letter + rest for letter in letters for rest in (tail, tail[1:])[: 1 + (size > 5)]
        )
    found.update(folded + letter for letter in letters if size > 5 or letter == folded[-1])
    # A slip at the end can make an ending for the stemmer to cut, as from "corner" to "corned".
    words = list(found)
    return {
        stem
        for word, stem in zip(words, stems(words), strict=True)
        if len(stem) >= (4 if word[-2:] == folded[-2:] else max(4, size - 1))
    }


def completes(folded: str, term: str) -> bool:
    """Whether a partly typed word may be the word with this stem. It may be longer than the stem."""
    overshoots = len(term) > 5 and folded.startswith(term) and len(folded) - len(term) < 5
    return term.isalnum() and (term.startswith(folded) or overshoots)


def _asked(word: Word, may_be_name: bool) -> Iterator[Asked]:
    if HAS_HAN(word.text):
        yield from chinese.asked(word.text)
    elif others.is_uncut(word.text):
        yield from others.asked(word.text, fold(word.text))
    else:
        own, extras = terms.of_token(word)
        # The "e" of e-mail finds too much.
        yield from (Asked(term, weak=len(own) > 1 and len(term) == 1) for term in own)
        for extra in extras:
            if extra.startswith("^"):
                yield from [Asked(extra, word.text, weak=True)] * may_be_name
            elif word.kind != "number" and not extra.endswith("*"):
                yield Asked(extra, own[0] if own else None)
        if own and _is_spelled(word):
            yield from (Asked(key(other), own[0]) for other in relatives(fold(word.text)))
            if german := others.german_term(word.text):
                yield Asked(german, own[0])


def _is_spelled(word: Word) -> bool:
    text = word.text
    return text.isalpha() and len(text) <= _MAX_WORD_CHARS and not HAS_HAN(text) and not others.is_uncut(text)
