"""Lays out the desk as text, with its titles and sections, and counts each part. It does no I/O."""

import json

from memdesk_desk import message
from memdesk_desk.cutting import pointer
from memdesk_desk.message import Json
from memdesk_desk.quoting import escaped, is_quoted, quoted, unquoted
from memdesk_desk.state import Big, CatalogueEntry, Head, Role, Slot, State
from memdesk_desk.tokens import Counter

# What a provider adds to each message. It also covers a counter that rounds each part down.
FRAME_TOKENS = 4
MEDIA_TOKENS = 1_100
ARCHIVE_TITLE = "# Archive\n"
# It is raised when the desk's own texts change in size, so that stored desks are measured again.
VERSION = 1

_RUNNING_TITLE = "# Summary of the archive\n"
_GAP = "\n\n"


def pointer_room(budget: int) -> int:
    return min(budget // 12, 1_000)


def pointer_space(budget: int, count: Counter) -> int:
    """What the pointers' section has for its lines, after its title and the marks of quoted data."""
    return pointer_room(budget) - count(quoted(ARCHIVE_TITLE) + _GAP) - FRAME_TOKENS


def _epochs(big: Big) -> list[str]:
    first = big.epoch - len(big.directories) + 1
    return [
        big.summary and f"# Summary of epoch {big.epoch}\n{big.summary}",
        *(text and f"# Directory of epoch {n}\n{text}" for n, text in enumerate(big.directories, first)),
    ]


def _joined(*sections: str) -> str:
    return _GAP.join(filter(None, sections))


def big_cost(big: Big, budget: int, count: Counter) -> int:
    """The big desk's tokens, without the running summary. The pointers' section always counts in full."""
    epochs = _joined(*_epochs(big))
    texts = (pinned_text(big), epochs and quoted(epochs))
    return sum(count(text + _GAP) + FRAME_TOKENS for text in texts if text) + (
        FRAME_TOKENS * (not texts[0]) + pointer_room(budget)
    )


def running_cost(text: str, count: Counter) -> int:
    return count(_RUNNING_TITLE + escaped(text) + _GAP) + 1 if text else 0


def pinned_text(big: Big) -> str:
    """The identity and the index: the part of the big desk that the model may take as instructions."""
    return _joined(big.identity and f"# Identity\n{big.identity}", big.index and f"# Index\n{big.index}")


def stored_text(head: Head, big: Big) -> str:
    """The rest of the big desk (pointers, epochs and the running summary), quoted as data."""
    lines, running = "\n".join(line for line, _ in head.pointers), big.running.text
    text = _joined(lines and ARCHIVE_TITLE + lines, *_epochs(big), running and _RUNNING_TITLE + running)
    return text and quoted(text)


def header(head: Head, big: Big) -> str:
    return _joined(pinned_text(big), stored_text(head, big))


def note_text(entry: CatalogueEntry, shown: str) -> str:
    """A note under its pointer, quoted if the note is. A label that repeats its first words is omitted."""
    words = unquoted(shown)
    label = f"{entry.label}, said {entry.said}" if entry.said else entry.label
    echo = not entry.said and " ".join(words[:400].split()).startswith(label)
    text = f"{pointer(entry.ref, '' if echo else label)}\n{words}"
    return quoted(text) if entry.memory or is_quoted(shown) else text


def cost(entry: CatalogueEntry, role: Role, shown: str, count: Counter) -> int:
    if role == "note":
        return count(note_text(entry, shown) + _GAP) + FRAME_TOKENS
    return message_cost(json.loads(shown), count)


def message_cost(body: Json, count: Counter) -> int:
    size = count(message.rendered(body) + _GAP) + FRAME_TOKENS + MEDIA_TOKENS * message.media_count(body)
    stand_in = count(message.ARCHIVED) + FRAME_TOKENS if message.may_need_stand_in(body) else 0
    return size + stand_in + message.encrypted_tokens(body)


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


def unanswered_cost(call: Slot, count: Counter) -> int:
    """The tokens of the placeholder results that are sent for calls that were never answered."""
    return sum(message_cost(message.answer(id, message.NO_RESULT, False), count) for id in call.unanswered)
