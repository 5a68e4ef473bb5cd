"""The rows that an index has yet to see: those that arrived, and those that changed status or place."""

from collections.abc import Sequence
from typing import NamedTuple

from memdesk_store import rows, work
from memdesk_store.keys import ScopeKeys
from memdesk_store.models import Status
from memdesk_store.store import Store


class Position(NamedTuple):
    """How far along a scope's sequence numbers and change numbers a reader is."""

    seq: int = 0
    change: int = 0

    def reaches(self, goal: "Position") -> bool:
        return self.seq >= goal.seq and self.change >= goal.change


def next_batch(
    store: Store,
    scope: ScopeKeys,
    at: Position,
    goal: Position,
    statuses: Sequence[Status],
    limit: int,
    max_bytes: int | None = None,
) -> tuple[list[str], Position]:
    """The ids of the next rows to index, and the position after them.

    A changed row is returned whatever its status. The texts fit in `max_bytes`, or there is only one. `goal`
    must have been read before this call, and the rows after it: a row that changes in between then has a
    change number past the returned position.
    """
    if arrivals := at.seq < goal.seq:
        page = rows.page_ids(store, scope, statuses, at.seq, limit)
    else:
        flat = store.call(
            "ZRANGEBYSCORE", scope["changed"], f"({at.change}", goal.change, "WITHSCORES", "LIMIT", 0, limit
        )
        page = list(zip(map(int, flat[1::2]), flat[::2], strict=True))
    ids = [id for _, id in page]
    if max_bytes:
        ids = ids[: work.fitting(store, scope, ids, max_bytes)]
    whole = len(ids) == len(page) < limit
    if arrivals:
        return ids, at._replace(seq=goal.seq if whole else page[len(ids) - 1][0])
    return ids, at._replace(change=goal.change if whole else page[len(ids) - 1][0])
