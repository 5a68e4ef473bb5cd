"""A desk's hashes. Their values are opaque here: the desk package gives them meaning."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from memdesk_store import edits
from memdesk_store.keys import ScopeKeys, desk_key, digest, scope_keys
from memdesk_store.store import Store

_PAGE = 200


class Contents(NamedTuple):
    head: str
    big: str
    slots: list[str]


class Snapshot(NamedTuple):
    """`contents` is None if the caller's revision is current, or if the revision is empty: no such desk."""

    revision: str
    contents: Contents | None
    answer: str | None


class Call(NamedTuple):
    """What a retry of this call is to be answered. `chosen` means that the caller gave the id."""

    id: str
    chosen: bool
    answer: str


def sessions(store: Store, scope: ScopeKeys) -> list[str]:
    return sorted(store.call("HVALS", scope["desks"]))


def names(store: Store, scope: ScopeKeys, desk: str) -> tuple[str, str] | None:
    """The scope and session behind two digests, unless they have been erased."""
    found = store.pipeline([("HGET", scope["scopes"], scope.digest), ("HGET", scope["desks"], desk)])
    return (found[0], found[1]) if all(found) else None


class DeskStore:
    def __init__(self, store: Store, scope: str, session: str) -> None:
        self._store = store
        self.scope, self.session = scope, session
        self.scope_keys, self.digest = scope_keys(scope), digest(session)

    def read(self, known_revision: str, call_id: str = "") -> Snapshot:
        while True:
            reply = self._store.run("desk_read", self.scope_keys, self.digest, known_revision, call_id)
            expiry_due, answer, revision, *contents = reply
            if not expiry_due:
                return Snapshot(revision, Contents(*contents) if contents else None, answer)
            edits.expire(self._store, self.scope_keys)

    def commit(
        self,
        expected: str,
        revision: str,
        call: Call,
        changes: Sequence[tuple[str, str, str | bytes]],
        preloads: Mapping[str, str],
        evicted: int,
    ) -> bool:
        """A change is a hash, a field and a value, empty to clear a slot. `preloads` maps refs to ids."""
        plan = {
            "desk": self.digest,
            "scope": self.scope,
            "session": self.session,
            "expected": expected,
            "revision": revision,
            "call": call.id,
            "chosen": call.chosen,
            "answer": call.answer,
            "preloads": preloads,
            "evicted": evicted,
        }
        flat = [part for change in changes for part in change]
        return bool(self._store.run("desk_commit", self.scope_keys, to_json(plan), *flat))

    def get(self, name: str, fields: Sequence[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for start in range(0, len(fields), _PAGE):
            page = fields[start : start + _PAGE]
            values = self._store.call("HMGET", self._key(name), *page)
            found.update(
                (field, value) for field, value in zip(page, values, strict=True) if value is not None
            )
        return found

    def scan(self, name: str) -> Iterator[tuple[str, str]]:
        """Every field and value, some perhaps twice."""
        return self._store.scan("HSCAN", self._key(name))

    def existing_memories(self, ids: Sequence[str]) -> set[str]:
        found = self._store.pipeline([("HEXISTS", self.scope_keys["states"], id) for id in ids])
        return {id for id, there in zip(ids, found, strict=True) if there}

    def delete(self) -> None:
        self._store.run("desk_delete", self.scope_keys, self.digest)

    def _key(self, name: str) -> str:
        return desk_key(self.scope_keys, self.digest, name)
