"""Undoing and erasing."""

from math import inf
from time import monotonic

from memdesk_store.keys import SCOPE_KEYS, ScopeKeys
from memdesk_store.models import Forgotten
from memdesk_store.store import Store
from memdesk_store.writes import age_ms


def revert(store: Store, scope: ScopeKeys, id: str) -> str:
    """Returns the id of the row that came back."""
    return str(store.run("revert", scope, id))


def revert_run(store: Store, scope: ScopeKeys, run_id: str) -> list[str] | None:
    """Undo the merges of one tidy that still stand. None if that run merged nothing here."""
    prefix = f"{run_id}\n".encode()
    members = store.call("ZRANGEBYLEX", scope["runs"], b"[" + prefix, b"(" + prefix + b"\xff")
    ids = [member.partition("\n")[2] for member in members]
    return [id for id in ids if store.run("revert", scope, id, run_id)] if ids else None


def forget(store: Store, scope: ScopeKeys, id: str, fp: str = "", at: int | None = None) -> Forgotten:
    """`fp` and `at`, in microseconds, come with a forget that waited in the spool."""
    erased: list[str] = []
    while True:
        done, ids, kept = store.run("forget", scope, id, *(() if at is None else (fp, at, age_ms(at))))
        erased += ids
        if done:
            return Forgotten(erased=erased, kept=kept)


def forgotten_with(store: Store, scope: ScopeKeys, id: str) -> list[str]:
    """A row for each other text that `forget` would erase."""
    return list(store.run("forget", scope, id, "", "", "", "preview"))


def discard(store: Store, scope: ScopeKeys, id: str) -> None:
    store.run("discard", scope, id)


def forget_scope(store: Store, scope: ScopeKeys, had_spool: bool) -> int:
    return int(store.run("wipe", scope, int(had_spool), *(scope[name] for name in SCOPE_KEYS)))


def expire(store: Store, scope: ScopeKeys, deadline: float | None = None, *, seconds: float = inf) -> bool:
    """Erase what has outlived its TTL. Every read does this first, so a TTL holds with no worker running.

    It stops after about `seconds`, and returns whether more may be waiting.
    """
    stop, more = monotonic() + seconds, store.run("expiring", scope, deadline=deadline)
    while more and (more := store.run("expire", scope, deadline=deadline)) and monotonic() < stop:
        pass
    return bool(more)
