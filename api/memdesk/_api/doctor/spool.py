"""Whether this machine can spool, and what waits in its spool. It needs no Redis."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memdesk._api.doctor.finding import Finding, counted, error, ok, size, warning
from memdesk_gate.spool import Spool
from memdesk_gate.spool_file import SpoolStuckError
from memdesk_store.errors import FormatError, SpoolError
from memdesk_store.urls import readable

_LITTLE_ROOM = 100 * 2**20


def check_spool(home: Path, address: str) -> Iterator[Finding]:
    try:
        free = _try_writing(home)
        depths = Spool(home, address).depths()
    except FormatError as problem:
        yield error("spool", str(problem), "Upgrade memdesk.")
        return
    except SpoolStuckError as problem:
        message = f"{problem} Others can still spool, but what it holds is not replayed."
        yield warning("spool", message, f"Resume or end the process that has {home / 'spool.lock'} open.")
        return
    except (OSError, SpoolError) as problem:
        cause = f"{home} cannot be written: {problem.strerror}." if isinstance(problem, OSError) else problem
        yield error(
            "spool",
            f"{cause} In an outage `ingest` would raise.",
            "Free the disk, mend the permissions, or set MEMDESK_HOME to another folder. "
            "Move a damaged spool.sqlite3 aside and keep it: it may hold writes.",
        )
        return
    if waiting := depths.pop(address, 0):
        message = f"{counted(waiting, 'change')} on this machine, not yet in the store."
        yield warning("spool", message, "Run `memdesk drain` once the store takes writes.")
    for other, waiting in depths.items():
        yield warning(
            "spool",
            f"{counted(waiting, 'change')} for another store, {readable(other)}.",
            "Run `memdesk drain` with that store's MEMDESK_URL or, if it has moved here, "
            "`memdesk drain --any-store`.",
        )
    if free < _LITTLE_ROOM:
        yield warning("spool", f"Only {size(free)} is free for {home}.", "Free the disk.")
    elif not waiting:
        yield ok("spool", f"Empty and writable, with {size(free)} free.")


def _try_writing(home: Path) -> int:
    """Check that the home and its spool files can be written, and return the free bytes on that disk.

    If the home does not exist yet, its nearest existing parent is tested. Creating the home here might give
    it the wrong owner.
    """
    folder = next(each for each in (home, *home.parents) if each.exists())
    with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
        probe.write(bytes(4096))
        os.fsync(probe.fileno())
    for file in home.glob("spool.*"):
        with suppress(FileNotFoundError):  # The spool removes a file once it has read its entries.
            os.close(os.open(file, os.O_RDWR))
    return shutil.disk_usage(folder).free
