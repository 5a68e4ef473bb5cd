"""The handle on one store: its connections, its format check and the gate's switch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic, sleep
from typing import Any, TypeVar

from memdesk_store import keys
from memdesk_store.connection import (
    Argument,
    Command,
    Connections,
    ScriptMissingError,
    StoreTimeoutError,
    WrongServerError,
)
from memdesk_store.errors import ConfigurationError, FormatError, StoreUnavailableError
from memdesk_store.keys import ScopeKeys
from memdesk_store.routing import connect
from memdesk_store.scripts import script
from memdesk_store.urls import readable

T = TypeVar("T")

# A process trusts what it read from the control key for this long, and whoever changes it waits as long.
_CONTROL_SECONDS = 0.05
_READABLE_FORMATS = [str(number) for number in range(1, keys.FORMAT + 1)]
_PAGE = 2_000


@contextmanager
def if_writable() -> Iterator[None]:
    """Skip an optional write that the server refuses, so that a full or read-only server can be read."""
    try:
        yield
    except StoreUnavailableError as error:
        if isinstance(error, StoreTimeoutError):
            raise


class Store:
    """Opening one does no I/O, so that a program can start while Redis is away.

    `restart` starts the server again, if it is the embedded one.
    """

    def __init__(self, url: str, timeout: float, restart: Callable[[], object] | None = None) -> None:
        self._connections = connect(url)
        self._timeout = timeout
        self._trusted_until = 0.0
        self._gate_enabled = True
        self.restart = restart
        self.address = self._connections.address

    def close(self) -> None:
        self._connections.close()

    def call(self, *command: Argument, raw: bool = False) -> Any:
        return self.pipeline((command,), raw=raw)[0]

    def pipeline(self, commands: Sequence[Command], *, raw: bool = False) -> list[Any]:
        if not commands:
            return []
        return self._with_restart(lambda: self._connections.pipeline(commands, self._checked(None), raw=raw))

    def run(
        self, name: str, scope: ScopeKeys, *args: Argument, deadline: float | None = None, raw: bool = False
    ) -> Any:
        """Run lua/<name>.lua in a scope. A call with a `deadline` does not wait for a restart."""
        if deadline is None:
            return self._with_restart(lambda: self._eval(name, scope.prefix, args, self._checked(None), raw))
        return self._eval(name, scope.prefix, args, self._checked(deadline), raw)

    def on_every_server(self, *command: Argument) -> dict[str, Any]:
        """Each primary's reply, by its address."""
        return {each.address: each.call(command, self.deadline()) for each in self.primaries()}

    def primaries(self) -> list[Connections]:
        return self._connections.primaries(self.deadline())

    def deadline(self) -> float:
        """The deadline of a call that begins now."""
        return self._with_restart(lambda: self._checked(None))

    def scan(self, command: str, key: str, pattern: str = "*") -> Iterator[tuple[str, str]]:
        """Every field and value of a hash (HSCAN) or a sorted set (ZSCAN). Some may come twice."""
        cursor = None
        while cursor != "0":
            cursor, flat = self.call(command, key, cursor or 0, "MATCH", pattern, "COUNT", 500)
            yield from zip(flat[::2], flat[1::2], strict=True)

    def starting(self, key: str, prefix: str) -> Iterator[str]:
        """The members of a lexical set that begin with `prefix`. No UTF-8 text holds the byte 255."""
        start, end = f"[{prefix}", b"(" + prefix.encode() + b"\xff"
        while True:
            page = self.call("ZRANGEBYLEX", key, start, end, "LIMIT", 0, _PAGE)
            yield from page
            if len(page) < _PAGE:
                return
            start = f"({page[-1]}"

    def now_ms(self) -> int:
        """The server's clock."""
        seconds, micros = self.call("TIME")
        return int(seconds) * 1000 + int(micros) // 1000

    def gate_enabled(self, deadline: float | None = None) -> bool:
        if deadline is None:
            self.deadline()
        else:
            self._checked(deadline)
        return self._gate_enabled

    def set_gate(self, enabled: bool) -> None:
        """Once this returns, every producer's next write sees the change."""
        self.call("HSET", keys.CONTROL, "gate", "on" if enabled else "off")
        sleep(_CONTROL_SECONDS)

    def scopes(self) -> Iterator[str]:
        for names in self.pipeline([("HVALS", key) for key in keys.shard_keys("scopes")]):
            yield from names

    def _with_restart(self, ask: Callable[[], T]) -> T:
        try:
            return ask()
        except WrongServerError:  # Nothing was run, so it is safe to ask again.
            if not self.restart:
                raise
        self.restart()
        return ask()

    def _eval(self, name: str, key: str, args: Sequence[Argument], deadline: float, raw: bool = False) -> Any:
        source, sha = script(name)
        try:
            return self._connections.call(("EVALSHA", sha, 1, key, *args), deadline, raw=raw)
        except ScriptMissingError:
            return self._connections.call(("EVAL", source, 1, key, *args), deadline, raw=raw)

    def _checked(self, deadline: float | None) -> float:
        """Refuse a store of a newer format, and return the call's deadline."""
        now = monotonic()
        if deadline is None:
            deadline = now + self._timeout
        if now >= self._trusted_until:
            version, gate = self._connections.call(("HMGET", keys.CONTROL, "format", "gate"), deadline)
            if version is None:
                self._connections.call(("HSETNX", keys.CONTROL, "format", keys.FORMAT), deadline)
            elif version in _READABLE_FORMATS[:-1]:
                # Raising the format keeps earlier releases from misreading what this one writes.
                # A process that cannot write does not need to raise it.
                with if_writable(), suppress(ConfigurationError):
                    self._eval("format", keys.CONTROL, (), deadline)
            elif version != _READABLE_FORMATS[-1]:
                raise FormatError(
                    f"The store at {readable(self.address)} has format {version}, and this memdesk reads "
                    f"format {keys.FORMAT}. Upgrade memdesk."
                )
            self._gate_enabled = gate != "off"
            self._trusted_until = now + _CONTROL_SECONDS
        return deadline
