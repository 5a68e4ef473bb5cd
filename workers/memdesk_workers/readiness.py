"""A process's first heartbeat, which tells `memdesk up` that the process has started.

The supervisor gives each process a new file to write it to. The heartbeats in the store cannot serve for
this: every machine shares them, a full store refuses them, and beat leaves none before its first sweep.
"""

import os
from contextlib import suppress
from pathlib import Path

FILE_VARIABLE = "_MEMDESK_READY_FILE"


def report(health_url: str = "") -> None:
    """A server calls this once it holds its port, and gives the address of its health route."""
    if file := os.environ.get(FILE_VARIABLE):
        # The folder is removed after start-up, so a process that is started again finds none.
        with suppress(FileNotFoundError):
            draft = Path(f"{file}.draft")
            draft.write_text(health_url, encoding="utf-8")
            draft.replace(file)
