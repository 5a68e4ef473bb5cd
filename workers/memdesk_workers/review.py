"""Review: settle the rows that the gate queued."""

from time import monotonic

from memdesk_recall import index
from memdesk_recall.vectors import Vectors
from memdesk_store import edits, work
from memdesk_store.keys import ScopeKeys
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.examine import examine

BATCH = 50


def review(
    store: Store,
    settings: Settings,
    scope: ScopeKeys,
    seconds: float = float("inf"),
    vectors: Vectors | None = None,
) -> tuple[int, bool]:
    """Index and review for about this long. Returns the rows taken, and whether more may be waiting.

    An error leaves its batch leased. When the lease ends, each row is tried again alone.
    """
    stop, taken = monotonic() + seconds, 0
    edits.expire(store, scope)
    # The index comes first, so that no lease runs out while it is built.
    while not index.catch_up(store, scope, stop - monotonic()).has_work:
        if not (ids := work.claim(store, scope, BATCH, settings.lease_seconds, settings.max_attempts)):
            return taken, False
        examine(store, scope, ids, vectors=vectors)
        taken += len(ids)
        if monotonic() > stop:
            break
    return taken, True
