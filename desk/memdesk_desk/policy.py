"""What may leave the desk, and in which order. Pure."""

from collections.abc import Collection

from memdesk_desk.state import KINDS, Head, Slot

HIGH, LOW = 0.8, 0.6
PRELOAD_SHARE = 0.3

_RESULT_TURNS = 5
_PAUSE_TURNS = 10
_ARCHIVE_TURNS = 3
_NEWEST_RESULTS = 3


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
    """The keys that must stay. A result keeps its call."""
    kept = [slot for slot in slots if is_protected(slot, head)]
    return {slot.key for slot in kept} | {slot.call for slot in kept if slot.call}


def may_go(slot: Slot, head: Head) -> bool:
    """The condition for its kind. Those that fail it go only when the others are not enough."""
    idle = head.turn - slot.turn
    match slot.entry.kind:
        case "reasoning":
            return True
        case "tool_result":
            return idle > _RESULT_TURNS
        case "source":
            return slot.entry.task is None or slot.entry.task != head.task
        case "agent_context":
            return idle > _PAUSE_TURNS


def eviction_order(slots: Collection[Slot], head: Head) -> list[Slot]:
    kept = protected(slots, head)
    return sorted(
        (slot for slot in slots if slot.key not in kept and slot.view != "stub"),
        key=lambda slot: (
            not may_go(slot, head),
            KINDS.index(slot.entry.kind),
            not slot.preloaded,
            slot.entry.importance,
            slot.tick,
        ),
    )


def aged(slots: Collection[Slot], head: Head) -> list[Slot]:
    """The tool results to archive with no pressure at all."""
    results = [slot for slot in slots if slot.entry.kind == "tool_result" and slot.view != "stub"]
    newest = [slot.key for slot in results if not slot.preloaded][-_NEWEST_RESULTS:]
    return [
        slot
        for slot in results
        if head.turn - slot.turn > _ARCHIVE_TURNS and slot.key not in newest and not is_protected(slot, head)
    ]


def preload_room(slots: Collection[Slot], capacity: int) -> int:
    """What more may be preloaded. The free space is counted as it would be with no preloads."""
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
