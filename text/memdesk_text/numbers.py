"""The numbers in a text, whether in digits or in words."""

import re
import unicodedata
from bisect import bisect_left
from fractions import Fraction

from memdesk_text.chinese import numerals as chinese
from memdesk_text.english import numerals as english
from memdesk_text.language import LANGUAGES
from memdesk_text.models import Number, Word
from memdesk_text.words import fold, narrow, words

_MAX_DIGITS = 100
# "5m" and "5M" are left alone: they may be metres or minutes.
_SCALES = english.SCALES | chinese.SCALES | {"k": 1_000, "bn": 10**9}
_SUFFIX = re.compile(
    rf"(?:st|nd|rd|th|(k|bn)| ?({'|'.join(english.SCALES)}))(?![a-z])"
    r"| ?([百千万萬亿億]{1,2})(?![克米瓦卡帕])",
    re.IGNORECASE | re.ASCII,
).match
_DIGITS = re.compile(r"(.*?)(?:(⁻?[⁰¹²³⁴-⁹]+)|([¼-¾⅐-⅞]))?").fullmatch


def numbers(text: str) -> list[Number]:
    """The numbers of a text, in order and with exact values.

    Digits in a code, such as a version, a date or a time, are not numbers. An ordinal counts as its number,
    and so does a Chinese weekday or month. A percentage is its figure.
    """
    text = narrow(text)
    found = [word for word in words(text) if word.kind in ("number", "code")]
    written = [_in_digits(text, word) for word in found if word.kind == "number"]
    codes = [(word.start, word.end) for word in found if word.kind == "code"]
    taken = sorted(codes + [(number.start, number.end) for number in written if number])
    spelled = [
        number
        for language in LANGUAGES.values()
        for number in language.numbers(text)
        if not ((at := bisect_left(taken, (number.end,))) and taken[at - 1][1] > number.start)
    ]
    return sorted([*filter(None, written), *spelled], key=lambda number: number.start)


def _in_digits(text: str, word: Word) -> Number | None:
    if len(word.text) > _MAX_DIGITS or not (match := _DIGITS(word.text.replace(",", ""))):
        return None
    digits, power, part = match.groups()
    value = abs(Fraction(digits or 0))
    if power and value:
        value **= int(_decomposed(power))
    if part:
        value += Fraction(_decomposed(part))
    suffix = _SUFFIX(text, word.end)
    if suffix:
        for scale in fold(suffix[3]) if suffix[3] else filter(None, suffix.groups()):
            value *= _SCALES[scale.lower()]
    negative = digits.startswith("-") or text.endswith(("负", "負", "零下"), 0, word.start)
    return Number(-value if negative else value, word.start, suffix.end() if suffix else word.end)


def _decomposed(figures: str) -> str:
    return unicodedata.normalize("NFKD", figures).replace("⁄", "/").replace("−", "-")
