"""Keeps a scope's vectors up with its active rows, and stands between a failing model and its callers."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from threading import Thread
from time import monotonic
from typing import NamedTuple, Self, TypeVar

from memdesk_recall import refused
from memdesk_recall.backlog import Position, next_batch
from memdesk_recall.batching import Batcher, Outcome
from memdesk_recall.embedders import (
    Embedder,
    EmbedderLike,
    LocalEmbedder,
    Matrix,
    OpenAIEmbedder,
    choose,
    unit_rows,
)
from memdesk_recall.failures import ModelError
from memdesk_recall.index import searchable
from memdesk_recall.outage import Outage
from memdesk_store import rows, work
from memdesk_store.keys import ScopeKeys, digest, refused_key, vectors_key
from memdesk_store.rows import Stored
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_text.pieces import pieces

logger = logging.getLogger("memdesk.recall")

T = TypeVar("T")

STORED_AS = "<f2"
MAX_CHARS = 2_000
_BATCH, _BATCH_BYTES = 64, 32 * 1024
# An endpoint is sent at most this many texts at once, and fewer if it refuses them.
_REQUEST_TEXTS = 64
# A model that refuses this many new rows in succession is rested, as each refusal costs many requests.
_REFUSED_ON_END = 32
_UNFINISHED_ROWS = 100


class State(NamedTuple):
    """How far one model has embedded a scope. It has `rows` vectors of `size` numbers at `key`.

    `begun` changes when they start afresh. A row's field holds the vector of its whole text, and then those
    of its pieces. Older releases embed no pieces and use no prompts, so the rows after `checked` may need
    embedding again. `replaced` counts those that did.
    """

    born: str
    key: str
    begun: str
    size: int
    rows: int
    at: Position
    goal: Position
    checked: int
    replaced: int

    @property
    def width(self) -> int:
        """The bytes of one vector."""
        return 2 * self.size


class Vectors:
    """Embeds queries and rows with one model, in any scope, and rests the model when it fails."""

    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self._embedder = embedder
        self._digest = digest(self.name)
        self.outage = Outage(logger, f"The embedder {self.name} failed, so only keywords are used for now.")
        self._loader: Thread | None = None
        remote = isinstance(embedder, OpenAIEmbedder)
        self._passages = Batcher(embedder.embed, _REQUEST_TEXTS) if remote else Batcher(embedder.embed)
        self._queries = Batcher(getattr(embedder, "embed_queries", embedder.embed))
        self._refused_on_end = 0
        # The outcomes that a row's first texts had got when an outage began, by the hash of its texts.
        self._unfinished: dict[int, list[Outcome]] = {}

    @classmethod
    def chosen(cls, settings: Settings, given: EmbedderLike | None = None) -> Self | None:
        embedder = choose(settings, given)
        return cls(embedder) if embedder else None

    @property
    def resting(self) -> bool:
        """Whether the model failed lately, and so is not being asked."""
        return self.outage.resting

    def load_in_background(self) -> None:
        """A local model takes seconds to load. Until it has, searches go by keywords."""
        if isinstance(self._embedder, LocalEmbedder) and not self._loader:
            # The thread is not a daemon, because torch aborts a process that ends in the middle of its work.
            self._loader = Thread(target=self.embed_query, args=("Ready?",), name="memdesk-embedder")
            self._loader.start()

    @property
    def loading(self) -> bool:
        return bool(self._loader and self._loader.is_alive())

    def embed(self, texts: Sequence[str]) -> "Matrix | None":
        """The texts' vectors, or None if the model fails, is resting or refuses one. An outage warns once."""
        return self._all_or_none(self._passages, texts)

    def embed_query(self, query: str) -> "Matrix | None":
        """The query's vector, and from a local model a second: that of meaningless text."""
        model, query = self._embedder, query[:MAX_CHARS]
        if isinstance(model, LocalEmbedder):
            return self._guarded(lambda: model.embed_query_and_noise(query))
        return self._all_or_none(self._queries, [query])

    def _all_or_none(self, batcher: Batcher, texts: Sequence[str]) -> "Matrix | None":
        def ask() -> "Matrix | None":
            found = list(batcher.outcomes([text[:MAX_CHARS] for text in texts]))
            return (
                None if any(isinstance(each, ModelError) for each in found) else unit_rows(found, len(found))
            )

        return self._guarded(ask)

    def _guarded(self, ask: Callable[[], T]) -> T | None:
        if self.resting:
            return None
        try:
            answer = ask()
        except Exception as error:  # noqa: BLE001 - a model may raise anything
            self.outage.failed(error)
            return None
        self.outage.answered()
        return answer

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
        size, checked, replaced = (entry.get(name, 0) for name in ("size", "checked", "replaced"))
        return State(born or "", key, entry.get("begun", ""), size, count, at, goal, checked, replaced)

    def backlog(self, store: Store, scope: ScopeKeys) -> int:
        """An upper bound on the number of rows that lack a vector."""
        at = self.state(store, scope).at
        after = (("active", at.seq), ("changed", at.change))
        return sum(store.pipeline([("ZCOUNT", scope[name], f"({number}", "+inf") for name, number in after]))

    def catch_up(
        self, store: Store, scope: ScopeKeys, seconds: float = float("inf"), *, recheck: bool = True
    ) -> bool:
        """Embed the rows that were active when the call began. Returns whether time ran out first.

        With `recheck`, then go through the rows that an older release embedded, and those that the model
        refused long enough ago.
        """
        stop = monotonic() + seconds
        first = now = self.state(store, scope)

        def has_work() -> bool:
            behind = not now.at.reaches(first.goal) or (recheck and now.checked < first.goal.seq)
            return behind and now.born == first.born and not self.resting

        while has_work():
            self._embed_batch(store, scope, now, again=now.at.reaches(first.goal))
            now = self.state(store, scope)
            if monotonic() > stop:
                return has_work()
        while recheck and not self.resting and (ids := refused.due(store, scope, self._digest, _BATCH)):
            again = rows.read(store, scope, ids[: work.fitting(store, scope, ids, _BATCH_BYTES)])
            size, packed = self._embed_rows(_texts(again), new=False)
            self.save(store, scope, self.state(store, scope), size, packed, Position())
            if monotonic() > stop:
                return not self.resting
        return False

    def retry_refused(self, store: Store, scope: ScopeKeys) -> None:
        """The next `catch_up` offers the model the rows that it has refused, however lately."""
        refused.make_due(store, scope, self._digest)

    def _embed_batch(self, store: Store, scope: ScopeKeys, now: State, again: bool) -> None:
        at, goal = (Position(now.checked), Position(now.at.seq)) if again else (now.at, now.goal)
        ids, after = next_batch(store, scope, at, goal, ("active",), _BATCH, _BATCH_BYTES)
        active = [row for row in rows.read(store, scope, ids) if row.active]
        held = store.pipeline([("HSTRLEN", now.key, row.seq) for row in active])
        refusals = store.pipeline([("ZSCORE", refused_key(scope, self._digest), row.id) for row in active])
        model = self._embedder
        prompted = self._guarded(model.passage_prompt) if again and isinstance(model, LocalEmbedder) else ""
        lacking = {
            id: some
            for (id, some), size, refusal in zip(_texts(active).items(), held, refusals, strict=True)
            if refusal is None and (prompted or not size or size != len(some) * now.width)
        }
        checked = after.seq if now.checked >= at.seq else 0
        # The second pass must not move the first one's cursor past rows that it has not seen.
        after = Position() if again else after
        if self.resting:
            return
        size, packed = self._embed_rows(lacking, new=True)
        if len(packed) == len(lacking):
            self.save(store, scope, now, size, packed, after, checked)
        elif packed:  # Under a rate limit a whole batch might never be done in one go.
            self.save(store, scope, now, size, packed, Position())

    def _embed_rows(self, texts: Mapping[str, list[str]], new: bool) -> tuple[int, dict[str, bytes]]:
        """Embed rows until done or an outage. Returns the vector size, and each row's vectors as bytes.

        The bytes of a refused row are empty.
        """
        size, packed = 0, {}
        begun = {id: self._unfinished.pop(hash(tuple(some)), []) for id, some in texts.items()}
        waiting = [text[:MAX_CHARS] for id, some in texts.items() for text in some[len(begun[id]) :]]
        outcomes = self._passages.outcomes(waiting)
        try:
            for id, some in texts.items():
                found = begun[id]
                while len(found) < len(some):
                    found.append(next(outcomes))
                if vectors := [each for each in found if not isinstance(each, ModelError)]:
                    size = size or len(vectors[0])
                    if any(len(each) != size for each in vectors):
                        raise ModelError("Its vectors differ in size.")
                    # Another part of the row stands in for a refused one.
                    filled = (vectors[0] if isinstance(each, ModelError) else each for each in found)
                    packed[id] = b"".join(each.astype(STORED_AS).tobytes() for each in filled)
                    self._refused_on_end = 0
                    self.outage.answered()
                else:
                    packed[id] = b""
                    self._note_refusal(id, found[0], new)
            next(outcomes, None)  # The batcher learns from a batch once it has given its last vector.
        except Exception as error:  # noqa: BLE001 - a model may raise anything
            self.outage.failed(error)
            if len(self._unfinished) >= _UNFINISHED_ROWS:
                self._unfinished.clear()
            for id, some in texts.items():
                if 0 < len(begun[id]) < len(some):
                    self._unfinished[hash(tuple(some))] = begun[id]
        return size, packed

    def _note_refusal(self, id: str, cause: object, new: bool) -> None:
        logger.warning(
            "The embedder %s refused the row %r, so only keywords find it. %s", self.name, id, cause
        )
        self._refused_on_end += new
        if self._refused_on_end >= _REFUSED_ON_END:
            self._refused_on_end = 0
            raise ModelError(f"It refused {_REFUSED_ON_END} rows on end.")

    def save(
        self,
        store: Store,
        scope: ScopeKeys,
        known: State,
        size: int,
        packed: Mapping[str, bytes],
        after: Position,
        checked: int = 0,
    ) -> None:
        flat = (part for pair in packed.items() for part in pair)
        store.run(
            "embedded", scope, known.born, self._digest, self.name, size, known.begun, *after, checked, *flat
        )


def _texts(some: Sequence[Stored]) -> dict[str, list[str]]:
    return {row.id: [searchable(row), *pieces(row.text)] for row in some}
