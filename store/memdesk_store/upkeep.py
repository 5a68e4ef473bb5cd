"""Work that is done in many short steps: erasing expired rows, finishing large changes, and migration."""

from math import inf
from time import monotonic

from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store, if_writable


def catch_up(store: Store, scope: ScopeKeys, *, seconds: float = inf) -> bool:
    """Do a scope's outstanding upkeep. Every read calls this first, so a TTL holds with no worker running.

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
    # Reads are correct without refiling and migration, so a server that takes no writes may skip them.
    with if_writable():
        return bool((refiling and not erasing and repeat("upkeep")) or (outdated and repeat("migrate")))
    return False


def expire(store: Store, scope: ScopeKeys, deadline: float) -> None:
    """Erase the rows whose TTL has ended. It skips all other upkeep, because a writer is waiting."""
    while store.run("upkeep", scope, "ttl", deadline=deadline):
        pass
