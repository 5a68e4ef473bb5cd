"""Tidy: compare the rows that are new since the last tidy with the scope's history."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from time import monotonic

from memdesk_recall import index
from memdesk_recall.vectors import Vectors
from memdesk_store import rows, upkeep, work
from memdesk_store.keys import ScopeKeys, digest, scope_keys
from memdesk_store.models import Merge, Proposal, TidyReport
from memdesk_store.proposals import in_time_order, proposal_id
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.examine import Examined, Rehearsal, examine
from memdesk_workers.judge.court import Court
from memdesk_workers.leases import renewing

BATCH = 50
NO_MODEL = (
    "There is no judge, so only the gate's rules merge and similar pairs are proposed. "
    "Install memdesk's `semantic` extra, or set MEMDESK_JUDGE."
)


def tidy_for(
    store: Store,
    settings: Settings,
    scope: ScopeKeys,
    run_id: str,
    seconds: float,
    vectors: Vectors | None = None,
    court: Court | None = None,
) -> bool:
    """A worker's share of the nightly tidy. Returns whether there is more to do."""
    stop = monotonic() + seconds
    return any(monotonic() > stop for _ in _batches(store, settings, scope, run_id, False, vectors, court))


def tidy(
    store: Store,
    settings: Settings,
    scope: str,
    dry_run: bool,
    progress: Callable[[int, int], object] | None,
    vectors: Vectors | None = None,
    court: Court | None = None,
) -> TidyReport:
    # Whoever asks for a tidy may just have mended the model.
    for outage in (model.outage for model in (vectors, court) if model):
        outage.end_rest()
    keys = scope_keys(scope)
    run_id = f"{datetime.now(UTC):%Y%m%d}-{os.urandom(3).hex()}"
    cursor = work.cursor(store, keys, models_key(vectors, court))
    total = store.call("ZCOUNT", keys["active"], f"({cursor.judged if court else cursor.tidied}", "+inf")
    checked, merges, proposals = 0, [], []
    for count, settled in _batches(store, settings, keys, run_id, dry_run, vectors, court):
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
        model=court.name if court and not court.outage.warning else None,
        note=_note(vectors, court),
        checked=checked,
        merges=merges,
        proposals=in_time_order(store, keys, proposals),
    )


def _note(vectors: Vectors | None, court: Court | None) -> str | None:
    if not court:
        return NO_MODEL
    warning = court.outage.warning or (vectors.outage.warning if vectors else "")
    return f"{warning} The next tidy takes these memories again." if warning else None


def models_key(vectors: Vectors | None, court: Court | None) -> str:
    """What the judged cursor is kept under: another judge, or a better shortlist, may find more."""
    return digest(f"{court.name}\n{vectors.name if vectors else ''}") if court else ""


def _batches(
    store: Store,
    settings: Settings,
    scope: ScopeKeys,
    run_id: str,
    dry_run: bool,
    vectors: Vectors | None,
    court: Court | None,
) -> Iterator[tuple[int, Examined]]:
    """The cursors move after each batch, so a tidy that is cut short goes on from there.

    One cursor is for the rules. The other passes only rows that the models have seen, so those that
    came before a model was installed, or while it was down, are still judged.
    """
    upkeep.catch_up(store, scope)
    models, lease = models_key(vectors, court), settings.lease_seconds
    born, tidied, judged, latest = work.cursor(store, scope, models)
    rehearsal = Rehearsal() if dry_run else None

    def advance(seq: int, lease: float | None, models: str = "") -> None:
        if not dry_run:
            work.advance(store, scope, born, seq, lease, models)

    def claimed() -> AbstractContextManager[None]:
        return renewing(lambda: advance(0, lease), lease)

    while True:
        with claimed():
            if not (
                index.catch_up(store, scope, 1).has_work or (vectors and vectors.catch_up(store, scope, 1))
            ):
                break
        advance(0, lease)
        yield 0, Examined([], [], False)

    whole = court is not None and not court.outage.resting and not (vectors and vectors.resting)
    after = judged if whole else tidied
    while after < latest and (page := rows.page_ids(store, scope, ("active",), after, BATCH)):
        after = page[-1][0]
        with claimed():
            if vectors and after > latest:
                vectors.catch_up(store, scope)
            embedded = not vectors or vectors.state(store, scope).at.seq >= after
            found = examine(store, scope, [id for _, id in page], run_id, rehearsal, vectors, court)
        whole = whole and embedded and found.judged
        advance(after, lease, models if whole else "")
        after = after if whole else max(after, tidied)
        yield len(page), found
    advance(latest, None, models if whole else "")
