"""The MCP tools over streamable HTTP."""

from typing import Any

from mcp.server.mcpserver import Context
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from memdesk import Memory
from memdesk._api.logins import Grant
from memdesk._frontends.http.request_checks import MAX_BODY_BYTES
from memdesk._frontends.mcp.server import assemble


class McpEndpoint:
    """Serves MCP statelessly, so each request is authorised by its own token alone.

    The SDK's check of the Host header is left off. That check is for servers that trust anyone who can reach
    them, and it would refuse every name but localhost. A page that uses DNS rebinding to reach this server
    still has no token.
    """

    def __init__(self, memory: Memory) -> None:
        server = assemble(memory, _grant)
        server.streamable_http_app()  # This call creates the session manager.
        self._server = server.session_manager.app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Each request gets its own manager. A shared one would need a lifespan, which an app does not get
        # when it is mounted in another.
        manager = StreamableHTTPSessionManager(
            self._server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES // 2
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)


def _grant(context: Context[Any, Any]) -> Grant:
    request = context.request_context.request
    assert isinstance(request, Request)
    grant: Grant = request.state.grant
    return grant
