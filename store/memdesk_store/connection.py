"""Commands to Redis under one deadline, with the driver's errors translated.

redis-py's client times each socket operation apart and retries, so a frozen server holds it for seconds and
a write can run twice. This module uses its connections directly, with one deadline for a call and no retry.
It sets the time left on their `_sock`, as redis-py has no public way to do that before version 7.
"""

import os
from collections.abc import Callable, Sequence
from ssl import SSLCertVerificationError
from time import monotonic
from typing import Any

import hiredis
import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from memdesk_store import urls
from memdesk_store.errors import (
    ConfigurationError,
    ConflictError,
    MemdeskError,
    NotFoundError,
    StoreError,
    StoreUnavailableError,
)

Argument = str | bytes | int | float
Command = Sequence[Argument]

_pack: Callable[[Any], bytes] = hiredis.pack_command
# Naming the client to the server would cost each new connection two round trips.
_UNNAMED = dict.fromkeys(["driver_info"] if hasattr(redis, "DriverInfo") else ["lib_name", "lib_version"])

_REFUSED = (exceptions.AuthenticationError, exceptions.AuthorizationError, exceptions.NoPermissionError)
_AWAY = (
    exceptions.ConnectionError,
    exceptions.OutOfMemoryError,
    exceptions.AskError,
    exceptions.ClusterDownError,
    exceptions.TryAgainError,
)
# redis-py 5 gives a cluster's errors no class of their own, so their codes are here too.
_AWAY_CODES = ("MISCONF", "BUSY", "NOREPLICAS", "ASK", "CLUSTERDOWN", "MASTERDOWN", "TRYAGAIN")
_SCRIPT_REFUSALS = {"NOTFOUND": NotFoundError, "CONFLICT": ConflictError}


class StoreTimeoutError(StoreUnavailableError):
    """No answer came in time."""


class WrongServerError(StoreUnavailableError):
    """The server could not be reached or is not the primary for this key, so the command was not run."""


class ScriptMissingError(StoreError):
    """The server has not cached this script, as after a restart."""


def _translate(error: exceptions.RedisError, sent: bool, routed: bool) -> MemdeskError:
    code, _, message = str(error).partition(" ")
    if code in _SCRIPT_REFUSALS:
        return _SCRIPT_REFUSALS[code](message)
    if isinstance(error, exceptions.NoScriptError):
        return ScriptMissingError(str(error))
    if isinstance(error, _REFUSED):
        return ConfigurationError(f"Redis refused the credentials in the URL: {error}")
    if isinstance(error, exceptions.TimeoutError):
        return StoreTimeoutError("Redis did not answer in time.")
    if isinstance(error.__context__, SSLCertVerificationError):
        return ConfigurationError(f"Redis's certificate is not trusted; see ssl_ca_certs in the URL. {error}")
    moved = isinstance(error, exceptions.MovedError) or code == "MOVED"
    if moved and not routed:
        return ConfigurationError("This server is a node of a cluster. Begin the URL with redis+cluster://")
    unreached = isinstance(error, exceptions.ConnectionError) and not sent
    if unreached or moved or isinstance(error, exceptions.ReadOnlyError):
        return WrongServerError(f"Redis is unavailable: {error}")
    if isinstance(error, _AWAY) or code in _AWAY_CODES:
        return StoreUnavailableError(f"Redis is unavailable: {error}")
    return StoreError(f"Redis answered with an error: {error}")


class Connections:
    """A pool for one server, safe across threads and forks. It is `routed` if it is one of several."""

    def __init__(self, url: str, *, routed: bool = False) -> None:
        self._routed = routed
        try:
            pool = redis.ConnectionPool.from_url(
                url, decode_responses=True, protocol=2, retry=Retry(NoBackoff(), 0), **_UNNAMED
            )
            if pool.connection_class is redis.SSLConnection:
                pool.connection_kwargs |= urls.tls(pool.connection_kwargs)
            self._make: Callable[[], Any] = lambda: pool.connection_class(**pool.connection_kwargs)
            self._idle: list[Any] = [self._make()]
        except (ValueError, TypeError, exceptions.RedisError):
            # The driver's message may quote a part of the password.
            raise ConfigurationError(
                "The Redis URL is not valid. Check its port and options, and percent-encode the password."
            ) from None
        options = pool.connection_kwargs
        place = options.get("path") or f"{options.get('host', 'localhost')}:{options.get('port', 6379)}"
        #: Names the store, without credentials.
        self.address = f"{place}/{options.get('db', 0)}"
        self._pid = os.getpid()

    def call(self, command: Command, deadline: float, *, raw: bool = False) -> Any:
        return self.pipeline((command,), deadline, raw=raw)[0]

    def pipeline(self, commands: Sequence[Command], deadline: float, *, raw: bool = False) -> list[Any]:
        """Send the commands together and return their replies: text, or with `raw`, bytes."""
        connection = self._take()
        replies: list[Any] = []
        sent = False
        try:
            self._connect(connection, deadline)
            sent = True
            connection._sock.settimeout(_remaining(deadline))
            # The driver's own packing checks each argument in Python, which takes 5% of a write's time.
            packed = b"".join([_pack(tuple(command)) for command in commands])
            connection.send_packed_command([packed], check_health=False)
            for _ in commands:
                if replies:
                    connection._sock.settimeout(_remaining(deadline))
                replies.append(connection.read_response(disable_decoding=raw))
        except BaseException as error:
            # The connection is kept only if no reply can still arrive on it. A read-only server may be
            # a former primary, so its connection is closed too, and the host name is resolved again.
            answered = isinstance(error, exceptions.ResponseError) and len(replies) + 1 == len(commands)
            if not answered or isinstance(error, exceptions.ReadOnlyError):
                connection.disconnect()
            if isinstance(error, exceptions.RedisError):
                raise _translate(error, sent, self._routed) from error
            raise
        finally:
            self._idle.append(connection)
        return replies

    def primaries(self, deadline: float) -> list["Connections"]:
        return [self]

    def close(self) -> None:
        while self._idle:
            self._take().disconnect()

    def _take(self) -> Any:
        if self._pid != os.getpid():
            self._idle, self._pid = [], os.getpid()
        try:
            return self._idle.pop()
        except IndexError:
            return self._make()

    @staticmethod
    def _connect(connection: Any, deadline: float) -> None:
        if connection._sock is not None:
            try:
                if not connection.can_read():
                    return
            except exceptions.ConnectionError:
                pass  # The server closed it while it was idle, and nothing has been sent.
            connection.disconnect()
        connection.socket_timeout = connection.socket_connect_timeout = _remaining(deadline)
        connection.connect()


def _remaining(deadline: float) -> float:
    remaining = deadline - monotonic()
    if remaining <= 0:
        raise exceptions.TimeoutError
    return remaining
