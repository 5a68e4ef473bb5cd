"""Going through the rows that pass a filter, in order of arrival."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress, islice

import numpy as np

from memdesk_recall import index
from memdesk_recall.filters import Filter
from memdesk_recall.narrowing import Narrowing
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Page, Row, Status
from memdesk_store.rows import Stored
from memdesk_store.store import Store

_IDS, _ROWS = 1_000, 100


def page(
    store: Store, scope: str, status: Status | None, wanted: Filter, after: int, limit: int, backward: bool
) -> Page[Row]:
    found = list(islice(_groups(store, scope_keys(scope), status, wanted, after, backward), limit + 1))
    return Page(
        items=[rows.to_row(store, scope, row) for row in found[:limit]],
        next_cursor=str(found[limit - 1].seq) if found[limit:] else None,
    )


def iterate(store: Store, scope: str, status: Status | None, wanted: Filter) -> Iterator[Row]:
    for row in _groups(store, scope_keys(scope), status, wanted, 0, backward=False):
        yield rows.to_row(store, scope, row)


def matching_writes(store: Store, scope: ScopeKeys, wanted: Filter) -> Iterator[Stored]:
    """The writes of any status that pass the filter by their own attributes, without their text."""
    for ids in _candidates(store, scope, rows.STATUSES, wanted, 0, backward=False):
        yield from filter(wanted.holds_for, rows.read(store, scope, ids, text=False))


def unread_copies(store: Store, scope: ScopeKeys, survivor: Stored) -> Iterator[Stored]:
    for row in survivor.group():
        if row.has_unread_copies:
            yield from rows.all_copies(store, scope, row)


def _groups(
    store: Store, scope: ScopeKeys, status: Status | None, wanted: Filter, after: int, backward: bool
) -> Iterator[Stored]:
    statuses = rows.STATUSES if status is None else (status,)
    for ids in _candidates(store, scope, statuses, wanted, after, backward):
        for row in rows.read_groups(store, scope, ids):
            if row.state["status"] in statuses and wanted.match(
                row, partial(unread_copies, store, scope, row)
            ):
                yield row


def _candidates(
    store: Store, scope: ScopeKeys, statuses: Sequence[Status], wanted: Filter, after: int, backward: bool
) -> Iterator[list[str]]:
    """Batches of ids that may pass. The index rules out most rows, unless the scope changes meanwhile."""
    known, narrowing = index.current(store, scope), Narrowing(store, scope)
    while found := rows.page_ids(store, scope, statuses, after, _IDS, backward):
        after, ids = found[-1][0], [id for _, id in found]
        seqs = np.array([seq for seq, _ in found])
        if known.current:
            possible = narrowing.may_pass(wanted, seqs)
            ids = list(compress(ids, possible)) if index.state(store, scope).goal == known.goal else ids
        yield from (ids[at : at + _ROWS] for at in range(0, len(ids), _ROWS))
