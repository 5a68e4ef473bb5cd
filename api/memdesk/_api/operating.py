"""The calls of `Memory` that are for whoever runs it: the workers' jobs, proposals, figures and export."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from memdesk._api.base import DEFAULT_SCOPE, Base
from memdesk_recall import index
from memdesk_store import audit, edits, extraction, metrics, proposals, work
from memdesk_store.errors import InvalidInputError, MemdeskError, NotFoundError
from memdesk_store.limits import (
    check_count,
    check_flag,
    check_id,
    check_scope,
    check_time,
)
from memdesk_store.models import (
    Activity,
    AuditEntry,
    Extracted,
    Interval,
    Metrics,
    Proposal,
    Restored,
    Row,
    Stats,
    TidyReport,
    to_micros,
)
from memdesk_workers.extraction import choosing
from memdesk_workers.extraction.job import NO_EXTRACTOR, Job
from memdesk_workers.review import review
from memdesk_workers.tidy import tidy


class Operating(Base):
    """The calls of `Memory` that are for whoever operates the store. An agent needs none of them."""

    def extract(self, scope: str = DEFAULT_SCOPE) -> Extracted:
        """Draw facts from the waiting messages now, as a worker would. A failure leaves them waiting."""
        keys = self._backend.open(scope)
        if not (extractor := choosing.choose(self.settings, self._backend.extractor)):
            return Extracted(waiting=extraction.waiting(self._store, keys), note=NO_EXTRACTOR)
        report = Job(self._store, self.settings, keys, extractor, self._backend.vectors).run()
        if report.facts:
            self._backend.waker.wake(scope)
        return report

    def review(self, scope: str = DEFAULT_SCOPE) -> int:
        """Settle the rows that the gate queued now, as a worker would, and return how many there were."""
        keys = self._backend.open(scope)
        return review(
            self._store, self.settings, keys, vectors=self._backend.vectors, judge=self._backend.judge
        )[0]

    def tidy(
        self,
        scope: str = DEFAULT_SCOPE,
        dry_run: bool = False,
        *,
        progress: Callable[[int, int], object] | None = None,
    ) -> TidyReport:
        """Run the nightly tidy now: merge rewordings, and propose the pairs that need a person.

        With `dry_run` nothing changes. `progress` is called with the number of rows done and their total.
        """
        keys = self._backend.open(scope)
        if self._backend.vectors and not dry_run:
            self._backend.vectors.retry_refused(self._store, keys)
        return tidy(
            self._store, self.settings, scope, dry_run, progress, self._backend.vectors, self._backend.judge
        )

    def revert_tidy(self, run_id: str, scope: str = DEFAULT_SCOPE) -> list[str]:
        """Undo every merge of one tidy run, and return the ids of the rows brought back."""
        ids = edits.revert_run(self._store, self._backend.open(scope), check_id(run_id, "run_id"))
        if ids is None:
            raise NotFoundError(f"No tidy with run id {run_id} has merged anything in this scope.")
        return ids

    def index(self, scope: str = DEFAULT_SCOPE, *, embed: bool = True) -> None:
        """Do now what workers do to keep search quick: index new rows and, with a model, embed them."""
        index.catch_up(self._store, keys := self._backend.open(scope))
        if embed and self._backend.vectors:
            self._backend.vectors.retry_refused(self._store, keys)
            self._backend.vectors.catch_up(self._store, keys)

    def load_embedder(self) -> None:
        """Begin to load a local embedder in the background. Until it is ready, searches go by keywords.

        Otherwise the first search waits for it, which suits a script better than a server.
        """
        if self._backend.vectors:
            self._backend.vectors.load_in_background()

    def proposals(self, scope: str = DEFAULT_SCOPE) -> list[Proposal]:
        """The pairs of rows that a person should merge, replace or keep apart, likeliest first."""
        return proposals.open_proposals(self._store, self._backend.open(scope))

    def accept(
        self,
        proposal: str | Proposal,
        scope: str = DEFAULT_SCOPE,
        *,
        kind: Literal["merge", "replace"] | None = None,
        shown: Sequence[str] | None = None,
    ) -> Row:
        """Carry out a proposal, and return the row that stays active. `kind` overrides what it proposed.

        `shown` is the proposal's `target_text` and `text` as a person saw them. If the two have changed or
        swapped places since, this raises ConflictError.
        """
        if kind not in (None, "merge", "replace"):
            raise InvalidInputError("kind: must be merge or replace")
        active = self._resolve(proposal, scope, kind, shown)
        self._backend.waker.wake(scope)  # A replacement may have queued the rows that it released.
        return self._backend.row(active, scope)

    def reject(
        self, proposal: str | Proposal, scope: str = DEFAULT_SCOPE, *, shown: Sequence[str] | None = None
    ) -> None:
        """Keep both rows. The pair is never proposed or merged again. `shown` is as for `accept`."""
        self._resolve(proposal, scope, "reject", shown)

    def reopen(self, row_id: str, target_id: str, scope: str = DEFAULT_SCOPE) -> None:
        """Undo a `reject`, so that the proposal is open again. The two ids may be in either order."""
        pair = check_id(row_id, "row_id"), check_id(target_id, "target_id")
        proposals.reopen(self._store, self._backend.open(scope), *pair)

    def history(self, id: str, scope: str = DEFAULT_SCOPE) -> list[AuditEntry]:
        """The audit entries that name this row, oldest first. They outlive a forget, and hold no text."""
        return audit.history(self._store, self._backend.open(scope), check_id(id))

    def audit(
        self,
        scope: str = DEFAULT_SCOPE,
        *,
        limit: int | None = None,
        newest_first: bool = False,
        after: str | None = None,
    ) -> list[AuditEntry]:
        """The scope's audit log. For a long one, page with `limit` and the last entry's id as `after`."""
        if limit is not None:
            check_count("limit", limit, 1, 1_000_000)
        if after is not None and not re.fullmatch(r"[0-9]{1,18}-[0-9]{1,18}", str(after)):
            raise InvalidInputError("after: must be the id of an audit entry")
        return list(islice(audit.entries(self._store, self._backend.open(scope), newest_first, after), limit))

    def scopes(self) -> list[str]:
        """Every scope that has been written to and not forgotten, sorted."""
        self._backend.intake.catch_up()
        return sorted(self._store.scopes())

    def stats(self, scope: str = DEFAULT_SCOPE) -> Stats:
        """A scope's row counts, its queues, and the counters of the gate and the workers."""
        self._backend.open(scope)
        return audit.stats(self._store, scope, self._backend.intake.spool.count(scope))

    def timeline(
        self, scope: str = DEFAULT_SCOPE, *, minutes: int = 60, intervals: int = 24
    ) -> list[Interval]:
        """How much each counter rose in each of the latest `intervals` of `minutes`, up to 31 days back."""
        check_count("intervals", intervals, 1, 1000)
        check_count("minutes", minutes, 1, 31 * 24 * 60 // intervals)
        return metrics.timeline(self._store, self._backend.open(scope), minutes, intervals)

    def activity(self, scope: str = DEFAULT_SCOPE, *, starts: Sequence[datetime | str]) -> Activity:
        """Like `timeline`, for intervals of your own, such as local days. The last one runs until now.

        Each start is rounded down to its minute.
        """
        if not isinstance(starts, list | tuple) or not 0 < len(starts) <= 1000:
            raise InvalidInputError("starts: must be a list of 1 to 1,000 times")
        minutes = [to_micros(check_time("starts", start)) // 60_000_000 for start in starts]
        if minutes != sorted(minutes):
            raise InvalidInputError("starts: must be in order of time")
        return metrics.activity(self._store, self._backend.open(scope), minutes)

    def metrics(self) -> Metrics:
        """Figures for the whole store."""
        return metrics.metrics(self._store, self.spooled())

    def spooled(self) -> int:
        """How many writes wait in this machine's spool. It needs no Redis."""
        return self._backend.intake.spool.count()

    def ping(self) -> None:
        """Raise an error unless the store answers and has a format that this release reads."""
        self._store.call("PING")

    def dead_letters(self, scope: str = DEFAULT_SCOPE) -> list[str]:
        """The ids of rows that review or extraction gave up on. They are stored and active."""
        return work.dead_letters(self._store, self._backend.open(scope))

    def retry_dead_letters(self, scope: str = DEFAULT_SCOPE) -> int:
        """Queue the dead letters again, and return how many there were."""
        retried = work.retry_dead_letters(self._store, self._backend.open(scope))
        self._backend.waker.wake(scope)
        return retried

    def export(self, scope: str | None = None) -> Iterator[dict[str, Any]]:
        """A scope, or every scope, as records for JSON Lines: rows, links, bans, audit log and desks."""
        from memdesk._api.transfer.export import export  # Its models take a while to build.

        scopes = self.scopes()
        if scope is not None and check_scope(scope) not in (DEFAULT_SCOPE, *scopes):
            raise NotFoundError(f"There is no scope named {scope!r}.")
        return export(self._store, scopes if scope is None else [scope], self._backend.open)

    def restore(
        self,
        records: Iterable[object],
        scope: str | None = None,
        *,
        on_error: Callable[[int, MemdeskError], object] | None = None,
    ) -> Restored:
        """Put an export back as it was, or with `scope`, under another name. Doing it again adds nothing.

        A bad record is counted and handed to `on_error` with its position, and the rest go on.
        """
        from memdesk._api.transfer.restore import restore

        return restore(self._store, records, None if scope is None else check_scope(scope), on_error)

    def drain_spool(self, *, any_store: bool = False) -> int:
        """Store the writes that waited on this machine's disk while Redis was away, and return how many.

        This also happens by itself. `any_store` takes the writes that were meant for other addresses too, as
        you need after a move to another server.
        """
        if any_store:
            self._backend.intake.spool.adopt_all()
        return self._backend.intake.replay.drain()

    def gate_enabled(self) -> bool:
        """Whether the gate is on. While it is off, every write is stored active and queued for review."""
        return self._store.gate_enabled()

    def set_gate(self, enabled: bool) -> None:
        """Turn the gate on or off for every producer and scope of this store."""
        self._store.set_gate(check_flag("enabled", enabled))

    def _resolve(
        self, proposal: str | Proposal, scope: str, answer: str | None, shown: Sequence[str] | None
    ) -> str:
        id = proposal.id if isinstance(proposal, Proposal) else check_id(proposal, "proposal")
        texts = shown if isinstance(shown, list | tuple) else ()
        if shown is not None and not (len(texts) == 2 and all(isinstance(text, str) for text in texts)):
            raise InvalidInputError("shown: must be a list of the earlier text and the later one")
        return proposals.resolve(self._store, self._backend.open(scope), id, answer, shown)
