"""The memory of a long-lived server, which may be stopped while its embedder is still loading."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memdesk import Memory, Settings
from memdesk._api.status import embedder_is_loading


@contextmanager
def server_memory(settings: Settings | None = None) -> Iterator[Memory]:
    """Leaving it closes the memory and, if the embedder is still loading, ends the process at once."""
    memory = Memory(settings=settings)
    try:
        with memory:
            yield memory
    except KeyboardInterrupt:
        _exit_if_loading(memory, 130)
        raise
    _exit_if_loading(memory, 0)


def _exit_if_loading(memory: Memory, status: int) -> None:
    """Python's own exit waits for the loading thread, and a server's client will not wait so long."""
    if embedder_is_loading(memory):
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(status)
