"""Claude's data export: its conversations, and what Claude remembers of the user."""

from collections.abc import Iterator
from typing import Any

from memdesk._api.importing import chats, outline
from memdesk._api.importing.chats import Chat, object_at, objects_at
from memdesk._api.importing.file import File
from memdesk._api.importing.options import Item, LeftOut, Warn
from memdesk._api.importing.owners import ACCOUNT
from memdesk_store.errors import InvalidInputError


def recognises(file: File) -> bool:
    return any(
        value.keys() & {"chat_messages", "conversations_memory"} or _has_projects(value)
        for value in file.first_objects
    )


def read(file: File, warn: Warn) -> Iterator[Item]:
    return chats.each(
        file, warn, lambda value: (_conversation if "chat_messages" in value else _memories)(value)
    )


def _conversation(conversation: dict[str, Any]) -> Iterator[object]:
    messages = objects_at(conversation, "chat_messages")
    parents = {str(message.get("uuid")): message.get("parent_message_uuid") for message in messages}
    if any(parents.values()) and (
        shown := set(chats.branch_to(conversation.get("current_leaf_message_uuid"), parents))
    ):
        yield LeftOut(chats.BRANCHES, len(parents) - len(shown))
        messages = [message for message in messages if str(message.get("uuid")) in shown]
    started = conversation.get("created_at")
    name = conversation.get("uuid") or chats.digest(started, started or messages[:1])
    account = {ACCOUNT: object_at(conversation, "account").get("uuid")}
    chat = Chat("claude", name, started, title=conversation.get("name"), **account)
    for message in messages:
        if not (role := chats.ROLES.get(str(message.get("sender")))):
            yield LeftOut(chats.SYSTEM)
            continue
        # `content` is preferred to `text`, which repeats it but mixes in the thinking and a notice for each
        # tool call.
        parts = list(chats.parts_of(message.get("content")))
        if not chats.joined(parts)[0] and (role == "user" or all(isinstance(part, str) for part in parts)):
            parts += chats.parts_of(message.get("text"))
        files = [
            len(found) for key in ("attachments", "files") if isinstance(found := message.get(key), list)
        ]
        parts.append(LeftOut(chats.ATTACHED, max(files, default=0)))
        yield from chat.say(role, parts, message.get("created_at"), message.get("uuid"))


def _memories(memories: dict[str, Any]) -> Iterator[object]:
    if "conversations_memory" not in memories and not _has_projects(memories):
        raise InvalidInputError("It is neither a conversation nor the memories of a Claude export.")
    notes: list[tuple[tuple[str, ...], object]] = [((), memories.get("conversations_memory"))]
    notes += [((f"Project {id}",), text) for id, text in object_at(memories, "project_memories").items()]
    for each in objects_at(memories, "memory_files"):
        notes.append(((str(each.get("path", "")).strip("/").removesuffix(".md"),), each.get("content")))
    for subject, text in notes:
        if isinstance(text, str):
            for _, value in outline.items(text, subject):
                yield {"text": value, ACCOUNT: memories.get(ACCOUNT)} if isinstance(value, str) else value
        elif text:
            yield InvalidInputError("One of Claude's memories is not a text.")


def _has_projects(value: dict[str, Any]) -> bool:
    return ACCOUNT in value and bool(value.keys() & {"project_memories", "memory_files"})
