"""Beat's schedulers, which do not let sweeps pile up behind a worker that is down or behind."""

from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any

from celery import beat
from celery.exceptions import OperationalError

from memdesk_store import work
from memdesk_store.errors import MemdeskError
from memdesk_workers import context, heartbeat
from memdesk_workers.broker import REVIEW_QUEUE, waiting


class Scheduler(beat.Scheduler):
    _sweep_sent_at = -inf

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        # A sweep also does the nightly task's work, so neither is sent while a sweep is waiting.
        if entry.task in ("memdesk.sweep", "memdesk.nightly") and self._sweep_is_waiting():
            heartbeat.leave([work.BEAT])
            return
        if entry.task == "memdesk.sweep":
            self._sweep_sent_at = monotonic()
        super().apply_entry(entry, producer)

    def _sweep_is_waiting(self) -> bool:
        since, ages = monotonic() - self._sweep_sent_at, {}
        if since == inf:
            return False
        with suppress(MemdeskError):
            ages = work.heartbeat_ages(context.store())
        if ages.get(work.SWEEP, inf) <= since:
            return False
        # A busy queue is never empty, so its length cannot show that a sweep was lost. If a worker is
        # running and the sweep has not run within a lease, it is sent again.
        if since > context.settings().lease_seconds and ages.get(REVIEW_QUEUE, inf) < since:
            return False
        try:
            return waiting(self.app, REVIEW_QUEUE) > 0
        except OperationalError:
            return False  # The attempt to send the sweep will log the outage.


class PersistentScheduler(Scheduler, beat.PersistentScheduler):
    """A `Scheduler` that keeps the times of its last runs in Celery's schedule file."""
