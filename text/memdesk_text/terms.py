"""The terms under which a text is indexed. `query` gives those that a search asks for.

A term that is not a word has a mark that says what it is, and no term holds white space or begins with "#".
"""

import json
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from memdesk_text import others
from memdesk_text.chinese import terms as chinese
from memdesk_text.models import Word
from memdesk_text.scripts import HAS_HAN
from memdesk_text.words import PILED_MARKS, fold, is_stop_word, key, tokens

# Raise it with any change to what `analyse` returns: each scope's index is then built again.
VERSION = 2
MAX_TERM_CHARS = 80
PREFIX_CHARS = 4

_DROPPED = {ord("™"): " ", ord("’"): "'", 0x200B: None, 0xFEFF: None}
_LIKE_JSON = regex.compile(r'"\s?:|^\s*+\[?\s*+"')
ESCAPE = regex.compile(r'(?:\\u[0-9a-fA-F]{4})++|\\[nrt"/\\]')
_CLITIC = regex.compile(r"'(?:s|m|d|re|ve|ll)$", regex.IGNORECASE)
_JOINTS = regex.compile(r"[-_.@+/\\:='#$~]+")
_FIELDS = regex.compile(r"[@/\\:=]")
_HUMPS = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_RUNS = regex.compile(r"\d+|\D+")
_DIGITS = regex.compile(r"\d+")
DIGIT_GROUPS = regex.compile(r"(?<!\d)\d++(?:[ .()-]{1,2}\d++){0,6}")
_PHONE_DIGITS = range(7, 16)
_LOCAL_DIGITS = 9


class Analysis(NamedTuple):
    """A text's `terms`, in order and with repeats, and `extras`, which find it but add no length."""

    terms: list[str]
    extras: list[str]


def terms(text: str) -> list[str]:
    return analyse(text).terms


def analyse(text: str) -> Analysis:
    """The terms under which to index a text. Stop words count only if there is nothing else."""
    text = prepared(text)
    found, extras = Analysis([], []), set[str]()
    read = list(tokens(text))
    for before, word in zip([None, *read], read, strict=False):
        own, more = of_token(word)
        found.terms.extend(own)
        extras.update(more)
        if before and before.kind == "number" and (measure := measure_term(before, word)):
            extras.add(measure)
    plain = [word.text for word in read if word.kind == "word"]
    if others.seems_german(plain):
        extras.update(filter(None, map(others.german_term, plain)))
    extras.update(phone_terms_in(text))
    if not found.terms:
        found.terms.extend(fold(word)[:MAX_TERM_CHARS] for word in plain)
    found.extras.extend(sorted(extras.difference(found.terms)))
    return found


def certain_terms(text: str) -> set[str]:
    """The terms that any text containing this one must have, whatever its case, spacing or surroundings."""
    found: set[str] = set()
    for word in tokens(prepared(text).lower()):
        if HAS_HAN(word.text):
            found.update(chinese.characters(word.text))
        elif others.is_uncut(word.text):
            found.update(fold(word.text))
        elif word.kind == "number":
            found.update(digits[:MAX_TERM_CHARS] for digits in _DIGITS.findall(word.text))
        else:
            found.update(term for term in of_token(word)[0] if not _JOINTS.search(term))
    return found


def prepared(text: str) -> str:
    """The text with JSON's escapes decoded, and compatibility characters as ordinary ones."""
    if has_escapes(text):
        text = ESCAPE.sub(read_escape, text)
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", PILED_MARKS.sub("", text.translate(_DROPPED)))


def has_escapes(text: str) -> bool:
    return "\\" in text and bool(_LIKE_JSON.search(text))


def read_escape(escape: regex.Match[str]) -> str:
    return str(json.loads(f'"{escape[0]}"'))


def of_token(word: Word) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The terms and extras of one of `tokens`."""
    if word.kind == "emoji":
        return tuple(regex.findall(r"\p{Regional_Indicator}{2}|\p{Extended_Pictographic}", word.text)), ()
    if word.kind == "number":
        whole = fold(word.text).lstrip("+-").replace(",", "")
        return (whole[:MAX_TERM_CHARS],), tuple(run[:MAX_TERM_CHARS] for run in _DIGITS.findall(word.text))
    if not word.text.isascii():
        if HAS_HAN(word.text):
            return chinese.indexed(word.text)
        if others.is_uncut(word.text):
            return tuple(others.indexed(fold(word.text))), ()
    return _short_word(word.text) if len(word.text) <= MAX_TERM_CHARS else _word(word.text)


def digit_groups(text: str) -> Iterator[list[str]]:
    """The groups of digits in each run that could be a phone number."""
    for run in DIGIT_GROUPS.findall(text):
        if len(run) >= _PHONE_DIGITS.start:
            yield _DIGITS.findall(run)


def phone_terms(digits: str) -> list[str]:
    """A phone number's terms: all its digits, and its end, which no country code or leading 0 changes."""
    if len(digits) not in _PHONE_DIGITS:
        return []
    return [digits, f"tel:{digits[-_LOCAL_DIGITS:]}"] if len(digits) >= _LOCAL_DIGITS else [digits]


def phone_terms_in(text: str) -> Iterator[str]:
    for groups in digit_groups(text):
        runs = ("".join(groups[a:b]) for b in range(len(groups) + 1) for a in range(b))
        yield from (term for run in runs for term in phone_terms(run))


def measure_term(before: Word | None, word: Word) -> str | None:
    """A number and the letters joined to it, as one term: 16gb, 3rd."""
    joined = before and before.kind == "number" and before.end == word.start and word.text.isascii()
    return fold(before.text + word.text)[:MAX_TERM_CHARS] if before and joined else None


def prefix_term(folded: str) -> str:
    return f"{folded[:PREFIX_CHARS]}*"


def name_term(word: str) -> str:
    """The term for a stop word with a capital, which may be a name: An, So, Do."""
    return f"^{fold(word)}"


def _word(word: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A plain word gives its stem. A code, path or address gives itself and its parts."""
    word = _CLITIC.sub("", word).lstrip("-_.@/#$~")
    if word.lower().endswith("n't"):
        return ("not",), ()
    parts = _JOINTS.split(word)
    wholes = [word, *_FIELDS.split(word)] if len(parts) > 1 else []
    found = [fold(whole) for whole in wholes if _JOINTS.search(whole)]
    stems = [key(piece) for part in parts if part for piece in _pieces(part) if not is_stop_word(piece)]
    extras = [prefix_term(stem) for stem in stems if len(stem) > PREFIX_CHARS and not stem.isdecimal()]
    if len(parts) > 1 and (joined := regex.sub(r"[-.']", "", word)).isalnum() and not joined.isdecimal():
        extras.append(key(joined))  # Wi-Fi is also written wifi.
    elif not stems and word.istitle() and len(word) > 1:
        extras.append(name_term(word))
    return _bounded(found + stems), _bounded(extras)


_short_word = lru_cache(maxsize=50_000)(_word)


def _bounded(found: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term[:MAX_TERM_CHARS] for term in found if term))


def _pieces(part: str) -> Iterator[str]:
    yield part
    pieces = [run for hump in _HUMPS.split(part) for run in _RUNS.findall(hump)]
    # A hash or a key falls into many pieces, and nobody looks for those.
    if 1 < len(pieces) <= (8 if part.isalpha() else 3):
        yield from (piece for piece in pieces if len(piece) > 1 or piece.isdigit())
