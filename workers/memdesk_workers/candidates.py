"""Which rows a worker compares a row with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memdesk_gate.normalise import normalise
from memdesk_gate.rules import Form, analyse
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store

MAX_CANDIDATES = 200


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


def subjects(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> dict[str, Subject]:
    """Those of the rows that can take part in a merge."""
    return {row.id: Subject.of(row) for row in rows.read(store, scope, ids) if row.active and row.fp}


def shortlists(store: Store, scope: ScopeKeys, batch: Sequence[Subject]) -> list[list[Subject]]:
    """For each row, the active rows that arrived just before it."""
    found = store.pipeline(
        [
            ("ZREVRANGEBYSCORE", scope["active"], f"({row.seq}", "-inf", "LIMIT", 0, MAX_CANDIDATES)
            for row in batch
        ]
    )
    known = subjects(store, scope, list({id for ids in found for id in ids}))
    return [[known[id] for id in ids if id in known] for ids in found]
