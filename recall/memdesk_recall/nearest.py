"""A copy of a scope's vectors in this process, for exact nearest neighbours by one matrix product."""

import os
from collections.abc import Sequence
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memdesk_recall.backlog import Position, next_batch
from memdesk_recall.embedders import Matrix
from memdesk_recall.vectors import STORED_AS, State
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store

# The limit for all the copies in this process. The one in use is kept whatever its size.
MAX_BYTES = 512 * 2**20
_MAX_COPIES = 1_000
_PAGE, _ROWS_A_COMMAND = 2_000, 200


class Space(NamedTuple):
    """Rising sequence numbers and their vectors. Some of the rows may have been merged or erased since."""

    seqs: NDArray[Any]
    matrix: Matrix


class _CachedVectors:
    """One scope's vectors from one model, held in memory and refreshed from Redis."""

    def __init__(self, known: State) -> None:
        self.edition, self.at = _edition(known), Position()
        self.lock = Lock()
        self.whole, self.pieces = _Table(known.size), _Table(known.size)

    def refresh(self, store: Store, scope: ScopeKeys, known: State) -> tuple[Space, Space]:
        while not self.at.reaches(known.at):
            if self.at.seq < known.at.seq:
                after = self.at._replace(seq=min(self.at.seq + _PAGE, known.at.seq))
                seqs = np.arange(self.at.seq + 1, after.seq + 1)
            else:
                ids, after = next_batch(store, scope, self.at, known.at, (), _PAGE)
                moved = [row.seq for row in rows.read(store, scope, ids, text=False) if row.seq <= after.seq]
                seqs = np.setdiff1d(moved, self.whole.space().seqs).astype(np.uint32)
            whole, pieces = _fetch(store, known, seqs.tolist())
            self.whole.add(whole, known.rows)
            self.pieces.add(pieces, 0)
            self.at = after
        return self.whole.space(), self.pieces.space()

    @property
    def bytes(self) -> int:
        return self.whole.matrix.nbytes + self.pieces.matrix.nbytes


class _Table:
    """Vectors in order of sequence number, in arrays with room to grow."""

    def __init__(self, size: int) -> None:
        self.rows = 0
        self.seqs: NDArray[Any] = np.empty(0, np.uint32)
        self.matrix: Matrix = np.empty((0, size), np.float32)

    def space(self) -> Space:
        return Space(self.seqs[: self.rows], self.matrix[: self.rows])

    def add(self, new: Space, expected: int) -> None:
        """Add rows. Those that `space` has returned are never overwritten, so readers need no lock."""
        start, end = self.rows, self.rows + len(new.seqs)
        if end > len(self.seqs):
            room = max(end, expected) * 9 // 8
            seqs, matrix = np.zeros(room, np.uint32), np.zeros((room, self.matrix.shape[1]), np.float32)
            seqs[:start], matrix[:start] = self.seqs[:start], self.matrix[:start]
            self.seqs, self.matrix = seqs, matrix
        self.seqs[start:end], self.matrix[start:end], self.rows = new.seqs, new.matrix, end
        if 0 < start < end and new.seqs[0] < self.seqs[start - 1]:
            order = np.argsort(self.seqs[:end])
            self.seqs, self.matrix = self.seqs[order], self.matrix[order]


_copies: dict[tuple[str, str], _CachedVectors] = {}
_choosing = Lock()
# A thread of the parent may have been half way through a refresh.
os.register_at_fork(
    before=_choosing.acquire, after_in_parent=_choosing.release, after_in_child=_choosing.release
)
os.register_at_fork(after_in_child=_copies.clear)


def space(store: Store, scope: ScopeKeys, known: State) -> Space:
    """One vector for each row, of its text as a whole."""
    return spaces(store, scope, known)[0]


def spaces(store: Store, scope: ScopeKeys, known: State) -> tuple[Space, Space]:
    """The vectors of whole rows, and those of long rows' pieces. Only what is new is read from Redis."""
    with _choosing:
        copy = _copies.pop((store.address, known.key), None)
        # Erased rows are not tracked one by one: the copy is made again when they add up.
        if not copy or copy.edition != _edition(known) or copy.whole.rows > 1.1 * known.rows:
            copy = _CachedVectors(known)
        while len(_copies) >= _MAX_COPIES or sum(other.bytes for other in _copies.values()) > MAX_BYTES:
            del _copies[next(iter(_copies))]
        _copies[store.address, known.key] = copy
    with copy.lock:
        return copy.refresh(store, scope, known)


def cosines(whole: Space, pieces: Space, query: NDArray[Any]) -> NDArray[Any]:
    """Each row's cosine with the query: the best of its whole text and its pieces."""
    best: NDArray[Any] = whole.matrix @ query
    np.maximum.at(best, np.searchsorted(whole.seqs, pieces.seqs), pieces.matrix @ query)
    return best


def fetch(store: Store, known: State, seqs: Sequence[int]) -> Space:
    """The vectors of those of these rows that have one, read from Redis."""
    return _fetch(store, known, seqs)[0]


def _fetch(store: Store, known: State, seqs: Sequence[int]) -> tuple[Space, Space]:
    chunks = [seqs[at : at + _ROWS_A_COMMAND] for at in range(0, len(seqs), _ROWS_A_COMMAND)]
    replies = store.pipeline([("HMGET", known.key, *chunk) for chunk in chunks], raw=True)
    values = (value for reply in replies for value in reply)
    width = known.width
    found = {seq: value for seq, value in zip(seqs, values, strict=True) if value and not len(value) % width}
    matrix = np.frombuffer(b"".join(found.values()), STORED_AS).reshape(-1, known.size).astype(np.float32)
    owners = np.repeat(np.array(list(found), np.uint32), [len(value) // width for value in found.values()])
    first = np.diff(owners, prepend=0) != 0
    return Space(owners[first], matrix[first]), Space(owners[~first], matrix[~first])


def _edition(known: State) -> tuple[str, int, int]:
    """A value that changes when vectors that a copy may hold are dropped or replaced."""
    return known.begun, known.size, known.replaced
