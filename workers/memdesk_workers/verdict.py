"""What to do about one row and its candidates. Review and tidy both decide here."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from memdesk_gate.rules import compare, contains, similarity
from memdesk_store.models import Link
from memdesk_store.verdicts import PlannedMerge, PlannedProposal, Verdict
from memdesk_workers.candidates import Candidate, Subject
from memdesk_workers.judge.hearing import Case, Hearing, Outcome

# Guards read the likeliest few candidates, and the judge, which is a thousand times slower, fewer still.
_GUARDED, _JUDGED = 8, 3
# The cosine that the first pair for the judge needs, and the others; without vectors, the gate's similarity.
_NEAR, _VERY_NEAR = 0.65, 0.85
_ALIKE, _VERY_ALIKE = 0.45, 0.7
# With no judge, a pair that the guards pass is proposed from this similarity.
PROPOSAL_SCORE = 0.9
# Each test of a pair parses all of the longer text. One kind of test stops at this many characters a row.
_PARSED_CHARS = 2 * 2**20


class Group(NamedTuple):
    """The distinct texts under a row, its own among them; and those of them that say all that it does."""

    heads: Sequence[Subject]
    equals: Sequence[Subject]


Groups = Callable[[Subject], Group]


class _NoTime(Exception):
    """The judge would take too long over a pair's groups."""


class Nominee(NamedTuple):
    other: Subject
    case: Case
    for_judge: bool


def nominate(row: Subject, candidates: Sequence[Candidate], hearing: Hearing) -> list[Nominee]:
    found: list[Nominee] = []
    for other, cosine in islice((c for c in candidates if c.row.fp != row.fp), _GUARDED):
        alike = similarity(row.form, other.form)
        if alike < _ALIKE and (cosine or 0) < _NEAR:
            continue
        case, places = hearing.case(row.text, other.text), _JUDGED - sum(n.for_judge for n in found)
        near, very_near = (_ALIKE, _VERY_ALIKE) if cosine is None else (_NEAR, _VERY_NEAR)
        close = (alike if cosine is None else cosine) >= (
            very_near if places < _JUDGED or case.loose else near
        )
        wanted = places > 0 and (close or case.clause or case.same_words)
        found.append(Nominee(other, case, wanted and case.admissible))
    return found


def decide(
    row: Subject,
    candidates: Sequence[Candidate],
    groups: Groups,
    hearing: Hearing,
    affords: Callable[[int], bool],
) -> Verdict:
    """Two groups stay apart unless the caller `affords` the judge the pairs that they need."""
    verdict = Verdict(row.id, _by_rules(row, [c.row for c in candidates if c.row.fp != row.fp], groups))
    ruled = {id for merge in verdict.merges for id in (merge.row, merge.survivor)}
    nominees = [nominee for nominee in nominate(row, candidates, hearing) if nominee.other.id not in ruled]
    hearing.hear(nominee.case for nominee in nominees if nominee.for_judge)
    proposals = []
    for other, case, _ in nominees:
        older, newer = sorted((row, other), key=lambda subject: subject.seq)
        action, reason, score = found = hearing.outcome_so_far(case)
        if action in ("merge", "contain"):
            # Each plan is checked against the groups as they are now, so the row gathers only one.
            if any(merge.survivor == row.id for merge in verdict.merges):
                continue
            try:
                merge = _by_judge(newer, older, found, groups, hearing, affords)
            except _NoTime:
                continue
            if merge:
                verdict.merges.append(merge)
            elif action == "merge":
                proposals.append(PlannedProposal(newer.id, older.id, "merge", "group", 0.8 * score))
        elif action == "replace":
            proposals.append(PlannedProposal(newer.id, older.id, "replace", reason, score))
        elif action == "propose":
            proposals.append(PlannedProposal(newer.id, older.id, "merge", reason, score))
        elif reason == "unjudged" and not hearing.complete:
            score = max(similarity(row.form, other.form), PROPOSAL_SCORE * case.same_words)
            if score >= PROPOSAL_SCORE:
                proposals.append(PlannedProposal(newer.id, older.id, "merge", "similar", 0.8 * score))
    # One question for each row is as much as a person will read.
    verdict.proposals = sorted(proposals, key=lambda proposal: -proposal.score)[:1]
    return verdict


def _by_rules(row: Subject, others: Sequence[Subject], groups: Groups) -> list[PlannedMerge]:
    tests = max(_PARSED_CHARS // len(row.text), 1)
    if tests < len(others):
        untested = {other.id for other in [o for o in others if o.form.text in row.form.text][tests:]}
        others = [other for other in others if other.id not in untested]
    found, merges = compare(row.form, [other.form for other in others]), []
    room = _PARSED_CHARS
    for other in (others[at] for at in found.targets):
        if found.reason == "contained" or row.form.text == other.form.text:
            absorbed, survivor = row, other
        elif found.reason == "contains":
            absorbed, survivor = other, row
        else:
            continue
        heads = groups(absorbed).heads
        beneath = [head for head in heads if head.fp != absorbed.fp]
        if (cost := len(beneath) * len(survivor.text)) > room:
            continue
        room -= cost
        if all(_holds(survivor, head) for head in beneath):
            equal = absorbed.form.text == survivor.form.text
            link: Link = "equal" if equal else "contained"
            merges.append(_plan(absorbed, survivor, heads, link, "normalized" if equal else "contained", 1.0))
    return merges


def _by_judge(
    newer: Subject,
    older: Subject,
    found: Outcome,
    groups: Groups,
    hearing: Hearing,
    affords: Callable[[int], bool],
) -> PlannedMerge | None:
    if found.action == "contain":
        shorter, longer = sorted((newer, older), key=lambda subject: len(subject.text))
        heads = groups(shorter).heads
        held = all(head.id == shorter.id or _holds(longer, head) for head in heads)
        return _plan(shorter, longer, heads, "contained", found.reason, found.score) if held else None

    def says(actions: set[str], pairs: list[tuple[Subject, Subject]]) -> bool:
        if sum(max(len(a.text), len(b.text)) for a, b in pairs) > _PARSED_CHARS:
            return False
        cases = [hearing.case(a.text, b.text) for a, b in pairs if not _holds(a, b)]
        if not all(case.admissible for case in cases):
            return False
        if not affords(len(hearing.unanswered(cases))):
            raise _NoTime
        hearing.hear(cases)
        return all(hearing.outcome_so_far(case).action in actions for case in cases)

    # Sameness is not transitive. Each absorbed text must match the survivor, and none may be at odds
    # with a text that the survivor already stands for.
    group = {row.id: groups(row) for row in (newer, older)}
    for absorbed, survivor in ((newer, older), (older, newer)):
        heads = group[absorbed.id].heads
        if says({"merge"}, [(survivor, head) for head in heads]):
            across = [(a, b) for a in group[newer.id].equals for b in group[older.id].equals]
            fits = says({"merge", "propose"}, across)
            return _plan(absorbed, survivor, heads, "synonym", found.reason, found.score) if fits else None
    return None


def _holds(survivor: Subject, head: Subject) -> bool:
    return head.form.text == survivor.form.text or contains(survivor.form, head.form)


def _plan(
    row: Subject, survivor: Subject, heads: Sequence[Subject], link: Link, reason: str, score: float
) -> PlannedMerge:
    return PlannedMerge(row.id, survivor.id, survivor.fp, " ".join(h.fp for h in heads), link, reason, score)
