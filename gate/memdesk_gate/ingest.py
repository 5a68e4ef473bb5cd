"""The gate: judge writes against the latest rows within a time budget, then commit them. It fails open."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from time import monotonic

from memdesk_gate.judging import Group, judge
from memdesk_gate.rules import OutOfTime
from memdesk_gate.window import Window, Windows, form_of
from memdesk_store import rows, writes
from memdesk_store.connection import StoreTimeoutError
from memdesk_store.errors import MemdeskError, StoreError
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Receipt
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_store.writes import Judged, Write
from memdesk_text.normalise import identify

logger = logging.getLogger("memdesk.gate")

BATCH_ROWS = 100
_BATCH_CHARS = 500_000
_BATCH_SECONDS = 0.5


def first_batch(writes: Sequence[Write]) -> Sequence[Write]:
    """The first writes that share a scope, as many as suit one script."""
    size = 0
    for count, write in enumerate(writes):
        size += len(write.text) + len(write.attributes)
        if count and (write.scope != writes[0].scope or size > _BATCH_CHARS):
            return writes[:count]
    return writes


class Gate:
    """Judges writes and commits them. If it cannot judge a write in time, it stores it for review."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._windows = Windows(store)
        self._budget = settings.gate_budget_ms / 1000
        self._grace = settings.commit_grace_ms / 1000

    def admit(self, batch: Sequence[Write], started: float | None = None) -> list[Receipt | MemdeskError]:
        """Store a batch of one scope's writes, or its first part, and return an outcome for each one stored.

        With `started`, a caller is waiting on one write and the budget runs from then. Without it, each
        write has a budget of its own. Raises StoreUnavailableError if the commit was not confirmed.
        """
        scope = scope_keys(batch[0].scope)
        assumed = self._windows.assume(scope) if len(batch) == 1 else None
        return (assumed and self._attempt(scope, batch, started, assumed)) or self._attempt(
            scope, batch, started
        )

    def judge_together(self, scope: ScopeKeys, batch: Sequence[Write]) -> tuple[list[Judged], int | None]:
        """Judge writes that will be committed in one step. Also returns the sequence number that it saw.

        The commit checks each against what is stored by then, and queues those that may be out of date.
        """
        if not self._store.gate_enabled():
            return [_unjudged(write, "gate:disabled") for write in batch], None
        window = self._windows.read(scope, self._store.deadline())
        seen, judged = window.seq, [_unjudged(write, "new") for write in batch]
        for item in judged:
            try:
                self._judge(scope, item, window, monotonic() + self._budget, first=True)
            except (OutOfTime, StoreTimeoutError):
                item.reason, item.targets, item.degraded = "gate:budget_exceeded", (), True
            if item.adds and item.norm:
                window = window.plus(item.write.id, form_of(item.norm))
        return judged, seen

    def _attempt(
        self, scope: ScopeKeys, batch: Sequence[Write], started: float | None, assumed: Window | None = None
    ) -> list[Receipt | MemdeskError]:
        deadline = (started or monotonic()) + self._budget
        window = None
        try:
            if self._store.gate_enabled(deadline):
                seen = assumed or self._windows.read(scope, deadline)
                judged, window = (
                    self._judge_all(scope, batch, seen, deadline, each_own_budget=not started),
                    seen,
                )
            else:
                judged = [_unjudged(write, "gate:disabled") for write in batch]
        except (OutOfTime, StoreError) as error:
            # The write is stored unjudged. A duplicate only costs a row, but a refusal would lose it.
            late = isinstance(error, OutOfTime | StoreTimeoutError)
            reason = "gate:budget_exceeded" if late else "gate:candidates_unavailable"
            judged = [_unjudged(write, reason, degraded=True) for write in batch]

        now = monotonic()
        if started:
            judged[0].seconds = now - started
        deadline = max(deadline, now) + self._grace + (0 if started else _BATCH_SECONDS)
        if window is None:
            _, outcomes = writes.commit(self._store, judged, None, deadline)
            _warn(outcomes)
            return outcomes
        seq, outcomes = writes.commit(
            self._store, judged, window.seq, deadline, window.version if assumed else ""
        )
        # After any other outcome our copy of the window is stale, which the next commit or read detects.
        if len(outcomes) == 1 and isinstance(receipt := outcomes[0], Receipt):
            cached = judged[0].norm if receipt.status == "active" else None
            self._windows.advance(scope, window, seq, receipt.id, cached)
        return outcomes

    def _judge_all(
        self, scope: ScopeKeys, batch: Sequence[Write], window: Window, deadline: float, each_own_budget: bool
    ) -> list[Judged]:
        """Judge as many of the first writes as can be committed together."""
        fresh = [_unjudged(write, "new") for write in batch]
        if each_own_budget:
            deadline = monotonic() + self._budget
        # Each write is judged as if those before it were stored, so the batch must know which will be active.
        known = writes.already_known(self._store, scope, fresh, deadline) if len(fresh) > 1 else [0]
        judged: list[Judged] = []
        seen: set[str | None] = set()
        for item, repeated in zip(fresh, known, strict=True):
            if judged and item.write.replaces:
                break
            if each_own_budget:
                deadline = monotonic() + self._budget
            if item.fp and (repeated or item.fp in seen) and not item.write.replaces:
                # Should the first row be gone by the commit, this one is unjudged and needs a review.
                item.reason, item.adds = "uncertain", False
            elif item.fp:
                self._judge(scope, item, window, deadline, first=not judged)
            else:
                item.adds = not repeated
            # A write that absorbs or replaces rows changes the cache, so it ends the batch. One that
            # absorbs must also begin it, since the rows that it absorbs have to be stored already.
            if item.reason == "contains" and judged:
                break
            judged.append(item)
            if item.reason == "contains" or item.write.replaces:
                break
            seen.add(item.fp)
            if item.adds and item.norm and len(fresh) > 1:
                window = window.plus(item.write.id, form_of(item.norm))
        return judged

    def _judge(self, scope: ScopeKeys, item: Judged, window: Window, deadline: float, first: bool) -> None:
        """Only the `first` write of a batch may absorb rows, as the rows before it must be stored already."""
        if item.write.replaces:
            window = window.without(item.write.replaces)
        read_groups = partial(self._groups, scope, deadline) if first else None
        item.reason, item.targets, item.nearest, item.score = judge(item.norm, window, read_groups, deadline)
        if item.reason == "contained":
            item.adds = False

    def _groups(self, scope: ScopeKeys, deadline: float, ids: list[str]) -> Iterator[Group]:
        for root in rows.read_heads(self._store, scope, ids, deadline):
            yield Group(root.id, root.fp, [(head.fp, head.state.get("norm")) for head in root.group()])


def _unjudged(write: Write, reason: str, degraded: bool = False) -> Judged:
    if not write.dedupe:
        return Judged(write, None, None, "dedupe_off")
    return Judged(write, *identify(write.text), reason, degraded=degraded)


def _warn(outcomes: Sequence[Receipt | MemdeskError]) -> None:
    degraded = [outcome for outcome in outcomes if isinstance(outcome, Receipt) and outcome.degraded]
    if degraded:
        ids = ", ".join(receipt.id for receipt in degraded)
        logger.warning("The gate failed open (%s). Stored and queued for review: %s", degraded[0].reason, ids)
