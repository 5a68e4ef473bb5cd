"""A scope used as a key-value store, for an adapter whose framework expects one.

Each value is an ordinary row, so it passes the gate and can be searched. `memdesk_store.keyed` says how a
row's id names its key and version. Nothing outside that module and this one needs to know.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from memdesk._api.base import backend_of
from memdesk._api.memory import Memory
from memdesk_gate.intake import prepare
from memdesk_recall.filters import Filter
from memdesk_recall.search import graded
from memdesk_store import edits, erasing, keyed
from memdesk_store.errors import MemdeskError, NotFoundError
from memdesk_store.keys import scope_keys
from memdesk_store.models import Hit, Row
from memdesk_store.records import Record, to_json
from memdesk_store.store import if_writable

Metadata = dict[str, Any]


def write_order(row: Row) -> str:
    """A value that sorts keyed rows by when they were put, across keys and scopes."""
    return keyed.version_of(row.id)


class KeyedRows:
    """The keys of one scope, each with the row that holds its value now.

    It takes no lock. A put adds a higher version and then erases the lower ones, so a reader always finds
    one, and a writer that dies between the two steps leaves only a row that the key's next write erases.
    """

    def __init__(self, memory: Memory, scope: str) -> None:
        self._memory, self._backend, self._scope = memory, backend_of(memory), scope
        self._store, self._keys = self._backend.store, scope_keys(scope)

    def is_empty(self) -> bool:
        return not keyed.any_in(self._store, self._backend.open(self._scope))

    def current_id(self, key: str) -> str | None:
        """The id of the row that holds the key's value, if it has one."""
        found = keyed.current(self._store, self._backend.open(self._scope), [keyed.stem_for(key)])
        return found[0] if found else None

    def newest_ids(self) -> list[str]:
        """The current id of every key, beginning with the one that was put last."""
        return sorted(keyed.every_current(self._store, self._keys), key=keyed.version_of, reverse=True)

    def read(self, ids: Sequence[str]) -> list[Row]:
        """These rows, each replaced by its successor if its key has been overwritten meanwhile."""
        rows: list[Row] = []
        missing: set[str] = set()
        while ids := [id for id in ids if id not in missing]:
            found = self._memory.get_many(ids, self._scope)
            rows += found
            missing |= (gone := set(ids).difference(row.id for row in found))
            ids = keyed.current(self._store, self._keys, [keyed.stem_of(id) for id in gone])
        return rows

    def current_among(self, rows: Sequence[Row]) -> list[Row]:
        """Those of the rows that hold a key's value now."""
        stems = [keyed.stem_of(row.id) for row in rows if keyed.is_keyed(row.id)]
        ids = set(keyed.current(self._store, self._keys, stems))
        return [row for row in rows if row.id in ids]

    def search(self, query: str, first_page: int) -> Iterable[list[Hit]]:
        """Every hit in the scope, a page at a time, with scores from 0 to 1."""
        request = self._backend.request(query, self._scope, Filter.of(), None)
        return graded(self._store, self._backend.vectors, request, first_page)

    def put(self, key: str, record: Record, after: str | None) -> None:
        """Store the key's next value. `after` is the id of the value that the caller read, if any."""
        stem = keyed.stem_for(key)
        write = prepare(record.model_copy(update={"id": keyed.next_id(stem, after)}), self._scope)
        if isinstance(outcome := self._backend.intake.submit_unspooled(write), MemdeskError):
            raise outcome
        if earlier := keyed.previous(self._store, self._keys, stem):
            self.discard(earlier)

    def discard(self, id: str) -> None:
        """Erase this version of a key, and all before it."""
        with suppress(NotFoundError):  # Another writer came first.
            erasing.discard(self._store, self._keys, id)

    def renew(self, ttls: Mapping[str, float]) -> None:
        """Restart the TTL of each row. `ttls` maps row ids to seconds."""
        if ttls:
            keyed.renew(self._store, self._keys, ttls)

    def annotate(self, ids: Iterable[str], change: Callable[[Metadata], Metadata]) -> None:
        """Change the metadata of exactly these rows. If the server is full or read-only, do nothing.

        `Memory.update` will not do, as it goes from a superseded row to its replacement, which is another
        key's.
        """
        with if_writable():
            for id in ids:
                self._annotate(id, change)

    def _annotate(self, id: str, change: Callable[[Metadata], Metadata]) -> None:
        tried = None
        # If the write is refused although the attributes have not changed, the row is superseded. No search
        # shows it, so it can be left as it is.
        while (before := self._store.call("HGET", self._keys["attributes"], id)) not in (None, tried):
            attributes, tried = json.loads(before), before
            after = to_json(attributes | {"metadata": change(attributes["metadata"])})
            if edits.set_attributes(self._store, self._keys, id, before, after, None, ["metadata"]):
                return
