"""Review: settle the rows that the gate queued."""

from functools import partial
from time import monotonic

from memdesk_recall import index
from memdesk_recall.vectors import Vectors
from memdesk_store import upkeep, work
from memdesk_store.keys import ScopeKeys
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.examine import examine
from memdesk_workers.judge.court import Court
from memdesk_workers.leases import renewing

BATCH = 50
# Review embeds this many waiting rows itself. Behind more it goes by words, and the tidy makes that good.
_MAX_TO_EMBED = 200


def review(
    store: Store,
    settings: Settings,
    scope: ScopeKeys,
    seconds: float = float("inf"),
    vectors: Vectors | None = None,
    court: Court | None = None,
) -> tuple[int, bool]:
    """Index and review for about this long. Returns the rows taken, and whether more may be waiting.

    An error leaves its batch leased. When the lease ends, each row is tried again alone.
    """
    stop, taken, lease = monotonic() + seconds, 0, settings.lease_seconds
    upkeep.catch_up(store, scope)
    # The index comes first, so that no lease runs out while it is built.
    while not index.catch_up(store, scope, stop - monotonic()).has_work:
        if not (ids := work.claim(store, scope, BATCH, lease, settings.max_attempts)):
            return taken, False
        with renewing(partial(work.renew, store, scope, ids, lease), lease):
            if court and vectors and vectors.backlog(store, scope) <= _MAX_TO_EMBED:
                vectors.catch_up(store, scope)
            examine(store, scope, ids, vectors=vectors, court=court)
        taken += len(ids)
        if monotonic() > stop:
            break
    return taken, True
