"""The rows that a model would not embed. They are found by keywords, and offered to it again later."""

from memdesk_store.keys import ScopeKeys, refused_key
from memdesk_store.store import Store

# Less than a day, so that each nightly tidy tries them.
_RETRY_MS = 12 * 3600 * 1000


def due(store: Store, scope: ScopeKeys, model: str, limit: int) -> list[str]:
    """The ids of active rows that were last refused long enough ago."""
    if not store.call("EXISTS", key := refused_key(scope, model)):
        return []
    ids = store.call("ZRANGEBYSCORE", key, "-inf", store.now_ms() - _RETRY_MS)
    return _active(store, scope, ids)[:limit]


def make_due(store: Store, scope: ScopeKeys, model: str) -> None:
    key = refused_key(scope, model)
    store.pipeline([("ZADD", key, "XX", 0, id) for id in store.call("ZRANGE", key, 0, -1)])


def listed(store: Store, scope: ScopeKeys, model: str) -> list[str]:
    """The ids of the active rows that the model has refused."""
    return _active(store, scope, store.call("ZRANGE", refused_key(scope, model), 0, -1))


def _active(store: Store, scope: ScopeKeys, ids: list[str]) -> list[str]:
    seqs = store.pipeline([("ZSCORE", scope["active"], id) for id in ids])
    return [id for id, seq in zip(ids, seqs, strict=True) if seq is not None]
