"""A whole desk as one value, for export and restore."""

import json
import os
from dataclasses import dataclass, replace

from memdesk_desk import message
from memdesk_desk.edit import Edit
from memdesk_desk.session import Session
from memdesk_desk.state import Big, Entry, Head, Slot
from memdesk_store.desks import DeskStore
from memdesk_store.errors import ConflictError, InvalidInputError


@dataclass(frozen=True)
class DeskCopy:
    head: Head
    big: Big
    slots: list[Slot]
    catalogue: list[Entry]
    originals: dict[str, str]


def copy_of(stored: DeskStore) -> DeskCopy | None:
    """None if the desk has been deleted. Originals never change, so a desk in use still copies whole."""
    session = Session(stored, None)
    state = session.current()
    entries = [entry for entry in session.catalogue() if entry.number <= state.head.items]
    originals = stored.get("originals", [entry.ref for entry in entries])
    if not stored.read("").revision:
        return None
    slots = [slot for slot in state.slots.values() if slot.entry.ref in originals]
    kept = [entry for entry in entries if entry.ref in originals]
    return DeskCopy(replace(state.head, copy=""), state.big, slots, kept, originals)


def put_back(stored: DeskStore, copy: DeskCopy) -> bool:
    """Restore a desk in one step. False if it is there already, perhaps grown since."""
    _check(copy)

    def fill(edit: Edit) -> bool:
        if stored.read("").revision:
            if edit.head.born != copy.head.born:
                raise ConflictError(f"The session {stored.session!r} already has another desk.")
            return False
        # A copy of a memory that has been forgotten since stays out.
        memories = stored.existing_memories([entry.memory for entry in copy.catalogue if entry.memory])
        edit.entries = {entry.ref: entry for entry in copy.catalogue if entry.memory in (None, *memories)}
        edit.originals = {ref: copy.originals[ref] for ref in edit.entries}
        edit.state.head, edit.state.big = replace(copy.head, copy=os.urandom(8).hex()), copy.big
        edit.state.slots = {slot.key: slot for slot in copy.slots if slot.entry.ref in edit.entries}
        return True

    return Session(stored, None).change(fill, ("restore",), recount=False)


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
    except ValueError as error:
        raise InvalidInputError(f"The desk holds a damaged item ({type(error).__name__}).") from None
