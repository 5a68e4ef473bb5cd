"""Pending work: the review queue, the tidy's cursor, whose turn it is, and which scopes need a worker."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from memdesk_store import keys
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store

BEAT, SWEEP = "beat", "sweep"
_SIZES_A_SCRIPT = 1_000


class Unfinished(NamedTuple):
    """A batch that the tidy began and did not finish, as its `first` and `last` sequence numbers.

    `attempts` counts the unfinished attempts on the row at `first`. It is 0 if the batch is being taken row
    by row and the previous row was finished.
    """

    first: int = 0
    last: int = 0
    attempts: int = 0


class Cursor(NamedTuple):
    """How far a scope has been tidied, in sequence numbers.

    The rules have seen the rows up to `tidied`, the models have seen those up to `judged`, and `latest` is
    the newest row. `born` is when the scope was created, which shows later whether it has been erased since.
    """

    born: str
    tidied: int
    judged: int
    latest: int


def claim(store: Store, scope: ScopeKeys, batch: int, lease_seconds: float, max_attempts: int) -> list[str]:
    return list(store.run("claim", scope, batch, round(lease_seconds * 1000), max_attempts))


def renew(store: Store, scope: ScopeKeys, ids: list[str], lease_seconds: float) -> None:
    """Extend these rows' leases. A row that has been settled meanwhile gets no new one."""
    until = store.now_ms() + round(lease_seconds * 1000)
    store.call("ZADD", scope["leases"], "XX", "GT", *(part for id in ids for part in (until, id)))


def hand_back(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> None:
    """Release leased rows whose review was not begun. They keep their place and lose no attempt."""
    if ids:
        store.run("hand_back", scope, *ids)


def sizes(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> list[int]:
    """The size in bytes of each row's text, found without reading the text."""
    starts = range(0, len(ids), _SIZES_A_SCRIPT)
    return [size for at in starts for size in store.run("sizes", scope, *ids[at : at + _SIZES_A_SCRIPT])]


def fitting(store: Store, scope: ScopeKeys, ids: Sequence[str], max_bytes: int) -> int:
    """How many of these rows, from the first, fit in this many bytes. The first always does."""
    if len(ids) < 2:
        return len(ids)
    return max(sum(total <= max_bytes for total in accumulate(sizes(store, scope, ids))), 1)


def give_up(store: Store, scope: ScopeKeys, id: str, run_id: str) -> None:
    store.run("give_up", scope, id, run_id)


def dead_letters(store: Store, scope: ScopeKeys) -> list[str]:
    return list(store.call("ZRANGE", scope["dead"], 0, -1))


def dead_letter_counts(store: Store) -> dict[str, int]:
    """The number of dead letters in each scope that has any, by the scope's name."""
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


def take_due(
    store: Store, index: str, lease_seconds: float, waiting: Callable[[], int] | None = None
) -> list[str]:
    """The digests of the scopes that are due in `index`, across all shards. Idle scopes are not visited.

    Each is then postponed by one lease, so that a backlog is not announced again at every sweep, while a
    scope whose task was lost still is. `waiting` counts the tasks in the broker's queue. If it is given, a
    scope is announced again only while there are fewer tasks than scopes in the index. A scope that is due at
    time 0 has not been announced yet, and is always returned.
    """
    now = store.now_ms()
    shards = keys.shard_keys(index)
    found = store.pipeline([("ZRANGEBYSCORE", shard, "-inf", now, "WITHSCORES") for shard in shards])
    due = sorted(
        (float(at), shard, digest)
        for shard, flat in zip(shards, found, strict=True)
        for digest, at in zip(flat[::2], flat[1::2], strict=True)
    )
    if waiting and (new := sum(at == 0 for at, _, _ in due)) < len(due):
        room = sum(store.pipeline([("ZCARD", shard) for shard in shards])) - waiting()
        due = due[: max(new, room)]
    later = now + round(lease_seconds * 1000)
    store.pipeline([("ZADD", shard, "XX", later, digest) for _, shard, digest in due])
    return [digest for _, _, digest in due]


def keep_due_for_expiry(store: Store, scope: ScopeKeys) -> None:
    """Make sure that a scope which `take_due` postponed is still due when its next TTL ends."""
    if first := store.call("ZRANGE", scope["expiry"], 0, 0, "WITHSCORES"):
        store.call("ZADD", scope["due"], "XX", "LT", first[1], scope.digest)


def begin_turn(
    store: Store, scope: ScopeKeys, job: str, mark: str, lease_seconds: float, *, renewal: bool = False
) -> bool:
    """Take a scope's turn, the lock that lets one task at a time do a job there. `job` names its key.

    Returns False if another task has the turn. That task is then asked to schedule one more.
    """
    lease_ms = max(round(lease_seconds * 1000), 1)
    return bool(store.run("turn_begin", scope, scope[job], mark, lease_ms, int(renewal)))


def end_turn(store: Store, scope: ScopeKeys, job: str, mark: str) -> bool:
    """Release the turn, and return whether another was asked for during it."""
    return bool(store.run("turn_end", scope, scope[job], mark))


def begin_waking(store: Store, scope: ScopeKeys, mark: str, seconds: int, again: bool) -> str | None:
    """Return the mark with which the caller must send a wake-up, or None if it must send none.

    A mark is the id of a wake-up. The given one is used unless a wake-up is already waiting, in which case
    `again` returns that one's mark so that it can be repeated.
    """
    found: str | None = store.run("wake", scope, mark, seconds, int(again))
    return found


def end_waking(store: Store, scope: ScopeKeys, mark: str) -> str:
    """Clear the waiting wake-up if it has this mark. If a different one is waiting, return its mark."""
    # This need not be atomic: removing a later mark by mistake only costs one more message.
    if (waiting := store.call("GET", scope["waking"])) != mark:
        return waiting or ""
    store.call("DEL", scope["waking"])
    return ""


def begin_embedding(store: Store, scope: ScopeKeys, lease_seconds: float, waiting: Callable[[], int]) -> bool:
    """Whether the caller must send a task to embed the scope's rows, because none is under way.

    An overdue task is taken to be lost if `waiting` counts no tasks in the broker's queue.
    """
    lease_ms = round(lease_seconds * 1000)
    answer = store.run("embedding", scope, lease_ms, 0)
    if answer == "overdue" and not waiting():
        answer = store.run("embedding", scope, lease_ms, 1)
    return bool(answer == "send")


def end_embedding(store: Store, scope: ScopeKeys) -> None:
    store.call("DEL", scope["embedding"])


def make_due(store: Store, scope: ScopeKeys, seconds: float) -> None:
    """Have a sweep wake a worker for the scope after this long, unless it is due sooner."""
    store.call("ZADD", scope["due"], "LT", store.now_ms() + round(seconds * 1000), scope.digest)


def cursor(store: Store, scope: ScopeKeys, models: str = "") -> Cursor:
    born, *numbers = store.call("HMGET", scope["meta"], "born", "tidied", f"judged:{models}", "seq")
    return Cursor(born or "", *(int(number or 0) for number in numbers))


def unfinished(store: Store, scope: ScopeKeys) -> Unfinished:
    return Unfinished(*map(int, (store.call("HGET", scope["meta"], "unfinished") or "").split()))


def advance(
    store: Store,
    scope: ScopeKeys,
    born: str,
    seq: int,
    lease_seconds: float | None,
    models: str = "",
    batch: Unfinished | None = None,
) -> None:
    """Move the tidy's cursor to `seq` and renew its lease. With no lease, the scope's tidy is marked done.

    With `models`, their cursor moves too. A `batch` is recorded as the unfinished one, and an empty batch
    clears that record.
    """
    lease_ms = "" if lease_seconds is None else round(lease_seconds * 1000)
    noted = [] if batch is None else [" ".join(map(str, batch)) if batch.last else ""]
    store.run("tidied", scope, born, seq, lease_ms, f"judged:{models}" if models else "tidied", *noted)


def last_night(store: Store) -> float | None:
    """The scheduled time, in seconds, of the latest nightly tidy that was begun."""
    night = store.call("HGET", keys.CONTROL, "night")
    return None if night is None else float(night)


def begin_night(store: Store, night: float, *, mark_scopes: bool) -> None:
    # The night is recorded last, so that after a crash here the next sweep starts it again.
    for shard in keys.shard_keys("scopes") if mark_scopes else ():
        scopes = [ScopeKeys(digest) for digest in store.call("HKEYS", shard)]
        store.pipeline([("ZADD", scope["untidy"], "NX", 0, scope.digest) for scope in scopes])
    store.call("HSET", keys.CONTROL, "night", night)


def end_night(store: Store, scope: ScopeKeys) -> None:
    store.run("night_ended", scope)


def announce_worker(store: Store, seconds: int) -> None:
    store.call("SET", keys.WORKERS, 1, "EX", seconds)


def leave_heartbeats(store: Store, parts: Iterable[str]) -> None:
    now = store.now_ms()
    store.pipeline([("HSET", keys.HEARTBEATS, part, now) for part in parts])


def heartbeat_ages(store: Store) -> dict[str, float]:
    """Seconds since a worker of each queue, beat, and a sweep were last seen."""
    seen, now = dict(store.scan("HSCAN", keys.HEARTBEATS)), store.now_ms()
    return {part: (now - int(at)) / 1000 for part, at in seen.items()}


def worker_running(store: Store, queue: str) -> bool:
    """Whether a worker of this queue was seen in the last minute."""
    seen, (now, _) = store.pipeline([("HGET", keys.HEARTBEATS, queue), ("TIME",)])
    return seen is not None and int(now) - int(seen) / 1000 < 60
