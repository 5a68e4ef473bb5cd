"""The changes to a desk other than chat: put, recall, preload, focus, pin and epochs. It does no I/O."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from types import EllipsisType
from typing import NamedTuple

from memdesk_desk import layout, policy
from memdesk_desk.cutting import page_ends
from memdesk_desk.edit import Edit, capacity
from memdesk_desk.quoting import escaped, is_quoted, quoted
from memdesk_desk.state import Big, CatalogueEntry, Running
from memdesk_store.errors import InvalidInputError
from memdesk_text.excerpts import fitting

EPOCHS_SHOWN = 3
MEMORY_LABEL = "memory"

_PAGE_SHARE, _LEAST_PAGE_SHARE = 0.4, 0.1


class Remembered(NamedTuple):
    """A memory to preload, with the date on which it was last said."""

    id: str
    said: str


def put(edit: Edit, entry: CatalogueEntry, text: str, awaited: bool) -> None:
    size = layout.cost(entry, "note", text, edit.count)
    edit.admit(edit.place(replace(entry, size=size), "note", text, size, awaited=awaited))


def paged(edit: Edit, entry: CatalogueEntry, text: str, page: int) -> CatalogueEntry:
    """Record where the item's pages end, and return its entry. Raises if it has no such page.

    The pages stay fixed, except that asking for page 1 cuts them again if they no longer fit.
    """
    room, frame = (
        capacity(edit.state),
        layout.cost(entry, "note", quoted(f"(page {page} of 999)\n"), edit.count),
    )
    kept = policy.protected(edit.slots.values(), edit.head)
    firm = [
        slot for slot in edit.slots.values() if slot.key in kept and slot.view == "whole" and not slot.call
    ]
    free = max(room - sum(slot.size for slot in firm if slot.role != "system"), int(_LEAST_PAGE_SHARE * room))
    cuts, most = entry.cuts, int(_PAGE_SHARE * room)

    def count(page: str) -> int:
        return edit.count(escaped(page))

    if len(cuts) < 2 or (page == 1 and count(text[: cuts[0]]) + frame > free):
        whole = fitting(text, 0, most - frame, count) == len(text)
        cuts = (len(text),) if whole else page_ends(text, max(1, min(most, free) - frame), count)
    if page > len(cuts):
        raise InvalidInputError(f"page: {entry.ref} has {len(cuts)} page{'s' * (len(cuts) > 1)}")
    entry = edit.entries[entry.ref] = replace(entry, cuts=cuts)
    for key in (entry.ref, entry.ref + "+"):
        if slot := edit.slots.get(key):
            edit.update(slot, entry=replace(slot.entry, cuts=cuts))
    return entry


def page_text(text: str, cuts: Sequence[int], page: int) -> str:
    return text[cuts[page - 2] if page > 1 else 0 : cuts[page - 1]]


def load(edit: Edit, entry: CatalogueEntry, text: str, page: int) -> tuple[int, ...]:
    """Count a recall by the model's tool, whose result will bring the page. Returns where the pages end."""
    edit.head.loads += 1
    return paged(edit, entry, text, page).cuts


def recall(edit: Edit, entry: CatalogueEntry, text: str, page: int) -> tuple[int, ...]:
    """Bring an item, or one page of it, back to the desk. Returns where its pages end."""
    entry = paged(edit, entry, text, page)
    shown, turn, pages = page_text(text, entry.cuts, page), edit.head.turn, len(entry.cuts)
    slot = edit.slots.get(entry.ref)
    if slot and slot.view == "whole":
        edit.head.tick += 1
        used = replace(slot.entry, used_at=edit.now)
        edit.update(slot, entry=used, tick=edit.head.tick, turn=turn, recalled=turn, preloaded=False)
        return entry.cuts
    # A message cannot go back to its place in the chat, so it comes back as a note at the end.
    marked = quoted(shown if pages == 1 else f"(page {page} of {pages})\n{shown}")
    edit.head.loads += 1
    edit.place(
        entry,
        "note",
        marked,
        layout.cost(entry, "note", marked, edit.count),
        _note_key(entry),
        view="whole" if pages == 1 else "page",
        recalled=turn,
        awaited=bool(slot and slot.awaited),
    )
    edit.settle()
    return entry.cuts


def preload(edit: Edit, wanted: Iterable[tuple[CatalogueEntry | Remembered, str]]) -> list[str]:
    """Load the archived items and memories that fit, which are given best first. Returns their refs."""
    room, refs = policy.preload_room(edit.slots.values(), capacity(edit.state)), []
    present = {slot.entry.memory for slot in edit.slots.values() if slot.entry.memory}
    for source, text in wanted:
        if isinstance(source, Remembered):
            # The label has none of the memory's words, so no pointer keeps them after a forget.
            ref = f"r{edit.head.items + 1}"
            entry = CatalogueEntry(
                ref, "source", MEMORY_LABEL, 0, edit.now, memory=source.id, said=source.said
            )
        else:
            entry = source
        there = edit.slots.get(entry.ref)
        if entry.memory in present or _note_key(entry) in edit.slots or (there and there.view == "whole"):
            continue
        if (size := layout.cost(entry, "note", quoted(text), edit.count)) <= room:
            if isinstance(source, Remembered):
                entry = edit.enter(text, "source", MEMORY_LABEL, memory=source.id, said=source.said)
                entry = replace(entry, size=size)
            edit.place(entry, "note", quoted(text), size, _note_key(entry), preloaded=True)
            edit.head.loads += 1
            room -= size
            refs.append(entry.ref)
    return refs


def focus(edit: Edit, task: str | None, agent: str | None) -> None:
    head = edit.head
    if head.agent not in (None, agent):
        # An agent's pause begins now, however long ago its context was put here.
        for slot in list(edit.slots.values()):
            if slot.entry.kind == "agent_context" and slot.entry.agent == head.agent:
                head.tick += 1
                edit.update(slot, turn=head.turn, tick=head.tick)
    head.task, head.agent = task, agent
    edit.settle()


def set_big(edit: Edit, big: Big) -> None:
    """Replace the big desk. Any text that this takes off it goes to the archive."""
    old = edit.state.big
    first = old.epoch - len(old.directories) + 1
    texts = {
        "earlier identity": old.identity,
        "earlier index": old.index,
        f"epoch {old.epoch} summary": old.summary,
    }
    texts |= {f"epoch {n} directory": text for n, text in enumerate(old.directories, first)}
    for label, text in texts.items():
        if text and text not in (big.identity, big.index, big.summary, *big.directories):
            entry = edit.enter(text, "source", label)
            edit.point_to(edit.archive(replace(entry, size=layout.cost(entry, "note", text, edit.count))))
    edit.state.big = replace(big, running=old.running)
    edit.head.big_size = layout.big_cost(big, edit.head.budget, edit.count)
    edit.settle()


def roll_epoch(edit: Edit, summary: str, directory: str, covers: int | None) -> None:
    """Begin a new epoch. `covers` is the count of evictions that the summary covers, or None for all."""
    big = edit.state.big
    edit.head.summarised = edit.head.evictions if covers is None else covers
    directories = (*big.directories, directory)[-EPOCHS_SHOWN:]
    set_big(edit, replace(big, summary=summary, directories=directories, epoch=big.epoch + 1, drafts=()))


def resize(edit: Edit, budget: int, reserve: int, counter: str, recount: bool = False) -> None:
    """Set the budget and reserve. A `counter` name other than the stored one has all sizes recounted."""
    head = edit.head
    recount, rebudget = recount or counter != head.counter, budget != head.budget
    if recount:
        for slot in list(edit.slots.values()):
            stored = slot.preloaded or slot.recalled >= 0 or slot.view != "whole"
            if head.layout < layout.VERSION and slot.role == "note" and stored and not is_quoted(slot.shown):
                slot = replace(slot, shown=quoted(slot.shown))
            size = layout.cost(slot.entry, slot.role, slot.shown, edit.count)
            edit.update(slot, size=size + (layout.unanswered_cost(slot, edit.count) if slot.abandoned else 0))
        head.layout = layout.VERSION
    head.budget, head.reserve, head.counter = budget, reserve, counter
    if recount or rebudget:
        head.big_size = layout.big_cost(edit.state.big, budget, edit.count)
        edit.set_pointers([(line, edit.count(line + "\n") + 1) for line, _ in head.pointers])
        edit.summarise()
    edit.settle()


def set_rules(edit: Edit, auto_epochs: bool | None, archive_after: int | EllipsisType | None) -> None:
    """Store the desk's options. `auto_epochs=None` and `archive_after=...` keep the stored values."""
    head = edit.head
    if archive_after is not ...:
        head.archive_after = archive_after
    if auto_epochs not in (None, head.auto_epochs):
        head.auto_epochs, head.running_size = bool(auto_epochs), 0
        edit.state.big = replace(edit.state.big, running=Running(replays=edit.state.big.running.replays + 1))


def _note_key(entry: CatalogueEntry) -> str:
    return entry.ref + "+" if entry.digest else entry.ref
