"""Checks and reads chat messages, in the form in which a desk keeps them. It does no I/O."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import from_json

from memdesk_desk.cutting import well_formed
from memdesk_desk.state import Role
from memdesk_store.errors import InvalidInputError
from memdesk_store.limits import MAX_DESK_ITEM_BYTES, MAX_MESSAGE_DEPTH

Json = dict[str, Any]

NO_RESULT = "[No result was recorded for this call.]"
# The turn that stands for an evicted one, between two messages of the same role.
ARCHIVED = "[archived]"
# Two fields of a message that was made from Responses items. ITEMS holds the items, which are what is sent,
# unless CUT marks the message as shortened.
ITEMS, CUT = "responses_items", "responses_cut"
# A field with the length of ciphertext that must be counted, though the desk does not hold it.
ENCRYPTED_CHARS = "encrypted_chars"
# Placeholders for reasoning that an adapter keeps. A cut leaves a SEALED part as it is, and empties a THOUGHT
# part, which the adapter then leaves out. THOUGHTS is a field for reasoning that is outside the content.
# SEALED_CHARS is like ENCRYPTED_CHARS, for the ciphertext that a cut leaves in.
SEALED, THOUGHT, THOUGHTS, SEALED_CHARS = "sealed", "thought", "thoughts", "sealed_chars"
# A field of a leading system message that is not to be joined to the others.
APART = "apart"
SERVER_CALLS = ("server_tool_use", "mcp_tool_use")

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "result",
}
_MEDIA = {"image", "image_url", "input_image", "input_audio", "audio", "file", "input_file", "document"}
TEXT_TYPES = {"text", "input_text", "output_text"}


_UNSAID = {"role", "content", "tool_calls", ITEMS, CUT, ENCRYPTED_CHARS, SEALED_CHARS, APART}
# Ciphertext costs what the text in it costs. Base64 has 3 bytes in 4 characters, and a token about 4 bytes.
_ENCRYPTED_CHARS_A_TOKEN = 5


class Message(NamedTuple):
    """A chat message that has been checked. `json` is what to send, and `original` what was given.

    `calls` are pairs of id and tool name, and `answers` are the ids of the calls that it answers. `from_user`
    also holds for a result that has a user's words in it. `blocks` means Anthropic's tool blocks.
    """

    body: Json
    json: str
    digest: str
    role: Role
    calls: tuple[tuple[str, str], ...]
    answers: tuple[str, ...]
    from_user: bool
    blocks: bool
    original: str
    dialect: str = "openai"


class ToolCall(NamedTuple):
    """A call as the model made it, not yet checked."""

    id: object
    name: object
    arguments: object

    @property
    def arguments_json(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments, default=str)


def dumped(given: object) -> Any:
    """An SDK's object as that SDK would send it."""
    if not isinstance(given, BaseModel):
        raise TypeError(f"Object of type {type(given).__name__} is not JSON serializable")
    exclude = getattr(given, "__api_exclude__", None)
    return given.model_dump(mode="json", exclude_unset=True, by_alias=True, exclude=exclude, warnings=False)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=dumped)


def encode(body: object) -> str:
    return _ENCODER.encode(body)


def plain(body: Mapping[str, Any]) -> Json:
    """A copy with dicts in place of any SDK objects."""
    return dict(json.loads(encode(dict(body))))


def field(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def without(holder: Json, *names: str) -> Json:
    return {name: value for name, value in holder.items() if name not in names}


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def function_call(id: object, name: object, arguments: str) -> Json:
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def parts_of(body: Json) -> list[Json]:
    return content if isinstance(content := body.get("content"), list) else []


def as_parts(content: str | list[Json], kind: str = "text") -> list[Json]:
    if not isinstance(content, str):
        return content
    return [{"type": kind, "text": content}] if content else []


def is_server_result(part: Json) -> bool:
    return bool(part["type"].endswith("_tool_result")) and isinstance(part.get("tool_use_id"), str)


def parse(given: object, position: int) -> Message:
    with reading(position):
        return _parse(given)


@contextmanager
def reading(position: int) -> Iterator[None]:
    """Turn an error in reading a message into an InvalidInputError that gives the message's position."""
    try:
        yield
    except InvalidInputError:
        raise
    except (TypeError, ValueError, AttributeError, RecursionError) as error:
        if isinstance(error, RecursionError) or str(error).startswith("recursion limit exceeded"):
            raise InvalidInputError(
                f"Message {position} is nested more than {MAX_MESSAGE_DEPTH} levels deep."
            ) from None
        raise InvalidInputError(f"Message {position} is malformed: {error}") from None


def _parse(given: object) -> Message:
    if not isinstance(given, Mapping):
        raise TypeError(f"it must be a dict, not {type(given).__name__}")
    text = well_formed(encode(dict(given)))
    if len(text) > MAX_DESK_ITEM_BYTES or len(text.encode()) > MAX_DESK_ITEM_BYTES:
        raise ValueError(f"it is over the limit of {MAX_DESK_ITEM_BYTES:,} bytes")
    # It is decoded inside a list, as in a prompt, so that a message nested too deeply is refused now and does
    # not break every later prompt.
    (body,) = from_json(f"[{text}]")
    role = _ROLES.get(body["role"]) if isinstance(body.get("role"), str) else None
    if role is None:
        raise ValueError(f"its role must be one of {', '.join(_ROLES)}")
    if body.get("content") is None and role not in ("assistant", "result"):
        raise ValueError("it has no content")
    parts = _checked_parts(body.get("content"))
    uses = [part for part in parts if part["type"] == "tool_use"]
    results = [part for part in parts if part["type"] == "tool_result"]
    tool_calls = body.get("tool_calls") or []
    if not isinstance(tool_calls, list) or not all(isinstance(call, dict) for call in tool_calls):
        raise TypeError("tool_calls must be a list of dicts")
    if (uses or tool_calls) and role != "assistant":
        raise ValueError("only an assistant message may call tools")
    if results and role != "user":
        raise ValueError("only a user message may hold tool_result blocks")
    for result in results:
        _checked_parts(result.get("content"))
    calls = tuple((_id(call, "id", "a tool call"), _tool_name(call)) for call in uses + tool_calls)
    answers = tuple(_id(result, "tool_use_id", "a tool_result block") for result in results)
    if role == "result":
        answers = (_id(body, "tool_call_id", "a tool message"),)
    from_user = role == "user" and (not results or len(parts) > len(results))
    digest = blake2b(json.dumps(body, sort_keys=True).encode(), digest_size=12).hexdigest()
    role = "result" if answers else role
    return Message(body, text, digest, role, calls, answers, from_user, bool(uses or results), text)


def _checked_parts(content: object) -> list[Json]:
    if content is None or isinstance(content, str):
        return []
    if not isinstance(content, list):
        raise TypeError(f"content must be a string, a list of parts or null, not {type(content).__name__}")
    for part in content:
        if not isinstance(part, dict) or not isinstance(part.get("type"), str):
            raise TypeError("each part of its content must be a dict with a type")
        if part["type"] in TEXT_TYPES and not isinstance(part.get("text"), str):
            raise TypeError("a text part has no text")
        if part["type"] == "tool_result" and isinstance(part.get("content"), list):
            _checked_parts(part["content"])
    return content


def _id(holder: Json, name: str, what: str) -> str:
    # Some servers give every call an empty id.
    if not isinstance(value := holder.get(name), str):
        raise ValueError(f"{what} has no {name}")
    return value


def function_of(call: Json) -> Json:
    inner = call.get("function") or call.get("custom")
    return inner if isinstance(inner, dict) else call


def _tool_name(call: Json) -> str:
    return str(function_of(call).get("name", "tool"))


def _leaves(content: object) -> Iterator[str | Json]:
    """Each text, and each part that is neither text nor a container of parts."""
    if isinstance(content, str):
        yield content
    for part in content if isinstance(content, list) else ():
        if part["type"] == "tool_result":
            yield from _leaves(part.get("content"))
        else:
            yield part["text"] if part["type"] in TEXT_TYPES else part


def is_media(part: Json) -> bool:
    # A document given as text costs what its text costs.
    source = part.get("source")
    return part["type"] in _MEDIA and not (
        isinstance(source, dict) and source.get("type") in ("text", "content")
    )


def media_count(body: Json) -> int:
    return sum(isinstance(leaf, dict) and is_media(leaf) for leaf in _leaves(body.get("content")))


def _is_encrypted(holder: Json, name: str) -> bool:
    kind = holder.get("type")
    return isinstance(holder[name], str) and (
        name.startswith("encrypted_")
        or name in ("signature", "thought_signature")
        or (name == "data" and kind in ("redacted_thinking", "reasoning.encrypted"))
    )


def _ciphers(value: object, found: list[str]) -> Any:
    """The value without its ciphertexts, which go to `found`. The input that a model gave a call stays."""
    if isinstance(value, list):
        return [_ciphers(each, found) for each in value]
    if not isinstance(value, dict):
        return value
    found += [each for name, each in value.items() if _is_encrypted(value, name)]
    return {
        name: each if name in ("input", ITEMS) else _ciphers(each, found)
        for name, each in value.items()
        if not _is_encrypted(value, name)
    }


def in_clear(value: object) -> Any:
    """The value without its ciphertexts."""
    return _ciphers(value, [])


def encrypted_chars(value: object) -> int:
    found: list[str] = []
    _ciphers(value, found)
    return sum(map(len, found))


def encrypted_tokens(body: Json) -> int:
    if body["role"] != "assistant":
        return 0
    elsewhere = sum(max(n, 0) for n in map(body.get, (ENCRYPTED_CHARS, SEALED_CHARS)) if isinstance(n, int))
    nested = [each for name, each in body.items() if name != ITEMS and isinstance(each, list | dict)]
    return (elsewhere + encrypted_chars(nested)) // _ENCRYPTED_CHARS_A_TOKEN


def may_need_stand_in(body: Json) -> bool:
    """Whether an eviction can leave this message next to one of its role. Calls and results are safe."""
    return (
        body["role"] in ("user", "assistant")
        and not body.get("tool_calls")
        and not any(part["type"] in ("tool_use", "tool_result") for part in parts_of(body))
    )


def readable(body: Json) -> str:
    """What the message says, word for word. For a plain one, such as a tool result, exactly its content."""
    lines = [
        leaf if isinstance(leaf, str) else f"[{leaf['type']}]" if is_media(leaf) else encode(in_clear(leaf))
        for leaf in _leaves(body.get("content"))
    ]
    for call in body.get("tool_calls") or ():
        arguments = function_of(call).get("arguments", function_of(call).get("input"))
        lines.append(f"{_tool_name(call)}({arguments if isinstance(arguments, str) else encode(call)})")
    return "\n".join(lines)


def rendered(body: Json) -> str:
    """The message as text to be counted. It has all that the message holds but media and ciphertext."""
    rest = {name: value for name, value in body.items() if name not in _UNSAID and value}
    parts = parts_of(body)
    ids = [call["id"] for call in body.get("tool_calls") or ()]
    ids += [part["tool_use_id"] for part in parts if part["type"] == "tool_result"]
    ids += [rest.pop(name) for name in ("name", "tool_call_id") if isinstance(rest.get(name), str)]
    return f"{' '.join([body['role'], *ids])}: {readable(body)}{' ' + encode(in_clear(rest)) if rest else ''}"


def answer(call_id: str, content: str, blocks: bool) -> Json:
    """A message that answers one call."""
    if blocks:
        return {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": call_id, "content": content}],
        }
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def as_one(results: list[Json]) -> Json:
    """Join results into one message, as Anthropic wants them all in the next one, before other parts."""
    parts = [part for result in results for part in result["content"]]
    return results[0] | {"content": sorted(parts, key=lambda part: part["type"] != "tool_result")}
