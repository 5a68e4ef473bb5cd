"""Puts the tools on a server of the official SDK."""

from collections.abc import Callable
from functools import wraps
from inspect import getdoc
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations

import memdesk
from memdesk import MemdeskError, Memory
from memdesk._api.logins import Grant
from memdesk._api.threads import MCP_TOOLS, WRITES, Threads
from memdesk._frontends.mcp.fitting import ERROR_TOKENS, shortened
from memdesk._frontends.mcp.tools import Tools
from memdesk_store.limits import check_scope

_INSTRUCTIONS = (
    "Long-term memory that outlasts this conversation. Call context before you answer anything that may "
    "depend on what the user has said before. Remember lasting facts, preferences and decisions as you learn "
    "them, one to a call. There is no need to search first: a duplicate is merged, and nothing is lost."
)
_READS = ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_OVERWRITES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
_ERASES = ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False
)


class _Server(MCPServer[Any]):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        try:
            return await self._call(name, arguments, context)
        except ToolError as error:
            # An error can be long: it may repeat what was sent, or list a fault in thousands of messages.
            error.args = (shortened(str(error), ERROR_TOKENS),)
            raise

    async def _call(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None
    ) -> CallToolResult | InputRequiredResult:
        # The SDK silently drops unknown arguments, so passing `user_id` in place of `scope` would store a
        # memory in the wrong scope.
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := [each for each in arguments if each not in known]):
                raise ToolError(f"{name} has no argument {unknown[0]!r}. It takes: {', '.join(known)}.")
        try:
            return await super().call_tool(name, arguments, context)
        except UnexpectedToolError as error:
            if isinstance(error.__cause__, MemdeskError):
                raise ToolError(f"{error}: {error.__cause__}") from None
            raise


def create_server(memory: Memory, scope: str | None = None) -> MCPServer[Any]:
    """Return an MCP server whose tools use this `Memory`. Call its `run()` to start it.

    If you give a `scope`, the tools can reach no other scope. The server does not close `memory`.
    """
    grant = Grant(id="local", name="local", scopes=None if scope is None else [check_scope(scope)])
    return assemble(memory, lambda context: grant)


def assemble(memory: Memory, grant_of: Callable[[Context[Any, Any]], Grant]) -> MCPServer[Any]:
    """Build the server with its tools. `grant_of` is called at each tool call to get the caller's rights."""
    # With no subscriptions there is no stream that could stay open after its token is revoked.
    server = _Server(
        "memdesk",
        instructions=_INSTRUCTIONS,
        version=memdesk.__version__,
        log_level=None,
        subscriptions=False,
    )
    tools = Tools(memory, grant_of)
    offered: list[tuple[Callable[..., object], str, ToolAnnotations]] = [
        (tools.remember, "Remember", _ADDS),
        (tools.add_messages, "Keep a conversation", _ADDS),
        (tools.context, "Recall what is relevant", _READS),
        (tools.update, "Change a memory", _OVERWRITES),
        (tools.search, "Search memories", _READS),
        (tools.list_memories, "List memories", _READS),
        (tools.read_memory, "Read a memory in full", _READS),
        (tools.forget, "Forget for good", _ERASES),
        (tools.revert, "Undo a merge", _ADDS),
        (tools.desk_find, "Search a session's archive", _READS),
        (tools.desk_recall, "Recall an archived item", _ADDS),
    ]
    for tool, title, hints in offered:
        threads = WRITES if tool in (tools.remember, tools.add_messages) else MCP_TOOLS
        server.add_tool(_run_in(threads, tool), title=title, description=getdoc(tool), annotations=hints)
    return server


def _run_in(threads: Threads, tool: Callable[..., object]) -> Callable[..., object]:
    @wraps(tool)
    async def call(**arguments: object) -> object:
        return await threads.run(tool, **arguments)

    return call
