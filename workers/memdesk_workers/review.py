"""Review: settle the rows that the gate queued."""

from time import monotonic

from memdesk_store import edits, work
from memdesk_store.keys import ScopeKeys
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.examine import examine

BATCH = 50


def review(
    store: Store, settings: Settings, scope: ScopeKeys, seconds: float = float("inf")
) -> tuple[int, bool]:
    """Work on the queue for about this long. Returns the rows taken, and whether more may be waiting.

    An error leaves its batch leased. When the lease ends, each row is tried again alone.
    """
    stop, taken = monotonic() + seconds, 0
    edits.expire(store, scope)
    while ids := work.claim(store, scope, BATCH, settings.lease_seconds, settings.max_attempts):
        examine(store, scope, ids)
        taken += len(ids)
        if monotonic() > stop:
            return taken, True
    return taken, False
