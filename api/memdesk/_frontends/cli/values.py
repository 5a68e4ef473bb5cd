"""Reading the times and the JSON that flags take."""

import json
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

from memdesk import InvalidInputError, Settings
from memdesk_store.limits import check_time


def parse_time(text: str | None, option: str) -> datetime | None:
    """A time with its zone, or a date, which stands for the start of that day in MEMDESK_TIMEZONE."""
    if text is None:
        return None
    try:
        moment = _start_of_day(text, Settings()) or datetime.fromisoformat(text)
    except ValueError:
        raise InvalidInputError(
            f"{option} must be a date such as 2030-05-21, or a time such as 2030-05-21T09:00+02:00."
        ) from None
    return check_time(option, moment)


def parse_range(since: str | None, until: str | None) -> tuple[datetime | None, datetime | None]:
    """The times of --since and --until. A date with no time includes the whole of that day."""
    start = None if since is None else _bound(since, "--since", timedelta())
    end = None if until is None else _bound(until, "--until", timedelta(days=1))
    if start and end and start >= end:
        raise InvalidInputError(f"--since {since} is not before --until {until}, so nothing could match.")
    return start, end


def parse_json(text: str | None, option: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f'{option} must be JSON, such as {{"source": "chat"}}. {error}') from None


def _bound(text: str, option: str, after_a_date: timedelta) -> datetime:
    """Parse one end of a time range. `after_a_date` is added if the text is a date with no time.

    A text with no zone is read in MEMDESK_TIMEZONE, or in local time if that is unset.
    """
    settings = Settings()
    try:
        moment = datetime.fromisoformat(text)
        if _start_of_day(text, settings):
            moment += min(after_a_date, datetime.combine(date.max, time()) - moment)
        if moment.tzinfo:
            return moment
        if "timezone" in settings.model_fields_set:
            return moment.replace(tzinfo=settings.timezone)
        return moment.astimezone()
    except (ValueError, OverflowError):
        raise InvalidInputError(f"{option} must be a date or time, such as 2030-05-21T09:00.") from None


def _start_of_day(text: str, settings: Settings) -> datetime | None:
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time(), settings.timezone)
    return None
