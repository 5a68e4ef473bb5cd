"""The command line of each program, and the environment to run it in."""

import fcntl
import os
import re
import secrets
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from memdesk_store.embedded import open_private, private_folder, private_home
from memdesk_store.errors import ConfigurationError
from memdesk_store.settings import Settings
from memdesk_workers import readiness
from memdesk_workers.broker import REVIEW_QUEUE, TIDY_QUEUE

LOOPBACK = "127.0.0.1"

_CELERY = (sys.executable, "-P", "-m", "celery")


def environment(settings: Settings) -> dict[str, str]:
    """This process's environment, with `settings` applied and without Celery's and Flower's variables.

    Those are meant for another Celery app, and would override memdesk's configuration.
    """
    ours = {f"MEMDESK_{name.upper()}": value for name, value in settings}
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name.upper() not in ours and not name.startswith(("CELERY_", "FLOWER_"))
    }
    if paths := inherited.get("PYTHONPATH"):
        # Supervised programs run in another folder, and must still find the module of an extractor.
        inherited["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return inherited | {name: str(value) for name, value in ours.items() if value is not None}


def worker_command(
    settings: Settings, queues: Sequence[str] = (REVIEW_QUEUE, TIDY_QUEUE), concurrency: int = 2
) -> list[str]:
    name = "-".join(queue.removeprefix("memdesk.") for queue in queues)
    return [
        *_CELERY,
        "--app=memdesk_workers",
        "worker",
        f"--queues={','.join(queues)}",
        f"--concurrency={concurrency}",
        f"--hostname={name}-{os.getpid()}@%h",
        "--loglevel=INFO",
        # Workers share nothing but the store, and looking for the others delays the start.
        "--without-mingle",
        "--without-gossip",
    ]


def beat_command(settings: Settings, schedule: Path | None = None) -> list[str]:
    kept = (
        ["--scheduler=memdesk_workers.beat:PersistentScheduler", f"--schedule={schedule}"] if schedule else []
    )
    return [*_CELERY, "--app=memdesk_workers", "beat", "--loglevel=INFO", *kept]


def flower_command(settings: Settings, host: str = LOOPBACK) -> list[str]:
    flower_login(settings)
    conf = Path(__file__).with_name("flowerconfig.py") if settings.flower_password else _login_file(settings)
    return [
        *_CELERY,
        "--app=memdesk_workers.flower_app:app",
        "flower",
        f"--address={host}",
        f"--port={settings.flower_port}",
        f"--conf={conf}",
    ]


def server_installed() -> bool:
    return all(find_spec(module) for module in ("fastapi_offline", "mcp", "uvicorn"))


def server_command(port: int) -> list[str]:
    return [sys.executable, "-P", "-m", "memdesk", "serve", f"--port={port}"]


def report_serving(url: str) -> None:
    """Tell the supervisor, if there is one, that the HTTP server is listening at `url`."""
    readiness.report(f"{url}/healthz")


def flower_login(settings: Settings) -> tuple[str, str]:
    """Flower's user and password: the one in the settings, or else one made on first use.

    They are kept as a Flower configuration file, because every user of a machine can read a command line.
    """
    if password := settings.flower_password:
        if not password.isascii() or not password.isprintable():
            raise ConfigurationError("MEMDESK_FLOWER_PASSWORD must be printable ASCII.")
        return "memdesk", password
    path = _login_file(settings)
    with open_private(path) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if file.seek(0, os.SEEK_END) == 0:
            file.write(f'basic_auth = ["memdesk:{secrets.token_hex(16)}"]\n'.encode())
        file.seek(0)
        login = re.search(
            r'^basic_auth = \["([^:"]+):([^"]+)"\]$', file.readall().decode(errors="replace"), re.M
        )
    if login is None:
        raise ConfigurationError(f"{path} holds no login. Delete it to have a new one made.")
    return login[1], login[2]


def run_folder(settings: Settings) -> Path:
    return private_folder(private_home(settings) / "run")


def _login_file(settings: Settings) -> Path:
    return run_folder(settings) / "flower.conf"
