"""Rows that are the versions of a key. The highest version is the key's value.

An id is `keyed:<digest of the key>:<version>`. `lua/lib/keyed.lua` lists such ids in a lexical set as rows
are stored and erased, so a restore rebuilds the set. Erasing a version also erases the versions before it.
"""

import os
import re
from collections.abc import Mapping, Sequence
from time import time_ns

from memdesk_store.connection import Command
from memdesk_store.keys import ScopeKeys, digest
from memdesk_store.store import Store

_ID = re.compile(r"keyed:[A-Za-z0-9_-]{22}:[0-9a-fA-F]{24}")
_TIME_DIGITS = 14
_PAGE = 2_000


def is_keyed(id: str) -> bool:
    return _ID.fullmatch(id) is not None


def stem_for(key: str) -> str:
    """What the ids of this key's versions begin with."""
    return f"keyed:{digest(key)}:"


def stem_of(id: str) -> str:
    return id[: id.rfind(":") + 1]


def version_of(id: str) -> str:
    return id.rpartition(":")[2]


def next_id(stem: str, current: str | None) -> str:
    """The time in microseconds, but after the current version whatever this clock says; then random bits."""
    after = int(version_of(current)[:_TIME_DIGITS], 16) if current else 0
    return f"{stem}{max(time_ns() // 1000, after + 1):0{_TIME_DIGITS}x}{os.urandom(5).hex()}"


def current(store: Store, scope: ScopeKeys, stems: Sequence[str]) -> list[str]:
    """The id of the highest version of each of these keys that has one."""
    return [id for found in store.pipeline([_highest(scope, stem, 0) for stem in stems]) for id in found]


def previous(store: Store, scope: ScopeKeys, stem: str) -> str | None:
    found: list[str] = store.call(*_highest(scope, stem, 1))
    return found[0] if found else None


def every_current(store: Store, scope: ScopeKeys) -> list[str]:
    """The id of each key's highest version. A key that is overwritten meanwhile is not missed."""
    found: dict[str, str] = {}
    start = "-"
    while True:
        page = store.call("ZRANGEBYLEX", scope["keyed"], start, "+", "LIMIT", 0, _PAGE)
        found.update((stem_of(id), id) for id in page)
        if len(page) < _PAGE:
            return list(found.values())
        start = f"({page[-1]}"


def any_in(store: Store, scope: ScopeKeys) -> bool:
    return bool(store.call("EXISTS", scope["keyed"]))


def renew(store: Store, scope: ScopeKeys, ttls: Mapping[str, float]) -> None:
    """Begin the TTL of each of these rows again. They are in seconds."""
    store.run("renew", scope, *(part for id, ttl in ttls.items() for part in (id, round(ttl * 1000))))


def _highest(scope: ScopeKeys, stem: str, skip: int) -> Command:
    return ("ZREVRANGEBYLEX", scope["keyed"], f"({stem}~", f"[{stem}", "LIMIT", skip, 1)
