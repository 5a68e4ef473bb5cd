"""OpenAI's Chat Completions and Responses APIs, and DeepSeek's thinking mode."""

import json
from typing import Literal

import openai

from tests.providers.mock_server import Mock, Script, opaque
from tests.support.completions import (
    CHAT_PATH,
    CHAT_ROLES,
    check_messages,
    check_parts,
    completion_of,
    format_breaches,
)
from tests.support.refusals import Refusal, require

INPUT_PARTS = ("input_text", "input_image", "input_file", "input_audio")
CALL_ITEMS = (
    "function_call",
    "custom_tool_call",
    "computer_call",
    "shell_call",
    "local_shell_call",
    "apply_patch_call",
)
ITEM_FIELDS = {
    "message": {"role", "content", "phase"},
    "reasoning": {"summary", "content", "encrypted_content"},
    "function_call": {"call_id", "name", "arguments", "caller", "namespace"},
    "function_call_output": {"call_id", "output", "caller", "name", "namespace"},
}


class OpenAIMock(Mock):
    def client(self) -> openai.OpenAI:
        return openai.OpenAI(base_url=self.url, api_key="none", max_retries=0)

    def async_client(self) -> openai.AsyncOpenAI:
        return openai.AsyncOpenAI(base_url=self.url, api_key="none", max_retries=0)


class ChatMock(OpenAIMock):
    """Serves /v1/chat/completions. Fields of a message that it does not know are ignored."""

    path = CHAT_PATH

    def check(self, body: dict) -> None:
        check_messages(body)
        for breach in format_breaches(body):
            raise Refusal("response_format", breach)

    def message(self, number: int) -> dict:
        message = {
            "role": "assistant",
            "content": self.script.text(number),
            "refusal": None,
            "annotations": [],
        }
        if calls := self.next_calls(number):
            message["tool_calls"] = [
                {
                    "id": f"call_{call}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for call, name, arguments in calls
            ]
        return message

    def reply(self, body: dict, number: int) -> dict:
        message = self.message(number)
        finish_reason = "tool_calls" if "tool_calls" in message else "stop"
        return completion_of(message, finish_reason) | {
            "id": f"chatcmpl-{number}",
            "model": body.get("model"),
        }


class DeepSeekMock(ChatMock):
    """Chat Completions in thinking mode, where a request with tools must bring its reasoning back.

    The current docs ask for it on all assistant messages. `required_on="calls"` follows the earlier docs,
    which asked for it only on messages with tool calls.
    """

    def __init__(self, script: Script | None = None, *, required_on: Literal["all", "calls"] = "all"):
        super().__init__(script)
        self.required_on = required_on

    def check(self, body: dict) -> None:
        super().check(body)
        for message in body["messages"] if body.get("tools") else []:
            if message["role"] == "assistant" and (self.required_on == "all" or message.get("tool_calls")):
                require(
                    message.get("reasoning_content"),
                    "reasoning_content",
                    "The `reasoning_content` in the thinking mode must be passed back to the API.",
                )

    def message(self, number: int) -> dict:
        return {**super().message(number), "reasoning_content": self.script.thinking(number)}


def check_item(item: dict, path: str) -> None:
    kind = item.get("type", "message")
    if kind in ITEM_FIELDS:
        extra = sorted(item.keys() - ITEM_FIELDS[kind] - {"type", "id", "status"})
        require(not extra, "unknown_field", f"Unknown parameter in '{path}': {extra}.")
    if kind == "message":
        role = item["role"]
        require(role in CHAT_ROLES and role != "tool", "role", f"Invalid value for '{path}.role': '{role}'.")
        parts = ("output_text", "refusal") if role == "assistant" else INPUT_PARTS
        check_parts(item["content"], parts, f"{path}.content")
    elif kind == "reasoning":
        require(isinstance(item.get("summary"), list), "shape", f"Missing parameter: '{path}.summary'.")
    elif kind == "function_call":
        require(item["name"] and isinstance(item["arguments"], str), "shape", f"Invalid '{path}.arguments'.")
    elif kind == "function_call_output":
        check_parts(item["output"], INPUT_PARTS, f"{path}.output")


def check_call_items(items: list[dict]) -> None:
    called, answered = set(), set()
    for item in items:
        kind = item.get("type", "message")
        if kind in CALL_ITEMS:
            called.add((kind, item["call_id"]))
        elif kind.removesuffix("_output") in CALL_ITEMS:
            # The output of a local shell names its call in `id`.
            call = (kind.removesuffix("_output"), item.get("call_id") or item["id"])
            require(call in called, "result_without_call", f"No tool call found for output {call[1]}.")
            answered.add(call)
    require(
        called == answered, "call_without_result", f"No tool output found for {sorted(called - answered)}."
    )


class ResponsesMock(OpenAIMock):
    """Serves /v1/responses to a caller that sends the whole conversation in each request."""

    path = "/v1/responses"

    def __init__(self, script: Script | None = None):
        super().__init__(script)
        self._following: dict[str, dict] = {}
        self._reasoning: dict[str, str] = {}

    def check(self, body: dict) -> None:
        stateful = body.get("previous_response_id") or body.get("conversation")
        require(not stateful, "server_state", "This mock keeps no conversations.")
        require(body["input"], "empty_array", "Invalid 'input': it is empty.")
        items = [] if isinstance(body["input"], str) else body["input"]
        for index, item in enumerate(items):
            check_item(item, f"input[{index}]")
        check_call_items(items)
        seen = set()
        for item, following in zip(items, [*items[1:], {}], strict=False):
            kind, name = item.get("type", "message"), item.get("id")
            require(name is None or name not in seen, "duplicate_id", f"Duplicate item found with id {name}.")
            seen.add(name)
            if kind == "reasoning":
                self._check_reasoning(item, following, body.get("store") is not False)
            if kind in ("reasoning", "item_reference"):
                require(
                    body.get("store") is not False or item.get("encrypted_content"),
                    "not_stored",
                    f"Item with id '{name}' not found. Items are not persisted when `store` is set to false.",
                )
            if reasoning := self._reasoning.get(name):
                require(
                    reasoning in seen,
                    "item_without_reasoning",
                    f"Item '{name}' of type '{kind}' was provided without its required 'reasoning' item.",
                )

    def _check_reasoning(self, item: dict, following: dict, stored: bool) -> None:
        name = item["id"]
        require(name in self._following, "unknown_id", f"Item with id '{name}' not found.")
        require(
            item.get("encrypted_content") in (None, opaque(name, 900)),
            "encrypted_content",
            f"The encrypted content for item {name} could not be verified.",
        )
        # With `store=False` an item may come without its id, as LangChain sends its messages.
        expected = self._following[name]
        alike = all(following.get(key) == expected.get(key) for key in ("role", "call_id"))
        require(
            following.get("id") == expected["id"] or (not stored and alike and not following.get("id")),
            "reasoning_without_item",
            f"Item '{name}' of type 'reasoning' was provided without its required following item.",
        )

    def reply(self, body: dict, number: int) -> dict:
        items = []
        if text := self.script.text(number):
            content = [{"type": "output_text", "text": text, "annotations": []}]
            items.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
        items += [
            {
                "type": "function_call",
                "id": f"fc_{call}",
                "call_id": f"call_{call}",
                "name": name,
                "arguments": json.dumps(arguments),
            }
            for call, name, arguments in self.next_calls(number)
        ]
        reasoning = {
            "type": "reasoning",
            "id": f"rs_{number}",
            "summary": [{"type": "summary_text", "text": self.script.thinking(number)}],
            "encrypted_content": opaque(f"rs_{number}", 900),
        }
        self._following[reasoning["id"]] = items[0]
        self._reasoning |= {item["id"]: reasoning["id"] for item in items}
        return {
            "id": f"resp_{number}",
            "object": "response",
            "created_at": 1,
            "model": body.get("model"),
            "status": "completed",
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "output": [reasoning, *({**item, "status": "completed"} for item in items)],
        }
