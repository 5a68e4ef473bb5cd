"""Writes that Redis could not take, in SQLite on the local disk, in order."""

import errno
import fcntl
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from time import time_ns
from typing import NamedTuple

from memdesk_gate.chore import fork_guard
from memdesk_gate.ingest import identify
from memdesk_store.errors import FormatError, SpoolError
from memdesk_store.writes import Write

FORMAT = 1

# A row with no `write` is a forget that has yet to reach the store. AUTOINCREMENT never reuses a number.
_SCHEMA = f"""
BEGIN;
CREATE TABLE entries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, store TEXT NOT NULL, scope TEXT NOT NULL,
    id TEXT NOT NULL, fp TEXT NOT NULL, at INTEGER NOT NULL, write TEXT
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_INSERT = "INSERT INTO entries (store, scope, id, fp, at, write) VALUES (?, ?, ?, ?, ?, ?)"
_PAGE_CHARS = 2_000_000
# More than the journal takes to remove the largest page of entries.
_RESERVE_BYTES = 16 * 2**20

# SQLite keeps its locks in memory too: a child forked in mid-transaction would find the file locked for ever.
_no_fork = fork_guard()


class Entry(NamedTuple):
    seq: int
    scope: str
    id: str
    fp: str
    at: int  # microseconds
    write: Write | None


class Spool:
    """One store's entries. A home may serve several stores, and a write must reach only its own."""

    def __init__(self, home: Path, store: str) -> None:
        self._path = home / "spool.sqlite3"
        self._store = store

    def append(self, writes: Sequence[Write]) -> int:
        """Returns, once they are synced to disk, the number of the last entry."""
        now = time_ns() // 1000
        rows = [
            (self._store, w.scope, w.id, identify(w.text)[0] if w.dedupe else "", now, json.dumps(asdict(w)))
            for w in writes
        ]
        with self._open() as db:
            size = self._path.stat().st_size
            db.executemany(_INSERT, rows)
            self._keep_room(db, size)
            return int(db.execute("SELECT last_insert_rowid()").fetchone()[0])

    def first(self, limit: int) -> list[Entry]:
        if not self._exists():
            return []
        entries, size = [], 0
        with self._open() as db:
            query = "SELECT seq, scope, id, fp, at, write FROM entries WHERE store = ? ORDER BY seq LIMIT ?"
            for seq, scope, id, fp, at, body in db.execute(query, (self._store, limit)):
                write = Write(**json.loads(body) | {"spooled_at": at}) if body else None
                entries.append(Entry(seq, scope, id, fp, at, write))
                size += len(body or "")
                if size > _PAGE_CHARS:
                    break
        return entries

    def remove_through(self, seq: int) -> None:
        with self._open() as db:
            db.execute("DELETE FROM entries WHERE store = ? AND seq <= ?", (self._store, seq))

    def last(self) -> int:
        return self._number("SELECT max(seq) FROM entries WHERE store = ?", self._store)

    def count(self, scope: str = "") -> int:
        """The writes of one scope, or of all."""
        return self._number(
            "SELECT count(write) FROM entries WHERE store = ? AND ? IN (scope, '')", self._store, scope
        )

    def depths(self) -> dict[str, int]:
        """The writes and forgets that wait for each store, by its address."""
        if not self._exists():
            return {}
        with self._open() as db:
            return dict(db.execute("SELECT store, count(*) FROM entries GROUP BY store"))

    def forget(self, scope: str, id: str) -> list[str]:
        """Erase a spooled write and its spooled copies, and return their ids.

        Each leaves a forget in its place, since a write that timed out may have been stored after all.
        """
        if not self._exists():
            return []
        mine = "store = :store AND scope = :scope AND write IS NOT NULL"
        doomed = (
            f"{mine} AND (id = :id OR fp IN (SELECT fp FROM entries WHERE {mine} AND id = :id AND fp != ''))"
        )
        names = {"store": self._store, "scope": scope, "id": id}
        now = time_ns() // 1000
        with self._open() as db:
            found = db.execute(
                f"SELECT seq, id, fp FROM entries WHERE {doomed} ORDER BY seq", names
            ).fetchall()
            # By number: a DELETE with that condition may lose the named row before it looks for the copies.
            db.executemany("DELETE FROM entries WHERE seq = ?", [(seq,) for seq, _, _ in found])
            db.executemany(_INSERT, [(self._store, scope, each, fp, now, None) for _, each, fp in found])
        return [each for _, each, _ in found]

    def forget_scope(self, scope: str, through: int) -> None:
        if through:
            with self._open() as db:
                query = "DELETE FROM entries WHERE store = ? AND scope = ? AND seq <= ?"
                db.execute(query, (self._store, scope, through))

    def adopt_all(self) -> None:
        """Take over the entries meant for other addresses, as after a store has moved."""
        if self._exists():
            with self._open() as db:
                db.execute("UPDATE entries SET store = ?", (self._store,))

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Whether no other process is replaying. Two at once would do no harm, but slow every producer."""
        with ExitStack() as stack:
            try:
                self._lock(stack, ".replay", fcntl.LOCK_NB)
                alone = True
            except OSError as error:
                alone = not isinstance(error, BlockingIOError)
            yield alone

    def _lock(self, stack: ExitStack, suffix: str, flags: int = 0) -> None:
        lock = os.open(self._path.with_suffix(suffix), os.O_RDWR | os.O_CREAT, 0o600)
        stack.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX | flags)
        stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # A forked child may hold the descriptor.

    def _keep_room(self, db: sqlite3.Connection, old_size: int) -> None:
        """Removing entries needs room for a journal of them, so a spool that filled its disk would never
        be replayed. No journal is much larger than its database."""
        [(size,)] = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        if size > old_size:
            disk, unwritten = shutil.disk_usage(self._path), size - self._path.stat().st_size
            # Some file systems report no size at all.
            if disk.total and disk.free - unwritten < min(size * 1.1, _RESERVE_BYTES):
                raise OSError(errno.ENOSPC, "The disk is full, but for the room that a replay needs")

    def _exists(self) -> bool:
        return os.access(self._path, os.F_OK)

    def _number(self, query: str, *values: str) -> int:
        if not self._exists():
            return 0
        with self._open() as db:
            return int(db.execute(query, values).fetchone()[0] or 0)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction on a connection of its own, which makes it safe across threads and forks."""
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with ExitStack() as stack:
                # SQLite's own lock is polled with growing sleeps, which starves a writer among many.
                self._lock(stack, ".lock")
                stack.enter_context(_no_fork)
                if not self._exists():
                    self._path.touch(0o600)
                db = stack.enter_context(closing(sqlite3.connect(self._path)))
                # With no write-ahead log and secure_delete, an entry that is gone leaves no text behind.
                db.executescript(
                    "PRAGMA journal_mode=TRUNCATE; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
                )
                version = db.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT:
                    raise FormatError(f"The spool {self._path} has format {version}. Upgrade memdesk.")
                if not version:
                    db.executescript(_SCHEMA)
                with db:
                    yield db
        except (OSError, sqlite3.Error) as error:
            raise SpoolError(f"The spool {self._path} cannot be used: {error}") from error
