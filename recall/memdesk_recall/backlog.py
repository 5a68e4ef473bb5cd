"""The rows that an index has yet to see: those that arrived, and those that changed status or place."""

from collections.abc import Sequence
from typing import NamedTuple

from memdesk_store import rows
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
    store: Store, scope: ScopeKeys, at: Position, goal: Position, statuses: Sequence[Status], limit: int
) -> tuple[list[str], Position]:
    """Some ids, and the position after them. A changed row comes whatever its status.

    `goal` must have been read before this call, and the rows after it: a row that changes in between
    then has a change number past the returned position.
    """
    if at.seq < goal.seq:
        page = rows.page_ids(store, scope, statuses, at.seq, limit)
        return [id for _, id in page], Position(page[-1][0] if len(page) == limit else goal.seq, at.change)
    flat = store.call(
        "ZRANGEBYSCORE", scope["changed"], f"({at.change}", goal.change, "WITHSCORES", "LIMIT", 0, limit
    )
    return flat[::2], Position(at.seq, int(flat[-1]) if len(flat) == 2 * limit else goal.change)
