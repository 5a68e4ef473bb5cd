"""Reads what the user and the assistant said from the messages of any framework. It does no I/O."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from memdesk_store import limits
from memdesk_store.errors import InvalidInputError
from memdesk_store.models import Role

# LangChain has the role in `type`, under names of its own.
_SPEAKING: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "HumanMessageChunk": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "AIMessageChunk": "assistant",
}
_SILENT = (
    "system",
    "developer",
    "tool",
    "function",
    "remove",
    "SystemMessageChunk",
    "ToolMessageChunk",
    "FunctionMessageChunk",
)
# The items of OpenAI's Responses API that have no role: tool traffic, reasoning, references and controls.
_ITEM_ENDINGS = (
    "_call",
    "_output",
    "_request",
    "_response",
    "_tools",
    "_reference",
    "_trigger",
    "_deadline",
    "_reminder",
    "_update",
    "program",
    "reasoning",
    "compaction",
)
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")


class Utterance(NamedTuple):
    """One message of the user or the assistant, reduced to what memdesk stores."""

    role: Role
    speaker: str | None
    text: str
    at: datetime | None


def utterances(messages: object) -> list[Utterance]:
    """The user's and the assistant's messages that have text. A single string is a message of the user."""
    if isinstance(messages, str):
        return [Utterance("user", None, limits.check_text("messages", messages, limits.MAX_TEXT_BYTES), None)]
    if isinstance(messages, Mapping) or hasattr(messages, "content") or hasattr(messages, "type"):
        messages = [messages]
    if isinstance(messages, bytes) or not isinstance(messages, Iterable):
        raise InvalidInputError(f"messages: must be a list of messages or a string, not {_kind(messages)}")
    given = list(islice(messages, limits.MAX_MESSAGES + 1))
    if len(given) > limits.MAX_MESSAGES:
        raise InvalidInputError(f"messages: one call takes {limits.MAX_MESSAGES:,} at most")
    found = []
    for position, message in enumerate(given):
        try:
            found.append(_read(message))
        except InvalidInputError as error:
            raise InvalidInputError(f"Message {position}: {error}") from None
    return [each for each in found if each]


def _read(message: object) -> Utterance | None:
    if isinstance(message, tuple) and len(message) == 2:  # LangChain's ("human", "Hello")
        message = {"role": message[0], "content": message[1]}
    elif isinstance(message, Mapping) and isinstance(message.get("data"), Mapping) and "role" not in message:
        message = dict(message["data"], type=message.get("type"))  # LangChain's `messages_to_dict`
    if message is None or isinstance(message, str | bytes | int | float | list | tuple):
        raise InvalidInputError(f"must be a dict or an object with a role and content, not {_kind(message)}")
    role, kind = _field(message, "role"), _field(message, "type")
    named = kind if role is None else role
    if named in _SILENT or (role is None and isinstance(kind, str) and kind.endswith(_ITEM_ENDINGS)):
        return None
    if not isinstance(named, str) or named not in _SPEAKING:
        raise InvalidInputError("role: must be user, assistant, system, developer or tool")
    content = _field(message, "content")
    if content is None and _SPEAKING[named] == "user":
        raise InvalidInputError("content: is missing")
    text = _text(_field(message, "refusal") if content is None else content)
    if not limits.is_visible(text):
        return None
    speaker, at = _field(message, "name"), _field(message, "at")
    return Utterance(
        _SPEAKING[named],
        None if speaker in (None, "") else limits.check_string("name", speaker, limits.MAX_SPEAKER_CHARS),
        limits.check_text("content", text, limits.MAX_TEXT_BYTES),
        None if at is None else limits.check_time("at", at),
    )


def _text(content: object) -> str:
    """Join the content's text parts with newlines. Images, thinking and tool traffic are left out."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list | tuple):
        raise InvalidInputError(f"content: must be a string or a list of parts, not {_kind(content)}")
    texts = []
    for part in content:
        kind = "text" if isinstance(part, str) else _field(part, "type")
        if not isinstance(kind, str):
            raise InvalidInputError("content: each part must be a string or have a type")
        if kind in _TEXT_PARTS:
            text = part if isinstance(part, str) else _field(part, "refusal" if kind == "refusal" else "text")
            if not isinstance(text, str):
                raise InvalidInputError("content: a text part has no text")
            texts.append(text)
    return "\n".join(texts)


def _field(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _kind(value: object) -> str:
    return type(value).__name__
