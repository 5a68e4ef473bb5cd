"""Cuts English and Chinese into words, numbers and literals."""

import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

import regex

from memdesk_workers.judge import lexicon
from memdesk_workers.judge.words import chinese, english


class Piece(NamedTuple):
    """A literal must match to the letter. A number's text is its value, and `weak` if it may mean "a"."""

    kind: Literal["word", "number", "literal", "unit"]
    text: str
    weak: bool = False


_LETTER = r"[[\p{L}\p{M}]--\p{Han}]"
_ALNUM = rf"[{_LETTER}\p{{N}}]"
_PIECES = regex.compile(
    rf"""
    `(?P<code>[^`]+)`
    | (?P<han>\p{{Han}}+)
    | (?P<initials>(?:[A-Za-z]\.){{2,}}(?!{_ALNUM}))
    | (?P<number>(?:(?<![{_ALNUM})%])[-+])?(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+)(?:[.:/]\d+)*+)
      (?:st|nd|rd|th|(?P<suffix>{_LETTER}{{1,4}}))?(?![{_ALNUM}_@]|\.{_LETTER})
    | (?P<literal>
        (?<!{_ALNUM})(?:--?|[~.]*[/\\]|[.@\#$])(?={_LETTER})[{_ALNUM}_./\\~=-]*[{_ALNUM}_/]
        | {_ALNUM}+(?:-{_ALNUM}+)*(?:(?:[_.@/\\=+]|:[/\\]+|__)[{_ALNUM}-]*{_ALNUM})+
        | {_LETTER}+(?:\+\+?|\#)(?!{_ALNUM})
        | (?={_LETTER}*\p{{N}}){_ALNUM}+
      )
    | (?P<word>{_LETTER}+(?:'{_LETTER}+)*|'s\b|°[CF])
    | (?P<symbol>(?=[\p{{So}}\p{{Sm}}])\X)
    | (?P<mark>[\p{{Sc}}%,;:?、。/&()-]|[.!](?=\s+\S))
    """,
    regex.V1 | regex.X,
)
_PLAIN = str.maketrans({"’": "'", "‘": "'", "−": "-", "–": "-", "—": "-", "℃": "°C", "℉": "°F", "￥": "¥"})
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_HAN_GAP = regex.compile(r"(?<=\p{Han})\s+|\s+(?=\p{Han})")
_WEEK = regex.compile("(?:(?<=[上下这每本])个)?(?:星期|礼拜)(天)?|周(天)")
_WEEKDAY = regex.compile("((?:上上|下下|[上下本这])周)(?=[一二三四五六日末])")
_PERCENT = regex.compile(r"百分之([\d.零一二三四五六七八九十百点]+)")
_AND_A_HALF = regex.compile("([一二两三四五六七八九十]+)个半")
_ONE_OF = regex.compile(r"(?i)\bone of\b")
_SECOND_HAND = regex.compile(r"(?i)\bsecond[- ]?hand\b")
_CLITIC = regex.compile(r"(?i)(.+?)(n't|'s|'m|'re|'ve|'ll|'d)")
_CLITICS = {"n't": "not", "'s": "'s", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}
_NUMERAL = regex.compile("[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]*")
_DECIMAL = regex.compile(r"[-+]?(?:0|[1-9]\d*)(?:\.\d+)?", regex.A)

_NUMBER_WORDS = (
    {word: value for value, word in enumerate(english.SMALL_NUMBERS.split())}
    | {word: 10 * value for value, word in enumerate(english.TENS.split(), 2)}
    | {word: value for value, word in enumerate(english.ORDINALS.split(), 2)}
)
_SCALES = english.SCALES | chinese.SCALES | {"k": 1000, "bn": 10**9}
_LONGEST = max(map(len, lexicon.CHINESE_WORDS))


def split(text: str) -> list[Piece]:
    text = unicodedata.normalize("NFC", text).translate(_NARROW).translate(_PLAIN)
    if not text.isascii():
        text = _HAN_GAP.sub("", text.translate(lexicon.SIMPLIFIED))
        text = _WEEK.sub(lambda week: "周日" if week[1] or week[2] else "周", text)
        text = _PERCENT.sub(r"\1%", _WEEKDAY.sub(r"\1周", text))
        text = _AND_A_HALF.sub(lambda half: f"{_chinese_number(half[1]).text}.5个", text)
    text = _ONE_OF.sub("among", _SECOND_HAND.sub("used", text))
    pieces: list[Piece] = []
    for match in _PIECES.finditer(text):
        if han := match["han"]:
            _chinese(han, pieces)
        elif number := match["number"]:
            pieces.append(Piece("number", number.replace(",", "").removesuffix(":00")))
            if suffix := match["suffix"]:
                _english(suffix, pieces)
        elif word := match["word"] or match["initials"]:
            for part in _without_clitic(word.replace(".", "")):
                _english(part, pieces)
        elif mark := match["mark"]:
            _english(mark, pieces)
        else:
            pieces.append(Piece("literal", match["code"] or match[0].replace("\ufe0f", "")))
    return pieces


def _without_clitic(word: str) -> Iterator[str]:
    if (word.lower(),) not in lexicon.REWRITES and (match := _CLITIC.fullmatch(word)):
        yield match[1]
        yield _CLITICS[match[2].lower()]
    else:
        yield word


def _english(word: str, pieces: list[Piece]) -> None:
    lower = word.lower()
    # "twenty-five" and "30-day"
    if word != "-" and [piece.kind for piece in pieces[-2:-1]] == ["number"] and pieces[-1].text == "-":
        pieces.pop()
    last = pieces[-1].text if pieces and pieces[-1].kind == "number" else ""
    if last and word in _SCALES and _DECIMAL.fullmatch(last):
        pieces[-1] = _number(Decimal(last) * _SCALES[word])
    elif last and (unit := lexicon.UNITS.get(word) or (len(word) > 3 and lexicon.UNITS.get(lower))):
        pieces.append(Piece("unit", unit))
    elif lower in _NUMBER_WORDS and (lower != "second" or not pieces or pieces[-1].text not in _PER):
        value = _NUMBER_WORDS[lower]
        if last.isdecimal() and last.endswith("0") and 0 < value < (100 if last.endswith("00") else 10):
            pieces[-1] = _number(int(last) + value)
        else:
            pieces.append(_number(value, weak=value == 1))
    elif lower in english.SCALES:
        pieces.append(_number(_SCALES[lower]))
    else:
        pieces.append(Piece("word", word))


_PER = ("per", "every", "each")


def _chinese(run: str, pieces: list[Piece]) -> None:
    at = 0
    while at < len(run):
        ahead = [run[at : at + size] for size in range(min(_LONGEST, len(run) - at), 0, -1)]
        word = next((word for word in ahead if word in lexicon.CHINESE_WORDS), run[at])
        numeral = _NUMERAL.match(run, at)
        last = pieces[-1].text if pieces and pieces[-1].kind == "number" else ""
        unit = next((unit for unit in ahead if unit in lexicon.UNITS), "") if last else ""
        if last and not unit and word in _SCALES and _DECIMAL.fullmatch(last):
            pieces[-1] = _number(Decimal(last) * _SCALES[word])
        elif last and word in ("多", "几", "余"):
            pieces[-1] = Piece("number", f"{last}+")
        elif unit and len(unit) >= len(word) and not (pieces[-1].weak and unit in chinese.CLASSIFIERS):
            word = unit
            pieces.append(Piece("unit", lexicon.UNITS[unit]))
        elif len(word) == 1 and word in chinese.CLASSIFIERS and (last or run[at - 1 : at] in _POINTING):
            pieces.append(Piece("word", word if word in lexicon.RIVALS else "个"))
        elif numeral and (len(word) == 1 or len(numeral[0]) > len(word)):
            word = numeral[0]
            if word[-1] == "千" and run[numeral.end() : numeral.end() + 1] in ("克", "米"):
                word = word[:-1]
            pieces.append(_chinese_number(word))
        else:
            if word in chinese.FAMILIAR and len(ahead) > 1 and run[at + 1] in chinese.SURNAMES:
                word = run[at : at + 2]
            pieces.append(Piece("word", word))
        at += len(word)


_POINTING = ("这", "那", "每", "几", "该")


def _chinese_number(numeral: str) -> Piece:
    if not any(char in chinese.SCALES for char in numeral):
        return Piece("number", "".join(str(chinese.DIGITS[char]) for char in numeral), weak=numeral == "一")
    total = section = digit = 0
    for char in numeral:
        if char in chinese.DIGITS:
            if digit:  # A range, such as 三四十.
                return Piece("number", numeral)
            digit = chinese.DIGITS[char]
        elif (scale := chinese.SCALES[char]) < 10**4:
            section, digit = section + (digit or 1) * scale, 0
        else:
            below = total if total < scale else 0
            total, section, digit = total - below + (below + section + digit) * scale, 0, 0
    # 三千五 is 3,500.
    return _number(total + section + digit * chinese.SCALES.get(numeral[-2:-1], 10) // 10)


def _number(value: Decimal | int, weak: bool = False) -> Piece:
    return Piece("number", f"{Decimal(value).normalize():f}", weak)
