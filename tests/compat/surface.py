"""The public surface as it is now, by area. Each area has a file in `recorded`."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path

from memdesk import Memory
from memdesk.cli.app import app as cli
from memdesk.mcp import create_server
from memdesk.server import create_app
from tests.compat import cli_facts, json_facts, python_facts

ROOT = Path(__file__).resolve().parents[2]

PUBLIC_MODULES = (
    "memdesk",
    "memdesk.celery",
    "memdesk.cli",
    "memdesk.langgraph",
    "memdesk.mcp",
    "memdesk.openai_agents",
    "memdesk.server",
    "memdesk.tokens",
)


def _python(_: Memory) -> Iterable[str]:
    return [line for name in PUBLIC_MODULES for line in python_facts.of_module(import_module(name))]


def _celery(memory: Memory) -> Iterable[str]:
    """Read in another process, because the app keeps for good the settings that it first sees."""
    environment = os.environ | {"MEMDESK_URL": memory.settings.url, "MEMDESK_HOME": str(memory.settings.home)}
    command = [sys.executable, "-m", "tests.compat.celery_facts"]
    return subprocess.check_output(command, cwd=ROOT, env=environment, text=True).splitlines()


AREAS: dict[str, Callable[[Memory], Iterable[str]]] = {
    "python": _python,
    "cli": lambda _: cli_facts.of_app("memdesk", cli),
    "http": lambda memory: json_facts.of_http(create_app(memory)),
    "mcp": lambda memory: json_facts.of_mcp(create_server(memory)),
    "celery": _celery,
}
