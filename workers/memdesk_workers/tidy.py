"""Tidy: compare the rows that are new since the last tidy with the scope's history."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from datetime import UTC, datetime

from memdesk_recall import index
from memdesk_recall.vectors import Vectors
from memdesk_store import retention, rows, upkeep, work
from memdesk_store.keys import ScopeKeys, digest, scope_keys
from memdesk_store.models import Merge, Proposal, TidyReport
from memdesk_store.proposals import in_time_order, proposal_id
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_store.work import Unfinished
from memdesk_workers.examine import DryRun, Examined, examine
from memdesk_workers.judge.checked import CheckedJudge
from memdesk_workers.leases import renewing
from memdesk_workers.turn import Turn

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
    judge: CheckedJudge | None = None,
) -> bool:
    """Work on a scope's nightly tidy for about `seconds`, and return whether there is more to do."""
    turn = Turn(seconds)
    for _ in _batches(store, settings, scope, run_id, False, vectors, judge, turn):
        if not turn.has_room:
            return True
    work.end_night(store, scope)
    return False


def tidy(
    store: Store,
    settings: Settings,
    scope: str,
    dry_run: bool,
    progress: Callable[[int, int], object] | None,
    vectors: Vectors | None = None,
    judge: CheckedJudge | None = None,
) -> TidyReport:
    # The caller may just have fixed a failing model, so any pause after a failure ends now.
    for outage in (model.outage for model in (vectors, judge) if model):
        outage.end_rest()
    keys = scope_keys(scope)
    run_id = f"{datetime.now(UTC):%Y%m%d}-{os.urandom(3).hex()}"
    cursor = work.cursor(store, keys, models_key(vectors, judge))
    total = store.call("ZCOUNT", keys["active"], f"({cursor.judged if judge else cursor.tidied}", "+inf")
    checked, merges, proposals = 0, [], []
    for settled in _batches(store, settings, keys, run_id, dry_run, vectors, judge, Turn()):
        checked += settled.rows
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
        if progress and settled.rows:
            progress(checked, total)
    proposals.sort(key=lambda proposal: -proposal.score)
    return TidyReport(
        run_id=run_id,
        scope=scope,
        dry_run=dry_run,
        model=judge.name if judge and not judge.outage.warning else None,
        note=_note(vectors, judge),
        checked=checked,
        merges=merges,
        proposals=in_time_order(store, keys, proposals),
    )


def _note(vectors: Vectors | None, judge: CheckedJudge | None) -> str | None:
    if not judge:
        return NO_MODEL
    warning = judge.outage.warning or (vectors.outage.warning if vectors else "")
    return f"{warning} The next tidy takes these memories again." if warning else None


def models_key(vectors: Vectors | None, judge: CheckedJudge | None) -> str:
    """The name of these models' cursor. Other models start afresh, as they may find more duplicates."""
    return digest(f"{judge.name}\n{vectors.name if vectors else ''}") if judge else ""


def _batches(
    store: Store,
    settings: Settings,
    scope: ScopeKeys,
    run_id: str,
    dry_run: bool,
    vectors: Vectors | None,
    judge: CheckedJudge | None,
    turn: Turn,
) -> Iterator[Examined]:
    """Tidy the scope, yielding after each step. The cursors move with each batch, so it can be resumed.

    One cursor is for the rules. The other passes only rows that the models have seen, so those that came
    before a model was installed, or while it was down, are still judged.

    A batch is noted in the store before it is begun. If it crashes the process or makes the judge fail, its
    rows are taken one at a time, and one that uses up its attempts becomes a dead letter.
    """
    models, lease = models_key(vectors, judge), settings.lease_seconds
    born, tidied, judged, latest = work.cursor(store, scope, models)
    dry_run_state = DryRun() if dry_run else None
    nothing = Examined(0, [], [], False)

    def advance(seq: int, lease: float | None, models: str = "", batch: Unfinished | None = None) -> None:
        if not dry_run:
            work.advance(store, scope, born, seq, lease, models, batch)

    def claimed() -> AbstractContextManager[None]:
        return renewing(lambda: advance(0, lease), lease)

    def unless_judge_is_down(batch: Unfinished) -> Unfinished:
        # This is checked before the next attempt is counted, so that a judge which fails on every pair turns
        # no row into a dead letter.
        with claimed():
            if not (judge and batch.attempts) or judge.answers_control():
                return batch
        advance(0, lease, batch=Unfinished())
        return Unfinished()

    while True:
        with claimed():
            if not (
                upkeep.catch_up(store, scope, seconds=turn.share)
                or index.catch_up(store, scope, turn.share).has_work
                or (vectors and vectors.catch_up(store, scope, turn.share))
            ):
                break
        advance(0, lease)
        yield nothing

    suspect = Unfinished() if dry_run else unless_judge_is_down(work.unfinished(store, scope))
    whole = judge is not None and not judge.outage.resting and not (vectors and vectors.resting)
    after = judged if whole else tidied
    while page := [
        row for row in rows.page_ids(store, scope, ("active",), after, turn.rows(judge)) if row[0] <= latest
    ]:
        (first, first_id), last = page[0], page[-1][0]
        begun = Unfinished(first, last, 1)
        if alone := suspect.first <= first <= suspect.last:
            # The batch was one attempt for each of its rows. Each has at least one more, alone.
            attempts = max(suspect.attempts if first == suspect.first else 0, 1)
            page, begun = page[:1], Unfinished(first, suspect.last, attempts + 1)
        asks = judge is not None and not judge.outage.resting and not dry_run
        if begun.attempts > max(settings.max_attempts, 2):
            work.give_up(store, scope, first_id, run_id)
            found = Examined(1, [], [], True)
        else:
            advance(0, lease, batch=begun)
            with claimed():
                ids = [id for _, id in page]
                found = examine(store, scope, ids, run_id, dry_run_state, vectors, judge, turn, asks)
        failed = asks and not found.judged
        suspect = begun if failed else Unfinished()
        if found.rows:
            after = page[found.rows - 1][0]
            embedded = not vectors or vectors.state(store, scope).at.seq >= after
            whole = whole and embedded and (found.judged or failed)
            if alone and after < begun.last:
                suspect = Unfinished(after + 1, begun.last)
            advance(after, lease, models if whole else "", suspect)
        # With no time left, checking the judge is left to the next turn, as the task's time limit may be what
        # made it fail.
        if failed and turn.left and not (suspect := unless_judge_is_down(suspect)).last:
            whole = False
        yield found
        after = after if whole else max(after, tidied)
    if settings.retention_days and not dry_run:
        for _ in retention.trim_scope(store, scope, settings.retention_days):
            advance(0, lease)
            yield nothing
    advance(latest, None, models if whole else "", Unfinished())
