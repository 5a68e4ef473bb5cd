"""The commands that turn the gate on or off, and that replay the spool."""

from typing import Annotated, Literal

import typer

from memdesk import Memory
from memdesk._api.status import spooled_elsewhere
from memdesk._frontends.cli.common import Json
from memdesk._frontends.cli.output import counted, note, report

commands = typer.Typer()


@commands.command()
def gate(
    switch: Annotated[
        Literal["on", "off"] | None, typer.Argument(metavar="[on|off]", help="Leave it out to only look.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the gate's switch, or set it for every producer and scope."""
    with Memory() as memory:
        if switch:
            memory.set_gate(switch == "on")
        enabled = memory.gate_enabled()
    state = "on." if enabled else "off: every write is stored active and queued for review."
    report(as_json, {"enabled": enabled}, f"The gate is {state}")


@commands.command()
def drain(
    any_store: Annotated[
        bool, typer.Option("--any-store", help="Also take writes that were meant for another address.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Replay the writes that were spooled while Redis was away."""
    with Memory() as memory:
        count = memory.drain_spool(any_store=any_store)
        elsewhere = spooled_elsewhere(memory)
    report(as_json, {"replayed": count}, f"Replayed {counted(count, 'spooled write')}.")
    for address, waiting in elsewhere:
        note(
            f"{counted(waiting, 'write waits', 'writes wait')} for another address, {address}. "
            "Drain with that store's MEMDESK_URL or, if it has moved here, with --any-store.",
            "yellow",
        )
