"""Tidy: compare the rows that are new since the last tidy with the scope's history."""

import os
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from time import monotonic

from memdesk_recall import index
from memdesk_recall.vectors import Vectors
from memdesk_store import edits, rows, work
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Merge, Proposal, TidyReport
from memdesk_store.proposals import proposal_id
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_store.verdicts import Settled
from memdesk_workers.examine import examine

BATCH = 50
NO_MODEL = "No model is installed, so only the gate's rules merge. Similar pairs are proposed."


def tidy_for(
    store: Store,
    settings: Settings,
    scope: ScopeKeys,
    run_id: str,
    seconds: float,
    vectors: Vectors | None = None,
) -> bool:
    """A worker's share of the nightly tidy. Returns whether there is more to do."""
    stop = monotonic() + seconds
    return any(monotonic() > stop for _ in _batches(store, settings, scope, run_id, False, vectors))


def tidy(
    store: Store,
    settings: Settings,
    scope: str,
    dry_run: bool,
    progress: Callable[[int, int], object] | None,
    vectors: Vectors | None = None,
) -> TidyReport:
    keys = scope_keys(scope)
    run_id = f"{datetime.now(UTC):%Y%m%d}-{os.urandom(3).hex()}"
    total = store.call("ZCOUNT", keys["active"], f"({work.cursor(store, keys).tidied}", "+inf")
    checked, merges, proposals = 0, [], []
    for count, settled in _batches(store, settings, keys, run_id, dry_run, vectors):
        checked += count
        named = {
            id
            for pair in (*settled.merges, *((p.row, p.target) for p in settled.proposals))
            for id in pair[:2]
        }
        texts = {row.id: row.text for row in rows.read(store, keys, list(map(str, named)))}
        merges += [
            Merge(
                row_id=row,
                text=texts.get(row, ""),
                survivor_id=survivor,
                survivor_text=texts.get(survivor, ""),
                reason=reason,
                score=score,
            )
            for row, survivor, reason, score in settled.merges
        ]
        proposals += [
            Proposal(
                id=proposal_id(raised.row, raised.target),
                kind=raised.kind,
                row_id=raised.row,
                text=texts.get(raised.row, ""),
                target_id=raised.target,
                target_text=texts.get(raised.target, ""),
                reason=raised.reason,
                score=round(raised.score, 3),
                created_at=datetime.now(UTC),
            )
            for raised in settled.proposals
        ]
        if progress and count:
            progress(checked, total)
    proposals.sort(key=lambda proposal: -proposal.score)
    return TidyReport(
        run_id=run_id,
        scope=scope,
        dry_run=dry_run,
        model=None,
        note=NO_MODEL,
        checked=checked,
        merges=merges,
        proposals=proposals,
    )


def _batches(
    store: Store, settings: Settings, scope: ScopeKeys, run_id: str, dry_run: bool, vectors: Vectors | None
) -> Iterator[tuple[int, Settled]]:
    """The cursor moves after each batch, so a tidy that is cut short goes on from there."""
    edits.expire(store, scope)
    born, after, latest = work.cursor(store, scope)
    gone: set[str] | None = set() if dry_run else None
    while index.catch_up(store, scope, 1).has_work or (vectors and vectors.catch_up(store, scope, 1)):
        if not dry_run:
            work.advance(store, scope, born, after, settings.lease_seconds)
        yield 0, Settled([], [])
    while after < latest and (page := rows.page_ids(store, scope, ("active",), after, BATCH)):
        if vectors and page[-1][0] > latest:
            vectors.catch_up(store, scope)
        settled = examine(store, scope, [id for _, id in page], run_id, gone, vectors)
        after = page[-1][0]
        if not dry_run:
            work.advance(store, scope, born, after, settings.lease_seconds)
        yield len(page), settled
    if not dry_run:
        work.advance(store, scope, born, latest, None)
