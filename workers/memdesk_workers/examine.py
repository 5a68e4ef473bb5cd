"""Compare a batch of rows with their candidates and apply the verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memdesk_recall.vectors import Vectors
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store
from memdesk_store.verdicts import MadeMerge, PlannedProposal, Verdict, settle
from memdesk_workers.candidates import Subject, shortlists, subjects
from memdesk_workers.judge.court import Court


class Examined(NamedTuple):
    """`judged` if there is a judge and it answered all that it was asked."""

    merges: list[MadeMerge]
    proposals: list[PlannedProposal]
    judged: bool


@dataclass
class Rehearsal:
    """What a dry run would have merged so far, which the store does not show."""

    gone: set[str] = field(default_factory=set)
    beneath: dict[str, list[MadeMerge]] = field(default_factory=dict)


def examine(
    store: Store,
    scope: ScopeKeys,
    ids: Sequence[str],
    run_id: str = "",
    rehearsal: Rehearsal | None = None,
    vectors: Vectors | None = None,
    court: Court | None = None,
) -> Examined:
    """With a `rehearsal` this is a dry run."""
    # The guards' tables take a while to build, and a producer never needs them.
    from memdesk_workers.judge.hearing import Hearing
    from memdesk_workers.verdict import Group, decide, nominate

    so_far = rehearsal or Rehearsal()
    batch = subjects(store, scope, ids)
    candidates = dict(zip(batch, shortlists(store, scope, list(batch.values()), vectors), strict=True))
    hearing = Hearing(court)
    if court:
        nominees = (n for id, row in batch.items() for n in nominate(row, candidates[id], hearing))
        hearing.hear(nominee.case for nominee in nominees if nominee.for_judge)

    def group(row: Subject) -> Group:
        heads, equals = [], []
        waiting = [(top, True) for top in rows.read_heads(store, scope, [row.id])]
        for head, equal in waiting:
            heads.append(Subject.of(head))
            equals += heads[-1:] if equal else []
            waiting += ((child, equal and child.state["link"] != "contained") for child in head.children)
            for merge in so_far.beneath.get(head.id, ()):
                whole = equal and merge.reason not in ("contained", "clause")
                waiting += ((child, whole) for child in rows.read_heads(store, scope, [merge.row]))
        return Group(heads, equals)

    merges, proposals = [], []
    waiting: list[Verdict] = []
    for id in ids:
        verdict = Verdict(id)
        if id in batch and id not in so_far.gone:
            verdict = decide(
                batch[id], [c for c in candidates[id] if c.row.id not in so_far.gone], group, hearing
            )
        waiting.append(verdict)
        # A merge changes what later rows must be compared with. Other verdicts share one write.
        if verdict.merges or id == ids[-1]:
            made = settle(store, scope, waiting, run_id, rehearsal is not None)
            so_far.gone.update(merge.row for merge in made.merges)
            for merge in made.merges if rehearsal else ():
                so_far.beneath.setdefault(merge.survivor, []).append(merge)
            merges += made.merges
            proposals += made.proposals
            waiting = []
    return Examined(merges, proposals, hearing.complete)
