"""Which server a command goes to: the only one, a cluster's node, or the primary that sentinels name."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from memdesk_store import urls
from memdesk_store.connection import Command, Connections, WrongServerError
from memdesk_store.errors import ConfigurationError, MemdeskError, StoreError, StoreUnavailableError


class Routed(ABC):
    """Keeps a map of the primaries, and asks for a new one after any failure."""

    #: How long a map is trusted while nothing fails.
    _trust_seconds = inf

    def __init__(self, group: urls.Group) -> None:
        self.address = group.address
        self._group = group
        self._pools: dict[str, Connections] = {}
        self._guides = list(group.hosts)
        self._primaries: list[str] = []
        self._trusted_until = 0.0
        Connections(group.server_url(group.hosts[0]))  # A bad option is reported now.

    def call(self, command: Command, deadline: float, *, raw: bool = False) -> Any:
        return self.pipeline((command,), deadline, raw=raw)[0]

    def pipeline(self, commands: Sequence[Command], deadline: float, *, raw: bool = False) -> list[Any]:
        """After a WrongServerError all are sent again, so several must each be safe to repeat."""
        with suppress(WrongServerError):
            return self._attempt(commands, deadline, raw)
        return self._attempt(commands, deadline, raw)

    def primaries(self, deadline: float) -> list[Connections]:
        self._refresh(deadline)
        return [self._server(host) for host in self._primaries]

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.close()

    @abstractmethod
    def _learn(self, guide: str, deadline: float) -> None:
        """Take the map from this server."""

    @abstractmethod
    def _send(self, commands: Sequence[Command], deadline: float, raw: bool) -> list[Any]: ...

    def _attempt(self, commands: Sequence[Command], deadline: float, raw: bool) -> list[Any]:
        if monotonic() >= self._trusted_until:
            self._refresh(deadline)
        try:
            return self._send(commands, deadline, raw)
        except StoreUnavailableError:
            self._trusted_until = 0.0
            self._ask_last(self._guides[0])  # It may be cut off from the others, and not know better.
            raise

    def _ask_last(self, guide: str) -> None:
        self._guides = [*(other for other in self._guides if other != guide), guide]

    def _refresh(self, deadline: float) -> None:
        """If nobody can be asked, the last map is still the best guess."""
        failures: list[MemdeskError] = []
        for guide in list(self._guides):
            try:
                # Half of what is left, so that a frozen one leaves time for the next.
                self._learn(guide, (monotonic() + deadline) / 2)
                break
            except (StoreUnavailableError, ConfigurationError) as error:
                failures.append(error)
                self._ask_last(guide)
        else:
            if not self._primaries:
                raise max(failures, key=lambda error: isinstance(error, ConfigurationError))
        self._trusted_until = monotonic() + self._trust_seconds

    def _server(self, host: str) -> Connections:
        if host not in self._pools:
            self._pools[host] = Connections(self._group.server_url(host), routed=True)
        return self._pools[host]


class Cluster(Routed):
    """An ASK is not followed, as a script must see all of a scope's keys on one node.

    A script's one declared key never exists, so it is refused for as long as its slot is being moved.
    """

    _owners: Sequence[str] = ()

    def _learn(self, guide: str, deadline: float) -> None:
        try:
            ranges = self._server(guide).call(("CLUSTER", "SLOTS"), deadline)
        except StoreUnavailableError:
            raise
        except StoreError as error:
            raise ConfigurationError(f"{guide} is not a node of a cluster. {error}") from None
        if not ranges:
            raise StoreUnavailableError(f"The cluster's node at {guide} knows of no slots.")
        owners, known = [guide] * REDIS_CLUSTER_HASH_SLOTS, dict.fromkeys([guide, *self._group.hosts])
        for first, last, *nodes in ranges:
            # A node that has no name for itself is on the host that was asked.
            hosts = [
                urls.host_and_port(h, p) if h else f"{guide.rpartition(':')[0]}:{p}" for h, p, *_ in nodes
            ]
            owners[first : last + 1] = hosts[:1] * (last + 1 - first)
            known.update(dict.fromkeys(hosts))
        self._owners, self._primaries, self._guides = owners, sorted(set(owners)), list(known)

    def _send(self, commands: Sequence[Command], deadline: float, raw: bool) -> list[Any]:
        places: dict[str, list[int]] = {}
        host = self._owners[0]
        for place, command in enumerate(commands):
            if len(command) > 1:  # One with no key, such as TIME, goes with the one before it.
                key = command[3] if command[0] in ("EVAL", "EVALSHA") else command[1]
                host = self._owners[key_slot(key if isinstance(key, bytes) else str(key).encode())]
            places.setdefault(host, []).append(place)
        replies: dict[int, Any] = {}
        for host, own in places.items():
            answers = self._server(host).pipeline([commands[place] for place in own], deadline, raw=raw)
            replies.update(zip(own, answers, strict=True))
        return [replies[place] for place in range(len(commands))]


class Sentinels(Routed):
    # A primary that was cut off goes on taking writes for a while after it is back, and then drops them.
    _trust_seconds = 1.0

    def __init__(self, group: urls.Group) -> None:
        super().__init__(group)
        self._pools = {host: Connections(group.sentinel_url(host)) for host in group.hosts}

    def _learn(self, guide: str, deadline: float) -> None:
        name = self._group.name
        try:
            found = self._pools[guide].call(("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name), deadline)
        except StoreUnavailableError:
            raise
        except (StoreError, ConfigurationError) as error:
            raise ConfigurationError(
                f"{guide} is not a sentinel, or wants sentinel_password in the URL's query. {error}"
            ) from None
        if not found:
            raise ConfigurationError(f"The sentinel at {guide} watches no primary named {name!r}.")
        self._primaries = [urls.host_and_port(*found)]

    def _send(self, commands: Sequence[Command], deadline: float, raw: bool) -> list[Any]:
        return self._server(self._primaries[0]).pipeline(commands, deadline, raw=raw)


def connect(url: str) -> Connections | Routed:
    if (group := urls.group(url)) is None:
        return Connections(url)
    return Cluster(group) if group.kind == "cluster" else Sentinels(group)
