"""The dialect of OpenAI's Chat Completions, which most other servers speak too. It does no I/O."""

from memdesk_desk import message
from memdesk_desk.message import Json, ToolCall, field

_REPLY_ONLY = ("annotations", "parsed")
_NOT_IF_EMPTY = ("tool_calls", "function_call", "audio")


def tool(function: Json) -> Json:
    return {"type": "function", "function": function}


def read_call(call: object) -> ToolCall | None:
    """Read a Chat Completions tool call, or one of LangChain's, which is answered in this dialect too."""
    if field(call, "type") == "tool_call":
        return ToolCall(field(call, "id"), field(call, "name"), field(call, "args"))
    if (function := field(call, "function")) is None:
        return None
    return ToolCall(field(call, "id"), field(function, "name"), field(function, "arguments"))


def answer(call_id: str, content: str) -> Json:
    return message.answer(call_id, content, blocks=False)


def owns(body: Json) -> bool:
    return True


def accepted(body: Json) -> Json:
    if body["role"] == "tool" and body.get("content") is None:
        return body | {"content": ""}
    if body["role"] != "assistant":
        return body
    kept = {
        name: value
        for name, value in body.items()
        if name not in _REPLY_ONLY and (value or name not in _NOT_IF_EMPTY)
    }
    if isinstance(audio := kept.get("audio"), dict):
        kept["audio"] = {"id": audio.get("id")}
    if "tool_calls" in kept:
        kept["tool_calls"] = list(map(_accepted_call, kept["tool_calls"]))
    elif kept.get("content") is None and not kept.keys() & _NOT_IF_EMPTY:
        kept["content"] = kept.get("refusal") or ""
    return kept


def sent(prompt: list[Json]) -> list[Json]:
    return prompt


def _accepted_call(call: Json) -> Json:
    kept = message.without(call, "index")
    if isinstance(function := call.get("function"), dict):
        kept["function"] = message.without(function, "parsed_arguments")
    return kept
