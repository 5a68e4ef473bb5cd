"""Review: settle the rows that the gate queued."""

from functools import partial

from memdesk_recall import index
from memdesk_recall.vectors import Vectors
from memdesk_store import upkeep, work
from memdesk_store.keys import ScopeKeys
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.examine import examine
from memdesk_workers.judge.checked import CheckedJudge
from memdesk_workers.leases import renewing
from memdesk_workers.turn import Turn

# Review embeds up to this many waiting rows itself. With a larger backlog those rows are matched by words
# alone, and the tidy later finds what that missed.
_MAX_TO_EMBED = 200


def review(
    store: Store,
    settings: Settings,
    scope: ScopeKeys,
    seconds: float = float("inf"),
    vectors: Vectors | None = None,
    judge: CheckedJudge | None = None,
) -> tuple[int, bool]:
    """Index and review for about this long. Returns the rows settled, and whether more may be waiting.

    An error leaves its batch leased. When the lease ends, each row is tried again alone.
    """
    turn, settled, lease = Turn(seconds), 0, settings.lease_seconds
    if upkeep.catch_up(store, scope, seconds=turn.share):
        return 0, True
    # The index comes first, so that no lease runs out while it is built.
    while not index.catch_up(store, scope, turn.share).has_work:
        if not (ids := work.claim(store, scope, turn.rows(judge), lease, settings.max_attempts)):
            return settled, False
        with renewing(partial(work.renew, store, scope, ids, lease), lease):
            embeds = judge and vectors and vectors.backlog(store, scope) <= _MAX_TO_EMBED
            behind = vectors and embeds and vectors.catch_up(store, scope, turn.share)
            done = 0 if behind else examine(store, scope, ids, vectors=vectors, judge=judge, turn=turn).rows
        work.hand_back(store, scope, ids[done:])
        settled += done
        if not turn.has_room:
            break
    return settled, True
