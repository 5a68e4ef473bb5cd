"""Removing the audit entries, and the traces of erased rows, that are older than the retention period."""

from collections.abc import Iterable
from itertools import islice

from memdesk_store import keys
from memdesk_store.connection import Argument
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store

_BATCH = 200


def trim_scope(store: Store, scope: ScopeKeys, days: float) -> Iterable[None]:
    """Trim one scope. It yields after each step that removed something, so that a worker can stop there."""
    cutoff = _cutoff(store, days)
    while store.run("trim_audit", scope, cutoff):
        yield
    yield from _in_batches(store, scope, "trim_tombstones", (), _members(store, "HSCAN", scope["erased"]))
    for key in (scope["versions"], scope["runs"]):
        yield from _in_batches(store, scope, "trim_links", (key,), _members(store, "ZSCAN", key))
    yield from _trim_times(store, scope, scope["erased_prints"], cutoff)


def trim_shards(store: Store, days: float) -> None:
    """Remove the old records of when a scope, or an id that was never stored, was forgotten."""
    cutoff = _cutoff(store, days)
    for shard in range(keys.SHARDS):
        anywhere = ScopeKeys.of_shard(shard)
        for name in ("wiped", "unseen"):
            list(_trim_times(store, anywhere, anywhere[name], cutoff))


def _cutoff(store: Store, days: float) -> int:
    return max(1, store.now_ms() - round(days * 86_400_000))


def _members(store: Store, command: str, key: str) -> Iterable[str]:
    return (member for member, _ in store.scan(command, key))


def _trim_times(store: Store, scope: ScopeKeys, key: str, cutoff: int) -> Iterable[None]:
    old = (field for field, time in store.scan("HSCAN", key) if float(time) < cutoff)
    return _in_batches(store, scope, "trim_times", (key, cutoff), old)


def _in_batches(
    store: Store, scope: ScopeKeys, script: str, first: tuple[Argument, ...], items: Iterable[str]
) -> Iterable[None]:
    remaining = iter(items)
    while batch := list(islice(remaining, _BATCH)):
        if store.run(script, scope, *first, *batch):
            yield
