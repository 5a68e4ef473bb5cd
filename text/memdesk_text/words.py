"""The tokeniser, and the forms in which words are compared."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

import regex

from memdesk_text import others
from memdesk_text.chinese import segmenter
from memdesk_text.english import stems as english
from memdesk_text.language import by_script
from memdesk_text.models import Kind, Word
from memdesk_text.others import UNCUT
from memdesk_text.scripts import HAN, HAS_HAN

_LETTER = rf"[\p{{L}}--{UNCUT}--[{HAN}]]"
_ALNUM = rf"[{_LETTER}\p{{N}}]"
_RUN = rf"{_ALNUM}[{_ALNUM}\p{{M}}\xad]*+"
_JOINT = r"(?:://|::|:\\|__|[-_.@+/\\:='])"
_TOKEN = rf"""
    (?P<han>[{HAN}〇]++)
    | (?P<uncut>{UNCUT}[{UNCUT}\p{{M}}ﾞﾟ]*+)
    | (?P<number>
        (?:(?<![{_ALNUM})%-])[-+])?
        (?>(?:\d{{1,3}}(?:,\d{{3}})++(?!\d)|\d++)(?:\.\d++)?|(?<![{_ALNUM}.{HAN}])\.\d++)
        (?:[eE][-+]?\d{{1,2}}|⁻?[⁰¹²³⁴-⁹]{{1,2}}|[¼-¾⅐-⅞])?+
        | [¼-¾⅐-⅞]
      )
      (?=(?:{_LETTER}{{1,5}}+(?:/{_LETTER}++)?|(?:-{_LETTER}++)++|/{_LETTER}++)?(?!{_JOINT}?{_ALNUM}))
    | (?P<clock>\d\d?:\d\d)(?=[ap]m\b|[AP]M\b)
    | (?P<joined>
        (?:(?<![^\s(\[`"'“（,:{HAN}])(?:--?|[~.]{{0,2}}/|[.@\#$]|__?)(?={_LETTER}))?
        {_RUN}(?:{_JOINT}{_RUN})*+(?:(?<=\b\p{{L}})(?:\+\+|\#))?
      )
    | (?P<emoji>\p{{Regional_Indicator}}{{2}}|(?=\p{{Extended_Pictographic}})\X)
    """
_KINDS: dict[str | None, Kind] = {"han": "word", "uncut": "word", "number": "number", "emoji": "emoji"}
# Letters, perhaps with hyphens and apostrophes, or initials. A capital after two small letters marks a code.
_PLAIN_WORD = regex.compile(r"(?!.*\p{Ll}{2}\p{Lu})\p{L}[\p{L}\p{M}\xad'-]*+|\p{L}(?:\.\p{L})++").fullmatch
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，：；"} | {
    ord(mark): ord(plain) for mark, plain in zip("’−‐‑", "'---", strict=True)
}
_ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u20e3\u00ad\ufe00-\ufe0f]+")
PILED_MARKS = regex.compile(r"\p{M}{30,}")  # Normalising such a run takes quadratic time.
# Letters that Unicode does not decompose, and katakana as hiragana.
_BASE_LETTERS = str.maketrans({"’": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}) | {
    code: chr(code - 0x60) for code in range(0x30A1, 0x30F7)
}
_MAX_CACHED_CHARS = 80


def words(text: str) -> list[Word]:
    """A text's words in order, without punctuation. A unit is its own word: "5km" is a number and a word."""
    found = []
    for token in tokens(text):
        if not HAS_HAN(token.text):
            found.append(token)
            continue
        start = token.start
        for piece in segmenter.cut(token.text):
            found.append(Word(text[start : start + len(piece)], start, start + len(piece), "word"))
            start += len(piece)
    return found


def tokens(text: str) -> Iterator[Word]:
    """Like `words`, but a run of Han characters stays whole, as runs of kana, Hangul and Thai always do."""
    for match in _pattern().finditer(narrow(text)):
        start, end = match.span()
        written = text[start:end]
        plain = written.isalpha() and written[1:].islower()
        kind = _KINDS.get(match.lastgroup) or ("word" if plain or _PLAIN_WORD(match[0]) else "code")
        yield Word(written, start, end, kind)


@cache
def _pattern() -> regex.Pattern[str]:
    """The pattern is compiled on first use, so a process that only writes never pays for it."""
    return regex.compile(_TOKEN, regex.V1 | regex.X)


def narrow(text: str) -> str:
    """The text with ASCII for its wide letters and digits, apostrophes and hyphens. Offsets stay the same."""
    return text if text.isascii() else text.translate(_NARROW)


def fold(word: str) -> str:
    """The word without case, accents or width, in simplified Chinese and in hiragana."""
    if word.isascii():
        return word.lower()
    decomposed = unicodedata.normalize("NFKD", PILED_MARKS.sub("", word)).casefold()
    return segmenter.simplified(unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))).translate(
        _BASE_LETTERS
    )


def key(word: str) -> str:
    """The folded stem, which the forms of a plain word share."""
    return _cached_key(word) if len(word) <= _MAX_CACHED_CHARS else fold(word)


@lru_cache(maxsize=50_000)
def _cached_key(word: str) -> str:
    # Those stemmers need the accents that folding drops.
    if not word.isascii() and (stem := others.stem(unicodedata.normalize("NFC", word))):
        return fold(stem)
    return by_script(word).stem(fold(word))


def stems(folded: list[str]) -> list[str]:
    """The keys of many words that will not come again, and so are kept out of the cache."""
    return (
        english.stem_all(folded) if "".join(folded).isascii() else list(map(_cached_key.__wrapped__, folded))
    )


def is_stop_word(word: str) -> bool:
    # All in capitals, such a word is a name: US, IT, WHO.
    return by_script(word).is_stop_word(fold(word)) and not (len(word) > 1 and word.isupper())


def names(text: str) -> list[Word]:
    """The Chinese words that the segmenter takes for people, places or organisations.

    It errs both ways: it misses rare names, and takes some nouns for names, such as 东西.
    """
    found = []
    for run in regex.finditer(f"[{HAN}〇]+", text):
        start = run.start()
        for piece, tag in segmenter.tagged(run[0]):
            if tag.startswith(segmenter.NAME_TAGS):
                found.append(Word(text[start : start + len(piece)], start, start + len(piece), "word"))
            start += len(piece)
    return found
