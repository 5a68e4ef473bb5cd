"""Which server a command goes to: the only one, a cluster's node, or the primary that sentinels name.

redis-py hashes the slots and parses the slot map. Its own discovery is not used, because it cannot be held
to the caller's deadline. These times were measured with redis-py 5.0.1 and 8.2.1, on three servers frozen
with SIGSTOP and with a limit of 150 ms, within which this module gave up in every case.

- `Sentinel` and `RedisCluster` take a timeout for each socket operation, and held the caller for 460 ms.
- A cluster accepts a connection class that knows the deadline, but 8.2.1 refreshes its map under a lock
  with no timeout. A caller waited 4.3 seconds behind another thread's call, and a process forked during
  that call hung.
- `Sentinel` accepts no connection class for its sentinels. It keeps the deadline if its list of clients is
  overwritten, but it also reports a wrong password as an outage, so the gate would spool instead of raising.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any

from redis.cluster import parse_cluster_slots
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
        self._sources = list(group.hosts)  # The servers to ask for the map, in this order.
        self._primaries: list[str] = []
        self._trusted_until = 0.0
        Connections(group.server_url(group.hosts[0]))  # This reports a bad option in the URL at once.

    def call(self, command: Command, deadline: float, *, raw: bool = False) -> Any:
        return self.pipeline((command,), deadline, raw=raw)[0]

    def pipeline(self, commands: Sequence[Command], deadline: float, *, raw: bool = False) -> list[Any]:
        """A WrongServerError has every command sent again, so if there are several, each must be safe
        to repeat.
        """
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
    def _learn(self, source: str, deadline: float) -> None:
        """Ask `source` for the map, and keep it."""

    @abstractmethod
    def _send(self, commands: Sequence[Command], deadline: float, raw: bool) -> list[Any]: ...

    def _attempt(self, commands: Sequence[Command], deadline: float, raw: bool) -> list[Any]:
        if monotonic() >= self._trusted_until:
            self._refresh(deadline)
        try:
            return self._send(commands, deadline, raw)
        except StoreUnavailableError:
            self._trusted_until = 0.0
            # The server that gave the map may be cut off from the others, and would give the same one.
            self._ask_last(self._sources[0])
            raise

    def _ask_last(self, source: str) -> None:
        self._sources = [*(other for other in self._sources if other != source), source]

    def _refresh(self, deadline: float) -> None:
        """Ask each server in turn for the map. If none answers, the last map stays in use."""
        failures: list[MemdeskError] = []
        for source in list(self._sources):
            try:
                # Each server gets half of the time left, so that a frozen one leaves time for the next.
                self._learn(source, (monotonic() + deadline) / 2)
                break
            except (StoreUnavailableError, ConfigurationError) as error:
                failures.append(error)
                self._ask_last(source)
        else:
            if not self._primaries:
                raise max(failures, key=lambda error: isinstance(error, ConfigurationError))
        self._trusted_until = monotonic() + self._trust_seconds

    def _server(self, host: str) -> Connections:
        if host not in self._pools:
            self._pools[host] = Connections(self._group.server_url(host), routed=True)
        return self._pools[host]


class Cluster(Routed):
    """Sends each command to the node that owns its key's slot.

    An ASK redirection is not followed, as a script must see all of a scope's keys on one node. A script
    declares one key, which never exists, so Redis refuses the script for as long as its slot is being moved.
    """

    _owners: Sequence[str] = ()

    def _learn(self, source: str, deadline: float) -> None:
        try:
            ranges = self._server(source).call(("CLUSTER", "SLOTS"), deadline)
        except StoreUnavailableError:
            raise
        except StoreError as error:
            raise ConfigurationError(f"{source} is not a node of a cluster. {error}") from None
        if not ranges:
            raise StoreUnavailableError(f"The cluster's node at {source} knows of no slots.")
        owners, known = [source] * REDIS_CLUSTER_HASH_SLOTS, dict.fromkeys([source, *self._group.hosts])
        # A node that is listed without a host name is on the host that was asked.
        slots = parse_cluster_slots(ranges, current_host=source.rpartition(":")[0].strip("[]"))
        for (first, last), nodes in slots.items():
            hosts = [urls.host_and_port(*node) for node in (nodes["primary"], *nodes["replicas"])]
            owners[first : last + 1] = hosts[:1] * (last + 1 - first)
            known.update(dict.fromkeys(hosts))
        self._owners, self._primaries, self._sources = owners, sorted(set(owners)), list(known)

    def _send(self, commands: Sequence[Command], deadline: float, raw: bool) -> list[Any]:
        places: dict[str, list[int]] = {}
        host = self._owners[0]
        for place, command in enumerate(commands):
            if len(command) > 1:  # A command with no key, such as TIME, goes where the previous one went.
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
    # The sentinels are therefore asked every second, even while nothing fails.
    _trust_seconds = 1.0

    def __init__(self, group: urls.Group) -> None:
        super().__init__(group)
        self._pools = {host: Connections(group.sentinel_url(host)) for host in group.hosts}

    def _learn(self, source: str, deadline: float) -> None:
        name = self._group.name
        try:
            found = self._pools[source].call(("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name), deadline)
        except StoreUnavailableError:
            raise
        except (StoreError, ConfigurationError) as error:
            raise ConfigurationError(
                f"{source} is not a sentinel, or wants sentinel_password in the URL's query. {error}"
            ) from None
        if not found:
            raise ConfigurationError(f"The sentinel at {source} watches no primary named {name!r}.")
        self._primaries = [urls.host_and_port(*found)]

    def _send(self, commands: Sequence[Command], deadline: float, raw: bool) -> list[Any]:
        return self._server(self._primaries[0]).pipeline(commands, deadline, raw=raw)


def connect(url: str) -> Connections | Routed:
    if (group := urls.group(url)) is None:
        return Connections(url)
    return Cluster(group) if group.kind == "cluster" else Sentinels(group)
