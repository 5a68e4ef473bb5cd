"""The rows that may hold a given text, found by its words."""

from collections.abc import Iterator, Sequence
from functools import reduce
from heapq import nsmallest

import numpy as np

from memdesk_recall import index, postings
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store, if_writable
from memdesk_text.terms import VERSION, certain_terms

_TERMS = 8


def may_hold(store: Store, scope: ScopeKeys, spellings: Sequence[str]) -> Iterator[str]:
    """The ids of the rows, of any status, that have the words of a text. Copies are left out.

    Only the terms that all its `spellings` share count, and none that case or spacing could change.
    """
    wanted = set.intersection(*map(certain_terms, spellings))
    known = index.state(store, scope)
    # A newer release's index may have other terms.
    if not wanted or known.analyser > VERSION:
        after = 0
        while page := rows.page_ids(store, scope, rows.STATUSES, after):
            after = page[-1][0]
            yield from (id for _, id in page)
        return
    if known.has_work:
        with if_writable():
            known = index.catch_up(store, scope)
    heads = postings.heads(store, scope, wanted)
    if len(heads) == len(wanted):
        rarest = nsmallest(_TERMS, heads, key=lambda term: heads[term].holders)
        found = postings.read(store, scope, {term: heads[term] for term in rarest})
        seqs = reduce(np.intersect1d, (holders["seq"] for holders in found.values()))
        yield from rows.ids_at(store, scope, seqs.tolist())
    yield from (entry.id for entry in index.unindexed(store, scope, known) if wanted <= entry.counts.keys())
