"""For stored rows, the earlier rows most like them. Review and tidy draw their candidates here.

Both functions answer, for each row, with the ids of active rows and a likeness of about 0 to 1, best first. A
row that was merged counts for its survivor. A row whose sequence number is in `returned` is also compared
with later rows, and with itself. Messages never merge, so they are left out.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from heapq import nlargest

import numpy as np

from memdesk_recall import index, nearest, postings
from memdesk_recall.keywords import MAX_QUERY_TERMS
from memdesk_recall.narrowing import Narrowing
from memdesk_recall.ranking import rarity, saturation
from memdesk_recall.scores import Scores, best_first, bm25
from memdesk_recall.search import survivors
from memdesk_recall.vectors import Vectors
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store
from memdesk_text.terms import terms

# These two keep the cost from growing with the scope: a row is looked up by its rarest terms, and
# of a common term only the newest rows are read.
_TERMS = 32
_POSTINGS = 4_096
# Past the best few, a row must have this share of the score that an equal text would.
_FEW, _CLOSE = 10, 0.6

Similar = list[dict[str, float]]


def by_terms(
    store: Store,
    scope: ScopeKeys,
    batch: Sequence[tuple[int, str]],
    limit: int,
    returned: Collection[int] = (),
) -> Similar:
    """Compare by keywords. `batch` has sequence numbers and texts. The index must have just caught up."""
    known = index.catch_up(store, scope, 0)  # One batch is enough for what has come since.
    mean_length = max(known.length, 1) / max(known.rows, 1)
    counts = [Counter(terms(text)) for _, text in batch]
    asked = [list(count)[:MAX_QUERY_TERMS] for count in counts]
    heads = postings.heads(store, scope, (term for some in asked for term in some))
    weights = {term: rarity(head.holders, known.rows) for term, head in heads.items()}
    # A term that only the row itself has finds nothing.
    shared = [[term for term in some if term in heads and heads[term].holders > 1] for some in asked]
    rarest = [nlargest(_TERMS, some, key=weights.__getitem__) for some in shared]
    found = postings.read(store, scope, {term: heads[term] for some in rarest for term in some}, _POSTINGS)

    if known.threaded:
        narrowing = Narrowing(store, scope)
        found = {term: holders[~narrowing.are_messages(holders["seq"])] for term, holders in found.items()}

    ranked = []
    for (seq, _), count, some, used in zip(batch, counts, asked, rarest, strict=True):
        scores = bm25([(weights[term], found[term]) for term in used], mean_length)
        alone = (term for term in some if term in heads and heads[term].holders == 1)
        length = count.total()
        own = sum(weights[term] * saturation(count[term], length, mean_length) for term in (*used, *alone))
        best = next(best_first(scores if seq in returned else scores.only(scores.seqs < seq), limit), [])
        ranked.append(
            [
                (other, score / own)
                for at, (other, score) in enumerate(best)
                if at < _FEW or score >= _CLOSE * own
            ]
        )
    return _named(store, scope, ranked)


def by_vectors(
    store: Store,
    scope: ScopeKeys,
    vectors: Vectors,
    seqs: Sequence[int],
    limit: int,
    returned: Collection[int] = (),
) -> Similar:
    """Compare by cosine. No model runs, so a row with no stored vector gets no answers."""
    known = vectors.state(store, scope)
    if not known.rows or not len((own := nearest.fetch(store, known, seqs)).seqs):
        return [{} for _ in seqs]
    space = nearest.space(store, scope, known)
    facts = ~Narrowing(store, scope).are_messages(space.seqs)
    ends = np.searchsorted(space.seqs, own.seqs)
    ends[np.isin(own.seqs, list(returned))] = len(space.seqs)
    cosines = np.maximum(own.matrix @ space.matrix[: ends.max()].T, 0)
    best = {
        seq: next(best_first(Scores(space.seqs[:end], row[:end]).only(facts[:end]), limit), [])
        for seq, end, row in zip(own.seqs.tolist(), ends, cosines, strict=True)
    }
    return _named(store, scope, [best.get(seq, []) for seq in seqs])


def _named(store: Store, scope: ScopeKeys, ranked: Sequence[list[tuple[int, float]]]) -> Similar:
    ids = survivors(store, scope, list({seq for best in ranked for seq, _ in best}))
    similar: Similar = [{} for _ in ranked]
    for named, best in zip(similar, ranked, strict=True):
        for seq, score in best:
            if seq in ids:
                named.setdefault(ids[seq], min(score, 1.0))
    return similar
