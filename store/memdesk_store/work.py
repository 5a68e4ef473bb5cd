"""Pending work: the review queue, the tidy's cursor, and which scopes need a worker."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from memdesk_store import keys
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store

BEAT = "beat"


class Cursor(NamedTuple):
    """The tidy has seen rows up to `tidied`, and the models up to `judged`, of `latest`, in the scope as
    it was `born`."""

    born: str
    tidied: int
    judged: int
    latest: int


def claim(store: Store, scope: ScopeKeys, batch: int, lease_seconds: float, max_attempts: int) -> list[str]:
    return list(store.run("claim", scope, batch, round(lease_seconds * 1000), max_attempts))


def renew(store: Store, scope: ScopeKeys, ids: list[str], lease_seconds: float) -> None:
    """A row that has been settled meanwhile gets no new lease."""
    until = store.now_ms() + round(lease_seconds * 1000)
    store.call("ZADD", scope["leases"], "XX", "GT", *(part for id in ids for part in (until, id)))


def dead_letters(store: Store, scope: ScopeKeys) -> list[str]:
    return list(store.call("ZRANGE", scope["dead"], 0, -1))


def dead_letter_counts(store: Store) -> dict[str, int]:
    """By the name of each scope that has any."""
    found = store.pipeline([("ZRANGE", key, 0, -1) for key in keys.shard_keys("troubled")])
    scopes = [ScopeKeys(digest) for digests in found for digest in digests]
    names = store.pipeline([("HGET", scope["scopes"], scope.digest) for scope in scopes])
    counts = store.pipeline([("ZCARD", scope["dead"]) for scope in scopes])
    return {name: count for name, count in zip(names, counts, strict=True) if name and count}


def retry_dead_letters(store: Store, scope: ScopeKeys) -> int:
    total = 0
    while retried := store.run("retry", scope):
        total += retried
    return total


def take_due(store: Store, index: str, lease_seconds: float) -> list[str]:
    """The digests of scopes that are due in the "due" or "untidy" index. Idle scopes are not visited.

    They are put off by one lease, so that a backlog is not announced again at every sweep, while a
    lost message still is.
    """
    now = store.now_ms()
    shards = keys.shard_keys(index)
    found = store.pipeline([("ZRANGEBYSCORE", shard, "-inf", now) for shard in shards])
    later = now + round(lease_seconds * 1000)
    due = [(shard, digest) for shard, digests in zip(shards, found, strict=True) for digest in digests]
    store.pipeline([("ZADD", shard, "XX", later, digest) for shard, digest in due])
    return [digest for _, digest in due]


def begin_waking(store: Store, scope: ScopeKeys, seconds: int) -> tuple[str, bool]:
    """The mark of the scope's waiting wake-up, and whether it is new: if so, the caller must send it."""
    mark = os.urandom(8).hex()
    waiting = store.call("SET", scope["waking"], mark, "NX", "GET", "EX", seconds)
    return waiting or mark, not waiting


def end_waking(store: Store, scope: ScopeKeys, mark: str) -> None:
    # Not atomic, and need not be: removing a later mark costs one message more.
    if store.call("GET", scope["waking"]) == mark:
        store.call("DEL", scope["waking"])


def begin_embedding(store: Store, scope: ScopeKeys, lease_seconds: float) -> bool:
    """False if a task has the job already. A second one would embed the same rows."""
    return bool(store.call("SET", scope["embedding"], 1, "NX", "PX", max(round(lease_seconds * 1000), 1)))


def end_embedding(store: Store, scope: ScopeKeys) -> None:
    store.call("DEL", scope["embedding"])


def cursor(store: Store, scope: ScopeKeys, models: str = "") -> Cursor:
    born, *numbers = store.call("HMGET", scope["meta"], "born", "tidied", f"judged:{models}", "seq")
    return Cursor(born or "", *(int(number or 0) for number in numbers))


def advance(
    store: Store, scope: ScopeKeys, born: str, seq: int, lease_seconds: float | None, models: str = ""
) -> None:
    """Without a lease, the scope's tidy is done. With `models`, their cursor moves too."""
    lease_ms = "" if lease_seconds is None else round(lease_seconds * 1000)
    store.run("tidied", scope, born, seq, lease_ms, f"judged:{models}" if models else "tidied")


def last_night(store: Store) -> float | None:
    """The scheduled time, in seconds, of the latest nightly tidy that was begun."""
    night = store.call("HGET", keys.CONTROL, "night")
    return None if night is None else float(night)


def begin_night(store: Store, night: float, *, mark_scopes: bool) -> None:
    # The night is recorded last, so a crash here is made good by the next sweep.
    for shard in keys.shard_keys("scopes") if mark_scopes else ():
        scopes = [ScopeKeys(digest) for digest in store.call("HKEYS", shard)]
        store.pipeline([("ZADD", scope["untidy"], "NX", 0, scope.digest) for scope in scopes])
    store.call("HSET", keys.CONTROL, "night", night)


def announce_worker(store: Store, seconds: int) -> None:
    store.call("SET", keys.WORKERS, 1, "EX", seconds)


def leave_heartbeats(store: Store, parts: Iterable[str]) -> None:
    now = store.now_ms()
    store.pipeline([("HSET", keys.HEARTBEATS, part, now) for part in parts])


def heartbeat_ages(store: Store) -> dict[str, float]:
    """Seconds since a worker of each queue, and beat, was last seen."""
    seen, now = dict(store.scan("HSCAN", keys.HEARTBEATS)), store.now_ms()
    return {part: (now - int(at)) / 1000 for part, at in seen.items()}


def worker_running(store: Store) -> bool:
    return bool(store.call("EXISTS", keys.WORKERS))
