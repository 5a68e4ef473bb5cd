"""The dialect of OpenAI's Responses API. It does no I/O.

All that a model says in one turn becomes one assistant message. The API refuses a reasoning item without the
item after it, and a call without its output, and so the desk keeps or evicts them together.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from memdesk_desk import message, thinking
from memdesk_desk.message import CUT, ENCRYPTED_CHARS, ITEMS, Json, ToolCall, field, readable, text_part
from memdesk_desk.quoting import quoted, unquoted

_MEDIA = {
    "input_image": "image",
    "computer_screenshot": "image",
    "input_file": "file",
    "input_audio": "audio",
}
# The calls that the caller answers, each with an item of the same type and "_output".
_CALLS = (
    "function_call", "custom_tool_call", "computer_call", "shell_call", "local_shell_call", "apply_patch_call"
)  # fmt: skip
_OUTPUTS = tuple(f"{kind}_output" for kind in _CALLS)
# The Agents SDK gives this id to the items that it makes from a Chat Completions reply.
_CHAT_ID = "__fake_id__"


class Shown(NamedTuple):
    """A message of a prompt, with the items that it was made from. It is `whole` if it was not cut."""

    body: Json
    items: Sequence[Json]
    whole: bool


def tool(function: Json) -> Json:
    return {"type": "function", **function, "strict": False}


def read_call(call: object) -> ToolCall | None:
    if field(call, "type") != "function_call":
        return None
    return ToolCall(field(call, "call_id"), field(call, "name"), field(call, "arguments"))


def answer(call_id: str, content: str) -> Json:
    return {"type": "function_call_output", "call_id": call_id, "output": content}


def owns(body: Json) -> bool:
    return ITEMS in body


def accepted(body: Json) -> Json:
    return body | {ITEMS: list(map(_accepted_item, body[ITEMS]))}


def sent(prompt: list[Json]) -> list[Json]:
    return items_of([Shown(body, body.get(ITEMS, ()), ITEMS in body and CUT not in body) for body in prompt])


def is_item(given: Json) -> bool:
    """Whether this is an item that no other dialect could have sent. A user's message is not."""
    if "role" not in given:
        return isinstance(given.get("type"), str)
    return (
        given["role"] == "assistant"
        and given.get("type") == "message"
        and "stop_reason" not in given
        and isinstance(parts := given.get("content"), list)
        and all(field(part, "type") in ("output_text", "refusal") for part in parts)
        and (bool(parts) or "status" in given)
    )


def is_message(item: Json) -> bool:
    return item.get("type", "message") == "message" and "content" in item


def is_output(item: Json) -> bool:
    return item.get("type") in _OUTPUTS


def is_call(item: Json) -> bool:
    return item.get("type") in _CALLS


def is_chat_reasoning(item: Json) -> bool:
    """Whether this is reasoning from a Chat Completions reply.

    Such reasoning is plain text, which DeepSeek wants back with every assistant message.
    """
    return item.get("type") == "reasoning" and item.get("id") == _CHAT_ID and not is_bound(item)


def is_bound(item: Json) -> bool:
    """Whether the item is Claude's thinking, as the Agents SDK keeps it, which is bound to its prompt."""
    data = item.get("provider_data")
    return item.get("type") == "reasoning" and bool(
        field(data, "thinking_blocks")
        or (item.get("encrypted_content") and "claude" in str(field(data, "model")).lower())
    )


def body_of(items: Sequence[Json]) -> Json:
    """The desk's message for one output, one message to the model, or all the items of a model's turn."""
    first = items[0]
    if is_output(first):
        id = first.get("call_id") or first.get("id")
        return {"role": "tool", "tool_call_id": id, "content": _content(first.get("output", ""))}
    if not is_from_model(first):
        return {"role": first["role"], "content": _content(first["content"])}
    turn: Json = {"role": "assistant", "content": []}
    for item in items:
        _add_to_turn(turn, item)
    return turn


def is_from_model(item: Json) -> bool:
    return not is_output(item) and not (
        item.get("role") in ("user", "system", "developer") and is_message(item)
    )


def carrying(items: Sequence[Json]) -> Json:
    """The message that `body_of` makes, with the original items in its `ITEMS` field."""
    return body_of(items) | {ITEMS: list(items)}


def as_given(body: Json) -> Json:
    """The item that a message was made from, or for several, a response with them as its output."""
    items = body.get(ITEMS, [body])
    return dict(items[0]) if len(items) == 1 else {"object": "response", "output": items}


def items_of(prompt: Sequence[Shown]) -> list[Json]:
    """The prompt as Responses items. What the desk shows whole is returned as the items that came in."""
    rounds: list[list[Shown]] = []
    for shown in prompt:
        if shown.body["role"] == "tool":
            rounds[-1].append(shown)
        else:
            rounds.append([shown])
    reasoning = next((item for shown in prompt for item in shown.items if is_chat_reasoning(item)), None)
    items: list[Json] = []
    for first, *results in rounds:
        if first.body["role"] != "assistant":
            items += first.items if first.whole else [_message(first)]
        elif first.whole and all(_stays_valid(result, first) for result in results):
            turn = list(first.items)
            # A reply that was cut off may end in reasoning, which the API does not take back alone.
            while turn and turn[-1].get("type") == "reasoning":
                turn.pop()
            items += [*turn, *map(_output, results)]
        else:
            items += _retold(first, results, reasoning)
    return items


def _accepted_item(item: Json) -> Json:
    kept = {
        name: value
        for name, value in item.items()
        if value is not None and name not in ("parsed_arguments", "created_by")
    }
    if is_message(item) and isinstance(item["content"], list):
        kept["content"] = [message.without(part, "parsed") for part in item["content"]]
    return kept


def _add_to_turn(turn: Json, item: Json) -> None:
    kind = item.get("type")
    if is_call(item):
        arguments = item.get("arguments") if kind == "function_call" else _said(item)
        call = message.function_call(item.get("call_id"), item.get("name", kind), str(arguments))
        turn.setdefault("tool_calls", []).append(call)
    elif is_message(item):
        turn["content"] += message.as_parts(_content(item["content"]))
    elif kind == "image_generation_call":
        turn["content"].append({"type": "image"})
    else:
        if kind == "reasoning":
            name = "reasoning_content" if is_chat_reasoning(item) else "reasoning"
            for part in (*(item.get("summary") or ()), *(item.get("content") or ())):
                turn[name] = turn.get(name, "") + _part(part).get("text", "")
            if is_bound(item):
                turn["thinking_blocks"] = thinking.marker([True])
        else:
            turn["content"].append(text_part(f"{kind}: {_said(item)}"))
        if isinstance(cipher := item.get("encrypted_content"), str):
            turn[ENCRYPTED_CHARS] = turn.get(ENCRYPTED_CHARS, 0) + len(cipher)


def _as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _said(item: Json) -> str:
    return _as_text(message.without(item, "type", "call_id", "status", "encrypted_content", "provider_data"))


def _content(content: object) -> str | list[Json]:
    if isinstance(content, str):
        return content
    return [_part(part) for part in (content if isinstance(content, list) else [content])]


def _part(part: object) -> Json:
    # The bytes stay in the item. The desk needs only to know that they take room.
    if isinstance(part, Mapping) and part.get("type") in _MEDIA:
        return {"type": _MEDIA[part["type"]]}
    text = part.get("text") if isinstance(part, Mapping) else part
    return text_part(text if isinstance(text, str) else _as_text(part))


def _with_media(shown: Shown, name: str) -> list[Json] | None:
    """The parts of a cut message or output that still has media, whose bytes are in the item's `name`."""
    parts, given = message.parts_of(shown.body), shown.items[0].get(name) if shown.items else None
    if not isinstance(given, list) or len(given) != len(parts) or not any(map(message.is_media, parts)):
        return None
    return [
        whole if message.is_media(part) else {"type": "input_text", "text": readable({"content": [part]})}
        for part, whole in zip(parts, given, strict=True)
    ]


def _message(shown: Shown) -> Json:
    """A user or system message as an item. Parts in the desk's own format are turned into text."""
    body = shown.body
    if content := _with_media(shown, "content"):
        return {"role": body["role"], "content": content}
    if any(part["type"] in ("text", "image", "file", "audio") for part in message.parts_of(body)):
        kept = [part for part in body["content"] if part["type"].startswith("input_")]
        if not kept:
            return {"role": body["role"], "content": readable(body)}
        parts = [
            part if part in kept else {"type": "input_text", "text": readable({"content": [part]})}
            for part in body["content"]
        ]
        return body | {"content": parts}
    return body


def _stays_valid(result: Shown, turn: Shown) -> bool:
    """Whether a result can be sent as its call's output. Text can replace a string, but no screenshot."""
    if not result.items:
        return result.body["tool_call_id"] in _functions(turn)
    item = result.items[0]
    textual = item["type"] in ("function_call_output", "custom_tool_call_output", "shell_call_output")
    return result.whole or textual or isinstance(item.get("output"), str)


def _output(result: Shown) -> Json:
    if not result.items:
        return answer(result.body["tool_call_id"], readable(result.body))
    item, text = result.items[0], readable(result.body)
    if result.whole:
        return item
    if item["type"] == "shell_call_output" and isinstance(runs := item.get("output"), list) and runs:
        return item | {"output": [{"stdout": text, "stderr": "", "outcome": field(runs[-1], "outcome")}]}
    return item | {"output": _with_media(result, "output") or text}


def _functions(turn: Shown) -> dict[str, Json]:
    if not turn.items:
        return {
            call["id"]: {"type": "function_call", "call_id": call["id"], "name": call["function"].get("name")}
            for call in turn.body.get("tool_calls", ())
            if isinstance(call.get("function"), dict)
        }
    return {item["call_id"]: item for item in turn.items if item.get("type") == "function_call"}


def _retold(turn: Shown, results: Sequence[Shown], reasoning: Json | None) -> Iterator[Json]:
    """Rewrite a turn and its results, after a cut, as a plain message and plain function calls.

    They have no item ids, so the API does not ask for the reasoning items that are left out. Reasoning that
    came from a Chat Completions reply stays, in an item shaped like the argument `reasoning`.
    """
    functions, calls = _functions(turn), turn.body.get("tool_calls", ())
    text = readable(turn.body | {"tool_calls": [call for call in calls if call["id"] not in functions]})
    said: Json = {"role": "assistant", "content": text}
    if thought := turn.body.get("reasoning_content"):
        like = next(filter(is_chat_reasoning, turn.items), reasoning) or {"type": "reasoning", "id": _CHAT_ID}
        summary = {"summary": [{"type": "summary_text", "text": thought}]}
        if not like.get("summary") and like.get("content"):
            yield like | {"content": [{"type": "reasoning_text", "text": thought}]}
        else:
            yield message.without(like, "content") | summary
        # The SDK joins reasoning and calls only to a message in the shape of an output.
        part = {"type": "output_text", "text": text, "annotations": []}
        said |= {"type": "message", "id": _CHAT_ID, "status": "completed", "content": [part]}
    if text:
        yield said
    for call in calls:
        if item := functions.get(call["id"]):
            yield message.without(item, "id") | {"arguments": call["function"].get("arguments")}
    yield from (_output(result) for result in results if result.body["tool_call_id"] in functions)
    # Other outputs are valid only after their own calls, which are now text, so they become text too. They
    # are sent as the user's, because the input may not end with the assistant's words.
    if others := [
        unquoted(readable(each.body)) for each in results if each.body["tool_call_id"] not in functions
    ]:
        yield {"role": "user", "content": quoted("\n".join(others))}
