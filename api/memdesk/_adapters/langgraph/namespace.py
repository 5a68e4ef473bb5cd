"""The keys of one namespace, as versions in one scope."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from memdesk import MemdeskError, Memory, NotFoundError, Record, Row
from memdesk._adapters.langgraph.values import ItemVersion, noting
from memdesk_gate.intake import prepare
from memdesk_store import edits, erasing, keyed
from memdesk_store.keys import scope_keys
from memdesk_store.records import to_json
from memdesk_store.store import if_writable


class NamespaceItems:
    """It takes no lock. A put adds a higher version and then erases the lower ones, so a reader always finds
    one, and a writer that dies between the two steps leaves only a row that the key's next write erases."""

    def __init__(self, memory: Memory, scope: str) -> None:
        self._memory, self._store, self._keys = memory, memory._store, scope_keys(scope)
        self.scope = scope

    def get(self, key: str) -> ItemVersion | None:
        return next(iter(self.read(self._current(key))), None)

    def put(self, key: str, record: Record) -> None:
        stem, before = keyed.stem_for(key), self.get(key)
        changes: dict[str, object] = {"id": keyed.next_id(stem, before.row.id if before else None)}
        if before and record.metadata:
            changes["metadata"] = noting(record.metadata, created_at=before.created_at.isoformat())
        outcome = self._memory._intake.submit_unspooled(
            prepare(record.model_copy(update=changes), self.scope)
        )
        if isinstance(outcome, MemdeskError):
            raise outcome
        if earlier := keyed.previous(self._store, self._keys, stem):
            self._discard(earlier)

    def delete(self, key: str) -> None:
        """The keys in whose place a search has shown this one keep their values, and stay out of searches.

        They are marked first, so a delete that is cut short can be made again. A full server refuses the
        marks, and must still let a delete make room.
        """
        for id in self._current(key):
            for row in self._memory.get_many([id], self.scope):
                group = filter(None, map(ItemVersion.of, self.group_of(row)))
                with if_writable():
                    for entry in (each for each in group if each.left_out_for == id):
                        self._note(entry, withheld=True)
            self._discard(id)

    def note_left_out(self, entries: Iterable[ItemVersion], shown: ItemVersion) -> None:
        """A delete takes no other keys out of searches, so one that was put since, as in a move, is safe."""
        with if_writable():
            for entry in entries:
                if entry.left_out_for != shown.row.id:
                    self._note(entry, left_out_for=shown.row.id)

    def ids(self) -> list[str]:
        return keyed.every_current(self._store, self._keys)

    def is_empty(self) -> bool:
        return not keyed.any_in(self._store, self._memory._open(self.scope))

    def read(self, ids: Sequence[str]) -> list[ItemVersion]:
        """These versions, each replaced by its successor if it has been overwritten meanwhile."""
        rows: list[Row] = []
        missing: set[str] = set()
        while ids := [id for id in ids if id not in missing]:
            found = self._memory.get_many(ids, self.scope)
            rows += found
            missing |= (gone := set(ids).difference(row.id for row in found))
            ids = keyed.current(self._store, self._keys, [keyed.stem_of(id) for id in gone])
        return [entry for row in rows if (entry := ItemVersion.of(row))]

    def groups(self, survivors: Iterable[Row]) -> dict[str, list[Row]]:
        """Each survivor's id, with its row and all beneath it, parents first."""
        level = list(survivors)
        groups = {row.id: [row] for row in level}
        while ids := [id for row in level for id in row.merged_from]:
            level = [row for row in self._memory.get_many(ids, self.scope) if row.survivor_id in groups]
            for row in level:
                groups[row.survivor_id].append(row)
        return groups

    def group_of(self, row: Row) -> list[Row]:
        if not row.merged_into and not row.merged_from:
            return [row]
        return self.groups(self._memory.get_many([row.survivor_id], self.scope)).get(row.survivor_id, [])

    def current_among(self, rows: Sequence[Row]) -> list[ItemVersion]:
        """The rows that hold a key's value now."""
        stems = [keyed.stem_of(row.id) for row in rows if keyed.is_keyed(row.id)]
        ids = set(keyed.current(self._store, self._keys, stems))
        return [entry for row in rows if row.id in ids and (entry := ItemVersion.of(row))]

    def renew(self, entries: Iterable[ItemVersion]) -> None:
        if ttls := {entry.row.id: entry.ttl for entry in entries if entry.ttl}:
            keyed.renew(self._store, self._keys, ttls)

    def _current(self, key: str) -> list[str]:
        return keyed.current(self._store, self._memory._open(self.scope), [keyed.stem_for(key)])

    def _note(self, entry: ItemVersion, **notes: object) -> None:
        """`Memory.update` would go on from a superseded row to its replacement, which is another key's."""
        id, tried = entry.row.id, None
        # A refusal with the attributes unchanged means that the row is superseded, and so in no search.
        while (before := self._store.call("HGET", self._keys["attributes"], id)) not in (None, tried):
            attributes, tried = json.loads(before), before
            after = to_json(attributes | {"metadata": noting(attributes["metadata"], **notes)})
            if edits.set_attributes(self._store, self._keys, id, before, after, None, ["metadata"]):
                return

    def _discard(self, id: str) -> None:
        with suppress(NotFoundError):  # Another writer came first.
            erasing.discard(self._store, self._keys, id)
