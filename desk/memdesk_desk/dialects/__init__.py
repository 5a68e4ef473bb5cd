"""Reads what a caller passes, with each provider's message format behind one interface. It does no I/O."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, Protocol

from memdesk_desk import message
from memdesk_desk.dialects import anthropic, openai_chat, responses
from memdesk_desk.message import Json, Message, ToolCall
from memdesk_store.errors import InvalidInputError

Style = Literal["openai", "anthropic", "responses"]


class Dialect(Protocol):
    """Translates between one provider's format and the desk's messages, which have a role and a content."""

    def tool(self, function: Json) -> Json:
        """The schema of a tool, from its name, description and parameters."""

    def read_call(self, call: object) -> ToolCall | None:
        """The tool call's id, name and arguments, or None if it is not a call in this dialect."""

    def answer(self, call_id: str, content: str) -> Json:
        """What the caller appends to answer a call."""

    def owns(self, body: Json) -> bool:
        """Whether a message has something that only this dialect has."""

    def accepted(self, body: Json) -> Json:
        """The message without the fields of a reply that a request may not have."""

    def sent(self, prompt: list[Json]) -> list[Json]:
        """A prompt as the provider takes it."""


# The order matters: a message belongs to the first dialect that owns it, and the last owns them all.
DIALECTS: dict[str, Dialect] = {"responses": responses, "anthropic": anthropic, "openai": openai_chat}


def schemas(functions: Iterable[Json], style: object) -> list[Json]:
    if not isinstance(style, str) or style not in DIALECTS:
        raise InvalidInputError("style: must be openai, anthropic or responses")
    return [DIALECTS[style].tool(function) for function in functions]


def read_call(call: object) -> tuple[Dialect, ToolCall]:
    """A tool call and its dialect. Anything that is not a call gives a `ToolCall` whose name is None."""
    for dialect in DIALECTS.values():
        if found := dialect.read_call(call):
            return dialect, found
    return openai_chat, ToolCall(None, None, None)


def own_call(call: object, names: Sequence[str]) -> tuple[Dialect, str, ToolCall]:
    """Check that this calls one of the named tools, and return its dialect, its id and the call."""
    dialect, asked = read_call(call)
    if asked.name not in names:
        raise InvalidInputError(
            f"call: must be a call to {' or '.join(names)}. Tell those from others with `handles`."
        )
    if not isinstance(asked.id, str):
        raise InvalidInputError("call: has no id")
    return dialect, asked.id, asked


def calls_in(body: Json, ids: Sequence[str]) -> list[Json]:
    """The calls with these ids in a model's message, as it made them. If ids repeat, the last are taken."""
    left, found = list(ids), []
    for call in reversed(body.get(message.ITEMS) or body.get("tool_calls") or message.parts_of(body)):
        if (id := call.get("call_id", call.get("id"))) in left:
            left.remove(id)
            found.append(call)
    return found[::-1]


def read(given: Iterable[object]) -> list[Message]:
    """Messages from dicts and SDK objects. The Responses items of one model turn become one message."""
    plain = [(position, body) for position, each in enumerate(given) for body in _unwrapped(each, position)]
    found: list[Message] = []
    turn: list[Json] = []
    for at, (position, body) in enumerate(plain):
        if not responses.is_item(body):
            found.append(_parsed(body, position))
            continue
        turn.append(body)
        following = plain[at + 1][1] if at + 1 < len(plain) else {}
        if responses.is_output(body) or responses.is_output(following) or not responses.is_item(following):
            found.append(of_items(turn, position))
            turn = []
    return found


def of_items(items: Sequence[Json], position: int) -> Message:
    with message.reading(position):
        body = responses.carrying(items)
    return _parsed(body, position)


def _unwrapped(given: object, position: int) -> list[Json]:
    """The messages or items in one argument, as dicts. A whole API response gives its output."""
    with message.reading(position):
        body = message.dumped(given) if hasattr(given, "model_dump") else given
        if not isinstance(body, Mapping):
            raise TypeError(f"it must be a dict, not {type(given).__name__}")
        if "role" not in body and isinstance(body.get("output"), list) and body.get("object") == "response":
            return [each for item in body["output"] for each in _unwrapped(item, position)]
        if "role" not in body and isinstance(choices := body.get("choices"), list) and choices:
            return _unwrapped(message.field(choices[0], "message"), position)
        return [message.plain(body) if "type" in body else dict(body)]


def _parsed(given: Json, position: int) -> Message:
    parsed = message.parse(given, position)
    name = next(name for name, dialect in DIALECTS.items() if dialect.owns(parsed.body))
    with message.reading(position):
        body = DIALECTS[name].accepted(parsed.body)
    if body == parsed.body:
        return parsed if name == parsed.dialect else parsed._replace(dialect=name)
    return message.parse(body, position)._replace(dialect=name, original=parsed.original)
