"""The MCP server on standard input and output."""

from typing import Annotated

import typer

from memdesk._frontends.cli.lifetime import server_memory

commands = typer.Typer()


@commands.command()
def mcp(
    scope: Annotated[
        str | None, typer.Option("--scope", "-s", help="The only scope that the model can reach.")
    ] = None,
) -> None:
    """Serve the memory to an MCP client, on standard input and output."""
    from memdesk.mcp import create_server

    with server_memory() as memory:
        server = create_server(memory, scope)
        memory.load_embedder()
        server.run()
