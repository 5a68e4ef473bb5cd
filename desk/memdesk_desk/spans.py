"""Tracks Anthropic's tool calls that span turns. It does no I/O.

These are calls to a tool that is still running, and to a server tool whose result opens a later reply. Such a
call stays on the desk until the model has seen its last result.
"""

from memdesk_desk.edit import Edit, capacity
from memdesk_desk.message import SERVER_CALLS, Message, is_server_result, parts_of
from memdesk_desk.state import Slot

# Calls that are never finished must not fill the desk, so beyond this share the oldest may be evicted.
_HELD_SHARE = 0.25
_OPEN_CALLS = 256


def follow(edit: Edit, message: Message, slot: Slot) -> None:
    """Note the calls that a message, which was just placed, leaves open or ends."""
    head = edit.head
    before = dict(head.open_calls)
    open_calls = dict(before)
    if message.from_user and before:
        # A server tool does not go on once the user has spoken.
        open_calls = {id: key for id, key in before.items() if not id.startswith(("srvtoolu", "mcptoolu"))}
    for part in parts_of(message.body):
        if part["type"] in SERVER_CALLS:
            open_calls[str(part.get("id"))], head.spans = slot.key, True
        elif part["type"] == "tool_result" and part.get("status") == "running":
            open_calls.setdefault(part["tool_use_id"], slot.call or "")
            head.spans = True
        elif part["type"] == "tool_result" or is_server_result(part):
            open_calls.pop(part["tool_use_id"], None)
    head.open_calls = tuple(open_calls.items())[-_OPEN_CALLS:]

    unseen = () if message.role == "assistant" else head.held
    keys = [*unseen, *before.values(), *open_calls.values(), *[slot.key] * slot.late]
    held, room = [], _HELD_SHARE * capacity(edit.state)
    for key in dict.fromkeys(reversed(keys)):
        if (each := edit.slots.get(key)) and each.size <= room:
            held.append(key)
            room -= each.size
    for key in {*head.held, *held}:
        if (each := edit.slots.get(key)) and each.awaited != (key in held):
            edit.update(each, awaited=key in held)
    head.held = tuple(reversed(held))
