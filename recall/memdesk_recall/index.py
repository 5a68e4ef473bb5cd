"""Keeps a scope's keyword index up with its rows. `ingest` does none of this."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from time import monotonic
from typing import NamedTuple

from memdesk_recall.backlog import Position, next_batch
from memdesk_recall.filters import facets, minute
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store, if_writable
from memdesk_text import terms as analyser

# A row's postings are added in one script and erased in one, so they are bounded.
MAX_ROW_TERMS = 20_000
_BATCH_ROWS, _BATCH_BYTES = 200, 256 * 1024
_SCRIPT_POSTINGS = 2_000


class State(NamedTuple):
    """How far a scope's keyword index has got. It has seen the scope up to `at`, and must reach `goal`.

    It holds `rows` rows with `length` terms in all. `born` tells the scope from an earlier one of the same
    name. A scope is `threaded` once it has had a message.
    """

    born: str
    analyser: int
    at: Position
    goal: Position
    rows: int
    length: int
    threaded: bool

    @property
    def current(self) -> bool:
        return self.at.reaches(self.goal)

    @property
    def has_work(self) -> bool:
        """Whether this process should catch up. An index by a newer analyser is left to newer processes."""
        return not self.current and self.analyser <= analyser.VERSION


class IndexedRow(NamedTuple):
    """What the index holds of one row. `counts` has how often each term occurs."""

    id: str
    revision: int
    seq: int
    minute: int
    length: int
    counts: dict[str, int]

    @classmethod
    def of(cls, row: Stored) -> "IndexedRow":
        # A copy says nothing that its parent does not, but it may bring tags and metadata.
        found, extras = ([], []) if row.is_copy else analyser.analyse(searchable(row))
        counts = dict(islice(Counter([*found, *extras]).items(), MAX_ROW_TERMS))
        marks = dict.fromkeys(facets(row.attributes), 1)
        return cls(row.id, row.revision, row.seq, minute(row.created), len(found), counts | marks)


def searchable(row: Stored) -> str:
    """The text that a row is found by. A message says only "I", so its speaker's name is put first."""
    return f"{row.attributes['speaker']}: {row.text}" if "speaker" in row.attributes else row.text


def state(store: Store, scope: ScopeKeys) -> State:
    fields = ("analyser", "indexed", "indexed_change", "seq", "changes", "posted_rows", "posted_terms")
    born, threaded, *numbers = store.call("HMGET", scope["meta"], "born", "threaded", *fields)
    version, seq, change, latest, changes, count, length = (int(number or 0) for number in numbers)
    at = Position(seq, change) if version >= analyser.VERSION else Position()
    return State(born or "", version, at, Position(latest, changes), count, length, bool(threaded))


def current(store: Store, scope: ScopeKeys) -> State:
    """The index's state, after catching up if the server takes writes."""
    known = state(store, scope)
    if known.has_work:
        with if_writable():
            known = catch_up(store, scope)
    return known


def catch_up(store: Store, scope: ScopeKeys, seconds: float = float("inf")) -> State:
    """Index what was there when the call began, or as much as fits in about this long."""
    stop = monotonic() + seconds
    first = now = state(store, scope)
    while now.born == first.born and now._replace(goal=first.goal).has_work:
        ids, after = next_batch(store, scope, now.at, now.goal, rows.STATUSES, _BATCH_ROWS, _BATCH_BYTES)
        parts = list(_parts(map(IndexedRow.of, rows.read(store, scope, ids))))
        for part in parts:
            store.run(
                "post", scope, now.born, analyser.VERSION, *(after if part is parts[-1] else now.at), *part
            )
        now = state(store, scope)
        if monotonic() > stop:
            break
    return now._replace(goal=first.goal) if now.born == first.born else now


def unindexed(store: Store, scope: ScopeKeys, known: State) -> Iterator[IndexedRow]:
    """What `catch_up` would add, for a server that takes no writes."""
    at = known.at
    while not at.reaches(known.goal):
        ids, at = next_batch(store, scope, at, known.goal, rows.STATUSES, _BATCH_ROWS, _BATCH_BYTES)
        yield from map(IndexedRow.of, rows.read(store, scope, ids))


def _parts(entries: Iterator[IndexedRow]) -> Iterator[list[str | int]]:
    """The rows as arguments of the `post` script, split so that each run of it is short."""
    part: list[str | int] = []
    size = 0
    for entry in entries:
        if part and size + len(entry.counts) > _SCRIPT_POSTINGS:
            yield part
            part, size = [], 0
        counts = " ".join(f"{term} {count}" for term, count in entry.counts.items())
        part += (entry.id, entry.revision, entry.minute, entry.length, counts)
        size += len(entry.counts)
    yield part
