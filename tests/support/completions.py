"""The rules and the replies of OpenAI's Chat Completions, which `Endpoint` and `ChatMock` share."""

import json
import re

from tests.support.refusals import refusal_of, require
from tests.support.services import MODEL

CHAT_PATH = "/v1/chat/completions"
CHAT_ROLES = ("system", "developer", "user", "assistant", "tool")
CHAT_PARTS = ("text", "image_url", "input_audio", "file", "refusal")

_PLAIN_FIELDS = {"model", "messages", "response_format", "temperature", "max_completion_tokens", "seed"}
_TYPES = {"string", "number", "boolean", "integer", "object", "array", "null"}
_UNSUPPORTED = {"allOf", "oneOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas"}


def check_parts(content, allowed: tuple[str, ...], path: str) -> None:
    require(isinstance(content, str | list), "content", f"Invalid value for '{path}': expected a string.")
    for part in content if isinstance(content, list) else []:
        require(part["type"] in allowed, "part_type", f"Invalid value in '{path}': '{part['type']}'.")


def check_messages(body: dict) -> None:
    require(body["messages"], "empty_array", "Invalid 'messages': empty array.")
    waiting = set()
    unanswered = "An assistant message with 'tool_calls' must be followed by tool messages for each id"
    for index, message in enumerate(body["messages"]):
        path, role, calls = f"messages[{index}]", message["role"], message.get("tool_calls")
        require(role in CHAT_ROLES, "role", f"Invalid value for '{path}.role': '{role}'.")
        require(calls != [], "empty_array", f"Invalid '{path}.tool_calls': empty array.")
        if message.get("content") is not None or not (role == "assistant" and calls):
            check_parts(message.get("content"), CHAT_PARTS, f"{path}.content")
        if role == "tool":
            require(
                message["tool_call_id"] in waiting,
                "result_without_call",
                f"{path}: a 'tool' message must respond to a preceding message with 'tool_calls'.",
            )
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, "call_without_result", f"{unanswered}: {sorted(waiting)}")
        for call in calls or []:
            tool = call[call["type"]]
            arguments = tool["arguments" if call["type"] == "function" else "input"]
            require(tool["name"] and isinstance(arguments, str), "shape", f"Invalid '{path}.tool_calls'.")
            require(call["id"] not in waiting, "duplicate_id", f"{path}: duplicate id {call['id']}.")
            waiting.add(call["id"])
    require(not waiting, "call_without_result", f"{unanswered}: {sorted(waiting)}")


def plain_breaches(request):
    """What is wrong with a request of memdesk's own, which has no tools and so is held to fewer fields."""
    if unknown := request.keys() - _PLAIN_FIELDS:
        yield f"Unrecognized request argument supplied: {sorted(unknown)}"
    if refusal := refusal_of(check_messages, request):
        yield refusal.message
    elif any(message.get("content") is None for message in request["messages"]):
        yield "a message needs content"
    yield from format_breaches(request)


def format_breaches(request):
    form = request.get("response_format", {"type": "text"})
    if form.get("type") == "json_schema":
        given = form.get("json_schema", {})
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", given.get("name", "")):
            yield "json_schema needs a name"
        if given.get("strict"):
            if given.get("schema", {}).get("type") != "object" or "anyOf" in given["schema"]:
                yield "the root must be an object"
            yield from _strict_breaches(given.get("schema", {}))
    elif form.get("type") == "json_object" and "json" not in str(request.get("messages")).lower():
        yield "messages must contain the word json"
    elif form.get("type") not in ("text", "json_object"):
        yield "response_format has an unknown type"


def _strict_breaches(schema):
    kinds = schema.get("type", [])
    kinds = {kinds} if isinstance(kinds, str) else set(kinds)
    if not (kinds or "anyOf" in schema) or kinds - _TYPES or schema.keys() & _UNSUPPORTED:
        yield "the schema has an unsupported type or keyword"
    properties = schema.get("properties", {})
    if "object" in kinds and schema.get("additionalProperties") is not False:
        yield "additionalProperties must be false"
    if "object" in kinds and set(schema.get("required", ())) != properties.keys():
        yield "every property must be required"
    if "array" in kinds and "items" not in schema:
        yield "an array needs items"
    items = [schema["items"]] if "items" in schema else []
    for inner in (*properties.values(), *items, *schema.get("anyOf", ())):
        yield from _strict_breaches(inner)


def fact(text, sources=(), replaces=None, valid_from=None):
    return {"text": text, "sources": list(sources), "replaces": replaces, "valid_from": valid_from}


def completion(content, finish_reason="stop"):
    """`content` is a text, None, or a list of facts."""
    text = json.dumps({"facts": content}) if isinstance(content, list) else content
    return completion_of({"role": "assistant", "content": text}, finish_reason)


def completion_of(message, finish_reason):
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": MODEL,
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }
