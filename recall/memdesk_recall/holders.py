"""The rows that may hold a given text, found by its words."""

from collections.abc import Iterator, Sequence
from functools import reduce
from heapq import nsmallest

import numpy as np

from memdesk_recall import index, postings
from memdesk_recall.terms import is_pair, terms
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store, if_writable

_TERMS = 8
_FILLER = "zzz"


def may_hold(store: Store, scope: ScopeKeys, spellings: Sequence[str]) -> Iterator[str]:
    """The ids of the rows, of any status, that have the words of a text. Copies are left out.

    Only the terms that all its `spellings` share count, and none that case or spacing could change.
    """
    # Stop words are terms only of a text that has no others, which a longer row may have.
    shared = set.intersection(*(set(terms(f"{spelling.lower()} {_FILLER}")) for spelling in spellings)) - {
        _FILLER
    }
    if not (wanted := {term for term in shared if not is_pair(term)}):
        after = 0
        while page := rows.page_ids(store, scope, rows.STATUSES, after):
            after = page[-1][0]
            yield from (id for _, id in page)
        return
    known = index.state(store, scope)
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
