"""The results that a desk's methods return."""

from datetime import UTC, datetime

from pydantic import Field

from memdesk_desk.edit import capacity, small_size
from memdesk_desk.state import KINDS, CatalogueEntry, Kind, State
from memdesk_store.models import Model


class DeskItem(Model):
    """One item on a desk or in its archive, as returned by `Desk.put`, `Desk.preload` and `Desk.items`.

    - `ref` identifies the item on its desk, such as `r12`. Pass it to `Desk.recall` or `Desk.read`.
    - `kind` is `reasoning`, `tool_result`, `source` or `agent_context`, and decides how soon the item is
      evicted. Within a kind, items of lower `importance` (from 0 to 1) go first.
    - `label` is the short name that the item's pointer shows.
    - `size` is the tokens that the item takes on the desk now or, if it is evicted, took when it was whole.
    - `task` and `agent` name what the item belongs to, for `Desk.focus`.
    - `awaited` means that the item stays until `Desk.release`, or until a tool that is still running ends.
    - `preloaded` means that `Desk.preload` brought the item in, and it has not been recalled since.
    - `memory_id` is the id of the memory that the item is a copy of, if it is one.
    - `last_used` is when the item was last put on the desk or recalled.
    - `evicted` means that the item is in the archive, and that the desk shows at most a pointer or a preview.
      `evicted_at` is when it went there.
    - `pinned` marks a chat's system message, which is part of the big desk and is never evicted.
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
    """How full a desk is, as returned by `Desk.stats`. All sizes are in tokens.

    - `budget` is the size of the context window, and `reserve` is the part of it that is left free for tool
      schemas and the reply.
    - `big_desk_size` is what the part that is never evicted takes: pinned texts, system messages, summaries
      and the room for pointers.
    - `capacity` is what that leaves for the small desk, which holds everything else. `small_desk_size` is how
      much of it is in use, and `sizes` divides that by the kind of item.
    - `evicted_count` and `load_count` count how often, since the desk began, an item went to the archive and
      how often one was recalled or preloaded.
    - `turn` counts the assistant's messages and the calls to `Desk.next_turn`.
    - `epoch` is the number of the latest epoch that `Desk.roll_epoch` closed, or 0.
    - `task` and `agent` are those that `Desk.focus` set.
    """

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
    """The texts that a desk never evicts, as returned by `Desk.big_desk`.

    Pass one to `Desk.restore_big_desk` to replace them. A chat's system messages and the running summary are
    not included.

    - `identity` and `index` are the two texts that `Desk.pin` sets.
    - `epoch` is the number of the latest epoch that `Desk.roll_epoch` closed, or 0, and `summary` is that
      epoch's summary.
    - `directories` are those of the latest three epochs at most, oldest first. The last is that of `epoch`.
    """

    identity: str = ""
    index: str = ""
    summary: str = ""
    directories: list[str] = Field(default_factory=list)
    epoch: int = 0


class Draft(Model):
    """A proposed summary of what a desk has evicted in this epoch, from `Desk.compress` or `Desk.draft`.

    It changes nothing in the prompt until you call `desk.roll_epoch(draft.summary, draft.directory)`.

    - `summary` tells what the evicted items said.
    - `directory` has a line for each run of items, with their refs and topics, so that the model knows which
      to recall.
    """

    summary: str
    directory: str


class Rendered(Model):
    """A whole desk as one text, as returned by `Desk.render`. `tokens` is the size of `text`."""

    text: str
    tokens: int


class Recalled(Model):
    """An item that was recalled to a desk, or one page of a long item.

    `ref` identifies the item, and `text` is its content, word for word. `page` is the number of this page,
    from 1, and `pages` is how many there are.
    """

    ref: str
    text: str
    page: int
    pages: int


class DeskHit(Model):
    """An evicted item that matches a query, as returned by `Desk.find`.

    - `ref` identifies the item. Pass it to `Desk.recall` or `Desk.read` to get the text.
    - `label` and `kind` are those of its `DeskItem`.
    - `score` is higher for a better keyword match. It is comparable only within one search.
    - `snippet` is up to 160 characters of the item, from around a word of the query if it has one.
    """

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
