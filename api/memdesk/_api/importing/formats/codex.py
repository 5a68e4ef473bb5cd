"""A session log of Codex.

In early logs each line is an item. In later ones the item is in the line's `payload`.
"""

import re
from collections.abc import Iterator
from typing import Any

from memdesk._api.importing import chats
from memdesk._api.importing.chats import Chat, object_at
from memdesk._api.importing.file import File
from memdesk._api.importing.options import Item, LeftOut, Warn

_LINES = ("session_meta", "response_item", "event_msg", "turn_context")
_INSTRUCTIONS = "# AGENTS.md instructions"
_IMAGE_LABEL = re.compile(r"</?image(?: [^<>]*)?>").fullmatch
# An editor puts its open files and selection above the request.
_EDITOR = re.compile(r"\s*# (?:Context from my IDE|Files mentioned by the user|Selected text)").match
_REQUEST = re.compile(r"^## My request(?: for Codex)?:\s*", re.MULTILINE).search


def recognises(file: File) -> bool:
    return any(
        (line.get("type") in _LINES and "payload" in line)
        or line == {"record_type": "state"}
        or _is_early_header(line)
        for line in file.first_objects
    )


def read(file: File, warn: Warn) -> Iterator[Item]:
    return chats.each(file, warn, _Log(file.source.path.stem).read)


class _Log:
    def __init__(self, file_name: str) -> None:
        self._chat = Chat("codex", file_name)
        self._header: dict[str, Any] = {}

    def read(self, line: dict[str, Any]) -> Iterator[object]:
        item = object_at(line, "payload") if line.get("type") == "response_item" else line
        if line.get("type") == "session_meta" or _is_early_header(line):
            self._begin(object_at(line, "payload") or line)
            yield LeftOut(chats.LOG)
        elif "subagent" in object_at(self._header, "source"):
            yield LeftOut(chats.SIDE_CHAINS)
        elif item.get("type") != "message":
            # This also leaves out the events, which repeat each message for display.
            yield chats.left_out_as(str(item.get("type")), chats.LOG)
        elif role := chats.ROLES.get(str(item.get("role"))):
            parts = chats.parts_of(item.get("content"))
            if role == "user":
                parts = chats.as_typed(typed for part in parts for typed in _typed(part))
            yield from self._chat.say(role, parts, line.get("timestamp"))
        else:
            yield LeftOut(chats.SYSTEM)

    def _begin(self, header: dict[str, Any]) -> None:
        # A forked session's log contains a copy of its parent's log. The parent's header in that copy must
        # not replace the fork's own.
        if header.get("id") and header["id"] != self._header.get("forked_from_id"):
            self._header = header
            self._chat = Chat("codex", header["id"], header.get("timestamp"), project=header.get("cwd"))


def _typed(part: str | LeftOut) -> Iterator[str | LeftOut]:
    if isinstance(part, LeftOut):
        yield part
    elif part.startswith(_INSTRUCTIONS) and "<INSTRUCTIONS>" in part:
        yield LeftOut(chats.INJECTED)
    elif _EDITOR(part) and (request := _REQUEST(part)):
        yield LeftOut(chats.INJECTED)
        yield part[request.end() :]
    elif not _IMAGE_LABEL(part):
        yield part


def _is_early_header(line: dict[str, Any]) -> bool:
    return {"id", "timestamp", "instructions"} == line.keys() - {"git"}
