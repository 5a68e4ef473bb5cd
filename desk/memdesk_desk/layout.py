"""The prompt that a desk makes, as text or as messages, and what each part of it costs. Pure."""

import json
from collections import defaultdict

from pydantic_core import from_json

from memdesk_desk import message
from memdesk_desk.cutting import pointer
from memdesk_desk.message import Json
from memdesk_desk.state import Big, Entry, Head, Role, Slot, State
from memdesk_desk.tokens import Counter

# What a provider adds to each message. It also covers a counter that rounds each part down.
FRAME_TOKENS = 4
MEDIA_TOKENS = 1_100
ARCHIVE_TITLE = "# Archive\n"

_GAP = "\n\n"


def pointer_room(budget: int) -> int:
    return min(budget // 12, 1_000)


def _big_text(big: Big, archive: str) -> str:
    first = big.epoch - len(big.directories) + 1
    sections = [
        big.identity and f"# Identity\n{big.identity}",
        big.index and f"# Index\n{big.index}",
        archive,
        big.summary and f"# Summary of epoch {big.epoch}\n{big.summary}",
        *(text and f"# Directory of epoch {n}\n{text}" for n, text in enumerate(big.directories, first)),
    ]
    return _GAP.join(filter(None, sections))


def big_cost(big: Big, budget: int, count: Counter) -> int:
    """The pointers' section is paid for in full from the start, so an eviction never changes the capacity."""
    text = _big_text(big, "")
    return (count(text + _GAP) if text else 0) + FRAME_TOKENS + pointer_room(budget)


def header(head: Head, big: Big) -> str:
    lines = "\n".join(line for line, _ in head.pointers)
    return _big_text(big, lines and ARCHIVE_TITLE + lines)


def note_text(entry: Entry, shown: str) -> str:
    """A label that is only the note's first words is not repeated above it."""
    echo = " ".join(shown[:400].split()).startswith(entry.label)
    return f"{pointer(entry.ref, '' if echo else entry.label)}\n{shown}"


def cost(entry: Entry, role: Role, shown: str, count: Counter) -> int:
    if role == "note":
        return count(note_text(entry, shown) + _GAP) + FRAME_TOKENS
    return message_cost(json.loads(shown), count)


def message_cost(body: Json, count: Counter) -> int:
    return count(message.rendered(body) + _GAP) + FRAME_TOKENS + MEDIA_TOKENS * message.media_count(body)


def render(state: State) -> str:
    slots = state.slots.values()

    def text(slot: Slot) -> str:
        return (
            note_text(slot.entry, slot.shown)
            if slot.role == "note"
            else message.rendered(json.loads(slot.shown))
        )

    leading = [text(slot) for slot in slots if slot.leading]
    rest = [text(slot) for slot in slots if not slot.leading]
    return _GAP.join(filter(None, [*leading, header(state.head, state.big), *rest]))


def messages(state: State, header_role: str | None = None) -> list[Json]:
    """A fresh copy of what to send. Each call is followed by its results, or waits, unseen, for the rest."""
    head = state.head
    results: dict[str, list[str]] = defaultdict(list)
    leading, rest = [], []
    for slot in state.slots.values():
        if slot.call:
            results[slot.call].append(slot.shown)
        elif slot.leading:
            leading.append(slot.shown)
        else:
            rest.append(slot)

    out = list(leading)
    opener = next((slot for slot in rest if slot.role != "system"), None)
    if head.pointers and opener and opener.role == "assistant":
        # The question that led to a protected call was evicted, and a chat should open with the user.
        pinned, archive = _big_text(state.big, ""), header(head, Big())
    else:
        pinned, archive = header(head, state.big), ""
    if pinned:
        # A chat in Anthropic's shape has no system role, unless its owner takes those messages out.
        role = header_role or ("user" if head.blocks and not leading else "system")
        out.append(message.encode({"role": role, "content": pinned}))
    if archive:
        out.append(message.encode({"role": "user", "content": archive}))
    for slot in rest:
        if slot.role == "note":
            out.append(message.encode({"role": "user", "content": note_text(slot.entry, slot.shown)}))
        elif not slot.unanswered or slot.abandoned:
            out.append(slot.shown)
            if slot.unanswered or slot.key in results:
                out += _answers(slot, results[slot.key], head.blocks)
    return from_json(f"[{','.join(out)}]")  # type: ignore[no-any-return]


def _answers(call: Slot, given: list[str], blocks: bool) -> list[str]:
    if not blocks and not call.unanswered:
        return given
    blocks = blocks and not json.loads(call.shown).get("tool_calls")
    given = given + [message.encode(message.answer(id, message.NO_RESULT, blocks)) for id in call.unanswered]
    if blocks and len(given) > 1:
        return [message.encode(message.as_one([json.loads(result) for result in given]))]
    return given


def unanswered_cost(call: Slot, count: Counter) -> int:
    """What it takes to stand in for the results that never came."""
    return sum(message_cost(message.answer(id, message.NO_RESULT, False), count) for id in call.unanswered)
