"""The items of one LangGraph namespace, which are the keyed rows of one scope."""

from collections.abc import Iterable, Sequence
from functools import partial

from memdesk import Memory, Record, Row
from memdesk._adapters.langgraph.values import ItemVersion, noting
from memdesk._api.keyed import KeyedRows


class NamespaceItems:
    def __init__(self, memory: Memory, scope: str) -> None:
        self._memory, self._scope = memory, scope
        self.rows = KeyedRows(memory, scope)

    def get(self, key: str) -> ItemVersion | None:
        id = self.rows.current_id(key)
        return next(iter(self.read([id])), None) if id else None

    def put(self, key: str, record: Record) -> None:
        """An item keeps the time at which its key was first put."""
        before = self.get(key)
        if before and record.metadata:
            metadata = noting(record.metadata, created_at=before.created_at.isoformat())
            record = record.model_copy(update={"metadata": metadata})
        self.rows.put(key, record, before.row.id if before else None)

    def delete(self, key: str) -> None:
        """Delete a key. Its duplicates, which searches left out in its favour, stay out of searches.

        They keep their values. They are marked first, so a delete that is cut short can be made again. A
        full server refuses the marks, and must still let a delete make room.
        """
        if not (id := self.rows.current_id(key)):
            return
        for row in self._memory.get_many([id], self._scope):
            duplicates = [each.row.id for each in _items(self.group_of(row)) if each.left_out_for == id]
            self.rows.annotate(duplicates, partial(noting, withheld=True))
        self.rows.discard(id)

    def note_left_out(self, duplicates: Iterable[ItemVersion], shown: ItemVersion) -> None:
        """Record that a search left these out in favour of `shown`.

        A delete takes only such items out of searches. An equal one that was put since, as in a move, stays.
        """
        ids = [each.row.id for each in duplicates if each.left_out_for != shown.row.id]
        self.rows.annotate(ids, partial(noting, left_out_for=shown.row.id))

    def read(self, ids: Sequence[str]) -> list[ItemVersion]:
        """These versions, each replaced by its successor if it has been overwritten meanwhile."""
        return _items(self.rows.read(ids))

    def groups(self, survivors: Iterable[Row]) -> dict[str, list[Row]]:
        """Each survivor's id, with its row and all beneath it, parents first."""
        level = list(survivors)
        groups = {row.id: [row] for row in level}
        while ids := [id for row in level for id in row.merged_from]:
            level = [row for row in self._memory.get_many(ids, self._scope) if row.survivor_id in groups]
            for row in level:
                groups[row.survivor_id].append(row)
        return groups

    def group_of(self, row: Row) -> list[Row]:
        if not row.merged_into and not row.merged_from:
            return [row]
        return self.groups(self._memory.get_many([row.survivor_id], self._scope)).get(row.survivor_id, [])

    def current_among(self, rows: Sequence[Row]) -> list[ItemVersion]:
        """The items of those rows that hold a key's value now."""
        return _items(self.rows.current_among(rows))

    def renew(self, items: Iterable[ItemVersion]) -> None:
        self.rows.renew({each.row.id: each.ttl for each in items if each.ttl})


def _items(rows: Iterable[Row]) -> list[ItemVersion]:
    return [item for row in rows if (item := ItemVersion.of(row))]
