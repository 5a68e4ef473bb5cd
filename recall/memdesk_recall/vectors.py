"""Keeps a scope's vectors up with its active rows, and stands between a failing model and its callers."""

import json
import logging
from collections.abc import Mapping, Sequence
from time import monotonic
from typing import NamedTuple, Self

from memdesk_recall.backlog import Position, next_batch
from memdesk_recall.embedders import Embedder, EmbedderLike, Matrix, choose
from memdesk_recall.outage import Outage
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys, digest, vectors_key
from memdesk_store.settings import Settings
from memdesk_store.store import Store

logger = logging.getLogger("memdesk.recall")

STORED_AS = "<f2"
# Within every model's limit, so that no text can fail for ever and hold up those behind it.
MAX_CHARS = 2_000
_BATCH, _BATCH_BYTES = 64, 4 * 2**20


class State(NamedTuple):
    """A model has `rows` vectors of `size` numbers at `key`. `begun` changes when they start afresh."""

    born: str
    key: str
    begun: str
    size: int
    rows: int
    at: Position
    goal: Position


class Vectors:
    """One embedder's vectors, in any scope."""

    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self._embedder = embedder
        self._digest = digest(self.name)
        self.outage = Outage(logger, f"The embedder {self.name} failed, so only keywords are used for now.")

    @classmethod
    def chosen(cls, settings: Settings, given: EmbedderLike | None = None) -> Self | None:
        embedder = choose(settings, given)
        return cls(embedder) if embedder else None

    @property
    def resting(self) -> bool:
        """The model failed lately, and is not being asked."""
        return self.outage.resting

    def embed(self, texts: Sequence[str]) -> "Matrix | None":
        """None if the model fails or is resting. Each outage gives one warning."""
        if self.resting:
            return None
        try:
            matrix = self._embedder.embed([text[:MAX_CHARS] for text in texts])
        except Exception as error:  # noqa: BLE001 - a model may raise anything
            self.outage.failed(error)
            return None
        self.outage.answered()
        return matrix

    def state(self, store: Store, scope: ScopeKeys) -> State:
        key = vectors_key(scope, self._digest)
        (born, latest, changes), stored, count = store.pipeline(
            [
                ("HMGET", scope["meta"], "born", "seq", "changes"),
                ("HGET", scope["embedders"], self._digest),
                ("HLEN", key),
            ]
        )
        entry = json.loads(stored or "{}")
        at = Position(entry.get("seq", 0), entry.get("change", 0))
        goal = Position(int(latest or 0), int(changes or 0))
        return State(born or "", key, entry.get("begun", ""), entry.get("size", 0), count, at, goal)

    def backlog(self, store: Store, scope: ScopeKeys) -> int:
        """At most this many rows lack a vector."""
        at = self.state(store, scope).at
        after = (("active", at.seq), ("changed", at.change))
        return sum(store.pipeline([("ZCOUNT", scope[name], f"({number}", "+inf") for name, number in after]))

    def catch_up(self, store: Store, scope: ScopeKeys, seconds: float = float("inf")) -> bool:
        """Embed the rows that were active when the call began. Returns whether time ran out first."""
        stop = monotonic() + seconds
        first = now = self.state(store, scope)
        while now.born == first.born and not now.at.reaches(first.goal) and not self.resting:
            ids, after = next_batch(store, scope, now.at, now.goal, ("active",), _BATCH, _BATCH_BYTES)
            active = [row for row in rows.read(store, scope, ids) if row.active]
            held = store.pipeline([("HEXISTS", now.key, row.seq) for row in active])
            lacking = {row.id: row.text for row, has in zip(active, held, strict=True) if not has}
            if not lacking:
                self.save(store, scope, now, 0, {}, after)
            elif (matrix := self.embed(list(lacking.values()))) is not None:
                packed = {
                    id: row.astype(STORED_AS).tobytes() for id, row in zip(lacking, matrix, strict=True)
                }
                self.save(store, scope, now, matrix.shape[1], packed, after)
            now = self.state(store, scope)
            if monotonic() > stop:
                return not now.at.reaches(first.goal) and not self.resting
        return False

    def save(
        self,
        store: Store,
        scope: ScopeKeys,
        known: State,
        size: int,
        packed: Mapping[str, bytes],
        after: Position,
    ) -> None:
        flat = (part for pair in packed.items() for part in pair)
        store.run("embedded", scope, known.born, self._digest, self.name, size, known.begun, *after, *flat)
