"""What a desk answers with."""

from datetime import UTC, datetime

from pydantic import Field

from memdesk_desk.edit import capacity, small_size
from memdesk_desk.state import KINDS, CatalogueEntry, Kind, State
from memdesk_store.models import Model


class DeskItem(Model):
    """`size` is what the item takes on the desk now, or if it is evicted, what it took whole.

    A `pinned` item is a chat's system message, which is part of the big desk.
    """

    ref: str
    kind: Kind
    label: str
    size: int
    importance: float
    task: str | None
    agent: str | None
    awaited: bool
    preloaded: bool
    memory_id: str | None
    last_used: datetime
    evicted: bool
    evicted_at: datetime | None
    pinned: bool = False


class DeskStats(Model):
    """Sizes are in tokens. `evicted_count` and `load_count` count events since the desk began."""

    budget: int
    reserve: int
    big_desk_size: int
    small_desk_size: int
    capacity: int
    sizes: dict[Kind, int]
    evicted_count: int
    load_count: int
    turn: int
    epoch: int
    task: str | None
    agent: str | None


class BigDesk(Model):
    """`directories` are those of the latest epochs, oldest first; the last is that of `epoch`."""

    identity: str = ""
    index: str = ""
    summary: str = ""
    directories: list[str] = Field(default_factory=list)
    epoch: int = 0


class Draft(Model):
    """Ready for `roll_epoch(draft.summary, draft.directory)`."""

    summary: str
    directory: str


class Rendered(Model):
    text: str
    tokens: int


class Recalled(Model):
    ref: str
    text: str
    page: int
    pages: int


class DeskHit(Model):
    ref: str
    label: str
    kind: Kind
    score: float
    snippet: str


def item_of(entry: CatalogueEntry, state: State) -> DeskItem:
    slots = [slot for key in (entry.ref, entry.ref + "+") if (slot := state.slots.get(key))]
    present = next((slot for slot in slots if slot.view in ("whole", "page")), None)
    entry = present.entry if present else entry
    return DeskItem(
        ref=entry.ref,
        kind=entry.kind,
        label=entry.label,
        size=present.size if present else entry.size,
        importance=entry.importance,
        task=entry.task,
        agent=entry.agent,
        awaited=any(slot.awaited for slot in slots),
        preloaded=any(slot.preloaded for slot in slots),
        memory_id=entry.memory,
        last_used=datetime.fromtimestamp(entry.used_at, UTC),
        evicted=present is None,
        evicted_at=None if present else datetime.fromtimestamp(entry.evicted_at or entry.used_at, UTC),
        pinned=any(slot.role == "system" for slot in slots),
    )


def stats_of(state: State) -> DeskStats:
    head, room = state.head, capacity(state)
    small = [slot for slot in state.slots.values() if slot.role != "system"]
    return DeskStats(
        budget=head.budget,
        reserve=head.reserve,
        big_desk_size=head.budget - head.reserve - room,
        small_desk_size=small_size(state),
        capacity=room,
        sizes={kind: sum(slot.size for slot in small if slot.entry.kind == kind) for kind in KINDS},
        evicted_count=head.evictions,
        load_count=head.loads,
        turn=head.turn,
        epoch=state.big.epoch,
        task=head.task,
        agent=head.agent,
    )
