"""Converts the Agents SDK's input items to the desk's form and back. It does no I/O."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memdesk import InvalidInputError
from memdesk._api.remembering.blocks import GAP
from memdesk._api.remembering.turns import HistoryMessage, entry
from memdesk._api.window import Json, Shown
from memdesk_desk.dialects import responses
from memdesk_desk.dialects.responses import is_call, is_from_model, is_message, is_output
from memdesk_desk.edit import ROOM_FIELD
from memdesk_desk.message import APART, without

# The items that a message was made from, each with its position in the input.
Source = list[tuple[int, Json]]


def to_desk(items: Sequence[Any]) -> list[tuple[Json, Source]]:
    sources: list[Source] = []
    for position, item in enumerate(items):
        if not isinstance(item, Mapping):
            raise InvalidInputError(f"Item {position}: must be a dict, not {type(item).__name__}")
        if not (position and is_from_model(items[position]) and is_from_model(items[position - 1])):
            sources.append([])
        sources[-1].append((position, items[position]))
    bodies = [responses.body_of([item for _, item in source]) for source in sources]
    # The SDK sends the instructions by themselves, so a system item stays an item.
    bodies = [body | {APART: True} if body["role"] in ("system", "developer") else body for body in bodies]
    return list(zip(bodies, sources, strict=True))


def from_desk(prompt: Sequence[Shown[Source]]) -> list[Json]:
    return responses.items_of(list(map(_with_items, prompt)))


def to_entry(item: Any) -> HistoryMessage:
    spoken = item.get("role") in ("user", "assistant") and is_message(item)
    return entry(item if spoken else None, spoken and item["role"] == "user", item.get("call_id"))


def ends_turn(items: Sequence[Json], stops_at: Callable[[str], bool]) -> bool:
    """Whether these items, from one step of a run, end the run. `stops_at` says if a tool's name ends it."""
    calls = [item for item in items if is_call(item) or is_output(item)]
    if any(stops_at(call["name"]) for call in calls if "name" in call):
        return any(map(is_output, calls))
    replies = [at for at, item in enumerate(items) if item.get("role") == "assistant"]
    return bool(replies) and not any("call_id" in item or "role" in item for item in items[replies[-1] + 1 :])


def _with_items(shown: Shown[Source]) -> responses.Shown:
    items = [item for _, item in shown.source or () if not (shown.stale and responses.is_bound(item))]
    whole = bool(shown.source) and shown.body == shown.given
    body = without(shown.body, APART, ROOM_FIELD)
    if shown.block:
        [item] = responses.items_of([responses.Shown(body, items, whole)])
        lead, words = shown.block + GAP, item["content"]
        content = lead + words if isinstance(words, str) else [{"type": "input_text", "text": lead}, *words]
        items, whole = [item | {"content": content}], True
    return responses.Shown(body, items, whole)
