"""Converts LangChain's messages to the desk's form and back. It does no I/O.

A message that the desk shows whole is sent as the very object that came in, so no provider's field is lost.
"""

import json
from collections.abc import Sequence
from itertools import compress
from typing import Any

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)

from memdesk import InvalidInputError
from memdesk._api.remembering.blocks import GAP
from memdesk._api.remembering.turns import HistoryMessage, entry
from memdesk._api.window import Json, Shown, as_text
from memdesk_desk import thinking
from memdesk_desk.dialects import anthropic
from memdesk_desk.message import (
    ENCRYPTED_CHARS,
    SEALED,
    SEALED_CHARS,
    SERVER_CALLS,
    THOUGHT,
    THOUGHTS,
    encrypted_chars,
    function_call,
    in_clear,
    is_server_result,
    text_part,
    without,
)

_MEDIA = {"image", "image_url", "input_image", "audio", "input_audio", "video", "media", "file", "input_file"}
# The types of content block that repeat a tool call of their message, each with the field for its arguments.
_CALLS = {"tool_use": "input", "tool_call": "args", "function_call": "arguments", "invalid_tool_call": "args"}
_THINKING = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")
_RAW_CALLS = ("tool_calls", "function_call")
_ROLES = {"system": "system", "human": "user", "ai": "assistant", "AIMessageChunk": "assistant"}


def to_desk(message: AnyMessage) -> Json:
    content = message.content
    body: Json = {
        "content": content
        if isinstance(content, str)
        else [_part(block, message) for block in _blocks(message)]
    }
    if isinstance(message, ToolMessage):
        return body | {"role": "tool", "tool_call_id": message.tool_call_id}
    role = _ROLES.get(message.type) or getattr(message, "role", None)
    if role not in ("system", "developer", "user", "assistant"):
        raise InvalidInputError(
            f"A desk takes no {type(message).__name__} with the role {role or message.type}."
        )
    body["role"] = role
    if message.name:
        body["name"] = message.name
    if isinstance(message, AIMessage):
        calls = [function_call(c["id"], c["name"], as_text(c["args"])) for c in message.tool_calls]
        calls += [
            function_call(c["id"], c["name"], c["args"] or "") for c in message.invalid_tool_calls if c["id"]
        ]
        if calls:
            body["tool_calls"] = calls
        # Some providers want their reasoning sent back, and it takes room.
        if reasoning := {
            name: each for name, each in message.additional_kwargs.items() if "reasoning" in name
        }:
            body[THOUGHTS] = as_text(in_clear(reasoning))
        bound = [_is_bound(block, message) for block in content] if isinstance(content, list) else []
        if sealed := encrypted_chars([reasoning, *compress(content, bound)]):
            body[SEALED_CHARS] = sealed
        if chars := encrypted_chars([content, reasoning]) - sealed:
            body[ENCRYPTED_CHARS] = chars
        if "reasoning_content" in reasoning:
            body["reasoning_content"] = "-"
        if any(bound) or message.additional_kwargs.get("thinking_blocks"):
            body["thinking_blocks"] = thinking.marker(bound)
    return body


def to_entry(message: BaseMessage) -> HistoryMessage:
    from_user = message.type == "human" or getattr(message, "role", None) == "user"
    # LangChain's summary of a history has the user's role, and so may Anthropic's tool results.
    if message.additional_kwargs.get("lc_source") == "summarization" or any(
        isinstance(block, dict) and block.get("type") == "tool_result"
        for block in (message.content if isinstance(message.content, list) else ())
    ):
        return entry(None, False)
    return entry(message, from_user, getattr(message, "tool_call_id", None), message.id)


def from_desk(prompt: Sequence[Shown[AnyMessage]], history: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Turn the desk's prompt back into LangChain's messages.

    A tool that runs at the provider has a call block and a result block. If the history has both and the
    prompt has only one, that one is turned into text.
    """
    messages = [each for each in map(_message, prompt) if each is not None]
    served = [block for each in history for block in _typed_blocks(each) if is_server_result(block)]
    if not served:
        return messages
    calls = {b.get("id") for each in history for b in _typed_blocks(each) if b["type"] in SERVER_CALLS}
    open_calls = {str(id) for id in calls - {block["tool_use_id"] for block in served}}
    bodies = [{"content": _typed_blocks(each)} for each in messages]
    return [
        each if new is body else each.model_copy(update=new)
        for each, body, new in zip(messages, bodies, anthropic.paired(bodies, open_calls), strict=True)
    ]


def _typed_blocks(message: AnyMessage) -> list[Json]:
    if not isinstance(message, AIMessage) or isinstance(message.content, str):
        return []
    return [text_part(b) if isinstance(b, str) else {"type": "text"} | b for b in message.content]


def _is_bound(block: str | Json, message: AnyMessage) -> bool:
    """Whether the block is Claude's thinking, which is valid only after the prompt that produced it.

    It may be in Anthropic's, Bedrock's or LangChain's standard form. Gemini's thinking has no such condition.
    """
    if not isinstance(block, dict) or message.response_metadata.get("model_provider") == "google_genai":
        return False
    if block.get("type") == "non_standard":
        return _is_bound(block.get("value", ""), message)
    holders = (block, block.get("extras"), block.get("reasoning_content"))
    signed = any(isinstance(holder, dict) and holder.get("signature") for holder in holders)
    return block.get("type") == "redacted_thinking" or (block.get("type") in _THINKING and signed)


def _message(shown: Shown[AnyMessage]) -> AnyMessage | None:
    message = _as_shown(shown)
    if shown.stale or (isinstance(message, AIMessage) and shown.body != shown.given and not message.content):
        content = message.content
        kept = content if isinstance(content, str) else [b for b in content if not _is_bound(b, message)]
        if not kept and not shown.body.get("tool_calls"):
            return None
        extra = without(message.additional_kwargs, "thinking_blocks")
        return message.model_copy(update={"content": kept, "additional_kwargs": extra})
    if not shown.block:
        return message
    lead, words = shown.block + GAP, message.content
    return message.model_copy(
        update={"content": lead + words if isinstance(words, str) else [text_part(lead), *words]}
    )


def _as_shown(shown: Shown[AnyMessage]) -> AnyMessage:
    body, given, source = shown.body, shown.given, shown.source
    if source is None or given is None:
        if body["role"] == "tool":
            return ToolMessage(body["content"], tool_call_id=body["tool_call_id"], status="error")
        if body["role"] == "assistant":
            return AIMessage(body["content"], additional_kwargs=without(body, "role", "content"))
        return (SystemMessage if body["role"] == "system" else HumanMessage)(body["content"])
    if body == given:
        return source
    if body["role"] in ("system", "developer"):
        return _joined(source, body["content"])
    cut = {
        call["id"]: json.loads(call["function"]["arguments"])
        for call, whole in zip(body.get("tool_calls", ()), given.get("tool_calls", ()), strict=True)
        if call != whole
    }
    changes: Json = {"content": body["content"]}
    if isinstance(body["content"], list):
        parts = iter(body["content"])
        blocks = [
            _call_block(block, cut) if _is_call(block, source) else _block(block, next(parts))
            for block in source.content
        ]
        changes["content"] = [_without_item_id(block) for block in blocks if block is not None]
    extra = without(source.additional_kwargs, *(() if "thinking_blocks" in body else ["thinking_blocks"]))
    if THOUGHTS in given and THOUGHTS not in body:
        extra = {name: each for name, each in extra.items() if "reasoning" not in name}
        extra |= {"reasoning_content": "-"} if "reasoning_content" in body else {}
    changes["additional_kwargs"] = without(extra, *_RAW_CALLS) if cut else extra
    if cut and isinstance(source, AIMessage):
        changes |= {
            "tool_calls": [{**call, "args": cut.get(call["id"], call["args"])} for call in source.tool_calls],
            "invalid_tool_calls": [
                {**call, "args": as_text(cut[call["id"]])} if call["id"] in cut else call
                for call in source.invalid_tool_calls
            ],
        }
    return source.model_copy(update=changes)


def _joined(system: AnyMessage, content: str | list[Json]) -> AnyMessage:
    """The first system message, with the joined content of all of them.

    Its own blocks keep fields such as `cache_control`.
    """
    if isinstance(system.content, list) and isinstance(content, list):
        return system.model_copy(update={"content": [*system.content, *content[len(system.content) :]]})
    return system.model_copy(update={"content": content})


def _blocks(message: AnyMessage) -> list[str | Json]:
    return [block for block in message.content if not _is_call(block, message)]


def _call_id(block: Json) -> Any:
    return block.get("call_id") or block.get("id")


def _is_call(block: str | Json, message: AnyMessage) -> bool:
    return (
        isinstance(block, dict)
        and isinstance(message, AIMessage)
        and block.get("type") in _CALLS
        and any(call["id"] == _call_id(block) for call in (*message.tool_calls, *message.invalid_tool_calls))
    )


def _block(block: str | Json, part: Json) -> str | Json | None:
    """What to send for one block of a message that the desk shortened, or None to leave the block out.

    The blocks of a provider's own tools are valid only in pairs, so all of them become text.
    """
    if part["type"] == THOUGHT:
        return None
    if part["type"] != "text":
        return block
    if isinstance(block, dict) and isinstance(block.get("text"), str):
        return block | {"text": part["text"]}
    return part


def _without_item_id(block: str | Json) -> str | Json:
    """Drop OpenAI's item id. OpenAI refuses an id without its reasoning, which a shortened turn omits."""
    if isinstance(block, str):
        return block
    if block.get("type") in ("text", "function_call"):
        return without(block, "id")
    if "item_id" in (block.get("extras") or {}):
        return block | {"extras": without(block["extras"], "item_id")}
    return block


def _call_block(block: Any, cut: Json) -> Any:
    if (arguments := cut.get(_call_id(block))) is None:
        return block
    field = _CALLS[block["type"]]
    rest = {name: each for name, each in block.items() if name != "partial_json"}
    return rest | {field: as_text(arguments) if isinstance(block.get(field), str) else arguments}


def _part(block: str | Json, message: AnyMessage) -> Json:
    if isinstance(block, str):
        return text_part(block)
    kind, source = block.get("type"), block.get("source")
    if isinstance(block.get("text"), str):
        return text_part(block["text"])
    # The bytes stay in the graph's state. The desk needs only to know that they take room.
    if kind in _MEDIA or (
        kind == "document" and isinstance(source, dict) and source.get("type") not in ("text", "content")
    ):
        return {"type": "image" if "image" in kind else "file"}
    if kind in _THINKING or _is_bound(block, message):
        return {"type": SEALED if _is_bound(block, message) else THOUGHT, "block": as_text(in_clear(block))}
    return text_part(as_text(in_clear(block)))
