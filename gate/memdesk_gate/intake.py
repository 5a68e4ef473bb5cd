"""Where a write goes: through the gate, or while Redis is away, to the spool and through the gate later."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic, time_ns

from memdesk_gate.conversations import RESENT, Conversations
from memdesk_gate.ingest import BATCH_ROWS, Gate, first_batch
from memdesk_gate.replay import Replay
from memdesk_gate.spool import Spool
from memdesk_gate.spool_file import SpoolStuckError
from memdesk_store import clock
from memdesk_store.connection import StoreTimeoutError
from memdesk_store.errors import MemdeskError, NotFoundError, SpoolError, StoreError, StoreUnavailableError
from memdesk_store.models import Added, Receipt, to_micros
from memdesk_store.records import NO_ORIGIN, Origin, Record
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_store.writes import Write

logger = logging.getLogger("memdesk.gate")

# After a timeout, writes go straight to the spool for this long, so that each does not wait in turn.
_BREAKER_SECONDS = 0.5
# How long a batch waits behind a replay that is getting nowhere.
_BATCH_PATIENCE_SECONDS = 1


def prepare(record: Record, scope: str, origin: Origin = NO_ORIGIN) -> Write:
    """Make a write of a record, fixing its id and its time."""
    return Write(
        record.scope or scope,
        record.id or os.urandom(10).hex(),
        record.text,
        record.attributes(origin),
        to_micros(record.created_at) if record.created_at else time_ns() // 1000,
        record.dedupe,
        record.replaces,
        record.ttl,
        record.created_at is not None,
        False,
        clock.ticks(),
        valid_from=to_micros(record.valid_from) if record.valid_from else None,
    )


class Intake:
    """The entry point for writes. It sends each through the gate, or to the spool while Redis is away.

    `on_queued` is called with each scope that gains a row to review, or a message to extract facts from.
    """

    def __init__(
        self, store: Store, settings: Settings, on_queued: Callable[[str], None] = lambda scope: None
    ) -> None:
        self._gate = Gate(store, settings)
        self._conversations = Conversations(store, settings)
        self.spool = Spool(settings.home, store.address)
        self.replay = Replay(store, settings, self.spool, self._admit, self._close_breaker)
        self._on_queued = on_queued
        self._open_until = 0.0
        try:
            self.replay.follow_all()
        except SpoolError as error:
            logger.warning("%s", error)
            if isinstance(error, SpoolStuckError):
                self.replay.follow(None, timed=True)

    def close(self) -> None:
        self.replay.stop()
        if self.replay.behind:
            with suppress(MemdeskError):  # What is left stays on disk for the next process.
                if monotonic() >= self._open_until:
                    self.replay.drain()

    def submit(self, write: Write, started: float) -> Receipt | MemdeskError:
        try:
            if self._may_write((write,), started):
                outcome = self._admit((write,), started)[0]
                if not self._may_be_spooled(outcome):
                    return outcome
                if self._may_write((write,), started):
                    return self._admit((write,), started)[0]
        except StoreUnavailableError as error:
            self._trip(error)
        return self._divert((write,))[0]

    def submit_all(self, writes: Sequence[Write]) -> Iterator[Receipt | MemdeskError]:
        """Yield an outcome for each write.

        If the caller stops at an error, no later write has been stored.
        """
        done = 0
        while batch := first_batch(writes[done : done + BATCH_ROWS]):
            try:
                if not self._may_write(batch, None):
                    break
                outcomes = self._admit(batch, None)
            except StoreUnavailableError as error:
                self._trip(error)
                break
            done += len(outcomes)
            yield from outcomes
        if done < len(writes):
            yield from self._divert(writes[done:])

    def submit_conversation(self, call: Sequence[Write], started: float) -> Added:
        try:
            outcomes = self._admit(call, started) if self._may_write(call, started) else None
        except StoreUnavailableError as error:
            self._trip(error)
            outcomes = None
        receipts = [] if outcomes else self._divert(self._conversations.with_known_ids(call))
        for position, outcome in enumerate(outcomes or ()):
            if isinstance(outcome, MemdeskError):
                raise type(outcome)(
                    f"{outcome} The {position} messages before it are stored." if position else outcome
                )
            receipts.append(outcome)
        ids = [receipt.id for receipt in receipts]
        self._conversations.remember(call, ids)
        new = sum(receipt.reason != RESENT for receipt in receipts)
        return Added(message_ids=ids, new=new, spooled=not outcomes)

    def submit_unspooled(self, write: Write) -> Receipt | MemdeskError:
        """Store a write that depends on what was just read, and so must not be replayed. An outage raises."""
        return self._admit((write,), None)[0]

    def catch_up(self) -> None:
        """Replay the spool if it is known to hold writes, so that a read sees this process's own."""
        if self.replay.behind:
            with self._unless_broken():
                self.replay.drain()

    def _admit(self, batch: Sequence[Write], started: float | None) -> list[Receipt | MemdeskError]:
        if batch[0].message:
            outcomes = self._conversations.admit(batch)
            self._on_queued(batch[0].scope)
            return outcomes
        outcomes = self._gate.admit(batch, started)
        for outcome in outcomes:
            if isinstance(outcome, Receipt) and (outcome.queued or outcome.reactivated):
                self._on_queued(batch[0].scope)
                break
        return outcomes

    def _may_be_spooled(self, outcome: Receipt | MemdeskError) -> bool:
        """Whether the row that a write could not find may be waiting in the spool, from another process."""
        if isinstance(outcome, NotFoundError):
            with suppress(SpoolError):
                self.replay.follow_all()
                return self.replay.behind
        return False

    def _may_write(self, batch: Sequence[Write], started: float | None) -> bool:
        if not self.replay.behind:
            return True
        if monotonic() < self._open_until:
            return False
        with self._unless_broken():
            try:
                if started is not None:
                    return self.replay.clear_the_way(started)
                self.replay.drain(_BATCH_PATIENCE_SECONDS)
            except SpoolStuckError:
                if any(write.replaces for write in batch):
                    return False  # The row that it replaces may be in the locked spool.
                raise
        return True

    @contextmanager
    def _unless_broken(self) -> Iterator[None]:
        """Log and go on if the spool is damaged or locked, or the store rejects an entry.

        None of those may stop the use of a healthy store.
        """
        try:
            yield
        except StoreUnavailableError:
            raise
        except (SpoolError, StoreError) as error:
            self.replay.complain(error)

    def _trip(self, error: StoreUnavailableError) -> None:
        if isinstance(error, StoreTimeoutError):
            self._open_until = monotonic() + _BREAKER_SECONDS
        if not self.replay.behind:
            logger.warning("%s Writes go to the local spool until it is back.", error)

    def _close_breaker(self) -> None:
        self._open_until = 0.0

    def _divert(self, writes: Sequence[Write]) -> list[Receipt]:
        self.replay.follow(self.spool.append(writes), timed=any(write.ttl for write in writes))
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
