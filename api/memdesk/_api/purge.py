"""Removes forgotten texts from the Redis servers' files and command logs."""

from collections.abc import Callable
from time import monotonic, sleep
from typing import NamedTuple

from memdesk._api.base import backend_of
from memdesk._api.memory import Memory
from memdesk_store import servers
from memdesk_store.embedded.home import server_folder
from memdesk_store.errors import ConfigurationError, StoreError, StoreUnavailableError
from memdesk_store.models import Model
from memdesk_store.servers import Fields
from memdesk_store.store import Store
from memdesk_store.urls import readable

_BUSY = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")


class Purged(Model):
    """What a purge did on one server: which of its files were rewritten.

    `command_logs` says whether it allowed its logs of slow and large commands to be emptied. `replicas`
    counts its replicas, which have files of their own.
    """

    server: str
    append_only_file: bool
    snapshot: bool
    replicas: int
    command_logs: bool = False


class _Job(NamedTuple):
    command: str
    begun: str  # the field of INFO that counts the jobs begun
    status: str


_REWRITE = _Job("BGREWRITEAOF", "aof_rewrites", "aof_last_bgrewrite_status")
_SNAPSHOT = _Job("BGSAVE", "rdb_saves", "rdb_last_bgsave_status")


def purge(memory: Memory, timeout: float = 3600) -> list[Purged]:
    """Have every primary write its files afresh from what it holds now, and wait. Writers need not stop."""
    deadline = monotonic() + timeout
    memory.drain_spool()  # A forget may be waiting there.
    for scope in memory.scopes():
        backend_of(memory).open(scope)  # This erases the rows whose TTL has ended.

    # Only the embedded server's files can be seen from here. Any other is assumed to have a snapshot.
    folder = None if memory.settings.url else server_folder(memory.settings)
    snapshot = folder is None or (folder / "dump.rdb").exists()
    # A killed server leaves temporary files behind. A rewrite that is under way has one too, but it will have
    # ended before these are deleted.
    leftovers = list(folder.glob("temp-*")) if folder else []

    store = backend_of(memory).store
    infos = _permitted(lambda: servers.info(store))
    # This comes first, as a managed server may allow it and refuse the rest.
    cleared = servers.clear_command_logs(store, infos)
    if rewrite := any(info.get("aof_enabled") == "1" for info in infos.values()):
        _run(store, _REWRITE, deadline)
    if snapshot:
        _run(store, _SNAPSHOT, deadline)
    for file in leftovers:
        file.unlink(missing_ok=True)
    return [
        Purged(
            server=readable(address),
            append_only_file=rewrite,
            snapshot=snapshot,
            replicas=int(info.get("connected_slaves", 0)),
            command_logs=address in cleared,
        )
        for address, info in infos.items()
    ]


def _run(store: Store, job: _Job, deadline: float) -> None:
    """Run the job on every server and wait.

    A job that began before this call does not count, as it may have copied the forgotten text.
    """
    now = before = _when_idle(store, deadline)
    while any(now[address].get(job.begun) == info.get(job.begun) for address, info in before.items()):
        _permitted(lambda: store.on_every_server(job.command))
        now = _when_idle(store, deadline)
        if _identities(now) != _identities(before):
            raise StoreError("A server restarted or failed over during the purge. Run it again.")
    for address, info in now.items():
        if info[job.status] != "ok":
            raise StoreError(
                f"{job.command} failed on {readable(address)}, so its old file remains. See its log."
            )


def _identities(infos: dict[str, Fields]) -> dict[str, str]:
    return {address: info["run_id"] for address, info in infos.items()}


def _when_idle(store: Store, deadline: float) -> dict[str, Fields]:
    while monotonic() < deadline:
        infos = servers.info(store)
        if not any(info.get(field) == "1" for info in infos.values() for field in _BUSY):
            return infos
        sleep(0.05)
    raise StoreError("The purge ran out of time, and the old files may remain. Run it again with more.")


def _permitted(ask: Callable[[], dict[str, Fields]]) -> dict[str, Fields]:
    try:
        return ask()
    except StoreUnavailableError:
        raise
    except (ConfigurationError, StoreError) as error:
        if "in progress" in str(error) or "child process is active" in str(error):
            return {}  # The server began a job of its own just now.
        raise type(error)(
            f"{error}\nA purge needs INFO, BGREWRITEAOF and BGSAVE. On a managed server, ask its provider."
        ) from error
