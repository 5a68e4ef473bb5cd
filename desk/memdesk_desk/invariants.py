"""Checks that a desk's hashes agree with each other and with the scope's rows, while it is in use."""

from collections.abc import Iterator

from memdesk_desk.edit import capacity, small_size
from memdesk_desk.session import Session
from memdesk_store.desks import DeskStore
from memdesk_store.store import Store

# A desk is read in parts, so a fault counts only if every pass finds it.
_PASSES = 3
_NAMED = 5


def violations(store: Store, scope: str, session: str) -> list[str]:
    """What is wrong, naming items by ref and never by text."""
    stored = DeskStore(store, scope, session)
    faults = set(_faults(stored))
    for _ in range(_PASSES - 1):
        faults = faults and faults & set(_faults(stored))
    refs = {kind: sorted(ref for other, ref in faults if other == kind and ref) for kind, _ in faults}
    return [
        f"on the desk {session!r}, {kind}" + (f": {', '.join(named[:_NAMED])}" if named else "")
        for kind, named in sorted(refs.items())
    ]


def _faults(stored: DeskStore) -> Iterator[tuple[str, str]]:
    session = Session(stored, None)
    try:
        state, entries = session.current(), {entry.ref: entry for entry in session.catalogue()}
    except (ValueError, TypeError):
        yield "the state cannot be read", ""
        return
    if not stored.exists():
        if stored.is_listed():
            yield "the head is missing", ""
        return
    originals = {ref for ref, _ in stored.scan("originals")}
    yield from (("an item has no original", ref) for ref in entries.keys() - originals)
    yield from (("an original is not in the catalogue", ref) for ref in originals - entries.keys())
    for slot in state.slots.values():
        if slot.entry.ref not in entries:
            yield "an item is shown that is not in the catalogue", slot.entry.ref
    yield from (
        ("an item has a ref that is still to be given", ref)
        for ref, entry in entries.items()
        if entry.number > state.head.items
    )
    if small_size(state) > capacity(state):
        yield "the budget is exceeded", ""

    copies = {ref: entry.memory for ref, entry in entries.items() if entry.memory}
    stored_rows = stored.existing_memories(list(copies.values()))
    yield from (
        ("a copy of an erased memory is left", ref) for ref, id in copies.items() if id not in stored_rows
    )
    yield from (("a forget would miss a copy of a memory", ref) for ref in stored.unlisted_preloads(copies))
