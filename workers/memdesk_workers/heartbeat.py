"""The heartbeats of the workers and beat.

They go to the store for `memdesk doctor`, and to a file for a container's health check.
The first one goes to `memdesk up`, if that started the process.
"""

import logging
from collections.abc import Iterable

from celery import signals

from memdesk_store import work
from memdesk_store.errors import MemdeskError
from memdesk_workers import context, readiness

logger = logging.getLogger("memdesk.workers")


def leave(parts: Iterable[str]) -> None:
    """The file is touched last, so a process that cannot write to the store does not pass for healthy."""
    try:
        work.leave_heartbeats(context.store(), parts)
        if file := context.settings().heartbeat_file:
            file.touch()
    except (MemdeskError, OSError) as error:
        logger.warning("No heartbeat was left: %s", error)


@signals.worker_ready.connect
@signals.beat_init.connect
def _started(**_: object) -> None:
    readiness.report()


@signals.beat_init.connect
def _watch_beat(**_: object) -> None:
    # Workers send sweeps too, so this is connected only in beat's own process.
    signals.after_task_publish.connect(_sweep_sent, sender="memdesk.sweep")


def _sweep_sent(**_: object) -> None:
    leave([work.BEAT])
