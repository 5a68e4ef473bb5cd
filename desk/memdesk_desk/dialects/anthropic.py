"""The dialect of Anthropic's Messages API. It does no I/O."""

from collections.abc import Collection, Sequence

from memdesk_desk import message
from memdesk_desk.message import SERVER_CALLS, Json, ToolCall, field, is_server_result, parts_of

_BLOCKS = {"tool_use", "tool_result", "thinking", "redacted_thinking", *SERVER_CALLS}
_REPLY_ONLY = {"stop_reason", "stop_sequence", "usage"}
_SYSTEM = ("system", "developer")


def tool(function: Json) -> Json:
    return message.without(function, "parameters") | {"input_schema": function["parameters"]}


def read_call(call: object) -> ToolCall | None:
    if field(call, "type") != "tool_use":
        return None
    return ToolCall(field(call, "id"), field(call, "name"), field(call, "input"))


def answer(call_id: str, content: str) -> Json:
    return message.answer(call_id, content, blocks=True)


def owns(body: Json) -> bool:
    return _is_reply(body) or any(
        part["type"] in _BLOCKS or is_server_result(part) for part in parts_of(body)
    )


def accepted(body: Json) -> Json:
    kept = {"role": body["role"], "content": body.get("content")} if _is_reply(body) else body
    if body["role"] != "assistant" or not parts_of(body):
        return kept
    blocks = [
        {name: value for name, value in block.items() if value is not None and name != "parsed_output"}
        if block["type"] in ("text", "tool_use", *SERVER_CALLS)
        else block
        for block in body["content"]
        if block["type"] != "text" or block["text"].strip()
    ]
    return kept | {"content": blocks}


def sent(prompt: list[Json]) -> list[Json]:
    """The prompt as the API takes it, without empty assistant messages, which it refuses.

    A system message in mid-chat must follow the user's turn and come before the assistant's, so it moves to
    the next such place, or to the top if there is none.
    """
    start = _leading(prompt)
    chat: list[Json] = []
    waiting: list[Json] = []
    for body in prompt[start:]:
        if body["role"] in _SYSTEM:
            waiting.append(body | {"role": "system"})
        elif body["role"] != "assistant" or body.get("content") or body.get("tool_calls"):
            if waiting and body["role"] == "assistant" and chat and chat[-1]["role"] != "assistant":
                chat, waiting = chat + waiting, []
            chat.append(body)
    if chat and chat[-1]["role"] != "assistant":
        return prompt[:start] + chat + waiting
    return prompt[:start] + waiting + chat


def request(prompt: list[Json], hoist: bool) -> Json:
    """A request's `system` and `messages`. With `hoist`, system messages in mid-chat move to `system`."""
    prompt = sorted(prompt, key=lambda body: body["role"] not in _SYSTEM) if hoist else prompt
    prompt = sent(prompt)
    start = _leading(prompt)
    system = [part for body in prompt[:start] for part in message.as_parts(body["content"])]
    return {"messages": prompt[start:]} | ({"system": system} if system else {})


def paired(prompt: Sequence[Json], open_calls: Collection[str]) -> list[Json]:
    """Turn into text each tool result whose call is missing, and each server call whose result is.

    Calls in `open_calls` stay, as they may still get their results. A message that needs no change is
    returned as the same object.
    """
    calls = {
        part.get("id")
        for body in prompt
        for part in parts_of(body)
        if part["type"] == "tool_use" or part["type"] in SERVER_CALLS
    }
    served = {part.get("tool_use_id") for body in prompt for part in parts_of(body) if is_server_result(part)}

    def mended(part: Json) -> Json:
        if part["type"] in SERVER_CALLS and part.get("id") not in served and part.get("id") not in open_calls:
            return _as_text(part)
        if (part["type"] == "tool_result" or is_server_result(part)) and part["tool_use_id"] not in calls:
            return _as_text(part)
        if (caller := field(part.get("caller"), "tool_id")) and caller not in calls:
            return message.without(part, "caller")
        return part

    def of(body: Json) -> Json:
        if (parts := list(map(mended, parts_of(body)))) == parts_of(body):
            return body
        return body | {"content": sorted(parts, key=lambda part: part["type"] != "tool_result")}

    return list(map(of, prompt))


def _as_text(part: Json) -> Json:
    return {"type": "text", "text": f"[A tool's record, as data] {message.encode(message.in_clear(part))}"}


def _is_reply(body: Json) -> bool:
    return body["role"] == "assistant" and body.get("type") == "message" and bool(body.keys() & _REPLY_ONLY)


def _leading(prompt: Sequence[Json]) -> int:
    return next((at for at, body in enumerate(prompt) if body["role"] not in _SYSTEM), len(prompt))
