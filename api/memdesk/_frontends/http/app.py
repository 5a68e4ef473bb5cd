"""Puts the server together, and runs it."""

import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.routing import Route

import memdesk
from memdesk import ConfigurationError, Memory
from memdesk._api.logins import Tokens, owner_token
from memdesk._frontends.http import conversations, desks, errors, matches, memories, monitoring, operating
from memdesk._frontends.http.access import no_stray_arguments
from memdesk._frontends.http.connections import server_config
from memdesk._frontends.http.mcp import McpEndpoint
from memdesk._frontends.http.request_checks import RequestChecks

_CONSOLE = Path(__file__).parent / "console"


def create_app(memory: Memory) -> FastAPI:
    """Return the ASGI app that serves the HTTP API, the console and MCP for this `Memory`.

    Run it with a server of your own, or mount it in another app. It does not close `memory`.
    """
    app: FastAPI = FastAPIOffline(
        title="memdesk",
        summary="The memory of an LLM agent.",
        version=memdesk.__version__,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # By default the page sends its URL to a web service.
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.memory = memory
    errors.install(app)
    app.add_middleware(
        RequestChecks,
        owner_token=owner_token(memory.settings),
        tokens=Tokens(memory),
        timeout=memory.settings.timeout_seconds,
    )
    # `RequestChecks` checks the token. `HTTPBearer` only says so in the OpenAPI document.
    checks = [Depends(HTTPBearer(auto_error=False)), Depends(no_stray_arguments)]
    for router in (conversations.router, memories.router, matches.router, desks.router, operating.router):
        app.include_router(router, prefix="/v1", dependencies=checks, responses=errors.RESPONSES)
    app.include_router(monitoring.router)
    app.state.operations = {
        operation["operationId"]: operation
        for methods in app.openapi()["paths"].values()
        for operation in methods.values()
    }
    app.routes.append(Route("/mcp", McpEndpoint(memory)))
    app.mount("/console", StaticFiles(directory=_CONSOLE))

    @app.get("/", include_in_schema=False)
    async def console() -> FileResponse:
        return FileResponse(_CONSOLE / "index.html")

    return app


def serve(memory: Memory, host: str, port: int, on_ready: Callable[[str], object] = lambda url: None) -> None:
    """Run the app of `create_app` on `host` and `port`, until Ctrl-C or SIGTERM.

    `on_ready` is called with the server's URL once it is listening. If it cannot listen there, this raises
    ConfigurationError.
    """
    app, six = create_app(memory), ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if six else socket.AF_INET)
    except OSError as error:
        raise ConfigurationError(
            f"The server cannot listen on {host}, port {port} ({error.strerror}). Choose another with --port."
        ) from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        on_ready(f"http://{f'[{host}]' if six else host}:{listener.getsockname()[1]}")
        uvicorn.Server(server_config(app, log_level="warning")).run([listener])
