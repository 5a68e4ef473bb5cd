"""Letta's agent file: memory blocks and messages.

An early one is a single agent with its `core_memory`. A later one has `agents`, and `blocks` that they
share. Either may have been saved as one JSON string.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memdesk._api.importing import chats, outline
from memdesk._api.importing.chats import Chat, object_at, objects_at
from memdesk._api.importing.file import File
from memdesk._api.importing.json_values import DECODER, Array
from memdesk._api.importing.options import Item, LeftOut, Warn
from memdesk_store.errors import InvalidInputError

_SETTINGS = ("tools", "files", "sources", "skills", "mcp_servers")
_EVENTS = ("heartbeat", "login", "system_alert")


def recognises(file: File) -> bool:
    return file.source.suffix == ".af" or any(
        _is_agent_file(_object_in(value)) for value in file.first_values[:1]
    )


def read(file: File, warn: Warn) -> Iterator[Item]:
    for place, value in file.values(warn):
        if not _is_agent_file(saved := _object_in(value)):
            raise InvalidInputError(
                f'{place}: this is no Letta agent file, which has "agents" or "core_memory".'
            )
        yield from (Item(place, found) for found in _contents(saved))


def _contents(saved: dict[str, Any]) -> Iterator[object]:
    agents = objects_at(saved, "agents") if "agents" in saved else [saved]
    taken: Counter[str] = Counter()
    users: dict[str, list[str]] = {}
    for agent in agents:
        name = str(agent.get("name") or "agent")
        taken[name] += 1
        name += f" ({taken[name]})" * (taken[name] > 1)
        for id in ids if isinstance(ids := agent.get("block_ids"), list) else ():
            users.setdefault(str(id), []).append(name)
        for block in (*objects_at(agent, "core_memory"), *objects_at(agent, "memory_blocks")):
            yield from _block(block, name)
        messages = objects_at(agent, "messages")
        chat = Chat("letta", name)
        # An early file lists its messages in no order.
        if all(isinstance(message.get("created_at"), str) for message in messages):
            messages.sort(key=lambda message: message["created_at"])
        for message in messages:
            yield from _message(chat, message)
    for block in objects_at(saved, "blocks"):
        yield from _block(block, ", ".join(users.get(str(block.get("id")), ())))
    lists = (saved.get(key) for key in _SETTINGS)
    yield LeftOut(
        "tools, skills and files", sum(1 for each in lists if isinstance(each, list | Array) for _ in each)
    )


def _block(block: dict[str, Any], agent: str) -> Iterator[object]:
    """Yield the items of a memory block, each prefixed with its agent's name and the block's label.

    The name is needed because the `human` blocks of two agents may describe different people.
    """
    label, text = str(block.get("label") or ""), block.get("value") or ""
    if not isinstance(text, str):
        yield InvalidInputError("The value of a memory block is not a text.")
        return
    fields = {"block": label} | ({"is_deleted": True} if block.get("is_deleted") else {})
    for _, value in outline.items(text, (agent, label)):
        yield fields | {"text": value} if isinstance(value, str) else value


def _message(chat: Chat, message: dict[str, Any]) -> Iterator[object]:
    author, time = str(message.get("role")), _in_utc(message.get("created_at"))
    parts = list(chats.parts_of(message.get("content") or message.get("text")))
    if message.get("is_deleted"):
        yield LeftOut("deleted messages")
    elif author == "user":
        yield from chat.say("user", chats.as_typed(map(_unpacked, parts)), time)
    elif author == "assistant":
        if calls := [object_at(call, "function") for call in objects_at(message, "tool_calls")]:
            # In a message with tool calls, the content is the agent's thinking. What the agent says to the
            # user is the argument of a `send_message` call.
            parts = [LeftOut(chats.THINKING)] * bool(parts)
            for call in calls:
                sent = _object_in(call.get("arguments")).get("message")
                spoken = call.get("name") == "send_message" and isinstance(sent, str)
                parts.append(str(sent) if spoken else LeftOut(chats.TOOLS))
        yield from chat.say("assistant", parts, time)
    else:
        yield LeftOut(chats.LEFT_OUT_AUTHORS.get(author, chats.SYSTEM))


def _unpacked(part: str | LeftOut) -> str | LeftOut:
    event = _object_in(part)
    if event.get("type") == "user_message" and isinstance(text := event.get("message"), str):
        return text
    return LeftOut(chats.SYSTEM) if event.get("type") in _EVENTS else part


def _in_utc(time: object) -> object:
    """Mark a time as UTC if it names no zone, as in early agent files."""
    return f"{time}Z" if isinstance(time, str) and time[11:] and not set(time[11:]) & set("Z+-") else time


def _is_agent_file(value: dict[str, Any]) -> bool:
    return "core_memory" in value or {"agents", "blocks"} <= value.keys()


def _object_in(value: object) -> dict[str, Any]:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            value = DECODER.decode(value)
    return value if isinstance(value, dict) else {}
