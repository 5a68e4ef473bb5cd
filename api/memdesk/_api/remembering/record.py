"""Reads and writes a desk's `turns` hash, which has the turns seen so far and the items of their blocks."""

import json
import os
from collections.abc import Mapping, Sequence, Set

from memdesk._api.remembering.turns import Turn
from memdesk_store.keys import desk_key, digest, scope_keys
from memdesk_store.store import Store

# This many turns are kept besides those in the history, for a caller who goes back to another branch.
_SPARE_TURNS = 200


class TurnRecord:
    """A copy of one desk's `turns` hash. Change `turns`, and then call `save`."""

    def __init__(self, store: Store, scope: str, session: str) -> None:
        self._store, self._scope, self._desk = store, scope_keys(scope), digest(session)
        self._key = desk_key(self._scope, self._desk, "turns")
        revision, listed = store.call("HMGET", self._key, "revision", "list")
        self._revision, self._listed = revision or "", listed or "[]"
        self.turns = [Turn(**fields) for fields in json.loads(self._listed)]

    def blocks(self, keys: Sequence[str]) -> dict[str, str]:
        found = self._store.call("HMGET", self._key, *map(_field, keys)) if keys else []
        return {key: block for key, block in zip(keys, found, strict=True) if block}

    def save(self, blocks: Mapping[str, str] | None = None, in_use: Set[str] | None = None) -> bool:
        """Write `turns` and these `blocks`. Given `in_use`, drop the old turns whose keys are not in it.

        If another writer came first or the desk is gone, this writes nothing and returns False.
        """
        fields = {_field(key): block for key, block in (blocks or {}).items()}
        if in_use is not None:
            unused = {turn.key for turn in self.turns[:-_SPARE_TURNS]} - in_use
            self.turns = [turn for turn in self.turns if turn.key not in unused]
            fields |= dict.fromkeys(map(_field, unused), "")
        listed = json.dumps([vars(turn) for turn in self.turns], separators=(",", ":"))
        if listed == self._listed and not fields:
            return True
        revision = os.urandom(8).hex()
        flat = [part for pair in (fields | {"list": listed}).items() for part in pair]
        if not self._store.run("desk_turns", self._scope, self._desk, self._revision, revision, *flat):
            return False
        self._revision, self._listed = revision, listed
        return True


def _field(key: str) -> str:
    return f"block:{key}"
