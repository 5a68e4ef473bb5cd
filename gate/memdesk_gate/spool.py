"""The spool: writes that Redis could not take, kept in order in SQLite on the local disk."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from memdesk_gate.spool_file import (
    COLUMNS,
    INSERT,
    STUCK_SECONDS,
    Fields,
    SpoolBusyError,
    SpoolFile,
    SpoolStuckError,
)
from memdesk_store import clock
from memdesk_store.clock import Moment
from memdesk_store.writes import Said, Write
from memdesk_text.normalise import identify

_PAGE_CHARS = 2_000_000
# How long a caller's write waits for the lock before it goes to a file of its own.
_APPEND_WAIT_SECONDS = 0.1
# This patch erases a write's content. The rest stays, because the write may replace a row, and so that the
# audit log records it.
_LAPSED = json.dumps({"text": "(expired)", "attributes": "", "dedupe": False, "lapsed": True})
# SQL for what is left of an entry's TTL, in microseconds. It reckons time as Moment.in_ticks does.
_LIFE_LEFT = "ttl * 1e6 - CASE boot WHEN :boot THEN :ticks - ticks ELSE :wall - at END"


class SpoolEntry(NamedTuple):
    """One item read from the spool: a write, or a forget if `write` is None.

    `after` is the time of the scope's last spooled forget before this entry, on the server's clock.
    """

    seq: int
    scope: str
    id: str
    fp: str
    moment: Moment
    created: int | None
    write: Write | None
    after: float = 0

    @property
    def call(self) -> str | None:
        """For a message, the id of the `add` call that it came in."""
        return self.write.message.call if self.write and self.write.message else None


class Spool:
    """The spooled entries for one store. A home may serve several, and a write must reach only its own."""

    def __init__(self, home: Path, store: str) -> None:
        self._file = SpoolFile(home)
        self._store = store

    def append(self, writes: Sequence[Write]) -> int | None:
        """Sync the writes to disk, and return the last one's number, or None if they went to a side file."""
        entries = [
            Fields(
                self._store,
                write.scope,
                write.id,
                _spooled_print(write),
                *Moment.at(write.ticks),
                write.created,
                write.ttl,
                json.dumps(asdict(write)),
            )
            for write in writes
        ]
        try:
            with self._file.transaction(_APPEND_WAIT_SECONDS, appends=True) as db:
                return self._file.insert(db, entries)
        except SpoolBusyError:
            self._file.leave_waiting(entries)
            return None

    def first(self, limit: int, wait: float = STUCK_SECONDS) -> list[SpoolEntry]:
        """The oldest entries, about `limit` of them. If the first is a message, exactly those of its call."""
        if not self._file.exists():
            return []
        query = f"""
            SELECT seq, {COLUMNS}, (
                SELECT max(time) FROM forgets f
                WHERE (f.store, f.scope) = (e.store, e.scope) AND f.seq < e.seq
            ) FROM entries e WHERE store = ? ORDER BY seq
        """
        entries: list[SpoolEntry] = []
        size = 0
        with self._file.transaction(wait) as db:
            for seq, *columns, after in db.execute(query, (self._store,)):
                entry = _entry(fields := Fields(*columns), seq, after or 0)
                if entries and entries[0].call and entry.call != entries[0].call:
                    break
                entries.append(entry)
                size += len(fields.write or "")
                if not entries[0].call and (len(entries) == limit or size > _PAGE_CHARS):
                    break
        return entries

    def unnumbered(self) -> Iterator[list[SpoolEntry]]:
        """Yield the writes of each side file. A file is deleted when the caller asks for the next."""
        for path, entries in self._file.waiting():
            if entries[0].store == self._store:
                yield [_entry(fields, 0, 0) for fields in entries]
                path.unlink(missing_ok=True)

    def settle_time(self, forget: SpoolEntry, time: float) -> float | None:
        """Record a forget's time on the server's clock, unless one is recorded already, and return it.

        Every replay of the forget, and of the writes after it, then agrees on that time. Returns None if the
        forget has been replayed meanwhile.
        """
        with self._file.transaction() as db:
            query = "INSERT OR IGNORE INTO forgets SELECT seq, store, scope, ? FROM entries WHERE seq = ?"
            db.execute(query, (time, forget.seq))
            found = db.execute("SELECT time FROM forgets WHERE seq = ?", (forget.seq,)).fetchone()
        return float(found[0]) if found else None

    def remove_through(self, seq: int, wait: float = STUCK_SECONDS) -> None:
        with self._file.transaction(wait) as db:
            db.execute("DELETE FROM entries WHERE store = ? AND seq <= ?", (self._store, seq))
            db.execute("DELETE FROM forgets WHERE store NOT IN (SELECT store FROM entries)")

    def last(self, wait: float = STUCK_SECONDS) -> int:
        return self._number("SELECT max(seq) FROM entries WHERE store = ?", (self._store,), wait)

    def count(self, scope: str = "") -> int:
        """Count the writes of one scope, or of all. If the database stays locked, only side files count."""
        query = "SELECT count(write) FROM entries WHERE store = ? AND ? IN (scope, '')"
        try:
            return self._number(query, (self._store, scope), STUCK_SECONDS)
        except SpoolStuckError:
            waiting = (entry for _, entries in self._file.waiting() for entry in entries)
            return sum(entry.store == self._store and scope in (entry.scope, "") for entry in waiting)

    def depths(self) -> dict[str, int]:
        """The writes and forgets that wait for each store, by its address."""
        if not self._file.exists():
            return {}
        with self._file.transaction() as db:
            return dict(db.execute("SELECT store, count(*) FROM entries GROUP BY store"))

    def expire(self) -> float | None:
        """Erase the content of every write whose TTL has ended. Returns the seconds until the next does."""
        if not self._file.exists():
            return None
        with self._file.transaction() as db:
            now = Moment.at(clock.ticks())._asdict()
            db.execute(
                "UPDATE entries SET fp = '', ttl = NULL, write = json_patch(write, :lapsed) "
                f"WHERE {_LIFE_LEFT} <= 0",
                now | {"lapsed": _LAPSED},
            )
            [(left,)] = db.execute(f"SELECT min({_LIFE_LEFT}) FROM entries", now)
        return None if left is None else float(left) / 1e6

    def forget(self, scope: str, id: str) -> list[str]:
        """Erase a spooled write and its spooled copies, and return their ids.

        Each leaves a forget in its place, since a write that timed out may have been stored after all. A
        message also keeps its entry, without the text, so that a history that is sent again does not bring it
        back.
        """
        if not self._file.exists():
            return []
        mine = "store = :store AND scope = :scope AND write IS NOT NULL"
        to_erase = (
            f"{mine} AND (id = :id OR fp IN (SELECT fp FROM entries WHERE {mine} AND id = :id AND fp != ''))"
        )
        names = {"store": self._store, "scope": scope, "id": id}
        with self._file.transaction(appends=True) as db:
            now = Moment.at(clock.ticks())
            query = f"SELECT seq, id, fp, json_extract(write, '$.created') FROM entries WHERE {to_erase}"
            found = db.execute(f"{query} ORDER BY seq", names).fetchall()
            # Entries are deleted by number. One DELETE with that condition might remove the named row before
            # it has looked for the copies.
            for seq, *_ in found:
                db.execute(
                    "DELETE FROM entries WHERE seq = ? AND json_extract(write, '$.message') IS NULL", (seq,)
                )
                db.execute("UPDATE entries SET write = json_patch(write, ?) WHERE seq = ?", (_LAPSED, seq))
            forgets = [Fields(self._store, scope, each, fp, *now, created) for _, each, fp, created in found]
            db.executemany(INSERT, forgets)
        return list(dict.fromkeys(forget.id for forget in forgets))

    def drop(self, scope: str, through: int, fps: Collection[str] | None = None) -> None:
        """Remove a scope's entries up to a number: all, or the writes with these fingerprints."""
        if through:
            query = "DELETE FROM entries WHERE store = ? AND scope = ? AND seq <= ?"
            with self._file.transaction() as db:
                if fps is None:
                    db.execute(query, (self._store, scope, through))
                else:
                    equal = [(self._store, scope, through, fp) for fp in fps]
                    db.executemany(f"{query} AND write IS NOT NULL AND fp = ?", equal)

    def adopt_all(self) -> None:
        """Take over the entries meant for other addresses, as after a store has moved."""
        if self._file.exists():
            with self._file.transaction() as db:
                for table in ("entries", "forgets"):
                    db.execute(f"UPDATE {table} SET store = ?", (self._store,))

    def turn(self) -> AbstractContextManager[bool]:
        return self._file.turn()

    def _number(self, query: str, values: tuple[str, ...], wait: float) -> int:
        if not self._file.exists():
            return 0
        with self._file.transaction(wait) as db:
            return int(db.execute(query, values).fetchone()[0] or 0)


def _spooled_print(write: Write) -> str:
    """The write's fingerprint, if it has one. Entries with the same fingerprint are forgotten together."""
    return identify(write.text)[0] if write.dedupe else ""


def _entry(fields: Fields, seq: int, after: float) -> SpoolEntry:
    write = None
    if fields.write:
        given = json.loads(fields.write)
        given.pop("spooled_at", None)  # Format 1 has it, always empty.
        if message := given.get("message"):
            given["message"] = Said(*message)
        write = Write(**given)
    moment = Moment(fields.at, fields.boot, fields.ticks)
    return SpoolEntry(seq, fields.scope, fields.id, fields.fp, moment, fields.created, write, after)
