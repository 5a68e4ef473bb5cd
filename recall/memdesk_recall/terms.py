"""Turns a text into the terms by which it is found. Memories and queries go the same way."""

import json
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import regex
from Stemmer import Stemmer

from memdesk_recall.words import BASE_FORMS, STOP_WORDS

# Raise it with any change to what `terms` returns: each scope's index is then built again.
VERSION = 1
MAX_TERM_CHARS = 80

# These scripts do not mark where words end. Characters and their pairs find any word, where a
# dictionary would miss names, and would cut a query otherwise than the sentence that holds it.
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]--\p{P}]"
_WORD = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]*+"
_TOKEN = regex.compile(
    rf"({_WORD}(?:(?:[-_.@+/:']|__){_WORD})*+(?:(?<=\b\p{{L}})(?:\+\+|#))?)"
    rf"|({_UNSPACED}++)|(\p{{Regional_Indicator}}{{2}}|\p{{Extended_Pictographic}})",
    regex.V1,
)
_PAIR = regex.compile(f"{_UNSPACED}{{2}}", regex.V1)
_ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u20e3\u00ad\ufe00-\ufe0f]+")
_PILED_MARKS = regex.compile(r"\p{M}{30,}")  # Normalising such a run takes quadratic time.
_PLAIN = str.maketrans(
    {"’": "'", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i"}
    | {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "™": " "}
)
_LIKE_JSON = regex.compile(r'"\s?:|^\s*+\[?\s*+"')
_ESCAPE = regex.compile(r'(?:\\u[0-9a-fA-F]{4})++|\\[nrt"/\\]')
_CLITIC = regex.compile(r"'(?:s|m|d|re|ve|ll)$", regex.IGNORECASE)
_JOINTS = regex.compile(r"[-_.@+/:'#]+")
_FIELDS = regex.compile(r"[@/:]")
_HUMPS = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_RUNS = regex.compile(r"\d+|\D+")


def terms(text: str) -> list[str]:
    """In order, with repeats. No term holds white space. Stop words count only if there is nothing else."""
    found: list[str] = []
    tokens = _TOKEN.findall(_fold(text))
    for word, unspaced, emoji in tokens:
        if word:
            found += _short_word(word) if len(word) <= MAX_TERM_CHARS else _word(word)
        elif unspaced:
            found += unspaced
            found += map("".join, pairwise(unspaced))
        else:
            found.append(emoji)
    return found or [word.casefold()[:MAX_TERM_CHARS] for word, _, _ in tokens]


def is_pair(term: str) -> bool:
    """Whether it is two characters of a script without spaces."""
    return _PAIR.fullmatch(term) is not None


def _fold(text: str) -> str:
    if "\\" in text and _LIKE_JSON.search(text):
        text = _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFKD", _PILED_MARKS.sub("", text.translate(_PLAIN)))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def _word(word: str) -> tuple[str, ...]:
    """A plain word gives its stem. A code, path or address gives itself and its parts."""
    word = _CLITIC.sub("", word)
    if word.lower().endswith("n't"):
        return ("not",)
    parts = _JOINTS.split(word)
    wholes = [word, *_FIELDS.split(word)] if len(parts) > 1 else []
    found = [whole.casefold() for whole in wholes if _JOINTS.search(whole)]
    for part in filter(None, parts):
        found += (_stem(piece.casefold()) for piece in _pieces(part) if not _is_stop_word(piece))
    return tuple(dict.fromkeys(term[:MAX_TERM_CHARS] for term in found))


_short_word = lru_cache(maxsize=50_000)(_word)


def _pieces(part: str) -> Iterator[str]:
    yield part
    pieces = [run for hump in _HUMPS.split(part) for run in _RUNS.findall(hump)]
    # A hash or a key falls into many pieces, and nobody looks for those.
    if 1 < len(pieces) <= (8 if part.isalpha() else 3):
        yield from (piece for piece in pieces if len(piece) > 1 or piece.isdigit())


def _is_stop_word(word: str) -> bool:
    # In capitals it is a name: US, IT, WHO.
    return word.casefold() in STOP_WORDS and not (len(word) > 1 and word.isupper())


def _stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    # A stemmer cannot be shared between threads, and a new one costs next to nothing.
    return str(Stemmer("english", 0).stemWord(BASE_FORMS.get(word, word)))
