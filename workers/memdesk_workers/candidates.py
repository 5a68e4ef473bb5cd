"""Which rows a worker compares a row with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memdesk_gate.normalise import normalise
from memdesk_gate.rules import Form, analyse
from memdesk_recall.vectors import Vectors
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store

MAX_CANDIDATES = 200
_BY_VECTORS, _RECENT = 20, 20
_BY_TERMS = MAX_CANDIDATES - _BY_VECTORS - _RECENT


@dataclass(frozen=True)
class Subject:
    """A stored row, ready to be compared."""

    id: str
    seq: int
    fp: str
    text: str
    norm: str | None

    @classmethod
    def of(cls, row: Stored) -> "Subject":
        return cls(row.id, row.seq, row.fp, row.text, row.state.get("norm"))

    @cached_property
    def form(self) -> Form:
        return analyse(self.norm or normalise(self.text))


class Candidate(NamedTuple):
    """`cosine` is None unless the row is among the nearest by its vector."""

    row: Subject
    cosine: float | None


def subjects(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> dict[str, Subject]:
    """Those of the rows that can take part in a merge."""
    return {row.id: Subject.of(row) for row in rows.read(store, scope, ids) if row.active and row.fp}


def shortlists(
    store: Store, scope: ScopeKeys, batch: Sequence[Subject], vectors: Vectors | None = None
) -> list[list[Candidate]]:
    """For each row, likeliest first, the earlier rows that are like it and those just before it.

    Only earlier rows are looked at, so that a pair is compared once, when its newer row has its turn.
    """
    from memdesk_recall import similar  # It loads NumPy, which a producer never needs.

    sources = [similar.by_terms(store, scope, [(row.seq, row.text) for row in batch], _BY_TERMS)]
    if vectors:
        sources.append(similar.by_vectors(store, scope, vectors, [row.seq for row in batch], _BY_VECTORS))
    recent = store.pipeline(
        [("ZREVRANGEBYSCORE", scope["active"], f"({row.seq}", "-inf", "LIMIT", 0, _RECENT) for row in batch]
    )
    found = []
    for row, latest, *alike in zip(batch, recent, *sources, strict=True):
        likeness = Counter[str]()
        for source in (*alike, dict.fromkeys(latest, 0)):
            likeness.update(source)
        found.append([id for id, _ in likeness.most_common() if id != row.id])
    known = subjects(store, scope, list({id for ids in found for id in ids}))
    cosines = sources[1] if vectors else [{} for _ in batch]
    return [
        [Candidate(known[id], near.get(id)) for id in ids if id in known]
        for ids, near in zip(found, cosines, strict=True)
    ]
