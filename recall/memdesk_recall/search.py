"""Search: rank rows, then read the groups that answer for the best of them."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from memdesk_recall import index, nearest, postings
from memdesk_recall.backlog import Position
from memdesk_recall.filters import Filter
from memdesk_recall.ranking import rarity
from memdesk_recall.relatives import relatives
from memdesk_recall.scores import Scores, best_first, bm25, continuity, fuse, in_context
from memdesk_recall.terms import terms
from memdesk_recall.vectors import Vectors
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Hit
from memdesk_store.rows import Stored
from memdesk_store.store import Store, if_writable

MAX_QUERY_TERMS = 1_000
# A search embeds this many waiting rows itself. More are left to workers, `tidy` or `index`.
SMALL_BACKLOG = 1_000
_CONTEXT_KEYWORDS, _CONTEXT_HYBRID = 0.25, 0.5
_RELATIVE_WEIGHT = 0.5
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
    scores = _by_keywords(store, keys, known, query)
    if vectors and (meaning := _by_meaning(store, keys, vectors, query)):
        cosines, follows_on = meaning
        scores = in_context(fuse(scores, cosines, known.rows), _CONTEXT_HYBRID * follows_on)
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

    hits: list[Hit] = []
    while len(hits) < offset + limit and (page := dict(islice(ranked, offset + limit - len(hits)))):
        for row in rows.read_groups(store, keys, list(page)):
            # It may have been merged or replaced since it was ranked.
            if (row.active or (history and row.id == row.root_id)) and wanted.admits(
                row, partial(unread, row)
            ):
                hits.append(Hit(**dict(rows.to_row(store, scope, row)), score=page[row.id]))
    return hits[offset:]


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


def _by_keywords(store: Store, scope: ScopeKeys, known: index.State, query: str) -> Scores:
    own = dict.fromkeys(terms(query))
    related = {term: source for term, source in relatives(query).items() if term not in own}
    asked = list(islice([*own, *related], MAX_QUERY_TERMS))
    found = postings.read(store, scope, postings.heads(store, scope, asked))
    total, length = known.rows, known.length
    extra: dict[str, list[tuple[int, int, int]]] = {}
    for entry in index.unindexed(store, scope, known):
        total, length = total + bool(entry.length), length + entry.length
        for term in entry.counts.keys() & asked:
            extra.setdefault(term, []).append(
                (entry.seq, min(entry.counts[term], 255), min(entry.length, 65535))
            )
    for term, more in extra.items():
        found[term] = np.unique(np.array([*found.get(term, ()), *more], postings.POSTING))

    def weight(term: str) -> float:
        """A relative counts for less than the word that was asked for, however rare it is."""
        if term in related:
            return _RELATIVE_WEIGHT * rarity(max(len(found[term]), len(found.get(related[term], ()))), total)
        return rarity(len(found[term]), total)

    weighted = [(weight(term), holders) for term, holders in found.items()]
    return bm25(weighted, max(length, 1) / max(total, 1))


def _by_meaning(store: Store, scope: ScopeKeys, vectors: Vectors, query: str) -> tuple[Scores, float] | None:
    """Each vector's cosine with the query, and how far the rows follow on. None without vectors or model."""
    if vectors.resting:
        return None
    if 0 < vectors.backlog(store, scope) <= SMALL_BACKLOG:
        with if_writable():
            # A server that takes no writes refuses this, before the model has run in vain.
            vectors.save(store, scope, vectors.state(store, scope), 0, {}, Position())
            vectors.catch_up(store, scope)
    known = vectors.state(store, scope)
    if not known.rows or (asked := vectors.embed([query])) is None:
        return None
    if asked.shape[1] != known.size:
        # Another model has taken this name. Saving its size drops the old vectors.
        with if_writable():
            vectors.save(store, scope, known, asked.shape[1], {}, Position())
        return None
    seqs, matrix = nearest.space(store, scope, known)
    return (Scores(seqs, matrix @ asked[0]), continuity(matrix)) if len(seqs) else None
