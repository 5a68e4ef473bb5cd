"""Scores rows by how near their vectors are to a query's."""

from typing import NamedTuple

import numpy as np

from memdesk_recall import nearest
from memdesk_recall.backlog import Position
from memdesk_recall.collection import Collection
from memdesk_recall.embedders import Matrix
from memdesk_recall.narrowing import Mask
from memdesk_recall.scores import Scores, continuity, without_noise
from memdesk_recall.vectors import State, Vectors
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store, if_writable

# A search embeds this many waiting rows itself. More are left to workers, `tidy` or `index`.
SMALL_BACKLOG = 1_000
# The turns that were said just now are mostly in the prompt already, and are found by keywords. So in a long
# history a context does not wait for their vectors, until there are more of them than this or they are older.
_LONG_HISTORY, _LATEST_TURNS, _LATEST_MS = 100, 12, 300_000
# A row with none of the query's words needs this cosine. With a local model, the query's noise (see
# `without_noise`) is removed first, and the floor is at least this share of the query's cosine with it.
_FLOOR, _FLOOR_BY_NOISE = 0.2, 0.65


class Meaning(NamedTuple):
    """Each row's cosine with the query, which rows are `near` enough to be hits, and their `continuity`."""

    cosines: Scores
    near: Mask
    follows_on: float


def by_meaning(collection: Collection, vectors: Vectors, query: str, for_prompt: bool) -> Meaning | None:
    """Compare the query with every row. None if there are no vectors, or the model cannot be used now."""
    if vectors.resting or vectors.loading:
        return None
    store = collection.store
    embedded = [
        (part, known)
        for part in collection.parts
        if (known := _current(store, part.keys, vectors, for_prompt)).rows
    ]
    if not embedded or (asked := vectors.embed_query(query)) is None:
        return None
    found = [
        meaning._replace(cosines=Scores(meaning.cosines.seqs + part.base, meaning.cosines.values))
        for part, known in embedded
        if (meaning := _in_scope(store, part.keys, vectors, known, asked))
    ]
    if len(found) < 2:
        return found[0] if found else None
    cosines, near, follows_on = zip(*found, strict=True)
    return Meaning(
        Scores(*map(np.concatenate, zip(*cosines, strict=True))), np.concatenate(near), min(follows_on)
    )


def _current(store: Store, scope: ScopeKeys, vectors: Vectors, for_prompt: bool) -> State:
    known = vectors.state(store, scope)
    if known.at.reaches(known.goal) and known.checked >= known.at.seq:
        return known
    if for_prompt and _lacks_only_the_latest_turns(store, scope, known):
        return known
    recheck = 0 < known.at.seq - known.checked <= SMALL_BACKLOG
    if (backlog := vectors.backlog(store, scope)) <= SMALL_BACKLOG and (backlog or recheck):
        with if_writable():
            # An empty write first: a server that takes no writes refuses it before the model runs.
            vectors.save(store, scope, known, 0, {}, Position())
            vectors.catch_up(store, scope, recheck=recheck)
        known = vectors.state(store, scope)
    return known


def _lacks_only_the_latest_turns(store: Store, scope: ScopeKeys, known: State) -> bool:
    few = 0 < known.goal.seq - known.at.seq <= _LATEST_TURNS and known.at.change >= known.goal.change
    if not few or known.rows < _LONG_HISTORY:
        return False
    ids = [id for _, id in rows.page_ids(store, scope, ("active",), known.at.seq, _LATEST_TURNS)]
    since = store.now_ms() - _LATEST_MS
    return all(row.is_message and row.said > since for row in rows.read(store, scope, ids, text=False))


def _in_scope(
    store: Store, scope: ScopeKeys, vectors: Vectors, known: State, asked: Matrix
) -> Meaning | None:
    if asked.shape[1] != known.size:
        # Another model has taken this name. Saving its size drops the old vectors.
        with if_writable():
            vectors.save(store, scope, known, asked.shape[1], {}, Position())
        return None
    whole, pieces = nearest.spaces(store, scope, known)
    if not len(whole.seqs):
        return None
    cosines = nearest.cosines(whole, pieces, asked[0])
    near = cosines >= _FLOOR
    if len(asked) > 1:
        floor = max(_FLOOR, _FLOOR_BY_NOISE * float(asked[0] @ asked[1]))
        near = nearest.cosines(whole, pieces, without_noise(*asked)) >= floor
    return Meaning(Scores(whole.seqs, cosines), near, continuity(whole.matrix))
