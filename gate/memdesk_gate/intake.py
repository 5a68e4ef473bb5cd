"""Where a write goes: through the gate, or while Redis is away, to the spool and through the gate later."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from time import monotonic, time_ns

from memdesk_gate.chore import Chore
from memdesk_gate.ingest import Gate
from memdesk_gate.spool import Entry, Spool
from memdesk_store import edits
from memdesk_store.connection import StoreTimeoutError
from memdesk_store.errors import MemdeskError, NotFoundError, SpoolError, StoreError, StoreUnavailableError
from memdesk_store.keys import digest, scope_keys
from memdesk_store.models import Forgotten, Receipt, to_micros
from memdesk_store.records import Record
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_store.writes import IdTakenError, Write

logger = logging.getLogger("memdesk.gate")

_BATCH_ROWS = 100
_BATCH_CHARS = 500_000
# After a timeout, writes go straight to the spool for this long, so that each does not wait in turn.
_BREAKER_SECONDS = 0.5
_RETRY_SECONDS = 0.2
# How long a new write waits for the spool to empty before it joins the end of it.
_CATCH_UP_SECONDS = 0.05
_CATCH_UP_ROWS = 10
# How long the replay is left to another process, which may be stopped or serving another store.
_DEFER_SECONDS = 2


def prepare(record: Record, scope: str) -> Write:
    return Write(
        record.scope or scope,
        record.id or os.urandom(10).hex(),
        record.text,
        record.attributes(),
        to_micros(record.created_at) if record.created_at else time_ns() // 1000,
        record.dedupe,
        record.replaces,
        record.ttl,
    )


class Intake:
    """`on_queued` hears of each scope that has a row to review. `revive` may bring the store back."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        on_queued: Callable[[str], None] = lambda scope: None,
        revive: Callable[[], object] = lambda: None,
    ) -> None:
        self._store = store
        self._gate = Gate(store, settings)
        self.spool = Spool(settings.home, store.address)
        self._on_queued, self._revive = on_queued, revive
        self._replayer = Chore("memdesk-spool", self._replay_in_background, _RETRY_SECONDS)
        self._locks: dict[int, threading.Lock] = {}
        self._open_until = 0.0
        self._deferring_since: float | None = None
        self._complaint = ""
        # Until the spool is replayed this far, no new write may overtake it: it may replace a spooled one.
        self._behind = self._replayed = 0
        try:
            self._follow(self.spool.last())
        except SpoolError as error:
            logger.warning("%s", error)

    def close(self) -> None:
        self._replayer.stop()
        if self._replayed < self._behind and monotonic() >= self._open_until:
            with suppress(MemdeskError):  # What is left stays on disk for the next process.
                self.drain()

    def submit(self, write: Write, started: float) -> Receipt | MemdeskError:
        try:
            if self._may_write(started):
                outcome = self._admit((write,), started)[0]
                if not self._may_be_spooled(outcome):
                    return outcome
                if self._may_write(started):
                    return self._admit((write,), started)[0]
        except StoreUnavailableError as error:
            self._trip(error)
        return self._divert((write,))[0]

    def submit_all(self, writes: Sequence[Write]) -> Iterator[Receipt | MemdeskError]:
        """An outcome for each write. After an error, nothing more is stored until more is asked for."""
        done = 0
        while done < len(writes):
            try:
                if not self._may_write(None):
                    break
                outcomes = self._admit(_batch(writes[done : done + _BATCH_ROWS]), None)
            except StoreUnavailableError as error:
                self._trip(error)
                break
            done += len(outcomes)
            yield from outcomes
        if done < len(writes):
            yield from self._divert(writes[done:])

    def submit_unspooled(self, write: Write) -> Receipt | MemdeskError:
        """For a write that depends on what was just read, and so must not be replayed. An outage raises."""
        return self._admit((write,), None)[0]

    def catch_up(self) -> None:
        """Let a read see this process's own writes."""
        if self._replayed < self._behind:
            with self._unless_stuck():
                self.drain()

    def drain(self) -> int:
        """Replay all that is in the spool now, and return how many writes that was."""
        count, last = 0, max(self._behind, self.spool.last())
        with self._lock():
            while (entries := self.spool.first(_BATCH_ROWS)) and entries[0].seq <= last:
                count += self._replay(entries, None)
            self._replayed = max(self._replayed, last)
        return count

    def forget(self, scope: str, id: str) -> Forgotten:
        try:
            self.drain()
        except StoreUnavailableError:
            # A full server takes no replay but can still erase, so only a spooled row has to wait.
            if erased := self.spool.forget(scope, id):
                self._follow(self.spool.last())
                return Forgotten(erased=erased, kept=[], deferred=True)
        return edits.forget(self._store, scope_keys(scope), id)

    def forget_scope(self, scope: str) -> int:
        last, spooled = self.spool.last(), self.spool.count(scope)
        stored = edits.forget_scope(self._store, scope_keys(scope), had_spool=spooled > 0)
        self.spool.forget_scope(scope, last)
        return stored + spooled

    def _admit(self, batch: Sequence[Write], started: float | None) -> list[Receipt | MemdeskError]:
        outcomes = self._gate.admit(batch, started)
        for outcome in outcomes:
            if isinstance(outcome, Receipt) and outcome.queued:
                self._on_queued(batch[0].scope)
                break
        return outcomes

    def _may_be_spooled(self, outcome: Receipt | MemdeskError) -> bool:
        """Whether the row that a write could not find may be waiting in the spool, from another process."""
        if isinstance(outcome, NotFoundError):
            with suppress(SpoolError):
                self._follow(self.spool.last())
                return self._replayed < self._behind
        return False

    def _may_write(self, started: float | None) -> bool:
        if self._replayed >= self._behind:
            return True
        if monotonic() < self._open_until:
            return False
        with self._unless_stuck():
            return self._clear_the_way(started)
        return True

    @contextmanager
    def _unless_stuck(self) -> Iterator[None]:
        """A damaged spool, or an entry that the store rejects, must not take a healthy store down with it."""
        try:
            yield
        except StoreUnavailableError:
            raise
        except (SpoolError, StoreError) as error:
            self._complain(error)

    def _clear_the_way(self, started: float | None) -> bool:
        if started is None:
            self.drain()
            return True
        lock = self._lock()
        if not lock.acquire(timeout=_CATCH_UP_SECONDS):
            return False
        try:
            while self._replayed < self._behind and monotonic() < started + _CATCH_UP_SECONDS:
                behind, entries = self._behind, self.spool.first(_CATCH_UP_ROWS)
                if not entries or entries[0].seq > behind:
                    self._replayed = behind
                elif len(entries) == _CATCH_UP_ROWS and entries[-1].seq < behind:
                    break  # Too many for a caller who is waiting.
                elif entries[0].write and monotonic() < started + _CATCH_UP_SECONDS:
                    self._replay(entries, started)
                else:
                    break  # A forget has no short deadline, so it is left to the background.
        finally:
            lock.release()
        return self._replayed >= self._behind

    def _replay(self, entries: list[Entry], started: float | None) -> int:
        """Replay the first entries. Ids make it harmless if another process is replaying them too."""
        first = entries[0]
        if first.write is None:
            edits.forget(self._store, scope_keys(first.scope), first.id, first.fp, first.at)
            taken = 0
        else:
            run = [entry.write for entry in takewhile(lambda entry: entry.write, entries) if entry.write]
            outcomes = self._admit(_batch(run), started)
            taken = len(outcomes)
            if isinstance(outcomes[-1], IdTakenError):
                self._store_under_new_id(run[taken - 1], started)
        last = entries[max(taken - 1, 0)].seq
        self.spool.remove_through(last)
        self._replayed, self._open_until = max(self._replayed, last), 0.0
        return taken

    def _store_under_new_id(self, write: Write, started: float | None) -> None:
        # Its caller has a receipt and can no longer be refused. The new id is the same on every replay.
        new_id = f"{write.id[:150]}~{digest(write.text + write.attributes)[:8]}"
        self._admit((replace(write, id=new_id),), started)
        logger.warning("The id %s of a spooled write was taken, so it is stored as %s.", write.id, new_id)

    def _replay_in_background(self) -> bool:
        try:
            with self.spool.turn() as alone:
                self._deferring_since = None if alone else self._deferring_since or monotonic()
                if self._deferring_since is None or monotonic() > self._deferring_since + _DEFER_SECONDS:
                    self._deferring_since = None
                    # With no pause between rounds, or a busy producer would never be caught up with.
                    while self.drain() and not self._replayer.stopped:
                        pass
        except MemdeskError as error:
            if isinstance(error, StoreUnavailableError):
                with suppress(MemdeskError):
                    self._revive()
            else:
                self._complain(error)
            return False
        return self._replayed >= self._behind

    def _complain(self, error: MemdeskError) -> None:
        if str(error) != self._complaint:
            self._complaint = str(error)
            logger.warning("The spool cannot be replayed yet: %s", error)

    def _trip(self, error: StoreUnavailableError) -> None:
        if isinstance(error, StoreTimeoutError):
            self._open_until = monotonic() + _BREAKER_SECONDS
        if self._replayed >= self._behind:
            logger.warning("%s Writes go to the local spool until it is back.", error)

    def _divert(self, writes: Sequence[Write]) -> list[Receipt]:
        self._follow(self.spool.append(writes))
        return [
            Receipt(
                id=write.id,
                status="spooled",
                decision="create",
                reason="store_unavailable",
                survivor_id=None,
                queued=False,
                degraded=True,
            )
            for write in writes
        ]

    def _follow(self, seq: int) -> None:
        if seq:
            if seq > self._behind:
                self._behind = seq
            # A spool that was deleted numbers its entries from one again.
            self._replayed = min(self._replayed, seq - 1)
            self._replayer.poke()

    def _lock(self) -> threading.Lock:
        # One for each process: a child forked in mid-replay would otherwise inherit it locked.
        return self._locks.setdefault(os.getpid(), threading.Lock())


def _batch(writes: Sequence[Write]) -> Sequence[Write]:
    """The first writes that share a scope, as many as suit one script."""
    size = 0
    for count, write in enumerate(writes):
        size += len(write.text) + len(write.attributes)
        if count and (write.scope != writes[0].scope or size > _BATCH_CHARS):
            return writes[:count]
    return writes
