"""Signs of life: in the store for `memdesk doctor`, and in a file for a container's health check."""

import logging
from collections.abc import Iterable

from celery import signals

from memdesk_store import work
from memdesk_store.errors import MemdeskError
from memdesk_workers import context

logger = logging.getLogger("memdesk.workers")


def leave(parts: Iterable[str]) -> None:
    """The file is touched last, so a process that cannot write to the store does not pass for healthy."""
    try:
        work.leave_heartbeats(context.store(), parts)
        if file := context.settings().heartbeat_file:
            file.touch()
    except (MemdeskError, OSError) as error:
        logger.warning("No heartbeat was left: %s", error)


@signals.beat_init.connect
def _watch_beat(**_: object) -> None:
    # Only in beat's own process: workers send sweeps too.
    signals.after_task_publish.connect(_sweep_sent, sender="memdesk.sweep")


def _sweep_sent(**_: object) -> None:
    leave([work.BEAT])
