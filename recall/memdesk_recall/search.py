"""Search: rank rows, then read the groups that answer for the best of them."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memdesk_recall import index, nearest, postings
from memdesk_recall.backlog import Position
from memdesk_recall.filters import Filter
from memdesk_recall.keywords import by_keywords
from memdesk_recall.scores import (
    NOTHING,
    Scores,
    best_first,
    continuity,
    fuse,
    in_context,
    without_noise,
)
from memdesk_recall.vectors import Vectors
from memdesk_recall.wordings import wordings
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Hit
from memdesk_store.rows import Stored
from memdesk_store.store import Store, if_writable

# A search embeds this many waiting rows itself. More are left to workers, `tidy` or `index`.
SMALL_BACKLOG = 1_000
_CONTEXT_KEYWORDS, _CONTEXT_HYBRID = 0.25, 0.5
# A row with none of the words needs this cosine. From a local model it needs it without the query's noise,
# and also this share of the query's cosine with that noise.
_FLOOR, _FLOOR_BY_NOISE = 0.2, 0.65
_SCRIPT_ROWS = 500


def search(
    store: Store,
    vectors: Vectors | None,
    scope: str,
    query: str,
    wanted: Filter,
    history: bool,
    offset: int,
    limit: int,
) -> list[Hit]:
    keys = scope_keys(scope)
    known = index.state(store, keys)
    if known.has_work:
        with if_writable():
            known = index.catch_up(store, keys)
    scores = keywords = by_keywords(store, keys, known, query)
    cosines = NOTHING
    if vectors and (meaning := _by_meaning(store, keys, vectors, query)):
        cosines, near, follows_on = meaning
        scores = in_context(fuse(scores, cosines, near, known.rows), _CONTEXT_HYBRID * follows_on)
    else:
        scores = in_context(scores, _CONTEXT_KEYWORDS)
    if wanted and known.current and len(scores.seqs) > offset + limit:
        scores = scores.only(postings.may_pass(store, keys, wanted, scores.seqs))
    ranked = _ranked_survivors(store, keys, scores, history, offset + limit)
    if not wanted:
        ranked, offset = islice(ranked, offset, None), 0

    def unread(survivor: Stored) -> Iterator[Stored]:
        """The index mostly shows that none of many copies can pass, without reading them."""
        crowded = [row for row in survivor.group() if row.has_unread_copies]
        if crowded and (
            not known.current or postings.may_pass(store, keys, wanted, np.array([survivor.seq]))[0]
        ):
            for row in crowded:
                yield from rows.all_copies(store, keys, row)

    hits: list[tuple[Stored, float]] = []
    while len(hits) < offset + limit and (page := dict(islice(ranked, offset + limit - len(hits)))):
        for row in rows.read_groups(store, keys, list(page)):
            # It may have been merged or replaced since it was ranked.
            if (row.active or (history and row.id == row.root_id)) and wanted.admits(
                row, partial(unread, row)
            ):
                hits.append((row, page[row.id]))
    hits = hits[offset:]
    others = wordings(store, keys, [row for row, _ in hits], lambda seq: (keywords.of(seq), cosines.of(seq)))
    return [
        Hit(**dict(rows.to_row(store, scope, row)), score=score, wordings=texts)
        for (row, score), texts in zip(hits, others, strict=True)
    ]


def survivors(store: Store, scope: ScopeKeys, seqs: Sequence[int], history: bool = False) -> dict[int, str]:
    """The id that answers for each of these rows, leaving out those that are gone."""
    found: dict[int, str] = {}
    for start in range(0, len(seqs), _SCRIPT_ROWS):
        chunk = seqs[start : start + _SCRIPT_ROWS]
        ids = store.run("survivors", scope, int(history), *chunk)
        found.update((seq, id) for seq, id in zip(chunk, ids, strict=True) if id)
    return found


def _ranked_survivors(
    store: Store, scope: ScopeKeys, scores: Scores, history: bool, expected: int
) -> Iterator[tuple[str, float]]:
    """A group scores what its best row does."""
    seen: set[str] = set()
    for run in best_first(scores, expected + 2):
        ids = survivors(store, scope, [seq for seq, _ in run], history)
        for seq, score in run:
            if (id := ids.get(seq)) and id not in seen:
                seen.add(id)
                yield id, score


class _Meaning(NamedTuple):
    """Each row's cosine with the query, which rows are near enough to be hits, and how far rows follow on."""

    cosines: Scores
    near: NDArray[np.bool_]
    follows_on: float


def _by_meaning(store: Store, scope: ScopeKeys, vectors: Vectors, query: str) -> _Meaning | None:
    """None without vectors or a model."""
    if vectors.resting:
        return None
    known = vectors.state(store, scope)
    recheck = 0 < known.at.seq - known.checked <= SMALL_BACKLOG
    if (backlog := vectors.backlog(store, scope)) <= SMALL_BACKLOG and (backlog or recheck):
        with if_writable():
            # A server that takes no writes refuses this, before the model has run in vain.
            vectors.save(store, scope, known, 0, {}, Position())
            vectors.catch_up(store, scope, recheck=recheck)
        known = vectors.state(store, scope)
    if not known.rows or (asked := vectors.embed_query(query)) is None:
        return None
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
    return _Meaning(Scores(whole.seqs, cosines), near, continuity(whole.matrix))
