"""Helpers for the chat formats, which separate what the user and the assistant said from everything else."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Any

from memdesk._api.importing.file import File
from memdesk._api.importing.json_values import Array
from memdesk._api.importing.options import Item, LeftOut, Turn, Warn
from memdesk_store.errors import InvalidInputError
from memdesk_store.limits import is_visible
from memdesk_store.models import Role

TOOLS = "tool calls and results"
THINKING = "thinking"
ATTACHED = "images and attachments"
SYSTEM = "system messages"
INJECTED = "injected context"
BRANCHES = "messages on other branches"
SIDE_CHAINS = "subagent entries"
LOG = "other log entries"

ROLES: dict[str, Role] = {
    "user": "user", "human": "user", "assistant": "assistant", "ai": "assistant",
    "model": "assistant", "gpt": "assistant", "bot": "assistant", "用户": "user", "助手": "assistant",
}  # fmt: skip
LEFT_OUT_AUTHORS = {"system": SYSTEM, "developer": SYSTEM, "tool": TOOLS, "function": TOOLS}

_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_PART_KINDS = (
    (re.compile("tool|function|_call|_result", re.IGNORECASE).search, TOOLS),
    (re.compile("think|thought|reasoning").search, THINKING),
    (re.compile("image|audio|video|file|document").search, ATTACHED),
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE).fullmatch
_SURROGATE = re.compile("[\ud800-\udfff]")
# Tags that an agent program adds to a user's message: reminders, facts about its environment, and the output
# of commands.
_INJECTED_TAG = re.compile(
    r"\s*<(system[-_]reminder|local-command-\w+|command-(?:message|contents)|bash-(?:input|stdout|stderr)"
    r"|ide_\w+|[\w-]{1,40}[-_](?:context|instructions|notification|hook)|(?:teammate|cross-session)-message"
    r"|permissions|skill|subagents|turn_aborted|user_shell_command|user_action|recommended_plugins)"
    r"(?: [^<>]{0,500})?>"
).match
_REMINDER = "\n<system-reminder>"


class Chat:
    """Makes the turns of one conversation. `fields` go with each of them, and end up in its metadata."""

    def __init__(self, product: str, name: object, started: object = None, **fields: object) -> None:
        self.session = f"{product}:{name}"
        self._time = started
        self._fields = {
            key: replace_surrogates(value) for key, value in fields.items() if isinstance(value, str)
        }

    def say(
        self, role: Role, parts: Iterable[str | LeftOut], time: object, id: object = None
    ) -> Iterator[object]:
        """Yield one message as a `Turn`, and a `LeftOut` for each part of it that is not text.

        A message with no time gets the time of the message before it.
        """
        self._time = time or self._time
        text, left_out = joined(parts)
        yield from left_out
        if not text and not any(each.number for each in left_out):
            yield LeftOut("empty messages")
        if text:
            # A resumed or branched conversation repeats earlier messages, under their own UUIDs.
            unique = isinstance(id, str) and bool(_UUID(id))
            fields = self._fields | {"text": text, "created_at": self._time}
            yield Turn(role, self.session, str(id) if unique else self.session, fields, unique=unique)


def each(file: File, warn: Warn, read: Callable[[dict[str, Any]], Iterable[object]]) -> Iterator[Item]:
    """Yield what `read` makes of each object in a file.

    If an object is invalid, its error is yielded and the remaining objects are still read.
    """
    for place, value in file.values(warn):
        try:
            if not isinstance(value, dict):
                raise (
                    value
                    if isinstance(value, InvalidInputError)
                    else InvalidInputError("It is not an object.")
                )
            yield from (Item(place, found) for found in read(value))
        except InvalidInputError as error:
            yield Item(place, error.with_traceback(None))


def parts_of(content: object) -> Iterator[str | LeftOut]:
    """Yield each text in a message's content, and a `LeftOut` for each other part."""
    for part in content if isinstance(content, list | Array) else [content]:
        if isinstance(part, dict):
            kind = str(part.get("type") or part.get("content_type") or next(iter(part), ""))
            text = part.get("refusal" if kind == "refusal" else "text")
            if part.get("thought") is True:
                yield LeftOut(THINKING)
            elif isinstance(text, str) and (
                kind in (*_TEXT_PARTS, "audio_transcription") or "type" not in part
            ):
                yield text
            else:
                yield left_out_as(kind, "other parts of messages")
        elif part is not None:
            yield part if isinstance(part, str) else LeftOut("other parts of messages")


def left_out_as(kind: str, otherwise: str) -> LeftOut:
    return LeftOut(next((what for matches, what in _PART_KINDS if matches(kind)), otherwise))


def joined(parts: Iterable[str | LeftOut]) -> tuple[str, list[LeftOut]]:
    found = list(parts)
    text = "\n".join(part for part in found if isinstance(part, str) and is_visible(part))
    return replace_surrogates(text), [part for part in found if isinstance(part, LeftOut)]


def as_typed(parts: Iterable[str | LeftOut]) -> Iterator[str | LeftOut]:
    """Reduce a user's message to what the user typed.

    This removes the tagged elements that an agent program put before the text, and the reminders after it.
    """
    for part in parts:
        if isinstance(part, LeftOut):
            yield part
            continue
        start, end, count = 0, len(part.rstrip()), 0
        while (tag := _INJECTED_TAG(part, start)) and (close := part.find(f"</{tag[1]}>", tag.end())) >= 0:
            start, count = close + len(tag[1]) + 3, count + 1
        while (
            part.endswith("</system-reminder>", start, end) and (at := part.rfind(_REMINDER, start, end)) >= 0
        ):
            end, count = at, count + 1
            while end > start and part[end - 1].isspace():
                end -= 1
        yield from (LeftOut(INJECTED, count), part[start:end].strip()) if count else (part,)


def branch_to(leaf: object, parents: Mapping[str, object]) -> list[str]:
    """The nodes from the root of a tree down to a leaf."""
    path: dict[str, None] = {}
    while isinstance(leaf, str) and leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def replace_surrogates(text: str) -> str:
    """Replace unpaired surrogates with U+FFFD.

    Chat programs cut texts in the middle of an emoji, and that must not make the whole message invalid.
    """
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=10).hexdigest()


def object_at(holder: Mapping[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := holder.get(key), dict) else {}


def objects_at(holder: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    found = holder.get(key) or []
    if not isinstance(found, list | Array) or not all(isinstance(each, dict) for each in found):
        raise InvalidInputError(f"{key}: must be a list of objects")
    return list(found)
