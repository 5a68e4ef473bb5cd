"""Keeps a lease while slow work is done under it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Thread
from time import monotonic

from memdesk_store import work
from memdesk_store.errors import MemdeskError
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store

# Renewal stops after this long, which is enough to download a model. The work is then taken to have hung.
_LONGEST_SECONDS = 1_800
_SHORTEST_PAUSE_SECONDS = 0.01
# A scope waits no longer than this for the turn of a worker that has died.
_TURN_LEASE_SECONDS = 10


@contextmanager
def renewing(renew: Callable[[], object], lease_seconds: float) -> Iterator[None]:
    done, stop = Event(), monotonic() + _LONGEST_SECONDS

    def beat() -> None:
        while not done.wait(max(lease_seconds / 3, _SHORTEST_PAUSE_SECONDS)) and monotonic() < stop:
            with suppress(MemdeskError):  # The work itself meets the outage, and reports it.
                renew()

    thread = Thread(target=beat, name="memdesk-lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def in_turn(store: Store, scope: ScopeKeys, job: str, lease_seconds: float, run: Callable[[], bool]) -> bool:
    """Call `run` while holding the scope's turn for `job`. If another task holds it, ask that for one more.

    `run` returns whether work is left. The result is whether the caller must send the scope's next task, as
    nobody else sends one while the turn is held.
    """
    mark, lease = os.urandom(8).hex(), min(lease_seconds, _TURN_LEASE_SECONDS)
    if not work.begin_turn(store, scope, job, mark, lease):
        return False
    try:
        with renewing(partial(work.begin_turn, store, scope, job, mark, lease, renewal=True), lease):
            more = run()
    finally:
        asked = work.end_turn(store, scope, job, mark)
    return more or asked
