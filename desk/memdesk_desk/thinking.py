"""Decides when Claude's thinking may be sent back: only after the very prompt that produced it.

A message with thinking records a digest of that prompt, and is sent with its thinking for as long as what
comes before it has the same digest. No list of causes is needed, as any change to the prompt changes the
digest. This module does no I/O.
"""

import json
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

from memdesk_desk import message
from memdesk_desk.message import SEALED, Json, parts_of

# The digest of a prompt that is not known. No prompt has it.
UNKNOWN = "unknown"


class Piece(NamedTuple):
    """A message of a prompt. `text` is all of it that the provider sees, and `bound` is the digest of the
    prompt that produced it. One that is `altered` is not as the model wrote it."""

    body: Json
    text: str
    bound: str | None = None
    altered: bool = False


def extended(digest: str, text: str) -> str:
    return blake2b(f"{digest}{text}".encode(errors="surrogatepass"), digest_size=12).hexdigest()


def digest_of(tools: str, texts: Iterable[str]) -> str:
    for text in texts:
        tools = extended(tools, text)
    return tools


def tools_digest(tools: Iterable[object]) -> str:
    """The digest of the tools' schemas, ignoring their `cache_control` marks."""
    bare = [message.without(tool, "cache_control") if isinstance(tool, dict) else tool for tool in tools]
    return extended("", json.dumps(bare, default=str))


def is_bound(part: Json) -> bool:
    return part["type"] == "redacted_thinking" or (part["type"] == "thinking" and bool(part.get("signature")))


def is_in(body: Json) -> bool:
    """Whether a message has bound thinking. LiteLLM keeps the blocks in a field of their own."""
    return bool(body.get("thinking_blocks")) or any(map(is_bound, parts_of(body)))


def removed(body: Json) -> Json:
    kept = message.without(body, "thinking_blocks")
    if parts := parts_of(body):
        kept["content"] = [part for part in parts if not is_bound(part)]
    return kept


def check(pieces: Sequence[Piece], tools: str) -> tuple[set[int], str]:
    """The places of the messages whose thinking is no longer valid, and the digest of the prompt.

    A thinking block also depends on the one before it, so leaving one out changes the digest.
    """
    invalid, digest = set(), tools
    for at, piece in enumerate(pieces):
        body = piece.body
        if is_in(body) and (
            piece.bound != digest or (piece.altered and _is_interleaved(body)) or _ends_in_thinking(body)
        ):
            invalid.add(at)
            digest = extended(digest, "")
        digest = extended(digest, piece.text)
    return invalid, digest


def marker(bound: Sequence[bool]) -> list[Json]:
    """The `thinking_blocks` of a message whose blocks an adapter keeps. `bound` tells which are thinking."""
    return [{"type": "redacted_thinking"} | ({"interleaved": True} if _follows_other(bound) else {})]


def _follows_other(bound: Sequence[bool]) -> bool:
    return list(bound) != sorted(bound, reverse=True)


def _ends_in_thinking(body: Json) -> bool:
    """Whether thinking ends the message, as when a reply ran out of tokens. The API refuses that."""
    last = parts_of(body)[-1:]
    return not body.get("tool_calls") and any(is_bound(part) or part["type"] == SEALED for part in last)


def _is_interleaved(body: Json) -> bool:
    """Whether it has thinking that is bound to other parts of the same message."""
    marked = body.get("thinking_blocks") == marker([False, True])
    return marked or _follows_other(list(map(is_bound, parts_of(body))))
