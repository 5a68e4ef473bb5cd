"""Closes connections whose client has stalled. uvicorn itself limits only the idle time after a response."""

import asyncio
import socket
from contextlib import suppress
from typing import Any, Literal

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

Awaited = Literal["headers", "body", "reading"]

# A wait is measured in checks and not by the clock, so time when the server itself was too busy to check does
# not count against a client.
CHECK_SECONDS = 1.0
CHECKS_ALLOWED: dict[Awaited, int] = {"headers": 20, "body": 20, "reading": 30}
# The wait for a body restarts each time that this much more arrives, so sending a few bytes at a time does
# not keep a connection open.
BODY_STEP_BYTES = 10_240
_UNSENT_BYTES = 65_536


class StallClosingProtocol(H11Protocol):
    """Only a wait for the client is limited. A route may take as long as it needs."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Limit the kernel's buffer of unsent data. Otherwise it would accept megabytes at once, and a slow
        # reader would appear to make no progress.
        with suppress(AttributeError, OSError):
            transport.get_extra_info("socket").setsockopt(
                socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES
            )
        self._received = self._resumed = self._checks = 0
        self._progress = self._awaited()
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)

    def resume_writing(self) -> None:
        self._resumed += 1
        super().resume_writing()

    def _awaited(self) -> tuple[Awaited, object] | None:
        """What the client is to do next, with a value that changes when it makes progress."""
        if unsent := self.transport.get_write_buffer_size():
            return "reading", (unsent, self._resumed)
        if self.cycle is None or self.cycle.response_complete:
            # This limit also covers the rest of a body whose request has already been refused.
            return "headers", self.cycle
        held_back = self.flow.read_paused or self.cycle.waiting_for_100_continue
        if self.conn.their_state is h11.SEND_BODY and not held_back:
            return "body", (self.cycle, self._received // BODY_STEP_BYTES)
        return None

    def _check(self) -> None:
        progress = self._awaited()
        self._checks = self._checks + 1 if progress == self._progress else 0
        self._progress = progress
        if progress and self._checks >= CHECKS_ALLOWED[progress[0]]:
            self.transport.abort()  # `close` would wait for the client to read what is unsent.
        else:
            self._timer = self.loop.call_later(CHECK_SECONDS, self._check)


def server_config(app: ASGIApp, **options: Any) -> uvicorn.Config:
    """How memdesk runs uvicorn. `options` are further arguments of its `Config`."""
    return uvicorn.Config(
        app,
        http=StallClosingProtocol,
        ws="none",  # No route uses WebSockets, and an upgrade would bypass the checks for stalls.
        access_log=False,  # It would record scopes and ids, and a forget cannot erase them from a log.
        timeout_graceful_shutdown=5,
        **options,
    )
