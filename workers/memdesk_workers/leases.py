"""Keeps a lease while slow work is done under it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from time import monotonic

from memdesk_store.errors import MemdeskError

# Long enough to download a model. After it, the work is taken to have hung, and the lease runs out.
_LONGEST_SECONDS = 1_800
_SHORTEST_PAUSE_SECONDS = 0.01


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
