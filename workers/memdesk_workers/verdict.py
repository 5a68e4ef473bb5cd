"""What to do about one row and its candidates. Review and tidy both decide here."""

from collections.abc import Callable, Sequence

from memdesk_gate.rules import compare, contains
from memdesk_store.verdicts import PlannedMerge, PlannedProposal, Verdict
from memdesk_workers.candidates import Subject

PROPOSAL_SCORE = 0.9

Heads = Callable[[Subject], Sequence[Subject]]


def decide(row: Subject, candidates: Sequence[Subject], heads: Heads) -> Verdict:
    """`heads` gives the distinct texts in a row's group, its own among them."""
    verdict = Verdict(row.id)
    others = [other for other in candidates if other.fp != row.fp]
    found = compare(row.form, [other.form for other in others])
    for other in (others[at] for at in found.targets):
        older, newer = sorted((row, other), key=lambda subject: subject.seq)
        if found.reason == "contained":
            verdict.merges += _by_rules(row, other, heads)
        elif found.reason == "contains":
            verdict.merges += _by_rules(other, row, heads)
        elif row.form.text == other.form.text:
            verdict.merges += _by_rules(newer, older, heads)
        elif found.score >= PROPOSAL_SCORE:
            verdict.proposals.append(PlannedProposal(newer.id, older.id, "merge", "similar", found.score))
    return verdict


def _by_rules(row: Subject, survivor: Subject, heads: Heads) -> list[PlannedMerge]:
    group = heads(row)
    if not all(head.form.text == survivor.form.text or contains(survivor.form, head.form) for head in group):
        return []
    matched = " ".join(head.fp for head in group)
    if row.form.text == survivor.form.text:
        return [PlannedMerge(row.id, survivor.id, survivor.fp, matched, "equal", "normalized", 1.0)]
    return [PlannedMerge(row.id, survivor.id, survivor.fp, matched, "contained", "contained", 1.0)]
