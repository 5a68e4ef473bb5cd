"""Parses times as people and programs write them. It never guesses which number is the day or the month."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import combinations
from typing import get_args

from dateutil import parser

from memdesk._api.importing.options import DateOrder, Place
from memdesk_store.errors import InvalidInputError

_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
_LONGEST = 100
_NUMERIC = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)", re.ASCII).search
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?", re.ASCII).fullmatch
_YEAR_FIRST = re.compile(r"\d{4}[/.-] ?\d").match
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE).search
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(\d{4}) ?年 ?(\d+) ?月 ?(\d+) ?[日号]?", r"\1-\2-\3 "),
        (r"(?:星期|周)[一二三四五六日天]", " "),
        (r"(\d+)[时点](\d+)分(\d+)秒", r"\1:\2:\3"),
        (r"(\d+)[时点](\d+)分?", r"\1:\2"),
        (r"(\d+)[时点]", r"\1:00"),
        (r"(?:上午|凌晨|早上) ?([\d:]+)", r" \1 AM"),
        (r"(?:下午|晚上) ?([\d:]+)", r" \1 PM"),
        # dateutil reads GMT+8 as POSIX does, as eight hours behind UTC. People and JavaScript mean eight
        # hours ahead, so only the offset is kept.
        (r"(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?", r" \1"),
    )
]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
# dateutil takes missing parts of a date from a default. A date is complete only if it parses to the same
# value with both of these defaults.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001


class OrderSurvey:
    """Finds the one order of day, month and year that suits all of a file's dates."""

    def __init__(self) -> None:
        self._possible = set(_ORDERS)
        self._disputes: dict[tuple[DateOrder, DateOrder], tuple[Place, str]] = {}

    def see(self, place: Place, value: object) -> None:
        if isinstance(value, str) and (found := _numeric(_plain(value))) and (readings := _readings(found)):
            self._possible &= readings.keys()
            for a, b in combinations(readings, 2):
                if readings[a] != readings[b]:
                    self._disputes.setdefault((a, b), (place, found[0]))

    def order(self) -> DateOrder | None:
        """The order to read the dates in, or None if no single order suits them all and none is ambiguous.

        Raises InvalidInputError if a date is ambiguous and the other dates do not settle the order.
        """
        if len(self._possible) == 1:
            return next(iter(self._possible))
        for (a, b), (place, spelling) in self._disputes.items():
            if not self._possible or {a, b} <= self._possible:
                raise InvalidInputError(
                    f"{place}: the date {spelling} can be read in more than one way, so nothing was "
                    f"imported. Give the order of day, month and year: --date-order {a} or --date-order {b}."
                )
        return min(self._possible, default=None)


def read_time(value: object, order: DateOrder | None, zone: tzinfo) -> datetime:
    """Parse a time and return it in UTC, or raise ValueError. A time that names no zone is in `zone`."""
    try:
        moment = _parse(_plain(str(value)), order)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except _ZoneError:
        raise ValueError("names its time zone by an abbreviation; write an offset, such as +08:00") from None
    except (ValueError, ArithmeticError):
        wanted = f", or one in {order} order" if order else ""
        raise ValueError(f"is not a whole date, such as 2025-03-14 or 2025-03-14 09:30{wanted}") from None


class _ZoneError(Exception):
    """The time names its zone by an abbreviation. Those are ambiguous: CST stands for three zones."""


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text[: _LONGEST + 1]).strip()


def _parse(text: str, order: DateOrder | None) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError
    if _NUMBER(text):
        return _from_number(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if found := _numeric(text):
        readings = _readings(found)
        days = {day for its_order, day in readings.items() if order in (None, its_order)}
        (day,) = days
        text = f"{day.isoformat()} {text.replace(found[0], '', 1)}"
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    if not _YEAR_FIRST(text) and not _MONTH_NAME(text):
        raise ValueError  # Which number is the month could only be guessed.
    first, second = (parser.parse(text, default=default, tzinfos=_offset) for default in _DEFAULTS)
    if first != second:
        raise ValueError
    return first


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise _ZoneError
    return seconds


def _from_number(text: str) -> datetime:
    whole, _, fraction = text.replace(",", ".").partition(".")
    match len(whole):
        case 5:
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(f"{whole}.{fraction}") * 86_400))
        case 8 | 12 | 14 if whole.startswith(("19", "20")):
            return datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}")
        case 9 | 10 | 12 | 13 | 16 | 19:  # Unix time in seconds, ms, microseconds or nanoseconds
            places = (len(whole) - 8) // 3 * 3
            return _EPOCH + timedelta(microseconds=int(whole + fraction.ljust(6, "0")[:6]) // 10**places)
    raise ValueError


def _numeric(text: str) -> re.Match[str] | None:
    found = _NUMERIC(text)
    return found if found and not text[: found.start()][-1:].isdigit() and not _YEAR_FIRST(text) else None


def _readings(found: re.Match[str]) -> dict[DateOrder, date]:
    readings = {}
    for order in _ORDERS:
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
        year = int(parts["y"])
        if len(parts["y"]) == 2:
            year += 1900 if year > 68 else 2000
        if len(parts["y"]) > 1:
            with suppress(ValueError):
                readings[order] = date(year, int(parts["m"]), int(parts["d"]))
    return readings
