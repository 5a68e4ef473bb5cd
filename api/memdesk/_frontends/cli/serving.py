"""Running the HTTP server."""

import sys
from typing import Annotated

import typer

from memdesk import Settings
from memdesk._api.logins import token_source
from memdesk._frontends.cli.common import Json
from memdesk._frontends.cli.lifetime import server_memory
from memdesk._frontends.cli.output import fields, note, print_json
from memdesk._frontends.runtime.commands import LOOPBACK, report_serving

commands = typer.Typer()


@commands.command()
def serve(
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = LOOPBACK,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, metavar="N", help="0 takes a free one.", show_default="MEMDESK_PORT, or 8765"
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Run the HTTP API and the console until Ctrl-C."""
    from memdesk import server  # It is an extra, and slow to import.

    # A socket treats an empty host as every address, but it more likely comes from an unset variable.
    if not host.strip():
        raise typer.BadParameter("is empty. To listen on every address, give 0.0.0.0.", param_hint="--host")
    settings = Settings()

    def announce(url: str) -> None:
        # A service's output is logged, so the token itself is left out.
        where = {"console": url, "api_docs": f"{url}/docs", "token_in": token_source(settings)}
        (print_json if as_json else fields)(where)
        sys.stdout.flush()
        note("memdesk is serving. `memdesk token show` prints the token. Ctrl-C stops it.")
        report_serving(url)
        memory.load_embedder()

    with server_memory(settings) as memory:
        server.serve(memory, host, settings.port if port is None else port, announce)
