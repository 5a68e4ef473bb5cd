"""Which rows a worker compares a row with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memdesk_gate.rules import Form, analyse
from memdesk_recall.vectors import Vectors
from memdesk_store import rows, work
from memdesk_store.keys import ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store
from memdesk_text.normalise import normalise

MAX_CANDIDATES = 200
_BY_VECTORS, _RECENT = 20, 20
_BY_TERMS = MAX_CANDIDATES - _BY_VECTORS - _RECENT
_SUBJECT_LIKENESS = 0.15
# The most text that is read for one row's candidates, and for those of a whole batch.
_ROW_BYTES, _BATCH_BYTES = 2 * 2**20, 4 * 2**20


@dataclass(frozen=True)
class Subject:
    """A stored row, ready to be compared."""

    id: str
    seq: int
    fp: str
    text: str
    norm: str | None
    created: int = 0

    @classmethod
    def of(cls, row: Stored) -> "Subject":
        return cls(row.id, row.seq, row.fp, row.text, row.state.get("norm"), row.created)

    @cached_property
    def form(self) -> Form:
        return analyse(self.norm or normalise(self.text))


class Candidate(NamedTuple):
    """A row to compare another row with. `cosine` is None unless it is among the nearest by its vector.

    `same_subject` marks the one that shares the most rare words. It may be about the same thing even if its
    vector is far off.
    """

    row: Subject
    cosine: float | None
    same_subject: bool = False


def subjects(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> dict[str, Subject]:
    """Read these rows, keeping only those that can take part in a merge."""
    return {row.id: Subject.of(row) for row in rows.read(store, scope, ids) if row.active and row.fp}


def shortlists(
    store: Store,
    scope: ScopeKeys,
    batch: Sequence[Subject],
    vectors: Vectors | None = None,
    queued: bool = False,
) -> list[list[Candidate]]:
    """List each row's candidates, likeliest first: the earlier rows that are like it or just before it.

    Only earlier rows are looked at, so that a pair is compared once, when its newer row is examined. But a
    `queued` row that has become active again was missed by the later rows, so it gets those too. If the
    candidates are too large to read together, only the first rows get a list.
    """
    from memdesk_recall import similar  # It loads NumPy, which a producer never needs.

    returned = set()
    if queued and batch:
        changes = store.call("ZMSCORE", scope["changed"], *(row.id for row in batch))
        returned = {row.seq for row, change in zip(batch, changes, strict=True) if change}
    sources = [similar.by_terms(store, scope, [(row.seq, row.text) for row in batch], _BY_TERMS, returned)]
    if vectors:
        seqs = [row.seq for row in batch]
        sources.append(similar.by_vectors(store, scope, vectors, seqs, _BY_VECTORS, returned))
    recent = store.pipeline(
        [("ZREVRANGEBYSCORE", scope["active"], f"({row.seq}", "-inf", "LIMIT", 0, _RECENT) for row in batch]
    )
    found = []
    for row, latest, *alike in zip(batch, recent, *sources, strict=True):
        likeness = Counter[str]()
        for source in (*alike, dict.fromkeys(latest, 0)):
            likeness.update(source)
        found.append([id for id, _ in likeness.most_common() if id != row.id])
    found = _within_budget(store, scope, found)
    known = subjects(store, scope, list({id for ids in found for id in ids}))
    cosines = sources[1] if vectors else [{} for _ in batch]
    lists = []
    for ids, by_terms, near in zip(found, sources[0], cosines, strict=False):
        subject = next((id for id, likeness in by_terms.items() if likeness >= _SUBJECT_LIKENESS), None)
        first, rest = ids[:1], sorted(ids[1:], key=lambda id: id != subject)
        lists.append(
            [Candidate(known[id], near.get(id), id == subject) for id in first + rest if id in known]
        )
    return lists


def _within_budget(store: Store, scope: ScopeKeys, found: list[list[str]]) -> list[list[str]]:
    """Cut the lists down to the limits on bytes.

    Any single text fits, so a row's likeliest candidate is always kept, and so is the first row's list.
    """
    named = list({id for ids in found for id in ids})
    sizes = dict(zip(named, work.sizes(store, scope, named), strict=True))
    lists: list[list[str]] = []
    total, counted = 0, set[str]()
    for ids in found:
        kept, room = [], _ROW_BYTES
        for id in ids:
            if sizes[id] <= room:
                kept.append(id)
                room -= sizes[id]
        total += sum(sizes[id] for id in kept if id not in counted)
        if total > _BATCH_BYTES:
            break
        counted.update(kept)
        lists.append(kept)
    return lists
