"""Numbers in English words."""

import re
from collections.abc import Iterator
from fractions import Fraction

from memdesk_text.models import Number

SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}

_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_IRREGULAR = {1: "first", 2: "second", 3: "third", 5: "fifth", 8: "eighth", 9: "ninth", 12: "twelfth"}
_ORDINALS = {_IRREGULAR.get(n, re.sub("y$", "ie", word) + "th"): n for word, n in _CARDINALS.items()}
_VALUES = _CARDINALS | _ORDINALS
_TIMES = {"once": 1, "twice": 2, "thrice": 3}


def _any(words: Iterator[str]) -> str:
    return f"(?:{'|'.join(words)})\\b"


_DIGIT = _any(word for word, n in _CARDINALS.items() if n < 10)
_TEN = _any(word for word, n in _CARDINALS.items() if n >= 20)
_UNIT = _any(word for word, n in _VALUES.items() if 0 < n < 10)
_BELOW_100 = f"(?:{_TEN}[ -]{_UNIT}|{_any(iter(_VALUES))})"
_SCALE = _any(iter(SCALES))
# Where these words do not count: "no one", "one another", "per second", "second-hand", "at once".
_NOT_COUNTING = (
    r"(?:no|any|every|some|the|this|that|which|each)[ -]one\b(?![ -](?:hundred|thousand|million))"
    r"|one (?:another|of)\b|(?:per|a|each|every) second\b(?! \w)|per second\b|second[ -]hand\b"
    r"|at (?:once|first)\b|first[ -](?:name|aid)\b"
    r"|once\b(?! (?:an?|per|every|each|daily|weekly|monthly|or)\b|\s*(?:[.,;!]|$))"
)
_PHRASE = (
    rf"(?i)\b(?:{_NOT_COUNTING}|(?P<times>{_any(iter(_TIMES))})|(?P<minus>minus |negative )?"
    rf"(?:(?P<half>half(?: an?(?= {_SCALE}))?\b)|an?(?= {_SCALE})|(?={_SCALE})|(?P<head>{_BELOW_100})"
    rf"(?P<decimals> point(?: {_DIGIT}){{1,20}})?)(?P<and_half> and a half\b)?"
    rf"(?P<tail>(?:[ -]?{_SCALE}(?:(?: and)? (?!second){_BELOW_100})?){{0,8}})"
    r"(?P<parts>[ -](?:thirds?|quarters?)\b)?)"
)


def numbers(text: str) -> Iterator[Number]:
    for match in re.finditer(_PHRASE, text, re.ASCII):
        if match["times"]:
            yield Number(Fraction(_TIMES[match["times"].lower()]), *match.span())
        elif match["head"] or match["half"] or match["tail"]:
            yield from _read(match)


def _read(match: re.Match[str]) -> Iterator[Number]:
    head = _split(match["head"] or "")
    if head[1:] == ["second"] and "-" not in match["head"]:  # A thirty second video.
        yield Number(Fraction(_VALUES[head[0]]), match.start(), match.start("head") + len(head[0]))
        return
    group = Fraction(1, 2) if match["half"] else Fraction(sum(_VALUES[word] for word in head) if head else 1)
    for place, word in enumerate(_split(match["decimals"] or "")[1:], 1):
        group += Fraction(_VALUES[word], 10**place)
    group += Fraction(bool(match["and_half"]), 2)
    total = Fraction(0)
    for word in _split(match["tail"]):
        if word not in SCALES:
            group += _VALUES.get(word, 0)
        elif SCALES[word] < 1_000:
            group *= SCALES[word]
        elif total and total < SCALES[word]:
            total, group = (total + group) * SCALES[word], Fraction(0)
        else:
            total, group = total + group * SCALES[word], Fraction(0)
    value, end = total + group, match.end()
    if match["parts"] and head and head[-1] in _CARDINALS and value < 4:
        value /= 3 if "third" in match["parts"].lower() else 4
    elif match["parts"]:
        end = match.start("parts")
    yield Number(-value if match["minus"] else value, match.start(), end)


def _split(phrase: str) -> list[str]:
    return phrase.lower().replace("-", " ").split()
