"""The items of one LangGraph namespace, which are the keyed rows of one scope."""

from collections.abc import Iterable, Sequence
from functools import partial

from memdesk import Memory, Record, Row
from memdesk._adapters.langgraph.values import ItemVersion, noting
from memdesk._api.keyed import KeyedRows


class NamespaceItems:
    """Reads and writes the items of one namespace, each of which is a keyed row of `scope`."""

    def __init__(self, memory: Memory, scope: str) -> None:
        self._memory, self._scope = memory, scope
        self.rows = KeyedRows(memory, scope)

    def get(self, key: str) -> ItemVersion | None:
        id = self.rows.current_id(key)
        return next(iter(self.read([id])), None) if id else None

    def put(self, key: str, record: Record) -> None:
        """Store the key's next value. The item keeps the time at which its key was first put."""
        before = self.get(key)
        if before and record.metadata:
            metadata = noting(record.metadata, created_at=before.created_at.isoformat())
            record = record.model_copy(update={"metadata": metadata})
        self.rows.put(key, record, before.row.id if before else None)

    def delete(self, key: str) -> None:
        """Delete a key, and keep out of searches the duplicates that searches had left out in its favour.

        The duplicates keep their values. They are marked before the key is deleted, so an interrupted delete
        can be repeated. A full server refuses the marks, and the delete then goes on so that it can make
        room.
        """
        if not (id := self.rows.current_id(key)):
            return
        for row in self._memory.get_many([id], self._scope):
            duplicates = [each.row.id for each in _items(self.group_of(row)) if each.left_out_for == id]
            self.rows.annotate(duplicates, partial(noting, withheld=True))
        self.rows.discard(id)

    def note_left_out(self, duplicates: Iterable[ItemVersion], shown: ItemVersion) -> None:
        """Record that a search left out these duplicates in favour of `shown`.

        Deleting `shown` hides only the items marked here. An equal item that was put later, as when a value
        is moved to a new key, stays visible.
        """
        ids = [each.row.id for each in duplicates if each.left_out_for != shown.row.id]
        self.rows.annotate(ids, partial(noting, left_out_for=shown.row.id))

    def read(self, ids: Sequence[str]) -> list[ItemVersion]:
        """These versions, each replaced by its successor if it has been overwritten meanwhile."""
        return _items(self.rows.read(ids))

    def groups(self, survivors: Iterable[Row]) -> dict[str, list[Row]]:
        """Map each survivor's id to its row and every row merged into it, with parents before children."""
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
