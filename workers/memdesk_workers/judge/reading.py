"""What the guards see of one text: its tokens, each with its part."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import regex

from memdesk_text.english.lists import FOREIGN, MONTHS, WEEKDAYS
from memdesk_text.scripts import HAS_HAN
from memdesk_workers.judge import lexicon
from memdesk_workers.judge.lexicon import Phrase, stem
from memdesk_workers.judge.splitting import Piece, split
from memdesk_workers.judge.words import chinese, english

_LONGEST_PHRASE = 4
_QUOTED = regex.compile(r'"([^"]{1,40})"|“([^“”]{1,40})”|「([^「」]{1,40})」|《([^《》]{1,40})》')
_OTHER_SCRIPT = regex.compile(r"[\p{L}--[\p{Latin}\p{Han}]]{2}", regex.V1)
_CLAUSE_ENDS = frozenset(".!?:。")
_RECURRING = WEEKDAYS | {"morning", "afternoon", "evening", "night"}
_TIMES = _RECURRING | MONTHS | english.PERIODS | {"spring", "summer", "autumn", "winter"}


@dataclass(frozen=True, slots=True)
class Token:
    """`key` is what is compared: a stem, a synonym group, a value. A mark's key is its kind.

    A `weak` token need not be matched: a number that may be an article, a capital that may only open
    the sentence, an optional mark. `values` are a mark's meanings, or a number's unit.
    """

    part: Literal["word", "name", "literal", "number", "mark", "function"]
    key: str
    text: str
    weak: bool = False
    values: frozenset[str] = frozenset()

    @property
    def content(self) -> bool:
        return self.part not in ("mark", "function")


@dataclass(frozen=True)
class Reading:
    text: str

    @cached_property
    def tokens(self) -> list[Token]:
        return list(_tokens(_in_context(_rewritten(split(self.text)))))

    @cached_property
    def content(self) -> list[Token]:
        return [token for token in self.tokens if token.content]

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(token.key for token in self.content)

    @cached_property
    def marks(self) -> list[Token]:
        return [token for token in self.tokens if token.part == "mark"]

    @cached_property
    def words(self) -> list[str]:
        return [token.text.lower() for token in self.tokens]

    @cached_property
    def quotations(self) -> set[str]:
        return {"".join(groups).strip(" ,.") for groups in _QUOTED.findall(self.text)}

    @cached_property
    def question(self) -> bool:
        return "?" in self.words or not chinese.QUESTIONS.isdisjoint(self.words)

    @cached_property
    def language(self) -> Literal["english", "chinese", "other"]:
        if _OTHER_SCRIPT.search(self.text):
            return "other"
        if HAS_HAN(self.text):
            return "chinese"
        plain = [token.text for token in self.tokens if token.part != "name"]
        foreign, known = (sum(word in words for word in plain) for words in (FOREIGN, _ENGLISH))
        return "other" if foreign > known else "english"


_ENGLISH = english.FUNCTION - english.COORDINATORS


def _longest(words: Sequence[str], at: int, table: Container[Phrase]) -> Phrase:
    phrases = (tuple(words[at : at + size]) for size in range(_LONGEST_PHRASE, 0, -1))
    return next((phrase for phrase in phrases if phrase in table), ())


def _plain(pieces: Sequence[Piece]) -> list[str]:
    return [piece.text.lower() if piece.kind == "word" else "" for piece in pieces]


def _rewritten(pieces: list[Piece]) -> list[Piece]:
    # A hyphen inside a compound says nothing: "non-smoker", "second-hand".
    pieces = [piece for piece in pieces if piece != Piece("word", "-")]
    words, at = _plain(pieces), 0
    found: list[Piece] = []
    while at < len(pieces):
        if phrase := _longest(words, at, lexicon.REWRITES):
            found += (Piece("number" if new.isdigit() else "word", new) for new in lexicon.REWRITES[phrase])
        elif words[at].endswith("s") and words[at][:-1] in _RECURRING:
            found += Piece("word", "every"), Piece("word", words[at][:-1])
        else:
            found.append(pieces[at])
        at += len(phrase) or 1
    return found


def _in_context(pieces: list[Piece]) -> list[Piece]:
    """Settles the words that mean one thing beside a number or a time, and another elsewhere."""
    words, found = [*_plain(pieces), ""], list(pieces)
    numbers = [piece.kind == "number" for piece in pieces] + [False]
    for at, word in enumerate(words[:-1]):
        if word == "may" and (numbers[at - 1] or numbers[at + 1] or (at and pieces[at].text == "May")):
            found[at] = Piece("word", "may_")
        elif (word == "am" and numbers[at - 1]) or (
            (f"{word}_",) in lexicon.MARKS and words[at + 1] in _TIMES
        ):
            found[at] = Piece("word", f"{word}_")
        elif word in ("a", "an", "per", "/") and words[at + 1] in english.PERIODS:
            if word == "per" or any(numbers[max(at - 4, 0) : at]):
                found[at] = Piece("word", "every")
            elif word != "/":
                found[at] = Piece("number", "1", weak=True)
        elif word == "too" and words[at + 1].isalpha():
            found[at] = Piece("word", "too_")
        elif word in chinese.RELATIVE and at and _is_moment(pieces[at - 1]):
            found[at] = Piece("word", chinese.RELATIVE[word])
        elif word in lexicon.UNITS and not word.isalpha() and numbers[at + 1]:
            found[at : at + 2] = pieces[at + 1], Piece("unit", lexicon.UNITS[word])
    return found


def _is_moment(piece: Piece) -> bool:
    return piece == Piece("unit", "点") or lexicon.MARKS.get((piece.text,), ("",))[0] == "date"


def _tokens(pieces: list[Piece]) -> Iterator[Token]:
    words = _plain(pieces)
    stems = [stem(word) for word in words]
    titled = _is_titled(pieces)
    at = 0
    while at < len(pieces):
        piece, word, size = pieces[at], words[at], 1
        opens = titled or at == 0 or words[at - 1] in _CLAUSE_ENDS
        if piece.kind == "number":
            units = frozenset(unit.text for unit in pieces[at + 1 : at + 2] if _is_unit(unit))
            size += len(units)
            yield Token("number", piece.text, piece.text, piece.weak, units)
        elif piece.kind != "word":
            yield Token("literal", piece.text.lower(), piece.text)
        elif (phrase := _longest(words, at, lexicon.BOUNDS)) and _number_follows(pieces, at, phrase):
            size = len(phrase)
            yield Token("mark", "number", " ".join(phrase), values=lexicon.BOUNDS[phrase])
        elif phrase := _longest(words, at, lexicon.MARKS):
            size = len(phrase)
            kind, values = lexicon.MARKS[phrase]
            yield Token("mark", kind, " ".join(phrase), phrase in lexicon.OPTIONAL, values)
        elif len(phrase := _longest(stems, at, lexicon.SENSES)) > 1:
            size = len(phrase)
            yield Token("word", lexicon.SENSES[phrase], word)
        else:
            token = _word(piece.text, opens)
            yield replace(token, part="word") if titled and at and token.part == "name" else token
        at += size


def _is_titled(pieces: Sequence[Piece]) -> bool:
    """In a headline or a shout, capitals show no names."""
    words = [piece.text for piece in pieces if piece.kind == "word" and piece.text.isalpha()]
    long = [word for word in words if len(word) > 3 and word.lower() not in lexicon.FUNCTION]
    unlettered = not HAS_HAN("".join(words))
    return (
        unlettered
        and len(long) > 3
        and not any(word.islower() for word in words if len(word) > 3 or not _is_minor(word))
    )


def _is_minor(word: str) -> bool:
    return word in lexicon.FUNCTION and word not in english.BE | {"has", "had", "did"}


def _word(text: str, opens: bool) -> Token:
    word = text.lower()
    key = lexicon.SENSES.get((stem(word),), stem(word))
    # "US" and the "A" of "type A" are not the words that they spell.
    code = text.isupper() and text != "I" and not opens
    if not code and (word in lexicon.FUNCTION or not word[0].isalpha()):
        return Token("function", word, text)
    if key in lexicon.SPEAKERS:
        return Token("word", "user", text)
    if not text[1:].islower() and not text.isupper() and text[1:] != word[1:]:
        return Token("literal", word, text)
    if text[0].isupper():
        return Token("name", key, text, weak=opens and not text.isupper())
    familiar = len(text) == 2 and text[0] in chinese.FAMILIAR and text[1] in chinese.SURNAMES
    return Token("name" if familiar else "word", key, text)


def _is_unit(piece: Piece) -> bool:
    """A listed unit, or a short word with a capital, such as mW."""
    symbol = piece.kind == "word" and len(piece.text) <= 4 and piece.text != piece.text.lower()
    word = piece.text.lower()
    ordinary = (word,) in lexicon.MARKS or (piece.text.istitle() and len(word) > 2 and word[1] != "b")
    return piece.kind == "unit" or (symbol and not ordinary and word not in ("i", "am"))


def _number_follows(pieces: Sequence[Piece], at: int, phrase: Phrase) -> bool:
    # "The maximum size is 20" is a bound too.
    reach = len(pieces) if phrase[0] in ("minimum", "maximum") else at + len(phrase) + 1
    return any(piece.kind == "number" for piece in pieces[at + len(phrase) : reach])
