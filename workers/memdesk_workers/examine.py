"""Compare a batch of rows with their candidates and apply the verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from time import monotonic
from typing import NamedTuple

from memdesk_recall.vectors import Vectors
from memdesk_store import rows, work
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store
from memdesk_store.verdicts import MadeMerge, PlannedProposal, Settled, Verdict, settle
from memdesk_workers.candidates import Subject, shortlists, subjects
from memdesk_workers.judge.checked import CheckedJudge
from memdesk_workers.turn import Turn

_BATCH_BYTES = 256 * 1024
# Rows that the judge has answered for may be settled for this long after its answer, even if the turn is
# over, so that its work is not wasted.
_SETTLING_SECONDS = 0.5


class Examined(NamedTuple):
    """The result of one batch. `rows` counts the rows that were settled, from the first on.

    `judged` means that there is a judge, and that it answered all that it was asked.
    """

    rows: int
    merges: list[MadeMerge]
    proposals: list[PlannedProposal]
    judged: bool


@dataclass
class DryRun:
    """The merges that a dry run would have made so far, which the store does not show.

    `gone` has the ids of the merged rows, and `beneath` has the merges by their survivor's id.
    """

    gone: set[str] = field(default_factory=set)
    beneath: dict[str, list[MadeMerge]] = field(default_factory=dict)


def examine(
    store: Store,
    scope: ScopeKeys,
    ids: Sequence[str],
    run_id: str = "",
    dry_run_state: DryRun | None = None,
    vectors: Vectors | None = None,
    judge: CheckedJudge | None = None,
    turn: Turn | None = None,
    stop_if_judge_fails: bool = False,
) -> Examined:
    """Settle as many of the rows as fit in memory and in the turn, and at least one unless the judge fails.

    With a `dry_run_state`, the verdicts are recorded there and not applied.
    """
    # The tokeniser takes a while to build, and a producer never needs it.
    from memdesk_workers.judge.comparisons import Comparisons, TextPair
    from memdesk_workers.verdict import Group, decide, nominate

    began, so_far, turn = monotonic(), dry_run_state or DryRun(), turn or Turn()
    ids = ids[: work.fitting(store, scope, ids, _BATCH_BYTES)]
    batch = subjects(store, scope, ids)
    lists = shortlists(store, scope, list(batch.values()), vectors, queued=not run_id)
    candidates = dict(zip(batch, lists, strict=False))
    ids = list(takewhile(lambda id: id in candidates or id not in batch, ids))
    comparisons = Comparisons(judge, thorough=bool(run_id))

    def ask(ahead: Sequence[str]) -> int:
        """Ask the judge once, for as many of these rows as the turn allows. Returns how many that was."""
        pairs: list[TextPair] = []
        count, allowed = 0, turn.pairs()
        for id in ahead:
            nominees = nominate(batch[id], candidates[id], comparisons) if id in batch else []
            own = [nominee.pair for nominee in nominees if nominee.for_judge]
            if count and (len(pairs) + len(own) > allowed or not turn.left):
                break
            pairs += own
            count += 1
        new, start = len(comparisons.unanswered(pairs)), monotonic()
        comparisons.ask(pairs)
        turn.judged(new, monotonic() - start)
        return count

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

    found = Settled([], [])
    waiting: list[Verdict] = []

    def write() -> None:
        made = settle(store, scope, waiting, run_id, dry_run_state is not None)
        so_far.gone.update(merge.row for merge in made.merges)
        for merge in made.merges if dry_run_state else ():
            so_far.beneath.setdefault(merge.survivor, []).append(merge)
        found.merges.extend(made.merges)
        found.proposals.extend(made.proposals)
        waiting.clear()

    done, asked_up_to, heard_at = 0, 0, 0.0
    for id in ids:
        if done and not turn.left and (done >= asked_up_to or monotonic() > heard_at + _SETTLING_SECONDS):
            break
        if comparisons.complete and done >= asked_up_to:
            asked_up_to, heard_at = done + ask(ids[done:]), monotonic()
        verdict = Verdict(id)
        if id in batch and id not in so_far.gone:
            others = [c for c in candidates[id] if c.row.id not in so_far.gone]
            # If the judge is slow, review leaves a large group to the tidy. The tidy is the last stage, so it
            # takes as long as it needs.
            verdict = decide(batch[id], others, group, comparisons, (Turn() if run_id else turn).affords)
        if stop_if_judge_fails and not comparisons.complete:
            break
        waiting.append(verdict)
        done += 1
        # A merge changes what later rows must be compared with. Other verdicts share one write.
        if verdict.merges:
            write()
    write()
    turn.examined(judge, done, monotonic() - began)
    return Examined(done, *found, comparisons.complete)
