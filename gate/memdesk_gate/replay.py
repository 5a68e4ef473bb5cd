"""Emptying the spool through the gate, in order, and knowing whether a new write would overtake it."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from math import inf
from time import monotonic

from memdesk_gate.background import BackgroundJob
from memdesk_gate.ingest import first_batch
from memdesk_gate.spool import Spool, SpoolEntry
from memdesk_gate.spool_file import STUCK_SECONDS, SpoolBusyError, SpoolStuckError
from memdesk_store import clock, erasing
from memdesk_store.connection import StoreTimeoutError
from memdesk_store.errors import ErasedError, MemdeskError, StoreUnavailableError
from memdesk_store.keys import digest, scope_keys
from memdesk_store.models import Receipt
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_store.writes import DroppedError, IdTakenError, Write
from memdesk_text.normalise import identify

logger = logging.getLogger("memdesk.gate")

Admit = Callable[[Sequence[Write], float | None], list[Receipt | MemdeskError]]

_PAGE = 100
_RETRY_SECONDS = 0.2
# How long a new write waits for the spool to empty before it joins the end of it.
_CATCH_UP_SECONDS = 0.05
_CATCH_UP_ROWS = 10
# How long this process leaves the replay to another, which may be stopped or be serving another store.
_DEFER_SECONDS = 2
# The server keeps times to a microsecond, so a time this much later is sure to count as later.
_NEXT_INSTANT_MS = 0.002


class Replay:
    """Sends the spool's entries to the store in order, in the background or on demand.

    `admit` passes writes through the gate. `on_progress` is called whenever the store has taken an entry.
    """

    def __init__(
        self, store: Store, settings: Settings, spool: Spool, admit: Admit, on_progress: Callable[[], None]
    ) -> None:
        self._store, self._spool, self._admit, self._on_progress = store, spool, admit, on_progress
        self._timeout = settings.timeout_seconds
        self._write_seconds = (settings.gate_budget_ms + settings.commit_grace_ms) / 1000
        self._replayer = BackgroundJob("memdesk-spool", self._replay_in_background, _RETRY_SECONDS)
        self._expirer = BackgroundJob("memdesk-spool-ttl", self._expire_in_background, _RETRY_SECONDS)
        self._locks: dict[int, threading.Lock] = {}
        self._deferring_since: float | None = None
        self._complaint = ""
        # Until the spool is replayed this far, no new write may overtake it: it may replace a spooled one.
        self._last = self._replayed = 0
        # An entry gets no number if the spool is locked. These are the times when such an entry was last
        # spooled, and when the spool was last checked for them.
        self._unnumbered_at = self._numbered_at = 0.0
        self._expiry_checked_until = 0.0

    @property
    def behind(self) -> bool:
        return self._replayed < self._last or self._numbered_at < self._unnumbered_at

    def stop(self) -> None:
        self._replayer.stop()
        self._expirer.stop()

    def follow(self, seq: int | None, *, timed: bool = False) -> None:
        """Have the spool replayed in the background up to entry `seq`, which is None if it has no number yet.

        `timed` means that one of the entries may have a TTL.
        """
        if seq == 0:
            return
        if seq is None:
            self._unnumbered_at = monotonic()
        else:
            self._last = max(self._last, seq)
            # A spool that was deleted numbers its entries from one again.
            self._replayed = min(self._replayed, seq - 1)
        self._replayer.request()
        if timed:
            self._expiry_checked_until = 0.0
            self._expirer.request()

    def follow_all(self, wait: float = STUCK_SECONDS) -> None:
        """Like `follow`, for all that is in the spool now."""
        began = monotonic()
        self.follow(self._spool.last(wait), timed=True)
        self._numbered_at = max(self._numbered_at, began)

    def drain(self, patience: float | None = None) -> int:
        """Replay all that is in the spool now, and return how many writes that was.

        It gives up if another thread is replaying and gets nowhere for `patience` seconds.
        """
        count = 0
        with self._alone(self._timeout if patience is None else patience):
            try:
                self.follow_all()
            except SpoolStuckError:
                self._replay_unnumbered()
                raise
            if (last := self._last) > self._replayed:
                self._spool.expire()
            while (entries := self._spool.first(_PAGE)) and entries[0].seq <= last:
                count += self._replay(entries, None)
            self._replayed = max(self._replayed, last)
        return count

    def clear_the_way(self, started: float) -> bool:
        """Replay a few entries ahead of a write that began at `started`. Returns whether none is left."""
        lock, stop = self._lock(), started + _CATCH_UP_SECONDS
        if not lock.acquire(timeout=_CATCH_UP_SECONDS):
            return False
        try:
            if self._numbered_at < self._unnumbered_at:
                self.follow_all(_CATCH_UP_SECONDS)
            while self._replayed < self._last and monotonic() < stop:
                last, entries = self._last, self._spool.first(_CATCH_UP_ROWS, _CATCH_UP_SECONDS)
                if not entries or entries[0].seq > last:
                    self._replayed = last
                elif len(entries) == _CATCH_UP_ROWS and entries[-1].seq < last:
                    break  # Too many for a caller who is waiting.
                elif entries[0].write and len(entries) <= _CATCH_UP_ROWS and monotonic() < stop:
                    self._replay(entries, started)
                else:
                    break  # A forget has no short deadline, so it is left to the background.
        except SpoolStuckError:
            raise
        except SpoolBusyError:
            return False
        finally:
            lock.release()
        return not self.behind

    def complain(self, error: MemdeskError) -> None:
        if str(error) != self._complaint:
            self._complaint = str(error)
            logger.warning("The spool cannot be replayed yet: %s", error)

    def _replay(self, entries: list[SpoolEntry], started: float | None) -> int:
        """Replay the first entries. Ids make it harmless if another process is replaying them too."""
        first, taken = entries[0], 0
        if first.write:
            taken = self._replay_writes(entries, started)
        # The time on the server is known only within bounds. A forget takes the earliest and a write the
        # latest, so that in doubt the write is kept.
        elif time := self._spool.settle_time(first, self._offset(first, None).earliest(first.moment)):
            erasing.forget_late(self._store, scope_keys(first.scope), first.id, first.fp, first.created, time)
        last = entries[max(taken - 1, 0)].seq
        self._spool.remove_through(last, STUCK_SECONDS if started is None else _CATCH_UP_SECONDS)
        self._replayed = max(self._replayed, last)
        self._on_progress()
        return taken

    def _replay_writes(self, entries: list[SpoolEntry], started: float | None) -> int:
        """Returns how many of the first entries were taken."""
        offset = self._offset(entries[0], started)
        run = list(takewhile(lambda entry: entry.write and entry.call == entries[0].call, entries))
        batch: Sequence[Write] = [_timed(entry.write, entry, offset) for entry in run if entry.write]
        if not entries[0].call:
            batch = first_batch(batch[:_PAGE])
        outcomes = self._admit(batch, started)
        for outcome, write, entry in zip(outcomes, batch, entries, strict=False):
            if isinstance(outcome, DroppedError):
                logger.info(
                    "The spooled write %s is not stored, as it was forgotten or has expired.", write.id
                )
                if outcome.forgotten_at:
                    time = float(outcome.forgotten_at)
                    erasing.forget_late(
                        self._store, scope_keys(write.scope), write.id, entry.fp, write.created, time
                    )
            elif isinstance(outcome, IdTakenError | ErasedError):
                self._store_under_new_id(write, started)
            elif write.message and write.lapsed and isinstance(outcome, Receipt) and outcome.id != write.id:
                # It was forgotten in the spool, and the session has it under an earlier id.
                erasing.forget_writes(self._store, scope_keys(write.scope), [(outcome.id, None)])
        return len(outcomes)

    def _store_under_new_id(self, write: Write, started: float | None) -> None:
        # The write's id is taken, but its caller has a receipt and can no longer be refused. The new id comes
        # from the content, so it is the same on every replay. With a TTL it also depends on the time, as an
        # equal write may already have expired under that id.
        content = write.text + write.attributes + (str(write.created) if write.ttl else "")
        new_id = f"{write.id[:150]}~{digest(content)[:8]}"
        message = write.message and write.message._replace(history="never")
        self._admit((replace(write, id=new_id, message=message),), started)
        logger.warning("The id %s of a spooled write was taken, so it is stored as %s.", write.id, new_id)

    def _replay_unnumbered(self) -> None:
        """Replay the writes in the side files, which works even while the database stays locked."""
        for entries in self._spool.unnumbered():
            if any(entry.write and entry.write.replaces for entry in entries):
                return  # The row that it replaces may be in the database.
            while entries:
                del entries[: self._replay_writes(entries if entries[0].call else entries[:_PAGE], None)]
            self._on_progress()

    def _offset(self, entry: SpoolEntry, started: float | None) -> clock.Offset:
        deadline = (started or monotonic() + _RETRY_SECONDS) + self._write_seconds
        return clock.offset(self._store, scope_keys(entry.scope), deadline)

    def _replay_in_background(self) -> bool:
        try:
            with self._spool.turn() as alone:
                self._deferring_since = None if alone else self._deferring_since or monotonic()
                if self._deferring_since is None or monotonic() > self._deferring_since + _DEFER_SECONDS:
                    self._deferring_since = None
                    # Rounds follow without a pause, or the replay would never catch up with a busy producer.
                    while self.drain() and not self._replayer.stopped:
                        pass
        except StoreUnavailableError:
            if self._store.restart:
                with suppress(MemdeskError):
                    self._store.restart()
            return False
        except MemdeskError as error:
            self.complain(error)
            return False
        return not self.behind

    def _expire_in_background(self) -> bool:
        """Erase expired writes from the spool.

        It has its own thread, as the replay may hang on the server.
        """
        if monotonic() < self._expiry_checked_until:
            return False
        self._expiry_checked_until = inf
        try:
            left = self._spool.expire()
        except MemdeskError:  # The replay reports it.
            left = 1
        if self._expiry_checked_until == inf:  # Otherwise another write with a TTL has come meanwhile.
            self._expiry_checked_until = monotonic() + (left or 0)
        return left is None

    @contextmanager
    def _alone(self, patience: float) -> Iterator[None]:
        lock, seen = self._lock(), self._replayed
        while not lock.acquire(timeout=patience):
            if self._replayed == seen:
                raise StoreTimeoutError("Redis did not answer in time.")
            seen = self._replayed
        try:
            yield
        finally:
            lock.release()

    def _lock(self) -> threading.Lock:
        # Each process has its own lock. A child forked in mid-replay would otherwise inherit it locked.
        return self._locks.setdefault(os.getpid(), threading.Lock())


def _timed(write: Write, entry: SpoolEntry, offset: clock.Offset) -> Write:
    """Add what the store needs to tell whether the write was forgotten after it was made."""
    said = max(offset.latest(entry.moment), entry.after + _NEXT_INSTANT_MS)
    return replace(write, said=said, unmerged_fp=None if write.dedupe else identify(write.text)[0])
