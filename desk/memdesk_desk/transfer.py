"""A whole desk as one value, for export and restore."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from memdesk_desk import message
from memdesk_desk.edit import Edit
from memdesk_desk.session import Session
from memdesk_desk.state import Big, CatalogueEntry, Head, Slot
from memdesk_store.desks import DeskStore
from memdesk_store.errors import ConflictError, InvalidInputError

_PAGE = 200


@dataclass(frozen=True)
class DeskCopy:
    """A desk together with its archive."""

    head: Head
    big: Big
    slots: list[Slot]
    catalogue: list[CatalogueEntry]
    originals: dict[str, str]


def copy_of(stored: DeskStore) -> DeskCopy | None:
    """Copy a desk, or return None if it was deleted. It may be in use, since originals never change."""
    session = Session(stored, None)
    state = session.current()
    entries = [entry for entry in session.catalogue() if entry.number <= state.head.items]
    originals = stored.get("originals", [entry.ref for entry in entries])
    if not stored.exists():
        return None
    slots = [slot for slot in state.slots.values() if slot.entry.ref in originals]
    kept = [entry for entry in entries if entry.ref in originals]
    return DeskCopy(replace(state.head, copy=""), state.big, slots, kept, originals)


def put_back(stored: DeskStore, copy: DeskCopy) -> bool:
    """Restore a desk. Returns False if it is there already, perhaps grown since.

    The desk appears in one step, except for its archived copies of memories. The store checks each of those
    against the rows as it is written, so they follow in batches, and a second restore adds any that are
    missing.
    """
    _check(copy)
    session, shown = Session(stored, None), {slot.entry.ref for slot in copy.slots}
    later = [entry for entry in copy.catalogue if entry.memory and entry.ref not in shown]

    def add(edit: Edit, entries: Sequence[CatalogueEntry]) -> None:
        # A copy of a memory that has been forgotten since stays out.
        memories = stored.existing_memories([entry.memory for entry in entries if entry.memory])
        edit.entries = {entry.ref: entry for entry in entries if not entry.memory or entry.memory in memories}
        edit.originals = {ref: copy.originals[ref] for ref in edit.entries}

    def fill(edit: Edit) -> bool:
        if stored.exists():
            if edit.head.born != copy.head.born:
                raise ConflictError(f"The session {stored.session!r} already has another desk.")
            return False
        add(edit, [entry for entry in copy.catalogue if not entry.memory or entry.ref in shown])
        edit.state.head, edit.state.big = replace(copy.head, copy=os.urandom(8).hex()), copy.big
        edit.state.slots = {slot.key: slot for slot in copy.slots if slot.entry.ref in edit.entries}
        return True

    def complete(page: Sequence[CatalogueEntry], edit: Edit) -> None:
        if edit.head.born != copy.head.born:
            raise ConflictError(f"The desk {stored.session!r} was deleted while it was being restored.")
        there = session.entries([entry.ref for entry in page])
        add(edit, [entry for entry in page if entry.ref not in there and entry.number <= edit.head.items])

    restored = session.change(fill, ("restore",), recount=False)
    for start in range(0, len(later), _PAGE):
        session.change(partial(complete, later[start : start + _PAGE]), ("restore", start), recount=False)
    return restored


def born(stored: DeskStore) -> str | None:
    """The id that tells this desk from an earlier or later one of its session, or None if there is none."""
    state = Session(stored, None).current()
    return state.head.born if stored.exists() else None


def _check(copy: DeskCopy) -> None:
    refs = {entry.ref for entry in copy.catalogue}
    numbered = all(ref[:1] == "r" and ref[1:].isdecimal() and int(ref[1:]) <= copy.head.items for ref in refs)
    if (
        not numbered
        or refs != copy.originals.keys()
        or any(slot.entry.ref not in refs for slot in copy.slots)
    ):
        raise InvalidInputError("The desk's catalogue, originals and slots do not agree.")
    messages = [copy.originals[entry.ref] for entry in copy.catalogue if entry.digest]
    try:
        "".join(copy.originals.values()).encode()
        for position, text in enumerate(
            messages + [slot.shown for slot in copy.slots if slot.role != "note"]
        ):
            message.parse(json.loads(text), position)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"The desk holds a damaged item ({type(error).__name__}).") from None
