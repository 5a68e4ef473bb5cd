"""A thread pool for each kind of call, so that calls which hang cannot keep another kind waiting."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class Threads:
    """A thread pool that all the event loops of a process share. Threads start only when they are needed."""

    def __init__(self, name: str, size: int) -> None:
        self._name, self.size = name, size
        self._renew()
        # A forked child has none of the threads that the executor believes to be idle.
        os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._executor = ThreadPoolExecutor(self.size, f"memdesk-{self._name}")

    async def run(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Like `asyncio.to_thread`. A call that is cancelled while it waits for a thread is never made."""
        call = partial(copy_context().run, partial(function, *args, **kwargs))
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            # The HTTP and MCP servers can also be run on Trio, and both of them bring AnyIO.
            from anyio import CapacityLimiter, to_thread

            return await to_thread.run_sync(
                lambda: self._executor.submit(call).result(), limiter=CapacityLimiter(1)
            )
        return await loop.run_in_executor(self._executor, call)


WRITES = Threads("write", 40)
BATCHES = Threads("batch", 16)
TOKEN_CHECKS = Threads("token", 16)
READINESS = Threads("ready", 2)
# Over stdio, the MCP SDK reads and writes its messages in AnyIO's threads, so no tool may wait in those.
MCP_TOOLS = Threads("tool", 40)
