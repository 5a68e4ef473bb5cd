"""The spool's database: its format, its lock, and where entries wait while another process has the lock."""

import errno
import fcntl
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from time import monotonic, sleep, time
from typing import NamedTuple

from memdesk_gate.background import fork_guard
from memdesk_store import clock
from memdesk_store.errors import FormatError, SpoolError

# Each script takes a spool from one format to the next. AUTOINCREMENT never reuses a number.
_MIGRATIONS = (
    """
    CREATE TABLE entries (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, store TEXT NOT NULL, scope TEXT NOT NULL,
        id TEXT NOT NULL, fp TEXT NOT NULL, at INTEGER NOT NULL, write TEXT
    );
    """,
    """
    ALTER TABLE entries ADD COLUMN boot TEXT NOT NULL DEFAULT '';
    ALTER TABLE entries ADD COLUMN ticks INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE entries ADD COLUMN ttl REAL;
    ALTER TABLE entries ADD COLUMN created INTEGER;
    UPDATE entries SET ttl = json_extract(write, '$.ttl') WHERE json_extract(write, '$.ttl') IS NOT NULL;
    CREATE TABLE forgets (
        seq INTEGER PRIMARY KEY, store TEXT NOT NULL, scope TEXT NOT NULL, time REAL NOT NULL
    );
    """,
    "",  # Writes have new fields, which an earlier release must not be given.
)
FORMAT = len(_MIGRATIONS)

COLUMNS = "store, scope, id, fp, at, boot, ticks, created, ttl, write"
INSERT = f"INSERT INTO entries ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

# A process that has kept the lock for this long is taken to be suspended, and is not waited for again.
STUCK_SECONDS = 2
_SHORTEST_WAIT_SECONDS = 0.01
# The disk space that is left free. It is more than SQLite's journal needs to remove a page of entries.
_RESERVE_BYTES = 16 * 2**20
_ABANDONED_SECONDS = 600

# SQLite keeps its locks in memory too: a child forked in mid-transaction would find the file locked for ever.
_no_fork = fork_guard()


class Fields(NamedTuple):
    """An entry as `INSERT` takes it. One with no `write` is a forget that has yet to reach the store."""

    store: str
    scope: str
    id: str
    fp: str
    at: int
    boot: str
    ticks: int
    created: int | None
    ttl: float | None = None
    write: str | None = None


class SpoolBusyError(SpoolError):
    """Another process has the spool's lock."""


class SpoolStuckError(SpoolBusyError):
    """Another process has had the spool's lock for so long that it must be suspended."""


class SpoolFile:
    """The SQLite database of a home's spool, with its lock files and its side files of waiting entries."""

    def __init__(self, home: Path) -> None:
        self._home, self._path = home, home / "spool.sqlite3"
        self._refused_since = self._refused_last = -float("inf")

    def exists(self) -> bool:
        return os.access(self._path, os.F_OK) or bool(self._side_files(".waiting"))

    @contextmanager
    def transaction(
        self, wait: float = STUCK_SECONDS, *, appends: bool = False
    ) -> Iterator[sqlite3.Connection]:
        """One transaction on a connection of its own, which makes it safe across threads and forks.

        It first moves the entries of the side files into the database. If that fails, a transaction that
        `appends` fails too, as its entries must come after them. Any other goes on, as it may be the replay
        that makes room for them.
        """
        with self._explained(), ExitStack() as stack:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock(stack, wait)
            stack.enter_context(_no_fork)
            if not os.access(self._path, os.F_OK):
                self._path.touch(0o600)
            db = stack.enter_context(closing(sqlite3.connect(self._path)))
            # With no write-ahead log and secure_delete, an entry that is gone leaves no text behind.
            db.executescript("PRAGMA journal_mode=TRUNCATE; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")
            self._migrate(db)
            with nullcontext() if appends else suppress(OSError, sqlite3.OperationalError):
                self._take_in_waiting(db)
            with db:
                yield db

    def insert(self, db: sqlite3.Connection, entries: Sequence[Fields]) -> int:
        """Insert entries and return the number of the last, unless that would leave the disk too full.

        Removing entries needs room for a journal of them, so a spool that filled its disk would never be
        replayed. No journal is much larger than its database.
        """
        old_size = self._path.stat().st_size
        db.executemany(INSERT, entries)
        [(size,)] = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        if size > old_size:
            disk, unwritten = shutil.disk_usage(self._path), size - self._path.stat().st_size
            # Some file systems report no size at all.
            if disk.total and disk.free - unwritten < min(size * 1.1, _RESERVE_BYTES):
                raise OSError(errno.ENOSPC, "The disk is full, but for the room that a replay needs")
        return int(db.execute("SELECT last_insert_rowid()").fetchone()[0])

    def leave_waiting(self, entries: Sequence[Fields]) -> None:
        """Sync entries to a side file, which needs no lock.

        The next transaction moves them to the database.
        """
        draft = self._home / f"spool.{clock.ticks():020d}-{os.urandom(4).hex()}.part"
        with self._explained(), ExitStack() as stack:
            stack.callback(draft.unlink, missing_ok=True)
            draft.touch(0o600)
            with draft.open("w", encoding="ascii") as file:
                json.dump(entries, file)
                file.flush()
                os.fsync(file.fileno())
            draft.rename(draft.with_suffix(".waiting"))
            stack.callback(os.close, folder := os.open(self._home, os.O_RDONLY))
            os.fsync(folder)

    def waiting(self) -> Iterator[tuple[Path, list[Fields]]]:
        """The files that `leave_waiting` wrote, oldest first."""
        for path in self._side_files(".waiting"):
            with self._explained(), suppress(FileNotFoundError):
                entries = [Fields(*fields) for fields in json.loads(path.read_bytes())]
                yield path, entries

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Yield whether no other process is replaying. Two at once would be safe, but slow every producer."""
        with ExitStack() as stack:
            try:
                alone = _try_lock(stack, self._lock_file(stack, ".replay"))
            except OSError:
                alone = True
            yield alone

    def _lock(self, stack: ExitStack, wait: float) -> None:
        """Take the lock file. SQLite's own lock is polled with growing sleeps, which can starve a writer."""
        lock, began = self._lock_file(stack, ".lock"), monotonic()
        while not _try_lock(stack, lock):
            now = monotonic()
            if now > self._refused_last + 5 * STUCK_SECONDS:
                self._refused_since = now
            self._refused_last = now
            if now > max(self._refused_since + STUCK_SECONDS, began + _SHORTEST_WAIT_SECONDS):
                raise SpoolStuckError(f"The spool {self._path} is locked by a process that seems suspended.")
            if wait < STUCK_SECONDS and now > began + wait:
                raise SpoolBusyError(f"The spool {self._path} is in use.")
            sleep(0.001)
        self._refused_last = -float("inf")

    def _lock_file(self, stack: ExitStack, suffix: str) -> int:
        lock = os.open(self._path.with_suffix(suffix), os.O_RDWR | os.O_CREAT, 0o600)
        stack.callback(os.close, lock)
        return lock

    def _migrate(self, db: sqlite3.Connection) -> None:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise FormatError(f"The spool {self._path} has format {version}. Upgrade memdesk.")
        if version < FORMAT:
            db.executescript(
                f"BEGIN; {''.join(_MIGRATIONS[version:])} PRAGMA user_version = {FORMAT}; COMMIT;"
            )

    def _take_in_waiting(self, db: sqlite3.Connection) -> None:
        """Move the side files' entries into the database.

        A crash before a file is deleted enters its writes twice, which their ids make harmless.
        """
        if waiting := list(self.waiting()):
            with db:
                self.insert(db, [entry for _, entries in waiting for entry in entries])
            for path, _ in waiting:
                path.unlink(missing_ok=True)
        # An old `.part` file was left by a writer that was killed before it could give a receipt.
        for draft in self._side_files(".part"):
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time() - _ABANDONED_SECONDS:
                    draft.unlink()

    def _side_files(self, suffix: str) -> list[Path]:
        return sorted(self._home.glob(f"spool.*{suffix}")) if os.access(self._home, os.R_OK) else []

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, json.JSONDecodeError) as error:
            raise SpoolError(f"The spool {self._path} cannot be used: {error}") from error


def _try_lock(stack: ExitStack, lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # A forked child may hold the descriptor.
    return True
