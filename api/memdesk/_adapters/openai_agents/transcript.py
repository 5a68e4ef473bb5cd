"""Stores a session's items exactly and in order."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from memdesk import Desk, InvalidInputError, Memory, NotFoundError
from memdesk._api.desk_items import texts_in_order
from memdesk._api.window import Json
from memdesk_desk.cutting import well_formed
from memdesk_store.limits import MAX_DESK_ITEM_BYTES, check_text

# A journal entry is either a JSON array of the items that were added, or this marker.
_POP = '"pop"'
_BUDGET = 1_000


class Transcript:
    """A session's history, kept as a journal of adds and pops on a separate desk that no model sees.

    The desk puts the entries in one order, so processes that add and pop at once agree on the outcome.
    """

    def __init__(self, memory: Memory, session: str, scope: str) -> None:
        self._memory, self._session, self._scope = memory, f"{session} (transcript)", scope

    def items(self) -> list[Json]:
        with suppress(NotFoundError):
            return _replay(self._desk(create=False))
        return []

    def add(self, items: Sequence[object]) -> None:
        if not isinstance(items, list | tuple):
            raise InvalidInputError(f"items: must be a list, not {type(items).__name__}")
        entries = [_encoded(item, position) for position, item in enumerate(items)]
        if entries and sum(len(entry.encode()) for entry in entries) <= MAX_DESK_ITEM_BYTES:
            entries = [f"[{','.join(entry[1:-1] for entry in entries)}]"]
        for entry in entries:
            self._desk().put(entry, label="items")

    def pop(self) -> Json | None:
        if not self.items():
            return None
        desk = self._desk()
        before = _replay(desk, until=desk.put(_POP, label="pop").ref)
        return before[-1] if before else None

    def delete(self) -> None:
        with suppress(NotFoundError):
            self._desk(create=False).delete()

    def _desk(self, create: bool = True) -> Desk:
        # Nothing here is sent to a model, so the cheapest counter will do.
        return self._memory.desk(self._session, _BUDGET, self._scope, len, create=create, auto_epochs=False)


def _replay(desk: Desk, until: str | None = None) -> list[Json]:
    items: list[Json] = []
    for ref, text in texts_in_order(desk):
        if ref == until:
            break
        if text == _POP:
            del items[-1:]
        else:
            items += json.loads(text)
    return items


def _encoded(item: Any, position: int) -> str:
    if isinstance(item, BaseModel):
        item = item.model_dump(mode="json", exclude_unset=True)
    if not isinstance(item, dict):
        raise InvalidInputError(f"Item {position}: must be a dict, not {type(item).__name__}")
    try:
        text = well_formed(json.dumps([item], ensure_ascii=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"Item {position}: must be JSON ({error})") from None
    return check_text(f"Item {position}", text, MAX_DESK_ITEM_BYTES)
