"""The `Memory` of a long-running server, which may be stopped while its embedder is still loading."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memdesk import Memory, Settings
from memdesk._api.status import embedder_is_loading


@contextmanager
def server_memory(settings: Settings | None = None) -> Iterator[Memory]:
    """Open a `Memory`. On exit, close it and end the process at once if the embedder is still loading."""
    memory = Memory(settings=settings)
    try:
        with memory:
            yield memory
    except KeyboardInterrupt:
        _exit_if_loading(memory, 130)
        raise
    _exit_if_loading(memory, 0)


def _exit_if_loading(memory: Memory, status: int) -> None:
    """End the process now if the embedder is still loading.

    A normal exit would wait for the loading thread, which takes longer than a server's client will wait.
    """
    if embedder_is_loading(memory):
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(status)
