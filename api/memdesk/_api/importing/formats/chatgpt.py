"""ChatGPT's data export.

A conversation is a tree of messages, and the user sees only the branch that ends at `current_node`.
"""

import re
from collections.abc import Iterator
from typing import Any

from memdesk._api.importing import chats, outline
from memdesk._api.importing.chats import Chat, object_at
from memdesk._api.importing.file import File
from memdesk._api.importing.options import Item, LeftOut, Warn
from memdesk_store.errors import InvalidInputError

# ChatGPT wraps citations, links and names in Unicode private use characters, which its page renders.
_WIDGET = re.compile(
    " ?\ue200(\\w+)\ue202([^\ue200\ue201]*)\ue201| ?【[\\d:]+†[^【】]*】|[\ue203\ue204\ue206]"
)
_NAME = re.compile(r'\["[^"]*", ?"((?:[^"\\]|\\.)*)"').match
_INSTRUCTIONS = {"about_user_message": "About the user", "about_model_message": "How to answer the user"}


def recognises(file: File) -> bool:
    return any(
        isinstance(node, dict) and "message" in node
        for value in file.first_objects
        for node in object_at(value, "mapping").values()
    )


def read(file: File, warn: Warn) -> Iterator[Item]:
    seen_instructions: set[str] = set()
    return chats.each(file, warn, lambda conversation: _conversation(conversation, file, seen_instructions))


def _conversation(conversation: dict[str, Any], file: File, seen_instructions: set[str]) -> Iterator[object]:
    if not isinstance(mapping := conversation.get("mapping"), dict):
        raise InvalidInputError('It is no ChatGPT conversation, as it has no "mapping".')
    nodes = {id: object_at(mapping, id) for id in mapping}
    messages = {id: message for id, node in nodes.items() if (message := object_at(node, "message"))}
    shown = [id for id in _branch(conversation.get("current_node"), nodes) if id in messages]
    yield LeftOut(chats.BRANCHES, len(messages) - len(shown))
    started = conversation.get("create_time")
    name = conversation.get("conversation_id") or conversation.get("id")
    first = [messages[id] for id in shown[:1]]
    chat = Chat(
        "chatgpt", name or chats.digest(started, started or first), started, title=conversation.get("title")
    )
    if conversation.get("is_do_not_remember") is True and not file.options.include_inactive:
        yield LeftOut("conversations marked not to be remembered")
        return
    for id in shown:
        yield from _message(chat, messages[id], seen_instructions)


def _branch(leaf: object, nodes: dict[str, dict[str, Any]]) -> list[str]:
    parents = {id: node.get("parent") for id, node in nodes.items()}
    for id, node in nodes.items():
        for child in children if isinstance(children := node.get("children"), list) else ():
            if isinstance(child, str) and child in parents and not parents[child]:
                parents[child] = id
    if not any(parents.values()):
        return list(nodes)
    if not isinstance(leaf, str) or leaf not in nodes:
        inner = {parent for parent in parents.values() if isinstance(parent, str)}
        leaf = max(reversed(nodes), key=lambda id: (id not in inner, _time(nodes[id])))
    return chats.branch_to(leaf, parents)


def _time(node: dict[str, Any]) -> float:
    time = object_at(node, "message").get("create_time")
    return time if isinstance(time, int | float) else 0


def _message(chat: Chat, message: dict[str, Any], seen_instructions: set[str]) -> Iterator[object]:
    author, content = str(object_at(message, "author").get("role")), object_at(message, "content")
    metadata, kind = object_at(message, "metadata"), str(content.get("content_type", "text"))
    if instructions := object_at(metadata, "user_context_message_data"):
        # Every conversation repeats the user's custom instructions, so each text is imported only once.
        for key, label in _INSTRUCTIONS.items():
            if isinstance(text := instructions.get(key), str) and text not in seen_instructions:
                seen_instructions.add(text)
                yield from (value for _, value in outline.items(text, (label,)))
    elif author not in chats.ROLES:
        yield LeftOut(chats.LEFT_OUT_AUTHORS.get(author, chats.SYSTEM))
    elif metadata.get("is_visually_hidden_from_conversation") or kind.endswith("editable_context"):
        yield LeftOut("hidden messages")
    elif message.get("recipient") not in (None, "all"):
        yield LeftOut(chats.TOOLS)
    elif kind not in ("text", "multimodal_text"):
        yield chats.left_out_as(kind, chats.TOOLS)
    else:
        parts = list(chats.parts_of(content.get("parts")))
        if author == "assistant":
            parts = [_WIDGET.sub(_shown, part) if isinstance(part, str) else part for part in parts]
        if isinstance(
            files := metadata.get("attachments"), list
        ):  # An image is listed both as a part and as an attachment, and is counted once.
            parts.append(LeftOut(chats.ATTACHED, max(0, len(files) - parts.count(LeftOut(chats.ATTACHED)))))
        yield from chat.say(chats.ROLES[author], parts, message.get("create_time"), message.get("id"))


def _shown(widget: re.Match[str]) -> str:
    if widget[1] not in ("entity", "product_entity", "url", "link_title"):
        return ""
    name = _NAME(widget[2])
    return " " * widget[0].startswith(" ") + (name[1] if name else widget[2].partition("\ue202")[0])
