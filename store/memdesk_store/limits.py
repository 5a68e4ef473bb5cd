"""Stated limits, and the checks that every public argument passes before anything is changed."""

import re
from contextlib import suppress
from datetime import datetime

from memdesk_store.errors import InvalidInputError

MAX_TEXT_BYTES = 1_048_576
MAX_METADATA_BYTES = 262_144
MAX_DESK_ITEM_BYTES = 8_388_608
# The deepest nesting that pydantic can write in a result (metadata) and read in a prompt (a message).
MAX_METADATA_DEPTH = 255
MAX_MESSAGE_DEPTH = 199
MAX_SCOPE_CHARS = 1_000
MAX_ID_CHARS = 200
MAX_TAGS = 100
MAX_TAG_CHARS = 200
MAX_MESSAGES = 10_000
MAX_SPEAKER_CHARS = 200
MAX_SEARCH_SCOPES = 20
MAX_TOKENS = 1_000_000_000
MAX_TTL_SECONDS = 100 * 365 * 86_400

RECENT_ROWS = 100
LATENCY_BOUNDS_MS = (0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 150, 250)
MAX_PROPOSALS = 200
# A script walks through a group's distinct texts, so they are limited. It never walks the copies.
MAX_GROUP_TEXTS = 200

# Scripts join ids with a newline, and a control character in an id would also garble a terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_VISIBLE = re.compile(r"[^\s\u200b-\u200d\u2060\ufeff]")


def is_visible(text: str) -> bool:
    return bool(_VISIBLE.search(text))


def utf8_size(text: str) -> int:
    """Raises ValueError for a string that UTF-8 cannot hold."""
    if text.isascii():
        return len(text)
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        raise ValueError(f"holds a lone surrogate at character {error.start}") from None


def check_string(name: str, value: object, max_chars: int) -> str:
    if not isinstance(value, str):
        raise InvalidInputError(f"{name}: must be a string, not {type(value).__name__}")
    if not 0 < len(value) <= max_chars:
        raise InvalidInputError(f"{name}: must have 1 to {max_chars:,} characters")
    try:
        utf8_size(value)
    except ValueError as error:
        raise InvalidInputError(f"{name}: {error}") from None
    return value


def check_text(name: str, value: object, max_bytes: int, *, blank: bool = False) -> str:
    if isinstance(value, str) and not blank and not value[: max_bytes + 1].strip():
        raise InvalidInputError(f"{name}: is empty or blank")
    if isinstance(value, str) and len(value) > max_bytes:
        raise InvalidInputError(f"{name}: is over the limit of {max_bytes:,} bytes")
    text = "" if value == "" else check_string(name, value, max_bytes)
    if utf8_size(text) > max_bytes:
        raise InvalidInputError(f"{name}: is over the limit of {max_bytes:,} bytes")
    return text


def check_scope(scope: object) -> str:
    return check_string("scope", scope, MAX_SCOPE_CHARS)


def check_scopes(scope: object) -> list[str]:
    """Check one scope or a list of them, and return a list without repeats."""
    if not isinstance(scope, list | tuple | set | frozenset):
        return [check_scope(scope)]
    if not 0 < len(scope) <= MAX_SEARCH_SCOPES:
        raise InvalidInputError(f"scope: a list must have 1 to {MAX_SEARCH_SCOPES} scopes")
    return list(dict.fromkeys(map(check_scope, scope)))


def check_session(session: object) -> str:
    return check_string("session", session, MAX_SCOPE_CHARS)


def zoned_time(moment: object) -> datetime:
    """Return a datetime, given one or an ISO 8601 string. Raises ValueError, as for a missing time zone."""
    if isinstance(moment, str):
        with suppress(ValueError):
            moment = datetime.fromisoformat(moment)
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise ValueError("must be a datetime with a time zone, such as 2026-05-08T14:00:00Z")
    if not 1 < moment.year < 9999:
        raise ValueError("must be in the years 2 to 9998")
    return moment


def check_time(name: str, moment: object) -> datetime:
    try:
        return zoned_time(moment)
    except ValueError as error:
        raise InvalidInputError(f"{name}: {error}") from None


def check_query(query: object) -> str:
    text = check_string("query", query, MAX_TEXT_BYTES)
    if text.isspace():
        raise InvalidInputError("query: is blank")
    return text


def check_id(value: object, name: str = "id") -> str:
    text = check_string(name, value, MAX_ID_CHARS)
    if _CONTROL.search(text):
        raise InvalidInputError(f"{name}: must not hold control characters")
    return text


def check_count(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise InvalidInputError(f"{name}: must be a whole number from {least:,} to {most:,}")
    return value


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InvalidInputError(f"{name}: must be True or False")
    return value
