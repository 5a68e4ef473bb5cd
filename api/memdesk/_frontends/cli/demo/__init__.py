"""`memdesk demo`: a store of its own, and scenes that each show one thing with real results."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from memdesk import Memory, Settings
from memdesk._frontends.cli.demo import conversations, desk, gate, judge, revert, review
from memdesk._frontends.cli.demo.models import with_working_models
from memdesk._frontends.cli.output import note, say
from memdesk._frontends.runtime import Runtime
from memdesk_store.embedded import install_server

commands = typer.Typer()

# Each has a TITLE and a `play(memory)`, and goes on from what the one before it left.
_SCENES = (conversations, gate, review, judge, revert, desk)


@commands.command()
def demo() -> None:
    """Watch conversations, the gate, a worker, a revert and a desk, in a store that is then thrown away."""
    server = install_server(Settings())
    with TemporaryDirectory(prefix="memdesk-demo-") as home:
        # Both URLs are set to None, so that the environment cannot point the demo at the user's own store.
        # The gate's time budget is long, so that a busy machine changes no decision.
        settings = Settings(
            home=Path(home),
            url=None,
            broker_url=None,
            server_binary=server,
            gate_budget_ms=5000,
            sweep_seconds=1,
        )
        settings = with_working_models(settings)
        note("Starting a temporary store, a worker and beat...")
        with Runtime(settings, ("review", "beat")), Memory(settings=settings) as memory:
            for number, scene in enumerate(_SCENES, 1):
                say()
                say(f"{number}. {scene.TITLE}", "bold cyan")
                say()
                scene.play(memory)
                sys.stdout.flush()
    say()
    say("The temporary store is gone. For one that stays, run `memdesk up` and `memdesk ingest TEXT`.")
