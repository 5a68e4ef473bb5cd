"""What the store does in many short steps: ended TTLs, the rest of a large change, and migration."""

from math import inf
from time import monotonic

from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store, if_writable


def catch_up(store: Store, scope: ScopeKeys, *, seconds: float = inf) -> bool:
    """Every read does this first, so a TTL holds with no worker running.

    It stops after about `seconds`, and returns whether more may be waiting.
    """
    stop = monotonic() + seconds

    def repeat(script: str) -> bool:
        while (more := store.run(script, scope)) and monotonic() < stop:
            pass
        return bool(more)

    erasing, refiling, outdated = store.run("upkeep_due", scope)
    if erasing and repeat("upkeep"):
        return True
    # Rows read rightly without these two, so a server that takes no writes can still be read.
    with if_writable():
        return bool((refiling and not erasing and repeat("upkeep")) or (outdated and repeat("migrate")))
    return False


def expire(store: Store, scope: ScopeKeys, deadline: float) -> None:
    """Erase what has outlived its TTL, and do no more, for a writer that is waiting."""
    while store.run("upkeep", scope, "ttl", deadline=deadline):
        pass
