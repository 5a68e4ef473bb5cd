"""What to do about one row and its candidates. Review and tidy both decide here."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from memdesk_gate.rules import compare, contains, similarity
from memdesk_store.models import Link
from memdesk_store.verdicts import PlannedMerge, PlannedProposal, Verdict
from memdesk_workers.candidates import Candidate, Subject
from memdesk_workers.judge.comparisons import Comparisons, Outcome, TextPair

# How many of a row's likeliest candidates are considered, and how many of those the tidy and review put to
# the judge, which is a thousand times slower than the rules.
_READ, _TIDY_JUDGED, _REVIEW_JUDGED = 8, 2, 1
# The least cosine of a pair for the judge. Review wants a quick answer about likely rewordings. The tidy
# also looks for changed facts, which share few words. Without vectors the gate's similarity stands in.
_REVIEW_COSINE, _TIDY_COSINE = 0.85, 0.3
_REVIEW_SIMILARITY, _TIDY_SIMILARITY = 0.45, 0.3
# With no judge, a pair that is at least this similar is proposed as a merge, unless a veto applies.
PROPOSAL_SCORE = 0.9
# Each test of a pair parses all of the longer text. So for one row, each kind of test stops after this many
# characters.
_PARSED_CHARS = 2 * 2**20


class Group(NamedTuple):
    """A row's group. `heads` has a row for each distinct text, the row itself among them.

    `equals` has those that say all that the row does, leaving out the shorter ones that it only contains.
    """

    heads: Sequence[Subject]
    equals: Sequence[Subject]


Groups = Callable[[Subject], Group]


class _NoTime(Exception):
    """The judge would take too long to compare the texts of two groups."""


class Nominee(NamedTuple):
    """A candidate that is close enough to be compared. `for_judge` is whether the judge is asked about it."""

    other: Subject
    pair: TextPair
    for_judge: bool


def nominate(row: Subject, candidates: Sequence[Candidate], comparisons: Comparisons) -> list[Nominee]:
    found: list[Nominee] = []
    most = _TIDY_JUDGED if comparisons.thorough else _REVIEW_JUDGED
    for other, cosine, same_subject in islice((c for c in candidates if c.row.fp != row.fp), _READ):
        alike = similarity(row.form, other.form)
        near = alike >= _TIDY_SIMILARITY if cosine is None else cosine >= _TIDY_COSINE
        near = near or same_subject
        if alike < _REVIEW_SIMILARITY and not (
            near and (comparisons.thorough or (cosine or 0) >= _REVIEW_COSINE)
        ):
            continue
        pair = _pair(comparisons, row, other)
        if sum(nominee.for_judge for nominee in found) == most or not comparisons.complete:
            wanted = False
        elif comparisons.thorough:
            wanted = pair.fits
        else:
            close = cosine is None or cosine >= _REVIEW_COSINE
            wanted = (close or pair.clause or pair.same_words) and not pair.veto
        found.append(Nominee(other, pair, wanted))
    return found


def _pair(comparisons: Comparisons, a: Subject, b: Subject) -> TextPair:
    return comparisons.pair(a.text, b.text) if a.seq < b.seq else comparisons.pair(b.text, a.text)


def decide(
    row: Subject,
    candidates: Sequence[Candidate],
    groups: Groups,
    comparisons: Comparisons,
    affords: Callable[[int], bool],
) -> Verdict:
    """Decide on a row's merges and proposals.

    Merging two groups needs more pairs judged. They stay apart unless `affords` allows that many pairs.
    """
    verdict = Verdict(row.id, _by_rules(row, [c.row for c in candidates if c.row.fp != row.fp], groups))
    ruled = {id for merge in verdict.merges for id in (merge.row, merge.survivor)}
    nominees = [
        nominee for nominee in nominate(row, candidates, comparisons) if nominee.other.id not in ruled
    ]
    comparisons.ask(nominee.pair for nominee in nominees if nominee.for_judge)
    proposals = []
    for other, pair, _ in nominees:
        older, newer = sorted((row, other), key=lambda subject: subject.seq)
        action, reason, score = found = comparisons.outcome_so_far(pair)
        if action in ("merge", "contain"):
            # A plan is checked only against the groups as they are now, so the judge may not add to a row
            # that already absorbs another in this verdict.
            if any(merge.survivor == row.id for merge in verdict.merges):
                continue
            try:
                merge = _by_judge(newer, older, found, groups, comparisons, affords)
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
        elif reason == "unjudged" and not comparisons.complete:
            score = max(similarity(row.form, other.form), PROPOSAL_SCORE * pair.same_words)
            if score >= PROPOSAL_SCORE:
                proposals.append(PlannedProposal(newer.id, older.id, "merge", "similar", 0.8 * score))
    verdict.proposals = _worth_asking(row, [nominee.other for nominee in nominees], proposals)
    return verdict


def _worth_asking(
    row: Subject, others: Sequence[Subject], proposals: Sequence[PlannedProposal]
) -> list[PlannedProposal]:
    """Keep only the row's best proposal, as a person will not read more.

    If that is a replacement, those with the versions just before and just after the row in time are kept too.
    Otherwise two versions in a chain of changes would both appear to be current.
    """
    gaps = {other.id: (other.created - row.created, other.seq - row.seq) for other in others}

    def gap(proposal: PlannedProposal) -> tuple[int, int]:
        return gaps[proposal.target if proposal.row == row.id else proposal.row]

    best = max(proposals, key=lambda each: (each.score, *(-abs(part) for part in gap(each))), default=None)
    if not best or best.kind != "replace":
        return [best] if best else []
    changes = sorted((each for each in proposals if each.kind == "replace"), key=gap)
    place = sum(gap(each) < (0, 0) for each in changes)
    return list(dict.fromkeys([best, *changes[max(place - 1, 0) : place + 1]]))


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
    comparisons: Comparisons,
    affords: Callable[[int], bool],
) -> PlannedMerge | None:
    if found.action == "contain":
        shorter, longer = sorted((newer, older), key=lambda subject: len(subject.text))
        heads = groups(shorter).heads
        held = all(head.id == shorter.id or _holds(longer, head) for head in heads)
        return _plan(shorter, longer, heads, "contained", found.reason, found.score) if held else None

    def says(actions: set[str], subjects: list[tuple[Subject, Subject]]) -> bool:
        if sum(max(len(a.text), len(b.text)) for a, b in subjects) > _PARSED_CHARS:
            return False
        pairs = [_pair(comparisons, a, b) for a, b in subjects if not _holds(a, b)]
        if any(pair.veto for pair in pairs):
            return False
        if not affords(len(comparisons.unanswered(pairs))):
            raise _NoTime
        comparisons.ask(pairs)
        return all(comparisons.outcome_so_far(pair).action in actions for pair in pairs)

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
