"""The handle on one store: its connections, its format check and the gate's switch."""

from collections.abc import Iterator, Sequence
from time import monotonic, sleep
from typing import Any

from memdesk_store import keys
from memdesk_store.connection import Argument, Command, ScriptMissingError
from memdesk_store.errors import FormatError
from memdesk_store.keys import ScopeKeys
from memdesk_store.routing import connect
from memdesk_store.scripts import script
from memdesk_store.urls import readable

# A process trusts what it read from the control key for this long, and whoever changes it waits as long.
_CONTROL_SECONDS = 0.05


class Store:
    """Opening one does no I/O, so that a program can start while Redis is away."""

    def __init__(self, url: str, timeout: float) -> None:
        self._connections = connect(url)
        self._timeout = timeout
        self._trusted_until = 0.0
        self._gate_enabled = True
        self.address = self._connections.address

    def close(self) -> None:
        self._connections.close()

    def call(self, *command: Argument, raw: bool = False) -> Any:
        return self._connections.call(command, self._checked(None), raw=raw)

    def pipeline(self, commands: Sequence[Command], *, raw: bool = False) -> list[Any]:
        return self._connections.pipeline(commands, self._checked(None), raw=raw) if commands else []

    def run(
        self, name: str, scope: ScopeKeys, *args: Argument, deadline: float | None = None, raw: bool = False
    ) -> Any:
        """Run lua/<name>.lua in a scope."""
        deadline = self._checked(deadline)
        source, sha = script(name)
        try:
            return self._connections.call(("EVALSHA", sha, 1, scope.prefix, *args), deadline, raw=raw)
        except ScriptMissingError:
            return self._connections.call(("EVAL", source, 1, scope.prefix, *args), deadline, raw=raw)

    def on_every_server(self, *command: Argument) -> dict[str, Any]:
        """Each primary's reply, by its address."""
        deadline = self._checked(None)
        return {each.address: each.call(command, deadline) for each in self._connections.primaries(deadline)}

    def scan(self, command: str, key: str) -> Iterator[tuple[str, str]]:
        """Every field and value of a hash (HSCAN) or a sorted set (ZSCAN), some perhaps twice."""
        cursor = None
        while cursor != "0":
            cursor, flat = self.call(command, key, cursor or 0, "COUNT", 500)
            yield from zip(flat[::2], flat[1::2], strict=True)

    def now_ms(self) -> int:
        """The server's clock."""
        seconds, micros = self.call("TIME")
        return int(seconds) * 1000 + int(micros) // 1000

    def gate_enabled(self, deadline: float | None = None) -> bool:
        self._checked(deadline)
        return self._gate_enabled

    def set_gate(self, enabled: bool) -> None:
        """Once this returns, every producer's next write sees the change."""
        self.call("HSET", keys.CONTROL, "gate", "on" if enabled else "off")
        sleep(_CONTROL_SECONDS)

    def scopes(self) -> Iterator[str]:
        for names in self.pipeline([("HVALS", key) for key in keys.shard_keys("scopes")]):
            yield from names

    def _checked(self, deadline: float | None) -> float:
        """Refuse a store of a newer format, and return the call's deadline."""
        now = monotonic()
        if deadline is None:
            deadline = now + self._timeout
        if now >= self._trusted_until:
            version, gate = self._connections.call(("HMGET", keys.CONTROL, "format", "gate"), deadline)
            if version is None:
                self._connections.call(("HSETNX", keys.CONTROL, "format", keys.FORMAT), deadline)
            elif version != str(keys.FORMAT):
                raise FormatError(
                    f"The store at {readable(self.address)} has format {version}, and this memdesk reads "
                    f"format {keys.FORMAT}. Upgrade memdesk."
                )
            self._gate_enabled = gate != "off"
            self._trusted_until = now + _CONTROL_SECONDS
        return deadline
