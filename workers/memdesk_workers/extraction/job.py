"""Takes batches of messages from the queue, asks the extractor, and stores its facts through the gate."""

import logging
from itertools import chain, islice, zip_longest
from time import monotonic, sleep

from memdesk_gate.ingest import Gate
from memdesk_recall.filters import Filter
from memdesk_recall.request import Request
from memdesk_recall.vectors import Vectors
from memdesk_store import extraction, rows, upkeep
from memdesk_store.extraction import Claim, TriedMessages
from memdesk_store.keys import ScopeKeys
from memdesk_store.models import Extracted, Row
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.extraction.facts import writes_of
from memdesk_workers.extraction.interface import Batch, Extractor, ExtractorError, Reply
from memdesk_workers.leases import in_turn

logger = logging.getLogger("memdesk.workers")

NO_EXTRACTOR = (
    "There is no extractor, so messages are found as they were said. Set MEMDESK_EXTRACTOR to have facts."
)
MAX_KNOWN = 30
_QUERY_CHARS = 2_000
# `run` gives up after this many failed calls in a row, because its caller is waiting.
_MOST_FAILURES = 3


class Job:
    """One scope's extraction. Only one runs at a time, so that each batch knows the facts of the last."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        scope: ScopeKeys,
        extractor: Extractor,
        vectors: Vectors | None,
    ) -> None:
        self._store, self._settings, self._scope = store, settings, scope
        self._extractor, self._vectors = extractor, vectors
        self._gate = Gate(store, settings)
        self._messages = self._facts = self._failed = 0
        self._passed = TriedMessages(0, {})
        self._note: str | None = None

    def take_turn(self, seconds: float) -> bool:
        """Extract for about `seconds`, or until a call fails. Returns whether another task must follow."""

        def run() -> bool:
            stop = monotonic() + seconds
            while (claim := self._claim(None)) and self._attempt(claim):
                if monotonic() > stop:
                    return bool(extraction.waiting(self._store, self._scope))
            return False

        return in_turn(self._store, self._scope, "extracting", self._settings.lease_seconds, run)

    def run(self) -> Extracted:
        """Try each waiting message once.

        If a worker is extracting in this scope, wait for its turn to end.
        """
        done = False

        def run() -> bool:
            nonlocal done
            failures = 0
            while failures < _MOST_FAILURES and (claim := self._claim(self._passed)):
                failures = 0 if self._attempt(claim) else failures + 1
            done = True
            return False

        while True:
            in_turn(self._store, self._scope, "extracting", self._settings.lease_seconds, run)
            if done:
                break
            sleep(0.05)
        waiting = extraction.waiting(self._store, self._scope)
        return Extracted(
            messages=self._messages, facts=self._facts, failed=self._failed, waiting=waiting, note=self._note
        )

    @property
    def facts(self) -> int:
        return self._facts

    def _claim(self, passed: TriedMessages | None) -> Claim | None:
        upkeep.catch_up(self._store, self._scope)
        return extraction.claim(self._store, self._scope, self._settings, passed)

    def _attempt(self, claim: Claim) -> bool:
        store, scope = self._store, self._scope
        new = rows.read(store, scope, claim.ids)
        batch, reply = self._batch(new, claim), Reply([])
        try:
            if batch.messages:
                reply = self._ask(batch)
            writes = writes_of(reply.facts, batch, self._settings.timezone)
        except ExtractorError as error:
            self._failed += 1
            self._passed = self._passed.plus({row.id: row.seq for row in new})
            self._note = f"The extractor {self._extractor.name} failed, and its messages wait. {error}"
            logger.warning("%s", self._note)
            usage = max(error.usage, reply.usage)
            extraction.fail(store, scope, self._settings, claim, usage, blameless=error.blameless)
            return False
        judged, seen_seq = self._gate.judge_together(scope, writes)
        if (stored := extraction.finish(store, scope, claim, reply.usage, judged, seen_seq)) is not None:
            self._messages, self._facts = self._messages + len(batch.messages), self._facts + stored
        return True

    def _ask(self, batch: Batch) -> Reply:
        try:
            return self._extractor.read(batch)
        except ExtractorError:
            raise
        except Exception as error:  # noqa: BLE001 - it may raise anything, and its message may quote a text
            raise ExtractorError(f"It raised {type(error).__name__}.") from None

    def _batch(self, new: list[rows.Stored], claim: Claim) -> Batch:
        store, keys = self._store, self._scope
        scope = store.call("HGET", keys["scopes"], keys.digest)
        earlier = rows.read(store, keys, claim.earlier)
        if not new or scope is None:
            return Batch([], [], [])
        messages = [rows.to_row(store, scope, row) for row in new]
        return Batch(
            messages, self._known(scope, messages), [rows.to_row(store, scope, row) for row in earlier]
        )

    def _known(self, scope: str, messages: list[Row]) -> list[Row]:
        """The facts that are most like each message and, where there is room, the latest ones.

        The latest are added because a change often shares no word with the fact that it replaces.
        """
        from memdesk_recall import listing, search  # They load NumPy, which a producer never needs.

        facts, zone = Filter.of(kind="fact"), self._settings.timezone
        alike = [
            search.search(
                self._store, self._vectors, Request(each.text[:_QUERY_CHARS], [scope], facts, zone), 0, 10
            )
            for each in sorted(messages, key=lambda message: message.role != "user")
        ]
        latest = listing.page(self._store, scope, "active", facts, 0, MAX_KNOWN, backward=True).items
        found: dict[str, Row] = {}
        for row in chain(*zip_longest(*alike), latest):
            if row:
                found.setdefault(row.id, row)
        return list(islice(found.values(), MAX_KNOWN))
