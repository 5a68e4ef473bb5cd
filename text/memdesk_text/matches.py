"""Where the words of a query stand in the texts that it found."""

from collections.abc import Iterator, Sequence, Set
from itertools import islice

from memdesk_text import others, terms
from memdesk_text.chinese import terms as chinese
from memdesk_text.models import Word
from memdesk_text.query import MAX_UNKNOWN_WORDS, Query, completes, near_misses, parse
from memdesk_text.scripts import HAS_HAN
from memdesk_text.words import fold, tokens

MAX_MATCHES = 1_000

Span = tuple[int, int]


def matches(query: str, texts: Sequence[str]) -> list[list[Span]]:
    """For each text, the first spans that have a term of the query, in order and without overlaps.

    As in a search, a word that none of the texts has is tried as a typo and as the start of a word.
    """
    parsed, read = parse(query), [_Text(text) for text in texts]
    present = {term for text in read for own in text.terms for term in own}
    wanted = {each.term for each in parsed.asked if not each.weak}.union(_guesses(parsed, present))
    return [_joined(text.spans(wanted))[:MAX_MATCHES] for text in read]


def _guesses(query: Query, present: Set[str]) -> Iterator[str]:
    answered = {each.stands_for or each.term for each in query.asked if each.term in present}
    unknown = (
        word
        for term, word in query.spelled.items()
        if term not in answered and len(word) >= terms.PREFIX_CHARS
    )
    for word in islice(unknown, MAX_UNKNOWN_WORDS):
        yield from near_misses(word)
        if not query.is_phrase:
            yield from (term for term in present if completes(word, term))


class _Text:
    """A text's tokens and their terms, with offsets into the text as it was written."""

    def __init__(self, written: str) -> None:
        self._text, self._offsets = _unescaped(written)
        self._words = list(tokens(self._text))
        self.terms = [_terms_of(word) for word in self._words]

    def spans(self, wanted: Set[str]) -> Iterator[Span]:
        return ((self._offsets[start], self._offsets[end]) for start, end in self._found(wanted))

    def _found(self, wanted: Set[str]) -> Iterator[Span]:
        before = None
        for word, own in zip(self._words, self.terms, strict=True):
            if before and terms.measure_term(before, word) in wanted:
                yield before.start, word.end
            if shared := wanted & own:
                yield from _within(word, shared)
            before = word
        for run in terms.DIGIT_GROUPS.finditer(self._text):
            if not run[0].isdecimal() and wanted & set(terms.phone_terms_in(run[0])):
                yield run.span()


def _terms_of(word: Word) -> set[str]:
    own, extras = terms.of_token(word._replace(text=terms.prepared(word.text)))
    return {*(own or [fold(word.text)]), *extras}  # A stop word has no term, yet may be all that is asked.


def _within(word: Word, found: Set[str]) -> Iterator[Span]:
    """The spans of a token that match. In a script without spaces, that may be only a part of it."""
    if HAS_HAN(word.text):
        folded = "".join(character[0] for character in chinese.characters(word.text))
    elif others.is_uncut(word.text):
        folded = "".join(fold(character)[:1] or character for character in word.text)
    else:
        yield word.start, word.end
        return
    for part in (term.removeprefix("^") for term in found):
        at = -1
        while (at := folded.find(part, at + 1)) >= 0:
            yield word.start + at, word.start + at + len(part)


def _unescaped(written: str) -> tuple[str, Sequence[int]]:
    """The text with JSON's escapes read, and where each of its offsets is in the text as written."""
    parts: list[str] = []
    offsets: list[int] = []
    done = 0
    for escape in terms.ESCAPE.finditer(written) if terms.has_escapes(written) else ():
        read = terms.read_escape(escape)
        parts += written[done : escape.start()], read
        offsets += range(done, escape.start())
        done = escape.start()
        for character in read:
            offsets.append(done)
            done += 12 if character > "\uffff" else min(6, len(escape[0]))
    if not parts:
        return written, range(len(written) + 1)
    return "".join([*parts, written[done:]]), [*offsets, *range(done, len(written) + 1)]


def _joined(spans: Iterator[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
