"""Running the workers, beat and Flower: together, or one in place of this process."""

import os
import sys
from typing import Annotated, Literal, NoReturn

import typer

from memdesk import Memory, Settings, runtime
from memdesk.cli.common import Json
from memdesk.cli.output import fields, note, print_json
from memdesk.runtime.commands import LOOPBACK
from memdesk.tokens import owner_token
from memdesk_store.embedded import install_server
from memdesk_workers.broker import REVIEW_QUEUE, TIDY_QUEUE

commands = typer.Typer()

_QUEUES = {"review": [REVIEW_QUEUE], "tidy": [TIDY_QUEUE], "all": [REVIEW_QUEUE, TIDY_QUEUE]}


@commands.command()
def up(as_json: Json = False) -> None:
    """Run the store, the workers, beat, Flower and, if installed, the HTTP server until Ctrl-C."""
    settings = Settings()
    if settings.url is None:
        install_server(settings, note)
    note("Starting...")
    with runtime.Runtime(settings) as running:
        shown = running.addresses() | _login(settings)
        if "console" in shown:
            shown["token"] = owner_token(settings)
        (print_json if as_json else fields)(shown)
        sys.stdout.flush()
        note("memdesk is up. Ctrl-C stops it.")
        running.wait()
    note("Stopped.")


@commands.command()
def worker(
    queue: Annotated[Literal["review", "tidy", "all"], typer.Option(help="The work it takes.")] = "all",
    concurrency: Annotated[int, typer.Option(min=1, metavar="N", help="How many processes.")] = 2,
) -> None:
    """Run a Celery worker."""
    settings = Settings()
    _become(runtime.worker_command(settings, _QUEUES[queue], concurrency), settings)


@commands.command()
def beat() -> None:
    """Run Celery beat, which starts the sweep and the nightly tidy."""
    settings = Settings()
    _become(runtime.beat_command(settings), settings)


@commands.command()
def flower() -> None:
    """Run Flower, the workers' dashboard, on loopback with a login."""
    settings = Settings()
    fields({"flower": f"http://{LOOPBACK}:{settings.flower_port}"} | _login(settings))
    _become(runtime.flower_command(settings), settings)


def _login(settings: Settings) -> dict[str, str]:
    user, password = runtime.flower_login(settings)
    return {"flower_user": user, "flower_password": password}


def _become(command: list[str], settings: Settings) -> NoReturn:
    """Replace this process, so that a service manager's signals reach Celery itself."""
    Memory(settings=settings).close()  # Celery would meet a bad URL or a missing server with a traceback.
    sys.stdout.flush()
    os.execve(command[0], command, runtime.environment(settings))
