"""Decides what may leave the desk, and in which order. It does no I/O."""

from collections.abc import Collection

from memdesk_desk.state import KINDS, Head, Slot

# When the small desk is over HIGH, as a share of its capacity, items are evicted until it is under LOW.
HIGH, LOW = 0.8, 0.6
# An eviction costs a chat its prompt cache, so a chat is evicted down to this share, to make evictions rare.
CHAT_LOW = 0.2
PRELOAD_SHARE = 0.3

_RESULT_TURNS = 5
_PAUSE_TURNS = 10
_ARCHIVE_TURNS = 3
_NEWEST_RESULTS = 3

# The shares of the capacity for the user's held messages, in order: the first request (and the newest
# messages together), the first with the early messages after it, those early messages alone, and all of them.
_REQUEST_SHARE, _EARLY_SHARE, _AFTER_FIRST_SHARE, _HELD_SHARE = 0.25, 0.3, 0.12, 0.42
# What a request keeps if it is too large to be held whole.
_CUT_SHARE = 0.15
_EARLY_MESSAGES, _NEWEST_MESSAGES = 5, 3


def is_protected(slot: Slot, head: Head) -> bool:
    entry = slot.entry
    return (
        slot.role == "system"
        or slot.awaited
        or slot.recalled == head.turn
        or slot.key == head.last_user
        # The model has not yet seen the results of its last message.
        or (slot.call is not None and slot.call == head.last_assistant)
        or (slot.key == head.last_assistant and bool(slot.unanswered) and not slot.abandoned)
        or (entry.kind == "agent_context" and entry.agent is not None and entry.agent == head.agent)
    )


def protected(slots: Collection[Slot], head: Head) -> set[str]:
    """The keys of the slots that must stay. A protected result also protects the message that called it."""
    kept = [slot for slot in slots if is_protected(slot, head)]
    return {slot.key for slot in kept} | {slot.call for slot in kept if slot.call}


def held(slots: Collection[Slot], capacity: int) -> list[Slot]:
    """The user's messages that state the task, most needed first. They go only if the budget demands it."""
    early, newest, room = _early_and_newest(slots, capacity)
    return early + _within(newest, room)


def room_to_hold(slot: Slot, slots: Collection[Slot], capacity: int) -> int:
    """The size to cut a user's message to so that it can be held, or 0 if it may be evicted.

    Only the first request is cut, and the newest message that is too large to be held.
    """
    if slot.key == next(each.key for each in slots if each.role == "user"):
        return int(_CUT_SHARE * capacity)
    _, newest, room = _early_and_newest(slots, capacity)
    taken = _within(newest, room)
    if slot.key != next((each.key for each in newest if each not in taken), None):
        return 0
    return int(min(_CUT_SHARE * capacity, room - sum(each.size for each in taken)))


def _early_and_newest(slots: Collection[Slot], capacity: int) -> tuple[list[Slot], list[Slot], float]:
    """The early messages that are held, the newest others (latest first), and the room left for those."""
    said = [slot for slot in slots if slot.role == "user"]
    early = _within(said[:1], _REQUEST_SHARE * capacity)
    room = min(_AFTER_FIRST_SHARE * capacity, _EARLY_SHARE * capacity - sum(slot.size for slot in early))
    early += _within(said[1:_EARLY_MESSAGES], room)
    # The latest is protected, and takes nothing from the share of those before it.
    newest = [slot for slot in said[-2 : -2 - _NEWEST_MESSAGES : -1] if slot not in early]
    room = min(_REQUEST_SHARE * capacity, _HELD_SHARE * capacity - sum(slot.size for slot in early))
    return early, newest, room


def _within(slots: list[Slot], room: float) -> list[Slot]:
    taken = []
    for slot in slots:
        if slot.size <= room:
            taken.append(slot)
            room -= slot.size
    return taken


def may_go(slot: Slot, head: Head) -> bool:
    """Whether an item is stale by the rule for its kind. Others go only if stale ones are not enough."""
    idle = head.turn - slot.turn
    match slot.entry.kind:
        case "reasoning":
            return True
        case "tool_result":
            return idle > _RESULT_TURNS
        case "source" if slot.role != "note":
            return idle > _RESULT_TURNS
        case "source":
            return slot.entry.task is None or slot.entry.task != head.task
        case "agent_context":
            return idle > _PAUSE_TURNS


def eviction_order(slots: Collection[Slot], head: Head, capacity: int) -> list[Slot]:
    """The slots that are neither protected nor held, in the order in which to evict them.

    The stale go before the rest, and within each of the two the user's words go last.
    """
    kept = protected(slots, head) | {slot.key for slot in held(slots, capacity)}
    return sorted(
        (slot for slot in slots if slot.key not in kept and slot.view != "stub"),
        key=lambda slot: (
            not may_go(slot, head),
            slot.role == "user",
            KINDS.index(slot.entry.kind),
            not slot.preloaded,
            slot.entry.importance,
            slot.tick,
        ),
    )


def aged(slots: Collection[Slot], head: Head) -> list[Slot]:
    """The tool results to archive for their age alone. A chat's are included only with `archive_after`."""
    asked = head.archive_after is not None
    turns = _ARCHIVE_TURNS if head.archive_after is None else head.archive_after
    results = [
        slot
        for slot in slots
        if (asked or not slot.entry.digest) and slot.entry.kind == "tool_result" and slot.view != "stub"
    ]
    newest = [slot.key for slot in results if not slot.preloaded][-_NEWEST_RESULTS:]
    return [
        slot
        for slot in results
        if head.turn - slot.turn > turns and slot.key not in newest and not is_protected(slot, head)
    ]


def preload_room(slots: Collection[Slot], capacity: int) -> int:
    """How many more tokens may be preloaded. The free space is counted as it would be with no preloads."""
    used = sum(slot.size for slot in slots if slot.role != "system")
    loaded = sum(slot.size for slot in slots if slot.preloaded)
    return int(min(PRELOAD_SHARE * (capacity - used + loaded) - loaded, HIGH * capacity - used))


def fair_share(sizes: Collection[int], room: int) -> int:
    """The largest size at which to cap these so that they sum to no more than `room`."""
    left = len(sizes)
    for size in sorted(sizes):
        if size * left > room:
            break
        room, left = room - size, left - 1
    return max(0, room // max(left, 1))
