"""The public, synchronous API."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import islice
from time import monotonic
from typing import Any, Literal, Self

from memdesk.desk import Desk
from memdesk_gate import forgetting
from memdesk_gate.intake import Intake, prepare
from memdesk_recall import index
from memdesk_recall.embedders import EmbedderLike
from memdesk_recall.filters import Filter
from memdesk_recall.vectors import Vectors
from memdesk_store import audit, desks, edits, metrics, proposals, rows, upkeep, work
from memdesk_store.embedded import EmbeddedStore
from memdesk_store.errors import InvalidInputError, MemdeskError, NotFoundError
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.limits import check_count, check_id, check_query, check_scope
from memdesk_store.models import (
    AuditEntry,
    Forgotten,
    Hit,
    Interval,
    Metrics,
    Page,
    Proposal,
    Receipt,
    Restored,
    Row,
    Stats,
    Status,
    TidyReport,
)
from memdesk_store.records import DEFAULT_IMPORTANCE, Record
from memdesk_store.settings import Settings
from memdesk_store.store import Store, if_writable
from memdesk_workers.judge.court import Court
from memdesk_workers.judge.interface import JudgeLike
from memdesk_workers.review import review
from memdesk_workers.tidy import tidy
from memdesk_workers.wake import Waker

DEFAULT_SCOPE = "default"


class Memory:
    """An agent's memory. One instance serves any number of threads and scopes, and survives a fork.

    With no `url` it uses `MEMDESK_URL`, or else starts or joins the embedded store in `MEMDESK_HOME`.
    `embedder` and `judge` are models of your own, in place of those that the settings choose.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        settings: Settings | None = None,
        embedder: EmbedderLike | None = None,
        judge: JudgeLike | None = None,
    ) -> None:
        if url is not None:
            settings = Settings(**(dict(settings) if settings else {}) | {"url": url})
        self.settings = settings or Settings()
        self._vectors = Vectors.chosen(self.settings, embedder)
        self._court = Court.chosen(self.settings, judge)
        self._embedded = None
        if (url := self.settings.url) is None:
            self._embedded = EmbeddedStore(self.settings)
            self._embedded.start()
            url = self._embedded.url
        self._store = Store(
            url, self.settings.timeout_seconds, self._embedded.start if self._embedded else None
        )
        self._waker = Waker(self._store, self.settings)
        self._intake = Intake(self._store, self.settings, self._waker.wake)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Release connections and threads. Writes still in the spool stay there for the next process."""
        self._intake.close()
        self._waker.close()
        self._store.close()
        if self._embedded:
            self._embedded.close()

    def ingest(
        self,
        text: str,
        scope: str = DEFAULT_SCOPE,
        tags: Iterable[str] = (),
        importance: float = DEFAULT_IMPORTANCE,
        metadata: Mapping[str, Any] | None = None,
        id: str | None = None,
        dedupe: bool = True,
        replaces: str | None = None,
        ttl: float | timedelta | None = None,
    ) -> Receipt:
        """Store a memory, unless the gate finds it stored already. An outage spools it and does not raise.

        Pass an `id` to make a retry harmless, `dedupe=False` for an event that really repeats,
        `replaces` to supersede a row, and a `ttl` in seconds to have this one write forgotten.
        """
        started = monotonic()
        record = Record(
            text=text,
            tags=tags,
            importance=importance,
            metadata=metadata,
            id=id,
            dedupe=dedupe,
            replaces=replaces,
            ttl=ttl,
        )
        outcome = self._intake.submit(prepare(record, check_scope(scope)), started)
        if isinstance(outcome, MemdeskError):
            raise outcome
        return outcome

    def ingest_many(
        self, texts_or_records: Iterable[str | Mapping[str, Any] | Record], scope: str = DEFAULT_SCOPE
    ) -> list[Receipt]:
        """Store strings, dicts of `ingest`'s arguments or `Record`s, with the outcome of one call each.

        All are checked first, so a malformed item changes nothing. An item that the store refuses,
        such as a conflicting id, raises with the items before it stored.
        """
        receipts: list[Receipt] = []
        for outcome in self._outcomes(texts_or_records, scope):
            if isinstance(outcome, MemdeskError):
                raise type(outcome)(f"Item {len(receipts)}: {outcome} The items before it are stored.")
            receipts.append(outcome)
        return receipts

    def try_ingest_many(
        self, texts_or_records: Iterable[str | Mapping[str, Any] | Record], scope: str = DEFAULT_SCOPE
    ) -> list[Receipt | MemdeskError]:
        """Like `ingest_many`, but an item that the store refuses yields its error, and the rest go on."""
        return list(self._outcomes(texts_or_records, scope))

    def get(self, id: str, scope: str = DEFAULT_SCOPE) -> Row:
        """The row with this id, whatever its status. Raises NotFoundError if there is none."""
        for row in rows.read_groups(self._store, self._open(scope), [check_id(id)]):
            return rows.to_row(self._store, scope, row)
        raise NotFoundError(f"There is no memory with id {id} in this scope.")

    def get_many(self, ids: Iterable[str], scope: str = DEFAULT_SCOPE) -> list[Row]:
        """The rows with these ids, in their order, leaving out those that do not exist."""
        if isinstance(ids, str) or not isinstance(ids, Iterable):
            raise InvalidInputError("ids: must be a list of ids")
        found = rows.read_groups(self._store, self._open(scope), list(dict.fromkeys(map(check_id, ids))))
        return [rows.to_row(self._store, scope, row) for row in found]

    def rows(self, scope: str = DEFAULT_SCOPE, status: Status | None = "active") -> Iterator[Row]:
        """Rows in order of arrival, fetched a page at a time. A `status` of None gives them all."""
        self._open(scope)
        return rows.iterate(self._store, scope, _status(status))

    def page(
        self,
        scope: str = DEFAULT_SCOPE,
        status: Status | None = "active",
        *,
        limit: int = 100,
        cursor: str | None = None,
        newest_first: bool = False,
    ) -> Page[Row]:
        """One page of `rows`. A cursor stays good whatever is written or erased meanwhile."""
        if cursor is not None and not re.fullmatch(r"[0-9]{1,15}", str(cursor)):
            raise InvalidInputError("cursor: must be the next_cursor of a page")
        self._open(scope)
        size = check_count("limit", limit, 1, 1000)
        return rows.page(self._store, scope, _status(status), int(cursor or 0), size, newest_first)

    def search(
        self,
        query: str,
        scope: str = DEFAULT_SCOPE,
        limit: int = 10,
        tags: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        *,
        offset: int = 0,
        since: datetime | None = None,
        until: datetime | None = None,
        history: bool = False,
    ) -> list[Hit]:
        """The active rows that best match, best first. With `history`, superseded rows too.

        A hit has all the `tags`, has metadata equal to `where` in the keys given, and was written at or
        after `since` and before `until`. A survivor answers for the rows merged into it.
        """
        from memdesk_recall.search import search  # It loads NumPy, which a producer never needs.

        check_query(query)
        page = check_count("offset", offset, 0, 1_000_000), check_count("limit", limit, 1, 1_000_000)
        _flag("history", history)
        wanted = Filter.of(tags, where, since, until)
        self._open(scope)
        return search(self._store, self._vectors, scope, query, wanted, history, *page)

    def index(self, scope: str = DEFAULT_SCOPE, *, embed: bool = True) -> None:
        """Do now what workers do to keep search quick: index new rows and, with a model, embed them."""
        index.catch_up(self._store, keys := self._open(scope))
        if embed and self._vectors:
            self._vectors.catch_up(self._store, keys)

    def scopes(self) -> list[str]:
        """Every scope that has been written to and not forgotten, sorted."""
        self._intake.catch_up()
        return sorted(self._store.scopes())

    def revert(self, id: str, scope: str = DEFAULT_SCOPE) -> Row:
        """Undo this row's merge, or a replacement by either of its rows. Returns the row brought back.

        The two texts are never merged again.
        """
        return self.get(edits.revert(self._store, self._open(scope), check_id(id)), scope)

    def forget(
        self, id: str, scope: str = DEFAULT_SCOPE, *, everywhere: bool = False, dry_run: bool = False
    ) -> Forgotten:
        """Erase a row, the rows that say the same, and all merged beneath them. It cannot be undone.

        That includes a shorter memory that it absorbed. To keep one, `revert` it first, or use `discard`.
        The result's `kept` names the rows that still tell the fact, and `everywhere` erases those too.
        With `dry_run` it gives the same result and erases nothing.
        """
        check_id(id), _flag("everywhere", everywhere)
        if _flag("dry_run", dry_run):
            self._open(scope)
            return forgetting.preview(self._store, scope, id, everywhere)
        return forgetting.forget(self._store, self._intake, check_scope(scope), id, everywhere)

    def forgotten_with(self, id: str, scope: str = DEFAULT_SCOPE) -> list[Row]:
        """A row for each other text that `forget(id)` would erase. It changes nothing."""
        self._open(scope)
        return self.get_many(forgetting.other_texts(self._store, scope, check_id(id)), scope)

    def discard(self, id: str, scope: str = DEFAULT_SCOPE) -> None:
        """Erase this one write, as the end of a TTL does. Its copies, and rows that it absorbed, stay."""
        forgetting.discard(self._store, self._intake, check_scope(scope), check_id(id))

    def forget_scope(self, scope: str) -> int:
        """Erase all that a scope holds, and return the number of rows. It cannot be undone."""
        return forgetting.forget_scope(self._store, self._intake, check_scope(scope))

    def desk(
        self,
        session: str,
        budget: int | None = None,
        scope: str = DEFAULT_SCOPE,
        counter: Callable[[str], int] | None = None,
        *,
        reserve: int | None = None,
        create: bool = True,
    ) -> Desk:
        """Open or resume a session's context window.

        `budget` is in tokens, 32,000 for a new desk, and `reserve` is the part of it to leave for tool
        schemas and the reply. Left out, each keeps its stored value. `counter` counts a text's tokens.
        """
        return Desk(self, session, scope, budget=budget, reserve=reserve, counter=counter, create=create)

    def desks(self, scope: str = DEFAULT_SCOPE) -> list[str]:
        """The sessions that have a desk, sorted."""
        return desks.sessions(self._store, self._open(scope))

    def review(self, scope: str = DEFAULT_SCOPE) -> int:
        """Do a review worker's job here and now, and return the number of queued rows settled."""
        keys = self._open(scope)
        return review(self._store, self.settings, keys, vectors=self._vectors, court=self._court)[0]

    def tidy(
        self,
        scope: str = DEFAULT_SCOPE,
        dry_run: bool = False,
        *,
        progress: Callable[[int, int], object] | None = None,
    ) -> TidyReport:
        """Do the nightly job here and now. `progress` is called with the rows done and their total."""
        self._open(scope)
        return tidy(self._store, self.settings, scope, dry_run, progress, self._vectors, self._court)

    def revert_tidy(self, run_id: str, scope: str = DEFAULT_SCOPE) -> list[str]:
        """Undo every merge of one tidy run, and return the ids of the rows brought back."""
        ids = edits.revert_run(self._store, self._open(scope), check_id(run_id, "run_id"))
        if ids is None:
            raise NotFoundError(f"No tidy with run id {run_id} has merged anything in this scope.")
        return ids

    def proposals(self, scope: str = DEFAULT_SCOPE) -> list[Proposal]:
        """The pairs left to a person, likeliest first."""
        return proposals.open_proposals(self._store, self._open(scope))

    def accept(
        self,
        proposal: str | Proposal,
        scope: str = DEFAULT_SCOPE,
        *,
        kind: Literal["merge", "replace"] | None = None,
    ) -> Row:
        """Carry out a proposal, or with `kind`, the other action on its pair. Returns the row left active."""
        if kind not in (None, "merge", "replace"):
            raise InvalidInputError("kind: must be merge or replace")
        active = self._resolve(proposal, scope, kind)
        self._waker.wake(scope)  # A replacement may have queued the rows that it released.
        return self.get(active, scope)

    def reject(self, proposal: str | Proposal, scope: str = DEFAULT_SCOPE) -> None:
        """Keep both rows. The pair is never proposed or merged again."""
        self._resolve(proposal, scope, "reject")

    def history(self, id: str, scope: str = DEFAULT_SCOPE) -> list[AuditEntry]:
        """The audit entries that name this row, oldest first. They outlive a forget, and hold no text."""
        return audit.history(self._store, self._open(scope), check_id(id))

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
        return list(islice(audit.entries(self._store, self._open(scope), newest_first, after), limit))

    def stats(self, scope: str = DEFAULT_SCOPE) -> Stats:
        self._open(scope)
        return audit.stats(self._store, scope, self._intake.spool.count(scope))

    def timeline(
        self, scope: str = DEFAULT_SCOPE, *, minutes: int = 60, intervals: int = 24
    ) -> list[Interval]:
        """By how much the counters rose in each of the latest intervals, over 31 days at most."""
        check_count("intervals", intervals, 1, 1000)
        check_count("minutes", minutes, 1, 31 * 24 * 60 // intervals)
        return metrics.timeline(self._store, self._open(scope), minutes, intervals)

    def metrics(self) -> Metrics:
        """Figures for the whole store."""
        return metrics.metrics(self._store, self.spooled())

    def spooled(self) -> int:
        """How many writes wait in this machine's spool. It needs no Redis."""
        return self._intake.spool.count()

    def ping(self) -> None:
        """Raises unless the store answers and is of a format that this memdesk reads."""
        self._store.call("PING")

    def dead_letters(self, scope: str = DEFAULT_SCOPE) -> list[str]:
        """The ids of rows that review gave up on. They are stored and active."""
        return work.dead_letters(self._store, self._open(scope))

    def retry_dead_letters(self, scope: str = DEFAULT_SCOPE) -> int:
        retried = work.retry_dead_letters(self._store, self._open(scope))
        self._waker.wake(scope)
        return retried

    def export(self, scope: str | None = None) -> Iterator[dict[str, Any]]:
        """A scope, or every scope, as records for JSON Lines: rows, links, bans, audit log and desks."""
        from memdesk.transfer.export import export  # Its models take a while to build.

        scopes = self.scopes()
        if scope is not None and check_scope(scope) not in (DEFAULT_SCOPE, *scopes):
            raise NotFoundError(f"There is no scope named {scope!r}.")
        return export(self._store, scopes if scope is None else [scope], self._open)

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
        from memdesk.transfer.restore import restore

        return restore(self._store, records, None if scope is None else check_scope(scope), on_error)

    def drain_spool(self, *, any_store: bool = False) -> int:
        """Replay spooled writes now, and return how many. `any_store` also takes those meant for other
        addresses, as after a move to another server."""
        if any_store:
            self._intake.spool.adopt_all()
        return self._intake.replay.drain()

    def gate_enabled(self) -> bool:
        return self._store.gate_enabled()

    def set_gate(self, enabled: bool) -> None:
        """Turn the gate on or off for every producer and scope of this store."""
        self._store.set_gate(_flag("enabled", enabled))

    def _outcomes(self, items: Iterable[object], scope: str) -> Iterator[Receipt | MemdeskError]:
        check_scope(scope)
        if isinstance(items, str | bytes | Mapping | Record) or not isinstance(items, Iterable):
            raise InvalidInputError(f"texts_or_records: must be a list, not {type(items).__name__}")
        writes = []
        for position, item in enumerate(items):
            try:
                writes.append(prepare(Record.of(item), scope))
            except InvalidInputError as error:
                raise InvalidInputError(f"Item {position}: {error}") from None
        return self._intake.submit_all(writes)

    def _resolve(self, proposal: str | Proposal, scope: str, answer: str | None) -> str:
        id = proposal.id if isinstance(proposal, Proposal) else check_id(proposal, "proposal")
        return proposals.resolve(self._store, self._open(scope), id, answer)

    def _open(self, scope: str) -> ScopeKeys:
        """Bring a scope up to date before it is read or edited: spooled writes in, ended TTLs out."""
        keys = scope_keys(check_scope(scope))
        with if_writable():
            self._intake.catch_up()
        upkeep.catch_up(self._store, keys)
        return keys


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InvalidInputError(f"{name}: must be True or False")
    return value


def _status(status: Status | None) -> Status | None:
    if status is not None and status not in rows.STATUSES:
        raise InvalidInputError(f"status: must be None or one of {', '.join(rows.STATUSES)}")
    return status
