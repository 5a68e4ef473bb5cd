"""Makes a chat message smaller, in ways that leave it valid. It does no I/O."""

from collections.abc import Callable
from itertools import count

from memdesk_desk import thinking
from memdesk_desk.message import (
    CUT,
    ENCRYPTED_CHARS,
    ITEMS,
    SEALED,
    SEALED_CHARS,
    SERVER_CALLS,
    TEXT_TYPES,
    THOUGHT,
    THOUGHTS,
    Json,
    encode,
    function_of,
    is_media,
    is_server_result,
    parts_of,
    readable,
    text_part,
    without,
)


def stubbed(body: Json, pointer: str) -> Json:
    """A result with its pointer in place of what the tools returned."""
    if body["role"] == "tool":
        return _marked_cut(body | {"content": pointer})
    parts = [
        part | {"content": pointer} if part["type"] == "tool_result" else part for part in body["content"]
    ]
    return body | {"content": parts}


def piece_count(body: Json) -> int:
    """How many texts `shortened` cuts."""
    if isinstance(body.get("content"), list):
        texts = sum(_may_be_cut(part) and not is_media(part) for part in body["content"])
    else:
        texts = 1
    return max(1, texts + len(body.get("tool_calls") or ()) + sum("reasoning" in name for name in body))


def has_fixed_parts(body: Json) -> bool:
    """Whether it holds a part that the desk does not know, and so may not cut."""
    return any(not _may_be_cut(part) and part["type"] != THOUGHT for part in parts_of(body))


def without_thinking(body: Json) -> Json:
    """The message without its thinking. Signed thinking may not be cut, but it may be left out whole."""
    bare = without(thinking.removed(body), THOUGHTS, SEALED_CHARS)
    if parts := parts_of(bare):
        bare["content"] = [{"type": THOUGHT} if part["type"] in (SEALED, THOUGHT) else part for part in parts]
    return bare


def shortened(body: Json, cut: Callable[[str], str], media: int = 0) -> Json:
    """The message with each text cut, and with only its first `media` images and files.

    It is still valid: calls keep their ids, and arguments stay JSON.
    """
    places = count()

    def stays(part: Json) -> bool:
        return is_media(part) and next(places) < media

    def part_of(part: Json) -> Json:
        kind = part["type"]
        if stays(part):
            return part
        if kind == "tool_result":
            kept = [each for each in parts_of(part) if stays(each)]
            rest = [each for each in parts_of(part) if not any(each is other for other in kept)]
            text = cut(readable({"content": rest if kept else part.get("content")}))
            return part | {"content": kept + [text_part(text)] * bool(text.strip()) if kept else text}
        if kind in ("tool_use", *SERVER_CALLS):
            whole = encode(part.get("input"))
            return part if cut(whole) == whole else part | {"input": {"preview": cut(whole)}}
        if kind in TEXT_TYPES:
            # A citation points into a search result or a document, which may be cut too.
            return without(part, "citations") | {"text": cut(part["text"])}
        if kind == THOUGHT:
            return {"type": THOUGHT}
        if is_media(part):
            responses = kind in ("input_image", "input_file")
            return {"type": "input_text" if responses else "text", "text": f"[{kind} left out]"}
        # Other parts, such as signed thinking, are refused by the provider if changed.
        return text_part(cut(readable({"content": [part]}))) if _may_be_cut(part) else part

    def call_of(call: Json) -> Json:
        whole = function_of(call).get("input" if "custom" in call else "arguments")
        if not isinstance(whole, str) or function_of(call) is call or cut(whole) == whole:
            return call
        if "custom" in call:
            return call | {"custom": function_of(call) | {"input": cut(whole)}}
        return call | {"function": call["function"] | {"arguments": encode({"preview": cut(whole)})}}

    # Providers put reasoning in fields of their own.
    short = {
        name: cut(value) if "reasoning" in name and isinstance(value, str) else value
        for name, value in body.items()
        if name != ENCRYPTED_CHARS
    }
    if isinstance(content := body.get("content"), str):
        short["content"] = cut(content)
    elif content:
        short["content"] = [part_of(part) for part in content]
    if body.get("tool_calls"):
        short["tool_calls"] = [call_of(call) for call in body["tool_calls"]]
    return _marked_cut(short)


def _marked_cut(body: Json) -> Json:
    return body | {CUT: True} if ITEMS in body else body


def _may_be_cut(part: Json) -> bool:
    known = (*TEXT_TYPES, "document", "tool_use", "tool_result", *SERVER_CALLS)
    return part["type"] in known or is_media(part) or is_server_result(part)
