"""Anthropic's Messages API, as a model with preserved thinking serves it."""

from dataclasses import dataclass
from functools import cache

import anthropic

from tests.providers.mock_server import Mock, Script, digest, is_due, opaque
from tests.support.refusals import require

WAIT_TOOL = {"type": "wait_20261101", "name": "wait"}
THINKING = ("thinking", "redacted_thinking")
ONLY_IN_ROLE = dict.fromkeys((*THINKING, "tool_use", "server_tool_use"), "assistant") | {
    "tool_result": "user"
}


@dataclass
class Turn:
    """Consecutive messages of one role, which the API joins. `path` names the first of them."""

    role: str
    path: str
    blocks: list[dict]

    def of_type(self, *types: str) -> list[dict]:
        return [block for block in self.blocks if block["type"] in types]


@dataclass(frozen=True)
class Issued:
    """A thinking block, the digest of what came before it, and the signature of the thinking before it."""

    block: dict
    prefix: str
    previous: str | None


def as_blocks(content) -> list[dict]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def turns_of(messages: list[dict]) -> list[Turn]:
    turns = []
    for index, message in enumerate(messages):
        if not turns or turns[-1].role != message["role"]:
            turns.append(Turn(message["role"], f"messages.{index}", []))
        turns[-1].blocks += as_blocks(message["content"])
    return turns


def comparable(block: dict) -> dict:
    """A block without its cache marker and its null fields, which the prefix check leaves out."""
    kept = {key: value for key, value in block.items() if key != "cache_control" and value is not None}
    if kept.get("type") == "tool_result":
        kept["content"] = [comparable(part) for part in as_blocks(kept.get("content", []))]
    elif kept.get("type") == "web_search_tool_result" and isinstance(kept["content"], list):
        kept["content"] = [comparable(page) for page in kept["content"]]
    return kept


def signature_of(block: dict) -> str:
    return block.get("signature") or block.get("data", "")


def thinking_in(body: dict):
    """Yields the path of each thinking block, the block, and the digest of its prefix."""
    system = [comparable(block) for block in as_blocks(body.get("system") or [])]
    prefix = digest([system, [comparable(tool) for tool in body.get("tools") or []]])
    for index, message in enumerate(body["messages"]):
        for position, block in enumerate(as_blocks(message["content"])):
            if block["type"] in THINKING:
                yield f"messages.{index}.content.{position}", block, prefix
            else:
                prefix = digest([prefix, message["role"], comparable(block)])


@cache
def fields_of(kind: str) -> set[str] | None:
    """The fields that the SDK declares for a kind of block."""
    declared = getattr(anthropic.types, kind.title().replace("_", "") + "BlockParam", None)
    return set(declared.__annotations__) if declared else None


def check_block(block: dict, path: str, role: str) -> None:
    kind = block["type"]
    fields = fields_of(kind)
    require(fields, "block_type", f"{path}: Input tag '{kind}' does not match any of the expected tags")
    extra = sorted(block.keys() - fields)
    require(not extra, "unknown_field", f"{path}: {extra}: Extra inputs are not permitted")
    require(ONLY_IN_ROLE.get(kind, role) == role, "block_role", f"{path}: no `{kind}` in a {role} message")
    if kind == "text":
        require(block["text"].strip(), "empty_text", f"{path}: text content blocks must be non-empty")
    elif kind == "tool_use":
        require(isinstance(block["input"], dict), "shape", f"{path}.input: Input should be a dictionary")
    elif kind == "tool_result" and isinstance(block.get("content"), list):
        for position, part in enumerate(block["content"]):
            check_block(part, f"{path}.content.{position}", role)


def check_fields(body: dict) -> None:
    require(body["messages"], "empty_content", "messages: at least one message is required")
    blocks = [*as_blocks(body.get("system") or [])]
    for position, block in enumerate(blocks):
        check_block(block, f"system.{position}", "system")
    for index, message in enumerate(body["messages"]):
        path, role = f"messages.{index}", message["role"]
        require(role in ("user", "assistant", "system"), "role", f'{path}: Unexpected role "{role}"')
        allowed = {"role", "content"} | ({"clear_at", "output_config"} if role == "system" else set())
        extra = sorted(message.keys() - allowed)
        require(not extra, "unknown_field", f"{path}: {extra}: Extra inputs are not permitted")
        require(message["content"], "empty_content", f"{path}: all messages must have non-empty content")
        for position, block in enumerate(as_blocks(message["content"])):
            check_block(block, f"{path}.content.{position}", role)
            blocks.append(block)
    markers = sum(bool(holder.get("cache_control")) for holder in [body, *blocks, *(body.get("tools") or [])])
    require(markers <= 4, "cache_control", "A maximum of 4 blocks with cache_control may be provided.")


def check_roles(turns: list[Turn]) -> None:
    require(turns[0].role == "user", "first_role", 'messages: first message must use the "user" role')
    for index, turn in enumerate(turns):
        if turn.role == "system":
            before_user = index + 1 < len(turns) and turns[index + 1].role == "user"
            require(
                turns[index - 1].role == "user" and not before_user,
                "system_position",
                f"{turn.path}: a system message must follow a user message, and be last or precede a reply",
            )


def check_client_tools(turns: list[Turn], tools: list[dict]) -> None:
    names, waiting, running = {}, set(), set()
    custom = {tool["name"] for tool in tools if tool.get("type") in (None, "custom")}
    can_wait = any(tool.get("type") == WAIT_TOOL["type"] for tool in tools)
    unanswered = "`tool_use` ids were found without `tool_result` blocks immediately after"
    for turn in turns:
        results = turn.of_type("tool_result")
        require(
            turn.blocks[: len(results)] == results,
            "results_first",
            f"{turn.path}: `tool_result` blocks must come before any other content",
        )
        for result in results:
            call, status = result["tool_use_id"], result.get("status")
            require(
                call in waiting or call in running,
                "result_without_call",
                f"{turn.path}: unexpected `tool_use_id` found in `tool_result` blocks: {call}",
            )
            require(
                status is None or (status in ("running", "completed", "failed") and "is_error" not in result),
                "result_status",
                f"{turn.path}: `status` must be running, completed or failed, and come without `is_error`",
            )
            waiting.discard(call)
            running.discard(call)
            if status == "running":
                require(
                    can_wait and names[call] in custom,
                    "wait_tool",
                    f"{turn.path}: a running result needs entries for its own tool and for the wait tool",
                )
                running.add(call)
        require(not waiting, "call_without_result", f"{turn.path}: {unanswered}: {sorted(waiting)}")
        for use in turn.of_type("tool_use"):
            require(use["id"] not in names, "duplicate_id", f"{turn.path}: `tool_use` ids must be unique")
            names[use["id"]] = use["name"]
            waiting.add(use["id"])
    require(not waiting, "call_without_result", f"{turns[-1].path}: {unanswered}: {sorted(waiting)}")


def open_server_calls(turns: list[Turn]) -> list[str]:
    """Checks the pairing of server tools, and gives the calls that have no result yet."""
    waiting = []
    for turn in turns:
        require(
            not waiting or turn.role != "user" or turn.blocks == turn.of_type("tool_result"),
            "server_call_without_result",
            f"{turn.path}: server tool use {waiting} was found without a corresponding result block",
        )
        for block in turn.blocks:
            if block["type"] == "server_tool_use":
                waiting.append(block["id"])
            elif block["type"].endswith("_tool_result"):
                call = block["tool_use_id"]
                require(call in waiting, "server_result_without_call", f"{turn.path}: unexpected id {call}")
                waiting.remove(call)
    return waiting


def check_search_results(turns: list[Turn]) -> None:
    for turn in turns:
        for block in turn.of_type("web_search_tool_result"):
            for result in block["content"] if isinstance(block["content"], list) else []:
                require(
                    result.get("encrypted_content") == encrypted_page(result["url"]),
                    "encrypted_content",
                    f"{turn.path}: Invalid `encrypted_content` in `search_result` block",
                )


def check_manual_thinking(turns: list[Turn]) -> None:
    """A tool loop is one assistant turn, and with a manual budget it must begin with thinking."""
    first = None
    for turn in turns:
        if turn.role == "user" and not turn.of_type("tool_result"):
            first = None
        elif turn.role == "assistant":
            first = first or turn
    if first:
        require(
            first.blocks[0]["type"] in THINKING,
            "thinking_first",
            f"{first.path}: When `thinking` is enabled, a final assistant turn must start with thinking.",
        )


def encrypted_page(url: str) -> str:
    return opaque(url, 1200)


def search_result(call: str) -> dict:
    urls = [f"https://example.com/{call}/{rank}" for rank in range(3)]
    pages = [
        {
            "type": "web_search_result",
            "url": url,
            "title": "Flights",
            "encrypted_content": encrypted_page(url),
        }
        for url in urls
    ]
    return {"type": "web_search_tool_result", "tool_use_id": call, "content": pages}


class AnthropicMock(Mock):
    """Serves /v1/messages.

    Every `search_every` replies the agent searches the web. The result is in the same reply, or opens the
    next one if the agent also called a client tool. Every `pause_every` replies it stops with `pause_turn`.
    `prefix_check=False` stands for an older model, whose thinking is signed but not bound to a prefix.

    The docs allow the removal of all thinking, but advise against it while a call waits for its result.
    Such a request is accepted, and counted in `rounds_without_thinking`.
    """

    path = "/v1/messages"

    def __init__(self, script: Script | None = None, *, search_every=0, pause_every=0, prefix_check=True):
        super().__init__(script)
        self.search_every, self.pause_every, self.prefix_check = search_every, pause_every, prefix_check
        self.rounds_without_thinking = 0
        self._issued: dict[str, Issued] = {}

    @property
    def url(self) -> str:
        return self.origin

    def client(self) -> anthropic.Anthropic:
        return anthropic.Anthropic(base_url=self.url, api_key="none", max_retries=0)

    def error(self, message: str) -> dict:
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}

    def check(self, body: dict) -> None:
        check_fields(body)
        turns = turns_of(body["messages"])
        check_roles(turns)
        check_client_tools(turns, body.get("tools") or [])
        paused = open_server_calls(turns)
        require(turns[-1].role != "assistant" or paused, "prefill", "This model does not support prefill.")
        check_search_results(turns)
        self._check_thinking(body)
        if (body.get("thinking") or {}).get("type") == "enabled":
            check_manual_thinking(turns)

    def _check_thinking(self, body: dict) -> None:
        previous = None
        for path, block, prefix in thinking_in(body):
            invalid = f"{path}: Invalid `signature` in `thinking` block."
            issued = self._issued.get(signature_of(block))
            require(issued and issued.block == block, "thinking_signature", invalid)
            if self.prefix_check:
                bound = f"{invalid} The block is bound to a different conversation."
                require(issued.prefix == prefix, "thinking_prefix", bound)
                # The first block may have lost those before it, as removal from the start is allowed.
                require(previous in (None, issued.previous), "thinking_chain", bound)
            previous = signature_of(block)

    def reply(self, body: dict, number: int) -> dict:
        turns = turns_of(body["messages"])
        latest = next((turn for turn in reversed(turns) if turn.role == "assistant"), None)
        if latest and latest.of_type("tool_use") and not latest.of_type(*THINKING):
            self.rounds_without_thinking += 1

        content = [search_result(call) for call in open_server_calls(turns)]
        content.append(self._think(body, content, number))
        search = {
            "type": "server_tool_use",
            "id": f"srvtoolu_{number}",
            "name": "web_search",
            "input": {"query": f"flight {number}"},
        }
        if is_due(number, self.pause_every):
            content.append(search)
            stop_reason = "pause_turn"
        else:
            calls = self.next_calls(number)
            if is_due(number, self.search_every):
                content += [search] if calls else [search, search_result(search["id"])]
            if text := self.script.text(number):
                content.append({"type": "text", "text": text})
            for call, name, arguments in calls:
                content.append({"type": "tool_use", "id": f"toolu_{call}", "name": name, "input": arguments})
            stop_reason = "tool_use" if calls else "end_turn"
        return {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": body.get("model"),
            "content": content,
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }

    def _think(self, body: dict, before: list[dict], number: int) -> dict:
        """A signed block. Some are redacted and some have no text, as real ones do."""
        signature = opaque(["thinking", number], 240)
        if is_due(number, 7):
            block = {"type": "redacted_thinking", "data": signature}
        else:
            text = "" if is_due(number, 6) else self.script.thinking(number)
            block = {"type": "thinking", "thinking": text, "signature": signature}
        messages = [*body["messages"], {"role": "assistant", "content": [*before, block]}]
        *earlier, (_, _, prefix) = thinking_in({**body, "messages": messages})
        self._issued[signature] = Issued(block, prefix, signature_of(earlier[-1][1]) if earlier else None)
        return block
