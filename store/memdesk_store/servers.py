"""Reading the servers' INFO and CONFIG, and emptying their command logs.

A managed server or an ACL may refuse any of these commands.
"""

from memdesk_store.audit import pairs
from memdesk_store.connection import Connections
from memdesk_store.errors import ConfigurationError, StoreError, StoreUnavailableError
from memdesk_store.store import Store

Fields = dict[str, str]


def info(store: Store, *sections: str) -> dict[str, Fields]:
    """The fields of INFO, by each primary's address."""
    return {
        address: {name: value for name, _, value in (line.partition(":") for line in text.splitlines())}
        for address, text in store.on_every_server("INFO", *sections).items()
    }


def config(store: Store, *names: str) -> dict[str, Fields]:
    """These settings, by each primary's address. The result is empty if CONFIG is forbidden or renamed."""
    try:
        replies = store.on_every_server("CONFIG", "GET", *names)
    except StoreUnavailableError:
        raise
    except (ConfigurationError, StoreError):
        return {}
    return {address: pairs(flat) for address, flat in replies.items()}


def clear_command_logs(store: Store, infos: dict[str, Fields]) -> set[str]:
    """Empty the logs of slow and large commands, and return the primaries that allowed all of it."""

    def reset(server: Connections, *command: str) -> bool:
        try:
            server.call(command, store.deadline())
        except (ConfigurationError, StoreError):
            return False
        return True

    cleared = set()
    for server in store.primaries():
        done = [reset(server, "SLOWLOG", "RESET")]
        version = infos.get(server.address, {}).get("valkey_version", "0.0")
        if tuple(map(int, version.split(".")[:2])) >= (8, 1):
            done[0] = done[0] or reset(server, "COMMANDLOG", "RESET", "slow")
            done += (reset(server, "COMMANDLOG", "RESET", log) for log in ("large-request", "large-reply"))
        if all(done):
            cleared.add(server.address)
    return cleared
