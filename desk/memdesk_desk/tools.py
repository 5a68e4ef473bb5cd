"""The two tools with which a model finds and recalls, in OpenAI's and Anthropic's shapes."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, field_validator

from memdesk_desk.archive import FIND_TOOL, RECALL_TOOL
from memdesk_desk.message import Json
from memdesk_store.errors import InvalidInputError
from memdesk_store.limits import MAX_DESK_ITEM_BYTES, check_text


class FindArguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    query: str = Field(description="Words that the item holds: a name, a code, a topic.")


class RecallArguments(BaseModel):
    ref: str = Field(description="The item's ref, such as r12.")
    page: int = Field(default=1, ge=1, description="The page of a long item.")

    @field_validator("page", mode="before")
    @classmethod
    def _null_is_the_first(cls, page: object) -> object:
        return 1 if page is None else page


_TOOLS: dict[str, tuple[str, type[BaseModel]]] = {
    FIND_TOOL: (
        "Search the earlier messages, tool results and notes of this session that are no longer shown. "
        f"Returns the refs of the best matches, to read with {RECALL_TOOL}.",
        FindArguments,
    ),
    RECALL_TOOL: (
        "Read an archived item, word for word. A mark such as [r12 label] or [r12 goes on] stands for one.",
        RecallArguments,
    ),
}


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON, as the model wrote it
    blocks: bool


def schemas(blocks: bool) -> list[Json]:
    found: list[Json] = []
    for name, (description, model) in _TOOLS.items():
        schema = model.model_json_schema()
        for holder in (schema, *schema["properties"].values()):
            del holder["title"]
        tool = {"name": name, "description": description}
        found.append(
            tool | {"input_schema": schema}
            if blocks
            else {"type": "function", "function": tool | {"parameters": schema}}
        )
    return found


def read_call(call: Mapping[str, Any] | BaseModel) -> ToolCall:
    given = call.model_dump() if isinstance(call, BaseModel) else call
    function = given.get("function", given) if isinstance(given, Mapping) else None
    if not isinstance(function, Mapping) or not isinstance(given.get("id"), str):
        raise InvalidInputError("call: must be an entry of tool_calls, or a tool_use block, with its id")
    if function.get("name") not in tuple(_TOOLS):
        raise InvalidInputError(f"call: the desk's tools are {' and '.join(_TOOLS)}")
    check_text("id", given["id"], MAX_DESK_ITEM_BYTES, blank=True)
    blocks = given.get("type") == "tool_use"
    arguments = function.get("input" if blocks else "arguments")
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
    return ToolCall(given["id"], function["name"], text, blocks)
