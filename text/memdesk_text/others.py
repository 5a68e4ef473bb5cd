"""Search terms for languages other than English and Chinese."""

from collections.abc import Iterable, Iterator

import regex

from memdesk_text.lists import listed
from memdesk_text.models import Asked

# Scripts besides Han that do not mark where a word ends, or that join particles to it.
UNCUT = r"[[\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ]--\p{P}]"

_UNCUT = regex.compile(UNCUT, regex.V1)
_BY_SCRIPT = regex.compile(
    r"(?P<russian>\p{Cyrillic})|(?P<arabic>\p{Arabic})|(?P<greek>\p{Greek})|(?P<hindi>\p{Devanagari})"
)
_RUNS = regex.compile(r"(?P<hiragana>\p{Hiragana}+)|(?P<hangul>\p{Hangul}+)|[^\p{Hiragana}\p{Hangul}]+")
_ALPHABETIC = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_KOREAN_PARTICLES = "은는이가을를에의도와과로"
# These words are common in German, and are not English words.
_GERMAN = listed("""
    der das dem den ein eine einen einem einer ist sind und nicht kein keine ich er sie wir mein meine sein
    seine ihre im mit für auf zu zum zur von bei nach aus auch habe haben wird zwei drei gern gerne
""")


def stem(word: str) -> str | None:
    """The word's stem by the Snowball stemmer for its script, or None if the script has none here."""
    script = _BY_SCRIPT.match(word)
    return _snowball(script.lastgroup, word.casefold()) if script and script.lastgroup else None


def seems_german(words: Iterable[str]) -> bool:
    written = " ".join(word for word in words if not word.isupper()).lower()  # MIT and ER are English.
    return not _GERMAN.isdisjoint(written.split()) or any(letter in written for letter in "äöüß")


def german_term(word: str) -> str | None:
    """A word's German stem. It has a prefix, or it would join English words such as corn and corner."""
    wanted = 3 < len(word) < 40 and word.isalpha() and max(word) <= "ÿ" and word.lower() not in _GERMAN
    return f"de:{_snowball('german', word.lower())}" if wanted else None


def is_uncut(word: str) -> bool:
    return _UNCUT.match(word) is not None


def indexed(folded: str) -> Iterator[str]:
    """A run's terms: its characters, its substrings of up to a short word's length, and its start."""
    for size in (1, 2, 3, 4) if _ALPHABETIC.search(folded) else (1, 2):
        yield from _stretches(folded, size)
    yield f"^{folded[0]}"


def asked(run: str, folded: str) -> Iterator[Asked]:
    """A run's terms in a query. Korean endings and Japanese hiragana are mostly grammar, so are weak."""
    for part in _RUNS.finditer(run if len(run) == len(folded) else folded):
        text = folded[part.start() : part.end()]
        size = min(len(text), 4 if _ALPHABETIC.match(text) else 2)
        for at, stretch in enumerate(_stretches(text, size)):
            yield Asked(stretch, weak=bool(part["hiragana"] or (part["hangul"] and at)))
        if part["hangul"] and len(text) == 2 and text[1] in _KOREAN_PARTICLES:
            yield Asked(f"^{text[0]}", text)


def _stretches(text: str, size: int) -> Iterator[str]:
    return (text[at : at + size] for at in range(len(text) - size + 1))


def _snowball(language: str, word: str) -> str:
    from Stemmer import Stemmer

    return str(Stemmer(language, 0).stemWord(word)) or word
