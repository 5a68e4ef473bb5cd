"""The exact details of a text: its numbers, units, dates, identifiers and names."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, cached_property

from memdesk_text.language import LANGUAGES, by_script
from memdesk_text.models import Number, Word
from memdesk_text.numbers import numbers
from memdesk_text.scripts import HAN, HAS_HAN
from memdesk_text.sentences import spans
from memdesk_text.words import fold, is_stop_word, key, names, narrow, words

_CLOCK = re.compile(r"(\d\d?):(\d\d)").fullmatch
_SUFFIX = re.compile(r"[ -]?([A-Za-z°µμ%][A-Za-z/]*)").match
_POSSESSIVE = re.compile(r"'s?$")
_LONGEST_UNIT = 3
_UNITS = {word: unit for each in LANGUAGES.values() for word, unit in each.VOCABULARY.units.items()}
_DATES = {word: day for each in LANGUAGES.values() for word, day in each.VOCABULARY.dates.items()}
_TIMES = {word: part for each in LANGUAGES.values() for word, part in each.VOCABULARY.times_of_day.items()}
# These are dates only with a capital.
_ALSO_WORDS = frozenset({"may", "march", "mar", "sat", "sun", "wed"})

_AUXILIARIES = frozenset({"is", "was", "has", "had", "will", "can", "does", "did"})


class Details:
    """The details of one text, each worked out on first use."""

    def __init__(self, text: str) -> None:
        self.text = narrow(text)
        self.vocabulary = by_script(text).VOCABULARY

    @cached_property
    def words(self) -> list[Word]:
        return words(self.text)

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def keys(self) -> set[str]:
        """The `key` of each word, and of each part of a word with a hyphen."""
        return {key(part) for word in self.words for part in (bare(word), *bare(word).split("-")) if part}

    @cached_property
    def content(self) -> set[str]:
        """The keys of the words that are not stop words."""
        return {key(bare(word)) for word in self.words if not is_stop_word(word.text)}

    @cached_property
    def numbers(self) -> list[Number]:
        """The numbers, in order. A time counts as its hour on a twelve-hour clock, and its minutes."""
        found = numbers(self.text)
        for word, hour, minute in self._clocks():
            values = [(hour - 1) % 12 + 1, *filter(None, [minute])]
            found += (Number(Fraction(value), word.start, word.end) for value in values)
        return sorted(found, key=lambda number: number.start)

    @cached_property
    def units(self) -> dict[Fraction, set[str]]:
        """What each number counts, if that is a known unit."""
        found: dict[Fraction, set[str]] = {}
        for number in self.numbers:
            after = fold(self.text[number.end : number.end + _LONGEST_UNIT + 1]).lstrip()
            before = self.text[number.start - 1 : number.start]
            spellings = (
                before if before in "$€£¥" else "",
                fold(self.suffix(number)),
                *(after[:length] for length in range(_LONGEST_UNIT, 0, -1) if HAS_HAN(after[:1])),
            )
            if unit := next((_UNITS[each] for each in spellings if each in _UNITS), None):
                found.setdefault(number.value, set()).add(unit)
        return found

    def suffix(self, number: Number) -> str:
        """The Latin letters just after a number, as they were written."""
        return match[1] if (match := _SUFFIX(self.text, number.end)) else ""

    @cached_property
    def dates(self) -> set[str]:
        latin = (bare(word) for word in self.words)
        named = (fold(word) for word in latin if word.istitle() or fold(word) not in _ALSO_WORDS)
        return {_DATES[word] for word in named if word in _DATES and word.isascii()} | self._chinese(_DATES)

    @cached_property
    def times_of_day(self) -> set[str]:
        after_numbers = {number.end + gap for number in self.numbers for gap in (0, 1)}
        latin = (
            fold(word.text) for word in self.words if fold(word.text) != "am" or word.start in after_numbers
        )
        late = {"pm" for _, hour, _ in self._clocks() if hour > 12}
        return {_TIMES[word] for word in latin if word in _TIMES} | self._chinese(_TIMES) | late

    @cached_property
    def identifiers(self) -> list[Word]:
        return [word for word in self.words if word.kind in ("code", "emoji") and not _CLOCK(word.text)]

    @cached_property
    def names(self) -> list[Word]:
        """Capitalised words inside a sentence, except those all in capitals, which may be abbreviations."""
        return [
            word for word in self._capitalised if word.start not in self._starts and not word.text.isupper()
        ]

    @cached_property
    def likely_names(self) -> list[Word]:
        """Words in capitals, a sentence's subject, and what the Chinese segmenter takes for a name."""
        subjects = (
            word
            for word, following in zip(self.words, self.words[1:], strict=False)
            if word.start in self._starts and word in self._capitalised
            if bare(word) != word.text or _is_subject(word.text, following.text)
        )
        return [*subjects, *(word for word in self._capitalised if word.text.isupper()), *names(self.text)]

    def has(self, word: Word) -> bool:
        """Whether this text has a word of another, in any form."""
        if HAS_HAN(word.text):
            return fold(word.text) in self.folded
        return all(key(part) in self.keys for part in bare(word).split("-") if part)

    @cached_property
    def _starts(self) -> set[int]:
        starts = [start for start, _ in spans(self.text)]
        firsts = (next((word.start for word in self.words if word.start >= start), start) for start in starts)
        return set() if HAS_HAN(self.text) else set(firsts)

    @cached_property
    def _capitalised(self) -> list[Word]:
        units = {
            number.end + gap
            for number in self.numbers
            for gap in (0, 1)
            if fold(self.suffix(number)) in _UNITS
        }
        return [
            word
            for word in self.words
            if word.kind == "word" and word.text[0].isupper() and word.start not in units
            if fold(bare(word)) not in ("i", "user", *_DATES, *_TIMES) and not word.text.startswith("I'")
            if word.start not in self._starts or not is_stop_word(word.text)
        ]

    def _clocks(self) -> Iterator[tuple[Word, int, int]]:
        for word in self.words:
            if match := _CLOCK(word.text):
                yield word, int(match[1]), int(match[2])

    def _chinese(self, table: Mapping[str, str]) -> set[str]:
        """The meanings of the table's Chinese words in the raw text, as the segmenter cuts them unevenly."""
        return {table[word] for word in _han_pattern(tuple(table)).findall(self.folded)}


def bare(word: Word) -> str:
    return _POSSESSIVE.sub("", word.text)


def _is_subject(opening: str, following: str) -> bool:
    """Whether an opening word is the subject, and not a verb or adverb as in "Likes cats"."""
    if following in _AUXILIARIES or not opening.endswith(("s", "ed", "ing", "ly")):
        return True
    return following.endswith("s") and not opening.endswith("s")


@cache
def _han_pattern(spellings: tuple[str, ...]) -> re.Pattern[str]:
    han = sorted(filter(re.compile(f"[{HAN}]").match, spellings), key=len, reverse=True)
    return re.compile(f"(?=({'|'.join(han)}))")
