"""Runs the workers, beat and Flower: all together, or one of them by replacing this process."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal, NoReturn

import typer

from memdesk import ConfigurationError, Memory, Settings
from memdesk._api.logins import owner_token
from memdesk._frontends import runtime
from memdesk._frontends.cli.common import Json
from memdesk._frontends.cli.output import fields, note, print_json
from memdesk._frontends.runtime.commands import LOOPBACK
from memdesk_store.urls import host_and_port
from memdesk_workers.broker import REVIEW_QUEUE, TIDY_QUEUE, broker_url

commands = typer.Typer()

_QUEUES = {"review": [REVIEW_QUEUE], "tidy": [TIDY_QUEUE], "all": [REVIEW_QUEUE, TIDY_QUEUE]}


@commands.command()
def up(as_json: Json = False) -> None:
    """Run the store, the workers, beat, Flower and, if installed, the HTTP server until Ctrl-C."""
    settings = _with_broker(Settings())
    _require_extractor(settings)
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
    settings = _with_broker(Settings())
    if TIDY_QUEUE in _QUEUES[queue]:
        _require_extractor(settings)
    _replace_process(runtime.worker_command(settings, _QUEUES[queue], concurrency), settings)


@commands.command()
def beat(
    schedule: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the times of its last runs in this file.")
    ] = None,
) -> None:
    """Run Celery beat, which starts the sweep and the nightly tidy."""
    if schedule and not os.access(schedule.parent, os.W_OK):
        raise typer.BadParameter("its folder is missing or cannot be written.", param_hint="--schedule")
    settings = _with_broker(Settings())
    _replace_process(runtime.beat_command(settings, schedule), settings)


@commands.command()
def flower(
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = LOOPBACK,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", show_default="MEMDESK_FLOWER_PORT, or 5555")
    ] = None,
) -> None:
    """Run Flower, the workers' dashboard, with a login."""
    if not host.strip():
        raise typer.BadParameter("is empty. To listen on every address, give 0.0.0.0.", param_hint="--host")
    settings = _with_broker(Settings(flower_port=port) if port else Settings())
    shown = {"flower": f"http://{host_and_port(host, settings.flower_port)}"} | _login(settings)
    if settings.flower_password:  # A service's output is logged, so the password is left out.
        shown["flower_password"] = "in MEMDESK_FLOWER_PASSWORD"
    fields(shown)
    _replace_process(runtime.flower_command(settings, host), settings)


def _with_broker(settings: Settings) -> Settings:
    """Refuse a store that cannot be the broker. Celery would refuse it later, with a traceback."""
    broker_url(settings)
    return settings


def _require_extractor(settings: Settings) -> None:
    """Refuse an extractor that cannot be used. A worker would only log the fault at every task."""
    if settings.extracts:
        from memdesk._api.doctor.extraction import setup_fault

        if found := setup_fault(settings):
            raise ConfigurationError(f"{found.message}\n{found.remedy}")


def _login(settings: Settings) -> dict[str, str]:
    user, password = runtime.flower_login(settings)
    return {"flower_user": user, "flower_password": password}


def _replace_process(command: list[str], settings: Settings) -> NoReturn:
    """Replace this process, so that a service manager's signals reach Celery itself."""
    # This reports a bad URL or a missing server binary plainly, where Celery would print a traceback.
    Memory(settings=settings).close()
    sys.stdout.flush()
    os.execve(command[0], command, runtime.environment(settings))
