"""Storage of desks in Redis hashes. The values are opaque here: the desk package gives them meaning."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from pydantic_core import to_json

from memdesk_store import rows, upkeep
from memdesk_store.keys import ScopeKeys, desk_key, digest, scope_keys
from memdesk_store.store import Store

_PAGE = 200
# An empty desk that gets more changes than this, as from a restore or a whole history, is written in parts.
_MOST_CHANGES = 2_000
_STAGED = ("catalogue", "originals", "slots")
_STAGE_BYTES = 1_000_000

Change = tuple[str, str, str | bytes]


class Contents(NamedTuple):
    """A desk's stored state: its counters and focus, its big desk, and the items on its small desk."""

    head: str
    big: str
    slots: list[str]


class Snapshot(NamedTuple):
    """The result of reading a desk. An empty `revision` means that there is no such desk.

    `contents` is None in that case, and if the caller already has this revision. `answer` is the stored
    answer of the call that was asked about, if that call has been committed.
    """

    revision: str
    contents: Contents | None
    answer: str | None


class Call(NamedTuple):
    """A call that changes a desk, with the `answer` that a retry of it must get.

    `chosen` means that the caller gave the id.
    """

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
    """Reads and writes the keys of one desk."""

    def __init__(self, store: Store, scope: str, session: str) -> None:
        self._store = store
        self.scope, self.session = scope, session
        self.scope_keys, self.digest = scope_keys(scope), digest(session)

    def read(self, known_revision: str, call_id: str = "") -> Snapshot:
        while True:
            reply = self._store.run("desk_read", self.scope_keys, self.digest, known_revision, call_id)
            erasure_due, answer, revision, *contents = reply
            if erasure_due:
                upkeep.catch_up(self._store, self.scope_keys)
                continue
            if contents and contents[2] is None:
                contents[2] = list(dict(self.scan("slots")).values())
                if self._store.call("HGET", self._key("head"), "revision") != revision:
                    continue
            return Snapshot(revision, Contents(*contents) if contents else None, answer)

    def commit(
        self,
        expected: str,
        revision: str,
        call: Call,
        changes: Sequence[Change],
        preloads: Mapping[str, str],
        evicted: int,
        was_empty: bool,
    ) -> bool:
        """Apply the changes, or return False if they are out of date, as when the revision is not `expected`.

        A change is a hash's name, a field and a value, and an empty value clears a slot. `preloads` maps the
        ref of each memory that is copied onto the desk to the memory's id.
        """
        staged: dict[str, bool] = {}
        if was_empty and len(changes) > _MOST_CHANGES:
            staged = {name: True for name, _, _ in changes if name in _STAGED}
            if not all(self._stage(name, revision, changes) for name in staged):
                return False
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
            "staged": staged,
        }
        flat = [part for change in changes if change[0] not in staged for part in change]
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
        """Every field and value of one of the desk's hashes. Some may be yielded twice."""
        return self._store.scan("HSCAN", self._key(name))

    def existing_memories(self, ids: Sequence[str]) -> set[str]:
        return set(ids).difference(rows.missing_among(self._store, self.scope_keys, ids))

    def exists(self) -> bool:
        return bool(self._store.call("HEXISTS", self._key("head"), "revision"))

    def is_listed(self) -> bool:
        return bool(self._store.call("HEXISTS", self.scope_keys["desks"], self.digest))

    def unlisted_preloads(self, copies: Mapping[str, str]) -> list[str]:
        """The refs that the `preloads` index lacks, so that erasing their memory would miss them.

        `copies` maps each ref to its memory's id.
        """
        key = self.scope_keys["preloads"]
        asked = [("ZSCORE", key, f"{id}\n{self.digest}\n{ref}") for ref, id in copies.items()]
        return [ref for ref, score in zip(copies, self._store.pipeline(asked), strict=True) if score is None]

    def delete(self) -> None:
        self._store.run("desk_delete", self.scope_keys, self.digest)
        # A digest has none of a pattern's special characters.
        held = self._store.scan("ZSCAN", self.scope_keys["preloads"], f"*\n{self.digest}\n*")
        while members := [member for member, _ in islice(held, _PAGE)]:
            self._store.run("desk_delete", self.scope_keys, "", *members)

    def _stage(self, name: str, revision: str, changes: Sequence[Change]) -> bool:
        parts: list[list[str | bytes]] = [[]]
        size = 0
        for _, field, value in (change for change in changes if change[0] == name):
            if size > _STAGE_BYTES or len(parts[-1]) >= _MOST_CHANGES:
                parts, size = [*parts, []], 0
            parts[-1] += (field, value)
            size += len(value)
        return all(
            self._store.run("desk_stage", self.scope_keys, self.digest, name, revision, int(not at), *part)
            for at, part in enumerate(parts)
        )

    def _key(self, name: str) -> str:
        return desk_key(self.scope_keys, self.digest, name)
