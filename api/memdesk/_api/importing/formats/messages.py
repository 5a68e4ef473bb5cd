"""Plain lists of messages, as OpenAI, Anthropic, Gemini and LangChain write them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from memdesk._api.importing import chats, names
from memdesk._api.importing.chats import object_at
from memdesk._api.importing.fields import without
from memdesk._api.importing.file import File
from memdesk._api.importing.json_values import Array
from memdesk._api.importing.options import Item, LeftOut, Place, Turn, Warn
from memdesk._api.importing.unwrapping import Pages, elements, whole
from memdesk_store.errors import InvalidInputError

_CONTENT = ("content", "parts", "text", "message", "value")
_SESSIONS = ("session_id", "session", "conversation_id", "thread_id", "chat_id")
_CALLS = ("tool_calls", "function_call")
_PROTOCOL_FIELDS = {
    "role",
    "type",
    "name",
    "at",
    "refusal",
    "additional_kwargs",
    "response_metadata",
    "usage_metadata",
}
# Messages never have these fields. A record with one of them is a memory, even if it also has a role.
_OF_MEMORIES = {"importance", "ttl", "dedupe"}
_SAMPLE = 20
_OPENING = 2
_TO_THE_SECOND = re.compile(r":\d\d:\d\d|\d{10}").search


def recognises(file: File) -> bool:
    if file.options.column:
        return False
    found = (each for value in file.first_values for each in islice(_messages_in(value), _SAMPLE))
    sample = [_flat(each) for each in islice(found, _SAMPLE) if isinstance(each, dict)]
    return any(_author(each) in chats.ROLES for each in sample) and all(map(_is_message, sample))


def read(file: File, warn: Warn) -> Iterator[Item]:
    """Read each list of messages as one conversation. Messages that are in no list form one more."""
    openings: Counter[str] = Counter()
    pages = Pages()
    values = file.values(warn)
    for place, value in values:
        if isinstance(value, dict) and (listed := _list_in(value)) is not None:
            pages.see(value)
            pages.records += sum(1 for _ in listed)
            found = (
                Item(Place(line, n), each) for n, (line, each) in enumerate(elements(place.line, listed), 1)
            )
            yield from _conversation(found, without(value, {"messages"}), file, openings)
        elif isinstance(value, list):
            yield from _conversation((Item(place, each) for each in value), {}, file, openings)
        elif isinstance(value, Exception):
            yield Item(place, value)
        else:
            yield from _conversation(chain([Item(place, value)], values), {}, file, openings)
    pages.check(warn)


def _conversation(
    found: Iterable[Item], outer: dict[str, Any], file: File, openings: Counter[str]
) -> Iterator[Item]:
    """Yield the items of one conversation, and give each turn a session and a key.

    A conversation with no name is named after its file and its first messages, so it gets the same name in a
    later export.
    """
    roles = names.roles(tuple(outer), None, file.options.owner_column)
    kept = {
        "title",
        *_SESSIONS,
        *(key for role in (*names.OWNERS, "time", "tags", "metadata") for key in roles.get(role, ())),
    }
    shared = {
        key: list(each) if isinstance(each, Array) else each for key, each in outer.items() if key in kept
    }
    items = (Item(place, each) for place, value in found for each in _read(whole(value), shared, file))
    opening: list[Item] = []
    said: list[object] = []
    for item in items:
        opening.append(item)
        if isinstance(item.value, Turn):
            said.append((item.value.role, item.value.fields["text"].strip(), item.value.key))
        if len(said) == _OPENING or len(opening) == 1_000:
            break
    start, stem = chats.digest(said)[:8], file.source.path.stem or "messages"
    openings[start] += 1
    id = outer.get("id") if isinstance(outer.get("id"), str | int) else None
    name = f"{stem}:{start}" + f"-{openings[start]}" * (openings[start] > 1) if id is None else f"{stem}:{id}"
    before: dict[str, str] = {}
    asked_by: dict[str, dict[str, Any]] = {}
    for place, turn in chain(opening, items):
        if isinstance(turn, Turn):
            # If a message has no exact time, its key is a hash of the messages before it. Nothing else tells
            # one "OK" from another.
            key = before.get(turn.session) or turn.session or (start if id is None else f"{id!r}")
            before[turn.session] = chats.digest(key, turn.role, turn.fields["text"].strip())
            # A reply that names no owner belongs to whoever it answers.
            users = names.roles(tuple(turn.fields), None, file.options.owner_column).get("user", ())
            if turn.role == "user":
                asked_by[turn.session] = {user: turn.fields[user] for user in users}
            fields = turn.fields if users else turn.fields | asked_by.get(turn.session, {})
            turn = turn._replace(session=turn.session or name, key=turn.key or key, fields=fields)
        yield Item(place, turn)


def _read(value: object, shared: dict[str, Any], file: File) -> Iterator[object]:
    """Yield one message as a `Turn`, with a `LeftOut` for whatever else it holds.

    The turn's session is empty if the message names none, and its key is empty if it has no exact time.
    `_conversation` fills in both.
    """
    if not isinstance(value, dict) or not _is_message(message := _flat(value)):
        advice = "It is no message of a user, assistant, system or tool. To read records, use --format json."
        yield value if isinstance(value, Exception) else InvalidInputError(advice)
        return
    if not (role := chats.ROLES.get(author := _author(message))):
        yield (
            LeftOut(chats.LEFT_OUT_AUTHORS[author])
            if author in chats.LEFT_OUT_AUTHORS
            else chats.left_out_as(author, chats.TOOLS)
        )
        return
    content = next((key for key in _CONTENT if key in message), "")
    text, left_out = chats.joined(chats.parts_of(message.get(content) or message.get("refusal")))
    yield from left_out
    yield from (
        LeftOut(chats.TOOLS, len(calls) if isinstance(calls, list) else 1)
        for calls in map(message.get, _CALLS)
        if calls
    )
    if not text:
        yield LeftOut("empty messages", not left_out and not any(map(message.get, _CALLS)))
        return
    own = without(message, {content, "from", *_PROTOCOL_FIELDS, *_CALLS} - {file.options.owner_column})
    own = {key: each for key, each in own.items() if each is not None}
    if message.get("at"):
        own["created_at"] = message["at"]
    times = names.roles(tuple(own)).get("time", ())
    fields = without(shared, set(names.roles(tuple(shared)).get("time", ()) if times else ())) | own
    session = next((str(fields[key]) for key in _SESSIONS if fields.get(key) not in (None, "")), "")
    speaker = str(message["name"]) if message.get("name") else None
    key = f"timed:{session}" if times and _TO_THE_SECOND(str(own[times[0]])) else ""
    yield Turn(role, session, key, without(fields, set(_SESSIONS)) | {"text": text}, speaker)


def _messages_in(value: object) -> Iterable[object]:
    return (
        (_list_in(value) or [value]) if isinstance(value, dict) else value if isinstance(value, list) else ()
    )


def _list_in(value: dict[str, Any]) -> list[Any] | Array | None:
    return listed if isinstance(listed := value.get("messages"), list | Array) else None


def _flat(message: dict[str, Any]) -> dict[str, Any]:
    """Unwrap a message from LangChain's `messages_to_dict`, which has all but its type under `data`."""
    inner = object_at(message, "data")
    return inner | {"type": message.get("type")} if inner and "role" not in message else message


def _author(message: dict[str, Any]) -> str:
    return (
        str(message.get("role") or ("value" in message and message.get("from")) or message.get("type"))
        .strip()
        .lower()
    )


def _is_message(message: dict[str, Any]) -> bool:
    author = _author(message)
    if "role" not in message and author.endswith(("_call", "_output", "reasoning")):
        return True  # an item of OpenAI's Responses API
    if _OF_MEMORIES & names.roles(tuple(message)).keys() or (
        message.get("type") == "user" and "role" not in message
    ):
        return False
    return author in chats.LEFT_OUT_AUTHORS or (
        author in chats.ROLES and bool(message.keys() & {*_CONTENT, *_CALLS})
    )
