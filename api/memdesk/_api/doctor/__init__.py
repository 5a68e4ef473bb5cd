"""Checks an installation and says how to fix its faults. It changes no memory and replays no spool."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing

from memdesk._api.doctor.embedding import check_embedding
from memdesk._api.doctor.extraction import check_extraction, check_extractor
from memdesk._api.doctor.finding import Finding, counted, error, ok
from memdesk._api.doctor.models import check_models
from memdesk._api.doctor.server import check_servers
from memdesk._api.doctor.spool import check_spool
from memdesk._api.doctor.work import check_backlog, check_broker, check_processes
from memdesk_desk import invariants as desk_invariants
from memdesk_store import desks
from memdesk_store.embedded import EmbeddedStore
from memdesk_store.embedded.binary import find_server, install_advice
from memdesk_store.embedded.home import server_folder
from memdesk_store.errors import ConfigurationError, FormatError, MemdeskError, StoreUnavailableError
from memdesk_store.invariants import violations
from memdesk_store.keys import scope_keys
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_store.urls import readable

__all__ = ["Finding", "examine"]

Progress = Callable[[int, int], object]


def examine(settings: Settings, deep: bool = False, progress: Progress | None = None) -> list[Finding]:
    """Run the checks, and return what they found.

    With `deep` it also reads every row and desk, and calls `progress` with the number of scopes done and
    their total.
    """
    findings: list[Finding] = []
    address = ""
    with ExitStack() as stack:
        try:
            embedded = None if settings.url else EmbeddedStore(settings)
            url = embedded.url if embedded else str(settings.url)
            store = stack.enter_context(closing(Store(url, settings.timeout_seconds)))
            address = store.address
            if embedded:
                stack.enter_context(embedded)
            store.call("PING")
            findings.append(_writable(store))
            findings += check_servers(store)
            findings += check_broker(store, settings)
            findings += check_processes(store, settings)
            findings += check_backlog(store)
            findings += check_embedding(store, settings)
            findings += check_extraction(store, settings)
            if deep:
                findings += _check_invariants(store, progress)
        except MemdeskError as problem:
            findings.append(_unusable(problem, settings))
    return [
        *findings,
        *check_spool(settings.home, address),
        *check_models(settings),
        check_extractor(settings),
    ]


def _writable(store: Store) -> Finding:
    try:
        store.run("probe", scope_keys("default"))
    except MemdeskError as problem:
        return error(
            "store",
            f"{readable(store.address)} answers, but takes no writes. {problem}",
            "Free its memory or disk, point MEMDESK_URL at the primary, or let this user run scripts.",
        )
    return ok("store", f"{readable(store.address)} answers and takes writes.")


def _unusable(problem: MemdeskError, settings: Settings) -> Finding:
    if isinstance(problem, FormatError):
        remedy = "Upgrade memdesk."
    elif settings.url is None:
        remedy = _embedded_remedy(settings)
    elif isinstance(problem, StoreUnavailableError):
        remedy = "Start the server, or correct MEMDESK_URL. Producers spool their writes meanwhile."
    elif isinstance(problem, ConfigurationError):
        remedy = "Correct MEMDESK_URL, or the user's rights on the server."
    else:
        remedy = "See the server's log. If keys were changed by hand, restore a backup."
    return error("store", str(problem), remedy)


def _embedded_remedy(settings: Settings) -> str:
    try:
        find_server(settings)
    except ConfigurationError:
        if settings.server_binary:
            return "Correct MEMDESK_SERVER_BINARY, or unset it."
        return install_advice()
    log = server_folder(settings) / "server.log"
    return f"See {log}." if os.access(log, os.F_OK) else "Check MEMDESK_HOME, and this user's rights there."


def _check_invariants(store: Store, progress: Progress | None) -> Iterator[Finding]:
    scopes, sound = sorted(store.scopes()), True
    for done, scope in enumerate(scopes):
        if progress:
            progress(done, len(scopes))
        try:
            faults = violations(store, scope_keys(scope))
            for session in desks.sessions(store, scope_keys(scope)):
                faults += desk_invariants.violations(store, scope, session)
        except StoreUnavailableError:
            raise
        except (MemdeskError, ValueError, KeyError, TypeError) as problem:
            faults = [f"its keys cannot be read ({type(problem).__name__})"]
        for fault in faults:
            sound = False
            yield error(
                "invariants",
                f"In {scope!r}, {fault}.",
                "Take a snapshot and keep it. Then restore an earlier backup, or rebuild the indexes by "
                "importing `memdesk export` into an empty store, and check that the rows named came along.",
            )
    if sound:
        yield ok(
            "invariants",
            f"In {counted(len(scopes), 'scope')}, indexes and counters agree with the rows, "
            "no two equal rows are active, and every desk is whole.",
        )
