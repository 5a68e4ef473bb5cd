"""What a language provides, and which language a text is in."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, Protocol

from memdesk_text import chinese, english
from memdesk_text.english.lists import STOP_WORDS
from memdesk_text.models import Number, Vocabulary
from memdesk_text.scripts import HAN, HAS_HAN
from memdesk_text.statement import Statement


class Language(Protocol):
    """The members that each language's package provides."""

    VOCABULARY: Vocabulary

    def statement(self, sentence: str) -> Statement | None:
        """A normalised sentence as containment needs it, or None if it cannot be parsed."""

    def numbers(self, text: str) -> Iterator[Number]:
        """The numbers that the text spells out in this language."""

    def stem(self, folded: str) -> str:
        """What the forms of a word have in common."""

    def is_stop_word(self, folded: str) -> bool:
        """Whether a word serves only the grammar. Negators do not count."""


LANGUAGES: dict[str, Language] = {"en": english, "zh": chinese}

_SAMPLE_CHARS = 2_000
# Among 140 languages, one often fits three or four English words a little better by chance. So a language
# that is not in `_WIDELY_WRITTEN` must beat English by this much, in log odds.
_MARGIN = 4.0
_WIDELY_WRITTEN = frozenset({"de", "es", "fr", "id", "it", "nl", "pl", "pt", "sv", "tr", "vi"})
_HAN = re.compile(f"[{HAN}]")
_KANA_OR_HANGUL = re.compile("[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d\uac00-\ud7a3]").search


def by_script(text: str) -> Language:
    """The only language that could read the text. This loads no library."""
    return chinese if HAS_HAN(text) else english


def language_of(text: str) -> Literal["en", "zh"] | None:
    """The text's language, or None if it is neither English nor Chinese.

    Names and codes are no evidence, and a text of them alone counts as English.
    """
    from memdesk_text.words import words

    text = text[:_SAMPLE_CHARS]
    if _KANA_OR_HANGUL(text):
        return None
    han = "".join(_HAN.findall(text))
    plain = [
        word.text.lower()
        for word in words(_HAN.sub(" ", text))
        if word.kind == "word" and (word.start == 0 or not word.text[0].isupper() or text.isupper())
    ]
    if han and len(han) >= len(plain) + sum(word in STOP_WORDS for word in plain):
        return None if chinese.has_japanese_forms(han) else "zh"
    if len(plain) < 3:
        plain = [word.text.lower() for word in words(_HAN.sub(" ", text)) if word.kind == "word"]
    if not plain:
        return "en"
    scores = dict(_identifier().rank(f" {' '.join(plain)} "))
    own = scores.pop("en")
    beaten = any(score - own > (0 if name in _WIDELY_WRITTEN else _MARGIN) for name, score in scores.items())
    return None if beaten else "en"


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
