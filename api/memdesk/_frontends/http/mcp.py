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
    """Nothing is kept from one request to the next, so each is judged by its own token alone.

    The SDK's check of the Host header is left off. It guards servers that trust whoever can reach them,
    and would refuse every name but localhost. A page that rebinds a name to this address has no token.
    """

    def __init__(self, memory: Memory) -> None:
        server = assemble(memory, _grant)
        server.streamable_http_app()  # Until then it has no session manager.
        self._server = server.session_manager.app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A manager for each request needs no lifespan, which an app does not get when mounted in another.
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
