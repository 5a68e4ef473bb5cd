"""Recognises records that their source marks as deleted, archived or no longer valid."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from memdesk._api.importing import names
from memdesk._api.importing.dates import read_time
from memdesk._api.importing.options import Options

_ENDED = {
    "deleted", "archived", "removed", "trashed", "forgotten", "invalid", "invalidated", "superseded",
    "expired", "obsolete", "outdated", "retracted", "inactive",
    "已删除", "已刪除", "删除", "已归档", "归档", "已失效", "失效", "已过期", "作废",
}  # fmt: skip
_STATES = {"state", "status", "memorystatus", "状态", "狀態"}
_ENDED_FLAGS = {prefix + word for word in _ENDED for prefix in ("", "is", "是否")}
_ENDED_FLAGS |= {"delflag", "deleteflag", "deletedflag", "isdel", "isdelete"}
_LIVE_FLAGS = {"active", "isactive", "valid", "isvalid", "islatest", "iscurrent", "有效", "是否有效"}
_END_TIMES = {f"{word}at" for word in _ENDED} | {"validto", "validuntil", "expiresat", "expireat"}
_END_TIMES |= {"删除时间", "失效时间", "过期时间"}
_SUCCESSORS = {"supersededby", "replacedby"}
_YES, _NO = {"true", "1", "1.0", "yes", "y", "t", "是"}, {"false", "0", "0.0", "no", "n", "f", "否"}


def mark_of(fields: Mapping[str, Any], options: Options) -> str | None:
    """The key that marks a record as deleted, archived or no longer valid, if one does."""
    for part in (fields, fields.get("metadata")):
        if isinstance(part, dict):
            for key, name in _marks(tuple(part)):
                if key != options.column and _has_ended(name, part[key], options):
                    return key
    return None


@lru_cache(maxsize=256)
def _marks(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    known = _STATES | _ENDED_FLAGS | _LIVE_FLAGS | _END_TIMES | _SUCCESSORS
    return [(key, name) for key in keys if (name := names.normalise(key)) in known]


def _has_ended(name: str, value: object, options: Options) -> bool:
    word = "" if isinstance(value, list | dict) else str(value).strip().lower()
    if word in names.NO_VALUE:
        return False
    if name in _STATES:
        return word in _ENDED
    if name in _LIVE_FLAGS or word in _NO:
        return name in _LIVE_FLAGS and word in _NO
    if name in _SUCCESSORS or word in _YES:
        return True
    ends = []
    for order in [options.date_order] if options.date_order else ("dmy", "mdy", "ymd"):
        with suppress(ValueError):
            ends.append(read_time(value, order, options.timezone))
    if name in ("validto", "validuntil") and ":" not in word and not word.isdigit():
        ends = [end + timedelta(days=1) for end in ends if end.year < 9999]  # Valid through that whole day.
    # Some databases write their earliest time to mean "never", so a time in 1970 or before is ignored.
    return bool(ends) and all(end.year > 1970 and end <= datetime.now(UTC) for end in ends)
