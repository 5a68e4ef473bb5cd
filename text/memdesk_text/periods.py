"""The stretches of calendar time that a query names. Weeks start on Monday, and seasons are northern.

Each language has a table of patterns, whose groups are the fields of a phrase:

- `year`, or a `unit` and how many of them `back` from the current one, gives a stretch. Without either, it is
  the latest that has begun or, with `ended`, that is over.
- `half`, `quarter`, `season`, `month`, `day` and `weekday` narrow it, and then `third` or `week` does.
  `to_month` and `to_day` end a short range, as in "May 8-10".
- `ago` and `past` measure a `count` of the `unit` from today.
- `lead` is the preposition. `skip` marks a phrase that recurs or is still to come.
"""

import re
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from types import ModuleType
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memdesk_text.chinese import periods as chinese
from memdesk_text.english import periods as english

MAX_CHARACTERS = 2_000
MAX_PERIODS = 8

_HINT = re.compile(f"{english.HINT}|{chinese.HINT}").search
_FOLDED = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | chinese.SIMPLIFIED
_FOLDED |= {ord(space): ord(" ") for space in "\t\r\n\xa0\u3000"}
_DAY = timedelta(1)
_MONTHS = {"month": 1, "season": 3, "quarter": 3, "half": 6, "year": 12}

_Fields = dict[str, str]
_Stretch = tuple[date, date]


class Period(NamedTuple):
    """The days `first` to `last`, inclusive. Its words and their preposition span `start` to `end`."""

    first: date
    last: date
    start: int
    end: int


class _Phrase(NamedTuple):
    """One match of a language's patterns: a whole period, or one end of a range."""

    start: int
    end: int
    fields: _Fields
    # An uncertain phrase, such as "May" or "2023" alone, counts only as an end of a range.
    certain: bool
    language: ModuleType


def periods(text: str, today: date) -> list[Period]:
    """The first few periods of the text, in order of position. Their words never overlap."""
    if not _HINT(text[:MAX_CHARACTERS].lower()):
        return []
    text = text[:MAX_CHARACTERS].translate(_FOLDED)
    found: list[Period] = []
    phrases = _phrases(text)
    while phrases and len(found) < MAX_PERIODS:
        left = phrases.pop(0)
        right = phrases.pop(0) if phrases and _is_range(text, left, phrases[0]) else left
        if (left.certain or right is not left) and "skip" not in left.fields | right.fields:
            with suppress(ValueError, OverflowError):  # There is no such date.
                first, last = _range(left.fields, right.fields, today)
                if first <= last:
                    found.append(Period(first, last, left.start, right.end))
    return found


@cache
def _patterns(language: ModuleType) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.ASCII | re.IGNORECASE) for pattern in language.PATTERNS]


def _phrases(text: str) -> list[_Phrase]:
    """The phrases that name a time. Where matches overlap, the leftmost wins, and then the longest."""
    languages = (english,) if text.isascii() else (english, chinese)
    matches = [(m, each) for each in languages for p in _patterns(each) for m in p.finditer(text)]
    phrases: list[_Phrase] = []
    for match, language in sorted(matches, key=lambda pair: (pair[0].start(), -pair[0].end())):
        if not phrases or match.start() >= phrases[-1].end:
            phrases.append(
                _Phrase(*match.span(), language.fields(match), language.is_certain(match), language)
            )
    return phrases


def _is_range(text: str, left: _Phrase, right: _Phrase) -> bool:
    link = (text[left.end : right.start] + right.fields.get("lead", "")).strip().lower()
    # In "I gave it last week to June", the ends are not of one kind.
    alike = bool(left.fields.keys() & right.fields.keys() & {"year", "month", "season", "quarter", "half"})
    if not (alike or (left.certain and right.certain)):
        return False
    return bool(left.language.joins(left.fields.get("lead", ""), link, left.certain or right.certain))


def _range(left: _Fields, right: _Fields, today: date) -> _Stretch:
    """The days from one phrase to another. An end without a year or week is put nearest to the other."""
    if left is right:
        return _stretch(left, today)
    if not _is_anchored(right):
        first = _stretch(left, today)[0]
        return first, _nearest(right, first, forward=True)[1]
    last = _stretch(right, today)[1]
    return _stretch(left, today if _is_anchored(left) else last)[0], last


def _is_anchored(said: _Fields) -> bool:
    return not said.keys().isdisjoint(("year", "unit", "ended"))


def _stretch(said: _Fields, today: date) -> _Stretch:
    if "ago" in said or "past" in said:
        then = today - _length(said["unit"]) * int(said.get("count", 1))
        if "past" in said:
            return then, today
        # People round more the further back they look.
        margin = max((today - (today - _length(said["unit"]))) / 2 + _DAY / 2, (today - then) / 8)
        return then - margin, min(then + margin, today)
    if "year" in said:
        return _narrowed(said, date(int(said["year"]), 1, 1), "year")
    if "unit" not in said:
        return _nearest(said, today)
    # In January and February, this winter is the one that began last year.
    back = int(said["back"]) or int(said.get("season") == "4" and today.month < 3)
    return _narrowed(said, today - _length(said["unit"]) * back, said["unit"])


def _nearest(said: _Fields, day: date, forward: bool = False) -> _Stretch:
    unit = "week" if "weekday" in said else "year"
    for step in range(-1, 9):  # Leap days are up to eight years apart.
        with suppress(ValueError):
            first, last = _narrowed(said, day + _length(unit) * (step if forward else -step), unit)
            if last >= day if forward else last < day if "ended" in said else first <= day:
                return first, last
    raise ValueError("no such date")


def _length(unit: str) -> relativedelta:
    if unit in _MONTHS:
        return relativedelta(months=_MONTHS[unit])
    return relativedelta(days=1 if unit == "day" else 7)


def _narrowed(said: _Fields, day: date, unit: str) -> _Stretch:
    """What the phrase names within the unit that holds the day."""
    n = {field: int(value) for field, value in said.items() if value.isdecimal()}
    for smaller in ("half", "quarter", "season", "month"):
        if smaller in n:
            month = (n[smaller] - 1) * _MONTHS[smaller] + (3 if smaller == "season" else 1)
            day, unit = date(day.year, month, 1), smaller
    if "day" in n:
        return day.replace(day=n["day"]), day.replace(day=n.get("to_day", n["day"]))
    if "weekday" in n:
        day, unit = day + _DAY * (n["weekday"] - day.isoweekday()), "day"
    if unit in ("week", "weekend"):
        day -= _DAY * day.weekday()
    elif unit in _MONTHS and unit != "season":
        day = date(day.year, day.month - (day.month - 1) % _MONTHS[unit], 1)
    last = (day.replace(month=n["to_month"]) if "to_month" in n else day) + _length(unit) - _DAY
    if unit == "weekend":
        return last - _DAY, last
    if "week" in said:
        first = day + _DAY * 7 * (n["week"] - 1) if "week" in n else last - _DAY * 6
        return first, min(first + _DAY * 6, last)
    if "third" in n and unit != "day":
        months = _MONTHS.get(unit, 0) // 3
        size = relativedelta(months=months) if months else relativedelta(days=10 if unit == "month" else 2)
        return day + size * (n["third"] - 1), last if n["third"] == 3 else day + size * n["third"] - _DAY
    return day, last
