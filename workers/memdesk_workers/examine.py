"""Compare a batch of rows with their candidates and apply the verdicts."""

from collections.abc import Sequence

from memdesk_recall.vectors import Vectors
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store
from memdesk_store.verdicts import Settled, Verdict, settle
from memdesk_workers.candidates import Subject, shortlists, subjects
from memdesk_workers.verdict import decide


def examine(
    store: Store,
    scope: ScopeKeys,
    ids: Sequence[str],
    run_id: str = "",
    gone: set[str] | None = None,
    vectors: Vectors | None = None,
) -> Settled:
    """With `gone` this is a dry run, and the set collects the rows that would have been merged."""
    dry_run = gone is not None
    gone = set() if gone is None else gone
    batch = subjects(store, scope, ids)
    candidates = dict(zip(batch, shortlists(store, scope, list(batch.values()), vectors), strict=True))

    def heads(row: Subject) -> list[Subject]:
        return [Subject.of(head) for top in rows.read_heads(store, scope, [row.id]) for head in top.group()]

    settled = Settled([], [])
    waiting: list[Verdict] = []
    for id in ids:
        if id in batch and id not in gone:
            verdict = decide(batch[id], [other for other in candidates[id] if other.id not in gone], heads)
        else:
            verdict = Verdict(id)
        waiting.append(verdict)
        # A merge changes what later rows must be compared with. Other verdicts share one write.
        if verdict.merges or id == ids[-1]:
            made = settle(store, scope, waiting, run_id, dry_run)
            gone.update(merge.row for merge in made.merges)
            settled.merges.extend(made.merges)
            settled.proposals.extend(made.proposals)
            waiting = []
    return settled
